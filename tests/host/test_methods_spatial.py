from dataclasses import replace

import daqp
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from dtnd.errors import DtndError
from dtnd.methods.spatial import PlanningProblem, paper_helix
from dtnd.methods.spatial_genetic import plan_genetic
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_spline import plan_spline
from dtnd.methods.spatial_tracking import track_spatial

ROBOT = CableRobot()
PROBLEM = PlanningProblem(ROBOT, paper_helix, 2 * np.pi)


@pytest.fixture(scope="module")
def spline():
    return plan_spline(PROBLEM)


def test_cables_at_rest_give_the_reference_values():
    cables = ROBOT.cables([(5, 5, 5), (3, 4, 7)])
    lengths = [[8.4977] * 4, [5.6622, 8.4219, 9.5059, 7.1760]]
    tensions = [[20.8407] * 4, [40.4547, 22.8474, 19.9337, 31.5415]]
    assert pytest.approx(np.array(lengths), abs=1e-4) == cables.lengths_m.T
    assert pytest.approx(np.array(tensions), abs=1e-4) == cables.tensions_n.T
    assert cables.inclinations_deg[:, 0] == pytest.approx(36.043, abs=1e-3)


def test_closed_form_tensions_and_their_feasibility_agree_with_daqp():
    random, robot = np.random.default_rng(0), CableRobot(max_tension_difference_n=25)
    positions, accelerations = random.uniform(1, 9, (300, 3)), random.normal(0, 2, (300, 3))
    cables, steps = robot.cables(positions, accelerations), np.diff(np.eye(4), axis=0)
    for index, load in enumerate(5 * (accelerations + np.array([0, 0, 9.81]))):
        exact, _, status, _ = daqp.solve(
            np.eye(4) + 0.1 * steps.T @ steps,
            np.zeros(4),
            np.vstack([steps, cables.directions[..., index].T]),
            np.r_[[150] * 4, [25] * 3, load],
            np.r_[[0.5] * 4, [-25] * 3, load],
            np.array([0] * 7 + [5] * 3, dtype=np.intc),
        )
        assert (status == 1) == (cables.tension_room_n[index] >= 0)
        if status == 1:
            assert cables.tensions_n[:, index] == pytest.approx(exact, abs=1e-6)
    assert 30 < np.count_nonzero(cables.tension_room_n >= 0) < 270


def test_the_reference_has_the_specified_costs_and_is_illegal():
    assert PROBLEM.reference_score.costs == pytest.approx([4787.0, 131.83, 1.1400], rel=1e-4)
    exact = PROBLEM.score_curve(paper_helix, 100)
    assert exact.costs == pytest.approx([4794.3, 132.48, 1.1506], rel=1e-4)
    assert np.count_nonzero(PROBLEM.reference_score.slacks.min(axis=0) < 0) == 61


def test_the_spline_is_legal_between_the_samples(spline):
    times = np.linspace(0, 2 * np.pi, 30_011)
    cables = ROBOT.cables(spline(times), spline(times, 2))
    assert 5 <= cables.lengths_m.min() <= cables.lengths_m.max() <= 15
    assert 0.5 <= cables.tensions_n.min() <= cables.tensions_n.max() <= 150
    assert np.ptp(cables.inclinations_deg, axis=0).max() <= 20
    strays = np.linalg.norm(spline(times) - paper_helix(times, 0), axis=1)
    assert strays.max() <= 1
    assert strays[[0, -1]] == pytest.approx(0, abs=1e-12)
    assert PROBLEM.score_curve(spline).product == pytest.approx(139_200, rel=1e-3)


def test_few_samples_still_give_a_plan_that_is_legal_between_them():
    problem = replace(PROBLEM, samples=40)
    assert problem.score_curve(plan_spline(problem), 5000).slacks.min() > -1e-4


def test_bargaining_trades_some_of_the_product_for_a_larger_gain(spline):
    bargain, best = PROBLEM.score_curve(plan_spline(PROBLEM, "nash")), PROBLEM.score_curve(spline)
    gains = PROBLEM.nash_gain(np.array([bargain.costs, best.costs]))
    assert gains == pytest.approx([0.046, 0.034], abs=1e-3)
    assert bargain.product == pytest.approx(156_100, rel=5e-3)


