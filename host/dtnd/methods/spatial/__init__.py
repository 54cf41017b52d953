"""The planning problem of the four-cable robot: three costs, five limits and a reference."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from dtnd.errors import DtndError
from dtnd.methods.checks import Array, Curve, InfeasibleError, checked, require_positive, sampled
from dtnd.methods.spatial_robot import CableRobot, cross

LIMIT_NAMES = ("shortest cable", "longest cable", "inclination spread", "tension", "corridor")

Objective = Literal["product", "sum", "nash", "energy", "impact", "roughness"]


class Motion(NamedTuple):
    """Arrays of shape (samples, 3), or (trajectories, samples, 3)."""

    positions_m: Array
    velocities_m_s: Array
    accelerations_m_s2: Array

    @classmethod
    def from_curve(cls, curve: Curve, times_s: Array) -> "Motion":
        return cls(*(sampled(curve, times_s, derivative, 3) for derivative in range(3)))

    @classmethod
    def from_points(cls, points_m: Array, step_s: float) -> "Motion":
        """Differentiate evenly timed points, to second order everywhere."""
        ends = np.array([2.0, -5.0, 4.0, -1.0])
        changes = np.empty_like(points_m)
        changes[..., 1:-1, :] = np.diff(points_m, 2, axis=-2)
        changes[..., 0, :] = ends @ points_m[..., :4, :]
        changes[..., -1, :] = ends @ points_m[..., :-5:-1, :]
        velocities = np.gradient(points_m, step_s, axis=-2, edge_order=2)
        return cls(points_m, velocities, changes / step_s**2)


class Score(NamedTuple):
    """The costs (E, I, S) on the last axis; slacks of shape (5, …, samples), legal from zero up."""

    costs: Array
    slacks: Array

    @property
    def product(self) -> float:
        """F, the overall cost of one trajectory."""
        return float(self.costs.prod())

    @property
    def is_legal(self) -> bool:
        return bool(self.slacks.min() >= 0)


@dataclass(frozen=True)
class PlanningProblem:
    """Reshape a reference within a corridor round it. Its two ends stay where they are."""

    robot: CableRobot
    reference: Curve
    duration_s: float
    corridor_m: float = 1.0
    samples: int = 100

    def __post_init__(self) -> None:
        require_positive(duration_s=self.duration_s, corridor_m=self.corridor_m)
        if not isinstance(self.samples, int | np.integer) or not 8 <= self.samples <= 2000:
            raise DtndError(f"samples must be a whole number from 8 to 2000, not {self.samples}.")
        times_s, ends = self.times_s[[0, -1]], self.reference_points_m[[0, -1]]
        with np.errstate(divide="ignore", invalid="ignore"):  # an end on an anchor is refused next
            slacks = self.score(Motion(ends, 0 * ends, 0 * ends), times_s).slacks
        if (broken := np.argwhere(~(slacks[:3] >= 0))).size:
            raise InfeasibleError(
                f"The reference is unreachable at its fixed end, t = {times_s[broken[0, 1]]:g} s: "
                f"it breaks the limit on the {LIMIT_NAMES[broken[0, 0]]}. Move it or the limit."
            )

    @cached_property
    def times_s(self) -> Array:
        return np.linspace(0, self.duration_s, self.samples)

    @cached_property
    def reference_points_m(self) -> Array:
        return sampled(self.reference, self.times_s, 0, 3)

    @cached_property
    def reference_score(self) -> Score:
        return self.score_points(self.reference_points_m)

    def score_points(self, points_m: Array) -> Score:
        """Score trajectories from their points alone: the yardstick that every method shares."""
        points = checked("points_m", points_m, *np.shape(points_m)[:-2], self.samples, 3)
        return self.score(Motion.from_points(points, self.times_s[1]), self.times_s)

    def score_curve(self, curve: Curve, samples: int = 2000) -> Score:
        """Score a smooth trajectory with its exact derivatives, between the samples too."""
        times_s = np.linspace(0, self.duration_s, samples)
        return self.score(Motion.from_curve(curve, times_s), times_s)

    def score(self, motion: Motion, times_s: Array) -> Score:
        integrands, slacks = self.instants(motion, sampled(self.reference, times_s, 0, 3))
        return Score(np.asarray(np.trapezoid(integrands, times_s)).T, slacks)

    def instants(
        self, motion: Motion, reference: Array, softness: float = 0.0
    ) -> tuple[Array, Array]:
        """The three costs' integrands and the five slacks at every sample.

        `softness`, in m/s², rounds off the corner that the impact has at zero acceleration.
        """
        robot, shape = self.robot, motion.positions_m.shape[:-1]
        positions, velocities, accelerations = (part.reshape(-1, 3) for part in motion)
        cables = robot.cables(positions, accelerations)
        v, a = velocities.T.copy(), accelerations.T.copy()
        volts_per_newton = robot.resistance_ohm * robot.pulley_radius_m / robot.torque_constant_nm_a
        pulley_speeds = np.einsum("cas,as->cs", cables.directions, v) / robot.pulley_radius_m
        volts = volts_per_newton * cables.tensions_n + robot.back_emf_v_s * pulley_speeds
        speeds_squared = np.maximum(_squares(v), 1e-12)  # a platform at rest has no curvature
        integrands = np.array(
            [
                _squares(volts) / robot.resistance_ohm,
                robot.mass_kg * np.sqrt(_squares(a) + softness**2),
                _squares(cross(v, a)) / (speeds_squared * speeds_squared * speeds_squared),
            ]
        )
        strays = np.sqrt(_squares((motion.positions_m - reference).reshape(-1, 3).T))
        slacks = np.array(
            [
                cables.lengths_m.min(axis=0) / robot.length_m[0] - 1,
                1 - cables.lengths_m.max(axis=0) / robot.length_m[1],
                1 - np.ptp(cables.inclinations_deg, axis=0) / robot.max_inclination_spread_deg,
                cables.tension_room_n / robot.tension_n[1],
                1 - strays / self.corridor_m,
            ]
        )
        return integrands.reshape(3, *shape), slacks.reshape(5, *shape)

    def nash_gain(self, costs: Array) -> Array:
        """The product of the three relative savings, or zero unless every player saves."""
        savings = 1 - costs / np.maximum(self.reference_score.costs, 1e-300)
        return np.asarray(np.maximum(savings, 0).prod(axis=-1))

    def cost(self, costs: Array, objective: Objective) -> Array:
        """What an objective makes of (E, I, S): above zero, and lower is better."""
        if objective not in get_args(Objective):
            raise DtndError(f"objective must be one of {get_args(Objective)}, not {objective!r}.")
        costs = costs + 1e-12  # a straight line has no impact and no roughness
        if objective == "nash":
            # Below 1 this falls as the gain rises. Above it, the worst-off player leads the way.
            worst = (costs / (self.reference_score.costs + 1e-12)).max(axis=-1)
            return np.asarray(np.maximum(worst, 1 + 1e-9) - np.cbrt(self.nash_gain(costs)))
        if objective in ("product", "sum"):
            return np.asarray(costs.prod(axis=-1) if objective == "product" else costs.sum(axis=-1))
        return costs[..., ("energy", "impact", "roughness").index(objective)]

    def require_solved(self, score: Score, objective: Objective) -> None:
        """Refuse a plan that breaks a limit, naming the worst place, or that is no bargain."""
        if not score.is_legal:
            limit, sample = np.unravel_index(score.slacks.argmin(), score.slacks.shape)
            time_s = self.duration_s * sample / (score.slacks.shape[1] - 1)
            raise InfeasibleError(
                "No legal trajectory was found: the best breaks the limit on the "
                f"{LIMIT_NAMES[limit]} at t = {time_s:.3g} s. "
                "Widen the corridor or that limit, or move the reference."
            )
        if objective == "nash" and not self.nash_gain(score.costs) > 0:
            raise InfeasibleError(
                "No bargain was found: no legal trajectory beat the reference in all three costs. "
                "Widen the corridor or choose another objective."
            )


def _squares(vectors: Array) -> Array:
    return np.asarray(np.einsum("as,as->s", vectors, vectors))


def paper_helix(times_s: Array, derivative: int) -> Array:
    """The paper's reference with its cosine in y read as a sine: one rippled turn in 2π s."""
    t, shift = np.asarray(times_s), derivative * math.pi / 2
    x = 0.2 * 5**derivative * np.sin(5 * t + shift) - 3 * np.cos(t + shift)
    points = np.stack([x, 3 * np.sin(t + shift), np.zeros_like(t)], axis=-1)
    if derivative == 0:
        points += (5, 5, 2)
    if derivative <= 1:
        points[..., 2] += 3 / math.pi * t ** (1 - derivative)
    return points


def printed_path(times_s: Array, derivative: int) -> Array:
    """The reference as the paper prints it, with a cosine in y, which makes it flat."""
    points = paper_helix(times_s, derivative)
    points[..., 1] = paper_helix(np.asarray(times_s) + math.pi / 2, derivative)[..., 1]
    return points
