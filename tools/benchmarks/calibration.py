"""Calibration of seeded virtual machines, and the time that a long job's report takes."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from benchmarks import sketches
from benchmarks.table import Options, Row
from dtnd.calibration.accuracy import aligned_errors, grid, worst_error_mm
from dtnd.calibration.fit import Fit, fit
from dtnd.calibration.machine import Build, Floats, VirtualMachine
from dtnd.calibration.pattern import Pattern
from dtnd.calibration.sheet import RULER_ERROR_MM, Reading, Sheet
from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError
from dtnd.geometry import Area, Geometry
from dtnd.pathfile import PathFile
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Machine, Motors, Settings
from dtnd.simulation.simulate import simulate, trace

_KIT = Settings()
_SHEET = Sheet.blank(_KIT)
_UPRIGHT = Area(-105, -148.5, 105, 148.5)
_AS_GIVEN = PlanOptions(as_is=True, keep_order=True)


def run(options: Options) -> Iterator[Row]:
    rng = np.random.default_rng(options.seed)
    machines = [_machine(rng) for _ in range(30 if options.quick else 300)]
    yield from _study(rng, machines)
    yield from _through_the_firmware(rng, machines[: 3 if options.quick else 20])
    yield from _backlash()
    if not options.quick:
        yield _long_report(rng)


def _machine(rng: Generator) -> Build:
    """The kit, with its span and home lengths up to 10 mm off and each spool up to 2%."""
    nominal = Build.of(_KIT)
    sizes_mm = np.array([nominal.span_mm, *_KIT.geometry.lengths(0, 0)])
    span_mm, *lengths_mm = sizes_mm + rng.uniform(-10, 10, 3)
    x_mm, y_mm = Geometry(-span_mm / 2, span_mm / 2, 0).position(*lengths_mm)
    return Build(span_mm, -y_mm, x_mm, *(nominal[3:] * rng.uniform(0.98, 1.02, 2)))


def _settings(build: Build) -> Settings:
    left, right = np.divide(build[3:], Build.of(_KIT)[3:]).tolist()
    machine = Machine(**dict(zip(Build._fields[:3], map(float, build), strict=False)))
    return Settings(machine=machine, motors=Motors(left_scale=left, right_scale=right))


def _measured(rng: Generator, sheet: Sheet, marks_mm: Floats) -> Sheet:
    at = dict(zip(sheet.marks, marks_mm, strict=True))
    readings = (
        Reading(start, end, float(np.hypot(*(at[start] - at[end]))) + rng.normal(0, RULER_ERROR_MM))
        for start, end in sheet.best_pairs()
    )
    return sheet._replace(readings=tuple(readings))


def _marks(sheet: Sheet) -> Floats:
    return np.array(list(sheet.marks.values()))


def _accused(sheet: Sheet) -> list[Reading] | None:
    """The readings that are named as mistakes, or None if the sheet is refused."""
    try:
        return [mistake.reading for mistake in fit(sheet).mistakes]
    except DtndError:
        return None


def _percentiles(key: str, label: str, errors_mm: list[float], *targets: str) -> Iterator[Row]:
    for index, (name, words, rank) in enumerate(
        (("median", "median", 50), ("p90", "90th percentile", 90))
    ):
        value_mm, target = float(np.percentile(errors_mm, rank)), targets[index] if targets else ""
        yield Row(f"calibration_{key}_{name}_mm", f"{label}, {words}", value_mm, "mm", target)


def _study(rng: Generator, machines: list[Build]) -> Iterator[Row]:
    def measure(true: Build, sheet: Sheet) -> Sheet:
        return _measured(rng, sheet, true.lands(_marks(sheet), sheet.drawn_with))

    def errors_mm(builds: list[Build], area: Area = _SHEET.paper) -> list[float]:
        return [worst_error_mm(*pair, area) for pair in zip(machines, builds, strict=True)]

    sheets = [measure(true, _SHEET) for true in machines]
    fits: list[Fit] = list(map(fit, sheets))
    first = [result.build for result in fits]
    second = [
        fit(measure(true, _SHEET._replace(drawn_with=result.build)), result.sheets).build
        for true, result in zip(machines, fits, strict=True)
    ]
    worst, targets = (
        f"Worst error on A4 over {len(machines)} machines",
        ("at most 0.3 mm", "at most 0.45 mm"),
    )
    yield from _percentiles("before", f"{worst}, before", errors_mm([Build.of(_KIT)] * len(fits)))
    yield from _percentiles("after", f"{worst}, calibrated", errors_mm(first), *targets)
    yield from _percentiles("upright", "The same, A4 upright", errors_mm(first, _UPRIGHT), *targets)
    yield from _percentiles("second", "After a second round", errors_mm(second))

    named = 0
    for sheet in sheets:
        readings, index = list(sheet.readings), rng.integers(len(sheet.readings))
        readings[index] = readings[index]._replace(mm=readings[index].mm + rng.choice([-10, 10]))
        named += _accused(sheet._replace(readings=tuple(readings))) == [readings[index]]
    accused = sum(bool(result.mistakes) for result in fits)
    for key, label, count, target in (
        ("named", "A reading 10 mm wrong is named, and no other", named, "at least 95%"),
        ("accused", "Good sheets in which a reading is accused", accused, "rarely"),
    ):
        yield Row(f"calibration_{key}_percent", label, 100 * count / len(sheets), "%", target)


def _inked_at(path: PathFile, settings: Settings, true: Build, points_mm: Floats) -> Floats:
    """Where the firmware's steps leave the ink that is meant for these points."""
    ticks = trace(path, settings)
    ink_mm = np.column_stack(
        VirtualMachine(_settings(true)).ink(ticks.left_steps, ticks.right_steps)
    )
    wanted_mm = np.column_stack([ticks.x_mm, ticks.y_mm])[ticks.pen]
    return ink_mm[ticks.pen][[np.hypot(*(wanted_mm - point).T).argmin() for point in points_mm]]


