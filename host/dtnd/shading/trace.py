"""The style `trace`: one line along the middle of each stroke of a scan."""

from typing import Any, cast

import numpy as np
import shapely
from PIL import Image

from dtnd.shading.centre_lines import centre_lines
from dtnd.shading.even import shade_evenly
from dtnd.shading.outlines import Shapes, mean_widths, polygons_of
from dtnd.shading.picture import Picture, Steps
from dtnd.shading.raster import Raster, blurred, opened
from dtnd.shading.strokes import Strokes

_PIXELS_A_CELL, _MAX_PIXELS = 4.0, 4_000_000
_LIGHT_BLOCKS = 64  # along the longer side, for judging the light that falls on the paper
_FAINTEST = 0.14  # contrast with the paper, below which it is grain or shows through from behind
_BLOT = 2.5  # times the usual stroke's width, from which ink is an area and not a stroke


def shade_trace(picture: Picture, effort: float, steps: Steps) -> Strokes:
    detail = picture.detail(_PIXELS_A_CELL, _MAX_PIXELS)
    pixel = np.divide(picture.grid.shape, detail.shape)
    steps.done(0.1)
    marks = _polygons(_excess_ink(detail), pixel)
    # Specks go, and in a hurry so do the smaller marks.
    marks = marks[shapely.area(marks) > 0.4 * 4.0 ** -min(effort, 0.0)]
    if not len(marks):
        return Strokes.of([])
    steps.done(0.3)
    order = np.argsort(mean_widths(marks))
    lengths = np.cumsum(shapely.length(marks)[order])
    usual = mean_widths(marks)[order][np.searchsorted(lengths, lengths[-1] / 3)]
    radius = min(max(_BLOT * usual / 2, 1.5), max(picture.grid.shape) / 25)
    cores = shapely.buffer(marks, -radius, quad_segs=3)
    has_blot = ~shapely.is_empty(cores)
    steps.done(0.45)
    near = shapely.buffer(cores[has_blot], 1.4 * radius, quad_segs=3)
    blots = polygons_of(shapely.intersection(marks[has_blot], near))[0]
    rest = polygons_of(shapely.difference(marks[has_blot], near))[0]
    steps.done(0.6)
    strokes = np.append(marks[~has_blot], rest[shapely.length(rest) > 4])
    lines = centre_lines(strokes, float(max(usual / 3, pixel.max()))).strokes
    steps.done(0.85)
    tones = np.full(len(blots), max(picture.tone_for(effort).max(), 0.1))
    return Strokes.together([lines, shade_evenly(blots, tones, 1.0, 0.1, 0.0).strokes])


def _excess_ink(detail: Raster) -> Raster:
    """Above 0 on the strokes, however unevenly the page is lit."""
    light = 1 - blurred(detail, 0.8)
    image = Image.fromarray(light)
    blocks = np.asarray(image.reduce(max(max(light.shape) // _LIGHT_BLOCKS, 1)))
    paper = blurred(-opened(-blocks, 3), 1.5)
    # A large dark area is ink, and not a shadow.
    paper = np.maximum(paper, max(0.4 * paper.max(), 0.05))
    paper = np.asarray(Image.fromarray(paper).resize(image.size, Image.Resampling.BILINEAR))
    darkness = np.clip(1 - light / paper, 0, 1)
    # A thin stroke is pale in a scan, so it is judged against its surroundings too.
    sharpened = darkness + 0.7 * (darkness - blurred(darkness, 4))
    return np.asarray(sharpened - max(_otsu(darkness[::2, ::2]), _FAINTEST), np.float32)


def _otsu(values: Raster) -> float:
    """The level that parts the values into the two most different groups."""
    counts, levels = np.histogram(values, 64, (0, 1))
    below, sums = np.cumsum(counts, dtype=float), np.cumsum(counts * levels[1:])
    spread = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1)
    return float(levels[1 + spread.argmax()])


def _polygons(excess: Raster, pixel: np.typing.NDArray[np.float64]) -> Shapes:
    from contourpy import contour_generator

    generator = contour_generator(z=excess, fill_type="ChunkCombinedOffsetOffset")
    (points,), (rings,), (polygons,) = cast(Any, generator.filled(0, 9))
    if points is None:
        return np.empty(0, object)
    offsets = rings.astype(np.int64), polygons.astype(np.int64)
    corners = (points[:, ::-1] + 0.5) * pixel
    marks = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, offsets)
    marks = shapely.simplify(marks, 0.1 * pixel.min(), preserve_topology=False)
    return polygons_of(marks)[0]
