"""The place is known or it is not, and a move stays inside the safe area. In CPython."""

import errno
import itertools
from pathlib import Path

import numpy as np
import pytest

from dtnd.settings import Motors, Settings
from dtnd.settings_file import load_settings, settings_from
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.bench import Bench
from support.measure import assert_same_drawing
from support.rig import BELTS

PATH = raw.path_file(raw.triangle(60, 3500))
TICKS = "11400"
KIT = Settings()
INVERTED = settings_from({"motors": {"invert_left": not Motors().invert_left}})


def steps_at(x_mm, y_mm):
    return "{} {}".format(*(round(steps) for steps in KIT.steps_at(x_mm, y_mm)))


def cut(bench, after_s):
    bench.after(after_s, bench.power_cycle).run()
    bench.edges = []
    return bench


@pytest.fixture
def lost():
    return cut(Bench(PATH).press(), 3)


@pytest.mark.parametrize(
    "presses_s",
    [(0,), (0, 0.3), (0, 1.2, 2.4), (0, 0.3, 2.5, 2.8), (0, 3, 6, 9)],
)
def test_after_a_power_cut_ordinary_presses_move_nothing_and_set_no_home(lost, presses_s):
    for after_s in presses_s:
        lost.press(after_s=after_s)
    status = lost.run(idle_s=3).ask()
    assert (status["state"], status["ticks"], lost.edges) == (protocol.INTERRUPTED, TICKS, [])


@pytest.mark.parametrize(
    "presses_s", [(0, 0.3, 0.6), (0, 0.95, 1.9), (0, 1.5, 2.4, 3), (0, 0.2, 0.4, 0.8, 1.2)]
)
def test_three_presses_in_two_seconds_say_home_and_move_nothing(lost, presses_s):
    for after_s in presses_s:
        lost.press(after_s=after_s)
    status = lost.run(idle_s=3).ask()
    assert (status["state"], status["left_steps"], lost.edges) == (protocol.PAUSED, "0", [])
    assert lost.press().run().ask()["outcome"] == outcomes.FINISHED


def test_a_hold_drops_the_job_but_sets_no_home(lost):
    status = lost.press(2).run(idle_s=3).reboot().ask()
    assert (status["state"], status["ticks"], lost.edges) == (protocol.INTERRUPTED, "0", [])


def test_a_cut_on_the_way_home_from_a_stop_does_not_bring_the_job_back():
    bench = cut(Bench(PATH).press().request("stop", 3), 4.5)
    status = bench.press().run(idle_s=3).ask()
    assert (status["homed"], status["ticks"], bench.edges) == ("0", "0", [])


def test_while_the_place_is_unknown_only_one_cord_moves_and_slowly(lost):
    for request in ("move 0 0 100", "move 0 0 10 1", "via 0 0 0", "draw", "resume", "resume 9"):
        assert lost.ask(request)["result"] == protocol.NOT_HOMED
    assert (lost.ask("stop")["result"], lost.ask("pen-up")["result"]) == (protocol.OK,) * 2
    assert {edge.pin for edge in lost.edges} == {15}
    lost.ask("reel 1 -300")
    recording = lost.recording()
    assert (len(recording.left.count), recording.right.net, lost.ask()["homed"]) == (0, -300, "0")
    assert np.diff(recording.right.time_us).min() > 0.98 * 2e6 / 894.1


def test_a_repeated_request_is_obeyed_once_whatever_other_hosts_ask_meanwhile():
    bench = Bench()
    lines = ["500123 reel 0 40", *(f"{7000 + n} hold" for n in range(30)), "91000 pen-up"]
    for line in (*lines, lines[0], "1 reel 1 5", "2 reel 1 5", "1 reel 1 5"):
        assert bench.send(f"#dtnd {line}\r".encode()).run().replies[-1]["result"] == protocol.OK
    assert bench.true_steps == (40, 15)


