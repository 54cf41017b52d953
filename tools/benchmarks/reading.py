"""Reading a very large drawing in each format."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import ezdxf
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from benchmarks import sketches
from benchmarks.table import Options, Row
from dtnd.drawing.read import read_drawing
from dtnd.drawing.strokes import Floats


def run(options: Options) -> Iterator[Row]:
    count = 10_000 if options.quick else 100_000
    strokes = sketches.scribbles(np.random.default_rng(options.seed), count)
    with TemporaryDirectory() as folder:
        for kind, write in _WRITERS.items():
            source = write(strokes, Path(folder, f"large.{kind}"))
            started_s = time.perf_counter()
            read_drawing(source)
            time_s = time.perf_counter() - started_s
            label = f"Reading {count:,} strokes of 10 points from .{kind}"
            yield Row(
                f"read_{kind}_s", label, time_s, "s", f"under {30 if kind == 'dxf' else 10} s"
            )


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


def _hpgl(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        for stroke in np.rint(strokes * 40).astype(int):
            first, *rest = (f"{x},{y}" for x, y in stroke.tolist())
            file.write(f"PU{first};PD{','.join(rest)};")
    return target


def _dxf(strokes: Floats, target: Path) -> Path:
    document = ezdxf.new(units=ezdxf.units.MM)
    for stroke in strokes.round(3):
        document.modelspace().add_lwpolyline(stroke)
    document.saveas(target)
    return target


def _pdf(strokes: Floats, target: Path) -> Path:
    figure = Figure((12, 12))
    figure.add_axes((0, 0, 1, 1)).add_collection(LineCollection(list(strokes))).axes.autoscale()
    figure.savefig(target)
    return target


_WRITERS = {
    "svg": sketches.write_svg,
    "gcode": _gcode,
    "csv": _csv,
    "hpgl": _hpgl,
    "dxf": _dxf,
    "pdf": _pdf,
}
