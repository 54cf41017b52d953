"""Motion planning: against toppra, in bytes an hour, and at scale."""

import time
import tracemalloc
from collections.abc import Iterator
from statistics import geometric_mean, median

import numpy as np

from benchmarks import sketches
from benchmarks.machines import BELT_MACHINE
from benchmarks.table import Options, Row
from dtnd.files.units import PAPERS_MM
from dtnd.pathfile import PEN_TOUCHES_Q24
from dtnd.planning.motion import plan_route
from dtnd.planning.motion.limits import Floats
from dtnd.planning.plan import PlanOptions, plan
from dtnd.planning.route import Route
from dtnd.settings import Settings

_POINTS = 3001


def run(options: Options) -> Iterator[Row]:
    rng = np.random.default_rng(options.seed)
    strokes = smooth_strokes(rng)
    yield from _against_toppra("kit", Settings(), strokes)
    if not options.quick:
        yield from _against_toppra("belt", BELT_MACHINE, strokes)
        if options.drawings:
            yield from _file_sizes(options)
    yield from _at_scale(rng, 10_000 if options.quick else 100_000)


def smooth_strokes(rng: np.random.Generator) -> dict[str, Floats]:
    """From strokes that speed alone limits, to those that acceleration does."""
    part = np.linspace(0, 1, _POINTS)
    turn = np.exp(2j * np.pi * part)
    waves = rng.normal(size=(8, 2)) @ (1, 1j) / np.arange(1, 9)
    shapes = {
        "line": (-80 - 30j) + (170 + 90j) * part,
        "circle_50": 50 * turn,
        "circle_5": 5 * turn + 40,
        "circle_2": 2 * turn - 60j,
        "circle_1": turn**3,
        "circle_half": 0.5 * turn**3,
        "spiral": (0.5 + 15 * part) * turn**8,
        "lissajous": 100 * (turn**3).imag + 70j * (turn**2).imag,
        "wave": 60 * part + 1.5j * (turn**12).imag,
        "script": 40 * part + 1.5 * turn**12,
        "blob": 8 * turn[:, None] ** np.array([1, -1, 2, -2, 3, -3, 4, -4]) @ waves,
    }
    return {name: np.column_stack((shape.real, shape.imag)) for name, shape in shapes.items()}


def stroke_s(stroke: Floats, settings: Settings) -> float:
    """The time for which the gondola moves once the pen is fully down, rounded up by a tick."""
    path = plan_route(Route.from_strokes([stroke]), settings, {})
    x_q16, y_q16, pen_q24 = np.concatenate(list(path.raw_blocks()), axis=1)
    moving = np.flatnonzero((np.diff(x_q16) | np.diff(y_q16)) * (pen_q24[1:] >= PEN_TOUCHES_Q24))
    moving = moving[moving >= pen_q24.argmax()]
    return float(moving[-1] - moving[0] + 2) * settings.tick_s


def toppra_s(stroke: Floats, settings: Settings) -> float:
    """The least time from rest to rest along the exact stroke, with the same cable limits."""
    import toppra
    from toppra import algorithm, constraint

    grid = np.linspace(0, 1, len(stroke))
    path = toppra.SplineInterpolator(grid, np.column_stack(settings.geometry.lengths(*stroke.T)))
    box = np.array([[-1.0, 1.0]] * 2)
    limits = [
        constraint.JointVelocityConstraint(box * settings.cable_speed_mm_s),
        constraint.JointAccelerationConstraint(box * settings.cable_acceleration_mm_s2),
    ]
    solver = algorithm.TOPPRA(limits, path, gridpoints=grid, parametrizer="ParametrizeConstAccel")
    return float(solver.compute_trajectory(0, 0).duration)


def _against_toppra(machine: str, settings: Settings, strokes: dict[str, Floats]) -> Iterator[Row]:
    ratios = []
    for name, stroke in strokes.items():
        ours_s, theirs_s = stroke_s(stroke, settings), toppra_s(stroke, settings)
        ratios.append(ours_s / theirs_s)
        key, label = f"stroke_s_{machine}_{name}", f"Time along a smooth stroke, {machine}: {name}"
        yield Row(key, label, ours_s, "s", "", "toppra", f"toppra_{key}", theirs_s)
    for key, word, value in (("mean", "geometric mean", geometric_mean), ("worst", "worst", max)):
        label = f"Stroke time over toppra's, {machine}, {word} of {len(ratios)}"
        yield Row(f"stroke_over_toppra_{machine}_{key}", label, value(ratios), "", "at most 1.05")


def _file_sizes(options: Options) -> Iterator[Row]:
    assert options.drawings
    files = [f for f in sorted(options.drawings.iterdir()) if f.suffix in (".svg", ".gcode", ".nc")]
    paths = [plan(file, Settings(), PlanOptions(fit=PAPERS_MM["a4"])) for file in files]
    sizes_mb = [path.header["body_bytes"] / path.duration_s * 3 * 3600 / 1e6 for path in paths]
    for key, pick, target in (("median", median, "at most 1"), ("largest", max, "")):
        label = f"Path file for three hours of drawing on A4, {key} of {len(files)} files"
        yield Row(f"three_hours_{key}_mb", label, pick(sizes_mb), "MB", target)


def _at_scale(rng: np.random.Generator, count: int) -> Iterator[Row]:
    times_s = []
    for strokes in (10, count // 10, count):  # the first loads the kernels
        scribbles = sketches.scribbles(rng, strokes) - 100
        # In rows, as a stand-in for the stroke order's short hops.
        rows = (scribbles[:, 0, 1] * strokes**0.5 / 400).astype(int)
        route = Route.from_strokes(
            scribbles[np.lexsort((scribbles[:, 0, 0] * (-1) ** (rows % 2), rows))]
        )
        start_s = time.process_time()
        path = plan_route(route, Settings(), {})
        times_s.append(time.process_time() - start_s)
    tracemalloc.start()
    plan_route(route, Settings(), {})
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    label = f"Motion planning, {count:,} strokes of 10 points ({path.duration_s / 3600:.1f} hours)"
    yield Row("motion_large_s", label, times_s[-1], "s of CPU", "under 10 s")
    yield Row("motion_large_mb", "… peak memory allocated", peak_mb, "MB", "under 400 MB")
    yield Row(
        "motion_large_growth", "… over a tenth of it", times_s[2] / times_s[1], "", "about 10"
    )
