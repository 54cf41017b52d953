"""Everything in a program that changes between moves, and so may be its pen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.gcode.machine import E_AXIS, IN_PLACE, UNKNOWN, Machine
from dtnd.drawing.strokes import Floats

_PRIORITY = ("extruder", "servo", "z", "m3", "power", "switch", "code")


class Signal(NamedTuple):
    name: str  # its family, and then its code
    changes: Floats  # rows of a node, and the value from the move to that node on
    labels: Sequence[str] = ()  # for the values 0, 1..., if they are not the file's own numbers
    codes: Sequence[str] = ()  # the unknown codes behind it

    @property
    def family(self) -> str:
        return self.name.split()[0]


def signals_of(machine: Machine, kinds: NDArray[np.int8]) -> list[Signal]:
    """The likeliest kind of pen comes first."""
    signals = {
        name: Signal(name, np.array(changes).reshape(-1, 2))
        for name, changes in machine.signals.items()
    }
    moves_before = np.append(0, np.cumsum(kinds != IN_PLACE))
    if "z" in signals and machine.relative_z_moves >= max(2, len(signals["z"].changes) - 2):
        signals["z"] = _z_steps(signals["z"].changes, kinds, moves_before) or signals["z"]
    if "extruder" in signals:
        if _extrudes(machine, signals["extruder"].changes, moves_before):
            machine.unknown.discard(E_AXIS)
        else:
            del signals["extruder"]
    if found := machine.unknown.alternation(moves_before):
        codes, _, labels = zip(*found.forms, strict=True)
        signals["code"] = Signal("code", found.changes, labels, codes)
    return sorted(signals.values(), key=lambda signal: _PRIORITY.index(signal.family))


def _extrudes(machine: Machine, changes: Floats, moves_before: NDArray[np.int64]) -> bool:
    """E lifts a pen instead if it only moves in place, or goes to and fro between two values."""
    moves = np.diff(moves_before[changes[:, 0].astype(np.int64)], append=moves_before[-1])
    if not moves[changes[:, 1] > 0].any():
        return False
    forms = next(forms for code, _, forms in machine.unknown.uses() if code == E_AXIS)
    goes_to_and_fro = len(np.unique(forms)) == 2 and np.count_nonzero(np.diff(forms)) > 1
    return machine.counts_filament or not goes_to_and_fro


def _z_steps(
    changes: Floats, kinds: NDArray[np.int8], moves_before: NDArray[np.int64]
) -> Signal | None:
    """Relative lifts and drops of unequal size drift, so only their direction says anything."""
    nodes, heights = changes[:, 0].astype(np.int64), changes[:, 1]
    if UNKNOWN in heights[:-1] or len(np.unique(heights)) <= 2:
        return None
    if heights[-1] == UNKNOWN:
        nodes, heights = nodes[:-1], heights[:-1]
    steps = np.diff(heights, prepend=0).round(4)
    nodes, steps = nodes[steps != 0], steps[steps != 0]
    turns = np.append(True, np.diff(steps > 0))
    runs = np.add.reduceat(steps, np.flatnonzero(turns)).round(4)
    rise, fall = _usual(runs[runs > 0]), _usual(-runs[runs < 0])
    # A move halfway down, or a slope, shows that the heights themselves matter.
    is_halfway = (np.diff(moves_before[nodes]) > 0) & ~turns[1:]
    is_two_state = not is_halfway.any() and (kinds[nodes] == IN_PLACE).all()
    if is_two_state or (rise and fall and rise != fall):
        changes = np.column_stack((nodes, steps > 0))[turns] * 1.0
        if moves_before[nodes[0]]:  # so far it was on the other side
            changes = np.vstack(([0, steps[0] < 0], changes))
        return Signal("z steps", changes, ("Z-", "Z+"))
    return None


def _usual(sizes: Floats) -> float:
    """The size that most have, or else zero."""
    values, counts = np.unique(sizes, return_counts=True)
    return float(values[2 * counts > len(sizes)].sum())
