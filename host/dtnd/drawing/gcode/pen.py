"""Which of a file's signals works the pen, and which of its values draw."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.errors import PenConventionError
from dtnd.drawing.gcode.levels import Levels
from dtnd.drawing.gcode.machine import FEED, IN_PLACE, JUMP, RAPID, UNKNOWN, Machine
from dtnd.drawing.gcode.signals import Signal, signals_of
from dtnd.drawing.strokes import Flags, Floats

_AMBIGUOUS = "its pen convention is ambiguous"
_LIFTS = ("servo", "z")  # these hold a pen down through a G0, where a laser would switch off
_ACCESSORIES = ("switch", "code")  # these may as well be working a fan or a pump

Kinds = NDArray[np.int8]


class Reading(NamedTuple):
    """One way to read the file. The flags are for each node."""

    option: str
    description: str
    draws: Flags  # the move to this node leaves a line
    dots: Flags  # the pen comes down here, and is lifted again
    lowerings: int
    undecided: Mapping[str, str] = {}  # both sides, if the file does not show which draws
    codes: Sequence[str] = ()  # the unknown codes that it explains


def choose_reading(machine: Machine, pen: str | None) -> Reading:
    """The reading that `pen` names, or else the only one that the file supports."""
    kinds = np.array(machine.kinds)
    plain = Reading("g0", "G0 travels, and G1, G2 and G3 draw", kinds == FEED, kinds < 0, 0)
    if pen == "g0":
        return plain
    family, _, side = {"m3": "m3-high", "m5": "m3-low"}.get(pen or "", pen or "").partition("-")
    signals = signals_of(machine, kinds)
    readings = [
        reading
        for signal in signals
        if family in ("", signal.family)
        and (reading := _read_signal(signal, kinds, machine.first_placed, side, bool(pen)))
    ]
    if pen and not readings:
        raise PenConventionError(f"nothing in it works a pen by the convention {pen}", {})
    if known := [reading for reading in readings if not reading.codes and reading.lowerings > 1]:
        readings = known
    # A signal that comes on once is a spindle or a focus height, if another one keeps changing.
    best = max(readings, key=_rank, default=plain)
    if best.undecided:
        raise PenConventionError(_AMBIGUOUS, best.undecided)
    if pen:
        return best
    for other in readings:
        if other.lowerings > 1 and not other.undecided and (best.draws & ~other.draws).any():
            if (other.draws & ~best.draws).any():
                raise _ambiguous("two signals disagree", best, other)
            best = other  # both must be down to leave a mark
    if best.lowerings <= 1 or best.codes:
        _check_unknown_codes(machine, best, kinds)
    if best is plain:
        _check_lone_change(signals, plain, kinds, machine.first_placed)
    if best.lowerings <= 1 or best.option.startswith(_ACCESSORIES):
        return _check_against_g0(best, plain, kinds)
    return best


def _rank(reading: Reading) -> tuple[int, int]:
    """Of signals that each come on once, the pen is the one that is down for least."""
    return reading.lowerings, -int(reading.draws.sum()) if reading.lowerings == 1 else 0


def _ambiguous(reason: str, *readings: Reading) -> PenConventionError:
    choices = {reading.option: reading.description for reading in readings}
    return PenConventionError(f"{_AMBIGUOUS}: {reason}", choices)


def _check_unknown_codes(machine: Machine, reading: Reading, kinds: Kinds) -> None:
    """Unknown codes that work a pen come twice within a stroke, or else after the first move."""
    moves = np.flatnonzero(kinds != IN_PLACE)
    draws = np.concatenate(([False], reading.draws[moves], [False]))
    places = {}
    for code, nodes, _ in machine.unknown.uses():
        following = np.searchsorted(moves, nodes)
        within = following[draws[following] & draws[following + 1]]
        if within.size and code not in reading.codes:
            places[code] = within
    found = np.unique(np.concatenate([[], *places.values()]))
    if len(found) > 1 or 1 in found:
        raise _ambiguous(f"{' and '.join(list(places)[:2])} may be lifting the pen", reading)


def _check_lone_change(
    signals: Sequence[Signal], plain: Reading, kinds: Kinds, first_placed: float
) -> None:
    """A signal that is first set after an opening G1 may lower the pen for the only stroke."""
    moves = np.flatnonzero(kinds != IN_PLACE)
    if len(moves) < 2 or not plain.draws[moves[:2]].all():
        return
    for signal in signals:
        nodes, values = signal.changes.T
        if np.count_nonzero(nodes <= moves[-1]) == 1 and moves[0] < nodes[0] <= moves[1]:
            side = "low" if values[0] <= np.append(values, 0)[1] else "high"
            if lowered := _read_signal(signal, kinds, first_placed, side, True):
                raise _ambiguous("its first move may be travel", lowered, plain)


def _check_against_g0(best: Reading, plain: Reading, kinds: Kinds) -> Reading:
    """Where the signal alone is weak evidence, it must agree with the file's G0 moves."""
    feeds = np.flatnonzero(kinds == FEED)
    between = slice(feeds[0], feeds[-1]) if feeds.size else slice(0)
    travels = kinds[between] == RAPID
    if (travels & best.draws[between]).any():
        raise _ambiguous("G0 moves have the pen down, and may be travel", best, plain)
    if travels.any() and np.count_nonzero(plain.draws & ~best.draws) > 4:
        raise _ambiguous("G1 moves have the pen up, and may be lines", best, plain)
    is_idle = best.lowerings <= 1 and travels.any() and (best.draws == plain.draws).all()
    return plain if is_idle else best


