"""Calibration of seeded true machines, and the time that a long job's report takes."""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from benchmarks import sketches
from benchmarks.table import Options, Row
from benchmarks.true_machine import BELTS, KIT, Nominal, TrueMachine
from benchmarks.wall_trial import Steps, measured, pattern_steps, sheet_steps
from dtnd.calibration.fit import fit
from dtnd.calibration.machine import VirtualMachine
from dtnd.calibration.pattern import Pattern
from dtnd.calibration.sheet import Sheet
from dtnd.calibration.update import Calibration
from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Machine, Settings
from dtnd.settings_file import PRESETS, load_settings, render_settings, settings_from
from dtnd.simulation.simulate import simulate, trace

_KIT = Settings()
_AS_GIVEN = PlanOptions(as_is=True, keep_order=True)


class _Case(NamedTuple):
    preset: str
    label: str
    nominal: Nominal
    paper_mm: tuple[float, float]
    ruler_mm: float
    targets: tuple[str, str]


_CASES = (
    _Case("kit", "Kit, A4", KIT, (297, 210), 0.25, ("at most 0.45 mm", "at most 0.7 mm")),
    _Case("belts", "Belts, A1", BELTS, (841, 594), 0.5, ("at most 0.8 mm", "")),
)


class _Round(NamedTuple):
    sheet: Sheet
    settings: Settings
    error_mm: float
    promise_mm: float
    is_accused: bool


class _Trial:
    """Calibrates machines of one kind from new, through the files that the commands use."""

    def __init__(self, case: _Case, rng: Generator) -> None:
        self.case, self._rng = case, rng
        self.settings = settings_from(PRESETS[case.preset])
        self.pattern = Pattern.of(self.settings, case.paper_mm)
        self._first_steps = pattern_steps(self.pattern, self.settings)
        self.refused = 0

    def calibrate(self, true: TrueMachine, rounds: int = 1) -> list[_Round]:
        with TemporaryDirectory() as folder:
            file = Path(folder, "plotter.toml")
            file.write_text(render_settings(self.settings))
            try:
                done = [self._round(true, file, self.pattern.sheet, self._first_steps)]
                for _ in range(1, rounds):
                    pattern = Pattern.of(done[-1].settings, self.case.paper_mm)
                    steps = pattern_steps(pattern, done[-1].settings)
                    done.append(self._round(true, file, pattern.sheet, steps))
            except DtndError:
                self.refused += 1
                return []
        return done

    def _round(self, true: TrueMachine, file: Path, sheet: Sheet, steps: Steps) -> _Round:
        sheet = measured(sheet, steps.ink(true), self._rng, self.case.ruler_mm)
        calibration = Calibration.of(file)
        facts, settings = calibration.save(calibration.fit(sheet)), load_settings(file)
        error_mm = sheet_steps(sheet.paper, settings).error_mm(true)
        return _Round(
            sheet, settings, error_mm, facts["expected_error_mm"], bool(facts["outliers"])
        )


def run(options: Options) -> Iterator[Row]:
    rng = np.random.default_rng(options.seed)
    for case in _CASES:
        yield from _study(_Trial(case, rng), rng, 15 if options.quick else 300)
    yield from _costs(rng)
    yield from _backlash()
    if not options.quick:
        yield _long_report(rng)


