"""`dtnd plot`: the picture, the summary and the table of a log."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from dtnd.cli.main import dtnd
from dtnd.drawing.model import Drawing
from dtnd.logfile import parse_log
from dtnd.planning.plan import PlanOptions, plan
from dtnd.report import log_report
from dtnd.report.log_summary import describe, summarise
from dtnd.settings import Settings
from dtnd.simulation.simulate import simulate, trace
from dtnd_firmware.log import HEADER
from support.measure import densely, furthest_mm

STROKES = np.array([[(-20, 10), (20, 10)], [(20, -10), (-20, -15)]], dtype=float)
HEADER_BYTES, WINDOW_BYTES = struct.calcsize(HEADER), 36


@pytest.fixture(scope="module")
def path():
    return plan(Drawing.from_strokes(STROKES), options=PlanOptions(as_is=True, keep_order=True))


@pytest.fixture(scope="module")
def log(path):
    return simulate(path, Settings())


@pytest.fixture
def shown(monkeypatch, tmp_path):
    """Make a report, and return the points of each named line in its overview."""

    def show(*arguments, **options):
        figures = []
        monkeypatch.setattr(log_report, "figure_bytes", lambda one, _: figures.append(one) or b"")
        log_report.write_report(arguments[0], tmp_path / "x.png", *arguments[1:], **options)
        overview = figures[0].axes[0]
        lines = {
            line.get_label(): np.concatenate([part.vertices for part in line.get_paths()])
            for line in overview.collections
        }
        return {label: points[np.isfinite(points[:, 0])] for label, points in lines.items()}

    return show


def plot(*words):
    return CliRunner().invoke(dtnd, ["plot", *map(str, words)])


def test_the_table_and_the_summary_agree_with_the_trace(path, log, tmp_path):
    log.save(tmp_path / "a.log")
    result = plot(
        tmp_path / "a.log", "-o", tmp_path / "a.png", "--csv", tmp_path / "a.csv", "--json"
    )
    facts, ticks = json.loads(result.stdout), trace(path, Settings())
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    rows = np.rint(table["t_s"] * 1000).astype(int)
    for name in ("x_mm", "y_mm", "pen", "left_steps", "right_steps"):
        assert table[name] == pytest.approx(getattr(ticks, name)[rows].astype(float), abs=1e-6)
    assert table["left_mm"] == pytest.approx(ticks.left_mm[rows], abs=0.0135)
    gaps_mm = np.hypot(table["stepped_x_mm"] - table["x_mm"], table["stepped_y_mm"] - table["y_mm"])
    assert facts["max_rounding_error_mm"] == pytest.approx(gaps_mm.max(), abs=0.004)
    assert (facts["outcome"], facts["last_steps"]) == ("finished", [0, 0])
    assert facts["duration_s"] == pytest.approx(path.duration_s)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_wanted_and_the_stepped_path_are_the_drawing(path, log, shown):
    for lines in (shown(log, path), shown(log)):
        assert len(lines) == 2
        for points_mm in lines.values():
            assert furthest_mm(points_mm, densely(STROKES)) < 0.05
            assert furthest_mm(densely(STROKES), points_mm) < 0.5


def test_a_job_that_broke_off_shows_only_the_steps_that_it_took(path, log, shown):
    cut = parse_log(log.data[: HEADER_BYTES + WINDOW_BYTES * (len(log.time_s) // 3) + 5])
    lines = shown(cut, path)
    assert lines["wanted"][:, 1].min() < -14
    assert lines["rounded to steps"][:, 1].min() > 9
    assert "power failed" in describe(cut)[0]
    assert " of " in describe(cut)[1]


def test_sparse_points_are_not_joined_into_lines(log, shown):
    assert shown(replace(log, window_ticks=2000)) == {}


def test_a_virtual_machines_ink_is_shown_over_the_wanted_drawing(path, log, shown):
    lines = shown(log, path, ink=iter(STROKES + 3))
    assert np.allclose(lines["ink of the virtual machine"], STROKES.reshape(-1, 2) + 3, atol=1e-3)
    assert "wanted" in lines


def test_a_job_that_never_moved_is_reported_with_its_cause(log, tmp_path):
    text = b"crashed $\\broken{$ \x1b[2J"
    crashed = parse_log(log.data[:HEADER_BYTES] + struct.pack("<ii", -len(text), 0) + text)
    crashed.save(tmp_path / "a.log")
    result = plot(tmp_path / "a.log", "-o", tmp_path / "a.png", "--csv", tmp_path / "a.csv")
    assert result.exit_code == 0
    assert "$\\broken{$  [2J" in result.stdout
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1
    assert summarise(crashed)["duration_s"] == 0


def test_a_refusal_is_told_apart_from_the_job_before_it(log):
    ending, counts, *_ = describe(parse_log(log.data + struct.pack("<ii", -9, 0) + b"truncated"))
    assert "truncated" in ending
    assert counts.startswith("The job before it")


def test_the_path_file_is_found_by_its_checksum_and_another_is_refused(
    path, log, tmp_path, monkeypatch
):
    log.save(tmp_path / "draw.log")
    path.save(tmp_path / "mine.path")
    plan(Drawing.from_strokes(STROKES[:1])).save(tmp_path / "draw.path")
    (tmp_path / "empty.path").touch()
    refused = plot(
        tmp_path / "draw.log", "-o", tmp_path / "a.png", "--path", tmp_path / "draw.path"
    )
    assert "another drawing" in refused.stderr
    monkeypatch.chdir(tmp_path)  # where the picture goes
    used = []
    monkeypatch.setattr(log_report, "report_bytes", lambda *given: used.append(given[1]) or b"")
    plot(tmp_path / "draw.log")
    assert used == [path]


def test_a_failure_leaves_no_table_and_spares_the_log(log, tmp_path):
    source = tmp_path / "a.log"
    log.save(source)
    assert plot(source, "-o", tmp_path / "a.gif", "--csv", tmp_path / "a.csv").exit_code != 0
    assert plot(source, "-o", tmp_path / "a.png", "--csv", source).exit_code != 0
    assert list(tmp_path.iterdir()) == [source]
    assert source.read_bytes() == log.data
