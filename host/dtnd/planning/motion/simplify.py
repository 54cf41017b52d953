"""Douglas–Peucker in cable space, with errors measured on the wall and in drawing order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.machine.kinematics import wall_dot
from dtnd.native.loader import kernel
from dtnd.planning.motion.limits import Floats, Ints
from dtnd.planning.motion.track import LocalLimits, Track

_FREE_DEPTH = 24  # deeper splits stay near the middle, so that no input takes quadratic time
_STACK = 256


class Outline(NamedTuple):
    """The few points of a track that its edges join."""

    vertices: Ints  # indices into the track
    feet_mm: Floats  # for each point of the track, its place on those edges; never goes back


def simplify(track: Track, local: LocalLimits, share: float) -> Outline:
    """Straighten a track, using this share of each point's tolerance."""
    kept = np.zeros(len(track.cables_mm), np.bool_)
    feet_mm = track.cables_mm.copy()
    _split(track, local, share, kept, feet_mm, np.empty((_STACK, 2), np.int64))
    return Outline(np.flatnonzero(kept), feet_mm)


@kernel
def _split(
    track: Track,
    local: LocalLimits,
    share: float,
    kept: NDArray[np.bool_],
    feet_mm: Floats,
    stack: Ints,
) -> None:
    kept[0] = True
    for move in range(len(track.bounds) - 1):
        first = track.bounds[move]
        stack[0, 0], stack[0, 1] = track.bounds[move + 1], 0
        size = 1
        while size:
            last, depth = stack[size - 1, 0], stack[size - 1, 1]
            worst = _project(track.cables_mm, local, share, first, last, feet_mm)
            if worst < 0:
                kept[last] = True
                feet_mm[last, 0] = track.cables_mm[last, 0]
                feet_mm[last, 1] = track.cables_mm[last, 1]
                first = last
                size -= 1
                continue
            if depth > _FREE_DEPTH and last - first > 64:
                quarter = (last - first) // 4
                worst = min(max(worst, first + quarter), last - quarter)
            stack[size - 1, 1] = depth + 1
            stack[size, 0], stack[size, 1] = worst, depth + 1
            size += 1


def _project(
    cables: Floats, local: LocalLimits, share: float, first: int, last: int, feet_mm: Floats
) -> int:
    """Drop the points between two others on their chord. Return the worst if it is too far."""
    chord0, chord1 = cables[last, 0] - cables[first, 0], cables[last, 1] - cables[first, 1]
    worst, worst_excess, along = -1, share * share, 0.0
    for i in range(first + 1, last):
        cosine = local.cosines[i]
        to0, to1 = cables[i, 0] - cables[first, 0], cables[i, 1] - cables[first, 1]
        chord2 = wall_dot(chord0, chord1, chord0, chord1, cosine)
        if chord2 > 0:
            along = min(max(along, wall_dot(to0, to1, chord0, chord1, cosine) / chord2), 1.0)
        feet_mm[i, 0] = cables[first, 0] + along * chord0
        feet_mm[i, 1] = cables[first, 1] + along * chord1
        off0, off1 = to0 - along * chord0, to1 - along * chord1
        excess = wall_dot(off0, off1, off0, off1, cosine) / local.tolerances_mm[i] ** 2
        if excess > worst_excess:
            worst, worst_excess = i, excess
    return worst
