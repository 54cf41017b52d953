"""Between Shapely's polygons, and strokes and rasters."""

from typing import Any, NamedTuple, cast

import numpy as np
import shapely
from numpy.typing import NDArray

from dtnd.drawing.strokes import bounds_of
from dtnd.shading.raster import Floats, Ints, Raster
from dtnd.shading.strokes import Strokes

Shapes = NDArray[Any]  # of Shapely's geometries


class Drawn(NamedTuple):
    """Strokes, and for each the number of the shape that it belongs to."""

    strokes: Strokes
    owners: Ints

    @classmethod
    def together(cls, parts: list["Drawn"]) -> "Drawn":
        owners = np.concatenate([np.empty(0, np.int64), *(part.owners for part in parts)])
        return cls(Strokes.together(part.strokes for part in parts), owners)

    def owned_by(self, numbers: Ints) -> "Drawn":
        """Renumbered: what belonged to shape i now belongs to `numbers[i]`."""
        return Drawn(self.strokes, numbers[self.owners])


def mended(shapes: Shapes) -> Shapes:
    """Rounding can make an outline cross itself, which GEOS refuses to work with."""
    shapes, is_broken = shapes.copy(), ~shapely.is_valid(shapes)
    shapes[is_broken] = shapely.make_valid(
        shapes[is_broken], method="structure", keep_collapsed=False
    )
    return shapes


def polygons_of(shapes: Shapes) -> tuple[Shapes, Ints]:
    """Each connected piece, and the shape that it came from."""
    pieces, owners = shapely.get_parts(shapes, return_index=True)
    has_area = shapely.area(pieces) > 0
    return pieces[has_area], owners[has_area]


def polygons_above(raster: Raster, level: float, pixel: Floats | float = 1.0) -> Shapes:
    """Where a raster is above a level, in units of which a pixel has this size."""
    from contourpy import contour_generator

    generator = contour_generator(z=raster, fill_type="ChunkCombinedOffsetOffset")
    (points,), (rings,), (polygons,) = cast(Any, generator.filled(level, np.inf))
    if points is None:
        return np.empty(0, object)
    offsets = rings.astype(np.int64), polygons.astype(np.int64)
    corners = (points[:, ::-1] + 0.5) * pixel
    shapes = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, offsets)
    shapes = shapely.simplify(shapes, 0.1 * np.min(pixel), preserve_topology=False)
    return polygons_of(mended(shapes))[0]


def outlines(shapes: Shapes) -> Drawn:
    """Closed strokes round every piece and every hole."""
    pieces, owners = polygons_of(shapes)
    rings, piece_of = shapely.get_rings(pieces, return_index=True)
    bounds = bounds_of(shapely.get_num_coordinates(rings))
    return Drawn(Strokes(shapely.get_coordinates(rings), bounds), owners[piece_of])


def mean_widths(shapes: Shapes) -> Floats:
    """That of a long strip. It is half a square's side, and a disc's radius."""
    return np.asarray(2 * shapely.area(shapes) / shapely.length(shapes))
