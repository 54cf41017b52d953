"""Square cells, for fills that cross too often to be divided exactly."""

from collections.abc import Callable

import numpy as np
import shapely

from dtnd.drawing.curves import pairs_in_batches
from dtnd.drawing.strokes import Floats, Indices
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.limits import MAX_GRID_STEPS
from dtnd.visibility.lines import Lines

Window = tuple[slice, slice]  # columns and rows


class Grid:
    """Arrays over it are indexed by column, then row. All its work counts against one limit."""

    def __init__(self, corner: Floats, cell: float, shape: Indices) -> None:
        self.corner, self.cell, self.shape = corner, cell, shape
        self._steps = 0

    @classmethod
    def around(cls, points: Floats, finest: float, most: int) -> "Grid":
        corner, size = points.min(axis=0), np.ptp(points, axis=0)
        cell = max(finest, size.max() / most)
        return cls(corner, cell, np.maximum(np.ceil(size / cell), 1).astype(np.int64))

    def cells_of(self, points: Floats) -> tuple[Indices, Indices]:
        cells = np.clip((points - self.corner) / self.cell, 0, self.shape - 1).astype(np.int64)
        return cells[:, 0], cells[:, 1]

    def windings(self, rings: Lines, on_slice: Callable[[], None]) -> tuple[Window, Indices]:
        """The winding number at the middle of each cell, in a window that holds the rings."""
        points = (rings.points - self.corner) / self.cell - 0.5
        cells = np.clip(np.ceil(points), 0, self.shape).astype(np.int64)
        (left, bottom), (right, top) = cells.min(axis=0), cells.max(axis=0)
        starts, ends = rings.segments, rings.segments + 1
        rises = cells[ends, 1] - cells[starts, 1]
        self._steps += 5 * abs(rises).sum() + (right - left) * (top - bottom)
        if self._steps > MAX_GRID_STEPS:
            raise TooIntricateError("work in mixing its fills")
        turns = np.zeros((right - left + 1, top - bottom), dtype=np.int64)
        for edge, step in pairs_in_batches(abs(rises)):
            on_slice()
            (x0, y0), (x1, y1) = points[starts[edge]].T, points[ends[edge]].T
            row = np.maximum(cells[starts[edge], 1], cells[ends[edge], 1]) - step
            column = np.clip(np.ceil(x0 + (row - y0) / (y1 - y0) * (x1 - x0)), left, right)
            np.add.at(turns, (column.astype(np.int64) - left, row - bottom), np.sign(rises[edge]))
        return (slice(left, right), slice(bottom, top)), np.cumsum(turns[:-1], axis=0)

    def faces(self, labels: Indices) -> tuple[np.ndarray, Indices]:
        """The polygons in which cells of one label adjoin, and their labels. -1 is no polygon."""
        padded, sides = np.pad(labels, 1, constant_values=-1), []
        for axis, along in ((0, (0, 1)), (1, (1, 0))):
            starts = np.argwhere(np.diff(padded, axis=axis)) - along
            sides.append(np.stack((starts, starts + along), axis=1))
        faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(np.concatenate(sides))))
        own = labels[*shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T]
        faces = shapely.simplify(faces[own >= 0], 0)
        return shapely.transform(faces, lambda at: self.corner + at * self.cell), own[own >= 0]
