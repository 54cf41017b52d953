import numpy as np
import pytest

from dtnd.errors import DtndError
from dtnd.geometry import Area, Geometry
from dtnd.machine.stability import is_stable
from dtnd.methods.stability_map import decay_rates
from dtnd.methods.tracking import track_plotter
from dtnd.methods.tracking.baselines import track_exactly, track_id_dtrnn
from dtnd.methods.tracking_limits import PlotterLimits

KIT = Geometry(-253.5, 253.5, 440.0)


def lissajous(tick_s, duration_s=100):
    times = np.arange(round(duration_s / tick_s) + 1) * tick_s
    return 100 * np.sin(2 * np.pi * np.outer(times, [3, 2]) / 100)


@pytest.mark.parametrize(
    ("tick_s", "peak", "settled", "at_15_s", "lengths"),
    [
        (0.1, 0.9066, 3.833e-2, 2.115e-2, (447.03780394, 410.51123157)),
        (0.01, 0.2130, 3.825e-4, 2.071e-4, (447.03076573, 410.49029788)),
        (0.001, 0.02252, 3.824e-6, 2.067e-6, (447.03069118, 410.49009324)),
    ],
)
def test_tracker_gives_the_reference_values(tick_s, peak, settled, at_15_s, lengths):
    result = track_plotter(lissajous(tick_s), KIT, tick_s)
    errors, row = np.hypot(*result.errors_mm.T), round(15 / tick_s)
    assert (errors.max(), errors[row:].max(), errors[row]) == pytest.approx(
        (peak, settled, at_15_s), rel=3e-4
    )
    assert result.lengths_mm[row] == pytest.approx(lengths, abs=1e-8)


def test_tracker_is_the_nine_steps_as_printed():
    tick_s, gamma, lam = 0.01, 8.0, 3.0
    targets = np.cumsum(np.random.default_rng(1).normal(0, 0.05, (300, 2)), axis=0)
    anchors = np.array([[-253.5, 440], [253.5, 440]])
    pen, rates, total, last = targets[0], np.zeros(2), np.zeros(2), None
    lengths = [np.linalg.norm(pen - anchors, axis=1)]
    for target in targets[1:]:
        jacobian = np.linalg.inv((pen - anchors) / lengths[-1][:, None])
        h, q = jacobian.T @ jacobian, jacobian.T @ (target - pen) / tick_s
        last_h, last_q = last or (h, q)
        residual = h @ rates - q
        total += residual
        change = -(h - last_h) @ rates + q - last_q - tick_s * (gamma * residual + lam * total)
        rates, last = rates + np.linalg.pinv(h) @ change, (h, q)
        lengths.append(lengths[-1] + tick_s * rates)
        pen = np.array(KIT.position(*lengths[-1]))
    result = track_plotter(targets, KIT, tick_s, gamma, lam)
    assert result.lengths_mm == pytest.approx(np.array(lengths), abs=1e-9)


def test_a_constant_disturbance_is_rejected_but_exact_kinematics_keeps_it():
    targets, push = np.zeros((1500, 2)), np.full((1500, 2), 2.0)
    assert track_plotter(targets, KIT, 0.01, disturbance_mm_s=push).distances_mm[-1] < 1e-9
    assert track_exactly(targets, KIT, 0.01, push).distances_mm[-1] > 0.02
    assert track_plotter(targets, KIT, 0.01, slip_mm_s=push).distances_mm[-1] > 0.02


def test_the_reconstructed_rival_shrinks_an_error_by_its_decay():
    push = np.zeros((8, 2))
    push[1] = 1, -2
    errors = track_id_dtrnn(np.zeros((8, 2)), KIT, 0.01, 0.6, push).errors_mm
    assert errors[2:] == pytest.approx(0.6 * errors[1:-1], rel=1e-3)


def test_every_limit_is_reached_and_kept():
    limits = PlotterLimits(20, (405, 610), Area(-80, -90, 80, 90), (0.42, 0.72))
    result = track_plotter(lissajous(0.02), KIT, 0.02, limits=limits)
    x, y = result.positions_mm.T
    for values, lower, upper in [
        (result.lengths_mm, 405, 610),
        (x, -80, 80),
        (y, -90, 90),
        (np.array(KIT.tensions(x, y)), 0.42, 0.72),
    ]:
        assert lower - 1e-9 <= values.min() < lower + 1e-3 * (upper - lower)
        assert upper - 1e-3 * (upper - lower) < values.max() <= upper + 1e-9
    assert np.abs(np.diff(result.lengths_mm, axis=0)).max() / 0.02 == pytest.approx(20, abs=1e-9)
    assert result.distances_mm[round(54 / 0.02)] < 1e-2  # free again, near home


