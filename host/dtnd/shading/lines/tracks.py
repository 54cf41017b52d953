"""Lines with one point in each column of cells, and the error that their ink leaves."""

import math
from typing import NamedTuple

import numpy as np

from dtnd.native.loader import kernel
from dtnd.shading.ink import ROWS, TONE_SIGMA, Ink, cover_of, row_at, rows_mask
from dtnd.shading.raster import Raster, blurred, gaussian
from dtnd.shading.strokes import Strokes

# The error is judged from afar, for tone, and a little from close by, for even spacing and detail.
_DETAIL_SIGMA = 0.9
_REACH = 8


class Sheet(NamedTuple):
    """The state that lines are judged by."""

    once: Ink
    twice: Ink  # what stays inked if one line goes
    error: Raster  # half of what one more cell of ink here would add to the squared error


class Goal(NamedTuple):
    """Prices are in squared error, so that they can be weighed against it."""

    tone: Raster
    under: Ink  # what is drawn already
    keep_clear: Raster  # half of what a cell of ink costs here, beyond its error
    cell_price: float  # for the time of one cell along u
    slope_price: float  # for one of rise or fall
    lift_price: float
    shortest: int  # cells, of a line or of a gap in one
    detail_weight: float  # of the error from close by, against that from afar


def sheet_of(tracks: Strokes, goal: Goal) -> Sheet:
    once, twice = goal.under.copy(), np.zeros_like(goal.under)
    _draw_tracks(once, twice, tracks)
    excess = cover_of(once) - goal.tone
    # The error is squared, so its gradient is blurred twice.
    close = blurred(excess, _DETAIL_SIGMA * math.sqrt(2))
    far = blurred(close, math.sqrt(2 * (TONE_SIGMA**2 - _DETAIL_SIGMA**2)))
    return Sheet(once, twice, far + np.float32(goal.detail_weight) * close + goal.keep_clear)


def error_taps(goal: Goal) -> Raster:
    """What a cell of ink adds to `Sheet.error` is the sum of each row times itself."""
    far, close = (gaussian(sigma * math.sqrt(2), _REACH) for sigma in (TONE_SIGMA, _DETAIL_SIGMA))
    return np.stack((far, close * np.float32(math.sqrt(goal.detail_weight))))


def half_height(tracks: Strokes, stroke: int, point: int) -> float:
    """A sloping line covers more of its column."""
    before = max(point - 1, tracks.bounds[stroke])
    after = min(point + 1, tracks.bounds[stroke + 1] - 1)
    slope = (tracks.points[after, 1] - tracks.points[before, 1]) / 2
    return 0.5 * math.sqrt(1 + slope * slope)


def rows_of(v: float, half: float) -> tuple[int, int]:
    """The rows of samples that a point covers."""
    start = row_at(v - half)
    return start, start + row_at(2 * half)


@kernel
def _draw_tracks(once: Ink, twice: Ink, tracks: Strokes) -> None:
    for stroke in range(len(tracks.bounds) - 1):
        for point in range(tracks.bounds[stroke], tracks.bounds[stroke + 1]):
            column = int(tracks.points[point, 0])
            start, stop = rows_of(tracks.points[point, 1], half_height(tracks, stroke, point))
            for cell in range(max(start, 0) // ROWS, min(stop // ROWS + 1, once.shape[1])):
                bits = rows_mask(start, stop, cell)
                twice[column, cell] |= once[column, cell] & bits
                once[column, cell] |= bits
