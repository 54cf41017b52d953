"""Presses, requests and failures at awkward moments, judged at the pins."""

import errno

import numpy as np
import pytest

from dtnd.settings_file import settings_from
from dtnd.virtual.pins import Player
from dtnd_firmware import job, outcomes, protocol
from support import raw_paths as raw
from support.bench import Bench
from support.measure import assert_same_drawing
from support.rig import BELTS

SHAPES = [*raw.triangle(8, 500), *raw.line(15, 3, 900), raw.LAYER | 1, raw.PAUSE]
SHAPES += [*raw.triangle(20, 1200), *raw.line(-15, -3, 900)]
PATH = raw.path_file(SHAPES)


def cut_short(bench, after_s):
    """The board as it boots after a power cut."""
    images = []
    bench.after(after_s, lambda: images.append(bytes(bench.flash.buffer)))
    bench.run()
    return Bench(image=images[0])


def test_holding_the_button_to_halt_a_jog_does_not_make_that_place_home():
    bench = cut_short(Bench(PATH).press(), 1)
    bench.request("reel 0 9000").press(2.1, after_s=1).run()
    assert 0 < bench.recording().left.net < 9000
    assert bench.ask()["state"] == protocol.INTERRUPTED


def test_a_stop_that_overtakes_a_waiting_action_still_returns_home():
    bench = Bench(PATH).press().run()
    assert bench.recording().left.net
    # The button's release and the request are seen in the same poll.
    bench.press(0.1).request("stop", 0.125).run()
    assert bench.replies[-1]["state"] == protocol.STOPPING
    assert (bench.recording().left.net, bench.recording().right.net) == (0, 0)


def test_a_press_that_began_while_the_host_listened_starts_nothing():
    bench = Bench(PATH).request("listen 1").press(0.5, after_s=0.8).run()
    assert bench.edges == []


def test_a_press_pauses_even_while_the_host_listens():
    bench = Bench(PATH).press().request("listen 60", 0.3).press(after_s=0.5).run()
    assert bench.ask()["outcome"] == outcomes.PAUSED


def belts(**sections):
    settings = settings_from({**BELTS, **sections})
    tick_us = settings.tracker.tick_us
    servo = raw.COAST | settings.pen.travel_ms * 1000 // tick_us
    speed_mm_s = min(140, 50_000_000 / tick_us / 1000)
    ticks = 3_000_000 // tick_us
    there, back = (raw.line(0, side * 3 * speed_mm_s, ticks, ticks // 10) for side in (1, -1))
    words = [raw.PEN_DOWN, servo, *there, raw.PEN_UP, servo, *back]
    return Bench(raw.path_file(words, settings), settings)


def test_a_pause_as_the_pen_comes_down_again_does_not_jerk_the_motors():
    bench = belts(pen={"travel_ms": 700}).press().press(after_s=2).run()
    steps_us = bench.recording().left.time_us
    cruise_us = np.median(np.diff(steps_us))
    bench.request("resume").request("pause", 0.4).run()
    again_us = bench.recording().left.time_us[len(steps_us) :]
    assert np.diff(again_us).min(initial=np.inf) > 10 * cruise_us


@pytest.mark.parametrize("tick_us", [1000, 5000])
def test_short_blocks_brake_and_resume_as_gently_as_long_ones(tick_us, monkeypatch):
    """The polled output's blocks last 16 ms."""
    gaps_us = []
    for block_us in (128_000, 16_000):
        monkeypatch.setattr(Player, "block_us", block_us)
        limits = {"speed_mm_s": 150_000 / tick_us, "acceleration_mm_s2": 1_000_000 / tick_us}
        bench = belts(tracker={"tick_us": tick_us}, limits=limits)
        paused = len(bench.press().press(after_s=1).run().recording().left.time_us)
        resumed_us = bench.press().run().recording().left.time_us[paused:]
        gaps_us.append(resumed_us[1] - resumed_us[0])
    assert gaps_us[1] == pytest.approx(gaps_us[0], rel=0.05)


@pytest.mark.parametrize("rides_flash_writes", [True, False])
def test_a_checkpoint_that_cannot_be_written_does_not_cost_the_drawing(
    rides_flash_writes, monkeypatch
):
    monkeypatch.setattr(job, "_CHECKPOINT_US", 1_000_000)
    path = raw.path_file(raw.triangle(20, 1200) * 2)
    bench, refused = Bench(path, rides_flash_writes=rides_flash_writes), []
    open_file = bench.open

    def open_on_a_full_flash(name, mode):
        if mode != "rb" and 1e6 < bench.now_us < 8e6:
            refused.append(name)
            raise OSError(errno.ENOSPC, "full")
        return open_file(name, mode)

    bench.open = open_on_a_full_flash
    assert bench.press().run().ask()["outcome"] == outcomes.FINISHED
    assert 0 < refused.count(protocol.STATE_FILE) < 10
    assert_same_drawing(bench.recording(), Bench(path).press().run().recording())


def test_after_a_crash_in_motion_the_led_asks_for_homing_as_after_a_power_cut():
    def lit_s(bench):
        del bench.led[:]
        bench.run(idle_s=8)
        return {round(gap_us / 1e6, 1) for gap_us in np.diff([at for at, _ in bench.led])}

    crashed = Bench(PATH).press()
    crashed.after(1, lambda: setattr(crashed.app.plotter._job, "observer", lambda *_: 1 / 0))
    assert crashed.run().ask()["outcome"] == outcomes.CRASHED
    assert lit_s(crashed) == lit_s(cut_short(Bench(PATH).press(), 1))


def test_one_long_stroke_survives_a_pause_every_second():
    path = raw.path_file(raw.stroke(*[raw.line(x, 0, 3500) for x in (60, -60)] * 2))
    bench, pauses = Bench(path), -1
    while bench.ask()["outcome"] != outcomes.FINISHED:
        bench.request("resume" if pauses >= 0 else "draw").request("pause", 0.5).run()
        pauses += 1
    assert pauses > 12
    assert_same_drawing(bench.recording(), Bench(path).press().run().recording())
    assert bench.log().time_s[-1] == pytest.approx(4 * 3.58 + 0.3)
