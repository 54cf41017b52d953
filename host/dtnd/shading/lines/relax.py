"""Slide the lines across their direction, down the gradient of error plus drawing time."""

import math
from collections.abc import Callable

import numpy as np

from dtnd.native.loader import kernel
from dtnd.shading.ink import COLUMNS, ROWS, Ink, bit_count
from dtnd.shading.lines.tracks import Goal, Sheet, half_height, rows_of, sheet_of
from dtnd.shading.raster import Floats, value_at
from dtnd.shading.strokes import Strokes

_STEP, _MOMENTUM = 3.0, 0.6
_MAX_MOVE = 0.25  # cells in one step, since the force jumps where lines touch
_STIFFNESS = 0.12  # a wavering line would be taken for a feature of the picture
_LEVEL = 0.05  # slopes under this are rounded off in the price


def relax(tracks: Strokes, goal: Goal, steps: int, done: Callable[[float], None]) -> None:
    speeds, scratch = np.zeros(len(tracks.points)), np.empty((2, len(goal.tone) + 1))
    # The error from close by changes fast with a line's place, so long steps would overshoot.
    step = _STEP / max(goal.detail_weight, 1.0)
    for number in range(steps):
        done(number / steps)
        _slide(tracks, sheet_of(tracks, goal), speeds, step, goal.slope_price, scratch)


@kernel
def _slide(
    tracks: Strokes, sheet: Sheet, speeds: Floats, step: float, slope_price: float, scratch: Floats
) -> None:
    points, carry, partial = tracks.points, scratch[0], scratch[1]
    rows = sheet.error.shape[1]
    for stroke in range(len(tracks.bounds) - 1):
        first, size = tracks.bounds[stroke], tracks.bounds[stroke + 1] - tracks.bounds[stroke]
        # Neighbours are tied by springs, and a tridiagonal solve takes those steps implicitly.
        behind = carry[0] = partial[0] = 0.0
        for i in range(size):
            u, v = points[first + i, 0], points[first + i, 1]
            half = half_height(tracks, stroke, first + i)
            start, stop = rows_of(v, half)
            force = value_at(sheet.error, u, v - half) * _bare(sheet.once, int(u), start - 1)
            force -= value_at(sheet.error, u, v + half) * _bare(sheet.once, int(u), stop)
            move = min(max(_MOMENTUM * speeds[first + i] + step * force, -_MAX_MOVE), _MAX_MOVE)
            ahead = 0.0
            if i + 1 < size:
                rise = points[first + i + 1, 1] - v
                ahead = step * (_STIFFNESS + slope_price / 2 / math.sqrt(rise * rise + _LEVEL**2))
            pivot = 1 + behind + ahead - behind * carry[i]
            carry[i + 1], partial[i + 1] = ahead / pivot, (v + move + behind * partial[i]) / pivot
            behind = ahead
        v = 0.0
        for i in range(size - 1, -1, -1):
            v = partial[i + 1] + carry[i + 1] * v
            inside = min(max(v, 0.5), rows - 0.5)
            speeds[first + i] = inside - points[first + i, 1]
            points[first + i, 1] = inside


def _bare(ink: Ink, column: int, row: int) -> float:
    """The share of a row of samples that is blank."""
    if not 0 <= row < ink.shape[1] * ROWS:
        return 1.0
    bits = int(ink[column, row // ROWS]) >> row % ROWS * COLUMNS
    return 1 - bit_count(bits & (1 << COLUMNS) - 1) / COLUMNS
