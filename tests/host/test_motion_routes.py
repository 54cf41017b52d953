"""Planned routes, judged by the samples that the board gets."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest

from dtnd.board.config import board_config
from dtnd.errors import DtndError
from dtnd.planning.motion import plan_route, routes
from dtnd.planning.route import Route
from dtnd.progress import Progress
from dtnd.settings import Limits, Machine, Motors, Pen, Settings, Tracker
from dtnd.simulation.simulate import simulate
from dtnd_firmware.path_header import check_fit
from dtnd_firmware.sampler import END, Sampler
from support.motion_checks import (
    awkward_strokes,
    cables_of,
    from_home,
    gap_mm,
    inked,
    loads,
    through_play,
    worst_gap,
)

KIT = Settings()
BACKLASH = Settings(machine=Machine(backlash_mm=0.5))
MACHINES = {
    "kit": KIT,
    "backlash": BACKLASH,
    "large": Settings(
        machine=Machine(span_mm=2000, home_drop_mm=1300, home_offset_mm=100),
        motors=Motors(driver="step_dir", left_scale=0.98),
        limits=Limits(speed_mm_s=150, acceleration_mm_s2=3000),
    ),
    "short tick": Settings(limits=Limits(speed_mm_s=80), tracker=Tracker(tick_us=100)),
    "long tick": Settings(limits=Limits(tolerance_mm=0.01), tracker=Tracker(tick_us=10_000)),
    "sluggish": Settings(limits=Limits(speed_mm_s=100, acceleration_mm_s2=10)),
    "abrupt": Settings(
        limits=Limits(speed_mm_s=5, acceleration_mm_s2=10_000, tolerance_mm=2),
        pen=Pen(travel_ms=40),
        tracker=Tracker(tick_us=10_000),
    ),
}


def plan(strokes, settings=KIT):
    return plan_route(Route.from_strokes(strokes), settings, {})


def pen_levels(path):
    return np.concatenate([[0], *(block[2] / 2**24 for block in path.raw_blocks())])


def stroke_of(path):
    """The samples of a path's one stroke, from the pen being fully down until it clears."""
    points, pen_down = from_home(path)
    (ink,) = inked(points, pen_down & np.maximum.accumulate(pen_levels(path) == 1))
    return ink


def moving_s(points, tick_s=0.001):
    moving = np.flatnonzero(np.diff(points, axis=0).any(axis=1))
    return (moving[-1] - moving[0] + 1) * tick_s


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("settings", MACHINES.values(), ids=MACHINES)
def test_awkward_strokes_keep_the_limits_the_tolerance_and_the_area(settings, seed, monkeypatch):
    monkeypatch.setattr(routes, "_BATCH_POINTS", 300)
    backlash_mm = settings.machine.backlash_mm
    area = np.array(settings.safe_area) + 2 * backlash_mm * np.array([1, 1, -1, -1])
    route = Route.from_strokes(awkward_strokes(np.random.default_rng(seed), area, 10, 30))
    path = plan_route(route, settings, {})
    points, pen_down = from_home(path)

    speed, acceleration = loads(points, settings)
    assert max(speed, acceleration) < 1.02
    ink = through_play(points, settings, backlash_mm) if backlash_mm else points
    assert worst_gap(route, ink, pen_down, settings) < 0.92
    assert not points[-1].any()
    assert path.extent == (*points.min(axis=0), *points.max(axis=0))
    assert path.header["speed_um_s"] == pytest.approx(
        1000 * speed * settings.cable_speed_mm_s, abs=1.01
    )
    assert path.header["acceleration_um_s2"] == pytest.approx(
        1000 * acceleration * settings.cable_acceleration_mm_s2, abs=1.01
    )
    check_fit(path.header, board_config(settings))


@pytest.mark.parametrize("name", ["kit", "large", "abrupt"])
def test_the_tracker_never_reaches_its_clamp(name):
    hatching = [[(width * (i % 2), i / 100) for i in range(20)] for width in (0.3, 1, 3, 9)]
    assert not simulate(plan(hatching, MACHINES[name]), MACHINES[name]).limited_ticks.any()


@pytest.mark.parametrize("end", [(0.3, 0.1), (40, 0), (-30, 90), (120, -100)])
def test_travel_takes_the_least_time_that_the_busier_cable_needs(end):
    path = plan([[end]])
    points = from_home(path)[0][: pen_levels(path).argmax()]
    distance_mm = abs(np.diff(cables_of(np.array([(0, 0), end]), KIT), axis=0)).max()
    least_s = distance_mm / 24 + 24 / 400 if distance_mm > 1.44 else 2 * (distance_mm / 400) ** 0.5
    assert moving_s(points) == pytest.approx(least_s, abs=0.003)


def test_travel_along_the_edges_stays_in_the_safe_area():
    left, bottom, right, top = KIT.safe_area
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    assert KIT.safe_area.holds(plan([*([corner] for corner in corners), corners]).extent)


