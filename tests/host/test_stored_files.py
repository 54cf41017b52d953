"""Files that version 1 stored must open for ever. Never write the samples again; add new ones.

The drawing is a ring of radius 10 mm, then a red corner. The job was paused inside the ring.
"""

from pathlib import Path

import numpy as np
import pytest

from dtnd.board.stored_settings import stored_settings
from dtnd.calibration.history import read_history
from dtnd.calibration.machine import Build
from dtnd.logfile import read_log
from dtnd.pathfile import read_path
from dtnd.settings_file import load_settings
from support.bench import Bench
from support.measure import densely, furthest_mm, ink

V1 = Path(__file__).parents[1] / "samples" / "v1"
TURN = np.linspace(0, 2 * np.pi, 2000)
RING = 10 * np.column_stack((np.cos(TURN), np.sin(TURN)))
CORNER = np.array([[-10.0, -10], [10, -10], [10, 10]])
WANTED = densely([RING, CORNER])


def test_settings_open_on_the_host_and_from_the_board():
    settings = load_settings(V1 / "plotter.toml")
    assert settings.geometry == (-310, 290, 440)
    assert (settings.motors.invert_left, settings.limits.speed_mm_s) == (True, 20)
    assert stored_settings((V1 / "plotter.json").read_bytes()) == settings


def test_a_calibration_keeps_its_readings():
    settings = load_settings(V1 / "fitted.toml")
    (sheet,) = read_history(V1 / "fitted.toml", Build.of(settings))
    assert (round(settings.machine.span_mm), len(sheet.readings)) == (512, 14)


def test_a_path_gives_its_drawing():
    path = read_path(V1 / "draw.path")
    samples = path.samples()
    drawn = np.column_stack(samples[:2])[samples.pen_down]
    assert path.duration_s == 6.283
    assert max(furthest_mm(drawn, WANTED), furthest_mm(WANTED, drawn)) < 0.05
    assert [layer["name"] for layer in path.notes["layers"]] == ["ring", "corner"]


def test_a_log_gives_its_windows_and_events():
    log = read_log(V1 / "draw.log")
    assert [event[:2] for event in log.events] == [
        ("paused", 1896), ("resumed", 1896), ("pen-change", 3392), ("resumed", 3392),
        ("finished", 6283),
    ]  # fmt: skip
    assert (len(log.time_s), log.path_crc) == (898, read_path(V1 / "draw.path").header["crc"])
    assert log.tracking_error_mm.max() == pytest.approx(0.001236, abs=1e-6)
    assert log.rounding_error_mm.max() == pytest.approx(0.023535, abs=1e-6)
    assert furthest_mm(np.column_stack((log.x_mm, log.y_mm))[log.pen_down], WANTED) < 0.05


def test_a_board_with_these_files_finishes_the_paused_drawing():
    files = {name: (V1 / name).read_bytes() for name in ("plotter.json", "draw.path", "draw.state")}
    bench = Bench(files=files)
    bench.settings = load_settings(V1 / "plotter.toml")
    assert (bench.ask()["state"], bench.ask()["tick"]) == ("paused", "1896")
    assert bench.press().run().press().run().ask()["outcome"] == "finished"
    rest = bench.recording(start_steps=(255, -158))
    assert (rest.left.net, rest.right.net, len(rest.strokes)) == (-255, 158, 2)
    assert furthest_mm(ink(rest), WANTED) < 0.09
