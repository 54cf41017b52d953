"""The firmware's behaviour as an owner meets it, in CPython."""

import itertools
import struct
import zlib

import numpy as np
import pytest

from dtnd.emulator.decode import pulses
from dtnd.settings_file import settings_from
from dtnd_firmware import outcomes, protocol, self_test, tracker
from support import raw_paths as raw
from support.bench import Bench
from support.measure import assert_same_drawing
from support.rig import BELTS, SERVO

TRIANGLE = raw.triangle(60, 3500)  # 11 s
PATH = raw.path_file(TRIANGLE)
LONG_STROKE = raw.stroke(*[raw.line(60 * side, 0, 3500) for side in (1, -1)] * 9)  # 65 s


@pytest.fixture(scope="module")
def unbroken():
    return Bench(PATH).press().run().recording()


def blinks(bench):
    """How many times the LED flashes between its long gaps."""
    del bench.led[:]
    bench.run(idle_s=10)
    lit_us = np.array([time_us for time_us, on in bench.led if on])
    (gaps,) = np.nonzero(np.diff(lit_us) > 1e6)
    return gaps[1] - gaps[0]


def test_a_press_draws_the_path_and_ends_at_home_released(unbroken):
    (stroke,) = unbroken.strokes
    assert np.allclose([stroke.min(axis=0), stroke.max(axis=0)], [[1, 1], [61, 61]], atol=0.08)
    assert (unbroken.left.net, unbroken.right.net) == (0, 0)
    assert unbroken.left.released
    assert unbroken.right.released
    assert not unbroken.pen_down[-1]


def test_nothing_moves_at_power_on_even_with_the_button_held():
    bench = Bench(PATH)
    bench.button_down = True
    bench.app = type(bench.app)(bench)
    bench.after(3, lambda: setattr(bench, "button_down", False))
    assert bench.run().edges == []


def test_a_glitch_is_no_press_and_a_bouncing_press_is_one(unbroken):
    assert Bench(PATH).press(0.004).run().edges == []
    bench = Bench(PATH)
    for start_s, held_s in ((0, 0.011), (0.021, 0.1), (0.131, 0.01)):
        bench.press(held_s, start_s)
    assert bench.run().ask()["presses"] == "1"
    assert_same_drawing(bench.recording(), unbroken)


def test_the_servo_is_eased():
    _, widths = pulses(Bench(PATH).press().run().edges, SERVO)
    moves = np.diff(widths)
    lowering = -moves[moves < 0]
    assert (widths.max(), widths.min()) == (1600, 1148)
    assert lowering.max() > 2.5 * max(lowering[0], lowering[-1])


@pytest.mark.parametrize("reboot", [False, True])
@pytest.mark.parametrize("after_s", [0.12, 0.3, 2.0, 5.5, 9.0])
def test_a_pause_changes_no_step_and_no_ink(unbroken, after_s, reboot):
    first = Bench(PATH).press().press(after_s=after_s + 0.05).run()
    assert first.ask()["state"] == protocol.PAUSED
    assert not first.recording().pen_down[-1]
    second = first.reboot(now_us=first.now_us) if reboot else first
    second.edges = first.edges
    assert second.press().run().ask()["outcome"] == outcomes.FINISHED
    assert_same_drawing(second.recording(), unbroken)
    assert second.log().time_s[-1] == pytest.approx(raw.count_ticks(TRIANGLE) / 1000)


@pytest.mark.parametrize("after_s", [2.0, 2.2, 2.4, 2.6, 2.8])
def test_braking_and_resuming_keep_the_acceleration_limit(after_s):
    settings = settings_from(
        {"motors": {"steps_per_turn": 8192}, "limits": {"acceleration_mm_s2": 50}}
    )
    # Always speeding up or slowing down at the limit, which leaves a pause the least room.
    words = [*raw.line(0, 13.2, 480, 480), *raw.line(0, -13.2, 480, 480)] * 4
    bench = Bench(raw.path_file(words, settings), settings)
    left = bench.press().press(after_s=after_s).run().press().run().recording().left
    length_mm = left.count_at(np.arange(0, bench.now_us, 1e5)) * settings.step_mm[0]
    rounding = 2 * settings.step_mm[0] / 0.1**2
    assert 48 < np.abs(np.diff(length_mm, 2)).max() / 0.1**2 < 50 * 1.02 + rounding


