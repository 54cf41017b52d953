"""Follow a planned trajectory with two DTND solvers: one for cable rates, one for tensions."""

from typing import NamedTuple

import numpy as np

from dtnd.methods.checks import (
    Array,
    Curve,
    InfeasibleError,
    at_time,
    require_positive,
    tick_times,
)
from dtnd.methods.qp import Limits, QuadraticProgram
from dtnd.methods.solver import DtndSolver
from dtnd.methods.spatial import Motion
from dtnd.methods.spatial_robot import CableRobot


class SpatialTracking(NamedTuple):
    """One row for each tick. Errors are the path minus the platform."""

    times_s: Array
    lengths_m: Array
    tensions_n: Array
    errors_m: Array


def track_spatial(
    robot: CableRobot,
    path: Curve,
    duration_s: float,
    tick_s: float = 1e-3,
    max_cable_rate_m_s: float = 10.0,
) -> SpatialTracking:
    """Start on the path, at its speed, and keep the limits on length, rate and tension."""
    require_positive(max_cable_rate_m_s=max_cable_rate_m_s)
    times_s = tick_times(duration_s, tick_s)
    wanted = Motion.from_curve(path, np.minimum(times_s, duration_s))
    loads_n = robot.load_n(wanted.accelerations_m_s2)
    shortest, longest = robot.length_m
    needed = np.linalg.norm(robot.pull_points_m - wanted.positions_m[:, None], axis=2)
    if (beyond := np.argwhere((needed < shortest) | (needed > longest))).size:
        raise InfeasibleError(
            f"The path is unreachable at t = {times_s[beyond[0, 0]]:g} s: cable {beyond[0, 1] + 1} "
            f"would pass its limits of {shortest:g} to {longest:g} m. Plan the path first."
        )
    rate_solver = DtndSolver(tick_s, start_solved=True)
    tension_solver = DtndSolver(tick_s, start_solved=True)
    tension_limits = Limits(*robot.tension_limits)
    lengths, tensions = np.empty_like(needed), np.empty_like(needed)
    positions = np.empty_like(wanted.positions_m)
    lengths[0], positions[0] = needed[0], wanted.positions_m[0]
    tick = 0
    with at_time(lambda: times_s[tick]):
        for tick in range(len(times_s)):
            earlier = max(tick - 1, 0)
            directions, distances = _lines(robot, positions[earlier])
            balance = (robot.tension_hessian, np.zeros(4), directions.T, loads_n[earlier])
            tensions[tick] = tension_solver.step(QuadraticProgram(*balance), tension_limits)
            if tick == 0:
                continue
            # Four lengths fix three coordinates, so one mix of the rates only stretches cables.
            u, singular_values, v = np.linalg.svd(-directions)
            jacobian, stretch = v.T / singular_values @ u[:, :3].T, u[:, 3]
            stretch *= np.sign(stretch[3])  # the solver needs a problem that changes smoothly
            velocity = (wanted.positions_m[tick] - positions[earlier]) / tick_s
            misfit = stretch @ (distances - lengths[earlier]) / tick_s
            rates = rate_solver.step(
                QuadraticProgram(jacobian.T @ jacobian, -velocity @ jacobian, [stretch], [misfit]),
                Limits(
                    np.maximum((shortest - lengths[earlier]) / tick_s, -max_cable_rate_m_s),
                    np.minimum((longest - lengths[earlier]) / tick_s, max_cable_rate_m_s),
                ),
            )
            lengths[tick] = lengths[earlier] + tick_s * rates
            positions[tick] = positions[earlier] + tick_s * jacobian @ rates
            for _ in range(2):  # forward kinematics, by Gauss-Newton
                directions, distances = _lines(robot, positions[tick])
                positions[tick] += np.linalg.lstsq(directions, distances - lengths[tick])[0]
    return SpatialTracking(times_s, lengths, tensions, wanted.positions_m - positions)


def _lines(robot: CableRobot, position_m: Array) -> tuple[Array, Array]:
    """The direction of each anchor, and its distance."""
    offsets = robot.pull_points_m - position_m
    distances = np.linalg.norm(offsets, axis=1)
    return offsets / distances[:, None], distances