def test_a_host_can_say_that_steps_were_lost():
    bench = Bench(PATH).press().press(after_s=2).run()
    bench.ask("lose-place")
    status = bench.reboot().ask()
    assert (status["state"], status["ticks"]) == (protocol.INTERRUPTED, TICKS)


@pytest.mark.parametrize("by_mpremote", [False, True])
def test_a_new_spool_diameter_keeps_the_count_and_so_the_safe_area(by_mpremote):
    bench, wider = Bench(), settings_from({"motors": {"spool_diameter_mm": 35.2}})
    bench.ask(f"move {steps_at(150, 0)} 100")
    if by_mpremote:
        bench = bench.reboot(settings=wider)
    else:
        assert bench.replace(wider) == protocol.OK
    status = bench.ask(f"move {steps_at(250, 0)} 100")
    assert (status["result"], status["homed"]) == (protocol.OUTSIDE_AREA, "1")
    assert f"{status['left_steps']} {status['right_steps']}" == steps_at(150, 0)


@pytest.mark.parametrize(
    "settings",
    [
        INVERTED,
        settings_from({"motors": {"microsteps": 1}}),
        settings_from({"board": {"left_pins": [6, 7, 8, 9], "right_pins": [2, 3, 4, 5]}}),
    ],
)
def test_settings_that_count_differently_are_refused_away_from_home_or_cost_the_place(settings):
    bench = Bench()
    bench.ask("move 500 -300 100")
    assert bench.reboot(settings=settings).ask()["homed"] == "0"
    assert (bench.replace(settings), bench.ask()["left_steps"]) == (protocol.AWAY, "500")
    assert (bench.replace(settings, force=True), bench.ask()["homed"]) == (protocol.OK, "0")


@pytest.mark.parametrize("steps", range(1, 8))
def test_reversing_a_motor_at_home_does_not_turn_it(steps):
    bench = Bench()
    bench.ask(f"move {steps} 0 100")
    bench.ask("home")
    assert bench.replace(INVERTED) == protocol.OK
    bench.ask("move 0 9 100")
    assert bench.true_steps == (steps, 9)


@pytest.mark.parametrize(
    "files",
    [
        {"settings": settings_from({"motors": {"spool_diameter_mm": 35.2}})},
        {"settings": settings_from({"machine": {"span_mm": 510}})},
        {"settings": settings_from({"limits": {"speed_mm_s": 20}})},
        {"path": raw.path_file(raw.triangle())},
    ],
)
def test_files_that_would_strand_a_paused_job_are_refused_unless_forced(files):
    bench = Bench(PATH).press().press(after_s=3).run()
    before = bench.ask()
    assert bench.replace(**files) == protocol.HAS_JOB
    assert bench.reboot().ask()["tick"] == before["tick"]
    assert bench.replace(**files, force=True) == protocol.OK
    after = bench.reboot().ask()
    assert (after["state"], after["left_steps"]) == (protocol.READY, before["left_steps"])


def test_a_job_paused_by_the_first_release_survives_the_upgrade_of_its_settings():
    folder = Path(__file__).parents[1] / "samples" / "v1"
    names = (protocol.CONFIG_FILE, protocol.PATH_FILE, protocol.STATE_FILE)
    bench = Bench(files={name: (folder / name).read_bytes() for name in names})
    assert bench.replace(load_settings(folder / "plotter.toml")) == protocol.OK
    assert bench.ask()["tick"] == "1896"
    assert bench.press().run().ask()["outcome"] in (outcomes.FINISHED, outcomes.PEN_CHANGE)


def test_settings_that_cannot_be_read_never_replace_good_ones():
    bench = Bench(PATH)
    for text in (b"{", b"[]", b'{"version": 1}', b'{"version": 9}'):
        bench.store(protocol.CONFIG_FILE + protocol.STAGED_SUFFIX, text)
        assert bench.app.replace([protocol.CONFIG_FILE], True) == protocol.BAD_REQUEST
    assert bench.reboot().ask("home")["result"] == protocol.OK


