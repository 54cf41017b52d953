import daqp
import numpy as np
import pytest

from dtnd.errors import DtndError
from dtnd.methods.checks import InfeasibleError
from dtnd.methods.qp import Limits, QuadraticProgram
from dtnd.methods.solver import DtndSolver, solve_over_time


def random_problem(seed, tightness=0.4):
    """Every part varies smoothly, round a moving point that keeps all the constraints."""
    random = np.random.default_rng(seed)
    size = int(random.integers(2, 11))
    equalities, rows = int(random.integers(0, size // 2 + 1)), int(random.integers(2, 2 * size))

    def varying(*shape, swing=0.2):
        mean, wave = random.normal(size=(2, *shape))
        pace, phase = random.uniform(0.3, 1.5, shape), random.uniform(0, 6, shape)
        return lambda t: mean + swing * wave * np.sin(pace * t + phase)

    root, linear, inside = varying(size, size), varying(size, swing=2), varying(size)
    d, g = varying(equalities, size), varying(rows, size)

    def problem_at(t):
        hessian = root(t).T @ root(t) / size + np.eye(size)
        return QuadraticProgram(hessian, 2 * linear(t), d(t), d(t) @ inside(t))

    def limits_at(t):
        return Limits(g(t) @ inside(t) - tightness, g(t) @ inside(t) + tightness, g(t))

    return problem_at, limits_at


def by_daqp(problem, limits):
    sense = np.repeat([5, 0], [len(problem.equality_values), len(limits.lower)]).astype(np.intc)
    solution, _, status, _ = daqp.solve(
        problem.hessian,
        problem.linear,
        np.vstack([problem.equality_matrix, limits.matrix]),
        np.concatenate([problem.equality_values, limits.upper]),
        np.concatenate([problem.equality_values, limits.lower]),
        sense,
        primal_tol=1e-10,
    )
    return solution if status == 1 else None


def gaps_to_daqp(problem_at, limits_at, tick_s, duration_s=4):
    times, values = solve_over_time(
        problem_at, duration_s, tick_s, limits_at, gamma=20, integral_gain=1
    )
    exact = np.array([by_daqp(problem_at(t), limits_at(t)) for t in times])
    return times, values, np.abs(values - exact).max(axis=1)


@pytest.mark.parametrize("seed", range(8))
def test_solver_follows_daqp_and_keeps_every_limit(seed):
    problem_at, limits_at = random_problem(seed)
    times, values, gaps = gaps_to_daqp(problem_at, limits_at, 0.002, duration_s=2)
    assert gaps[0] < 1e-9
    assert gaps.max() < 0.02  # a change of the active limits is a corner, which costs O(tick)
    assert np.median(gaps[500:]) < 5e-5
    limits = map(limits_at, times)
    excess = [
        np.maximum(one.matrix @ y - one.upper, one.lower - one.matrix @ y).max()
        for one, y in zip(limits, values, strict=True)
    ]
    assert max(excess) == pytest.approx(0, abs=1e-10)  # reached, and not passed


@pytest.mark.parametrize("tightness", [0.4, 1e3], ids=["limited", "free"])
def test_error_falls_with_the_square_of_the_tick(tightness):
    gaps = [gaps_to_daqp(*random_problem(3, tightness), tick)[2] for tick in (0.01, 0.0025)]
    coarse, fine = (np.median(gap[len(gap) // 2 :]) for gap in gaps)
    assert np.log(coarse / fine) / np.log(4) == pytest.approx(2, abs=0.25)


def test_feasibility_and_solutions_match_daqp_on_hard_static_problems():
    refused = 0
    for seed in range(300):
        problem_at, limits_at = random_problem(seed)
        lower, upper, matrix = limits_at(0)
        shift = np.random.default_rng(seed).normal(size=len(lower))
        limits = Limits(lower + shift, upper + shift, matrix)
        solver, exact = DtndSolver(0.01, start_solved=True), by_daqp(problem_at(0), limits)
        if exact is None:
            refused += 1
            with pytest.raises(InfeasibleError):
                solver.step(problem_at(0), limits)
        else:
            assert solver.step(problem_at(0), limits) == pytest.approx(exact, abs=1e-7)
    assert 30 < refused < 270


def test_recovery_does_not_depend_on_how_long_a_limit_held():
    def after_release(held_s):
        def wanted(t):
            return 5 - 4.5 * np.clip(t - held_s, 0, 1)

        times, values = solve_over_time(
            lambda t: QuadraticProgram([[1]], [-wanted(t)]),
            held_s + 4,
            0.01,
            lambda t: Limits(-1, 1),
        )
        return (values[:, 0] - np.minimum(wanted(times), 1))[-400:]

    brief, long = after_release(1), after_release(20)
    assert long == pytest.approx(brief, abs=1e-9)
    assert np.abs(long).max() < 0.06  # the target moves 0.045 in a tick
    assert abs(long[-1]) < 1e-4


def test_from_zero_it_converges_even_if_zero_is_outside_the_limits():
    problem = QuadraticProgram(np.eye(2), [0, 0], [[1, 1]], [3])
    solver = DtndSolver(0.01)
    values = np.array([solver.step(problem, Limits(1, [1.2, 2])) for _ in range(900)])
    assert values.min() >= 1 - 1e-12
    assert values[-1] == pytest.approx([1.2, 1.8])


def test_a_singular_hessian_gets_the_smallest_solution():
    problem = QuadraticProgram([[1, 1], [1, 1]], [-2, -2])
    assert DtndSolver(0.01, start_solved=True).step(problem) == pytest.approx([1, 1])
    limited = DtndSolver(0.01, start_solved=True).step(problem, Limits(upper=[0.5, np.inf]))
    assert limited == pytest.approx([0.5, 1.5])


@pytest.mark.parametrize("limits_at", [None, lambda t: Limits(-4, 4)])
def test_regularisation_bounds_the_solution_where_an_equality_loses_rank(limits_at):
    def problem_at(t):
        return QuadraticProgram([[1]], [0], [[t - 2]], [1])

    times, values = solve_over_time(problem_at, 3, 0.002, limits_at, gamma=50, regularisation=0.01)
    damped = (times - 2) / ((times - 2) ** 2 + 0.01 * 1.01)
    assert values[:, 0] == pytest.approx(np.clip(damped, -4, 4) if limits_at else damped, abs=0.1)


@pytest.mark.parametrize(
    ("problem", "limits", "message"),
    [
        ((np.eye(3), [0, 0]), None, r"hessian has the shape \(3, 3\)"),
        ((np.eye(2), [0, np.nan]), None, r"linear\[1\] is nan"),
        ((-np.eye(2), [0, 0]), None, "negative eigenvalue"),
        (([[1, 1], [0, 1]], [0, 0]), None, "symmetric"),
        ((np.eye(2), [0, 0], [[1, 1]]), None, "equality_values"),
        ((np.eye(2), [0, 0], [[1, 1], [2, 2]], [1, 1]), None, "contradict"),
        ((np.eye(2), [0, 0]), Limits(1, 0), "Nothing lies within"),
        ((np.eye(2), [0, 0]), Limits(np.nan, 0), "lower"),
        ((np.eye(2), [0, 0]), Limits([0, 0, 0], 1), "lower has the shape"),
        ((np.eye(2), [0, 0], [[1, 1]], [3]), Limits(0, 1), "At t = 0 s: No solution"),
        ((np.eye(2), [0, 0], np.eye(2), [3, 0]), Limits(0, 1), "No solution"),
    ],
)
def test_bad_input_gets_a_clear_error(problem, limits, message):
    with pytest.raises(DtndError, match=message):
        solve_over_time(lambda t: QuadraticProgram(*problem), 1, 0.1, limits and (lambda t: limits))


def test_a_problem_that_goes_bad_later_is_refused_with_the_time():
    with pytest.raises(DtndError, match=r"At t = 0.7 s: hessian"):
        solve_over_time(lambda t: QuadraticProgram([[0.55 - t]], [0]), 1, 0.1)
    with pytest.raises(DtndError, match="has changed"):
        solve_over_time(
            lambda t: QuadraticProgram(np.eye(1 + (t > 0)), [0] * (1 + (t > 0))), 1, 0.1
        )
    with pytest.raises(DtndError, match="diverge"):
        DtndSolver(0.5)
