"""Minimum-acceleration control of a planar arm within its joints' limits. Units: m, rad, s."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.methods.arm import control
from dtnd.methods.checks import (
    Array,
    Curve,
    InfeasibleError,
    checked,
    checked_each,
    require_ordered,
    require_positive,
    tick_times,
)

Scheme = Literal["paper", "improved"]

_CAUSES = {
    control.EMPTY_BOX: "a joint's limits on angle, speed and acceleration contradict each "
    "other. Widen them, or use the improved scheme.",
    control.NO_SOLUTION: "no acceleration within the joints' limits was found that follows "
    "the path. Slow the path, widen the limits, or keep further from a straight pose.",
    control.SINGULAR: "the arm is fully stretched or folded. Keep its joints bent.",
}


@dataclass(frozen=True)
class PlanarArm:
    """Any number of links from two up. A limit is one number for all joints, or one for each."""

    link_lengths_m: ArrayLike
    min_angles_rad: ArrayLike = -math.pi
    max_angles_rad: ArrayLike = math.pi
    max_speeds_rad_s: ArrayLike = 0.5
    max_accelerations_rad_s2: ArrayLike = 2.0

    def joints(self) -> control.Joints:
        """The same numbers, checked, with one entry for each joint."""
        lengths = checked("link_lengths_m", self.link_lengths_m, None)
        count = len(lengths)
        if count < 2:
            raise DtndError("An arm needs at least two links to follow a path in the plane.")
        lower = checked_each("min_angles_rad", self.min_angles_rad, count, allow_infinite=True)
        upper = checked_each("max_angles_rad", self.max_angles_rad, count, allow_infinite=True)
        speeds = checked_each("max_speeds_rad_s", self.max_speeds_rad_s, count)
        braking = checked_each("max_accelerations_rad_s2", self.max_accelerations_rad_s2, count)
        require_positive(
            link_lengths_m=lengths, max_speeds_rad_s=speeds, max_accelerations_rad_s2=braking
        )
        require_ordered("the joints' angles", lower, upper)
        return control.Joints(*np.array([lengths, lower, upper, speeds, braking]))

    def points_m(self, angles_rad: ArrayLike) -> Array:
        """Where the base, each further joint and the tip are. Angles are from link to link."""
        lengths = self.joints().lengths
        headings = np.cumsum(checked("angles_rad", angles_rad, len(lengths)))
        links = lengths[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
        return np.vstack([(0, 0), np.cumsum(links, axis=0)])


class ArmMotion(NamedTuple):
    """One row for each step. Errors are the path minus the tip."""

    times_s: Array
    angles_rad: Array
    speeds_rad_s: Array
    accelerations_rad_s2: Array
    errors_m: Array
    velocity_errors_m_s: Array
    iterations: Array

    def limit_violations(self, arm: PlanarArm) -> int:
        """The number of steps at which any joint is past any limit by more than rounding."""
        joints = arm.joints()
        excess = np.maximum.reduce(
            [
                self.angles_rad - joints.max_angles,
                joints.min_angles - self.angles_rad,
                np.abs(self.speeds_rad_s) - joints.max_speeds,
                np.abs(self.accelerations_rad_s2) - joints.max_accelerations,
            ]
        )
        return int(np.count_nonzero(excess.max(axis=1) > 1e-12))


class ArmStoppedError(InfeasibleError):
    """The arm cannot go on. `motion` is what it did until then."""

    motion: ArmMotion


def figure_eight(start_m: ArrayLike, size_m: float = 0.08, duration_s: float = 10.0) -> Curve:
    """A figure eight that starts and ends at rest."""
    start = checked("start_m", start_m, 2)
    require_positive(size_m=size_m, duration_s=duration_s)
    pace, turns = math.pi / duration_s, np.array([1, 2])

    def curve(times_s: Array, derivative: int) -> Array:
        clock = pace * np.asarray(times_s)[..., None]
        phase = turns * math.pi * (1 - np.cos(clock))
        if derivative == 0:
            return np.asarray(start + size_m * np.sin(phase) / turns)
        rate, change = math.pi * pace * np.sin(clock), math.pi * pace**2 * np.cos(clock)
        if derivative == 1:
            return np.asarray(size_m * np.cos(phase) * rate)
        return np.asarray(size_m * (np.cos(phase) * change - turns * np.sin(phase) * rate**2))

    return curve


def track_arm(
    arm: PlanarArm,
    start_angles_rad: ArrayLike,
    path: Curve,
    duration_s: float,
    step_s: float = 1e-3,
    scheme: Scheme = "improved",
) -> ArmMotion:
    """Move the tip along a path, which starts at rest where the tip is."""
    joints = arm.joints()
    count = len(joints.lengths)
    start = checked("start_angles_rad", start_angles_rad, count)
    if (outside := np.flatnonzero((start < joints.min_angles) | (start > joints.max_angles))).size:
        raise InfeasibleError(f"Joint {outside[0] + 1} starts outside its limits. Move it within.")
    if scheme not in ("paper", "improved"):
        raise DtndError(f'scheme must be "paper" or "improved", but is {scheme!r}.')
    times_s = tick_times(duration_s, step_s)
    if step_s > (longest_s := 0.5 / control.FEEDBACK_GAIN):
        raise DtndError(f"step_s is {step_s:g}, but the gains need {longest_s:g} s or less.")
    task = control.Task.of(joints, scheme, path, times_s)
    _require_reachable(joints.lengths, arm.points_m(start)[-1], task.positions, times_s)

    widths = [(count,)] * 3 + [(2,), (2,), ()]
    motion = ArmMotion(times_s, *(np.zeros((len(times_s), *width)) for width in widths))
    motion.angles_rad[0] = start
    last = control.run(task, control.StepProblem.empty(count), motion)
    outcome, motion.iterations[last] = int(motion.iterations[last]), 0
    motion = ArmMotion(*(column[: last + 1] for column in motion))
    if outcome in _CAUSES:
        error = ArmStoppedError(f"At t = {times_s[last]:g} s {_CAUSES[outcome]}")
        error.motion = motion
        raise error
    return motion


def _require_reachable(lengths: Array, tip: Array, positions: Array, times_s: Array) -> None:
    reach, distances = lengths.sum(), np.linalg.norm(positions, axis=1)
    nearest = max(2 * lengths.max() - reach, 0)
    if (beyond := np.flatnonzero((distances > reach) | (distances < nearest))).size:
        raise InfeasibleError(
            f"The path is unreachable at t = {times_s[beyond[0]]:g} s: keep it between "
            f"{nearest:g} and {reach:g} m from the base."
        )
    if (gap := np.linalg.norm(positions[0] - tip)) > 0.01 * reach:
        raise DtndError(
            f"The path starts {gap:.3g} m from the tip. Start it at ({tip[0]:.6g}, {tip[1]:.6g})."
        )
