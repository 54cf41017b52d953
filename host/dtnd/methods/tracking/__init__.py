"""The paper's tracker for a two-cable plotter, in float64: the oracle of the firmware's kernel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.geometry import Geometry
from dtnd.machine.stability import is_stable
from dtnd.methods.checks import Array, at_time, checked, require_not_negative, require_positive
from dtnd.methods.qp import QuadraticProgram
from dtnd.methods.solver import DtndSolver
from dtnd.methods.tracking_limits import PlotterLimits, RateLimiter

SINGULAR_DETERMINANT = 1e-10
PAPER_GEOMETRY = Geometry(left_x_mm=-253.5, right_x_mm=253.5, anchor_y_mm=440.0)


class Tracking(NamedTuple):
    """One row for each target: the cables and the pen on reaching it, and target minus pen."""

    lengths_mm: Array
    positions_mm: Array
    errors_mm: Array

    @classmethod
    def from_lengths(cls, lengths_mm: Array, targets_mm: Array, geometry: Geometry) -> "Tracking":
        positions_mm = np.column_stack(geometry.position(*lengths_mm.T))
        return cls(lengths_mm, positions_mm, targets_mm - positions_mm)

    @property
    def distances_mm(self) -> Array:
        """The error's norm."""
        distances: Array = np.linalg.norm(self.errors_mm, axis=1)
        return distances


def reachable_targets(targets_mm: ArrayLike, geometry: Geometry) -> Array:
    """The targets as an array, once it is sure that a pen can hang at each."""
    checked("geometry", geometry, 3)
    require_positive(span_mm=geometry.span_mm)
    targets = checked("targets_mm", targets_mm, None, 2)
    if not len(targets):
        raise DtndError("targets_mm is empty. Give at least the starting point.")
    is_beyond = (targets[:, 1] > geometry.anchor_y_mm) | (
        np.minimum(*geometry.lengths(*targets.T)) == 0
    )
    if is_beyond.any():
        row = int(is_beyond.argmax())
        raise DtndError(
            f"Target {row}, ({targets[row, 0]:g}, {targets[row, 1]:g}) mm, is unreachable. "
            f"Keep the path below the anchors, at y = {geometry.anchor_y_mm:g} mm."
        )
    return targets


def checked_disturbance(name: str, rates_mm_s: ArrayLike | None, count: int) -> Array:
    return np.zeros((count, 2)) if rates_mm_s is None else checked(name, rates_mm_s, count, 2)


def track_plotter(
    targets_mm: ArrayLike,
    geometry: Geometry,
    tick_s: float,
    gamma: float = 5.0,
    integral_gain: float = 1.0,
    *,
    limits: PlotterLimits | None = None,
    regularisation: float = 0.0,
    disturbance_mm_s: ArrayLike | None = None,
    slip_mm_s: ArrayLike | None = None,
) -> Tracking:
    """Follow one target a tick, starting at rest on the first.

    Without the keyword arguments this is the paper as printed. `regularisation` is a floor under
    the singular values of C; 0.002 suits poses near the anchors' line. Row k of `disturbance_mm_s`
    is added to the rates inside the update that leads to target k, and row k of `slip_mm_s` to
    the rates at which the cables then really move.
    """
    targets = reachable_targets(targets_mm, geometry)
    require_positive(tick_s=tick_s, gamma=gamma, integral_gain=integral_gain)
    require_not_negative(regularisation=regularisation)
    if not is_stable(gamma, integral_gain, tick_s):
        raise DtndError(
            f"Gains of {gamma:g} and {integral_gain:g} are unstable at a tick of {tick_s:g} s. "
            "Shorten the tick or lower integral_gain."
        )
    disturbances = checked_disturbance("disturbance_mm_s", disturbance_mm_s, len(targets))
    slips = checked_disturbance("slip_mm_s", slip_mm_s, len(targets))
    solver = DtndSolver(tick_s, gamma, integral_gain)
    lengths, positions = np.empty(targets.shape), np.empty(targets.shape)
    x, y = positions[0] = targets[0].tolist()
    left, right = lengths[0] = geometry.lengths(x, y)
    limiter = RateLimiter(limits, geometry, tick_s, lengths[0]) if limits else None
    tick = 0
    with at_time(lambda: tick * tick_s):
        for tick in range(1, len(targets)):
            rise = y - geometry.anchor_y_mm
            jacobian = _inverse(
                ((x - geometry.left_x_mm) / left, rise / left),
                ((x - geometry.right_x_mm) / right, rise / right),
                regularisation,
            )
            velocity = (targets[tick] - positions[tick - 1]) / tick_s
            rates = solver.step(
                QuadraticProgram(jacobian.T @ jacobian, -velocity @ jacobian),
                limiter.at(lengths[tick - 1]) if limiter else None,
                None if disturbance_mm_s is None else disturbances[tick],
            )
            left, right = (lengths[tick - 1] + tick_s * (rates + slips[tick])).tolist()
            if not (0 < left < 1e12 and 0 < right < 1e12):
                raise DtndError(
                    "The tracker has diverged. Smooth the path, or give limits and regularisation."
                )
            lengths[tick] = left, right
            x, y = positions[tick] = geometry.position(left, right)
    return Tracking(lengths, positions, targets - positions)


def _inverse(left: tuple[float, float], right: tuple[float, float], floor: float) -> Array:
    """J, from the rows of C."""
    (a, b), (c, d) = left, right
    determinant = a * d - b * c
    # The larger singular value of two unit rows is below 2, so most poses need no decomposition.
    if abs(determinant) < 2 * floor:
        u, singular_values, v = np.linalg.svd([left, right])
        # On the anchors' line the decomposition's signs are arbitrary; longer cables mean lower.
        if determinant == 0 and u[:, 1].sum() * v[1, 1] > 0:
            v[1] *= -1
        return np.asarray(v.T / np.maximum(singular_values, floor) @ u.T)
    if abs(determinant) < SINGULAR_DETERMINANT:
        return np.asarray(np.linalg.pinv([left, right], SINGULAR_DETERMINANT))
    return np.asarray(np.array([[d, -b], [-c, a]]) / determinant)
