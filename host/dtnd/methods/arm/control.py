"""The arm's control loop, compiled: a run takes millions of small projection steps."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtnd.methods.checks import Array, Curve, sampled
from dtnd.native.loader import kernel

if TYPE_CHECKING:
    from dtnd.methods.arm import ArmMotion

EMPTY_BOX, NO_SOLUTION, SINGULAR = -1, -2, -3  # in place of a step's count of iterations

TOLERANCE = 1e-6
MAX_ITERATIONS = 10_000
_INFINITY = 1e10
# The paper's scheme
_ANGLE_GAIN = _SPEED_GAIN = 20.0
_ANGLE_MARGIN = 0.05
# The improved scheme
FEEDBACK_GAIN = 20.0
_DAMPING = 4.0
_BRAKING_SHARE = 0.5
_CLEARANCE = 1e-5


class Joints(NamedTuple):
    """One entry for each joint."""

    lengths: Array
    min_angles: Array
    max_angles: Array
    max_speeds: Array
    max_accelerations: Array


class StepProblem(NamedTuple):
    """Minimise x·x / 2 + c·x with a x = b and lower ≤ x ≤ upper. u is x and two multipliers."""

    a: Array
    b: Array
    c: Array
    lower: Array
    upper: Array
    u: Array
    e: Array
    d: Array

    @classmethod
    def empty(cls, joints: int) -> "StepProblem":
        shapes = [(2, joints), (2,)] + [(joints,)] * 3 + [(joints + 2,)] * 3
        return cls(*(np.zeros(shape) for shape in shapes))


class Task(NamedTuple):
    """An arm, a scheme, and the tip's path with one row for each step."""

    joints: Joints
    is_improved: int
    step_s: float
    positions: Array
    velocities: Array
    accelerations: Array

    @classmethod
    def of(cls, joints: Joints, scheme: str, path: Curve, times_s: Array) -> "Task":
        is_improved = int(scheme == "improved")
        # An acceleration that is held through a step is best taken from its middle.
        held_s = np.minimum(times_s + is_improved * times_s[1] / 2, times_s[-1])
        tip = (sampled(path, at, n, 2) for n, at in enumerate((times_s, times_s, held_s)))
        return cls(joints, is_improved, float(times_s[1]), *tip)


def _clip(value: float, lower: float, upper: float) -> float:
    return min(max(value, lower), upper)


def project(problem: StepProblem) -> int:
    """The projection-contraction iteration, from the u that it is given. Returns its count."""
    a, b, c, lower, upper, u, e, d = problem
    n = len(c)
    for iteration in range(MAX_ITERATIONS):
        # e = u − clip(u − (M u + p)), with M = [[I, −Aᵀ], [A, 0]] and p = (c, −b)
        for j in range(n):
            e[j] = u[j] - _clip(a[0, j] * u[n] + a[1, j] * u[n + 1] - c[j], lower[j], upper[j])
        for axis in range(2):
            miss = -b[axis]
            for j in range(n):
                miss += a[axis, j] * u[j]
            e[n + axis] = u[n + axis] - _clip(u[n + axis] - miss, -_INFINITY, _INFINITY)
        # d = (Mᵀ + I) e
        d[n], d[n + 1] = e[n], e[n + 1]
        for j in range(n):
            d[j] = 2 * e[j] + a[0, j] * e[n] + a[1, j] * e[n + 1]
            d[n] -= a[0, j] * e[j]
            d[n + 1] -= a[1, j] * e[j]
        e_squared = d_squared = 0.0
        for j in range(n + 2):
            e_squared += e[j] * e[j]
            d_squared += d[j] * d[j]
        if e_squared <= TOLERANCE * TOLERANCE:
            return iteration
        for j in range(n + 2):
            u[j] -= e_squared / d_squared * d[j]
    return NO_SOLUTION


def _observe(task: Task, problem: StepProblem, record: "ArmMotion", step: int) -> None:
    """Record the tip's errors, and set a = J and b = r″ − J′v."""
    a, b, lengths = problem.a, problem.b, task.joints.lengths
    heading = turn_rate = x = y = x_rate = y_rate = 0.0
    b[0], b[1] = task.accelerations[step, 0], task.accelerations[step, 1]
    for j in range(len(lengths)):
        a[0, j], a[1, j] = x, y  # where the joint is, until the tip is known
        heading += record.angles_rad[step, j]
        turn_rate += record.speeds_rad_s[step, j]
        link_x, link_y = lengths[j] * math.cos(heading), lengths[j] * math.sin(heading)
        x, y = x + link_x, y + link_y
        x_rate, y_rate = x_rate - turn_rate * link_y, y_rate + turn_rate * link_x
        b[0] += turn_rate * turn_rate * link_x
        b[1] += turn_rate * turn_rate * link_y
    for j in range(len(lengths)):
        a[0, j], a[1, j] = a[1, j] - y, x - a[0, j]
    record.errors_m[step, 0] = task.positions[step, 0] - x
    record.errors_m[step, 1] = task.positions[step, 1] - y
    record.velocity_errors_m_s[step, 0] = task.velocities[step, 0] - x_rate
    record.velocity_errors_m_s[step, 1] = task.velocities[step, 1] - y_rate


