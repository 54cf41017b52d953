"""`dtnd calibrate`, as an owner uses it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.true_machine import KIT
from benchmarks.wall_trial import measured
from dtnd.calibration.accuracy import grid
from dtnd.calibration.sheet import Sheet
from dtnd.calibration.sheet_file import blank_table, read_readings
from dtnd.calibration.update import Calibration
from dtnd.cli.main import dtnd
from dtnd.errors import DtndError
from dtnd.settings import Settings
from dtnd.settings_file import load_settings

TRUE = replace(KIT.perfect(), anchors=(-250 + 433j, 264 + 438j))
TABLE, CONFIG = Path("m.csv"), Path("plotter.toml")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, typed=None):
    result = CliRunner().invoke(dtnd, ["calibrate", *command.split()], input=typed)
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
    return result


def facts(command, typed=None):
    result = run(f"{command} --json", typed)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def measure(rng=None, config=None):
    """The header of the table that the present settings would write, and its rows filled in."""
    present = load_settings(config)
    sheet = Sheet.blank(present)
    ink = TRUE.ink(*sheet.full_steps * 2)
    readings = measured(sheet, ink, rng or np.random.default_rng(0), 0.25 if rng else 0).readings
    return blank_table(sheet, []).decode().strip(), [(a, b, round(mm, 2)) for a, b, mm in readings]


def write(header, rows):
    TABLE.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def error_mm(config=CONFIG):
    points = grid(Sheet.blank(Settings()).paper)
    errors = TRUE.ink(*load_settings(config).steps_at(*points.T)) - points @ [1, 1j]
    return abs(errors - errors.mean()).max()


def test_the_pattern_comes_with_a_picture_and_a_table_that_fits():
    pattern = facts("pattern -o cal.path")
    assert Path("cal.png").read_bytes().startswith(b"\x89PNG")
    header, *blanks = Path("cal.csv").read_text().splitlines()
    assert blanks == [f"{a},{b}," for a, b in pattern["measure"]]
    assert [list(row[:2]) for row in measure()[1]] == pattern["measure"]
    write(header, measure()[1])
    before_mm, result = error_mm(None), facts("fit m.csv -o plotter.toml")
    assert error_mm() < 0.02
    assert result["error_before_mm"] == pytest.approx(before_mm, rel=0.05)
    assert result["values"]["machine.span_mm"]["value"] == pytest.approx(514, abs=0.2)
    assert result["expected_error_mm"] < result["trusted_error_mm"]
    assert result["trusted_area"]["top_mm"] > 105
    assert result["is_square"]


def test_a_table_and_a_history_of_version_1_are_built_on():
    for name in ("toml", "calibration.json"):
        shutil.copy(Path(__file__).parents[1] / f"samples/v1/fitted.{name}", f"plotter.{name}")
    (old,) = Calibration.of().earlier
    write(
        "from,to,mm,note,drawn with v1 507 440 0 0.0536893276 0.0536893276 0 297 210", old.readings
    )
    assert "may come out turned" in run("fit m.csv -o again.toml").stdout
    sheet, true = Sheet.blank(load_settings()), replace(TRUE, anchors=(-256 + 440j, 256 + 440j))
    sheet = measured(sheet, true.ink(*sheet.full_steps * 2), np.random.default_rng(0), 0.25)
    write("from,to,mm", sheet.readings)
    assert facts("fit m.csv")["sheets_used"] == 2


def test_the_fit_learns_of_the_gondola_and_of_belts_from_the_settings():
    CONFIG.write_text(
        "[gondola]\ncords_apart_mm = 60\n[motors]\npulley_teeth = 55\nbelt_pitch_mm = 2\n"
    )
    sheet, true = Sheet.blank(load_settings()), replace(TRUE, cords_apart=60, pen_below=30)
    sheet = measured(sheet, true.ink(*sheet.full_steps * 2), np.random.default_rng(0), 0.25)
    write("from,to,mm", sheet.readings)
    values = facts("fit m.csv")["values"]
    assert values["model.cords_apart_mm"]["value"] == pytest.approx(60, abs=3)
    assert values["model.cords_apart_mm"]["uncertainty"] < 3
    assert "model.left_growth" not in values


def test_an_edge_may_come_first_and_in_any_case():
    write("from,to,mm", [("Bottom edge", "a", 195), ("D", "TOP", 15)])
    assert read_readings(TABLE)[1] == (("A", "bottom", 195), ("D", "top", 15))


def test_a_new_pattern_does_not_overwrite_readings():
    write(*measure())
    before = TABLE.read_text()
    assert facts("pattern -o m.path")["table"] == "m-2.csv"
    assert TABLE.read_text() == before


def test_comments_and_other_settings_are_kept():
    CONFIG.write_text("# Hall\n[machine]\nspan_mm = 510  # by tape\n[pen]\nup_us = 1700\n")
    write(*measure())
    facts("fit m.csv --backlash 0.4")
    assert "# Hall" in CONFIG.read_text()
    assert "# by tape" in CONFIG.read_text()
    assert (load_settings().pen.up_us, load_settings().machine.backlash_mm) == (1700, 0.4)
    assert error_mm() < 0.1


@pytest.mark.parametrize("is_bare", [False, True])
def test_one_sheet_counts_once_and_a_second_sheet_joins_it(is_bare):
    rng = np.random.default_rng(0)

    def fit_rows(header, rows):
        write("from,to,mm" if is_bare else header, rows)
        return facts("fit m.csv")

    first, remeasured = measure(rng), measure(rng)
    fit_rows(*first)
    once = CONFIG.read_text()
    assert fit_rows(*first)["sheets_used"] == 1
    assert CONFIG.read_text() == once
    assert fit_rows(*remeasured)["sheets_used"] == 1
    assert error_mm() < 0.45
    assert fit_rows(*measure(rng))["sheets_used"] == 2
    assert error_mm() < 0.35


def test_a_table_keeps_its_meaning_when_the_settings_are_edited():
    write(*measure())
    CONFIG.write_text(
        "[machine]\nspan_mm = 530\n[motors]\nspool_diameter_mm = 36\nmicrosteps = 1\n"
    )
    facts("fit m.csv")
    assert load_settings().machine.span_mm == pytest.approx(514, abs=0.2)
    assert load_settings().motors.left_scale * 36 == pytest.approx(35, abs=0.005)


def test_new_readings_in_an_old_table_are_refused():
    old_header, rows = measure()
    write(old_header, rows)
    facts("fit m.csv")
    write(old_header, measure()[1])
    assert "already fitted" in run("fit m.csv").stderr
    assert error_mm() < 0.02


def test_a_bare_table_is_not_fitted_into_another_machines_file():
    other = Path("other.toml")
    other.write_text("[machine]\nspan_mm = 520\n")
    write("from,to,mm", measure(config=other)[1])
    assert "such as other.toml" in run("fit m.csv -o other.toml").stderr
    facts("fit m.csv --config other.toml")
    assert error_mm(other) < 0.02


def test_a_mistyped_reading_is_named_and_a_blank_one_skipped():
    header, rows = measure()
    rows[3], rows[7] = (*rows[3][:2], rows[3][2] + 10), (*rows[7][:2], "")
    write(header, rows)
    assert f"{rows[3][0]}-{rows[3][1]} looks mistyped" in run("fit m.csv").stdout
    assert error_mm() < 0.02


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda text: "\ufeffMy wall\n\n" + text.upper().replace(",", ", ") + "\n,,\n",
        lambda text: text.lower().replace(",", "\t") + " mm",
    ],
)
def test_a_table_as_spreadsheets_save_it_reads_the_same(respell):
    write("from,to,mm", measure()[1])
    clean = read_readings(TABLE)
    TABLE.write_bytes(respell(TABLE.read_text()).encode())
    assert read_readings(TABLE) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("J,L,", "J,Z,", "line 2: 'Z' is not a mark"),
        ("J,L,", "J,J,", "line 2: both ends"),
        ("J,L,", "J,L,-", "line 2: '-1"),
        ("J,L,", "J,L,about ", "is not a distance"),
        ("J,L,", "J,L,264,", "decimal point"),
        ("J,L,", "A,L,", "has the marks J K L M N P Q R S T U W, and no A"),
        ("v1 507", "v3 507", "newer"),
        ("297 210", "297 210 1", "damaged"),
        ("J,bottom", "top,bottom", "both ends are edges"),
        ("v1 507", "v1 nan", "damaged"),
    ],
)
def test_a_bad_table_is_explained_and_writes_nothing(old, new, message):
    write(*measure())
    TABLE.write_text(TABLE.read_text().replace(old, new))
    result = run("fit m.csv")
    assert result.exit_code != 0
    assert "m.csv" in result.stderr
    assert message in result.stderr
    assert list(Path().iterdir()) == [TABLE]


def test_a_damaged_history_is_named():
    write(*measure())
    facts("fit m.csv")
    Path("plotter.calibration.json").write_text('{"version": 3}')
    assert "plotter.calibration.json is damaged or too new" in run("fit m.csv").stderr


def test_the_interview_asks_again_for_nonsense_and_for_a_mistake():
    answers = [str(mm).replace(".", ",") for *_, mm in measure()[1]]
    result = facts("fit", "\n".join(["oops", "21", *answers[1:], "", answers[0]]))
    assert (len(result["residuals"]), result["outliers"]) == (20, [])
    assert error_mm() < 0.02


def test_the_interview_can_set_the_backlash_alone_but_not_nothing():
    assert run("fit", "").exit_code != 0
    assert not CONFIG.exists()
    facts("fit", "\n" * 20 + "0.6\n")
    assert load_settings() == Settings(machine=type(Settings().machine)(backlash_mm=0.6))


CELLS = st.sampled_from(
    ["A", "b", "H", "", "210.5", "1e999", "2.105E+02", "-1", "0", "nan", '"', "mm", "2 cm"]
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(rows=st.lists(st.lists(CELLS, max_size=5), max_size=4))
def test_any_table_gives_sound_readings_or_a_message(tmp_path_factory, rows):
    source = tmp_path_factory.getbasetemp() / "any.csv"
    source.write_text("\n".join(["from,to,mm", *map(",".join, rows)]))
    try:
        _, readings = read_readings(source)
    except DtndError:
        return
    assert all(r.start != r.end and r.mm in (210.5, 20) for r in readings)