def _study(trial: _Trial, rng: Generator, count: int) -> Iterator[Row]:
    case, few = trial.case, count // 3

    def row(key: str, label: str, value: float, unit: str, target: str = "") -> Row:
        return Row(
            f"calibration_{case.preset}_{key}", f"{case.label}: {label}", value, unit, target
        )

    def spread(
        key: str, label: str, errors_mm: list[float], targets: tuple[str, str] = ("", "")
    ) -> Iterator[Row]:
        median_mm, p90_mm = np.percentile(errors_mm, (50, 90)).tolist()
        yield row(f"{key}_median_mm", f"{label}, median", median_mm, "mm", targets[0])
        yield row(f"{key}_p90_mm", f"{label}, 90th percentile", p90_mm, "mm", targets[1])

    def errors_mm(machines: Iterable[TrueMachine]) -> list[float]:
        return [one.error_mm for true in machines for one in trial.calibrate(true)]

    machines = [case.nominal.built(rng) for _ in range(count)]
    before = sheet_steps(trial.pattern.sheet.paper, trial.settings)
    yield from spread("before", "worst error before", [before.error_mm(true) for true in machines])
    results = [trial.calibrate(true, 1 + (index < few)) for index, true in enumerate(machines)]
    first = [rounds[0] for rounds in results if rounds]
    after_mm = [one.error_mm for one in first]
    yield from spread("after", f"calibrated, {count} machines", after_mm, case.targets)
    second_mm = [rounds[1].error_mm for rounds in results if rounds[1:]]
    yield from spread("second", f"after a second round, {few} machines", second_mm)
    ratio = float(np.median([one.promise_mm for one in first]) / np.median(after_mm))
    yield row("promise_ratio", "median promise over median error", ratio, "", "0.67 to 1.5")

    pull = max(
        np.max(
            true.tensions(*one.settings.steps_at(*np.transpose(one.settings.safe_area.outline(8))))
        )
        for true, rounds in zip(machines, results, strict=True)
        for one in rounds
    )
    yield row("pull", "most pull in a calibrated safe area, in weights", pull, "", "about 1.5")

    loose = (case.nominal.built(rng, loosely=True) for _ in range(few))
    yield from spread("loose", "span and drop taken between other points", errors_mm(loose))
    if not case.nominal.has_belts:
        neat = (case.nominal.built(rng, neatly=True) for _ in range(few))
        yield from spread("neat", "only kits whose spools change layer", errors_mm(neat))
    perfect_mm = max(errors_mm([case.nominal.perfect()] * few))
    yield row(
        "perfect_mm", f"a perfect machine, worst of {few}", perfect_mm, "mm", "at most 0.4 mm"
    )

    accused = 100 * float(np.mean([one.is_accused for one in first]))
    named = 100 * float(np.mean([_is_named(one.sheet, rng) for one in first[:few]]))
    yield row("refused", "correct sheets refused, of all these", trial.refused, "", "none")
    yield row("accused_percent", "correct sheets with a reading accused", accused, "%", "rarely")
    yield row("named_percent", "a reading 10 mm wrong is named alone", named, "%", "at least 95%")
    minutes = trial.pattern.path.duration_s / 60
    yield row("pattern_min", "drawing the pattern", minutes, "min", "under 10 min")


def _is_named(sheet: Sheet, rng: Generator) -> bool:
    readings, index = list(sheet.readings), rng.integers(len(sheet.readings))
    readings[index] = readings[index]._replace(mm=readings[index].mm + rng.choice([-10, 10]))
    try:
        mistakes = fit(sheet._replace(readings=tuple(readings))).mistakes
    except DtndError:
        return False
    return [mistake.reading for mistake in mistakes] == [readings[index]]


def _costs(rng: Generator) -> Iterator[Row]:
    (done,) = _Trial(_CASES[0], rng).calibrate(KIT.built(rng))
    with TemporaryDirectory() as folder:
        rows = [",".join(map(str, reading)) for reading in done.sheet.readings]
        Path(folder, "readings.csv").write_text("\n".join(["from,to,mm", *rows]))
        fit_s = _command_s(folder, "calibrate", "fit", "readings.csv")
    yield Row("calibration_fit_s", "The whole `dtnd calibrate fit`", fit_s, "s", "under 5 s")

    ratios = []
    lines = [[(-140, y), (140, y + 5)] for y in np.linspace(-100, 95, 400)]
    for strokes in (sketches.scribbles(rng, 300), sketches.scribbles(rng, 10_000), lines):
        drawing, times_s = Drawing.from_strokes(strokes), np.zeros((5, 2))
        for repeat, which in np.ndindex(times_s.shape):
            start_s = time.process_time()
            plan(drawing, (_KIT, done.settings)[which], PlanOptions(fit=(280, 190)))
            times_s[repeat, which] = time.process_time() - start_s
        ideal_s, calibrated_s = times_s.min(axis=0)
        ratios.append(calibrated_s / ideal_s)
    label = "Planning for a calibrated machine over an ideal one, the worst of three drawings"
    yield Row("calibrated_plan_ratio", label, max(ratios), "", "at most 1.2")


def _command_s(folder: str, *words: str) -> float:
    times_s = []
    for _ in range(2):
        start_s = time.perf_counter()
        command = [sys.executable, "-m", "dtnd", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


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
        plot_s = _command_s(folder, "plot", "long.log")
    label = f"`dtnd plot` of a job of {path.duration_s / 3600:.1f} hours, with its path file"
    return Row("plot_s", label, plot_s, "s", "under 3 s")
