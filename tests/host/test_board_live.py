import json
import math
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest

from dtnd.board import checkup
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.pathfile import PathFile
from support.board_fixtures import alone, board  # noqa: F401
from support.fake_board import path_bytes, run, settings_of

# ruff: noqa: F811

STEP_MM = math.pi * 35 / 4096


def place(left_steps, right_steps, span=507, drop=440):
    """The law of cosines, apart from the product's geometry."""
    left, right = (math.hypot(span / 2, drop) + n * STEP_MM for n in (left_steps, right_steps))
    angle = math.acos((left**2 + span**2 - right**2) / (2 * left * span))
    return left * math.cos(angle) - span / 2, drop - left * math.sin(angle)


def moves(board):
    return [tuple(map(int, line.split()[1:])) for line in board.commands() if "move" in line]


def test_jog_moves_along_the_wall_by_the_boards_own_geometry(board):
    board.files["plotter.json"] = config_bytes(settings_of(machine={"span_mm": 700}))
    facts = json.loads(run("jog", "-x", "-3cm", "-y", "12", "--json").stdout)
    assert place(*moves(board)[-1][:2], span=700) == pytest.approx((-30, 12), abs=0.05)
    assert (facts["x_mm"], facts["y_mm"]) == (-30, 12)


def test_jog_moves_one_cable_from_where_it_is(board):
    board.status["right_steps"] = 7
    run("jog", "--left", "-10", "--speed", "30")
    assert moves(board) == [(-373, 7, 30)]


@pytest.mark.parametrize("words", [["-x", "240"], ["--left", "600", "--right", "600"]])
def test_jog_leaves_the_safe_area_only_when_told_or_lost(board, words):
    assert "outside the safe area" in run("jog", *words).stderr
    assert not moves(board)
    board.status["homed"] = 0
    assert run("jog", *words).exit_code == 0
    board.status |= {"homed": 1, "left_steps": 0, "right_steps": 0}
    assert run("jog", *words, "--anywhere").exit_code == 0


@pytest.mark.parametrize(
    "words", [[], ["-x", "nan"], ["--left", "5m"], ["-y", "500"], ["-x", "1", "--left", "1"]]
)
def test_a_senseless_jog_moves_nothing(board, words):
    assert run("jog", *words, "--anywhere").exit_code != 0
    assert not moves(board)


def test_an_outline_keeps_to_the_rectangle_and_comes_back(board):
    Path("x.path").write_bytes(path_bytes(notes={"ink_mm": [-148, -105, 148, 105]}))
    assert "296 × 210 mm" in run("draw", "x.path", "--outline").stdout
    *lap, back = moves(board)
    assert back[:2] == (0, 0)
    assert "draw" not in board.commands()
    middles = [place((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in pairwise(lap)]
    assert max(abs(max(abs(x) - 148, abs(y) - 105)) for x, y in middles) < 1.6
    corners = {tuple(map(round, place(*move[:2]))) for move in lap}
    assert corners >= {(-148, -105), (148, -105), (148, 105), (-148, 105)}


def test_draw_follows_a_pen_change_to_the_end(board):
    Path("x.path").write_bytes(path_bytes())
    stages = [
        {"state": "starting"},
        {"state": "drawing", "ticks": 9000},
        {"state": "paused", "outcome": "pen-change", "tick": 4500},
        {"state": "ready", "outcome": "finished", "tick": 0, "ticks": 0},
    ]
    board.on_request = lambda _: board.commands() and stages and board.status.update(stages.pop(0))
    result = run("draw", "x.path", "--json")
    assert json.loads(result.stdout)["outcome"] == "finished"
    assert "Paused: 50% done, 0:00:04 left. Change the pen" in result.stderr


def test_draw_plans_a_drawing_for_the_boards_own_settings(board):
    board.files["plotter.json"] = config_bytes(settings_of(machine={"span_mm": 600}))
    Path("x.svg").write_text('<svg><path d="M0 0H9V9" fill="none" stroke="black"/></svg>')
    assert run("draw", "x.svg", "--fit", "20x20mm", "--no-wait").exit_code == 0
    path = PathFile(board.files["draw.path"])
    assert (path.geometry.span_mm, path.notes["width_mm"]) == (600, 20)
    assert board.commands() == ["draw"]


def test_draw_fails_with_the_boards_reason(board):
    board.on_request = lambda command: command == "draw" and board.status.update(outcome="no-path")
    result = run("draw")
    assert result.exit_code == 1
    assert "Upload a drawing" in result.stderr


def test_draw_does_not_restart_an_unfinished_drawing_unasked(board):
    board.status |= {"state": "interrupted", "homed": 0, "tick": 900, "ticks": 1000}
    assert "dtnd resume" in run("draw").stderr
    assert not board.commands()


def test_planning_options_are_not_ignored_for_a_path_file(board):
    Path("x.path").write_bytes(path_bytes())
    assert "planned already" in run("draw", "x.path", "--fit", "a4").stderr


def test_home_does_not_shift_a_paused_drawing_unasked(board):
    board.status |= {"state": "paused", "left_steps": 50, "ticks": 10}
    assert "would shift" in run("home").stderr
    board.status |= {"state": "interrupted", "homed": 0}
    assert "No such option" in run("home", "--rewind").stderr
    assert run("home").exit_code == 0
    assert board.commands() == ["home"]


def test_check_saves_what_the_owner_saw(board):
    Path("plotter.toml").write_text("# my wall\n[pen]\nup_us = 1650  # felt tip\n")
    board.on_request = lambda _: board.status.update(presses=len(board.requests))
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
    assert json.loads(board.files["plotter.json"])["motor_pins"] == [[6, 7, 8, 9], [2, 3, 4, 5]]
    lifts = moves(board)[4::2]
    assert [percent for *_, percent in lifts] == [50, 75, 100, 125, 150]
    assert all(left < 0 < right for left, right, _ in lifts)
    assert [line for line in board.commands() if "pen" in line][-1] == "pen 1650"
    assert moves(board)[-1][:2] == (0, 0)


def test_check_starts_a_settings_file_from_the_boards_own(board):
    board.files["plotter.json"] = config_bytes(settings_of(machine={"span_mm": 600}))
    assert run("check", "--only", "speed", answers="y\ny\ny\nn\ny\n").exit_code == 0
    saved = tomllib.loads(Path("plotter.toml").read_text())
    assert (saved["machine"]["span_mm"], saved["limits"]["speed_mm_s"]) == (600, 14.4)
    assert stored_settings(board.files["plotter.json"]).limits.speed_mm_s == 14.4


def test_check_reports_a_dead_button_and_motor(board, monkeypatch):
    monkeypatch.setattr(checkup, "BUTTON_S", 0)
    result = run("check", "--only", "button", "--only", "motors", answers="y\nn\nneither\n")
    assert result.exit_code == 1
    assert "GPIO 14 to ground" in result.stderr
    assert "right motor did not turn" in result.stderr
    assert not Path("plotter.toml").exists()


def test_an_abandoned_check_lifts_the_pen(board):
    assert run("check", "--only", "pen", answers="y\n").exit_code == 1
    assert board.commands() == ["pen 1600", "pen 1150", "pen 1600"]
