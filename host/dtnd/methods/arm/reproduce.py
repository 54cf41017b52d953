"""Xiao, Yan, Zhou and Liao: minimum-acceleration control of a six-link arm."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dtnd.methods.arm import ArmMotion, ArmStoppedError, PlanarArm, Scheme, figure_eight, track_arm
from dtnd.methods.arm.figures import limits_figure, motion_figure
from dtnd.methods.arm.solver_timing import time_solvers
from dtnd.methods.results import UNCHECKABLE, Claim, Results, Table, verdict
from dtnd.progress import Progress

ARM = PlanarArm(
    link_lengths_m=(0.30, 0.29, 0.23, 0.225, 0.215, 0.10),
    min_angles_rad=[-math.pi / 2] + [0] * 5,
    max_angles_rad=[math.pi / 2] + [math.pi / 3] * 5,
)
START_RAD = math.pi / np.array([4, 6, 6, 6, 12, 12])
DURATION_S = 10.0
PATH = figure_eight(ARM.points_m(START_RAD)[-1], duration_s=DURATION_S)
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
    try:
        motion, outcome = track_arm(arm, START_RAD, PATH, DURATION_S, step_s, scheme), "finished"
    except ArmStoppedError as error:
        motion, outcome = error.motion, f"stopped at {error.motion.times_s[-1]:.2f} s"
    peaks = (motion.errors_m, motion.velocity_errors_m_s, motion.speeds_rad_s[-1])
    error_m, velocity_error, final_speed = (float(np.abs(values).max()) for values in peaks)
    return _Run(motion, error_m, velocity_error, final_speed, motion.limit_violations(arm), outcome)


def reproduce(progress: Progress | None = None) -> Results:
    progress = progress or Progress()
    progress.step("Figure eight")
    free = {(s, step_s): _run(ARM, s, step_s) for s in _SCHEMES for step_s in _STEPS_S[s]}
    cases = progress.each("Tight limits", TIGHT_ARMS)
    tight = {(case, s): _run(TIGHT_ARMS[case], s) for case in cases for s in _SCHEMES}
    paper, best = free["paper", 2.5e-4], free["improved", 1e-3]
    violations = {s: sum(tight[case, s].violations for case in TIGHT_ARMS) for s in _SCHEMES}
    timings = {s: time_solvers(ARM, START_RAD, PATH, DURATION_S, s) for s in _SCHEMES}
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
        "solver_timing": {scheme: timing._asdict() for scheme, timing in timings.items()},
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
            UNCHECKABLE,
        ),
        Claim(
            "The iteration is more efficient than MATLAB's quadprog",
            "no timing given",
            f"MATLAB was not run. A whole step takes {timings['paper'].step_us:.2g} µs, and daqp, "
            f"another general solver, {timings['paper'].daqp_us:.2g} µs for its QP alone. "
            f"Improved: {timings['improved'].step_us:.2g} µs",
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
            "Against a general QP solver, at a step of 1 ms",
            ("Scheme", "A whole step (µs)", "daqp, the QP alone (µs)", "Answers apart (rad/s²)"),
            [(scheme, *timing) for scheme, timing in timings.items()],
            "Both are machine code. The iteration starts from the last answer, and daqp afresh.",
        ),
        Table(
            "Tight limits, at a step of 1 ms",
            ("Limits", "Scheme", *errors, "Steps past a limit", "Outcome"),
            [(*key, *run[1:]) for key, run in tight.items()],
        ),
    ]
    case = next(iter(TIGHT_ARMS))
    shown = {"The paper's scheme, 0.25 ms": paper.motion, "Improved, 1 ms": best.motion}
    limited = {s: tight[case, s].motion for s in _SCHEMES}
    figures = {
        "eight": motion_figure(ARM, PATH, shown),
        "limits": limits_figure(case, TIGHT_ARMS[case], limited),
    }
    title = "Minimum-acceleration control of a six-link arm (Xiao, Yan, Zhou and Liao, 2015)"
    return Results("arm", title, facts, claims, tables, figures)
