"""Xiao, Yan, Zhou and Liao: minimum-acceleration control of a six-link arm."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dtnd.files.figures import new_figure
from dtnd.methods.arm import ArmMotion, ArmStoppedError, PlanarArm, Scheme, figure_eight, track_arm
from dtnd.methods.results import UNCHECKABLE, Claim, Reproduction, Table, verdict

ARM = PlanarArm(
    link_lengths_m=(0.30, 0.29, 0.23, 0.225, 0.215, 0.10),
    min_angles_rad=[-math.pi / 2] + [0] * 5,
    max_angles_rad=[math.pi / 2] + [math.pi / 3] * 5,
)
START_RAD = math.pi / np.array([4, 6, 6, 6, 12, 12])
DURATION_S = 10.0
_PAPER_BOUND = 4e-5
_ANGLE: dict[str, Any] = {"max_angles_rad": [0.85] + [math.pi / 3] * 5}
_SPEED: dict[str, Any] = {"max_speeds_rad_s": [0.1] + [0.5] * 5}
TIGHT_ARMS = {
    "Joint 1 up to 0.85 rad": replace(ARM, **_ANGLE),
    "Joint 1 up to 0.1 rad/s": replace(ARM, **_SPEED),
    "Joint 1 up to 0.12 rad/s²": replace(ARM, max_accelerations_rad_s2=[0.12] + [2] * 5),
    "Joint 1 up to 0.85 rad, 0.1 rad/s and 0.15 rad/s²": replace(
        ARM, **_ANGLE, **_SPEED, max_accelerations_rad_s2=[0.15] + [2] * 5
    ),
    "Every joint up to 0.02 rad/s (too slow for the path)": replace(ARM, max_speeds_rad_s=0.02),
}
_SCHEMES: tuple[Scheme, ...] = ("paper", "improved")
_STEPS_S: dict[Scheme, tuple[float, ...]] = {
    "paper": (1e-3, 5e-4, 2.5e-4),
    "improved": (1e-2, 1e-3),
}


class _Run(NamedTuple):
    motion: ArmMotion
    error_m: float
    velocity_error_m_s: float
    final_speed_rad_s: float
    violations: int
    outcome: str


def _run(arm: PlanarArm, scheme: Scheme, step_s: float = 1e-3) -> _Run:
    path = figure_eight(ARM.points_m(START_RAD)[-1], duration_s=DURATION_S)
    try:
        motion, outcome = track_arm(arm, START_RAD, path, DURATION_S, step_s, scheme), "finished"
    except ArmStoppedError as error:
        motion, outcome = error.motion, f"stopped at {error.motion.times_s[-1]:.2f} s"
    peaks = (motion.errors_m, motion.velocity_errors_m_s, motion.speeds_rad_s[-1])
    error_m, velocity_error, final_speed = (float(np.abs(values).max()) for values in peaks)
    return _Run(motion, error_m, velocity_error, final_speed, motion.limit_violations(arm), outcome)


def reproduce() -> Reproduction:
    free = {(s, step_s): _run(ARM, s, step_s) for s in _SCHEMES for step_s in _STEPS_S[s]}
    tight = {(case, s): _run(arm, s) for case, arm in TIGHT_ARMS.items() for s in _SCHEMES}
    paper, best = free["paper", 2.5e-4], free["improved", 1e-3]
    violations = {s: sum(tight[case, s].violations for case in TIGHT_ARMS) for s in _SCHEMES}
    facts: dict[str, object] = {
        "paper_method_error_m": paper.error_m,
        "paper_method_velocity_error_m_s": paper.velocity_error_m_s,
        "paper_method_step_s": paper.motion.times_s[1],
        "paper_method_limit_violations": violations["paper"],
        "best_error_m": best.error_m,
        "best_step_s": best.motion.times_s[1],
        "final_joint_speed_rad_s": best.final_speed_rad_s,
        "limit_violations": violations["improved"],
        "tight_cases": {case: tight[case, "improved"].outcome for case in TIGHT_ARMS},
    }
    tip_speed = float(np.linalg.norm(paper.motion.velocity_errors_m_s[-1]))
    claims = [
        Claim(
            "Position and velocity errors stay small on each axis",
            "below 4e-5 m and 4e-5 m/s",
            f"{paper.error_m:.2g} m and {paper.velocity_error_m_s:.2g} m/s at a step of 0.25 ms. "
            "The paper's step and arm are lost and the error is proportional to the step, so this "
            f"shows consistency only. Improved, at 1 ms: {best.error_m:.2g} m",
            verdict(max(paper.error_m, paper.velocity_error_m_s) < _PAPER_BOUND),
        ),
        Claim(
            "The tip ends at rest",
            "final speed 0",
            f"{tip_speed:.2g} m/s, though the joints still turn at {paper.final_speed_rad_s:.2g} "
            f"rad/s. Improved: {best.final_speed_rad_s:.2g} rad/s",
            verdict(tip_speed < _PAPER_BOUND),
        ),
        Claim(
            "The joints keep their limits",
            "always",
            f"{violations['paper']} steps past a limit in five tight cases. The paper's bounds are "
            f"lost, so the fault may be our reading's. Improved: {violations['improved']}",
            verdict(violations["paper"] == 0),
        ),
        Claim(
            "The iteration is more efficient than MATLAB's quadprog",
            "no timing given",
            f"MATLAB was not run. A step takes {paper.motion.iterations.mean():.1f} iterations on "
            f"average. Improved: {best.motion.iterations.mean():.1f}",
            UNCHECKABLE,
        ),
    ]
    errors = ("Position error (m)", "Velocity error (m/s)", "Final joint speed (rad/s)")
    tables = [
        Table(
            "Figure eight",
            ("Scheme", "Step (ms)", *errors, "Mean iterations"),
            [
                (scheme, 1000 * step_s, *run[1:4], run.motion.iterations.mean())
                for (scheme, step_s), run in free.items()
            ],
            "Errors are the largest on either axis.",
        ),
        Table(
            "Tight limits, at a step of 1 ms",
            ("Limits", "Scheme", *errors, "Steps past a limit", "Outcome"),
            [(*key, *run[1:]) for key, run in tight.items()],
        ),
    ]
    case = next(iter(TIGHT_ARMS))
    figures = {
        "eight": _eight_figure(paper.motion, best.motion),
        "limits": _limits_figure(case, {s: tight[case, s].motion for s in _SCHEMES}),
    }
    title = "Minimum-acceleration control of a six-link arm (Xiao, Yan, Zhou and Liao, 2015)"
    return Reproduction("arm", title, facts, claims, tables, figures)


def _eight_figure(paper: ArmMotion, best: ArmMotion) -> Figure:
    figure = new_figure(12, 7)
    (poses, position, velocity), joints = figure.subplots(2, 3)
    points = np.array([ARM.points_m(angles) for angles in paper.angles_rad[::200]])
    poses.plot(*points[::10].T, ".-", color="0.6", linewidth=0.6, markersize=3)
    poses.plot(*points[:, -1].T, "r")
    poses.set(title="The arm and its tip", xlabel="x (m)", ylabel="y (m)")
    poses.set_aspect("equal", "datalim")
    for axes, name, unit, field in (
        (position, "Position", "m", "errors_m"),
        (velocity, "Velocity", "m/s", "velocity_errors_m_s"),
    ):
        for label, motion in (("Paper, 0.25 ms", paper), ("Improved, 1 ms", best)):
            errors = np.abs(getattr(motion, field)).max(axis=1)
            axes.semilogy(motion.times_s, errors, label=label, linewidth=1)
        axes.axhline(_PAPER_BOUND, color="k", linestyle=":", label="The paper's bound")
        axes.set(title=f"{name} error", xlabel="Time (s)", ylabel=unit, ylim=(1e-11, 2e-4))
        axes.legend(loc="lower center", fontsize="small")
    labels = [f"Joint {number}" for number in range(1, 7)]
    for axes, name, unit, values in (
        (joints[0], "angles", "rad", paper.angles_rad),
        (joints[1], "speeds", "rad/s", paper.speeds_rad_s),
        (joints[2], "accelerations", "rad/s²", paper.accelerations_rad_s2),
    ):
        axes.plot(paper.times_s[:-1:20], values[:-1:20], label=labels, linewidth=1)
        axes.set(title=f"Joint {name} (paper)", xlabel="Time (s)", ylabel=unit)
    figure.legend(*joints[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def _limits_figure(case: str, motions: dict[Scheme, ArmMotion]) -> Figure:
    figure = new_figure(12, 3.8)
    figure.suptitle(case)
    first, excess, speed = figure.subplots(1, 3)
    joints = TIGHT_ARMS[case].joints()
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
