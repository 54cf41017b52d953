"""From layers on the wall to path files: order the strokes, time them, and note the figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dtnd.drawing.model import TimedPath
from dtnd.drawing.strokes import Floats, Indices, Layer, drawn_mm, spans, travels_mm
from dtnd.errors import DtndError
from dtnd.pathfile import PathFile
from dtnd.planning.errors import OptionError
from dtnd.planning.motion import plan_route, plan_timed
from dtnd.planning.motion.through import filled_in
from dtnd.planning.options import PlanOptions
from dtnd.planning.order.tour import order_layers
from dtnd.planning.pauses import route_with_pauses
from dtnd.planning.placement import extent_of
from dtnd.planning.route import Route
from dtnd.planning.split import split
from dtnd.progress import Progress
from dtnd.settings import Settings


def plan_layers(
    layers: Sequence[Layer],
    settings: Settings,
    options: PlanOptions,
    progress: Progress,
    notes: dict[str, Any],
    max_bytes: int | None = None,
) -> list[PathFile]:
    """As many path files as it takes to keep each within `max_bytes`."""
    progress.step("Ordering")
    layers = order_layers(layers, settings, sort=not options.keep_order, progress=progress)

    def plan_part(route: Route, number: int) -> PathFile:
        figures = _figures(route.points_mm, route.bounds, int(route.pause_before.sum()))
        if number:
            figures["name"] = f"{notes['name']}, part {number}"
        return plan_route(route, settings, notes | figures, progress)

    route = route_with_pauses(layers, options)
    return split(route, max_bytes, plan_part) if max_bytes else [plan_part(route, 0)]


def plan_samples(
    timed: TimedPath,
    settings: Settings,
    options: PlanOptions,
    notes: dict[str, Any],
    max_bytes: int | None = None,
) -> PathFile:
    for option in ("pause_every", "draw_speed"):
        if getattr(options, option):
            raise OptionError(f"{timed.name} keeps its own timing. Leave out `{option}`.")
    ink = ink_of(timed)
    path = plan_timed(timed, settings, notes | _figures(ink.points_mm, ink.bounds, 0))
    if max_bytes and len(path.data) > max_bytes:
        raise DtndError(
            f"{timed.name} takes {len(path.data)} bytes, and parts would break its timing. "
            "Cut its rows into several files."
        )
    return path


def ink_of(timed: TimedPath) -> Layer:
    """The strokes that timed samples draw."""
    edges = np.flatnonzero(np.diff(timed.pen_down[: len(timed.times_s) - 1], prepend=0, append=0))
    points_mm, fill = filled_in(timed)
    inked, bounds = spans(edges[::2] * fill, edges[1::2] * fill)
    return Layer(points_mm[inked], bounds)


def _figures(points_mm: Floats, bounds: Indices, pauses: int) -> dict[str, object]:
    ink = extent_of(points_mm)
    lengths_mm = {
        "pen_down_mm": drawn_mm(points_mm, bounds)[-1],
        "pen_up_mm": travels_mm(points_mm, bounds).sum(),
        "width_mm": ink.width_mm,
        "height_mm": ink.height_mm,
    }
    return {
        "strokes": len(bounds) - 1,
        **{key: round(float(length_mm), 3) for key, length_mm in lengths_mm.items()},
        "ink_mm": [round(edge_mm, 3) for edge_mm in ink],
        "pauses": pauses,
    }
