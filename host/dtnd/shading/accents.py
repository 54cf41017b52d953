"""Small dark features that are inked solid, such as irises, lashes and a mouth's corners."""

import numpy as np
import shapely

from dtnd.shading.hatch import Rows, hatched
from dtnd.shading.outlines import Drawn, Shapes, mean_widths, outlines, polygons_above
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
        inside = blurred((contrast > least_contrast) & (sharpened > least_tone), 1.4)
        shapes = polygons_above(inside, 0.62)
        shapes = shapes[shapely.length(shapes) < _LONGEST]
        middles = shapely.point_on_surface(shapes)
        is_new = ~np.isin(
            np.arange(len(shapes)), shapely.STRtree(found).query(middles, "within")[0]
        )
        shows = values_at(around, shapely.get_coordinates(middles)) < _DARKEST_AROUND
        if least_contrast > _LEVELS[0][0]:
            shows &= shapely.length(shapes) ** 2 < _ROUND * shapely.area(shapes)
        found = np.append(found, shapes[is_new & shows])
    return found


def filled(shapes: Shapes) -> Drawn:
    """Outlines of shapes in cells, with hatching in those that their outline leaves open."""
    wide = np.flatnonzero(mean_widths(shapes) > 0.7)
    level, spacing = np.zeros(len(wide)), np.full(len(wide), 0.9)
    rows = Rows(np.zeros((len(wide), 2)), level, level, spacing, 10 * spacing)
    return Drawn.together([outlines(shapes), hatched(shapes[wide], rows).owned_by(wide)])