def test_the_led_answers_a_pause_at_once_and_the_motors_within_a_second_and_a_half():
    bench = Bench(raw.path_file(LONG_STROKE))
    # At 21 s the queue is at its longest, ahead of a checkpoint.
    for after_s in (3, 20.2):
        pressed_us = bench.now_us + after_s * 1e6
        bench.press().press(after_s=after_s).request("status", after_s + 0.05).run()
        assert bench.replies[-1]["state"] == protocol.PAUSING
        assert bench.recording().left.time_us[-1] < pressed_us + 1.5e6 + 0.15e6


def test_a_long_press_stops_and_returns_home():
    bench = Bench(PATH).press().press(2.1, after_s=4).run()
    recording = bench.recording()
    assert (recording.left.net, recording.right.net, len(recording.strokes)) == (0, 0, 1)
    assert (bench.ask()["state"], bench.log().outcome) == (protocol.READY, outcomes.STOPPED)


def test_a_pen_change_waits_for_a_press():
    words = [*raw.triangle(), raw.LAYER | 1, raw.PAUSE, *raw.triangle(2)]
    bench = Bench(raw.path_file(words)).press().run(idle_s=5)
    status = bench.ask()
    assert (status["state"], status["outcome"], status["layer"]) == ("paused", "pen-change", "1")
    assert len(bench.recording().strokes) == 1
    assert len(bench.press().run().recording().strokes) == 2


def test_ctrl_c_leaves_the_job_resumable_and_the_rest_of_the_input_to_the_repl(unbroken):
    bench = Bench(PATH).press().send(b"\r\x03\r\x01", after_s=3)
    bench.app.run()
    assert bytes(bench.incoming) == b"\r\x01"
    again = bench.reboot(now_us=bench.now_us)
    assert again.ask()["outcome"] == outcomes.CTRL_C
    again.edges = bench.edges
    assert_same_drawing(again.press().run().recording(), unbroken)


def test_another_drawing_starts_from_where_the_last_one_paused():
    first = Bench(PATH).press().press(after_s=4).run()
    second = first.reboot(path=raw.path_file(raw.triangle(2)), now_us=first.now_us)
    assert second.ask("resume")["result"] == protocol.NO_JOB
    second.edges = first.edges
    recording = second.press().run().recording()
    assert np.allclose(recording.strokes[-1].max(axis=0), [3, 3], atol=0.08)
    assert (recording.left.net, recording.right.net) == (0, 0)


def test_declaring_home_moves_no_rotor_even_after_a_restart():
    first = Bench(PATH)
    first.ask("move 1003 -205 100")
    first.ask("home")
    bench = first.reboot(now_us=first.now_us)
    bench.edges = first.edges
    assert bench.ask()["left_steps"] == "0"
    recording = bench.press().run().recording()  # a skipped phase would raise
    assert (recording.left.net, recording.right.net) == (1003, -205)


@pytest.mark.parametrize("percent", [10, 100, 200])
def test_a_move_runs_at_the_speed_asked(percent):
    bench = Bench()
    bench.ask(f"move 400 -1500 {percent}")
    right = bench.recording().right
    assert right.net == -1500
    assert 1e6 / np.median(np.diff(right.time_us)) == pytest.approx(8.94 * percent, rel=0.01)


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]


REFUSED = {
    "missing": (None, outcomes.NO_PATH),
    "empty": (b"", outcomes.TRUNCATED),
    "svg": (b"<svg/>" * 50, outcomes.NOT_A_PATH),
    "truncated": (PATH[:-2], outcomes.TRUNCATED),
    "padded": (PATH + b"\0\0", outcomes.CORRUPT),
    "flipped": (flip(PATH, len(PATH) - 9), outcomes.CORRUPT),
    "too new": (raw.path_file(TRIANGLE, version=3), outcomes.TOO_NEW),
    "too wide": (raw.path_file(TRIANGLE, right_q16=191 << 16), outcomes.OUTSIDE_AREA),
    "too low": (raw.path_file(TRIANGLE, bottom_q16=-230 << 16), outcomes.OUTSIDE_AREA),
    "too fast": (raw.path_file(TRIANGLE, speed_um_s=24_500), outcomes.TOO_FAST),
    "too abrupt": (raw.path_file(TRIANGLE, acceleration_um_s2=409_000), outcomes.TOO_FAST),
    "hasty servo": (raw.path_file(TRIANGLE, pen_ticks=149), outcomes.TOO_FAST),
    "other wall": (raw.path_file(TRIANGLE, span_q16=508 << 16), outcomes.OTHER_SETTINGS),
    "other tick": (raw.path_file(TRIANGLE, tick_us=500), outcomes.OTHER_SETTINGS),
}


