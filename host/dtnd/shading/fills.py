"""The filled areas of a drawing become strokes."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray

from dtnd.drawing.model import LeftOut
from dtnd.drawing.strokes import Layer
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.shading.budget import TimeOf, shaded_in_time
from dtnd.shading.even import SOLID, shade_evenly
from dtnd.shading.graded import kept_inside, picture_of
from dtnd.shading.options import ShadeOptions
from dtnd.shading.outlines import Drawn, Shapes, mean_widths, mended, polygons_of
from dtnd.shading.pace import fast_angle, fast_curvature
from dtnd.shading.picture import Grid, Picture, Steps, lightened
from dtnd.shading.raster import Floats, Ints
from dtnd.shading.strokes import Strokes
from dtnd.shading.styles import shade_in
from dtnd.visibility.model import Region

PALEST = 0.06  # lines for a paler tone would be so far apart that bare paper is nearer to it
_LEVEL_WITHIN = math.radians(6)  # hatching that is nearly level would look like a mistake
_PIECES_A_STEP = 200
_NARROWEST_PICTURE = 2.5  # in pen widths


def shade_regions(
    regions: Sequence[Region],
    settings: Settings,
    options: ShadeOptions = ShadeOptions(),  # noqa: B008 (it is frozen)
    *,
    time_of: TimeOf | None = None,
    progress: Progress | None = None,
) -> list[Layer]:
    """A layer for each name and colour among the regions, which are on the wall."""
    progress, pen_mm = progress or Progress(), settings.pen.width_mm
    progress.step("Shading")
    pieces, region_of = polygons_of(mended(np.array([region.area for region in regions], object)))
    if not len(pieces):
        return []
    keys = list(dict.fromkeys((region.name, region.colour) for region in regions))
    number_of = {key: number for number, key in enumerate(keys)}
    layer_of = np.array([number_of[region.name, region.colour] for region in regions])[region_of]
    angle = _angle(pieces, settings, options)

    tones, is_graded = _tones(regions, pieces, region_of, pen_mm)
    is_tile = (tones < SOLID) & (mean_widths(pieces) < pen_mm * (4 + 1.5 / np.maximum(tones, 0.2)))
    is_graded |= _is_mosaic(pieces, is_tile, layer_of, pen_mm)
    is_pale = ~is_graded & (tones < PALEST)
    if pale_mm2 := shapely.area(pieces[is_pale & (tones > 0.01)]).sum():
        progress.note(LeftOut(f"{pale_mm2:,.0f} mm² of fill is too pale to shade, and stays bare."))
    tones = np.maximum(tones, PALEST) * options.darkest
    graded: list[tuple[int, Shapes, Picture]] = []
    for layer in np.unique(layer_of[is_graded]).tolist():
        progress.step("Shading")
        own, shapes = layer_of == layer, pieces[is_graded & (layer_of == layer)]
        grid = Grid.around(shapely.get_coordinates(shapes), angle, pen_mm)
        # Even neighbours are in the picture too, or an edge would be traced where there is none.
        picture = picture_of(grid, pieces[own], region_of[own], regions, options.darkest, settings)
        graded.append((layer, shapes, picture))
    even = np.flatnonzero(~is_graded & ~is_pale)
    batches = np.split(even, range(_PIECES_A_STEP, len(even), _PIECES_A_STEP)) if len(even) else []
    overlap_mm = min(settings.limits.tolerance_mm, pen_mm / 5)
    solid_rows = partial(_fastest_rows, settings) if options.angle is None else None

    def shade(effort: float, steps: Steps) -> list[Layer]:
        parts, count = [], len(batches) + len(graded)
        for number, batch in enumerate(batches):
            steps.done(number / count)
            lighter = np.maximum(lightened(tones[batch], effort), PALEST)
            drawn = shade_evenly(pieces[batch], lighter, pen_mm, overlap_mm, angle, solid_rows)
            parts.append(drawn.owned_by(layer_of[batch]))
        for number, (layer, shapes, picture) in enumerate(graded, len(batches)):
            points, bounds = shade_in(options.style, picture, effort, steps.part(number, count))
            strokes = kept_inside(Strokes(picture.grid.on_wall(points), bounds), shapes, pen_mm)
            parts.append(Drawn(strokes, np.full(len(strokes.sizes), layer)))
        strokes, owners = Drawn.together(parts)
        return [
            strokes.select(np.flatnonzero(owners == layer)).as_layer(*keys[layer])
            for layer in np.unique(owners)
        ]

    return shaded_in_time(shade, options.time_s, time_of, progress)


def _angle(pieces: Shapes, settings: Settings, options: ShadeOptions) -> float:
    """One for all greys, so that their hatching agrees."""
    if options.angle is not None:
        return math.radians(options.angle)
    fast = float(fast_angle(settings, shapely.total_bounds(pieces).reshape(2, 2).mean(axis=0)))
    return fast if abs(fast) > _LEVEL_WITHIN else 0.0


def _fastest_rows(settings: Settings, middles_mm: Floats) -> tuple[Floats, Floats]:
    """The lines in a solid area do not show, so they can bend to whatever is quickest."""
    return fast_angle(settings, middles_mm), fast_curvature(settings, middles_mm)


def _tones(
    regions: Sequence[Region], pieces: Shapes, region_of: Ints, pen_mm: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each piece's tone at one point, and whether it must be shaded as a picture."""
    points_mm = shapely.get_coordinates(shapely.point_on_surface(pieces))
    bounds = np.searchsorted(region_of, np.arange(len(regions) + 1))
    spans = zip(regions, bounds[:-1], bounds[1:], strict=True)
    tones = np.concatenate([region.tone_at(points_mm[first:stop]) for region, first, stop in spans])
    varies = np.array([not region.is_flat for region in regions])[region_of]
    return tones, varies & (mean_widths(pieces) > _NARROWEST_PICTURE * pen_mm)


def _is_mosaic(
    pieces: Shapes, small: NDArray[np.bool_], layer_of: Ints, pen_mm: float
) -> NDArray[np.bool_]:
    """Three or more small greys that touch, as in a heat map or the bands of a blend.

    Their outlines would make them all dark.
    """
    numbers = np.flatnonzero(small)
    grown = shapely.buffer(pieces[small], 1e-3, join_style="bevel")  # quicker than "dwithin"
    pairs = numbers[shapely.STRtree(pieces[small]).query(grown, "intersects")]
    one, other = pairs[:, layer_of[pairs[0]] == layer_of[pairs[1]]]
    is_between = np.bincount(one, minlength=len(pieces)) > 2  # each touches itself too
    is_mosaic = np.bincount(one, is_between[other], len(pieces)) > 0
    # Together they may still be too narrow for a picture, which would then have no ink.
    wholes = shapely.get_parts(shapely.union_all(pieces[is_mosaic]))
    ribbons = shapely.STRtree(wholes[mean_widths(wholes) < _NARROWEST_PICTURE * pen_mm / 2])
    tiles = np.flatnonzero(is_mosaic)
    is_mosaic[tiles[ribbons.query(shapely.point_on_surface(pieces[tiles]), "within")[0]]] = False
    return is_mosaic
