from dataclasses import replace

import daqp
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from dtnd.errors import DtndError
from dtnd.methods.arm import ArmStoppedError, PlanarArm, control, figure_eight, track_arm
from dtnd.methods.arm.reproduce import ARM, START_RAD, TIGHT_ARMS

TIP = ARM.points_m(START_RAD)[-1]
EIGHT = figure_eight(TIP)


def tips(arm, angles):
    z = np.exp(1j * np.cumsum(angles, axis=-1)) @ arm.link_lengths_m
    return np.stack([z.real, z.imag], axis=-1)


def projected(a, b, c, bound):
    box, scratch = np.full(len(c), bound), np.zeros((3, len(c) + 2))
    problem = control.StepProblem(a, np.array(b), c, -box, box, *scratch)
    iterations = control.project(problem)
    return np.clip(problem.u[:-2], -bound, bound), iterations


def test_kinematics_and_path_give_the_reference_values():
    assert tuple(TIP) == pytest.approx((-0.214226, 1.006894), abs=1e-6)
    assert EIGHT(np.array([2.5]), 0)[0] == pytest.approx((-0.150570, 1.045450), abs=1e-6)


@pytest.mark.parametrize(
    ("bound", "solution", "iterations"),
    [
        (2.0, (-0.19489, -0.11205, -0.03596, 0.00504, 0.01550, 0.00978), 85),
        (0.15, (-0.15, -0.15, -0.11327, 0.05409, 0.08602, 0.04819), 1278),
    ],
)
def test_projection_gives_the_reference_solutions_and_counts(bound, solution, iterations):
    x_arms, y_arms = (TIP - ARM.points_m(START_RAD)[:-1]).T
    jacobian = np.array([-y_arms, x_arms])
    x, count = projected(jacobian, (0.3, 0.1), np.zeros(6), bound)
    assert x == pytest.approx(solution, abs=1e-5)
    assert count == pytest.approx(iterations, rel=0.05)  # the count is sensitive to rounding


def test_projection_agrees_with_daqp():
    random = np.random.default_rng(0)
    for size in random.integers(3, 10, 40):
        a, c = random.normal(size=(2, size)), 2 * random.normal(size=size)
        b, ones = a @ random.uniform(-0.8, 0.8, size), np.ones(size)
        sense = np.array([0] * size + [5, 5], dtype=np.intc)
        exact = daqp.solve(np.eye(size), c, a, np.r_[ones, b], np.r_[-ones, b], sense)[0]
        assert projected(a, b, c, 1.0)[0] == pytest.approx(exact, abs=1e-4)


@pytest.mark.parametrize(
    ("scheme", "step_s", "expected"),
    [
        ("paper", 1e-3, (1.45e-4, 8.5e-5, 1.05e-2, 39)),
        ("paper", 2.5e-4, (3.5e-5, 2.2e-5, 1.05e-2, 27)),
        ("improved", 1e-3, (4.6e-8, 1.8e-7, 8.7e-7, 9.8)),
    ],
)
def test_figure_eight_gives_the_reference_figures(scheme, step_s, expected):
    motion = track_arm(ARM, START_RAD, EIGHT, 10, step_s, scheme)
    errors = EIGHT(motion.times_s, 0) - tips(ARM, motion.angles_rad)
    assert np.abs(motion.errors_m - errors).max() < 1e-14
    peaks = [np.abs(v).max() for v in (errors, motion.velocity_errors_m_s, motion.speeds_rad_s[-1])]
    assert (*peaks, motion.iterations.mean()) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("arm", list(TIGHT_ARMS.values())[:4])
