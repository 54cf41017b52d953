"""Which of a file's signals works the pen, and which of its values draw."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.curves import Floats
from dtnd.drawing.gcode.machine import FEED, JUMP, RAPID, UNKNOWN, Machine
from dtnd.errors import DtndError

Flags = NDArray[np.bool_]

_PRIORITY = ("extruder", "servo", "z", "m3", "power", "switch")
_LIFTS = ("servo", "z")  # these hold a pen down through a G0, where a laser would switch off
_OFF_POWER = 0.02  # of the highest; some generators keep a laser glowing at S1


class Reading(NamedTuple):
    """One way to read the file. The flags are for each node."""

    option: str
    description: str
    draws: Flags  # the move to this node leaves a line
    dots: Flags  # the pen comes down here, and is lifted again
    lowerings: int
    doubt: str = ""


class _Levels(NamedTuple):
    """A signal's values in rising order, and how many stays at each..."""

    values: Floats
    stays: NDArray[np.int64]  # ...there are,
    fed: NDArray[np.int64]  # ...hold a G1, G2 or G3,
    rapid: NDArray[np.int64]  # ...hold only G0 moves,
    long: NDArray[np.int64]  # ...and hold several moves.
    last: float


def choose_reading(machine: Machine, pen: str | None) -> Reading:
    """The reading that `pen` names, or else the only one that the file supports."""
    kinds = np.array(machine.kinds)
    plain = Reading("g0", "G0 travels, and G1, G2 and G3 draw", kinds == FEED, kinds < 0, 0)
    if pen == "g0":
        return plain
    family, _, side = {"m3": "m3-high", "m5": "m3-low"}.get(pen or "", pen or "").partition("-")
    readings = [
        reading
        for kind in ([family] if pen else _PRIORITY)
        for name, changes in machine.signals.items()
        if name.split()[0] == kind
        and (
            reading := _read_signal(name, np.array(changes).reshape(-1, 2), kinds, side, bool(pen))
        )
    ]
    if pen and not readings:
        raise DtndError(f"nothing in it works a pen as --pen {pen} says. Leave that option out.")
    # A signal that comes on once is a spindle or a focus height, if another one keeps changing.
    best = max(readings, key=lambda reading: reading.lowerings, default=plain)
    if pen and not best.doubt:
        return best
    if best.doubt:
        raise _ambiguous(best.doubt)
    for other in readings:
        if other.lowerings > 1 and not other.doubt and (best.draws & ~other.draws).any():
            if (other.draws & ~best.draws).any():
                raise _ambiguous(
                    f"it could be {best.description} (--pen {best.option}), or "
                    f"{other.description} (--pen {other.option})"
                )
            best = other  # both must be down to leave a mark
    if best.lowerings <= 1:
        return _check_single_lowering(best, plain, kinds, machine.unknown_codes)
    return best


def _ambiguous(reason: str) -> DtndError:
    return DtndError(f"its pen convention is ambiguous: {reason}. Say which with --pen.")


def _check_single_lowering(
    best: Reading, plain: Reading, kinds: NDArray[np.int8], unknown_codes: Mapping[str, int]
) -> Reading:
    """With no signal that lifts the pen between strokes, only G0 can part them."""
    feeds = np.flatnonzero(kinds == FEED)
    between = slice(feeds[0], feeds[-1]) if feeds.size else slice(0)
    travels = kinds[between] == RAPID
    if (travels & best.draws[between]).any():
        raise _ambiguous(
            f"{best.description} (--pen {best.option}) would also draw its G0 moves, which may be "
            "travel (--pen g0)"
        )
    suspects = [code for code, count in unknown_codes.items() if count >= 2 + (code[0] == "t")]
    if suspects and feeds.size and not travels.any() and best is plain:
        raise _ambiguous(
            f"{' and '.join(suspects[:2])} may lift the pen, but are not known; export it with Z "
            "or M3 and M5, or draw every G1 (--pen g0)"
        )
    return plain if travels.any() and (best.draws == plain.draws).all() else best


