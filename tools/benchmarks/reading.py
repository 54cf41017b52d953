"""Reading a very large drawing in each format."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import sketches
from benchmarks.table import Options, Row
from dtnd.drawing.curves import Floats
from dtnd.drawing.read import read_drawing


def run(options: Options) -> Iterator[Row]:
    count = 10_000 if options.quick else 100_000
    strokes = sketches.scribbles(np.random.default_rng(options.seed), count)
    with TemporaryDirectory() as folder:
        for kind, write in (("svg", sketches.write_svg), ("gcode", _gcode), ("csv", _csv)):
            source = write(strokes, Path(folder, f"large.{kind}"))
            started_s = time.perf_counter()
            read_drawing(source)
            time_s = time.perf_counter() - started_s
            label = f"Reading {count:,} strokes of 10 points from .{kind}"
            yield Row(f"read_{kind}_s", label, time_s, "s", "under 10 s")


def _gcode(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        for stroke in strokes:
            first, *rest = (f"X{x:.3f} Y{y:.3f}\n" for x, y in stroke.tolist())
            file.write(f"G0 {first}G1 Z-1\nG1 {'G1 '.join(rest)}G0 Z5\n")
    return target


def _csv(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        file.write("stroke,x,y\n")
        for number, stroke in enumerate(strokes):
            file.writelines(f"{number},{x:.3f},{y:.3f}\n" for x, y in stroke.tolist())
    return target