@pytest.mark.parametrize(("path", "outcome"), REFUSED.values(), ids=REFUSED)
def test_a_bad_path_moves_nothing_and_says_why(path, outcome):
    bench = Bench(path).press().run()
    assert bench.edges == []
    assert blinks(bench) == outcomes.BLINKS[outcome]
    assert bench.reboot().ask()["outcome"] == bench.log().outcome == outcome


def test_a_refusal_keeps_the_last_log():
    done = Bench(PATH).press().run()
    log = done.reboot(path=b"junk" * 50).press().run().log()
    assert np.array_equal(log.x_mm, done.log().x_mm)
    assert [event.outcome for event in log.events] == [outcomes.FINISHED, outcomes.NOT_A_PATH]


def test_a_full_flash_is_refused_with_the_cause():
    bench = Bench(PATH, blocks=32, files={"photo.jpg": bytes(27 * 4096)}).press().run()
    assert (bench.edges, bench.ask()["outcome"]) == ([], outcomes.FLASH_FULL)


def test_the_log_is_thinned_to_fit_a_crowded_flash():
    bench = Bench(raw.path_file(LONG_STROKE), blocks=32, files={"other": bytes(19 * 4096)})
    log = bench.press().run().log()
    assert log.outcome == outcomes.FINISHED
    assert 100 < len(log.time_s) < 600


@pytest.mark.parametrize("settings", [b"", b"{", b"[]", b'{"version": 2}', b'{"version": 1}'])
def test_bad_settings_are_reported(settings):
    bench = Bench(PATH, files={protocol.CONFIG_FILE: settings}).press().run()
    reply = bench.ask("draw")
    assert (reply["result"], reply["outcome"]) == (protocol.UNUSABLE, outcomes.BAD_SETTINGS)


def test_wrong_arithmetic_fails_the_self_test(monkeypatch):
    bench = Bench(PATH)
    assert self_test.passes(), f"a kernel changed; the answer is now {self_test.answer():#x}"
    monkeypatch.setattr(tracker, "_track", lambda *arguments: 0)
    bench.app = type(bench.app)(bench)
    assert (bench.press().run().ask()["outcome"], bench.edges) == (outcomes.SELF_TEST, [])


def test_an_exception_stops_the_motors_lifts_the_pen_and_is_recorded():
    bench = Bench(PATH)

    def fail(block, count):
        raise ValueError("gremlins")

    bench.after(4, lambda: setattr(bench.app.plotter._job, "observer", fail))
    failed_us = bench.now_us + 4e6
    recording = bench.press().run().recording()
    assert len(recording.strokes) == 1
    assert not recording.pen_down[-1]
    assert recording.left.time_us[-1] < failed_us + 0.15e6
    assert bench.log().events[-1][::2] == (outcomes.CRASHED, "ValueError('gremlins')")
    assert bench.ask("resume")["result"] == protocol.NOT_HOMED


def test_a_header_that_understates_the_extent_cannot_lead_the_pen_out():
    bench = Bench(raw.path_file(TRIANGLE, right_q16=30 << 16)).press().run()
    assert bench.recording().points_mm[:, 0].max() < 30
    assert bench.ask()["outcome"] == outcomes.CORRUPT


def test_a_header_that_understates_the_speed_cannot_hurry_a_motor():
    words = [*raw.line(0, 20, 350), raw.COAST | 500, *raw.line(0, -20, 350), raw.COAST | 500]
    bench = Bench(raw.path_file(words)).press().run()
    left = bench.recording().left
    assert np.diff(left.time_us).min() >= 1e6 / (894.1 * 1.1)
    assert (left.net, bench.log().limited_ticks.sum() > 300) == (0, True)


def test_the_slowest_flash_leaves_the_steps_on_time():
    quick, slow = (
        Bench(raw.path_file(LONG_STROKE), erase_ms=erase_ms).press().run() for erase_ms in (0, 400)
    )
    assert len(slow.flash.erases) > 15
    assert np.array_equal(*(np.diff(bench.recording().left.time_us) for bench in (quick, slow)))


def test_an_underrun_is_counted_and_costs_no_step(unbroken):
    bench = Bench(PATH)
    bench.after(5, lambda: bench.pass_us(2_000_000))
    assert bench.press().run().ask()["underruns"] == "1"
    assert bench.log().underruns.sum() == 1
    assert_same_drawing(bench.recording(), unbroken)


