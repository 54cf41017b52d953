"""What every reader returns. Millimetres, with y up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layer:
    """Strokes for one pen. Stroke i is `points_mm[bounds[i]:bounds[i + 1]]`; one point is a dot."""

    points_mm: NDArray[np.float64]  # shape (points, 2)
    bounds: NDArray[np.int64]  # shape (strokes + 1,)
    name: str = ""
    colour: str = "#000000"


@dataclass(frozen=True)
class Drawing:
    """Layers in drawing order, and what the owner should know about how the file was read."""

    layers: tuple[Layer, ...]
    name: str = "drawing"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TimedPath:
    """Samples that keep their own coordinates and timing."""

    times_s: NDArray[np.float64]  # strictly increasing
    points_mm: NDArray[np.float64]
    pen_down: NDArray[np.bool_]  # from each sample to the next
    name: str = "drawing"
    notes: tuple[str, ...] = ()
