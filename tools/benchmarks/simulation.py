"""`dtnd simulate` beside the NumPy float64 tracker, and how far apart the two ever get."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.processes import DTND, Cost, measure
from benchmarks.table import Options, Row
from dtnd.drawing.model import Drawing
from dtnd.methods.tracking import track_plotter
from dtnd.pathfile import PathFile
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd.simulation.simulate import trace

_KIT = Settings()


def run(options: Options) -> Iterator[Row]:
    long = _scribbles(options.seed, 3 * 3600)
    # The oracle needs five minutes for three hours.
    compared = _scribbles(options.seed, 60) if options.quick else long
    ours = trace(compared, _KIT)
    started_s = time.perf_counter()
    paper = track_plotter(np.column_stack((ours.x_mm, ours.y_mm)), _KIT.geometry, _KIT.tick_s)
    paper_us = (time.perf_counter() - started_s) / len(ours.t_s) * 1e6
    apart_um = np.abs(np.column_stack((ours.left_mm, ours.right_mm)) - paper.lengths_mm).max() * 1e3
    del ours, paper
    label = f"Cable lengths from float64, over every tick of {compared.duration_s / 60:.0f} min"
    yield Row("float64_gap_um", label, apart_um, "µm", "≤ 1")

    hours = f"{long.duration_s / 3600:.1f} h"
    _command(_scribbles(options.seed, 1))  # so that no kernel is compiled on the clock
    wall_s, peak_mb, _ = _command(long)
    ours_us = wall_s / long.header["ticks"] * 1e6
    peer = "NumPy float64 tracker"
    label = "`dtnd simulate`, a tick, start-up included"
    yield Row("simulate_tick_us", label, ours_us, "µs", "", peer, "float64_tick_us", paper_us)
    yield Row("simulate_speedup", "Times as fast as that", paper_us / ours_us, "×", "≥ 30")
    yield Row("simulate_s", f"`dtnd simulate` of {hours}", wall_s, "s", "≤ 20")
    yield Row("simulate_mb", "Its peak memory", peak_mb, "MB", "≤ 500")
    yield Row("simulate_trace_s", "With --trace", _command(long, "--trace", "x.csv").wall_s, "s")


def _scribbles(seed: int, least_s: float) -> PathFile:
    """Zigzag strokes all over the safe area."""
    random, area = np.random.default_rng(seed), _KIT.safe_area
    strokes = max(1, round(least_s / 6))
    while True:
        starts = random.uniform(np.add(area[:2], 40), np.subtract(area[2:], 40), (strokes, 1, 2))
        walks = random.normal(0, 3, (strokes, 30, 2)).cumsum(axis=1).clip(-39, 39)
        path = plan(Drawing.from_strokes(starts + walks), _KIT, PlanOptions(as_is=True))
        if path.duration_s >= least_s:
            return path
        strokes = int(strokes * least_s / path.duration_s * 1.01) + 1


def _command(path: PathFile, *options: str) -> Cost:
    with TemporaryDirectory() as folder:
        path.save(Path(folder, "x.path"))
        return measure(Path(folder), DTND, "simulate", "x.path", "-o", "x.log", *options)
