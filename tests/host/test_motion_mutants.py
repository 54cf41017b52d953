"""Parts of the planner that can be broken without any other test noticing."""

from dataclasses import replace

import numpy as np
import pytest

from dtnd.planning.motion import plan_route
from dtnd.planning.motion.limits import limits_of
from dtnd.planning.motion.track import Track, local_limits
from dtnd.planning.route import Route
from dtnd.settings import Limits, Machine, Motors, Settings, Tracker
from support.motion_checks import cables_of, from_home, inked

ANCHORS_MM = np.array([(-253.5, 440), (253.5, 440)])
GRAVITY_MM_S2 = 9807


@pytest.mark.parametrize("anchor", [0, 1])
def test_swinging_at_the_speed_allowed_takes_at_most_a_fifth_of_a_cables_pull(anchor):
    settings = Settings(
        motors=Motors(driver="step_dir", steps_per_turn=200, microsteps=1),
        limits=Limits(speed_mm_s=1000, acceleration_mm_s2=10_000),
        tracker=Tracker(tick_us=100),
    )
    area = settings.safe_area
    points = np.random.default_rng(0).uniform(area[:2], area[2:], (200, 2))
    track = Track(cables_of(points, settings), np.array([0, len(points) - 1]))
    speeds_mm_s = local_limits(track, limits_of(settings)).pen_speeds / settings.tick_s

    towards = ANCHORS_MM - points[:, None]
    lengths_mm = np.linalg.norm(towards, axis=2, keepdims=True)
    towards /= lengths_mm
    # Round one anchor, with both winches at a steady rate.
    inward = np.zeros_like(lengths_mm)
    inward[:, anchor, 0] = speeds_mm_s**2 / lengths_mm[:, anchor, 0]
    swing = np.linalg.solve(towards.swapaxes(1, 2), np.linalg.solve(towards, inward))
    at_rest = np.linalg.solve(towards.swapaxes(1, 2), np.array([[0], [GRAVITY_MM_S2]]))
    assert 0.15 < (-swing / at_rest).max() < 0.2001


def test_the_play_is_taken_up_before_the_pen_lands():
    settings = Settings(machine=Machine(backlash_mm=0.5))
    line = np.array([(0.0, -20), (0, -10)])  # the way back from the travel to it
    (motors,) = inked(*from_home(plan_route(Route.from_strokes([line]), settings, {})))
    wound_mm, wanted_mm = (np.ptp(cables_of(way, settings), axis=0) for way in (motors, line))
    assert wound_mm == pytest.approx(wanted_mm, abs=0.02)


def test_layers_past_the_formats_last_number_share_it():
    route = Route.from_strokes([[(0, 0), (2, 0)], [(3, 3), (3, 5)]])
    path = plan_route(replace(route, layer_of=np.array([4094, 9000])), Settings(), {})
    samples = path.samples()
    assert [set(layers) for layers in inked(samples.layer, samples.pen_down)] == [{4094}, {4095}]


def test_the_drawing_speed_holds_the_pen_back_only_while_it_draws():
    settings = Settings(limits=Limits(draw_speed_mm_s=5))
    route = Route.from_strokes([[(40, 0), (50, 0), (50, 10), (60, 20)]])
    points, pen_down = from_home(plan_route(route, settings, {}))
    speeds_mm_s = np.hypot(*(points[10:] - points[:-10]).T) / 0.01
    assert speeds_mm_s[pen_down[10:] & pen_down[:-10]].max() == pytest.approx(5, rel=0.03)
    assert speeds_mm_s.max() > 24
