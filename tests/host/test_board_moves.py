"""Jogs, outlines, homing and the wiring check, judged at the virtual plotter's pins."""

import json
import time
import tomllib
from pathlib import Path

import pytest

from dtnd.board import checkup
from dtnd.board.link import Link
from dtnd.board.plotter import Plotter
from dtnd.board.stored_settings import stored_settings
from dtnd.errors import DtndError
from dtnd.virtual.console import obey
from support.board_fixtures import alone, plug_in, virtual  # noqa: F401
from support.fake_board import path_bytes, run, settings_of
from support.watched_board import facts, paused_half_way, svg

# ruff: noqa: F811

BEADS = {"switches": "beads", "switch_cord_mm": 300}


def lose_place(board):
    board.once(lambda: board.true_steps[0] > 400, board.power_cycle)
    assert "cut short" in run("jog", "--left", "30").stderr


def test_jog_moves_straight_along_the_wall_by_the_boards_own_geometry(plug_in):
    board = plug_in(settings_of(machine={"span_mm": 700}))
    moved = facts("jog", "-x", "-20cm", "-y", "10")
    assert (moved["x_mm"], moved["y_mm"]) == (-200, 10)
    assert board.place() == pytest.approx((-200, 10), abs=0.05)
    x, y = board.places().T
    assert abs(y + x / 20).max() < 1.6


def test_jog_goes_through_a_calibrated_machines_map(plug_in):
    true = settings_of(model={"cords_apart_mm": 30, "pen_below_mm": 20, "right_rise_mm": 8})
    board = plug_in(true)
    assert facts("jog", "-x", "120", "-y", "80")["x_mm"] == 120
    assert true.position_at(*board.true_steps) == pytest.approx((120, 80), abs=0.05)
    assert board.place() != pytest.approx((120, 80), abs=0.5)


def test_jog_moves_one_cable(virtual):
    facts("jog", "--right", "0.19")
    facts("jog", "--left", "-10", "--speed", "30")
    assert virtual.true_steps == (-373, 7)


@pytest.mark.parametrize("words", [["-x", "215"], ["--left", "400", "--right", "400"]])
def test_jog_leaves_the_safe_area_only_when_told(virtual, words):
    assert "outside the safe area" in run("jog", *words).stderr
    assert virtual.true_steps == (0, 0)
    facts("jog", *words, "--anywhere")
    assert virtual.true_steps != (0, 0)


def test_a_senseless_jog_moves_nothing(virtual):
    for words in [[], ["-x", "nan"], ["--left", "5m"], ["-y", "500"], ["-x", "1", "--left", "1"]]:
        assert run("jog", *words, "--anywhere").exit_code != 0
    assert virtual.trail == [(0, 0, 0)]


def test_with_the_place_unknown_only_one_cord_moves(virtual):
    lose_place(virtual)
    left, right = virtual.true_steps
    for words in (["-x", "5"], ["-y", "5", "--anywhere"], ["--left", "5", "--right", "5"]):
        assert "one cord at a time" in run("jog", *words).stderr
    assert virtual.true_steps == (left, right)
    assert facts("jog", "--right", "10")["x_mm"] is None
    assert virtual.true_steps[1] == right + 373
    assert facts("home")["homed"]


@pytest.mark.parametrize("change", [["jog", "-x", "1"], ["upload", "x.path"]])
def test_new_settings_keep_the_place(virtual, change):
    facts("jog", "-x", "150")
    Path("plotter.toml").write_text("[motors]\nspool_diameter_mm = 35.2")
    virtual.settings = settings_of(motors={"spool_diameter_mm": 35.2})
    Path("x.path").write_bytes(path_bytes())
    assert facts(*change)
    assert "outside the safe area" in run("jog", "-x", "100").stderr
    moved = facts("jog", "-x", "-100")
    assert (moved["x_mm"], moved["y_mm"]) == pytest.approx(virtual.place(), abs=0.1)
    assert stored_settings(virtual.file("plotter.json")) == virtual.settings


def test_settings_that_would_lose_the_place_wait_for_home(virtual):
    facts("jog", "-x", "20")
    Path("plotter.toml").write_text("[motors]\ninvert_left = true")
    assert "would lose its place. `dtnd stop`" in run("jog", "-x", "1").stderr
    assert facts("stop")["homed"]
    assert virtual.true_steps == (0, 0)
    assert facts("jog", "-x", "1")["x_mm"] == 1


