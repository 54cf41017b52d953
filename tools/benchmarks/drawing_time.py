"""How long a drawing takes: against the stock firmware with vpype's order, and against limits."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

import numpy as np

from benchmarks.processes import DTND, measure
from benchmarks.stock_firmware import cable_moves_mm, stock_duration_s
from benchmarks.table import Row
from dtnd.drawing.strokes import Floats, Layer
from dtnd.files.units import PAPERS_MM
from dtnd.planning.compose import compose
from dtnd.planning.order.tour import order_layers
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings

VPYPE = DTND.with_name("vpype")
VPYPE_SORT = ("linemerge", "linesort", "--two-opt")
_PIXELS_A_MM = 96 / 25.4
_SETTINGS, _OPTIONS = Settings(), PlanOptions(fit=PAPERS_MM["a4"], render="wireframe")
_SHARES = {
    "drawing": "Drawing time",
    "no_waits": "… less every wait for the servo",
    "no_braking": "… with no limit on acceleration, and so no braking",
    "ink": "… of the ink alone, at top speed",
}


def against_stock(group: str, files: Sequence[Path], folder: Path, target: str) -> Iterator[Row]:
    shares = []
    for file in files:
        layers = compose(file, _SETTINGS, _OPTIONS).layers
        strokes = [stroke for layer in layers for stroke in _sorted_by_vpype(layer, folder)]
        stock_s = stock_duration_s(strokes, _SETTINGS.geometry)
        path = plan(file, _SETTINGS, _OPTIONS)
        places = (block.x_mm + 1j * block.y_mm for block in path.blocks(1 << 20))
        moving_ticks = sum(np.count_nonzero(np.diff(each, prepend=0)) for each in places)
        times_s = path.duration_s, moving_ticks * path.tick_s, *_bounds_s(layers)
        shares.append(np.divide(times_s, stock_s))
        key, label = f"drawing_s_{group}_{file.stem}", f"Drawing {file.name} on A4"
        peer = "stock firmware (model), in vpype's order"
        yield Row(key, label, path.duration_s, "s", "", peer, f"stock_{key}", stock_s)
    for (key, label), values in zip(_SHARES.items(), np.transpose(shares), strict=True):
        label = f"{label} over the stock firmware's, geometric mean of {len(files)} {group} files"
        yield Row(f"{key}_over_stock_{group}", label, geometric_mean(values), "", target)
        target = ""


def _bounds_s(layers: Sequence[Layer]) -> tuple[float, float]:
    """Our order at top speed, standing only while the pen may or may not mark; the ink alone."""
    geometry, speed_mm_s = _SETTINGS.geometry, _SETTINGS.cable_speed_mm_s
    strokes = [stroke for layer in order_layers(layers, _SETTINGS) for stroke in layer.strokes()]
    ink_mm = sum(cable_moves_mm(stroke, geometry).max(axis=0).sum() for stroke in strokes)
    ends_mm = np.vstack([(0, 0), *(stroke[[0, -1]] for stroke in strokes), (0, 0)])
    travel_mm = abs(np.diff(geometry.lengths(*ends_mm.T))[:, ::2]).max(axis=0).sum()
    servo_s = len(strokes) * _SETTINGS.pen.travel_ms / 1000  # the lower half, down and up
    return (ink_mm + travel_mm) / speed_mm_s + servo_s, ink_mm / speed_mm_s


def _sorted_by_vpype(layer: Layer, folder: Path) -> list[Floats]:
    """The same strokes at their size on the wall, through vpype's command."""
    lines = "".join(
        # vpype drops a line of no length, but a dot takes time too.
        '<polyline points="{}"/>'.format(" ".join(map(str, (stroke * _PIXELS_A_MM).ravel())))
        for stroke in (s if len(s) > 1 else np.vstack([s, s + 1e-4]) for s in layer.strokes())
    )
    (folder / "in.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{lines}</svg>')
    read = ("read", "--single-layer", "--no-crop", "in.svg")
    measure(folder, VPYPE, *read, *VPYPE_SORT, "write", "--page-size", "a4", "out.svg")
    strokes = []
    for element in ElementTree.parse(folder / "out.svg").iter():
        kind = element.tag.rpartition("}")[2]
        if kind == "line":
            strokes.append(" ".join(element.attrib[name] for name in ("x1", "y1", "x2", "y2")))
        elif kind in ("polyline", "polygon"):
            points = element.attrib["points"].split()
            strokes.append(" ".join(points + points[: kind == "polygon"]).replace(",", " "))
    return [np.array(text.split(), float).reshape(-1, 2) / _PIXELS_A_MM for text in strokes]
