import subprocess
import sys

import pytest
from click.testing import CliRunner

from dtnd.cli.main import dtnd
from dtnd.errors import DtndError
from dtnd.geometry import Area
from dtnd.settings import Board, Machine, Motors, Settings
from dtnd.settings_file import load_settings, render_settings, update_settings

CLEAN = """[machine]
span_mm = 600.5
[motors]
driver = "step_dir"
invert_left = true
microsteps = 4
"""
EXPECTED = Settings(
    machine=Machine(span_mm=600.5), motors=Motors(driver="step_dir", invert_left=True, microsteps=4)
)


@pytest.fixture
def save(tmp_path):
    def write(text):
        source = tmp_path / "plotter.toml"
        source.write_bytes(text if isinstance(text, bytes) else text.encode())
        return source

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.title(),
        "version = 1\n" + CLEAN.replace("= 4", "= 4.0"),
        CLEAN.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        ("# Küche\n" + CLEAN).encode("cp1252"),
    ],
)
def test_ways_of_typing_give_the_same_settings(save, text):
    assert load_settings(save(text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[machine]\nspam_mm = 5", "machine.spam_mm is not a setting. Did you mean span_mm"),
        ("[limits]\nspeed = 5", "Did you mean speed_mm_s"),
        ("[motor]", "Did you mean motors"),
        ("span_mm = 500", r"belongs under \[machine\]"),
        ("machine = 5", "is a section"),
        ("[machine]\nspan_mm = 5", "span_mm is 5, but must be a number from 200 to 4000"),
        ("[machine]\nspan_mm = nan", "span_mm is nan"),
        ('[machine]\nspan_mm = "600"', "without quotes"),
        ("[machine]\nspan_mm = true", "span_mm is True"),
        ("[motors]\nmicrosteps = 1.5", "a whole number from 1 to 256"),
        ('[motors]\ndriver = "a4988"', '"step_dir" or "uln2003"'),
        ("[board]\nleft_pins = [1, 99]", "left_pins .* from 0 to 48"),
        ("[machine]\n\nspan_mm = 507,5", "line 3: .* with a point"),
        ("[machine]\nspan_mm = 507 mm\n", "line 2: .* Leave the unit out"),
        ("[board]\nname = pico", "line 2: .* quotes"),
        ("[pen]\nup_us = 900\nUP_US = 900", "pen.up_us is given twice"),
        ("My plotter\n[pen]", "line 1: .* with #"),
        ("version = 2\nnovelty = 1", "Upgrade"),
        ("version = true", "whole number"),
        ("a = " + "[\n" * 9000, "nested too deeply"),
        ("a." * 9000 + "a = 1", "line 1 is over the limit"),
        ("#\n" * 60_000, "larger than the limit"),
        ("[pen]".encode("utf-16"), "UTF-8"),
        ("[motors]\nmicrosteps = 16", "1 or 2 for a ULN2003"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_mistakes_name_the_file_the_place_and_the_cure(save, text, message):
    with pytest.raises(DtndError, match=rf"plotter\.toml.*{message}"):
        load_settings(save(text))


@pytest.mark.parametrize(
    "settings", [Settings(), EXPECTED, Settings(board=Board(left_pins=(9, 8, 7, 6), led_pin=0))]
)
def test_a_rendered_file_reads_back(save, settings):
    assert load_settings(save(render_settings(settings))) == settings


def test_an_update_keeps_comments_and_spelling(save):
    source = save("# by the door\n[MACHINE]\nSPAN_MM = 600 # tape\n[board]\nled_pin = 3\n")
    changes = {"machine": {"span_mm": 601.5}, "pen": {"up_us": 1700}, "board": {"led_pin": None}}
    update_settings(source, source, changes)
    assert source.read_text().startswith("# by the door\n[MACHINE]\nSPAN_MM = 601.5 # tape\n")
    settings = load_settings(source)
    assert (settings.pen.up_us, settings.board.led_pin) == (1700, None)


def test_an_update_refreshes_the_cord_lengths_in_the_comments(tmp_path):
    target = tmp_path / "plotter.toml"
    update_settings(None, target, {})
    update_settings(target, target, {"machine": {"span_mm": 600.0, "home_drop_mm": 400.0}})
    assert "the left cord is 500.0 mm" in target.read_text()


def test_an_invalid_update_changes_nothing(save):
    source = save(CLEAN)
    with pytest.raises(DtndError, match="span_mm"):
        update_settings(source, source, {"machine": {"span_mm": 1.0}})
    assert source.read_text() == CLEAN


def test_loading_imports_nothing_heavy(save):
    script = (
        "import sys, pathlib, dtnd.settings_file as s; s.load_settings(pathlib.Path(sys.argv[1]));"
        "sys.exit(bool({'numpy', 'tomlkit'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script, save(CLEAN)]).returncode == 0


@pytest.mark.parametrize("text", ["", "\ufeff\n", "# Settings\nversion = 1\n", "[machine]\n"])
def test_a_file_that_sets_nothing_does_not_pass_for_the_kit(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plotter.toml").write_text(text)
    result = CliRunner().invoke(dtnd, ["plan", "--example", "rabbit"])
    assert "plotter.toml holds no settings" in result.stderr
    assert "dtnd init --force" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["plotter.toml"]


def test_the_belt_preset_has_80_steps_a_millimetre_and_room_for_a1(tmp_path):
    file = tmp_path / "belts.toml"
    CliRunner().invoke(dtnd, ["init", "--preset", "belts", "-o", str(file)])
    settings = load_settings(file)
    assert settings.step_mm == pytest.approx((1 / 80, 1 / 80))
    assert settings.safe_area.holds(Area.around((0, 0), (841, 841)))
