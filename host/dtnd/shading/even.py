"""Shapes of one tone: an edge, hatching within it, and a centre line where they are too narrow."""

from collections.abc import Callable

import numpy as np
import shapely

from dtnd.shading.centre_lines import centre_lines
from dtnd.shading.hatch import Rows, hatched
from dtnd.shading.outlines import Drawn, Shapes, mean_widths, mended, outlines, polygons_of
from dtnd.shading.raster import Floats, Ints

SOLID = 0.96  # from this tone on, lines overlap
_OUTLINED = 0.4  # paler shapes get no edge, unless their hatching is too sparse to show their form
_COMPACT = 30  # the perimeter squared over the area, which is 16 for a square
_LONGEST_LINK = 24  # pen widths along an edge, which take about as long as a lift

# The angle and curvature of the rows in solid shapes, from the shapes' middles.
SolidRows = Callable[[Floats], tuple[Floats, Floats]]


def shade_evenly(
    pieces: Shapes,
    tones: Floats,
    pen: float,
    overlap: float,
    angle: float,
    solid_rows: SolidRows | None = None,
) -> Drawn:
    """`pen` is its width and `overlap` the error to allow for, in the units of the polygons."""
    widths = mean_widths(pieces)
    is_long = shapely.length(pieces) ** 2 > _COMPACT * shapely.area(pieces)
    insets = _inset(pieces, (pen + overlap) / 2)
    # One line has enough ink for these. It also keeps small lettering open.
    is_line = is_long & (widths * tones < 1.25 * pen) & (widths < 4 * pen)
    is_line[is_line] = shapely.is_empty(_inset(pieces[is_line], np.maximum(widths[is_line], pen)))
    is_line |= shapely.is_empty(insets)
    insets[is_line] = None

    necks, neck_of = _out_of_reach(pieces, insets, pen, overlap)
    # A hairline is widened, so that its outline need not be sampled more finely.
    narrow = shapely.buffer(np.append(necks, pieces[is_line]), pen / 8, quad_segs=2)
    narrow_of = np.append(neck_of, np.flatnonzero(is_line))
    is_edged = (tones >= _OUTLINED) | (widths * tones < 2.5 * pen)
    edged = np.flatnonzero(is_edged)

    is_solid = tones >= SOLID
    middles = shapely.bounds(pieces).reshape(-1, 2, 2).mean(axis=1)
    angles, curvatures = np.full(len(pieces), angle), np.zeros(len(pieces))
    if solid_rows:
        angles[is_solid], curvatures[is_solid] = solid_rows(middles[is_solid])
    # The hatching gives what ink the edge leaves. A solid shape two pens wide needs none.
    edge_shares = np.minimum(2 * pen / widths, 0.99) * is_edged
    inner_tones = np.maximum((tones - edge_shares) / (1 - edge_shares), 1e-6)
    spacings = np.where(is_solid, pen - overlap, pen / inner_tones)
    is_full = np.where(is_solid, shapely.is_empty(_inset(insets, pen / 2)), spacings > 2 * widths)
    longest = np.where(is_edged, _LONGEST_LINK * pen, 4 * spacings)
    rows = Rows(middles, angles, curvatures, spacings, longest)
    return Drawn.together(
        [
            hatched(np.where(is_full, np.array(None), insets), rows),
            outlines(insets[edged]).owned_by(edged),
            centre_lines(narrow, pen / 4).owned_by(narrow_of),
        ]
    )


def _inset(shapes: Shapes, distance: float | Floats) -> Shapes:
    return np.asarray(shapely.buffer(shapes, -distance, quad_segs=4))


def _out_of_reach(
    pieces: Shapes, insets: Shapes, pen: float, overlap: float
) -> tuple[Shapes, Ints]:
    """The necks and tails that the pen does not fit into. Corners and slivers do not count."""
    reached = mended(shapely.buffer(insets, 0.6 * pen + overlap, quad_segs=2))
    left, owners = polygons_of(shapely.difference(pieces, reached))
    matters = (shapely.length(left) > 4 * pen) & (mean_widths(left) > 0.03 * pen)
    # A short neck matters too, or the shape would fall apart.
    parts, part_owners = polygons_of(reached)
    one, part = shapely.STRtree(parts).query(left, "dwithin", pen / 50)
    matters |= np.bincount(one[owners[one] == part_owners[part]], minlength=len(left)) > 1
    # Each grows back into its shape, so that its line meets the edge.
    grown = shapely.buffer(left[matters], 0.6 * pen, quad_segs=2)
    left, again = polygons_of(shapely.intersection(grown, pieces[owners[matters]]))
    return left, owners[matters][again]
