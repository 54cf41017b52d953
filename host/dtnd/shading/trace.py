"""The style `trace`: one line along the middle of each stroke of a scan."""

import math

import numpy as np
import shapely
from PIL import Image

from dtnd.shading.centre_lines import centre_lines
from dtnd.shading.even import shade_evenly
from dtnd.shading.outlines import Shapes, mean_widths, polygons_above, polygons_of
from dtnd.shading.picture import Picture, Steps, lightened
from dtnd.shading.raster import Floats, Raster, blurred, has_flat_colours, opened, values_at
from dtnd.shading.strokes import Strokes

_PIXELS_A_CELL, _MAX_PIXELS = 4.0, 4_000_000
_LIGHT_BLOCKS = 64  # along the longer side, for judging the light that falls on the paper
_FAINTEST = 0.14  # contrast with the paper, below which it is grain or shows through from behind
_PALEST_AREA, _SOLID = 0.1, 0.75
_SHORT = 20  # cells round a mark
_WIDEST = 0.07  # of the picture, for a stroke
_BLOT = 2.5  # times the usual stroke's width, from which ink is an area and not a stroke


def shade_trace(picture: Picture, effort: float, steps: Steps) -> Strokes:
    detail = picture.detail(_PIXELS_A_CELL, _MAX_PIXELS)
    pixel = np.divide(picture.grid.shape, detail.shape)
    steps.done(0.1)
    is_flat = has_flat_colours(detail)
    darkness = _darkness(detail, is_flat or _has_clean_corners(detail))
    if _is_photo(darkness[::4, ::4]):
        # A photo has no strokes to follow. With no shading to help, its edges need more contrast.
        contrast = min(max(0.3 / (float(detail.std()) + 1e-6), 1.2), 8.0 if is_flat else 2.2)
        return picture.edges_at(contrast).worth(effort)
    level = max(_otsu(darkness[::2, ::2]), _FAINTEST)
    excess = _excess_ink(darkness, level)
    marks = polygons_above(excess, 0, pixel)
    # Specks go, and so do faint marks that are short. With less effort, so do larger ones.
    inner = shapely.get_coordinates(shapely.point_on_surface(marks)) / pixel
    is_clear = (values_at(darkness, inner) > 1.3 * level) | (shapely.length(marks) > _SHORT)
    marks = marks[is_clear & (shapely.area(marks) > 0.4 * 2.0 ** -min(effort, 0.0))]
    if not len(marks):
        return Strokes.of([])
    steps.done(0.3)
    widest = _WIDEST * max(picture.grid.shape)
    usual = _usual_width(marks, widest)
    strokes, blots = _strokes_and_blots(marks, excess, pixel, usual, widest)
    steps.done(0.6)
    lines = centre_lines(strokes, float(np.clip(usual / 3, pixel.max(), 3 * pixel.max()))).strokes
    steps.done(0.85)
    tones = np.full(len(blots), max(lightened(np.ones(1), effort)[0] * picture.darkest, 0.1))
    return Strokes.together([lines, shade_evenly(blots, tones, 1.0, 0.1, 0.0).strokes])


def _usual_width(marks: Shapes, widest: float) -> float:
    """A third of all outline is that of narrower marks. Silhouettes alone give the pen's width."""
    order = np.argsort(mean_widths(marks))
    lengths = np.cumsum(shapely.length(marks)[order])
    usual = float(mean_widths(marks)[order][np.searchsorted(lengths, lengths[-1] / 3)])
    return usual if usual < widest else 1.0


def _strokes_and_blots(
    marks: Shapes, excess: Raster, pixel: Floats, usual: float, widest: float
) -> tuple[Shapes, Shapes]:
    widths, radius = mean_widths(marks), max(_BLOT * usual / 2, 1.5)
    # A mark that is long and keeps one width is a stroke, though a broad one.
    is_broad = (widths > 1.5 * usual) & (widths < widest) & (shapely.length(marks) > 16 * widths)
    is_broad[is_broad] = shapely.is_empty(shapely.buffer(marks[is_broad], -widths[is_broad]))
    # Only ink wider than two radii survives this blur. Shrinking polygons would take far longer.
    cores = polygons_above(blurred(excess > 0, radius / pixel.max() / 1.65), 0.9, pixel)
    blotted = np.unique(shapely.STRtree(cores).query(marks, "intersects")[0])
    blotted = blotted[~is_broad[blotted]]
    near, inner = (
        shapely.union_all(shapely.buffer(cores, 1.4 * radius - less, quad_segs=3))
        for less in (0, usual / 2)
    )
    # The strokes that leave a blot start inside it, so that their lines reach it.
    whole = shapely.union_all(marks[blotted])
    blots, rest = (polygons_of(np.array([part]))[0] for part in (whole & near, whole - inner))
    return np.append(np.delete(marks, blotted), rest[shapely.length(rest) > 3 * radius + 4]), blots


def _is_photo(darkness: Raster) -> bool:
    """Line art is mostly bare paper or solid ink, and has no broad greys."""
    paper, ink = np.mean(darkness < _FAINTEST), np.mean(darkness > _SOLID)
    broad = opened(darkness, math.ceil(max(darkness.shape) / 50))
    return bool(
        (paper < 0.6 and paper + ink < 0.9)
        or np.mean((broad > _PALEST_AREA) & (broad < _SOLID)) > 0.04
    )


def _has_clean_corners(detail: Raster) -> bool:
    return bool(detail[[0, 0, -1, -1], [0, -1, 0, -1]].max() < 0.01)


def _darkness(detail: Raster, is_evenly_lit: bool) -> Raster:
    """Against the paper around it. In even light, a pale area is a colour and not a shadow."""
    light = 1 - blurred(detail, 0.8)
    if is_evenly_lit:
        return np.clip(1 - light / max(np.quantile(light[::4, ::4], 0.9), np.float32(0.05)), 0, 1)
    image = Image.fromarray(light)
    blocks = np.asarray(image.reduce(max(max(light.shape) // _LIGHT_BLOCKS, 1)))
    paper = blurred(-opened(-blocks, 3), 1.5)
    # A large dark area is ink, and not a shadow.
    paper = np.maximum(paper, max(0.4 * paper.max(), 0.05))
    paper = np.asarray(Image.fromarray(paper).resize(image.size, Image.Resampling.BILINEAR))
    return np.clip(1 - light / paper, 0, 1)


def _excess_ink(darkness: Raster, level: float) -> Raster:
    """Above 0 on the marks. A thin stroke is pale in a scan, so it need only stand out."""
    smooth = blurred(darkness, 1.2)
    ridges = smooth - blurred(opened(smooth, 7), 2)
    stands_out = np.minimum(ridges - _FAINTEST * 0.7, smooth - 1.05 * blurred(darkness, 4))
    sharpened = darkness + 0.7 * (darkness - blurred(darkness, 4))
    return np.asarray(np.maximum(sharpened - level, stands_out), np.float32)


def _otsu(values: Raster) -> float:
    """The level that parts the values into the two most different groups."""
    counts, levels = np.histogram(values, 64, (0, 1))
    below, sums = np.cumsum(counts, dtype=float), np.cumsum(counts * levels[1:])
    spread = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1)
    return float(levels[1 + spread.argmax()])
