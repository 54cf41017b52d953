"""`dtnd wifi` and `dtnd doctor`, with a stand-in for the board at the other end of the cable."""

import json
from pathlib import Path

import pytest

from dtnd.board import datagrams, pairing
from dtnd.hardware import uf2
from dtnd.hardware.catalog import load_board
from dtnd.install import wifi
from dtnd_firmware import seal
from support.board_fixtures import alone, board, plug_in, virtual  # noqa: F401
from support.fake_board import PICO, FakeBoard, run
from support.unix_board import PASSWORD, UnixBoard, loopback

# ruff: noqa: F811

PICO_W = "Raspberry Pi Pico W with RP2040"
JOINED = {"state": "joined", "address": "127.0.0.1", "dbm": -61}


@pytest.fixture
def pico_w(board, monkeypatch):
    board.machine, board.reports["radio"] = PICO_W, JOINED
    monkeypatch.setattr(datagrams, "FIRST_PATIENCE_S", 0.05)
    monkeypatch.setattr(wifi, "JOIN_S", 0.2)
    with loopback() as deaf:
        monkeypatch.setattr(seal, "UDP_PORT", deaf.getsockname()[1])
        yield board


def set_up(*words, password=PASSWORD):
    return run("wifi", "--network", "attic", *words, answers=password + "\r\n")


def stored(board):
    return json.loads(board.files["wifi.json"])


def test_real_micropython_takes_what_is_set_up(pico_w, micropython_unix, tmp_path, monkeypatch):
    assert "cannot reach it" in set_up().stdout
    wall = UnixBoard(micropython_unix, tmp_path / "board")
    try:
        (wall.folder / "wifi.json").write_bytes(pico_w.files["wifi.json"])
        wall.power_cycle()
        monkeypatch.setattr(seal, "UDP_PORT", wall.address[1])
        monkeypatch.setattr(datagrams, "FIRST_PATIENCE_S", 10)
        assert wall.eval("network.joins") == [["attic", PASSWORD]]
        assert "plotter is on attic at 127.0.0.1 (-61 dBm). Unplug" in run("wifi").stdout
        monkeypatch.delenv("DTND_PORT")
        assert run("status").stdout.startswith("Ready")
    finally:
        wall.close()


def test_the_secrets_are_only_on_the_board_and_in_a_private_file(pico_w):
    run("init", "--board", "pico-w")
    shown = set_up("--json").output
    key = stored(pico_w)["key"]
    Path("base.uf2").write_bytes(uf2.encode(load_board("pico-w").uf2.banner.encode()))
    assert run("image", "--micropython", "base.uf2").exit_code == 0
    public = [file.read_bytes() for file in Path().rglob("*") if file.is_file()]
    public += [data for name, data in pico_w.files.items() if name != "wifi.json"]
    public += [
        shown.encode(),
        repr(pairing.load("plotter")).encode(),
        str(pico_w.requests).encode(),
    ]
    for secret in (key.encode(), bytes.fromhex(key), PASSWORD[:13].encode()):
        assert not [data for data in public if secret in data]
    (file,) = pairing.private_folder().iterdir()
    assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
    assert b"horse" not in file.read_bytes()


def test_each_board_has_its_own_key_and_name(pico_w):
    other = FakeBoard(pico_w.files, PICO_W)
    other.reports = pico_w.reports
    assert set_up().exit_code == set_up("--port", other.port).exit_code == 0
    assert (
        "another plotter as 'plotter'" in run("wifi", "--name=Plotter", "--port", other.port).stderr
    )
    other.close()
    assert pairing.paired_names() == ["plotter", "plotter-2"]
    assert len({stored(pico_w)["key"], stored(other)["key"]}) == 2


