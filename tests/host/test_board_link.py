import json
import os
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest
import serial

from dtnd.board import link, ports
from dtnd.board.link import Link
from support.board_fixtures import alone, board  # noqa: F401
from support.fake_board import run

# ruff: noqa: F811


def test_status_tells_progress_and_time_left(board):
    board.status |= {"state": "drawing", "tick": 1_250_000, "ticks": 5_000_000}
    assert run("status").stdout == "Drawing: 25% done, 1:02:30 left.\n"
    facts = json.loads(run("status", "--json").stdout)
    assert (facts["state"], facts["progress"], facts["left_s"]) == ("drawing", 0.25, 3750)
    assert board.interruptions == 0


def test_status_loads_no_heavy_library(board):
    code = "import sys, dtnd.cli.main as m; m.dtnd(['status'], standalone_mode=False); "
    code += "print(sorted({'numpy', 'msgspec', 'tqdm'} & set(sys.modules)))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.splitlines() == ["Ready.", "[]"]


def test_a_broken_settings_file_does_not_stand_in_the_way_of_stop(board, tmp_path):
    (tmp_path / "plotter.toml").write_text("nonsense")
    assert run("stop", "--config", "plotter.toml").exit_code == 0
    assert board.commands() == ["stop"]


def test_a_lost_reply_is_asked_for_again_under_the_same_number(board):
    board.mangle = lambda reply: reply if len(board.requests) > 2 else b""
    with Link(board.port) as plotter:
        plotter.ask("move", -8_000_000, -8_000_000, 300)
    assert len(board.requests) >= 3
    assert len(board.commands()) == 1
    assert len(" ".join(board.requests[0])) < 60


def test_noise_and_stale_replies_are_passed_over(board):
    generator = random.Random(4)

    def mangle(reply):
        words = reply.split()
        stale = b" ".join([*words[:2], b"-1", b"ok", b"paused", *words[5:]])
        torn = reply[: generator.randrange(len(reply) - 4)]
        return b"\r\n".join([generator.randbytes(200), stale, torn, generator.randbytes(9) + reply])

    board.mangle = mangle
    with Link(board.port) as plotter:
        assert {plotter.status().state for _ in range(40)} == {"ready"}


@pytest.mark.parametrize("mode", ["repl", "raw", "paste"])
def test_a_board_left_at_a_prompt_is_restarted(board, mode):
    board.mode, board._names = mode, {}
    assert run("status").stdout == "Ready.\n"


def test_plain_micropython_is_sent_to_flash(board):
    board.files, board.mode = {}, "repl"
    result = run("status", "--json")
    assert result.exit_code == 1
    assert "not the plotter firmware. Run `dtnd flash`" in json.loads(result.stdout)["error"]


def test_silence_is_reported(board, monkeypatch):
    monkeypatch.setattr(link, "EMULATOR_PATIENCE_S", 0.3)
    board.mode = "silent"
    assert "does not answer" in run("pause").stderr


def test_a_newer_protocol_is_reported(board):
    board.status["version"] += 1
    assert "Update dtnd-plotter" in run("status").stderr


def test_the_first_firmware_can_be_watched_and_stopped_and_asks_for_an_update(board):
    board.status = dict(list(board.status.items())[:14], version=1, state="paused", ticks=10)
    assert "Paused: 0% done" in run("status").stdout
    assert run("stop").exit_code == 0
    board._transfer = lambda *_: ("bad-request", ())
    assert "dtnd flash" in run("jog", "-x", "1").stderr


@pytest.mark.parametrize(
    ("result", "cure"),
    [("no-job", "dtnd draw"), ("not-homed", "dtnd home"), ("unusable", "self-test")],
)
def test_a_refusal_names_its_cure(board, result, cure):
    board.status |= {"result": result, "outcome": "self-test"}
    refused = run("resume")
    assert refused.exit_code == 1
    assert cure in refused.stderr


def test_the_only_board_is_found_and_two_are_refused(board, monkeypatch):
    monkeypatch.delenv("DTND_PORT")
    assert "No board found" in run("status").stderr
    found = [
        SimpleNamespace(device="modem", vid=None),
        SimpleNamespace(device=board.port, vid=0x2E8A),
    ]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: found)
    assert run("status").exit_code == 0
    found.append(SimpleNamespace(device="other", vid=0x10C4))
    assert f"2 boards: other, {board.port}" in run("status").stderr


def test_a_port_that_is_none_is_named(tmp_path):
    assert f"No board at {tmp_path / 'tty'}" in run("status", "--port", tmp_path / "tty").stderr
    assert "Cannot use the port" in run("status", "--port", "pigeon://").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_busy_port_is_reported():
    near, far = os.openpty()
    with serial.Serial(os.ttyname(far), exclusive=True):
        assert "is busy. Close the program" in run("status", "--port", os.ttyname(far)).stderr
    os.close(near)
    os.close(far)