def test_the_pen_and_its_heights_can_be_changed_in_a_pause():
    unbroken = Bench(PATH).press().run().recording()
    bench = Bench(PATH).press().press(after_s=3).run()
    assert bench.replace(settings_from({"pen": {"down_us": 1000}})) == protocol.OK
    for request, is_down in (("pen-down", True), ("pen-up", False), ("pen-down", True)):
        bench.ask(request)
        assert bench.recording().pen_down[-1] == is_down
    rise, fall = bench.edges[-2:]
    assert fall.time_us - rise.time_us == 1000
    assert_same_drawing(bench.press().run().recording(), unbroken)


def outline(bench, corners):
    for index, corner in enumerate(corners):
        bench.request(f"via {index} {steps_at(*corner)}", 0.02 * index)
    return bench.request(f"move 0 0 100 0 {len(corners)}", 0.02 * len(corners))


@pytest.mark.parametrize("after_s", np.arange(0.15, 4.4, 0.11).round(2))
def test_an_outline_is_one_motion_that_any_press_halts(after_s):
    bench = outline(Bench(PATH), [(-8, 8), (8, 8), (8, -8), (-8, -8), (-8, 8)])
    pressed_us = bench.now_us + after_s * 1e6
    bench.request("status", after_s - 0.02).press(after_s=after_s).run()
    if bench.replies[-1]["state"] == protocol.MOVING:
        recording = bench.recording()
        assert not recording.pen_down.any()
        assert recording.time_us[-1] < pressed_us + 0.4e6
    else:
        assert after_s > 3.2


@pytest.mark.parametrize("gap_s", [0.2, 0.45, 0.6])
def test_jabs_at_the_button_halt_a_move_and_neither_draw_nor_set_home(lost, gap_s):
    known = outline(Bench(PATH), [(-30, 30), (30, 30)])
    for bench, state in ((known, "ready"), (lost.request("reel 0 9000"), "interrupted")):
        for jab in range(6):
            bench.press(after_s=1 + jab * gap_s)
        assert bench.run(idle_s=1).ask()["state"] == state
        assert not bench.recording().pen_down.any()
    assert known.press().run().ask()["outcome"] == outcomes.FINISHED


@pytest.mark.parametrize("damage", ["emptied", "cut short", "changed", "unreadable"])
def test_a_damaged_checkpoint_leaves_the_place_unknown(damage, monkeypatch):
    bench = Bench(PATH)
    bench.ask("move 500 -300 100")
    data, stock_open = bench.read(protocol.STATE_FILE), Bench.open

    def failing_open(self, name, mode):
        if name == protocol.STATE_FILE:
            raise OSError(errno.EIO)
        return stock_open(self, name, mode)

    stored = {"emptied": b"", "cut short": data[:-1], "changed": data[:20] + b"?" + data[21:]}
    if damage in stored:
        bench.store(protocol.STATE_FILE, stored[damage])
    else:
        monkeypatch.setattr(Bench, "open", failing_open)
    bench = bench.reboot().press().run(idle_s=3)
    assert (bench.ask()["state"], bench.edges) == (protocol.INTERRUPTED, [])


@pytest.mark.parametrize(
    ("command", "removed"),
    [
        ("move 2500 -300 100", [protocol.STATE_FILE]),
        ("draw", [protocol.STATE_FILE, protocol.LOG_FILE]),
        ("draw", [protocol.STATE_FILE, protocol.USED_FILE]),
    ],
    ids=["it only jogged", "its log went too", "as release 0.1 left it"],
)
def test_a_board_that_lost_its_checkpoint_does_not_pass_for_a_new_one(command, removed):
    bench = Bench(PATH).request(command).press(after_s=1).run()
    assert bench.true_steps != (0, 0)
    for name in removed:
        bench.remove(name)
    bench = bench.reboot().press().run(idle_s=3)
    assert (bench.ask()["outcome"], bench.edges) == (outcomes.NO_RECORD, [])
    bench = bench.reboot()
    assert bench.ask()["state"] == protocol.INTERRUPTED
    assert bench.press_thrice().run().reboot().ask()["state"] == protocol.READY


