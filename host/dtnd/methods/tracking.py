"""The paper's tracker for a two-cable plotter, in float64: the oracle of the firmware's kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.geometry import Geometry
from dtnd.methods.checks import Array, checked, require_positive
from dtnd.methods.qp import QuadraticProgram
from dtnd.methods.solver import DtndSolver
from dtnd.stability import is_stable

SINGULAR_DETERMINANT = 1e-10


class Tracking(NamedTuple):
    """One row for each target: the cables and the pen on reaching it, and target minus pen."""

    lengths_mm: Array
    positions_mm: Array
    errors_mm: Array


def track_plotter(
    targets_mm: ArrayLike,
    geometry: Geometry,
    tick_s: float,
    gamma: float = 5.0,
    integral_gain: float = 1.0,
) -> Tracking:
    """Follow one target a tick, starting at rest on the first."""
    targets = checked("targets_mm", targets_mm, None, 2)
    require_positive(tick_s=tick_s)
    if not is_stable(gamma, integral_gain, tick_s):
        raise DtndError("Unstable")
    solver = DtndSolver(tick_s, gamma, integral_gain)
    lengths, positions = np.empty_like(targets), np.empty_like(targets)
    x, y = positions[0] = targets[0].tolist()
    left, right = lengths[0] = geometry.lengths(x, y)
    for tick in range(1, len(targets)):
        rise = y - geometry.anchor_y_mm
        a, b = (x - geometry.left_x_mm) / left, rise / left
        c, d = (x - geometry.right_x_mm) / right, rise / right
        determinant = a * d - b * c
        if abs(determinant) >= SINGULAR_DETERMINANT:
            jacobian = np.array([[d, -b], [-c, a]]) / determinant
        else:
            jacobian = np.linalg.pinv([[a, b], [c, d]], SINGULAR_DETERMINANT)
        velocity = (targets[tick] - positions[tick - 1]) / tick_s
        rates = solver.step(QuadraticProgram(jacobian.T @ jacobian, -velocity @ jacobian))
        left, right = lengths[tick] = (lengths[tick - 1] + tick_s * rates).tolist()
        x, y = positions[tick] = geometry.position(left, right)
    return Tracking(lengths, positions, targets - positions)