def test_an_outline_and_a_jog_strand_no_paused_drawing(virtual):
    paused_half_way(virtual)
    Path("plotter.toml").write_text("[machine]\nspan_mm = 520\n[motors]\nspool_diameter_mm = 36")
    facts("draw", svg(), "--outline")
    assert facts("jog", "-y", "5")["y_mm"] == pytest.approx(virtual.place()[1], abs=0.1)
    assert facts("resume", "--wait")["outcome"] == "finished"
    assert abs(virtual.places(only_ink=True)[:, 1]).max() < 0.2


def test_an_outline_keeps_to_the_rectangle_and_comes_back(virtual):
    Path("x.path").write_bytes(path_bytes(notes={"ink_mm": [-148, -105, 148, 105]}))
    assert "296 × 210 mm" in run("draw", "x.path", "--outline").stdout
    assert (virtual.true_steps, len(virtual.places(only_ink=True))) == ((0, 0), 0)
    x, y = virtual.places().T
    off_the_rectangle = abs(abs(virtual.places()) - (148, 105)).min(axis=1)
    assert off_the_rectangle[(x > 1) | (y < -1)].max() < 1.6
    for corner in [(-148, -105), (148, -105), (148, 105), (-148, 105)]:
        assert abs(virtual.places() - corner).max(axis=1).min() < 0.2


def test_any_press_halts_an_outline_and_starts_nothing(virtual):
    facts("draw", svg(), "--fit", "5x5mm")
    Path("o.path").write_bytes(path_bytes(notes={"ink_mm": [-20, -10, 20, 10]}))
    states = []
    virtual.once(lambda: states.append(virtual.app.state) or virtual.now_us < 0, None)
    virtual.trail.clear()
    facts("draw", "o.path", "--outline")
    moving = [index for index, state in enumerate(states) if state == "moving"]
    assert len(moving) == moving[-1] - moving[0] + 1, "it is one motion"
    virtual.do(virtual._watches.clear)
    for delay_s in (0.1 + 0.37 * n for n in range(12)):
        virtual.once(virtual.app.is_busy, lambda s=delay_s: virtual.after(s, virtual.press))
        assert "cut short" in run("draw", "o.path", "--outline").stderr
        assert facts("stop")["state"] == "ready"
    assert not len(virtual.places(only_ink=True))


def test_a_held_jog_stops_by_itself_when_its_host_falls_silent(virtual):
    with Plotter(virtual.url) as plotter:
        plotter.jog((1, 0), held=True)
        for _ in range(10):
            time.sleep(0.1)
            assert plotter.hold().state == "moving"
        let_go_mm = virtual.place()[0]
        virtual.wait_for(lambda: not virtual.app.is_busy())
        assert 10 < let_go_mm < virtual.place()[0] < let_go_mm + 48 * 1.5
        assert plotter.hold().state == "ready"


def test_a_held_jog_ends_at_the_edge_of_the_safe_area(virtual):
    facts("jog", "-x", "180")
    with Plotter(virtual.url) as plotter:
        plotter.jog((1, 0), held=True)
        while plotter.hold().is_busy:
            time.sleep(0.05)
    assert virtual.place()[0] == pytest.approx(virtual.settings.safe_area.right_mm - 0.5, abs=0.6)


def test_home_does_not_shift_a_paused_drawing_unasked(virtual):
    paused_half_way(virtual)
    assert "would shift" in run("home").stderr
    assert facts("home", "--force")["left_steps"] == 0


def test_switches_are_learnt_once_and_then_find_home(plug_in):
    board = plug_in(settings_of(board=BEADS))
    assert "dtnd home --learn" in run("home", "--switches").stderr
    assert facts("home", "--learn")["switches"] == 2
    lose_place(board)
    board.do(obey, board, "carry -90,60")
    assert facts("home", "--switches")["homed"]
    assert board.true_steps == pytest.approx((0, 0), abs=2)
    board.is_switch_tripped = lambda side: side == 0
    assert "left" in run("home", "--switches").stderr


def test_a_board_with_no_switches_says_so(virtual):
    assert "no homing switches" in run("home", "--switches").stderr


