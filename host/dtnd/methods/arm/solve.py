"""The arm's method on a researcher's own arm and path."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from dtnd.errors import DtndError, blaming
from dtnd.methods.arm import PlanarArm, Scheme, track_arm
from dtnd.methods.arm.figures import motion_figure
from dtnd.methods.checks import Array, InfeasibleError
from dtnd.methods.own_files import read_robot, read_timed_points
from dtnd.methods.results import Results, Table

MAX_JOINTS, MAX_STEPS = 50, 1_000_000
_LIMITS = ("min_angles_rad", "max_angles_rad", "max_speeds_rad_s", "max_accelerations_rad_s2")
_TYPES = {
    "link_lengths_m": list[float],
    **dict.fromkeys(_LIMITS, float | list[float]),
    "start_angles_rad": list[float],
    "step_s": float,
    "scheme": Scheme,
}


def solve(robot_file: Path, path_file: Path) -> Results:
    """Follow the file's points, joined by a spline that starts and ends at rest."""
    values = read_robot(robot_file, _TYPES, ("link_lengths_m", *_LIMITS[2:]))
    times_s, points_m = read_timed_points(path_file, "xy")
    start_rad, step_s = values.pop("start_angles_rad", None), values.pop("step_s", 1e-3)
    scheme, arm = values.pop("scheme", "improved"), PlanarArm(**values)
    with blaming(robot_file):
        if len(arm.joints().lengths) > MAX_JOINTS:
            raise DtndError(f"it is over the limit of {MAX_JOINTS} links. Use fewer.")
    with blaming(robot_file, path_file):
        if times_s[-1] > step_s * MAX_STEPS > 0:
            raise DtndError(f"that is over the limit of {MAX_STEPS:,} steps. Raise step_s.")
        path = CubicSpline(times_s, points_m, bc_type="clamped")
        start_rad = _pose_at(arm, points_m[0]) if start_rad is None else start_rad
        motion = track_arm(arm, start_rad, path, times_s[-1], step_s, scheme)
    facts = {
        "scheme": scheme,
        "step_s": step_s,
        "start_angles_rad": motion.angles_rad[0].round(6).tolist(),
        "error_m": float(np.abs(motion.errors_m).max()),
        "velocity_error_m_s": float(np.abs(motion.velocity_errors_m_s).max()),
        "final_joint_speed_rad_s": float(np.abs(motion.speeds_rad_s[-1]).max()),
        "limit_violations": motion.limit_violations(arm),
    }
    series = {
        "t_s": motion.times_s,
        "angle{}_rad": motion.angles_rad,
        "speed{}_rad_s": motion.speeds_rad_s,
        "acceleration{}_rad_s2": motion.accelerations_rad_s2,
        "error_x_m": motion.errors_m[:, 0],
        "error_y_m": motion.errors_m[:, 1],
    }
    title = "A planar arm on its path, in simulation"
    figure = motion_figure(arm, path, {f"The {scheme} scheme": motion})
    return Results("arm", title, facts, [], [Table.of(facts)], {"motion": figure}, series)


def _pose_at(arm: PlanarArm, tip_m: Array) -> Array:
    """Angles within the limits that put the tip there, searched from a few evenly bent poses."""
    joints = arm.joints()
    lower, upper = joints.min_angles.clip(-2 * np.pi), joints.max_angles.clip(max=2 * np.pi)
    margin = (upper - lower) / 50
    for bend in (0.6, 0.4, 0.8, 0.2):
        guess = lower + bend * (upper - lower)
        guess[0] = np.clip(np.arctan2(tip_m[1], tip_m[0]), (lower + margin)[0], (upper - margin)[0])
        found = least_squares(
            lambda angles: arm.points_m(angles)[-1] - tip_m,
            guess,
            bounds=(lower + margin - 1e-12, upper - margin + 1e-12),
            gtol=1e-14,
        )
        if np.abs(found.fun).max() < 1e-6 * joints.lengths.sum():
            return np.asarray(found.x.clip(lower, upper))
    raise InfeasibleError(
        "No pose was found with the tip at the path's first point. Check that the path is in "
        "metres and within reach, or give start_angles_rad."
    )
