"""Valid polygons from fills and from wide strokes."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dtnd.drawing.curves import Flags, Floats, Indices, pairs_in_batches
from dtnd.drawing.painting import Painting
from dtnd.files.limits import too_much
from dtnd.visibility.limits import MAX_CROSSINGS
from dtnd.visibility.lines import Lines

Area = Any  # a Polygon or a MultiPolygon, perhaps empty
Areas = NDArray[np.object_]
NOTHING = shapely.Polygon()


def filled(painting: Painting, is_wanted: Flags) -> Areas:
    """What each shape's fill covers, by its rule."""
    areas = np.full(len(is_wanted), NOTHING)
    rings = Lines.of_shapes(painting, is_wanted, closed=True)
    rings = rings.select(np.diff(rings.bounds) > 3)
    if not len(rings):
        return areas
    shapes, firsts, ring_counts = np.unique(rings.owners, return_index=True, return_counts=True)
    loops = shapely.linearrings(rings.points, indices=rings.stroke_of_point)
    outlines = shapely.multilinestrings(loops, indices=np.searchsorted(shapes, rings.owners))
    polygons = shapely.polygons(loops)
    areas[shapes] = polygons[firsts]
    # Rings that never meet only nest, and are easy unless two in a row turn the same way.
    is_done = shapely.is_simple(outlines)
    nested = np.flatnonzero(is_done & (ring_counts > 1))
    areas[shapes[nested]] = shapely.build_area(outlines[nested])
    signed = np.add.reduceat(shapely.area(polygons) * (2 * shapely.is_ccw(loops) - 1), firsts)
    is_even_odd = np.array([style.even_odd for style in painting.styles])[painting.style_of[shapes]]
    is_done &= is_even_odd | np.isclose(abs(signed), shapely.area(areas[shapes]), 1e-9, 0)
    for i in np.flatnonzero(~is_done):
        own = rings.bounds[firsts[i] : firsts[i] + ring_counts[i] + 1]
        outline = Lines(rings.points[own[0] : own[-1]], own - own[0], own[1:])
        faces, inner_points = faces_of(outline)
        turns = _winding_numbers(inner_points, outline)
        areas[shapes[i]] = merged_faces(faces[(turns % 2 if is_even_odd[i] else turns) != 0])
    return areas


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
        if shapely.get_num_coordinates(path) > 1000:
            _check_crossings(rings_of(np.array([path])))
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
    bounds = np.append(0, np.cumsum(shapely.get_num_coordinates(rings), dtype=np.int64))
    owners = np.flatnonzero(~shapely.is_empty(areas))[owners]
    return Lines(shapely.get_coordinates(rings), bounds, owners)


def faces_of(lines: Lines) -> tuple[Areas, Floats]:
    """The faces into which lines divide the plane, and a point inside each."""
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


def _check_crossings(lines: Lines) -> None:
    """Refuse, from a sample of pairs, lines that would make more faces than memory holds."""
    pairs = len(lines.segments) ** 2 / 2
    if pairs <= MAX_CROSSINGS:
        return
    samples = int(min(1e6, 100 * pairs / MAX_CROSSINGS))
    one, other = np.random.default_rng(0).choice(lines.segments, (2, samples))
    nodes = np.ascontiguousarray(lines.points).view(np.complex128)[:, 0]

    def straddles(first: Indices, second: Indices) -> Flags:
        turn, start = (nodes[first + 1] - nodes[first]).conj(), nodes[first]
        sides = ((nodes[second] - start) * turn).imag * ((nodes[second + 1] - start) * turn).imag
        return np.asarray(sides < -1e-18)

    hits = np.count_nonzero(straddles(one, other) & straddles(other, one))
    if hits > 5 and hits / samples * pairs > MAX_CROSSINGS:
        raise too_much(f"{MAX_CROSSINGS:,} crossings among the edges of its fills")
