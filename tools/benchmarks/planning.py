"""`dtnd plan` and `dtnd preview`: against vpype, against the stock firmware, and at scale."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import sketches
from benchmarks.drawing_time import VPYPE, VPYPE_SORT, against_stock
from benchmarks.processes import DTND, measure
from benchmarks.table import Options, Row
from dtnd.drawing.model import Drawing
from dtnd.planning.plan import plan

_VPYPE_UNIT_MM = 25.4 / 96


def run(options: Options) -> Iterator[Row]:
    rng = np.random.default_rng(options.seed)
    with TemporaryDirectory() as name:
        folder = Path(name)
        groups = {
            "seeded": [
                sketches.write_svg(sketch(rng, size), folder / f"{sketch.__name__}.svg")
                for sketch, size in (
                    (sketches.scribbles, 1500),
                    (sketches.bubbles, 300),
                    (sketches.hatching, 30),
                    (sketches.maze, 40),
                )
            ]
        }
        if options.drawings and not options.quick:
            groups["real"] = sorted(options.drawings.iterdir())
        for group, files in groups.items():
            svgs = [file for file in files if file.suffix == ".svg"]
            gcodes = [file for file in files if file.suffix in (".gcode", ".nc")]
            if svgs:
                yield from _against_vpype(group, svgs, folder, 1 if options.quick else 3)
                yield from against_stock(f"{group}_svg", svgs, folder, "at most 0.58")
            if gcodes:
                yield from against_stock(f"{group}_gcode", gcodes, folder, "")
        yield from _at_scale(rng, folder, 10_000 if options.quick else 100_000)
        yield _long_preview(rng, folder)


def _against_vpype(group: str, files: Sequence[Path], folder: Path, runs: int) -> Iterator[Row]:
    travel_ratios, time_ratios = [], []
    for file in files:
        ours = (DTND, "plan", file.resolve(), "--one-pen", "--json", "-o", "x.path")
        theirs = (VPYPE, "read", "--single-layer", "--no-crop", file.resolve(), *VPYPE_SORT)
        # These runs also warm the caches. Travel is compared on the same strokes: every path.
        measure(folder, *ours)
        travel_mm = json.loads(measure(folder, *ours, "--render", "wireframe").printed)["pen_up_mm"]
        stated = re.findall(r"Pen-up length: (\S+)", measure(folder, *theirs, "stat").printed)[-1]
        peer_travel_mm = float(stated) * _VPYPE_UNIT_MM
        pairs_s = [
            (measure(folder, *ours).wall_s, measure(folder, *theirs, "write", "x.svg").wall_s)
            for _ in range(runs)
        ]
        time_s, peer_time_s = map(median, zip(*pairs_s, strict=True))
        for key, label, value, peer_value, unit in (
            ("travel_mm", "Pen-up travel", travel_mm, peer_travel_mm, "mm"),
            ("plan_s", "`dtnd plan`", time_s, peer_time_s, "s"),
        ):
            key, label = f"{key}_{group}_{file.stem}", f"{label}, {file.name}"
            yield Row(key, label, value, unit, "", "vpype", f"vpype_{key}", peer_value)
        # No travel at all would make the mean zero whatever the rest, so it counts as a tie.
        travel_ratios.append(travel_mm / peer_travel_mm if travel_mm and peer_travel_mm else 1.0)
        time_ratios.append(time_s / peer_time_s)
    for key, label, ratios, target in (
        ("travel", "Pen-up travel", travel_ratios, "at most 0.9"),
        ("plan_time", "Time of `dtnd plan`", time_ratios, "at most 0.5"),
    ):
        label = f"{label} over vpype's, geometric mean of {len(files)} {group} files"
        yield Row(f"{key}_over_vpype_{group}", label, geometric_mean(ratios), "", target)


def _at_scale(rng: np.random.Generator, folder: Path, strokes: int) -> Iterator[Row]:
    for sketch in (sketches.scribbles, sketches.clusters, sketches.duplicates, sketches.collinear):
        times_s = []
        for count in (strokes // 10, strokes):
            file = sketches.write_svg(sketch(rng, count), folder / "large.svg")
            time_s, peak_mb, _ = measure(folder, DTND, "plan", file)
            times_s.append(time_s)
        key = f"plan_large_{sketch.__name__}"
        label = f"`dtnd plan`, {strokes:,} strokes of 10 points, {sketch.__name__}"
        yield Row(f"{key}_s", label, time_s, "s", "under 30 s")
        yield Row(f"{key}_mb", "… peak memory", peak_mb, "MB", "under 1000 MB")
        yield Row(f"{key}_growth", "… over a tenth of it", time_s / times_s[0], "", "about 10")


def _long_preview(rng: np.random.Generator, folder: Path) -> Row:
    path = plan(Drawing.from_strokes(sketches.scribbles(rng, 25_000)))
    path.save(folder / "long.path")
    time_s = min(measure(folder, DTND, "preview", "long.path").wall_s for _ in range(2))
    label = f"`dtnd preview` of a drawing of {path.duration_s / 3600:.1f} hours"
    return Row("preview_s", label, time_s, "s", "under 3 s")
