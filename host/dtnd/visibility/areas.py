"""Valid polygons from fills and from wide strokes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dtnd.drawing.curves import pairs_in_batches
from dtnd.drawing.painting import Painting
from dtnd.drawing.strokes import Flags, Floats, Indices, bounds_of
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.grid import Grid
from dtnd.visibility.limits import MAX_AREA_POINTS, MAX_CROSSINGS, MAX_GRID_SHAPES, MAX_GRID_SIDE
from dtnd.visibility.lines import Lines, grouped
from dtnd.visibility.scene import Scene

Area = Any  # a Polygon or a MultiPolygon, perhaps empty
Areas = NDArray[np.object_]
NOTHING = shapely.Polygon()
_BATCH = 5000


class Locator:
    """Finds the areas in which points lie. It tests part by part, since a text has thousands."""

    def __init__(self, areas: Areas) -> None:
        self._parts, self._owners = parts_of(areas)
        self._tree = shapely.STRtree(self._parts)

    def pairs(self, points: Floats) -> Iterator[tuple[int, Indices]]:
        """Each area that holds any of the points, with those points."""
        point, part = self._tree.query(shapely.points(points))
        shapely.prepare(self._parts[np.bincount(part, minlength=len(self._parts)) > 8])
        is_inside = shapely.intersects_xy(self._parts[part], *points[point].T)
        return grouped(self._owners[part[is_inside]], point[is_inside])


def parts_of(areas: Areas) -> tuple[Areas, Indices]:
    """The polygons of areas, and the area of each. One that is whole is not copied."""
    is_several = shapely.get_num_geometries(areas) > 1
    parts, owners = shapely.get_parts(areas[is_several], return_index=True)
    owners = np.append(np.flatnonzero(is_several)[owners], np.flatnonzero(~is_several))
    return np.append(parts, areas[~is_several]), owners


def filled(painting: Painting, is_wanted: Flags, scene: Scene) -> Areas:
    """What each shape's fill covers, by its rule."""
    areas = np.full(len(is_wanted), NOTHING)
    rings = Lines.of_shapes(painting, is_wanted, closed=True)
    rings = rings.select(np.diff(rings.bounds) > 3)
    if not len(rings):
        return areas
    if len(rings.points) > MAX_AREA_POINTS:
        raise TooIntricateError(f"{MAX_AREA_POINTS:,} points in fills")
    shapes, firsts, ring_counts = np.unique(rings.owners, return_index=True, return_counts=True)
    loops = shapely.linearrings(rings.points, indices=rings.stroke_of_point)
    is_even_odd = np.array([style.even_odd for style in painting.styles])[painting.style_of]
    polygons = shapely.polygons(loops)
    areas[shapes] = polygons[firsts]
    is_apart = shapely.is_simple(loops[firsts])
    if (several := ring_counts > 1).any():
        which = np.repeat(np.arange(several.sum()), ring_counts[several])
        outlines = shapely.multilinestrings(loops[np.repeat(several, ring_counts)], indices=which)
        is_apart[several] = shapely.is_simple(outlines)
    if (nests := np.repeat(several & is_apart, ring_counts)).any():
        _nest(rings.select(nests), loops[nests], polygons[nests], is_even_odd, areas)
    for i in np.flatnonzero(~is_apart):
        own = rings.bounds[firsts[i] : firsts[i] + ring_counts[i] + 1]
        outline = Lines(rings.points[own[0] : own[-1]], own - own[0], own[1:])
        areas[shapes[i]] = _tangle(outline, is_even_odd[shapes[i]], scene)
    return areas


