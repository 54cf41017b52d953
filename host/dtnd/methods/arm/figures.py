"""Pictures of an arm's motion."""

import numpy as np
from matplotlib.figure import Figure

from dtnd.files.figures import new_figure
from dtnd.methods.arm import ArmMotion, PlanarArm, Scheme
from dtnd.methods.checks import Curve, sampled

_POINTS = 2000


def motion_figure(arm: PlanarArm, path: Curve, motions: dict[str, ArmMotion]) -> Figure:
    """The first motion in full, as in the paper's Figures 1 to 5, and the errors of all."""
    (name, whole), *_ = motions.items()
    motion = ArmMotion(*(column[:: -(-len(whole.times_s) // _POINTS)] for column in whole))
    times_s = motion.times_s
    figure = new_figure(14, 7)
    figure.suptitle(name)
    (poses, tip, tip_speed, position), (*joints, velocity) = figure.subplots(2, 4)
    wanted_m = sampled(path, times_s, 0, 2)
    tip_m = wanted_m - motion.errors_m
    some_rad = motion.angles_rad[:: -(-len(times_s) // 20)]
    points_m = np.array([arm.points_m(angles) for angles in some_rad])
    poses.plot(*points_m.T, ".-", color="0.6", linewidth=0.6, markersize=3)
    poses.plot(*tip_m.T, "r")
    tip.plot(*tip_m.T, "r", label="Actual")
    tip.plot(*wanted_m.T, "k:", label="Wanted")
    for axes, title in ((poses, "The arm and its tip"), (tip, "The tip's path")):
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", "datalim")
    tip_m_s = sampled(path, times_s, 1, 2) - motion.velocity_errors_m_s
    tip_speed.plot(times_s, tip_m_s, label=["x", "y"], linewidth=1)
    tip_speed.plot(times_s, np.hypot(*tip_m_s.T), "k", label="Speed")
    tip_speed.set(title="The tip's velocity", xlabel="Time (s)", ylabel="m/s")
    for label, each in motions.items():
        for axes, errors in ((position, each.errors_m), (velocity, each.velocity_errors_m_s)):
            largest = np.abs(errors).max(axis=1).clip(min=1e-11)
            axes.semilogy(each.times_s, largest, label=label, linewidth=1)
    position.set(title="Position error", xlabel="Time (s)", ylabel="m")
    velocity.set(title="Velocity error", xlabel="Time (s)", ylabel="m/s")
    for axes in (tip, tip_speed, position, velocity):
        axes.legend(fontsize="small")
    labels = [f"Joint {number + 1}" for number in range(motion.angles_rad.shape[1])]
    for axes, quantity, unit, values in (
        (joints[0], "angles", "rad", motion.angles_rad),
        (joints[1], "speeds", "rad/s", motion.speeds_rad_s),
        (joints[2], "accelerations", "rad/s²", motion.accelerations_rad_s2),
    ):
        axes.plot(times_s[:-1], values[:-1], label=labels, linewidth=1)
        axes.set(title=f"Joint {quantity}", xlabel="Time (s)", ylabel=unit)
    figure.legend(*joints[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)
    return figure


def limits_figure(case: str, arm: PlanarArm, motions: dict[Scheme, ArmMotion]) -> Figure:
    figure = new_figure(12, 3.8)
    figure.suptitle(case)
    first, excess, speed = figure.subplots(1, 3)
    joints = arm.joints()
    for scheme, motion in motions.items():
        angles = motion.angles_rad
        room = np.minimum(joints.max_angles - angles, angles - joints.min_angles).min(axis=1)
        first.plot(motion.times_s, angles[:, 0], label=scheme.capitalize())
        excess.plot(motion.times_s, room)
        speed.plot(motion.times_s, np.abs(motion.speeds_rad_s).max(axis=1))
    first.axhline(joints.max_angles[0], color="k", linestyle=":", label="Limit")
    excess.axhline(0, color="k", linestyle=":")
    first.set(title="Joint 1", xlabel="Time (s)", ylabel="rad")
    excess.set(title="Least room to any angle limit", xlabel="Time (s)", ylabel="rad")
    speed.set(title="Fastest joint", xlabel="Time (s)", ylabel="rad/s")
    first.legend(fontsize="small")
    return figure
