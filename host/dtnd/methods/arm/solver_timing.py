"""The projection iteration beside daqp, a general QP solver in C, on the same problems."""

import time
from typing import NamedTuple

import daqp
import numpy as np

from dtnd.methods.arm import PlanarArm, Scheme, control, track_arm
from dtnd.methods.checks import Array, Curve

_EQUALITY = 5  # daqp's mark for a constraint
_EVERY = 20  # of the steps go to daqp


class Timing(NamedTuple):
    step_us: float  # ours: a whole step, with its kinematics
    daqp_us: float  # its set-up and solution by its own clock, which leaves Python out
    apart_rad_s2: float  # the largest difference between the answers


def time_solvers(
    arm: PlanarArm, start_rad: Array, path: Curve, duration_s: float, scheme: Scheme
) -> Timing:
    runs_s = []
    for _ in range(3):  # the first may compile
        started_s = time.process_time()
        motion = track_arm(arm, start_rad, path, duration_s, scheme=scheme)
        runs_s.append(time.process_time() - started_s)
    task, count = control.Task.of(arm.joints(), scheme, path, motion.times_s), len(start_rad)
    problem = control.StepProblem.empty(count)
    kinds = np.array([0] * count + [_EQUALITY] * 2, np.intc)
    solves_s, apart = [], 0.0
    for step in range(0, len(motion.times_s) - 1, _EVERY):
        control.set_up(task, problem, motion, step)
        upper, lower = (np.append(box, problem.b) for box in (problem.upper, problem.lower))
        answer, _, _, info = daqp.solve(np.eye(count), problem.c, problem.a, upper, lower, kinds)
        solves_s.append(info["setup_time"] + info["solve_time"])
        apart = max(apart, np.abs(answer - motion.accelerations_rad_s2[step]).max())
    step_s = min(runs_s) / len(motion.times_s)
    return Timing(step_s * 1e6, float(np.median(solves_s)) * 1e6, float(apart))