def _tangle(rings: Lines, is_even_odd: bool, scene: Scene) -> Area:
    """The area of a shape whose rings cross."""

    def is_full(turns: Indices) -> Flags:
        return np.asarray((turns % 2 if is_even_odd else turns) != 0)

    try:
        faces, inner_points = faces_of(rings)
    except TooIntricateError:
        if not scene.shaded or len(scene.grid_cells) >= MAX_GRID_SHAPES:
            raise
        grid = Grid.around(rings.points, scene.pen_width, MAX_GRID_SIDE)
        scene.grid_cells.append(grid.cell)
        labels = np.full(grid.shape, -1)
        window, turns = grid.windings(rings, scene.on_slice)
        labels[window][is_full(turns)] = 0
        return shapely.MultiPolygon(list(grid.faces(labels)[0]))
    return merged_faces(faces[is_full(_winding_numbers(inner_points, rings))])


def _nest(rings: Lines, loops: Areas, polygons: Areas, is_even_odd: Flags, areas: Areas) -> None:
    """Set the areas of shapes whose rings never meet, and so only lie inside one another."""
    boxes, starts = rings.boxes(), rings.points[rings.bounds[:-1]]
    aside = np.outer(rings.owners, (np.ptp(boxes) + 1, 0))  # so that shapes do not meet either
    tree = shapely.STRtree(shapely.box(*(boxes + np.tile(aside, 2)).T))
    inner, outer = tree.query(shapely.points(starts + aside))
    shapely.prepare(polygons[np.bincount(outer) > 8])
    is_inside = (inner != outer) & shapely.contains_xy(polygons[outer], *starts[inner].T)
    inner, outer, turns = inner[is_inside], outer[is_inside], 2 * shapely.is_ccw(loops) - 1
    outside = np.bincount(inner, turns[outer], len(rings))  # the winding number there
    is_full_outside, is_full_inside = (
        np.where(is_even_odd[rings.owners], number % 2, number) != 0
        for number in (outside, outside + turns)
    )
    is_shell, is_hole = is_full_inside & ~is_full_outside, is_full_outside & ~is_full_inside
    shell_of = np.arange(len(rings))
    pairs = np.flatnonzero(is_hole[inner] & is_shell[outer])
    pairs = pairs[np.argsort(-shapely.area(polygons)[outer[pairs]])]  # the smallest is set last
    shell_of[inner[pairs]] = outer[pairs]
    edges = np.flatnonzero(is_shell | is_hole)
    edges = edges[np.lexsort((is_hole[edges], shell_of[edges]))]
    parts = shapely.polygons(loops[edges], indices=np.cumsum(is_shell[edges]) - 1)
    shapely.multipolygons(parts, indices=rings.owners[is_shell], out=areas)