@pytest.mark.parametrize("holds", [None, True])
def test_a_gondola_on_ungeared_motors_may_have_sunk_while_the_power_was_off(holds):
    settings = settings_from({**BELTS, "board": {"holds_without_supply": holds}})
    bench = Bench(settings=settings).reboot()
    assert bench.ask("move 500 500 100")["state"] != protocol.INTERRUPTED
    bench = bench.reboot()
    assert bench.ask()["state"] == (protocol.READY if holds else protocol.INTERRUPTED)
    assert bench.ask("move 0 0 100")["result"] == (protocol.OK if holds else protocol.NOT_HOMED)


def test_it_may_have_sunk_even_if_the_board_could_not_start_at_first():
    settings = settings_from(BELTS)
    bench = Bench(settings=settings)
    bench.ask("move 500 500 100")
    bench.store(protocol.CONFIG_FILE, b"{")
    bench = bench.reboot()
    assert bench.replace(settings) == protocol.OK
    assert bench.ask("move 0 0 100")["result"] == protocol.NOT_HOMED
    bench.ask("home")
    assert bench.replace(settings) == protocol.OK
    assert bench.ask()["state"] == protocol.READY


def test_a_new_board_is_at_home_however_often_it_starts():
    assert Bench(PATH).run().reboot().press().run().ask()["outcome"] == outcomes.FINISHED


def test_a_press_that_comes_and_goes_in_a_flash_write_still_pauses():
    bench = Bench(raw.path_file(raw.triangle(60, 3500) * 3), erase_ms=400)

    def press_in_the_erase(address, torn):
        if bench.output.channels and len(torn) > 256 and not bench.alarms:
            bench.press(after_s=0.1)

    bench.flash.on_write = press_in_the_erase
    assert bench.press().run().ask()["outcome"] == outcomes.PAUSED


def test_the_board_refuses_moves_outside_the_area_unless_told():
    bench = Bench()
    bench.ask(f"via 0 {steps_at(0, -240)}")
    for request in ("move 0 0 100 0 1", f"move {steps_at(191, 0)} 100", "reel 0 20000"):
        assert (bench.ask(request)["result"], bench.edges) == (protocol.OUTSIDE_AREA, [])
    assert bench.ask("move 0 0 100 0 2")["result"] == protocol.BAD_REQUEST
    bench.ask(f"move {steps_at(195, 0)} 300 1")
    assert bench.recording().points_mm[-1, 0] == pytest.approx(195, abs=0.05)
    bench.ask("stop")
    assert bench.true_steps == (0, 0)


@pytest.mark.parametrize("settings", [KIT, settings_from(BELTS)], ids=["kit", "belts"])
def test_a_move_along_the_edge_does_not_sag_out_of_the_area(settings):
    left, bottom, right, top = settings.safe_area
    bench, points = Bench(settings=settings), []
    bench.on_pins = super(Bench, bench).on_pins
    bench.on_time = lambda: (points.append(bench.true_steps), Bench.on_time(bench))
    for corner in itertools.islice(itertools.product((left, right), (bottom, top)), 0, 4, 2):
        target = [round(steps) for steps in settings.steps_at(*corner)]
        bench.ask("move {} {} 300".format(*target))
        assert list(bench.true_steps) == target
    x_mm, y_mm = settings.position_at(*np.transpose(points))
    assert np.max([left - x_mm, x_mm - right, bottom - y_mm]) < 0.25


def test_a_held_move_brakes_when_its_host_falls_silent():
    bench = Bench().request("move 6000 6000 100 2")
    for after_s in np.arange(0.4, 2.1, 0.4):
        bench.request("hold", after_s)
    silent_us = bench.now_us + 2e6
    assert 0.6e6 < bench.run().recording().time_us[-1] - silent_us < 1e6
