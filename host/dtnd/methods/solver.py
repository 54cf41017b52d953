"""Discrete-time neural dynamics (DTND): follow the solution of a quadratic program that changes.

Each step sees the problem at one tick and predicts the solution at the next, to O(tick²).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgelss

from dtnd.errors import DtndError
from dtnd.methods.checks import (
    Array,
    InfeasibleError,
    at_time,
    checked,
    require_not_negative,
    require_positive,
    tick_times,
)
from dtnd.methods.qp import Limits, QuadraticProgram, smallest_correction


class DtndSolver:
    """The paper's update law, with limits and regularisation added.

    It starts from zero, as in the paper, or with `start_solved` from the first problem's solution.
    `regularisation` adds itself to the Hessian's diagonal and softens the equalities as much,
    which bounds the solution where either loses rank. The Hessian must stay symmetric and
    positive semi-definite; to keep steps quick, only the first is checked.
    """

    def __init__(
        self,
        tick_s: float,
        gamma: float = 5.0,
        integral_gain: float = 1.0,
        *,
        regularisation: float = 0.0,
        start_solved: bool = False,
    ) -> None:
        require_positive(tick_s=tick_s, gamma=gamma)
        require_not_negative(integral_gain=integral_gain, regularisation=regularisation)
        if (2 * gamma + integral_gain) * tick_s >= 4:
            raise DtndError(
                f"Gains of {gamma:g} and {integral_gain:g} diverge at a tick of {tick_s:g} s. "
                "Keep (2 gamma + integral_gain) × tick below 4."
            )
        self._delta, self._lambda = gamma * tick_s, integral_gain * tick_s
        self._regularisation, self._start_solved = regularisation, start_solved
        self._size = 0
        self._active: set[int] = set()
        self._state = self._residual_sum = self._force = self._last_residual = np.empty(0)

    def step(
        self,
        problem: QuadraticProgram,
        limits: Limits | None = None,
        disturbance: ArrayLike | None = None,
    ) -> Array:
        """Take this tick's problem and return the next y, which keeps the limits given.

        A `disturbance` is added to the update of y, for studies of robustness.
        """
        system, right = problem.optimality_system()
        size = len(problem.linear)  # type: ignore[arg-type]
        is_first = not self._size
        if is_first:
            _require_convex(system[:size, :size])
        elif (size, len(right)) != (self._size, len(self._state)):
            raise DtndError(
                "The number of variables or of equalities has changed since the first step. "
                "Use a new solver for a problem of another shape."
            )
        if self._regularisation:
            system += np.diag(np.where(np.arange(len(right)) < size, 1, -1) * self._regularisation)
        elif len(right) > size:
            _require_consistent(system[size:, :size], right[size:])
        if is_first:
            self._size = size
            self._state = self._residual_sum = self._force = np.zeros(len(right))
            self._last_residual = -right  # the paper's H₋₁ = H₀ and q₋₁ = q₀
            if self._start_solved:
                return self._move(system, right, np.zeros(len(right)), limits)

        # The limits' force belongs to the residual, so a limit that holds leaves none to sum up.
        residual = system @ self._state - right + self._force
        residual_sum = self._residual_sum + residual
        # The last residual was H₋₁y − q₋₁, so aiming at this one is the paper's increment.
        aim = self._last_residual - self._delta * residual - self._lambda * residual_sum
        if disturbance is not None:
            aim += system[:, :size] @ checked("disturbance", disturbance, size)
        was_active, last_residual = self._active, self._last_residual
        try:
            solution = self._move(system, right, aim, limits)
        except InfeasibleError:
            # The prediction may overshoot what the limits allow although the problem does not.
            self._residual_sum = np.zeros(len(right))
            return self._move(system, right, np.zeros(len(right)), limits)
        if self._active <= was_active:
            self._residual_sum = residual_sum
        else:  # a jolt that drives y into a limit would otherwise ring on after the release
            self._last_residual = last_residual
        return solution

    def _move(self, system: Array, right: Array, aim: Array, limits: Limits | None) -> Array:
        """Go to the state whose residual is `aim`, or the nearest to it within the limits."""
        size = self._size
        state = self._state + _pseudo_solve(system, aim + right - system @ self._state)
        force = np.zeros(len(right))
        active: set[int] = set()
        if limits is not None:
            rows, bounds = limits.half_spaces(size)
            room = bounds - rows @ state[:size]
            if room.min(initial=0.0) < 0:
                hessian, equalities = system[:size, :size], system[size:, :size]
                if self._regularisation:
                    hessian = hessian + equalities.T @ equalities / self._regularisation
                    equalities = equalities[:0]
                correction, multipliers = smallest_correction(hessian, equalities, rows, room)
                force[:size] = multipliers @ rows
                state[:size] += correction
                state[size:] -= _pseudo_solve(system, force)[size:]
                active = set(np.flatnonzero(multipliers).tolist())
        self._state, self._force, self._active, self._last_residual = state, force, active, aim
        return state[:size].copy()


def _pseudo_solve(matrix: Array, vector: Array) -> Array:
    """The pseudoinverse times a vector. LAPACK's own entry is five times as quick as NumPy's."""
    solution: Array = dgelss(matrix, vector, 1e-15 * len(vector))[1]
    return solution


def _require_convex(hessian: Array) -> None:
    noise = 1e-9 * np.abs(hessian).max()
    if np.abs(hessian - hessian.T).max() > noise or np.linalg.eigvalsh(hessian)[0] < -noise:
        raise DtndError("hessian must be symmetric, with no negative eigenvalue. Check its signs.")


def _require_consistent(rows: Array, values: Array) -> None:
    _, solution, _, rank, *_ = dgelss(rows, np.resize(values, max(rows.shape)), 1e-14)
    if rank < len(rows) and not np.allclose(rows @ solution[: rows.shape[1]], values):
        raise InfeasibleError(
            "The equalities contradict each other. Drop one, or soften them with regularisation."
        )


class Solutions(NamedTuple):
    """One row for each tick."""

    times_s: Array
    values: Array


def solve_over_time(
    problem_at: Callable[[float], QuadraticProgram],
    duration_s: float,
    tick_s: float,
    limits_at: Callable[[float], Limits] | None = None,
    *,
    gamma: float = 5.0,
    integral_gain: float = 1.0,
    regularisation: float = 0.0,
) -> Solutions:
    """Solve at time zero, then predict each solution from the problem one tick earlier."""
    times_s = tick_times(duration_s, tick_s)
    solver = DtndSolver(
        tick_s, gamma, integral_gain, regularisation=regularisation, start_solved=True
    )
    values = []
    time_s = 0.0
    with at_time(lambda: time_s):
        for time_s in times_s.tolist():
            limits = limits_at(time_s) if limits_at else None
            problem = problem_at(max(time_s - tick_s, 0.0))
            values.append(solver.step(problem, limits))
            _require_convex(np.asarray(problem.hessian, np.float64))
    return Solutions(times_s, np.array(values))