def test_a_reference_from_rest_to_rest_gives_no_hidden_cusp():
    points = [(4, 4, 3), (6, 4, 4), (6, 6, 5), (4, 6, 4)]
    problem = PlanningProblem(ROBOT, CubicSpline([0, 2, 4, 6], points, bc_type="clamped"), 6, 0.4)
    plan = plan_spline(problem)
    fine = problem.score_curve(plan, 20_000)
    assert fine.is_legal
    assert fine.costs == pytest.approx(problem.score_curve(plan, 100).costs, rel=0.01)


def test_a_plan_can_start_and_end_at_rest():
    plan = plan_spline(PROBLEM, ramp_s=0.5)
    times = np.linspace(0, 2 * np.pi, 20_001)
    assert plan(times[[0, -1]], 0) == pytest.approx(PROBLEM.reference_points_m[[0, -1]])
    for derivative in (1, 2):
        assert plan(times[[0, -1]], derivative) == pytest.approx(0, abs=1e-9)
        differences = np.gradient(plan(times, derivative - 1), times, axis=0)
        assert plan(times, derivative) == pytest.approx(differences, abs=0.02)
    fine = PROBLEM.score_curve(plan, 20_000)
    assert fine.is_legal
    assert fine.product < PROBLEM.reference_score.product / 3


def test_the_genetic_algorithm_is_seeded_and_keeps_the_ends():
    first, again, other = (plan_genetic(PROBLEM, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert first[[0, -1]] == pytest.approx(PROBLEM.reference_points_m[[0, -1]])
    assert PROBLEM.score_points(first).costs.sum() < PROBLEM.reference_score.costs.sum()


def test_dtnd_tracks_the_plan_to_second_order(spline):
    coarse, fine = (track_spatial(ROBOT, spline, 6, tick_s) for tick_s in (0.02, 0.005))
    exact = ROBOT.cables(spline(fine.times_s), spline(fine.times_s, 2))
    assert np.abs(fine.lengths_m - exact.lengths_m.T).max() < 1e-4
    assert np.abs(fine.tensions_n - exact.tensions_n.T)[600:].max() < 0.01
    assert np.abs(coarse.errors_m).max() / np.abs(fine.errors_m).max() == pytest.approx(16, rel=0.1)


def test_tracking_keeps_a_rate_limit_that_the_plan_breaks(spline):
    tracked = track_spatial(ROBOT, spline, 6, 0.01, max_cable_rate_m_s=2.0)
    assert np.abs(np.diff(tracked.lengths_m, axis=0)).max() / 0.01 == pytest.approx(2.0, abs=1e-9)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: CableRobot(anchors_m=np.eye(3)), "anchors_m has the shape"),
        (lambda: CableRobot(mass_kg=np.nan), "mass_kg"),
        (lambda: CableRobot(tension_n=(9, 1)), "Nothing lies within tension_n"),
        (lambda: replace(PROBLEM, reference=lambda t, n: np.nan * paper_helix(t, n)), "is nan"),
        (lambda: replace(PROBLEM, reference=lambda t, n: 9 * paper_helix(t, n)), "unreachable"),
        (lambda: PROBLEM.score_points(np.zeros((99, 3))), "points_m has the shape"),
        (lambda: plan_spline(PROBLEM, "speed"), "objective must be"),
        (lambda: plan_spline(PROBLEM, ramp_s=4), "ramp_s"),
        (lambda: plan_spline(PROBLEM, control_points=3), "control_points"),
        (
            lambda: plan_spline(replace(PROBLEM, corridor_m=0.3, samples=12), control_points=6),
            "No legal trajectory",
        ),
        (lambda: plan_genetic(replace(PROBLEM, corridor_m=0.1), generations=3), "No legal"),
        (lambda: plan_genetic(PROBLEM, population=7), "even population"),
        (lambda: track_spatial(ROBOT, paper_helix, 6), "unreachable at t = 5"),
        (lambda: track_spatial(CableRobot(mass_kg=90), paper_helix, 1), "At t = 0 s: No solution"),
    ],
)
def test_bad_input_gets_a_clear_error(attempt, message):
    with pytest.raises(DtndError, match=message):
        attempt()
