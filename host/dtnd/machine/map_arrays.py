"""The model on many points, and for many machines, at once."""

import math

import numpy as np
from numpy.typing import NDArray

from dtnd.machine.model import cord_lengths, to_ideal, to_wall
from dtnd.native.loader import kernel

Floats = NDArray[np.float64]


@kernel
def map_points(ideals: Floats, models: Floats, xs: Floats, ys: Floats, error_mm: float) -> None:
    """Map points in place: to the wall within `error_mm`, or if that is 0, to the ideal machine.

    Each array has a row for each machine.
    """
    for row in range(len(models)):
        ideal, model = (ideals[row, 0], ideals[row, 1], ideals[row, 2]), models[row]
        home_mm = cord_lengths(ideal, model, 0.0, 0.0)
        shift_x = shift_y = 0.0  # the last point's, which is nearly the next one's on a path
        for i in range(xs.shape[1]):
            x, y = xs[row, i], ys[row, i]
            if math.isnan(x):  # a break in a line
                continue
            if error_mm:
                mapped = to_wall(
                    ideal, model, home_mm, (x, y), (x + shift_x, y + shift_y), error_mm
                )
            else:
                mapped = to_ideal(ideal, model, home_mm, x, y)
            xs[row, i], ys[row, i] = mapped
            shift_x, shift_y = mapped[0] - x, mapped[1] - y
