"""`dtnd simulate` and `dtnd demo`, as scripts drive them."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from dtnd.cli.main import dtnd
from dtnd.errors import CancelledError
from dtnd.logfile import read_log
from dtnd.pathfile import read_path
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.settings_file import settings_from
from dtnd.simulation.ink import InkCollector
from dtnd.simulation.simulate import simulate, trace
from support import raw_paths as raw

WORDS = [*raw.triangle(), raw.PAUSE, *raw.triangle(-2)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.path").write_bytes(raw.path_file(WORDS))
    return tmp_path


def run(*words):
    return CliRunner().invoke(dtnd, words, catch_exceptions=False)


def test_the_trace_has_a_row_a_tick_from_home(folder):
    result = run("simulate", "x.path", "-o", "x.log", "--trace", "x.csv", "--json")
    assert json.loads(result.stdout)["outcome"] == read_log(folder / "x.log").outcome == "finished"
    header, home, *rows = (folder / "x.csv").read_text().splitlines()
    assert header == "t_s,x_mm,y_mm,pen,left_mm,right_mm,left_steps,right_steps"
    assert home.startswith("0.000000,0.000000,0.000000,0,507.8013")
    assert len(rows) == raw.count_ticks(WORDS)
    expected = np.column_stack(trace(read_path(folder / "x.path"), Settings()))
    assert np.loadtxt("x.csv", delimiter=",", skiprows=1) == pytest.approx(expected, abs=5.1e-7)


def test_a_path_for_another_machine_is_refused_and_nothing_is_written(folder):
    (folder / "plotter.toml").write_text("[machine]\nbacklash_mm = 0.3\n")
    (folder / "x.log").write_text("kept")
    result = run("simulate", "x.path", "-o", "x.log", "--trace", "x.csv")
    assert (result.exit_code, "x.path" in result.stderr, "geometry" in result.stderr) == (1, 1, 1)
    assert sorted(file.name for file in folder.iterdir()) == ["plotter.toml", "x.log", "x.path"]
    assert (folder / "x.log").read_text() == "kept"


@pytest.mark.parametrize("option", ["-o", "--trace", "--report"])
@pytest.mark.parametrize("target", ["x.path", ".", "missing/x.png"])
def test_an_output_that_cannot_be_written_is_named(folder, option, target):
    result = run("simulate", "x.path", option, target)
    assert (result.exit_code, target in result.stderr) == (1, True)
    assert [file.name for file in folder.iterdir()] == ["x.path"]
    assert (folder / "x.path").read_bytes() == raw.path_file(WORDS)


def test_large_spools_leave_a_larger_drawing(folder):
    collector = InkCollector(settings_from({"motors": {"left_scale": 1.1, "right_scale": 1.1}}))
    simulate(read_path(folder / "x.path"), Settings(), collector)
    sizes = [np.ptp(stroke, axis=0) for stroke in collector.strokes]
    assert np.allclose(sizes, [[3.3, 3.3], [2.2, 2.2]], atol=0.06)


def test_the_demo_writes_a_path_its_log_and_a_report(folder):
    files = json.loads(run("demo", "--out", "a/b", "--json").stdout)["files"]
    path, log, report = (folder / name for name in files)
    assert read_log(log).path_crc == read_path(path).header["crc"]
    assert report.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("option", ["-o", "--trace"])
def test_an_output_takes_any_name_but_spares_a_file_of_another_kind(folder, option):
    (folder / "art.svg").write_text("<svg/>")
    assert "Choose another name" in run("simulate", "x.path", option, "art.svg").stderr
    assert (folder / "art.svg").read_text() == "<svg/>"
    assert [run("simulate", "x.path", option, "out.dat").exit_code for _ in range(2)] == [0, 0]


def test_running_out_of_memory_is_a_message_and_leaves_no_file(folder, monkeypatch):
    monkeypatch.setattr("dtnd.simulation.dry_run.simulate", lambda *_, **__: np.empty(2**58))
    result = run("simulate", "x.path", "-o", "x.log", "--json")
    assert "not enough memory" in json.loads(result.stdout)["error"]
    assert [file.name for file in folder.iterdir()] == ["x.path"]


def test_a_simulation_tells_its_progress_and_can_be_cancelled(folder):
    path, shares = read_path(folder / "x.path"), []
    simulate(path, Settings(), progress=Progress(lambda _, share: shares.append(share)))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == pytest.approx((0, 1), abs=0.05)

    progress = Progress(lambda _, share: share and progress.cancel())
    with pytest.raises(CancelledError):
        simulate(path, Settings(), progress=progress)


def test_a_picture_is_named_round_the_photo_that_the_drawing_came_from(folder):
    Image.new("L", (9, 9)).save("x.png")
    photo = (folder / "x.png").read_bytes()
    simulate(read_path("x.path"), Settings()).save("x.log")
    assert run("preview", "x.path").stdout == "Wrote x-preview.png\n"
    assert run("plot", "x.log").stdout.endswith("Wrote x-report.png\n")
    assert (folder / "x.png").read_bytes() == photo
