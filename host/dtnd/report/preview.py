"""A picture of a path file: what the board will draw, and where on the wall."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from dtnd.errors import DtndError
from dtnd.files.disk import write_bytes
from dtnd.files.figures import (
    add_line,
    figure_bytes,
    literal,
    new_figure,
    picture_format,
    with_breaks,
)
from dtnd.files.units import PAPERS_MM
from dtnd.geometry import Area
from dtnd.pathfile import PathFile, Polylines
from dtnd.planning.placement import extent_of
from dtnd.planning.strokes import Floats
from dtnd.report.summary import counted, distance, duration
from dtnd.settings import Settings

Colour = tuple[float, float, float]
_Edge = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]

_TRAVEL, _SAFE, _PAPER_EDGE, _WALL = "#f0a04b", "#2e9e5b", "#8a8a8a", "#eeeeea"
_TINTS = ("black", "tab:blue", "tab:red", "tab:green", "tab:purple", "tab:brown", "tab:cyan")
_LISTED_LAYERS = 9
_LIGHTEST_INK = 0.8  # white ink is shown grey
_OVERVIEW_POINTS = 30_000


class _Pen(msgspec.Struct):
    name: str = ""
    colour: str = "#000000"


class _Notes(msgspec.Struct):
    name: str = "drawing"
    layers: list[_Pen] = []
    paper_mm: tuple[_Edge, _Edge, _Edge, _Edge] | None = None
    pen_down_mm: float | None = None
    pen_up_mm: float | None = None
    pauses: int = 0


def write_preview(
    path: PathFile,
    target: Path,
    settings: Settings | None = None,
    paper_mm: tuple[float, float] | None = None,
) -> None:
    """Write a PNG, an SVG or a PDF. The sheet is `paper_mm`, else the one that it was fitted to."""
    write_bytes(target, preview_bytes(path, settings, paper_mm, picture_format(target)))


def preview_bytes(
    path: PathFile,
    settings: Settings | None = None,
    paper_mm: tuple[float, float] | None = None,
    kind: str = "png",
) -> bytes:
    try:
        notes = msgspec.convert(path.notes, _Notes)
    except msgspec.ValidationError as error:
        raise DtndError(f"The path file's notes are damaged ({error}). Plan it again.") from error
    lines = path.polylines()
    ink = extent_of(np.concatenate(lines.strokes)) if lines.strokes else path.extent
    limits = (settings or Settings()).limits
    safe = path.geometry.safe_area(
        limits.min_tension, limits.max_tension, limits.max_rounding_steps
    )
    paper, paper_name = _paper(notes, ink, paper_mm)

    figure = new_figure(11.5, 8, layout=None)
    wall = figure.add_axes((0.055, 0.42, 0.25, 0.47))
    detail = figure.add_axes((0.37, 0.06, 0.61, 0.83))
    for axes in (wall, detail):
        key = _draw_room(axes, safe, paper, paper_name)
    _show_wall(wall, path, safe, paper, lines)
    key += _show_detail(detail, lines, notes.layers, ink)
    figure.legend(
        handles=key, loc="upper left", bbox_to_anchor=(0.04, 0.37), frameon=False, fontsize=9
    )
    _write_title(figure, path, notes, ink, len(lines.strokes))
    return figure_bytes(figure, kind)


def _paper(notes: _Notes, ink: Area, size_mm: tuple[float, float] | None) -> tuple[Area, str]:
    fitted = Area(*notes.paper_mm) if notes.paper_mm else None
    a4_mm = PAPERS_MM["a4"]
    if size_mm:
        paper = Area.around(fitted.centre_mm if fitted else (0, 0), size_mm)
    else:
        is_wide = ink.width_mm > max(a4_mm[0], ink.height_mm)
        paper = fitted or Area.around((0, 0), a4_mm[::-1] if is_wide else a4_mm)
    return paper, f"paper, {paper.width_mm:.4g} × {paper.height_mm:.4g} mm"


def _draw_room(axes: Axes, safe: Area, paper: Area, paper_name: str) -> list[Rectangle | Line2D]:
    axes.set_facecolor(_WALL)
    axes.tick_params(labelsize=8)
    sheet, outline = (Rectangle(a[:2], a.width_mm, a.height_mm, zorder=0) for a in (paper, safe))
    sheet.set(facecolor="white", edgecolor=_PAPER_EDGE, linewidth=0.8, label=paper_name)
    outline.set(fill=False, edgecolor=_SAFE, linestyle="--", label="safe area")
    axes.add_patch(sheet)
    axes.add_patch(outline)
    (home,) = axes.plot(0, 0, "+", color="tab:red", markersize=10, label="home", zorder=4)
    return [sheet, outline, home]


def _show_wall(axes: Axes, path: PathFile, safe: Area, paper: Area, lines: Polylines) -> None:
    left_mm, right_mm, top_mm = path.geometry
    axes.plot([left_mm, 0, right_mm], [top_mm, 0, top_mm], color="#555555", linewidth=0.6)
    axes.plot([left_mm, right_mm], [top_mm, top_mm], "ko")
    if lines.strokes:
        # Dense ink is a blot at this size, and a scatter of its points makes the same blot.
        points_mm = with_breaks(lines.strokes)
        if len(points_mm) > _OVERVIEW_POINTS:
            axes.plot(*points_mm[:: len(points_mm) // _OVERVIEW_POINTS].T, ",", color="#444444")
        else:
            axes.plot(*points_mm.T, color="#444444", linewidth=0.4)
    corners_mm = np.reshape([(left_mm, top_mm, right_mm, top_mm), safe, paper], (-1, 2))
    _frame(axes, extent_of(corners_mm))
    axes.set_title("The wall and the anchors, in mm from home", fontsize=9)


def _show_detail(axes: Axes, lines: Polylines, pens: Sequence[_Pen], ink: Area) -> list[Line2D]:
    width = 0.8 if len(lines.strokes) < 2000 else 0.35
    add_line(axes, with_breaks(lines.travel), to_rgb(_TRAVEL), 0.6 * width)
    key = [Line2D([], [], color=_TRAVEL, linewidth=0.8, label="travel with the pen up")]
    # Layers for one pen would look alike in their own colour.
    is_tinted = len(pens) > 1 and len({pen.colour for pen in pens}) == 1
    if is_tinted:
        key.append(Line2D([], [], linewidth=0, label="one pen; a tint for each layer:"))
    starts = np.flatnonzero(np.diff(lines.layer_of, prepend=-1, append=-1))
    for first, stop in pairwise(starts.tolist()):
        number = int(lines.layer_of[first])
        pen = pens[number] if number < len(pens) else _Pen()
        colour = _visible(_TINTS[number % len(_TINTS)] if is_tinted else pen.colour)
        _add_ink(axes, lines.strokes[first:stop], colour, width)
        name = f"{number + 1}. {pen.name or pen.colour}" if len(pens) > 1 else "ink"
        label = f"{literal(name, 28)}: {counted(stop - first, 'stroke')}"
        if len(key) <= _LISTED_LAYERS + is_tinted:
            key.append(Line2D([], [], color=colour, linewidth=2, label=label))
    if (unlisted := len(starts) - 1 - _LISTED_LAYERS) > 0:
        key.append(Line2D([], [], linewidth=0, label=f"and {counted(unlisted, 'layer')} more"))
    _frame(axes, ink)
    return key


def _add_ink(axes: Axes, lines: Sequence[Floats], colour: Colour, width: float) -> None:
    points_mm = with_breaks(lines)
    add_line(axes, points_mm, colour, width)
    # A dot has no length, so it needs a marker. Closed strokes get one too, hidden in their line.
    stops = np.flatnonzero(np.isnan(points_mm[:, 0]))
    firsts_mm = points_mm[np.append(0, stops[:-1] + 1)]
    dots_mm = firsts_mm[np.abs(points_mm[stops - 1] - firsts_mm).max(axis=1) < 0.1]
    axes.plot(*dots_mm.T, "o", color=colour, markersize=1.5 * width, markeredgewidth=0)


def _visible(colour: str) -> Colour:
    red, green, blue = to_rgb(colour if is_color_like(colour) else "black")
    shade = min(1.0, _LIGHTEST_INK / max(0.3 * red + 0.6 * green + 0.1 * blue, 0.1))
    return red * shade, green * shade, blue * shade


def _frame(axes: Axes, area: Area) -> None:
    """Show an area with a border, at one scale both ways."""
    aspect = axes.bbox.width / axes.bbox.height
    half_mm = 0.54 * max(area.height_mm, area.width_mm / aspect, 5.0)
    x_mm, y_mm = area.centre_mm
    axes.set_xlim(x_mm - half_mm * aspect, x_mm + half_mm * aspect)
    axes.set_ylim(y_mm - half_mm, y_mm + half_mm)


def _write_title(figure: Figure, path: PathFile, notes: _Notes, ink: Area, strokes: int) -> None:
    facts = [f"{ink.width_mm:.0f} × {ink.height_mm:.0f} mm", counted(strokes, "stroke")]
    if notes.pen_down_mm is not None and notes.pen_up_mm is not None:
        facts += [f"{distance(notes.pen_down_mm)} drawn", f"{distance(notes.pen_up_mm)} of travel"]
    pauses = f", and {counted(notes.pauses, 'pause')} for the pen" if notes.pauses else ""
    title = f"{literal(notes.name, 50)}: {duration(path.duration_s)}{pauses}"
    figure.text(0.5, 0.96, title, ha="center", fontsize=14)
    figure.text(0.5, 0.93, ",  ".join(facts), ha="center", fontsize=10, color="#555555")