def _read_signal(
    name: str, changes: Floats, kinds: NDArray[np.int8], side: str, is_chosen: bool
) -> Reading | None:
    family = name.split()[0]
    if not len(changes):
        return None
    nodes, values = changes[:, 0].astype(np.int64), changes[:, 1]
    stay_of_node = np.searchsorted(nodes, np.arange(len(kinds)), side="right")
    levels = _tally(values, stay_of_node, kinds)
    doubt = ""
    if family == "extruder" or (len(levels.values) == 1 and family in ("m3", "switch")):
        is_down = levels.values == (side != "low")
    elif len(levels.values) < 2:
        if not (is_chosen and len(levels.values)):
            return None
        is_down = levels.stays > 0
    else:
        side = side or _drawing_side(name, levels)
        if not side:
            side = "low"
            doubt = (
                f"{name.removeprefix('servo ')} could draw at S{levels.values[0]:g} (--pen "
                f"servo-low) or at S{levels.values[-1]:g} (--pen servo-high)"
            )
        is_down = _drawing_levels(family, levels, side)
    down = np.append(False, np.isin(values, levels.values[is_down]))[stay_of_node]
    was_down = np.append(False, down[:-1])
    feeds = kinds == FEED
    draws = down & feeds
    if not is_chosen and not draws.any() and feeds.any() and (down & ~was_down).sum() < 2:
        return None
    rapids = down & was_down & (kinds == RAPID)
    if not draws.any():
        draws = rapids
    elif family in _LIFTS:  # but not on the way in or out, where Z0 often just means home
        first, last = np.flatnonzero(draws)[[0, -1]]
        draws[first:last] |= rapids[first:last]
    lowered, lifted = np.flatnonzero(down & ~was_down), np.flatnonzero(was_down & ~down)
    # Nor is it a dot if the pen is tried before any move, is left down, or is moved while on.
    moves = np.cumsum((kinds == RAPID) | feeds | (kinds == JUMP))
    ends = lowered[: len(lifted)]
    has_left = np.cumsum((kinds == RAPID) | feeds) > 0
    dots = np.zeros(len(kinds), dtype=bool)
    dots[ends] = has_left[ends] & (moves[ends] == moves[lifted - 1]) & (family != "extruder")
    option = "m5" if (family, side) == ("m3", "low") else family
    description = _describe(name, levels.values, is_down)
    return Reading(option, description, draws, dots, len(lowered), doubt)


def _tally(values: Floats, stay_of_node: NDArray[np.int64], kinds: NDArray[np.int8]) -> _Levels:
    is_set = values != UNKNOWN
    feeds, rapids = (
        np.bincount(stay_of_node[kinds == kind], minlength=len(values) + 1)[1:][is_set]
        for kind in (FEED, RAPID)
    )
    levels, level_of_stay = np.unique(values[is_set], return_inverse=True)
    stays, fed, rapid, long = (
        np.bincount(level_of_stay[which], minlength=len(levels))
        for which in (feeds >= 0, feeds > 0, (rapids > 0) & (feeds == 0), feeds + rapids > 1)
    )
    return _Levels(levels, stays, fed, rapid, long, values[is_set][-1] if is_set.any() else 0)