def test_what_is_not_named_is_kept(pico_w):
    assert run("wifi", answers=f"attic\n{PASSWORD}\n").exit_code == 0
    first = stored(pico_w)
    run("wifi", "--forget", "plotter")
    assert pairing.paired_names() == []
    run("wifi", "--name", "Hall", "--country", "de")
    assert stored(pico_w) == first | {"name": "hall", "country": "DE"}
    assert pairing.load("hall").key.hex() == first["key"]
    run("wifi", "--new-key", "--name", "wall")
    assert pairing.paired_names() == ["wall"]
    assert pairing.load("wall").key.hex() == stored(pico_w)["key"] != first["key"]
    assert run("wifi", "--off").exit_code == 0
    assert ("wifi.json" in pico_w.files, pairing.paired_names()) == (False, [])


@pytest.mark.parametrize(
    ("words", "password", "complaint"),
    [
        ((), "short", "8 to 63 characters"),
        (("--network", "x" * 33), PASSWORD, "1 to 32 bytes"),
        (("--name", "../up"), PASSWORD, "cannot be a plotter's name"),
        (("--country", "Germany"), PASSWORD, "two letters"),
        (("--port", "wifi://wall"), PASSWORD, "set up over USB"),
        (("--off",), PASSWORD, "no other change"),
    ],
)
def test_bad_input_changes_nothing(pico_w, words, password, complaint):
    assert complaint in set_up(*words, password=password).stderr
    assert (pico_w.interruptions, pairing.paired_names()) == (0, [])


def test_a_script_that_gives_no_password_does_not_remove_the_old_one(pico_w):
    set_up()
    assert "No password" in run("wifi", "--network", "attic", answers="").stderr
    assert stored(pico_w)["password"] == PASSWORD


def test_a_board_that_draws_or_has_no_radio_is_left_alone(pico_w):
    pico_w.status["state"] = "drawing"
    assert "would interrupt" in set_up().stderr
    pico_w.status["state"], pico_w.machine = "ready", PICO
    assert "has no radio" in set_up().stderr
    assert pico_w.interruptions == 0


def test_a_failure_to_join_is_explained(pico_w):
    pico_w.reports["radio"] = {"state": "wrong-password"}
    assert "refuses the password" in set_up().stderr


def test_a_damaged_key_file_is_named(pico_w):
    set_up()
    (pairing.private_folder() / "plotter.key").write_text("{")
    assert "plotter.key cannot be read" in run("status", "--port", "plotter").stderr
    assert run("wifi").exit_code == 0
    assert pairing.load("plotter").key.hex() == stored(pico_w)["key"]


def test_the_doctor_judges_each_figure_and_tells_no_secret(pico_w):
    pico_w.reports |= {
        "system": {
            "self_test": False,
            "heap_free_bytes": 3000,
            "micropython": "MicroPython v1.24.1",
        },
        "timing": {"tick_work_us": 900, "longest_stall_us": 100},
        "flash": {"erase_us": [45_000, 700_000]},
    }
    report = run("doctor", "--json")
    verdicts = {each["name"]: each["verdict"] for each in json.loads(report.stdout)["findings"]}
    assert {name for name in verdicts if verdicts[name] == "fault"} == {
        *("Self-test", "MicroPython", "Settings")
    }
    assert {name for name in verdicts if verdicts[name] == "warning"} == {
        *("Free memory", "Tick time", "Flash erase")
    }
    assert (report.exit_code, pico_w.interruptions) == (1, 0)
    assert "address" not in report.stdout
    pico_w.reports["system"]["has_wifi_settings"], pico_w.reports["radio"] = True, {"state": "off"}
    assert "set up, but it did not start" in run("doctor").stdout


def test_the_doctor_reports_on_a_board_with_no_firmware(board):
    board.files.clear()
    board.mode = "repl"
    report = run("doctor")
    assert "but not the plotter firmware" in report.stdout
    assert "MicroPython v1.25.0" in report.stdout
    assert report.exit_code == 1


def test_the_doctor_invents_no_figure_for_the_virtual_board(virtual):
    report = run("doctor")
    assert "no hardware to measure" in report.stdout
    assert (report.exit_code, "Tick time" in report.stdout) == (0, False)