def test_a_board_that_stalls_on_flash_writes_only_at_rest_with_the_pen_up():
    words = raw.triangle(20, 1200) * 11
    bench = Bench(raw.path_file(words), rides_flash_writes=False)
    writes_us = []
    bench.flash.on_write = lambda *_: writes_us.append((bench.now_us, bench.output.channels))
    recording = bench.press().run().recording()
    assert not any(playing for _, playing in writes_us)
    midway_us = [t for t, _ in writes_us if 0 < t - recording.time_us[1] < 45e6]
    assert len(midway_us) > 10
    assert_same_drawing(recording, Bench(raw.path_file(words)).press().run().recording())


def test_a_board_that_stalls_on_collections_brakes_before_requests_fill_its_heap():
    bench, starts_us, least = Bench(raw.path_file(LONG_STROKE), rides_flash_writes=False), [], [0]
    output, start = bench.output, bench.output.start

    def start_and_collect(channels):
        starts_us.append(bench.now_us)
        least.append(min(output.spare_bytes, 0))
        output.spare_bytes = 7000
        start(channels)

    output.start = start_and_collect
    for number in range(80):
        bench.request("status", after_s=1 + number / 4)
    recording = bench.press().run().recording()
    assert sum(time_us < 22e6 for time_us in starts_us) >= 5
    assert min(least) > -7000
    assert bench.log().underruns.sum() == 0
    assert_same_drawing(recording, Bench(raw.path_file(LONG_STROKE)).press().run().recording())


def test_a_full_log_buffer_lengthens_a_window_and_keeps_the_peaks():
    stalling, riding = (
        Bench(raw.path_file(LONG_STROKE), rides_flash_writes=rides).press().run().log()
        for rides in (False, True)
    )
    assert np.diff(stalling.time_s).max() > 10
    assert stalling.time_s[-1] == riding.time_s[-1]
    assert stalling.rounding_error_mm.max() == riding.rounding_error_mm.max()


def test_fast_belts_are_checkpointed_in_one_long_stroke():
    settings = settings_from(BELTS)
    lines = [raw.line(0, 60 * side, 1000, 200) for side in (1, -1)] * 11
    bench = Bench(raw.path_file(raw.stroke(*lines), settings), settings, erase_ms=400)
    bench.press().after(26, lambda: setattr(bench, "cut", bytes(bench.flash.buffer)))
    assert (bench.run().recording().left.net, bench.ask()["underruns"]) == (0, "0")
    assert int(Bench(image=bench.cut).ask()["tick"]) >= 20_000


def test_the_clock_may_wrap_in_a_press_or_a_drawing(unbroken):
    for before_s in (0.3, 5):
        bench = Bench(PATH, now_us=0)
        bench.now_us = 2**30 * 1000 - int(before_s * 1e6)
        assert_same_drawing(bench.press(0.5).run().recording(), unbroken)


def test_a_repeated_request_is_answered_but_not_obeyed_twice():
    bench = Bench(raw.path_file(raw.triangle()))
    bench.send(b"#dtnd 7 draw\r").send(b"#dtnd 7 draw\r", 0.5).run().send(b"#dtnd 7 draw\r").run()
    assert [reply["result"] for reply in bench.replies] == [protocol.OK] * 3
    assert len(bench.recording().strokes) == 1


def test_presses_are_only_counted_while_the_host_listens():
    bench = Bench(PATH)
    bench.ask("listen 2")
    assert (bench.press().run().ask()["presses"], bench.edges) == ("1", [])
    assert bench.press(after_s=2).run().edges


def test_noise_and_bad_requests_move_nothing():
    random = np.random.default_rng(1)
    words = [b"#dtnd", b"1", b"move", b"pen", b"-1", b"9" * 30, b"nan", b"\xff", b"", b"1e3", b"#"]
    bench = Bench(PATH)
    for _ in range(400):
        bench.send(random.bytes(40).replace(b"\x03", b""))
        bench.send(b"#dtnd 1 " + b" ".join(random.choice(words, 3)) + b"\r")
    bench.run(idle_s=15)
    assert {reply["result"] for reply in bench.replies} == {protocol.BAD_REQUEST}
    assert (bench.ask()["state"], bench.edges) == (protocol.READY, [])


def test_a_damaged_checkpoint_asks_for_homing_and_moves_nothing():
    good = Bench(PATH).press().press(after_s=3).run().read(protocol.STATE_FILE)
    flipped = (flip(good, at) for at in range(0, len(good), 7))
    newer = good[:8] + struct.pack("<I", 3) + good[12:-4]
    newer += struct.pack("<I", zlib.crc32(newer))
    for state in itertools.chain(flipped, (good[:20], good[:-1], good * 3, newer)):
        bench = Bench(PATH, files={protocol.STATE_FILE: state}, blocks=16)
        assert (bench.ask("draw")["result"], bench.edges) == (protocol.NOT_HOMED, [])