def _whiten(a: Array, b: Array) -> bool:
    """Divide a and b by the Cholesky factor of a aᵀ, which is Gram-Schmidt on a's two rows."""
    n = a.shape[1]
    xx = xy = yy = 0.0
    for j in range(n):
        xx, xy, yy = xx + a[0, j] * a[0, j], xy + a[0, j] * a[1, j], yy + a[1, j] * a[1, j]
    if xx * yy - xy * xy <= 1e-12 * (xx + yy) ** 2:
        return False
    first, mixed, second = math.sqrt(xx), xy / xx, math.sqrt(yy - xy * xy / xx)
    for j in range(n):
        a[0, j], a[1, j] = a[0, j] / first, (a[1, j] - mixed * a[0, j]) / second
    b[0], b[1] = b[0] / first, (b[1] - mixed * b[0]) / second
    return True


def _proportional_box(joints: Joints, j: int, angle: float, speed: float) -> tuple[float, float]:
    lower = max(
        _ANGLE_GAIN * (joints.min_angles[j] + _ANGLE_MARGIN - angle),
        _SPEED_GAIN * (-joints.max_speeds[j] - speed),
        -joints.max_accelerations[j],
    )
    upper = min(
        _ANGLE_GAIN * (joints.max_angles[j] - _ANGLE_MARGIN - angle),
        _SPEED_GAIN * (joints.max_speeds[j] - speed),
        joints.max_accelerations[j],
    )
    return lower, upper


def _stoppable_speed(distance: float, braking: float, step_s: float) -> float:
    """The highest next speed from which a joint can still stop within the distance."""
    half_step = braking * step_s / 2
    return math.sqrt(half_step * half_step + 2 * braking * max(distance, 0.0)) - half_step


def _braking_box(
    joints: Joints, j: int, angle: float, speed: float, step_s: float
) -> tuple[float, float]:
    limit, coasted = joints.max_accelerations[j], angle + step_s * speed / 2
    braking = _BRAKING_SHARE * limit
    up = _stoppable_speed(joints.max_angles[j] - _CLEARANCE - coasted, braking, step_s)
    down = _stoppable_speed(coasted - joints.min_angles[j] - _CLEARANCE, braking, step_s)
    return (
        _clip((-min(joints.max_speeds[j], down) - speed) / step_s, -limit, limit),
        _clip((min(joints.max_speeds[j], up) - speed) / step_s, -limit, limit),
    )


def set_up(task: Task, problem: StepProblem, record: "ArmMotion", step: int) -> int:
    """Fill in the problem of one step. Returns 0, or why there is none."""
    joints, is_improved, step_s = task[:3]
    _observe(task, problem, record, step)
    if is_improved:
        for axis in range(2):
            problem.b[axis] += 2 * FEEDBACK_GAIN * record.velocity_errors_m_s[step, axis]
            problem.b[axis] += FEEDBACK_GAIN * FEEDBACK_GAIN * record.errors_m[step, axis]
        if not _whiten(problem.a, problem.b):
            return SINGULAR
    for j in range(len(joints.lengths)):
        angle, speed = record.angles_rad[step, j], record.speeds_rad_s[step, j]
        if is_improved:
            problem.c[j] = _DAMPING * speed
            lower, upper = _braking_box(joints, j, angle, speed, step_s)
        else:
            lower, upper = _proportional_box(joints, j, angle, speed)
        if lower > upper:
            return EMPTY_BOX
        problem.lower[j], problem.upper[j] = lower, upper
    return 0


@kernel
def run(task: Task, problem: StepProblem, record: "ArmMotion") -> int:
    """Fill the record and return its last row, whose count of iterations may be a failure."""
    step_s, last = task.step_s, len(task.positions) - 1
    for step in range(last):
        failure = set_up(task, problem, record, step)
        record.iterations[step] = failure if failure else project(problem)
        if record.iterations[step] < 0:
            return step
        for j in range(len(problem.c)):
            speed = record.speeds_rad_s[step, j]
            acceleration = _clip(problem.u[j], problem.lower[j], problem.upper[j])
            mean_speed = speed + step_s * acceleration / 2 if task.is_improved else speed
            record.accelerations_rad_s2[step, j] = acceleration
            record.angles_rad[step + 1, j] = record.angles_rad[step, j] + step_s * mean_speed
            record.speeds_rad_s[step + 1, j] = speed + step_s * acceleration
    _observe(task, problem, record, last)
    return last