@pytest.mark.parametrize("jump_mm", [1, 5, 40])
def test_a_jump_of_any_size_overshoots_by_under_three_ticks_of_travel(jump_mm):
    targets = np.zeros((3500, 2))
    targets[10:, 0] = jump_mm
    result = track_plotter(targets, KIT, 0.001, limits=PlotterLimits(24))
    assert np.abs(np.diff(result.lengths_mm, axis=0)).max() <= 0.024 + 1e-12
    assert result.positions_mm[:, 0].max() < jump_mm + 3 * 0.024
    assert result.distances_mm[-1] < 1e-4


@pytest.mark.parametrize("phase", [0, np.pi / 2], ids=["touching", "starting on it"])
def test_regularisation_frees_the_pen_from_the_anchors_line(phase):
    drops = 20 * np.cos(np.linspace(phase, np.pi, 3000)) ** 2
    targets = np.column_stack([np.full(3000, 30.0), 440 - drops])
    limits = PlotterLimits(24)
    assert track_plotter(targets, KIT, 0.001, limits=limits).distances_mm[-1] > 19
    freed = track_plotter(targets, KIT, 0.001, limits=limits, regularisation=0.002)
    assert freed.distances_mm.max() < 0.3
    assert freed.distances_mm[-1] < 1e-3


def test_the_stability_map_and_the_settings_check_agree_with_the_roots():
    random = np.random.default_rng(2)
    gammas, lams, ticks = 10 ** random.uniform([-1, -1, -3], [3, 3, -0.5], (500, 3)).T
    rates = decay_rates(gammas, lams, ticks)
    for gamma, lam, tick, rate in zip(gammas, lams, ticks, rates, strict=True):
        feedback = np.polymul([(gamma + lam) * tick, -gamma * tick], [2, -1])
        radius = np.abs(np.roots(np.polyadd([1, -2, 1, 0], feedback))).max()
        assert is_stable(gamma, lam, tick) == (radius < 1)
        assert np.exp(-rate * tick) == pytest.approx(radius)
    assert 100 < np.count_nonzero(rates > 0) < 400


def test_the_map_predicts_how_fast_the_real_loop_settles():
    targets = np.zeros((900, 2))
    targets[1:, 0] = 0.01
    errors = track_plotter(targets, KIT, 0.01).distances_mm
    measured = np.log(errors[100:200].max() / errors[600:700].max()) / 5
    assert measured == pytest.approx(decay_rates(5, 1, 0.01), rel=0.05)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"targets_mm": [[0, 0], [0, 441]]}, "Target 1, .* is unreachable"),
        ({"targets_mm": [[253.5, 440]]}, "Target 0, .* is unreachable"),
        ({"targets_mm": [[0, 0], [np.nan, 0]]}, r"targets_mm\[1, 0\] is nan"),
        ({"targets_mm": np.zeros((4, 3))}, r"shape \(4, 3\)"),
        ({"targets_mm": [[0, 0], [1]]}, "rectangular"),
        ({"targets_mm": np.zeros((0, 2))}, "empty"),
        ({"tick_s": 0.13}, "unstable"),
        ({"tick_s": np.nan}, "tick_s"),
        ({"disturbance_mm_s": np.zeros((2, 2))}, "disturbance_mm_s has the shape"),
        ({"limits": PlotterLimits(0)}, "cable_rate_mm_s"),
        ({"limits": PlotterLimits(24, length_mm=(600, 400))}, "Nothing lies within"),
        ({"limits": PlotterLimits(24, tension=(0.9, 2))}, "left tension is 0.57"),
    ],
)
def test_bad_input_gets_a_clear_error(changes, message):
    with pytest.raises(DtndError, match=message):
        track_plotter(**{"targets_mm": np.zeros((3, 2)), "geometry": KIT, "tick_s": 0.01} | changes)
