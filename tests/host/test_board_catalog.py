import json

import msgspec
import pytest

from dtnd.board.config import board_config
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.errors import DtndError
from dtnd.hardware import catalog
from dtnd.hardware.catalog import Wiring, board_names, load_board, wiring
from dtnd.install.bundle import firmware_files
from dtnd.settings import Settings

# py/persistentcode.h of MicroPython
NATIVE_ARCHITECTURES = {"armv6m": 4, "xtensawin": 10, "rv32imc": 11}


def settings_for(driver="uln2003", **board):
    return msgspec.convert({"board": board, "motors": {"driver": driver}}, Settings)


def test_the_default_wiring_is_the_kits():
    assert wiring(Settings()) == Wiring((2, 3, 4, 5), (6, 7, 8, 9), None, 15, 14, 25)


@pytest.mark.parametrize("name", board_names())
def test_every_board_has_usable_step_dir_pins(name):
    pins = wiring(settings_for("step_dir", name=name))
    assert len({*pins.left, *pins.right, pins.enable, pins.servo, pins.button, pins.led}) == 8


def test_the_owner_may_reorder_coils_and_use_pin_zero():
    pins = wiring(settings_for(left_pins=[5, 3, 4, 2], servo_pin=0))
    assert (pins.left, pins.right, pins.servo) == ((5, 3, 4, 2), (6, 7, 8, 9), 0)


@pytest.mark.parametrize(
    ("board", "complaint"),
    [
        ({"name": "../pyproject"}, "no board named.*esp32-c3"),
        ({"servo_pin": 3}, "servo_pin: GPIO 3 .* already in board.left_pins"),
        ({"left_pins": [2, 2, 3, 4]}, "already in board.left_pins"),
        ({"left_pins": [2, 3]}, "four pins"),
        ({"left_pins": []}, "four pins"),
        ({"left_pins": [1, 3, 4, 5]}, "consecutive"),
        ({"button_pin": 30}, "does not exist"),
        ({"enable_pin": 11}, "only for"),
        ({"name": "pico-w", "led_pin": 25}, "radio"),
        ({"name": "esp32", "button_pin": 35}, "no pull-up"),
        ({"name": "esp32", "led_pin": 0}, "boot mode"),
        ({"name": "esp32", "right_pins": [25, 26, 27, 32]}, "below 32"),
    ],
)
def test_bad_wiring_is_refused(board, complaint):
    with pytest.raises(DtndError, match=complaint):
        wiring(settings_for(**board))


def test_a_new_board_is_one_new_file(tmp_path, monkeypatch):
    text = (catalog.BOARDS_FOLDER / "pico.toml").read_text()
    (tmp_path / "tiny.toml").write_text(text.replace("led = 25", "led = 16"))
    monkeypatch.setattr(catalog, "BOARDS_FOLDER", tmp_path)
    assert wiring(settings_for(name="tiny")).led == 16


@pytest.mark.parametrize("name", board_names())
def test_the_firmware_compiles_for_every_board(name):
    settings = settings_for(name=name)
    files = firmware_files(settings)
    magic, version, flags = files["dtnd_firmware/tracker.mpy"][:3]
    assert (chr(magic), version, flags & 3) == ("M", 6, 3)
    assert flags >> 2 == NATIVE_ARCHITECTURES[load_board(name).architecture]
    assert board_config(settings).items() <= json.loads(files["plotter.json"]).items()
    assert list(files)[-2:] == ["boot.py", "main.py"]


def test_the_owners_settings_come_back_from_the_boards_file():
    tables = {"machine": {"span_mm": 612.25}, "board": {"left_pins": [5, 4, 3, 2]}}
    settings = msgspec.convert(tables, Settings)
    assert stored_settings(config_bytes(settings)) == settings


@pytest.mark.parametrize("config", [b"", b"\xff", b"[]", b"{}", b'{"settings": {"pen": 3}}'])
def test_unreadable_board_settings_never_pass_for_the_defaults(config):
    with pytest.raises(DtndError, match="cannot be read back"):
        stored_settings(config)
