"""From a drawing to a path file: read, place, order, and hand over to the motion planner."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from dtnd.drawing.model import Drawing, Layer, TimedPath
from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.pathfile import PathFile
from dtnd.planning.errors import OptionError
from dtnd.planning.motion import plan_route, plan_timed
from dtnd.planning.motion.through import filled_in
from dtnd.planning.options import PlanOptions, Text
from dtnd.planning.order.tour import order_layers
from dtnd.planning.pens import route_with_pauses
from dtnd.planning.placement import extent_of, largest_scale, paper_of, place
from dtnd.planning.route import Route
from dtnd.planning.split import split
from dtnd.planning.strokes import (
    Floats,
    Indices,
    concatenated,
    drawn_mm,
    spans,
    stroke_count,
    travels_mm,
)
from dtnd.planning.totals import Totals
from dtnd.progress import Progress
from dtnd.settings import Settings

__all__ = ["Plan", "PlanOptions", "plan", "plan_job", "plan_parts"]

Source = Path | str | NamedBytes | Text | Drawing | TimedPath
_SETTINGS, _OPTIONS = Settings(), PlanOptions()


@dataclass(frozen=True)
class Plan:
    """Path files to draw in order, each from home to home, and what the owner should know."""

    parts: tuple[PathFile, ...]
    notes: tuple[str, ...] = ()

    @property
    def totals(self) -> Totals:
        return Totals.of(self.parts)


def plan(
    source: Source, settings: Settings = _SETTINGS, options: PlanOptions = _OPTIONS
) -> PathFile:
    """Plan one path file. Its `notes` hold its size and lengths."""
    return plan_job(source, settings, options).parts[0]


def plan_parts(
    source: Source,
    settings: Settings = _SETTINGS,
    options: PlanOptions = _OPTIONS,
    *,
    max_bytes: int | None,
) -> list[PathFile]:
    return list(plan_job(source, settings, options, max_bytes=max_bytes).parts)


def plan_job(
    source: Source,
    settings: Settings = _SETTINGS,
    options: PlanOptions = _OPTIONS,
    progress: Progress | None = None,
    *,
    max_bytes: int | None = None,
) -> Plan:
    """Plan as many path files as it takes to keep each within `max_bytes`."""
    progress = progress or Progress()
    progress.step("Reading")
    drawing = read(source, settings, options)
    for note in drawing.notes:
        progress.note(note)
    if isinstance(drawing, TimedPath):
        path = _plan_timed(drawing, settings, options)
        if max_bytes and len(path.data) > max_bytes:
            raise DtndError(
                f"{drawing.name} takes {len(path.data)} bytes, and parts would break its timing. "
                "Cut its rows into several files."
            )
        return Plan((path,), drawing.notes)
    progress.step("Ordering")
    layers = arrange(drawing, settings, options)
    legend = [{"name": layer.name, "colour": layer.colour} for layer in layers]

    def plan_part(route: Route, number: int) -> PathFile:
        notes = {
            "name": f"{drawing.name}, part {number}" if number else drawing.name,
            **_measure(route.points_mm, route.bounds),
            "pauses": int(route.pause_before.sum()),
            "layers": legend,
            "paper_mm": paper_of(options),
        }
        return plan_route(route, settings, notes, progress)

    route = route_with_pauses(layers, options)
    parts = split(route, max_bytes, plan_part) if max_bytes else [plan_part(route, 0)]
    return Plan(tuple(parts), drawing.notes)


def read(source: Source, settings: Settings, options: PlanOptions) -> Drawing | TimedPath:
    """Read a file, with its curves as fine as their size on the wall needs."""
    if isinstance(source, Drawing | TimedPath):
        return source
    if isinstance(source, Text):
        from dtnd.drawing.text import text_drawing

        return text_drawing(source.text, source.height_mm)
    return read_drawing(
        Path(source) if isinstance(source, str) else source,
        flatness_mm=settings.limits.tolerance_mm / 10,
        scale_for=partial(largest_scale, options) if options.fit else None,
        pen=options.pen,
        layers=options.layers,
    )


def arrange(drawing: Drawing, settings: Settings, options: PlanOptions) -> list[Layer]:
    """The layers as they will be drawn: on the wall, joined and in order."""
    layers = placed_layers(drawing, settings, options)
    return order_layers(layers, settings, sort=not options.keep_order)


def placed_layers(drawing: Drawing, settings: Settings, options: PlanOptions) -> list[Layer]:
    """The layers on the wall, with their strokes as the file has them."""
    layers = [layer for layer in drawing.layers if stroke_count(layer)]
    if not layers:
        raise DtndError(f"{drawing.name} has nothing to draw. Add at least one stroke.")
    if options.one_pen and len(layers) > 1:
        layers = [replace(concatenated(layers), name="")]
    points_mm = np.concatenate([layer.points_mm for layer in layers], dtype=np.float64)
    points_mm = place(points_mm, drawing.name, options, settings.safe_area)
    shares = np.split(points_mm, np.cumsum([len(layer.points_mm) for layer in layers])[:-1])
    return [replace(one, points_mm=share) for one, share in zip(layers, shares, strict=True)]


def _plan_timed(timed: TimedPath, settings: Settings, options: PlanOptions) -> PathFile:
    if options.pause_every:
        raise OptionError(f"{timed.name} keeps its own timing. Leave out `pause_every`.")
    edges = np.flatnonzero(np.diff(timed.pen_down[: len(timed.times_s) - 1], prepend=0, append=0))
    if not len(edges):
        raise DtndError(f"{timed.name} never puts the pen down. Set its pen column to 1 to draw.")
    options = replace(options, as_is=not options.fit)
    timed = replace(
        timed, points_mm=place(timed.points_mm, timed.name, options, settings.safe_area)
    )
    points_mm, fill = filled_in(timed)
    inked, bounds = spans(edges[::2] * fill, edges[1::2] * fill)
    notes = {
        "name": timed.name,
        **_measure(points_mm[inked], bounds),
        "pauses": 0,
        "layers": [{"name": "", "colour": Layer.colour}],
        "paper_mm": paper_of(options),
    }
    return plan_timed(timed, settings, notes)


def _measure(points_mm: Floats, bounds: Indices) -> dict[str, object]:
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
    }
