"""Hiding the lines among overlapping shapes: against vpype-occult, and at ten times the size."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.processes import DTND, measure
from benchmarks.table import Options, Row

_VPYPE = DTND.with_name("vpype")
_PAINTS = {
    "white": 'fill="white" stroke="black"',
    "coloured": 'fill="#{:06x}" stroke="black"',
    "unstroked": 'fill="#{:06x}"',
}


def write_shapes(target: Path, seed: int, count: int, paint: str, radius_mm: float) -> Path:
    """Circles, turned squares and triangles, all over a page of 200 mm."""
    rng, shapes = np.random.default_rng(seed), []
    for number in range(count):
        (x, y), radius = rng.uniform(12, 188, 2), radius_mm * rng.uniform(0.4, 1.6)
        style = _PAINTS[paint].format(rng.choice((0xD62828, 0x003049, 0xFCBF49, 0x2A9D8F)))
        if sides := (0, 3, 4)[number % 3]:
            angles = rng.uniform(0, 6) + np.arange(sides) * 2 * np.pi / sides
            corners = (f"{x + radius * np.cos(a):.3f},{y + radius * np.sin(a):.3f}" for a in angles)
            shapes.append(f'<polygon points="{" ".join(corners)}" {style}/>')
        else:
            shapes.append(f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{radius:.3f}" {style}/>')
    target.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm" '
        f'viewBox="0 0 200 200" stroke-width="0.3">{"".join(shapes)}</svg>'
    )
    return target


def run(options: Options) -> Iterator[Row]:
    count = 500 if options.quick else 5000
    with TemporaryDirectory() as name:
        folder = Path(name)

        def plan_s(count: int, paint: str, radius_mm: float) -> float:
            file = write_shapes(folder / "shapes.svg", options.seed, count, paint, radius_mm)
            return measure(folder, DTND, "plan", file, "--render", "outline").wall_s

        plan_s(30, "unstroked", 5)  # compiles the kernels
        for paint in _PAINTS:
            time_s, key = plan_s(count, paint, 5), f"hiding_{paint}"
            label = f"`dtnd plan --render outline`, {count:,} overlapping shapes, {paint}"
            peer = (_VPYPE, "read", "--single-layer", "shapes.svg", "occult", "write", "x.svg")
            peer_s = measure(folder, *peer).wall_s
            target = "at most half"
            yield Row(
                f"{key}_s", label, time_s, "s", target, "vpype-occult", f"occult_{key}_s", peer_s
            )
            for kind, radius_mm in (("deeper", 5), ("smaller", 5 / 10**0.5)):
                growth = plan_s(10 * count, paint, radius_mm) / time_s
                label = f"… ten times the shapes, {kind}, over that"
                yield Row(f"{key}_{kind}_growth", label, growth, "", "under 15")