def stroked(painting: Painting, lines: Lines, widths: Floats, tolerance: float) -> Areas:
    """What the strokes of each shape cover. The lines' owners are ranks."""
    areas = np.full(len(widths), NOTHING)
    if not len(lines):
        return areas
    lines = lines.take(np.argsort(lines.owners, kind="stable"))
    shapes, which = np.unique(lines.owners // 2, return_inverse=True)
    strokes = shapely.linestrings(lines.points, indices=lines.stroke_of_point)
    for shape, path in zip(shapes, shapely.multilinestrings(strokes, indices=which), strict=True):
        style, radius = painting.styles[painting.style_of[shape]], widths[shape] / 2
        if shapely.get_num_coordinates(path) > 300:
            _check_crossings(rings_of(np.array([path])), 4)  # each has two sides
        areas[shape] = shapely.buffer(
            path,
            radius,
            quad_segs=int(min(64, 2 + (radius / tolerance) ** 0.5)),
            cap_style=style.cap.replace("butt", "flat"),
            join_style=style.join.replace("miter", "mitre"),
            mitre_limit=style.miter_limit,
        )
    return valid(areas)


def rings_of(areas: Areas) -> Lines:
    """The edges of the areas, which are their owners. Lines stand for themselves."""
    has_area = shapely.get_dimensions(areas) == 2
    outlines = np.where(has_area, shapely.boundary(areas), areas)
    rings, owners = shapely.get_parts(outlines[~shapely.is_empty(areas)], return_index=True)
    bounds = bounds_of(shapely.get_num_coordinates(rings))
    owners = np.flatnonzero(~shapely.is_empty(areas))[owners]
    return Lines(shapely.get_coordinates(rings), bounds, owners)


def faces_of(lines: Lines) -> tuple[Areas, Floats]:
    """The faces into which lines divide the plane, and a point inside each."""
    # Copies of one line add no face, and noding would compare each with all the rest.
    firsts = {bytes(lines.points[a:b]): i for i, (a, b) in enumerate(pairwise(lines.bounds))}
    if len(firsts) < len(lines):
        lines = lines.take(np.array(list(firsts.values())))
    _check_crossings(lines)
    strokes = shapely.linestrings(lines.points, indices=lines.stroke_of_point)
    noded = shapely.union_all(shapely.multilinestrings(strokes))
    faces = shapely.get_parts(shapely.polygonize([noded]))
    return faces, shapely.get_coordinates(shapely.point_on_surface(faces))


def merged_faces(faces: Areas) -> Area:
    if len(faces) < 2:
        return faces[0] if len(faces) else NOTHING
    try:
        if shapely.is_valid(union := shapely.coverage_union_all(faces)):
            return union
    except shapely.GEOSException:
        pass  # the quick way refuses some slivers
    return shapely.union_all(faces)


def cropped(areas: Areas, crops: Areas) -> Areas:
    """Each area within its crop, which may be None."""
    shapely.prepare(crops)
    is_cut = ~(shapely.is_missing(crops) | shapely.covers(crops, areas) | shapely.is_empty(areas))
    areas = areas.copy()
    areas[is_cut] = valid(shapely.intersection(areas[is_cut], crops[is_cut]))
    return areas


def valid(areas: Areas) -> Areas:
    """Mended, and without the lines and points that an overlay can leave."""
    kinds = shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON
    is_odd = ~(np.isin(shapely.get_type_id(areas), kinds) & shapely.is_valid(areas))
    areas[is_odd] = shapely.buffer(shapely.make_valid(areas[is_odd]), 0)
    return areas


def _winding_numbers(points: Floats, rings: Lines) -> Indices:
    order = np.argsort(points[:, 1])
    x, y = points[order].T
    (x0, y0), (x1, y1) = rings.points[rings.segments].T, rings.points[rings.segments + 1].T
    low, high = np.searchsorted(y, np.minimum(y0, y1)), np.searchsorted(y, np.maximum(y0, y1))
    turns = np.zeros(len(points), dtype=np.int64)
    for edge, step in pairs_in_batches(high - low):
        point, rise = high[edge] - step, y1[edge] - y0[edge]
        is_right = x0[edge] + (y[point] - y0[edge]) / rise * (x1[edge] - x0[edge]) > x[point]
        np.add.at(turns, order[point[is_right]], np.where(rise[is_right] > 0, 1, -1))
    return turns


def _check_crossings(lines: Lines, weight: int = 1) -> None:
    """Refuse, from a sample of pairs, lines that would make more faces than memory holds."""
    pairs = weight * len(lines.segments) ** 2 / 2
    if pairs <= MAX_CROSSINGS:
        return
    chance = np.random.default_rng(0)
    nodes = np.ascontiguousarray(lines.points).view(np.complex128)[:, 0]

    def straddles(first: Indices, second: Indices) -> Flags:
        turn, start = (nodes[first + 1] - nodes[first]).conj(), nodes[first]
        sides = ((nodes[second] - start) * turn).imag * ((nodes[second + 1] - start) * turn).imag
        return np.asarray(sides < -1e-18)

    hits = samples = 0
    while samples < min(1e7, 50 * pairs / MAX_CROSSINGS) and hits < 200:
        samples += _BATCH
        one, other = chance.choice(lines.segments, (2, _BATCH))
        hits += int(np.count_nonzero(straddles(one, other) & straddles(other, one)))
    if hits > 5 and hits / samples * pairs > MAX_CROSSINGS:
        raise TooIntricateError(f"{MAX_CROSSINGS:,} crossings among the edges of its fills")
