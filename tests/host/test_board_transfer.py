import json
import random
from pathlib import Path

import pytest

from dtnd.board.stored_settings import config_bytes
from support.board_fixtures import alone, board  # noqa: F401
from support.fake_board import path_bytes, run, settings_of

# ruff: noqa: F811

PAUSED = {"state": "paused", "tick": 400, "ticks": 1000}
WIDE = settings_of(machine={"span_mm": 600})


def save_path(size=5000, settings=None):
    data = path_bytes(random.Random(size).randbytes(size), settings)
    Path("x.path").write_bytes(data)
    return data


def test_upload_copies_the_file_once_and_restarts_the_firmware(board):
    data = save_path()
    assert not json.loads(run("upload", "x.path", "--json").stdout)["skipped"]
    assert board.files["draw.path"] == data
    assert board.mode == "firmware"
    board.on_write = lambda data: b"an unchanged file must not be written"
    assert json.loads(run("upload", "x.path", "--json").stdout)["skipped"]
    assert set(board.files) == {"main.py", "plotter.json", "draw.path"}


def test_a_damaged_transfer_replaces_neither_drawing_nor_settings(board):
    Path("plotter.toml").write_text("[machine]\nspan_mm = 600")
    save_path(settings=WIDE)
    board.files["draw.path"] = b"old"
    before = dict(board.files)
    board.on_write = lambda data: data.replace(b"DTNDPATH", b"DTNDPATI")
    assert "damaged on its way" in run("upload", "x.path").stderr
    assert board.files == before


def test_upload_brings_the_boards_settings_in_step(board):
    Path("plotter.toml").write_text("[machine]\nspan_mm = 600")
    save_path(settings=WIDE)
    assert "settings are updated" in run("upload", "x.path").stdout
    assert json.loads(board.files["plotter.json"])["span_q16"] == 600 << 16


def test_without_a_settings_file_the_boards_settings_hold(board):
    board.files["plotter.json"] = config_bytes(WIDE)
    save_path()
    assert "another geometry" in run("upload", "x.path").stderr
    assert "draw.path" not in board.files
    save_path(settings=WIDE)
    assert run("upload", "x.path").exit_code == 0
    assert board.files["plotter.json"] == config_bytes(WIDE)


def test_settings_for_another_chip_never_reach_the_board(board):
    Path("plotter.toml").write_text("[pen]\nup_us = 1700")
    board.machine = "Generic ESP32S3 module with ESP32S3"
    save_path()
    assert 'name = "esp32-s3"' in run("upload", "x.path").stderr
    assert json.loads(board.files["plotter.json"])["pen_up_us"] == 1600


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "corrupt"),
        (lambda data: b"<svg/>", "not a path file"),
    ],
)
def test_a_bad_file_is_refused_before_the_board_is_touched(board, spoil, complaint):
    Path("x.path").write_bytes(spoil(save_path()))
    assert complaint in run("upload", "x.path").stderr
    assert not board.requests


@pytest.mark.parametrize("command", [["upload", "x.path"], ["draw", "x.path"], ["pull"], ["flash"]])
def test_a_running_drawing_is_not_interrupted_unasked(board, command):
    save_path()
    board.status |= {"state": "drawing", "ticks": 1000}
    assert "would interrupt" in run(*command).stderr
    assert board.interruptions == 0
    assert not Path("draw.log").exists()


def test_an_unfinished_drawing_is_replaced_only_by_force(board):
    board.files["draw.path"] = save_path(10)
    board.status |= PAUSED
    assert run("upload", "x.path").exit_code == 0
    data = save_path(20)
    assert "40% done" in run("upload", "x.path").stderr
    assert board.files["draw.path"] != data
    assert run("upload", "x.path", "--force").exit_code == 0
    assert board.files["draw.path"] == data


def test_a_paused_drawing_takes_new_pen_heights_but_no_new_spool(board):
    board.files["draw.path"] = save_path()
    board.status |= PAUSED
    Path("plotter.toml").write_text("[motors]\nspool_diameter_mm = 36")
    assert "These settings would drop" in run("upload", "x.path").stderr
    Path("plotter.toml").write_text("[pen]\ndown_us = 1100")
    assert run("upload", "x.path").exit_code == 0
    assert json.loads(board.files["plotter.json"])["pen_down_us"] == 1100


def test_the_old_drawing_goes_first_when_both_do_not_fit(board):
    board.blocks, board.files["draw.path"] = 30, bytes(80_000)
    data = save_path(30_000)
    assert "old one is removed first" in run("upload", "x.path").stderr
    assert board.files["draw.path"] == data


def test_a_drawing_that_leaves_no_room_for_its_log_is_refused(board):
    board.blocks, board.files["draw.path"] = 30, b"old"
    save_path(60_000)
    assert "--split" in run("upload", "x.path").stderr
    assert board.files["draw.path"] == b"old"


def test_the_last_log_makes_room_only_by_force(board):
    board.blocks, board.files["draw.log"] = 30, bytes(80_000)
    save_path(30_000)
    assert "dtnd pull" in run("upload", "x.path").stderr
    assert "draw.log" in board.files
    assert run("upload", "x.path", "--force").exit_code == 0


def test_pull_fetches_every_byte_or_leaves_the_old_file(board):
    Path("draw.log").write_bytes(b"earlier")
    assert "no draw.log yet" in run("pull").stderr
    assert Path("draw.log").read_bytes() == b"earlier"
    board.files["draw.log"] = bytes(range(256)) * 30
    assert json.loads(run("pull", "--json").stdout) == {"file": "draw.log", "bytes": 7680}
    assert Path("draw.log").read_bytes() == board.files["draw.log"]