def _through_the_firmware(rng: Generator, machines: list[Build]) -> Iterator[Row]:
    pattern, points_mm = Pattern.of(_KIT).path, grid(_SHEET.paper, 5)
    errors_mm = []
    for true in machines:
        sheet = _measured(rng, _SHEET, _inked_at(pattern, _KIT, true, _marks(_SHEET)))
        settings = _settings(fit(sheet).build)
        dots = plan(Drawing.from_strokes(points_mm[:, None]), settings, _AS_GIVEN)
        offsets_mm = aligned_errors(points_mm, _inked_at(dots, settings, true, points_mm))
        errors_mm.append(float(np.hypot(*offsets_mm.T).max()))
    label = f"Calibrated through the planner and the tracker, {len(machines)} machines"
    yield from _percentiles("firmware", label, errors_mm)
    minutes = pattern.duration_s / 60
    yield Row("calibration_pattern_min", "Drawing the pattern", minutes, "min", "under 10 min")


def _backlash() -> Iterator[Row]:
    loose = replace(_KIT, machine=Machine(backlash_mm=0.5))
    line = Drawing.from_strokes([[(-30, -30), (30, 30), (-30, -30)]])
    gaps_mm = []
    for settings in (_KIT, loose):
        ticks = trace(plan(line, settings, _AS_GIVEN), settings)
        x_mm, y_mm = VirtualMachine(loose).ink(ticks.left_steps, ticks.right_steps)
        gaps_mm.append(float(np.ptp((x_mm - y_mm)[ticks.pen]) / 2**0.5))
    label = "Width of a line drawn out and back with 0.5 mm of backlash"
    yield Row("backlash_gap_off_mm", label, gaps_mm[0], "mm")
    yield Row("backlash_gap_on_mm", "The same, compensated", gaps_mm[1], "mm", "a fifth or less")


def _long_report(rng: Generator) -> Row:
    path = plan(Drawing.from_strokes(sketches.scribbles(rng, 25_000)))
    with TemporaryDirectory() as folder:
        path.save(Path(folder, "long.path"))
        simulate(path, _KIT).save(Path(folder, "long.log"))
        times_s = []
        for _ in range(2):
            start_s = time.perf_counter()
            command = [sys.executable, "-m", "dtnd", "plot", "long.log"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            times_s.append(time.perf_counter() - start_s)
    label = f"`dtnd plot` of a job of {path.duration_s / 3600:.1f} hours, with its path file"
    return Row("plot_s", label, min(times_s), "s", "under 3 s")