def test_a_large_circle_is_drawn_at_full_cable_speed():
    angles = np.linspace(0, 2 * np.pi, 2000)
    circle = 20 * np.column_stack([np.cos(angles), np.sin(angles)])
    cruise_s = abs(np.diff(cables_of(circle, KIT), axis=0)).max(axis=1).sum() / 24
    ink = stroke_of(plan([circle]))
    assert moving_s(ink) == pytest.approx(cruise_s + 24 / 400, rel=0.005)


def test_a_small_circle_is_within_5_percent_of_the_time_optimal_motion():
    # toppra 0.6.10 gives this for the exact circle; tools/bench repeats the comparison.
    toppra_s = 0.9627
    angles = np.linspace(0, 6 * np.pi, 3001)
    ink = stroke_of(plan([np.column_stack([np.cos(angles), np.sin(angles)])]))
    assert moving_s(ink) == pytest.approx(toppra_s, rel=0.05)


def test_corners_are_cut_only_as_far_as_the_tolerance_allows():
    stairs = [(2 * ((i + 1) // 2), 2 * (i // 2)) for i in range(20)]
    times_s = []
    for tolerance_mm in (0.01, 0.05, 0.5):
        ink = stroke_of(plan([stairs], Settings(limits=Limits(tolerance_mm=tolerance_mm))))
        assert 0.5 < gap_mm(np.array(stairs), ink, tolerance_mm / 10) / tolerance_mm < 0.92
        times_s.append(moving_s(ink))
    assert times_s == sorted(times_s, reverse=True)


def test_cables_stay_taut_where_the_motors_could_slacken_them():
    settings = Settings(limits=Limits(speed_mm_s=200, acceleration_mm_s2=10_000))
    area = settings.safe_area
    strokes = awkward_strokes(np.random.default_rng(1), area, 20, 100)
    zigzag = [(area.right_mm - 20 * (i % 2), area.bottom_mm + i) for i in range(10)]
    points, _ = from_home(plan([*strokes, zigzag], settings))
    # Newton: the two pulls, along the cables, carry the weight and give the acceleration.
    force = (points[10:] - 2 * points[5:-5] + points[:-10]) / 0.005**2 / 9807 + (0, 1)
    anchors = np.array([(-253.5, 440), (253.5, 440)])
    towards = anchors - points[5:-5, None]
    towards /= np.linalg.norm(towards, axis=2, keepdims=True)
    pulls = np.linalg.solve(towards.swapaxes(1, 2), force[..., None])
    assert 0 < pulls.min() < settings.limits.min_tension


@pytest.mark.parametrize("travel_ms", [40, 150, 151, 700])
def test_the_servo_overlaps_travel_and_marks_nothing(travel_ms):
    starts = np.cumsum([1 + hop for hop in (0, 0, 0.01, 0.1, 0.5, 1, 2, 5, 40)])
    path = plan([[(x, 5), (x + 1, 5)] for x in starts], Settings(pen=Pen(travel_ms=travel_ms)))
    points, pen_down = from_home(path)
    levels, moved = pen_levels(path), np.append(False, np.diff(points, axis=0).any(axis=1))
    touches, clears = (np.flatnonzero(np.diff(pen_down)) + 1).reshape(-1, 2).T

    for x, touch, clear in zip(starts, touches, clears, strict=True):
        first, last = touch + np.flatnonzero(levels[touch:clear] == 1)[[0, -1]]
        assert np.hypot(*(points[touch : first + 1] - (x, 5)).T).max() < 0.045
        assert np.hypot(*(points[last : clear + 24] - (x + 1, 5)).T).max() < 0.045
        assert not moved[first - 5 : first + 1].any()
    assert (touches[1:] - clears[:-1]).min() >= 43
    # No time is lost: around a long hop, the gondola moves as soon and as late as that allows.
    assert moved[[touches[-1] + 7, last + 7, clears[-1] + 17]].all()
    assert levels[-1] == 0


@pytest.mark.parametrize("settings", MACHINES.values(), ids=MACHINES)
def test_the_ink_is_true_however_late_the_pen_touches_or_clears(settings):
    backlash_mm = settings.machine.backlash_mm
    area = settings.safe_area.inset(2 * backlash_mm)
    route = Route.from_strokes(awkward_strokes(np.random.default_rng(7), area, 20, 10))
    path = plan_route(route, settings, {})
    points, pen_down = from_home(path)
    points = through_play(points, settings, backlash_mm) if backlash_mm else points
    pulse_late = np.convolve(pen_down, np.ones(1 + math.ceil(0.023 / settings.tick_s)))
    for marks in (pen_levels(path) == 1, pulse_late[: len(points)] > 0):
        assert worst_gap(route, points, marks, settings) < 0.92


def test_a_dot_lowers_the_pen_all_the_way_and_stands_still():
    path = plan([[(3, 4)]])
    (ink,) = inked(from_home(path)[0], pen_levels(path) == 1)
    assert abs(ink - (3, 4)).max() < 0.003


def test_layers_and_pauses_reach_the_board():
    route = Route.from_strokes([[(0, 0), (2, 0)], [(2, 0), (2, 2)], [(5, 5)], [(9, 9), (9, 8)]])
    route = replace(route, layer_of=np.array([1, 2, 2, 0]), pause_before=np.array([1, 1, 0, 1]) > 0)
    path = plan_route(route, KIT, {})
    samples = path.samples()
    assert [set(layers) for layers in inked(samples.layer, samples.pen_down)] == [
        {1},
        {2},
        {2},
        {0},
    ]

    file = io.BytesIO(path.data)
    sampler, block = Sampler(file, path.header), np.empty((3, 10_000), np.int32)
    paused_before = []
    while sampler.status() != END:
        sampler.fill(*block, 10_000)
        paused_before.append(sampler.layer())
    assert paused_before[:-1] == [1, 2, 0]


def test_a_layer_begins_only_once_the_pen_has_cleared():
    route = Route.from_strokes([[(0, 0), (5, 0)], [(9, 9), (9, 5)]])
    loose = Settings(limits=Limits(tolerance_mm=0.5))  # so that travel starts early
    samples = plan_route(replace(route, layer_of=np.array([0, 1])), loose, {}).samples()
    assert [set(layers) for layers in inked(samples.layer, samples.pen_down)] == [{0}, {1}]


def test_backlash_compensation_closes_the_gap_of_a_line_drawn_out_and_back():
    line = np.array([(-20, -10), (30, 15), (-20, -10)])
    widths_mm = []
    for settings in (KIT, BACKLASH):
        points, pen_down = from_home(plan([line], settings))
        ink = through_play(points, settings, 0.5)
        widths_mm.append(np.ptp(ink[pen_down] @ (-1, 2)) / math.sqrt(5))
    assert widths_mm[1] < widths_mm[0] / 5
    # The motors are home, and so is the pen: the gears are as they were at the start.
    assert not points[-1].any()
    assert abs(ink[-1]).max() < 0.03


def test_a_drawing_that_backlash_would_push_out_of_the_safe_area_is_refused():
    with pytest.raises(DtndError, match=r"With backlash compensation.*`fit`"):
        plan([[(0, 0), (KIT.safe_area.right_mm, 0)]], BACKLASH)


@pytest.mark.parametrize("x_mm", [900, math.nan, math.inf])
def test_a_route_outside_the_safe_area_is_refused(x_mm):
    with pytest.raises(DtndError, match="safe area"):
        plan([[(0, 0), (x_mm, 0)]])


def test_a_drawing_too_long_for_the_format_is_refused():
    crawling = Settings(limits=Limits(speed_mm_s=1), tracker=Tracker(tick_us=100))
    with pytest.raises(DtndError, match="more than 30 hours"):
        plan([[(-150, 0), (150, 0)] * 1000], crawling)


@pytest.mark.parametrize("settings", [KIT, BACKLASH])
def test_an_empty_route_stays_at_home(settings):
    assert not from_home(plan([], settings))[0].any()


def test_progress_counts_every_stroke_and_the_bytes_repeat(monkeypatch):
    monkeypatch.setattr(routes, "_BATCH_POINTS", 200)
    route = Route.from_strokes(awkward_strokes(np.random.default_rng(0), KIT.safe_area, 30, 30))
    shares = []
    progress = Progress(lambda _, share: shares.append(share))
    assert plan_route(route, KIT, {}, progress).data == plan_route(route, KIT, {}).data
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_samples_have_the_last_word_on_the_limits(monkeypatch):
    limits_of = routes.limits_of
    monkeypatch.setattr(routes, "limits_of", lambda s, derating: limits_of(s, 1.2 * derating))
    assert 0.95 < max(loads(from_home(plan([[(0, 0), (20, 5)]]))[0], KIT)) < 1.02


def test_a_loose_fit_at_a_long_tick_stays_within_the_formats_top_speed():
    settings = Settings(
        machine=Machine(span_mm=930, home_drop_mm=700),
        limits=Limits(speed_mm_s=33, acceleration_mm_s2=700, tolerance_mm=2),
        tracker=Tracker(tick_us=10_000),
    )
    strokes = awkward_strokes(np.random.default_rng(0), settings.safe_area, 300, 100)
    points, _ = from_home(plan(strokes, settings))
    assert 0.44 < abs(np.diff(points, axis=0)).max() < 0.49


@pytest.mark.parametrize("settings", [KIT, BACKLASH], ids=["kit", "backlash"])
def test_a_stroke_that_is_planned_in_pieces_is_drawn_without_a_lift(monkeypatch, settings):
    monkeypatch.setattr(routes, "_LONGEST_STROKE", 70)
    monkeypatch.setattr(routes, "_BATCH_POINTS", 50)
    angles = np.linspace(0, 9, 200)
    spiral = angles[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    route, shares = Route.from_strokes([spiral, [(3, 3)], spiral[::-1] + 5]), []
    progress = Progress(lambda _, share: shares.append(share))
    points, pen_down = from_home(plan_route(route, settings, {}, progress))
    assert len(shares) > 3
    assert shares[-1] == 1
    assert max(loads(points, settings)) < 1.02
    points = through_play(points, settings, settings.machine.backlash_mm)
    assert worst_gap(route, points, pen_down, settings) < 1
