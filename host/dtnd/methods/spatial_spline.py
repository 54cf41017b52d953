"""The improved planner: a few control points of a B-spline, moved by sequential QP."""

import functools
from typing import cast

import numpy as np
from scipy.interpolate import BSpline, CubicHermiteSpline
from scipy.optimize import minimize

from dtnd.errors import DtndError
from dtnd.methods.checks import Array, Curve, InfeasibleError, sampled
from dtnd.methods.spatial import Motion, Objective, PlanningProblem, Score

_DEGREE = 5
_NUDGE = 1e-7
_SOFTNESS_M_S2 = 0.05
_MARGIN = 0.003  # without it the limits are broken between the samples
_CHECKS_A_SAMPLE = 20
_ROUNDS = 3


def plan_spline(
    problem: PlanningProblem,
    objective: Objective = "product",
    *,
    control_points: int = 12,
    ramp_s: float = 0.0,
) -> Curve:
    """Return a curve that was found legal on a grid 20 times as fine as the samples.

    It is a `scipy.interpolate.BSpline`, unless `ramp_s` makes it start and end at rest, with so
    long to gain and to lose its speed.
    """
    if not _DEGREE < control_points <= min(problem.samples, 60):
        raise DtndError("control_points must be from 6 to 60, and no more than the samples.")
    if not 0 <= ramp_s < problem.duration_s / 2:
        raise DtndError(f"ramp_s must be from 0 to below {problem.duration_s / 2:g} s.")
    basis = _curve(np.eye(control_points), problem.duration_s, ramp_s)
    times_s, points = problem.times_s, problem.reference_points_m
    controls = np.linalg.lstsq(np.asarray(basis(times_s, 0)), points)[0]
    controls[[0, -1]] = points[[0, -1]]
    # Bargaining starts where every player already saves.
    start = controls
    if objective == "nash":
        start = _optimised(problem, "product", basis, times_s, controls)
    spline, score = _refined(problem, objective, basis, start, ramp_s)
    if not score.is_legal or _hides_a_cusp(problem, objective, spline, score):
        # The trajectory of least impact has no needless stop, so it is a safer, slower start.
        start = _optimised(problem, "impact", basis, times_s, controls)
        spline, score = _refined(problem, objective, basis, start, ramp_s)
    problem.require_solved(score, objective)
    if _hides_a_cusp(problem, objective, spline, score):
        raise InfeasibleError(
            "The best trajectory found stops and turns between two samples, where its roughness "
            'has no bound. Widen the corridor, or choose the objective "energy" or "impact".'
        )
    return spline


def _curve(controls: Array, duration_s: float, ramp_s: float) -> Curve:
    breaks = np.linspace(0, duration_s, len(controls) - _DEGREE + 1)
    spline = BSpline(np.pad(breaks, _DEGREE, "edge"), controls, _DEGREE)
    if not ramp_s:
        return cast(Curve, spline)
    # A spline that itself stops has no bound on its curvature there. A clock that stops has.
    pace = duration_s / (duration_s - ramp_s)
    corners_s = [0, ramp_s, duration_s - ramp_s, duration_s]
    clock = CubicHermiteSpline(corners_s, [0, pace, pace, 0], np.zeros(4)).antiderivative()

    def eased(times_s: Array, derivative: int = 0) -> Array:
        at, rate, change = clock(times_s), *(clock(times_s, n)[..., None] for n in (1, 2))
        terms = spline(at, derivative) * rate**derivative
        return np.asarray(terms + spline(at, 1) * change if derivative == 2 else terms)

    return eased


def _hides_a_cusp(
    problem: PlanningProblem, objective: Objective, spline: Curve, fine: Score
) -> bool:
    coarse = problem.score_curve(spline, problem.samples)
    return objective not in ("energy", "impact") and fine.costs[2] > 1.5 * coarse.costs[2] + 1e-6