def _read_signal(
    signal: Signal, kinds: Kinds, first_placed: float, side: str, is_chosen: bool
) -> Reading | None:
    family, nodes, values = signal.family, signal.changes[:, 0], signal.changes[:, 1]
    if (values == UNKNOWN).all():
        return None
    span_of_node = np.searchsorted(nodes, np.arange(len(kinds)), side="right")
    if family in _ACCESSORIES and not is_chosen and _ignores_travel(kinds, span_of_node):
        return None
    levels = Levels.tally(values, span_of_node, kinds)
    undecided = {}
    if family == "extruder" or (len(levels.values) == 1 and family in ("m3", "switch")):
        is_down = levels.values == (side != "low")
    elif len(levels.values) == 1:
        if not is_chosen:
            return None
        is_down = np.array([True])
    else:
        side = side or levels.drawing_side(signal.name)
        if not side:
            for side in ("high", "low"):
                is_down = levels.drawing(family, side)
                undecided[_option(family, side)] = _describe(signal, levels.values, is_down)
        is_down = levels.drawing(family, side)
    down = np.append(False, np.isin(values, levels.values[is_down]))[span_of_node]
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
    has_moved = (np.cumsum((kinds == RAPID) | feeds) > 0)[ends]
    is_in_place = (moves[ends] == moves[lifted - 1]) & (family != "extruder")
    if (is_in_place & has_moved).any():  # a stippled drawing may well begin at X0 Y0
        has_moved |= ends >= first_placed
    dots = np.zeros(len(kinds), dtype=bool)
    dots[ends] = has_moved & is_in_place
    description = _describe(signal, levels.values, is_down)
    option = _option(family, side)
    return Reading(option, description, draws, dots, len(lowered), undecided, signal.codes)


def _ignores_travel(kinds: Kinds, span_of_node: NDArray[np.int64]) -> bool:
    """Whether each span that feeds also has a G0, as with air that is switched layer by layer."""
    spans = np.unique(span_of_node[kinds == FEED])
    return bool(spans.size and np.isin(spans, span_of_node[kinds == RAPID]).all())


def _option(family: str, side: str) -> str:
    if family == "m3":
        return "m5" if side == "low" else "m3"
    return f"{family}-{side}" if side and family != "extruder" else family


def _describe(signal: Signal, values: Floats, is_down: Flags) -> str:
    def listed(chosen: Floats) -> str:
        letter = "Z" if family == "z" else "S"
        names = [signal.labels[int(v)] if signal.labels else f"{letter}{v:g}" for v in chosen]
        return f"{names[0]} to {names[-1]}" if names[2:] else " and ".join(names) or "nothing"

    family, _, code = signal.name.partition(" ")
    is_on_down = bool(values[is_down].any())
    if family == "extruder":
        return "extrusion (moves that advance E draw)"
    if family == "m3":
        return "M3/M5 (M3 down, M5 up)" if is_on_down else "M3/M5 (M5 down, M3 up)"
    if family == "switch":
        return f"the switch {code} ({'on' if is_on_down else 'off'} is down)"
    titles = {"z": "Z steps" if code else "Z height", "power": "S power", "code": "its own codes"}
    title = titles.get(family, f"{code} servo")
    return f"{title} ({listed(values[is_down])} down, {listed(values[~is_down])} up)"