def _drawing_side(name: str, levels: _Levels) -> str:
    """Whether "low" or "high" values draw, or "" if the file does not tell."""
    values = levels.values
    travel, drawn = levels.rapid > levels.fed, levels.fed > levels.rapid
    # The clearest sign: G0 moves at some values, and about as often G1 moves at others.
    if travel.any() and drawn.any() and 2 * levels.rapid[travel].sum() >= levels.fed[drawn].sum():
        if values[drawn].max() < values[travel].min():
            return "low"
        if values[drawn].min() > values[travel].max():
            return "high"
    # Otherwise travel is one move at a time, and a file ends with the pen up.
    low, high = np.sort(np.argsort(levels.stays, kind="stable")[-2:])
    share = levels.long / np.maximum(levels.fed + levels.rapid, 1)
    by_moves = "" if abs(share[low] - share[high]) < 0.5 else "high"
    if by_moves and share[low] > share[high]:
        by_moves = "low"
    by_end = "low" if levels.last >= values[high] else "high"
    family = name.split()[0]
    if family == "servo" and name != "servo M300":
        is_plain = levels.last == values[low] or levels.last == values[high]
        is_up_first = levels.stays[values == levels.last][0] > levels.stays[[low, high]].min()
        return by_end if is_plain and (by_moves == by_end or (is_up_first and not by_moves)) else ""
    usual = "low" if family in _LIFTS else "high"
    if family == "power" and not (by_moves == by_end == "low" and travel[high] == travel[low]):
        return usual
    return by_end if by_moves == by_end else usual


def _drawing_levels(family: str, levels: _Levels, side: str) -> Flags:
    """Which values draw, given the side that does: a file may have several depths or powers."""
    if side == "high":  # mirrored, so that lower always draws
        mirrored = _Levels(-levels.values[::-1], *(c[::-1] for c in levels[1:5]), -levels.last)  # type: ignore[call-arg, misc]
        return _lower_levels(family, mirrored, is_mirrored=True)[::-1]
    return _lower_levels(family, levels, is_mirrored=False)


def _lower_levels(family: str, levels: _Levels, is_mirrored: bool) -> Flags:
    values = levels.values
    if len(values) == 2 and family != "power":
        return np.array([True, False])
    is_used = (levels.fed > 0) | (levels.stays > 1)
    deepest = values[is_used].min() if is_used.any() else values[0]
    # Everything at or above the lowest level of G0 travel is up.
    travel = (levels.rapid > levels.fed) & (values > deepest)
    is_down = values < (values[travel].min() if travel.any() else np.inf)
    if family == "power" and is_mirrored:
        is_down &= values < _OFF_POWER * values[0]
    elif family == "z" and not is_mirrored and deepest <= 0 < values[-1]:
        is_down &= values <= 0
    # Travel by G1: the top level in use, if it is as common as all below it and has short stays.
    candidates = np.flatnonzero(is_down & is_used)
    if len(candidates) > 1 and (is_down.all() or family != "power"):
        top, rest = candidates[-1], candidates[:-1]
        alternates = levels.stays[top] >= levels.stays[rest].sum() - 1
        is_short = 2 * levels.long[top] < levels.stays[top]
        if (
            alternates
            and (is_short or (family != "power" and is_down[-1]))
            and levels.stays[top] > 1
        ):
            is_down[top:] = False
    if is_down.all() and family != "power":
        is_down[-1] = False
    return is_down


def _describe(name: str, values: Floats, is_down: Flags) -> str:
    def listed(chosen: Floats, letter: str) -> str:
        if len(chosen) > 2:
            return f"{letter}{chosen[0]:g} to {letter}{chosen[-1]:g}"
        return " and ".join(f"{letter}{value:g}" for value in chosen) or "nothing"

    family, _, code = name.partition(" ")
    is_on_down = bool(values[is_down].any())
    if family == "extruder":
        return "extrusion (moves that advance E draw)"
    if family == "m3":
        return "M3/M5 (M3 down, M5 up)" if is_on_down else "M3/M5 (M5 down, M3 up)"
    if family == "switch":
        return f"the switch {code} ({'on' if is_on_down else 'off'} is down)"
    title = {"z": "Z height", "power": "S power"}.get(family, f"{code} servo")
    letter = "Z" if family == "z" else "S"
    return (
        f"{title} ({listed(values[is_down], letter)} down, {listed(values[~is_down], letter)} up)"
    )
