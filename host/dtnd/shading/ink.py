"""Where the paper is inked, finely enough that overlapping strokes count once.

Each cell is one word of 32 samples: eight rows of four bits, the lowest v first.
"""

import math

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.shading.raster import Floats, Raster, blurred
from dtnd.shading.strokes import Strokes

Ink = NDArray[np.uint32]

ROWS, COLUMNS, SAMPLES = 8, 4, 32
# The eye's blur in pen widths, at the distance from which strokes merge into tone.
TONE_SIGMA = 2.0
_FIRST_COLUMN = 0x11111111


def inked(shape: tuple[int, ...], strokes: Strokes) -> Ink:
    ink = np.zeros(shape, np.uint32)
    _draw_strokes(ink, strokes)
    return ink


def cover_of(ink: Ink) -> Raster:
    """The share of each cell that is inked."""
    return np.bitwise_count(ink) * np.float32(1 / SAMPLES)


def remaining_tone(tone: Raster, cover: Raster) -> Raster:
    """How densely to shade over this ink for the two together to look like the tone."""
    free, rest = 1 - cover, tone
    for _ in range(6):
        rest = np.clip(rest - 1.5 * blurred(cover + free * rest - tone, TONE_SIGMA * 0.7), 0, 1)
    return rest


@kernel
def _draw_strokes(ink: Ink, strokes: Strokes) -> None:
    points: Floats = strokes.points
    for stroke in range(len(strokes.bounds) - 1):
        first, last = strokes.bounds[stroke], strokes.bounds[stroke + 1] - 1
        for i in range(first, max(last, first + 1)):
            j = min(i + 1, last)
            draw(ink, points[i, 0], points[i, 1], points[j, 0], points[j, 1])


def draw(ink: Ink, u0: float, v0: float, u1: float, v1: float) -> int:
    """Ink a straight stroke with round ends. Returns how many samples were blank."""
    if u1 < u0:
        u0, v0, u1, v1 = u1, v1, u0, v0
    run, rise = max(u1 - u0, 1e-9), v1 - v0
    slope, side_u = rise / run, 0.5 * rise / math.sqrt(run * run + rise * rise)
    fresh = 0
    first, last = math.ceil((u0 - 0.5) * COLUMNS - 0.5), math.floor((u1 + 0.5) * COLUMNS - 0.5)
    for column in range(max(first, 0), min(last + 1, len(ink) * COLUMNS)):
        u = (column + 0.5) / COLUMNS
        # The pen reaches furthest each way when its side, or failing that an end, is over u.
        below, above = min(max(u - side_u, u0), u1), min(max(u + side_u, u0), u1)
        low = v0 + slope * (below - u0) - math.sqrt(max(0.25 - (u - below) ** 2, 0.0))
        high = v0 + slope * (above - u0) + math.sqrt(max(0.25 - (u - above) ** 2, 0.0))
        if u1 - u0 < 1e-9:
            low, high = low + min(rise, 0.0), high + max(rise, 0.0)
        cells, start, stop = ink[column // COLUMNS], row_at(low), row_at(high)
        for cell in range(max(start, 0) // ROWS, min(stop // ROWS + 1, len(cells))):
            bits = rows_mask(start, stop, cell) & (_FIRST_COLUMN << column % COLUMNS)
            fresh += bit_count(bits & ~int(cells[cell]))
            cells[cell] |= bits
    return fresh


def row_at(v: float) -> int:
    """The first row of samples beyond v."""
    return math.floor(v * ROWS + 0.5)


def rows_mask(start: int, stop: int, cell: int) -> int:
    """The samples of a cell that lie in these rows."""
    low, high = min(max(start - cell * ROWS, 0), ROWS), min(max(stop - cell * ROWS, 0), ROWS)
    return (1 << high * COLUMNS) - (1 << low * COLUMNS)


def bit_count(bits: int) -> int:
    bits -= (bits >> 1) & 0x55555555
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24) & 0xFF
