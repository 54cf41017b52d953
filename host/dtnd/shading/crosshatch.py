"""The style `crosshatch`: two slanted sets of lines, and level ones across them in the darks."""

import math

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.shading.ink import cover_of, inked, remaining_tone
from dtnd.shading.joins import joined
from dtnd.shading.lines.style import engraved, stippled_tone
from dtnd.shading.picture import Picture, Steps, fineness
from dtnd.shading.raster import Floats, Raster, blurred, value_at
from dtnd.shading.strokes import Strokes

_SLOPE = math.tan(math.radians(27))  # steeper lines cross more squarely, but are slower
_PITCH = 11.0  # cells down a column
# Each set's slope, its phase, and the tone from which it is drawn. That is about half way between
# the cover without it and with it.
_SETS = ((-_SLOPE, 0.0, 0.07), (-_SLOPE, 0.5, 0.16), (_SLOPE, 0.0, 0.27), (_SLOPE, 0.5, 0.355))
_LEVEL_FROM = 0.45
_BLACK = 0.8  # from this tone on crossings would not show, and level lines alone are quicker
_LIFT_PRICE = 0.35  # tone times cells that a line must gain, to be worth starting
_LEFT_FOR_DOTS = 0.06
_HALO = 0.14
_SHORTEST = 5  # cells of a level line


def shade_crosshatch(picture: Picture, effort: float, steps: Steps) -> Strokes:
    tone, edges = picture.tone_for(effort, _HALO), picture.edges.worth(effort - 0.5)
    wanted = remaining_tone(tone, cover_of(inked(tone.shape, edges)))
    price = _LIFT_PRICE * 2 ** -max(effort, -2.0)
    wanted -= _LEFT_FOR_DOTS * fineness(effort)
    drawn = Strokes.together([edges, *(_hatched(wanted, *one, price) for one in _SETS)])
    # Where the slanted lines are about enough, level ones would only be specks.
    is_dark = blurred(tone, 1.5) > _LEVEL_FROM
    aim = np.where(is_dark, tone, stippled_tone(tone, drawn, effort))
    level = engraved(aim, drawn, picture, effort - 0.5, steps)
    level = level.select(np.flatnonzero(level.sizes >= _SHORTEST * 4 ** -max(effort, 0.0)))
    return joined(Strokes.together([drawn, level]), picture, effort)


def _hatched(tone: Raster, slope: float, phase: float, least: float, price: float) -> Strokes:
    columns, rows = tone.shape
    first = math.floor(min(0.0, -slope * columns) / _PITCH) + phase
    starts = np.arange(first * _PITCH, rows + max(0.0, -slope * columns), _PITCH)
    drawn = np.zeros((len(starts), columns + 2), np.int8)
    _choose(tone, starts, slope, least, price, drawn)
    line, column = np.nonzero(np.diff(drawn))
    u = column + np.resize((0.5, -0.5), len(column))
    return Strokes(np.column_stack((u, starts[line] + slope * u)), np.arange(0, len(u) + 1, 2))


@kernel
def _choose(
    tone: Raster,
    starts: Floats,
    slope: float,
    least: float,
    price: float,
    drawn: NDArray[np.int8],
) -> None:
    """The runs of each line with the most gain, less the price of each: Viterbi's algorithm."""
    columns, rows = tone.shape
    for line in range(len(starts)):
        marks, lead = drawn[line], -price  # how much better it is to be drawing than not
        for column in range(columns):
            v = starts[line] + slope * (column + 0.5)
            here = value_at(tone, column + 0.5, v) if 0.4 < v < rows - 0.4 else -1e9
            lead = min(max(lead, -price), 0.0) + min(here - least, _BLACK - here)
            marks[column + 1] = 1 if lead > 0 else 0 if lead <= -price else -1
        for column in range(columns, 0, -1):
            if marks[column] < 0:  # either would do here, so it is as in the next column
                marks[column] = marks[column + 1]
