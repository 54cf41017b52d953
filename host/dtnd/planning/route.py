"""What stroke order hands to motion planning."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Route:
    """Strokes in wall coordinates and in drawing order.

    Stroke i is `points_mm[bounds[i]:bounds[i + 1]]`; one point is a dot.
    """

    points_mm: NDArray[np.float64]  # shape (points, 2)
    bounds: NDArray[np.int64]  # shape (strokes + 1,)
    layer_of: NDArray[np.int64]  # shape (strokes,)
    pause_before: NDArray[np.bool_]  # shape (strokes,)
