"""Between the wall and the ideal machine that the board's tracker knows.

A point on the wall needs certain steps of the real machine. Its ideal point is where the same
steps would put the pen of the ideal one. Home is the same in both.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from dtnd.geometry import Area, Geometry
from dtnd.machine import model as physics
from dtnd.machine.kinematics import Values
from dtnd.machine.model import Model

Sizes = tuple[float, float]  # left and right
IDEAL = Model()
_LAST_MISS_MM = 2e-4  # the answer is nearer still, by the mapping's small slope
_EDGE_POINTS = 8


class Mapping(NamedTuple):
    """Its methods take floats or NumPy arrays."""

    geometry: Geometry
    model: Model = IDEAL

    @property
    def is_identity(self) -> bool:
        return self.model == IDEAL

    def to_ideal(self, x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
        return self._mapped(x_mm, y_mm, 0.0)

    def to_wall(self, x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
        return self._mapped(x_mm, y_mm, _LAST_MISS_MM)

    def steps_at(self, x_mm: Values, y_mm: Values, step_mm: Sizes) -> tuple[Values, Values]:
        left_mm, right_mm = self.geometry.lengths(*self.to_ideal(x_mm, y_mm))
        home_mm = self.geometry.lengths(0.0, 0.0)
        return (left_mm - home_mm[0]) / step_mm[0], (right_mm - home_mm[1]) / step_mm[1]

    def position_at(self, left: Values, right: Values, step_mm: Sizes) -> tuple[Values, Values]:
        home_mm = self.geometry.lengths(0.0, 0.0)
        lengths_mm = home_mm[0] + left * step_mm[0], home_mm[1] + right * step_mm[1]
        return self.to_wall(*self.geometry.position(*lengths_mm))

    def ideal_around(self, area: Area) -> Area:
        """The ideal machine's rectangle that holds all of one on the wall."""
        if self.is_identity:
            return area
        xs, ys = zip(*_ideal_outline(self, area), strict=True)
        # An edge bows a little between those points.
        return Area(min(xs) // 1 - 1, min(ys) // 1 - 1, max(xs) // 1 + 2, max(ys) // 1 + 2)

    def largest_shift_mm(self, area: Area) -> float:
        """How far the edge of an area moves."""
        return max(map(math.dist, _ideal_outline(self, area), area.outline(_EDGE_POINTS)))

    def _mapped(self, x_mm: Values, y_mm: Values, error_mm: float) -> tuple[Values, Values]:
        if self.is_identity:
            return x_mm, y_mm
        ideal, model = self.geometry, self.model.numbers
        if isinstance(x_mm, int | float) and isinstance(y_mm, int | float):
            home_mm, point = physics.cord_lengths(ideal, model, 0.0, 0.0), (x_mm, y_mm)
            if error_mm:
                return physics.to_wall(ideal, model, home_mm, point, point, error_mm)
            return physics.to_ideal(ideal, model, home_mm, *point)

        import numpy as np

        from dtnd.machine.map_arrays import map_points

        points = np.array(np.broadcast_arrays(x_mm, y_mm), np.float64, order="C")
        xs, ys = points.reshape(2, 1, -1)
        map_points(np.array([ideal], np.float64), np.array([model]), xs, ys, error_mm)
        return points[0], points[1]


@lru_cache(8)  # the planner asks for each batch of strokes
def _ideal_outline(mapping: Mapping, area: Area) -> list[tuple[float, float]]:
    return [mapping.to_ideal(*point) for point in area.outline(_EDGE_POINTS)]
