"""Shapes whose tone varies are shaded together like a photo, and the ink is then kept inside."""

from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageDraw

from dtnd.settings import Settings
from dtnd.shading.outlines import Shapes, polygons_of
from dtnd.shading.picture import Grid, Picture
from dtnd.shading.raster import Floats, Ints, Raster
from dtnd.shading.strokes import Strokes
from dtnd.visibility.model import Region

_MAX_FINE_CELLS = 500_000  # up to here, each cell is sampled four times
_POINTS_A_CALL = 250_000


def picture_of(
    grid: Grid,
    pieces: Shapes,
    region_of: Ints,
    regions: Sequence[Region],
    darkest: float,
    settings: Settings,
) -> Picture:
    """`region_of` has the number of each piece's region."""
    columns, rows = grid.shape
    fine = _painted(pieces, region_of, regions, grid, 2 if columns * rows <= _MAX_FINE_CELLS else 1)

    def detail_at(shape: tuple[int, int]) -> Raster:
        return np.asarray(Image.fromarray(fine).resize(shape[::-1], Image.Resampling.BOX))

    frame = np.array([(0.0, 0), (columns, 0), (columns, rows), (0, rows)])
    return Picture(grid, grid.pace(settings), frame, detail_at(grid.shape), detail_at, darkest)


def _painted(
    pieces: Shapes, region_of: Ints, regions: Sequence[Region], grid: Grid, per_cell: int
) -> Raster:
    shape = grid.pixels(per_cell)
    numbers = Image.new("I", shape[::-1], -1)
    painter = ImageDraw.Draw(numbers)
    # The larger go first, so that a piece in another's hole is not wiped out.
    outer_areas = shapely.area(shapely.polygons(shapely.get_exterior_ring(pieces)))
    for piece in np.argsort(-outer_areas, kind="stable").tolist():
        for hole, ring in enumerate(shapely.get_rings(pieces[piece])):
            corners = grid.in_cells(shapely.get_coordinates(ring)) * per_cell
            painter.polygon(
                corners[:, ::-1].ravel().tolist(), -1 if hole else int(region_of[piece])
            )
    owner, levels = np.asarray(numbers).ravel(), np.zeros(shape[0] * shape[1], np.float32)
    order = np.argsort(owner, kind="stable")
    bounds = np.searchsorted(owner[order], np.arange(len(regions) + 1))
    for region, first, stop in zip(regions, bounds[:-1], bounds[1:], strict=True):
        for start in range(first, stop, _POINTS_A_CALL):
            pixels = order[start : min(start + _POINTS_A_CALL, stop)]
            cells = (np.column_stack(np.divmod(pixels, shape[1])) + 0.5) / per_cell
            levels[pixels] = region.tone_at(grid.on_wall(cells))
    return levels.reshape(shape)


def kept_inside(strokes: Strokes, pieces: Shapes, pen_mm: float) -> Strokes:
    """Points just outside move in. Where a stroke goes further out, it is cut."""
    # Part by part is several times as quick as all together.
    parts = shapely.get_parts(
        shapely.buffer(shapely.multipolygons(pieces), pen_mm / 20, quad_segs=1)
    )
    slack, inset, deep = (
        shapely.multipolygons(polygons_of(shapely.buffer(parts, -share * pen_mm, quad_segs=4))[0])
        for share in (0.5, 0.55, 1.5)
    )
    if inset.is_empty:
        return Strokes.of([])
    shapely.prepare([slack, inset, deep])
    points, bounds = strokes.divided(pen_mm)
    shallow = ~shapely.contains_xy(deep, *points.T)
    outside = np.flatnonzero(shallow)[~shapely.contains_xy(inset, *points[shallow].T)]
    points[outside] = _moved_in(points[outside], shapely.get_parts(inset), pen_mm)
    strokes = Strokes(points, bounds).divided(np.where(shallow, 0.3, 2) * pen_mm)
    strokes = strokes.where(shapely.contains_xy(slack, *strokes.points.T))
    return strokes.select(np.flatnonzero(strokes.lengths > pen_mm))


def _moved_in(points_mm: Floats, parts: Shapes, reach_mm: float) -> Floats:
    """Each goes to the nearest place in any part, if that is within reach."""
    shapely.prepare(parts)
    boxes = shapely.box(*(points_mm - reach_mm).T, *(points_mm + reach_mm).T)
    point, part = shapely.STRtree(parts).query(boxes)
    ways = shapely.shortest_line(parts[part], shapely.points(points_mm[point]))
    gaps_mm = shapely.length(ways)
    taken = np.argsort(-gaps_mm)[np.count_nonzero(gaps_mm > reach_mm) :]  # the nearest is set last
    points_mm[point[taken]] = shapely.get_coordinates(ways[taken])[::2]
    return points_mm
