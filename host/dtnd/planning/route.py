"""What stroke order hands to motion planning."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Route:
    """Strokes in wall coordinates and in drawing order.

    Stroke i is `points_mm[bounds[i]:bounds[i + 1]]`; one point is a dot.
    """

    points_mm: NDArray[np.float64]  # shape (points, 2)
    bounds: NDArray[np.int64]  # shape (strokes + 1,)
    layer_of: NDArray[np.int64]  # shape (strokes,)
    pause_before: NDArray[np.bool_]  # shape (strokes,)

    @classmethod
    def from_strokes(cls, strokes: Iterable[ArrayLike]) -> "Route":
        """One layer with no pauses, from a list of points for each stroke."""
        lines = [np.asarray(stroke, np.float64).reshape(-1, 2) for stroke in strokes]
        bounds = np.cumsum([0, *map(len, lines)])
        layers = np.zeros(len(lines), np.int64)
        return cls(np.vstack([np.empty((0, 2)), *lines]), bounds, layers, layers > 0)