def test_nothing_moves_while_the_sensed_supply_is_off(plug_in):
    board = plug_in(settings_of(board={"supply_sense": True}))
    board.do(obey, board, "supply off")
    assert "supply is off" in run("jog", "-x", "5").stderr
    assert not facts("status")["supply"]


def test_check_saves_what_the_owner_saw(virtual):
    Path("plotter.toml").write_text("# my wall\n[pen]\nup_us = 1650  # felt tip\n")
    virtual.once(lambda: virtual.app.gestures._muted_ms > 20_000, virtual.press)
    pen = ["y", "n", "9000", "1000", "y"]
    motors = ["n", "right", "y", "n", "left", "n"]  # swapped, and the true left one winds in
    speed = ["y", "y", "y", "y", "y", "n"]  # 125% holds, and 150% loses steps
    result = run("check", answers="\n".join([*pen, *motors, *speed, "y"]))
    assert result.exit_code == 0, result.output
    text = Path("plotter.toml").read_text()
    assert "# felt tip" in text
    assert tomllib.loads(text) == {
        "pen": {"up_us": 1650, "down_us": 1000},
        "board": {"left_pins": [6, 7, 8, 9], "right_pins": [2, 3, 4, 5]},
        "motors": {"invert_left": True},
    }  # 80% of 125% is the speed that it had
    assert json.loads(virtual.file("plotter.json"))["motor_pins"] == [[6, 7, 8, 9], [2, 3, 4, 5]]
    lifts = [(left, right) for left, right, _ in virtual.trail if abs(left) > 400]
    assert lifts
    assert all(left < 0 < right for left, right in lifts)
    assert (virtual.true_steps, virtual.pulse_us) == ((0, 0), 1650)
    assert not facts("status")["homed"], "steps were lost"


def test_check_starts_a_settings_file_from_the_boards_own(plug_in):
    board = plug_in(settings_of(machine={"span_mm": 600}))
    assert run("check", "--only", "speed", answers="y\ny\ny\nn\ny\n").exit_code == 0
    saved = tomllib.loads(Path("plotter.toml").read_text())
    assert (saved["machine"]["span_mm"], saved["limits"]["speed_mm_s"]) == (600, 14.4)
    assert stored_settings(board.file("plotter.json")).limits.speed_mm_s == 14.4


@pytest.mark.parametrize("halted", [False, True], ids=["unanswered", "halted"])
def test_a_speed_test_that_is_broken_off_may_have_lost_steps(virtual, halted):
    if halted:
        virtual.once(lambda: virtual.true_steps[0] < -50, virtual.press)
    assert run("check", "--only", "speed", answers="y\n").exit_code == 1
    assert not facts("status")["homed"]


def test_a_host_that_dies_in_the_speed_test_leaves_the_place_unknown(virtual, monkeypatch):
    exchange, sent = Link.exchange, []

    def die_after_a_move(link, command, *words):
        if "move" in sent:
            raise DtndError("killed")
        sent.append(command)
        return exchange(link, command, *words)

    with monkeypatch.context() as patch:
        patch.setattr(Link, "exchange", die_after_a_move)
        assert "killed" in run("check", "--only", "speed", answers="y\n").stderr
    virtual.wait_for(lambda: not virtual.app.is_busy())
    assert min(left for left, *_ in virtual.trail) < -50
    assert (facts("status")["homed"], virtual.true_steps) == (False, (0, 0))


def test_check_never_sets_home(virtual):
    lose_place(virtual)
    before = virtual.true_steps
    result = run("check", "--only", "motors", "--only", "speed", answers="y\ny\n")
    assert "left out until home is set" in result.stderr
    assert virtual.true_steps == pytest.approx(before, abs=4)
    assert not facts("status")["homed"]


def test_check_reports_a_dead_button_and_motor(virtual, monkeypatch):
    monkeypatch.setattr(checkup, "BUTTON_S", 0)
    result = run("check", "--only", "button", "--only", "motors", answers="y\nn\nneither\n")
    assert result.exit_code == 1
    assert "GPIO 14 to ground" in result.stderr
    assert "right motor did not turn" in result.stderr
    assert not Path("plotter.toml").exists()


def test_an_abandoned_check_lifts_the_pen(virtual):
    assert run("check", "--only", "pen", answers="y\n").exit_code == 1
    assert (min(pulse for *_, pulse in virtual.trail[1:]), virtual.pulse_us) == (1150, 1600)
