"""Timed samples keep their coordinates and their timing."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from dtnd.drawing.model import TimedPath
from dtnd.errors import DtndError
from dtnd.planning.motion import plan_timed
from dtnd.planning.plan import plan
from dtnd.settings import Limits, Machine, Pen, Settings, Tracker
from support.motion_checks import from_home, gap_mm, inked, loads

KIT = Settings()


def lissajous(times_s):
    return 100 * np.sin(2 * np.pi * np.outer(times_s, (3, 2)) / 100) + (20, -10)


def timed(times_s, points_mm, pen_down=True):
    times_s = np.asarray(times_s, float)
    return TimedPath(
        times_s, np.array(points_mm, float), np.resize(pen_down, len(times_s)), "a.csv"
    )


def drawn(source, settings=KIT):
    points, pen_down = from_home(plan_timed(source, settings, {}))
    assert max(loads(points, settings)) < 1.02
    assert not points[-1].any()
    return inked(points, pen_down)


@pytest.mark.parametrize(
    ("spacing_s", "tick_us"),
    [(0.1, 1000), (0.001, 1000), (0.0003, 1000), (0.1, 100), (0.1, 10_000)],
)
def test_the_papers_curve_is_followed_to_a_micrometre_at_every_tick(spacing_s, tick_us):
    times_s = np.linspace(0, 30, round(30 / spacing_s) + 1)
    source = timed(times_s + 7, lissajous(times_s).round(6))
    (ink,) = drawn(source, Settings(tracker=Tracker(tick_us=tick_us)))
    assert len(ink) == 30_000_000 // tick_us + 1
    assert np.hypot(*(ink - lissajous(np.arange(len(ink)) * tick_us / 1e6)).T).max() < 0.001


@pytest.mark.parametrize("seed", range(8))
def test_uneven_samples_are_joined_by_a_cubic_spline(seed):
    rng = np.random.default_rng(seed)
    times_s = np.append(0, np.cumsum(rng.uniform(0.1, 0.3, rng.integers(1, 40))))
    points_mm = np.cumsum(rng.uniform(-0.6, 0.6, (len(times_s), 2)), axis=0) + rng.uniform(
        -99, 99, 2
    )
    (ink,) = drawn(timed(times_s, points_mm))
    wanted = CubicSpline(times_s, points_mm)(np.arange(len(ink)) / 1000)
    assert np.hypot(*(ink - wanted).T).max() < 0.001


@pytest.mark.parametrize("travel_ms", [40, 150, 151, 900])
def test_the_pen_crosses_half_at_the_samples_where_it_changes(travel_ms):
    rng = np.random.default_rng(travel_ms)
    ticks = np.append(0, np.cumsum(rng.integers(30, 3 * travel_ms, 41)))
    source = timed(ticks / 1000, lissajous(ticks / 4000), [True, False])
    _, pen_down = from_home(plan_timed(source, Settings(pen=Pen(travel_ms=travel_ms)), {}))
    changes = np.flatnonzero(np.diff(pen_down))
    late = (changes - changes[0] - ticks)[:-1]
    # A servo that turns back on its way crosses half an odd number of ticks after it last did.
    assert abs(late).max() <= 1
    assert not late[1:][np.diff(ticks[:-1]) > travel_ms].any()


def test_a_path_at_rest_at_home_is_a_dot():
    (ink,) = drawn(timed([0, 0.5], [(0, 0), (0, 0)]))
    assert len(ink) == 501
    assert not ink.any()


@pytest.mark.parametrize("radius_mm", [0.2, 30], ids=["acceleration", "speed"])
def test_too_fast_a_path_is_refused_with_a_factor_that_just_cures_it(radius_mm):
    times_s = np.linspace(0, 1, 2001)
    angles = times_s * (100 if radius_mm < 1 else 6)
    source = timed(times_s, radius_mm * np.column_stack([np.cos(angles), np.sin(angles)]))
    with pytest.raises(DtndError, match=r"a\.csv is too fast") as refusal:
        drawn(source)
    factor = float(re.search(r"factor of ([\d.]+\d)", str(refusal.value))[1])
    drawn(replace(source, times_s=times_s * factor))
    with pytest.raises(DtndError, match="too fast"):
        drawn(replace(source, times_s=times_s * factor * 0.94))


def test_pen_changes_too_quick_for_the_servo_are_refused():
    times_s = np.arange(20) / 100
    with pytest.raises(DtndError, match=r"too fast for the servo.*factor of 2\.3"):
        drawn(timed(times_s, lissajous(times_s), [True, False]))


def test_a_run_out_that_leaves_the_safe_area_is_refused():
    edge_mm = KIT.safe_area.right_mm
    with pytest.raises(DtndError, match="room to speed up and to stop"):
        drawn(timed([0, 1], [(edge_mm - 20, 0), (edge_mm - 0.1, 0)]))


def test_a_timed_path_keeps_its_coordinates_on_a_machine_with_backlash():
    times_s = np.linspace(0, 20, 2001)
    source = timed(times_s, lissajous(times_s))
    path = plan_timed(source, Settings(machine=Machine(backlash_mm=1)), {})
    for ink in (*inked(*from_home(path)), *path.polylines().strokes):
        assert gap_mm(ink, source.points_mm, 0.02) < 0.02


def test_coarse_rounding_does_not_pass_for_speed():
    times_s = np.arange(5001) / 1000
    (ink,) = drawn(timed(times_s, lissajous(times_s).round(2)))
    assert abs(ink - lissajous(times_s)).max() < 0.01


def test_a_pen_that_waits_between_two_samples_stays_where_it_is():
    (ink,) = drawn(timed([0, 1, 2, 30, 31, 32], [(x, 0) for x in (0, 5, 10, 10, 15, 20)]))
    assert abs(ink[2000:30_000] - (10, 0)).max() < 0.001


def test_the_reported_size_is_that_of_the_spline():
    path = plan(timed([0, 5, 10, 15, 20], [(0, 0), (40, 0), (40, 40), (0, 40), (0, 0)]))
    (ink,) = inked(*from_home(path))
    assert path.notes["width_mm"] == pytest.approx(np.ptp(ink[:, 0]), rel=0.005)
    assert path.notes["pen_down_mm"] == pytest.approx(np.hypot(*np.diff(ink.T)).sum(), rel=0.005)


def test_a_swing_that_would_slacken_a_cable_is_refused():
    strong = Settings(limits=Limits(speed_mm_s=200, acceleration_mm_s2=10_000))
    times_s = np.linspace(0, 0.5, 501)
    source = timed(times_s, np.outer(2 * np.cos(60 * times_s), (1, 0)))
    with pytest.raises(DtndError, match="too fast") as refusal:
        drawn(source, strong)
    # At home, a cable goes slack at a sideways acceleration of g * half the span / drop.
    needed = np.sqrt(2 * 60**2 / (0.9 * 9807 * 253.5 / 440))
    factor = float(re.search(r"factor of ([\d.]+\d)", str(refusal.value))[1])
    assert factor == pytest.approx(needed, abs=0.02)