def test_improved_scheme_keeps_tight_limits_and_comes_to_rest(arm):
    motion, joints = track_arm(arm, START_RAD, EIGHT, 10), arm.joints()
    assert np.all(motion.angles_rad <= joints.max_angles)
    assert np.all(motion.angles_rad >= joints.min_angles)
    assert np.all(np.abs(motion.speeds_rad_s) <= joints.max_speeds + 1e-12)
    assert np.all(
        np.abs(np.diff(motion.speeds_rad_s, axis=0)) <= joints.max_accelerations * 1.001e-3
    )
    assert np.abs(motion.errors_m).max() < 1e-7
    assert np.abs(motion.speeds_rad_s[-1]).max() < 1e-5


def test_the_proportional_bound_overshoots_and_is_counted():
    arm = next(iter(TIGHT_ARMS.values()))
    motion, joints = track_arm(arm, START_RAD, EIGHT, 10, scheme="paper"), arm.joints()
    excess = np.maximum(
        motion.angles_rad - joints.max_angles, joints.min_angles - motion.angles_rad
    )
    assert excess.max() == pytest.approx(0.035, abs=1e-3)
    assert motion.limit_violations(arm) == np.count_nonzero(excess.max(axis=1) > 0)


def test_a_path_too_fast_for_the_joints_stops_with_the_time():
    with pytest.raises(ArmStoppedError, match=r"At t = 2.24\d s .* Slow the path") as stop:
        track_arm(replace(ARM, max_speeds_rad_s=0.02), START_RAD, EIGHT, 10)
    assert np.abs(stop.value.motion.speeds_rad_s).max() <= 0.02 + 1e-12


def test_only_the_improved_scheme_recovers_from_a_wrong_start():
    start = START_RAD + 1e-3 * np.eye(6)[0]
    assert np.abs(track_arm(ARM, start, EIGHT, 10).errors_m[-1]).max() < 1e-8
    assert np.abs(track_arm(ARM, start, EIGHT, 10, scheme="paper").errors_m[-1]).max() > 5e-4


@pytest.mark.parametrize("links", [2, 3, 12, 50])
def test_any_number_of_links_follows_a_spline(links):
    arm, start = PlanarArm([1 / links] * links), np.full(links, 2.4 / links)
    path = CubicSpline([0, 4], tips(arm, start) + np.outer([0, 1], [0.1, -0.1]), bc_type="clamped")
    motion = track_arm(arm, start, path, 4)
    assert np.abs(tips(arm, motion.angles_rad) - path(motion.times_s)).max() < 1e-7


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"path": figure_eight(TIP, size_m=2)}, "unreachable at t ="),
        ({"path": figure_eight(TIP - 0.1)}, "starts 0.141 m from the tip"),
        ({"path": lambda t, n: np.zeros((len(t), 3))}, "path has the shape"),
        ({"path": lambda t, n: EIGHT(t, n) * (np.nan if n else 1)}, r"path'\[0, 0\] is nan"),
        ({"start_angles_rad": [0.1] * 5}, "start_angles_rad has the shape"),
        ({"start_angles_rad": [-0.1] * 6}, "Joint 2 starts outside"),
        ({"arm": replace(ARM, min_angles_rad=2)}, "Nothing lies within"),
        ({"arm": replace(ARM, max_speeds_rad_s=[1, 1])}, "max_speeds_rad_s has the shape"),
        ({"arm": PlanarArm([1])}, "two links"),
        ({"step_s": 0.1}, "0.025 s or less"),
        ({"duration_s": -1}, "duration_s"),
        ({"scheme": "best"}, "scheme must be"),
    ],
)
def test_bad_input_gets_a_clear_error(changes, message):
    good = {"arm": ARM, "start_angles_rad": START_RAD, "path": EIGHT, "duration_s": 10}
    with pytest.raises(DtndError, match=message):
        track_arm(**good | changes)


def test_a_stretched_arm_is_refused():
    inwards = CubicSpline([0, 1], [(2, 0), (1.9, 0)], bc_type="clamped")
    with pytest.raises(ArmStoppedError, match="fully stretched"):
        track_arm(PlanarArm([1, 1]), [0, 0], inwards, 1)