def _refined(
    problem: PlanningProblem, objective: Objective, basis: Curve, controls: Array, ramp_s: float
) -> tuple[Curve, Score]:
    """Optimise, with more samples wherever the fine grid shows a breach."""
    times_s = problem.times_s
    fine_times_s = np.linspace(0, problem.duration_s, _CHECKS_A_SAMPLE * problem.samples)
    for _ in range(_ROUNDS):
        controls = _optimised(problem, objective, basis, times_s, controls)
        spline = _curve(controls, problem.duration_s, ramp_s)
        score = problem.score_curve(spline, len(fine_times_s))
        if score.is_legal:
            break
        slack = np.pad(score.slacks.min(axis=0), 1, constant_values=np.inf)
        is_deepest = slack[1:-1] <= np.minimum(np.minimum(slack[:-2], slack[2:]), 0)
        times_s = np.union1d(times_s, fine_times_s[is_deepest])
    return spline, score


def _optimised(
    problem: PlanningProblem, objective: Objective, basis: Curve, times_s: Array, controls: Array
) -> Array:
    """Move every control point but the first and the last."""
    weights = np.array([basis(times_s, derivative) for derivative in range(3)])
    inner_weights = weights[:, :, 1:-1]
    reference = sampled(problem.reference, times_s, 0, 3)
    spans_s = np.trapezoid(np.eye(len(times_s)), times_s)
    # An instant depends on nine numbers however many control points there are, so those are
    # nudged, at all samples at once. Axes: derivative, nudge, sample, coordinate.
    nudges = _NUDGE * np.eye(10, 9, -1).reshape(10, 3, 1, 3).swapaxes(0, 1)
    # The ends cannot move, so a margin on their pose could never be won.
    is_movable = np.ones((5, len(times_s)), dtype=bool)
    is_movable[:3, [0, -1]] = False

    legal: dict[bytes, float] = {}

    def with_ends(unknowns: Array) -> Array:
        return np.vstack([controls[0], unknowns.reshape(-1, 3), controls[-1]])

    @functools.lru_cache(maxsize=1)
    def evaluated(unknowns: bytes) -> tuple[tuple[float, Array], Array, Array]:
        """The cost's logarithm with its gradient, the slacks, and their gradients."""
        motion = Motion(*(weights @ with_ends(np.frombuffer(unknowns)))[:, None] + nudges)
        instants = np.concatenate(problem.instants(motion, reference, _SOFTNESS_M_S2))
        values = instants[:, 0]
        by_motion = ((instants[:, 1:] - values[:, None]) / _NUDGE).reshape(8, 3, 3, -1)
        slopes = inner_weights.transpose(1, 2, 0) @ by_motion.transpose(0, 3, 1, 2)
        slopes = slopes.reshape(*values.shape, -1)
        costs = values[:3] @ spans_s
        logs = np.log(problem.cost(costs * (1 + _NUDGE * np.eye(4, 3, -1)), objective))
        gradient = (logs[1:] - logs[0]) / (_NUDGE * costs + 1e-300) @ (spans_s @ slopes[:3])
        slacks = values[3:][is_movable] - _MARGIN
        if slacks.min() > -_MARGIN / 100:
            legal[unknowns] = logs[0]
        return (logs[0], gradient), slacks, slopes[3:][is_movable]

    result = minimize(
        lambda unknowns: evaluated(unknowns.tobytes())[0],
        controls[1:-1].ravel(),
        jac=True,
        constraints={
            "type": "ineq",
            "fun": lambda unknowns: evaluated(unknowns.tobytes())[1],
            "jac": lambda unknowns: evaluated(unknowns.tobytes())[2],
        },
        method="SLSQP",
        options={"ftol": 1e-6, "maxiter": 200},
    )
    # On a flat cost SLSQP can wander off from a better point that it has already seen.
    return with_ends(np.frombuffer(min(legal, key=legal.__getitem__)) if legal else result.x)
