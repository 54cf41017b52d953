"""Small dark features that are inked solid, such as irises, lashes and a mouth's corners."""

from typing import Any, cast

import numpy as np
import shapely
from contourpy import contour_generator

from dtnd.shading.hatch import Rows, hatched
from dtnd.shading.outlines import Drawn, Shapes, mean_widths, outlines
from dtnd.shading.raster import Raster, blurred, opened, values_at

_RADIUS = 6  # pixels; anything wider is left to the shading
_LONGEST = 75  # pixels round it; a longer feature has its line already
# The least contrast and sharpened tone. Of a feature that is too long, a round core may be kept.
_LEVELS = (0.14, 0.8), (0.17, 0.95), (0.2, 1.1), (0.23, 1.25)
_ROUND = 18  # the perimeter squared over the area
_DARKEST_AROUND = 0.41  # beyond this it would not show


def find_accents(detail: Raster) -> Shapes:
    """Polygons in pixels, which are half a pen wide. They lie about one inside the features."""
    sharp = blurred(detail, 1.1)
    ground = opened(sharp, _RADIUS)
    contrast, around = sharp - blurred(ground, 1.0), blurred(ground, 12)
    sharpened = sharp + 2.5 * (sharp - blurred(sharp, _RADIUS))
    found: Shapes = np.empty(0, object)
    for least_contrast, least_tone in _LEVELS:
        loops = _loops(blurred((contrast > least_contrast) & (sharpened > least_tone), 1.4))
        middles = shapely.point_on_surface(loops)
        is_new = ~np.isin(np.arange(len(loops)), shapely.STRtree(found).query(middles, "within")[0])
        shows = values_at(around, shapely.get_coordinates(middles)) < _DARKEST_AROUND
        if least_contrast > _LEVELS[0][0]:
            shows &= shapely.length(loops) ** 2 < _ROUND * shapely.area(loops)
        found = np.append(found, loops[is_new & shows])
    return found


def _loops(inside: Raster) -> Shapes:
    generator = contour_generator(z=inside, line_type="ChunkCombinedOffset")
    (points,), (bounds,) = cast(Any, generator.lines(0.62))
    if points is None:
        return np.empty(0, object)
    ring_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    lines = shapely.linestrings(points[:, ::-1] + 0.5, indices=ring_of)
    lines = lines[shapely.is_closed(lines) & (shapely.length(lines) < _LONGEST)]
    loops = shapely.build_area(lines)
    return np.asarray(loops[shapely.area(loops) > 0])


def filled(shapes: Shapes) -> Drawn:
    """Outlines of shapes in cells, with hatching in those that their outline leaves open."""
    wide = np.flatnonzero(mean_widths(shapes) > 0.7)
    level, spacing = np.zeros(len(wide)), np.full(len(wide), 0.9)
    rows = Rows(np.zeros((len(wide), 2)), level, level, spacing, 10 * spacing)
    return Drawn.together([outlines(shapes), hatched(shapes[wide], rows).owned_by(wide)])
