"""A picture of a path file: what the board will draw, and where on the wall."""

from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from PIL.PngImagePlugin import PngInfo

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
from dtnd.files.outputs import CREATOR
from dtnd.geometry import Area
from dtnd.pathfile import PathFile
from dtnd.planning.placement import extent_of
from dtnd.report.ink_image import ink_image, shown_colour
from dtnd.report.scene import Scene
from dtnd.report.summary import counted, distance, duration
from dtnd.settings import Settings

_TRAVEL, _SAFE, _PAPER_EDGE, _WALL = "#f0a04b", "#2e9e5b", "#8a8a8a", "#eeeeea"
_LISTED_LAYERS = 9
_PLAIN_PX = 2000  # along the longer side
_SMALL_INK = 0.25  # of the paper's sides: smaller ink is shown from nearer


def write_preview(
    path: PathFile,
    target: Path | str,
    settings: Settings | None = None,
    paper_mm: tuple[float, float] | None = None,
    *,
    travel: bool = False,
    plain: bool = False,
) -> None:
    """Write a PNG, an SVG or a PDF, as the name says. See `preview_bytes`."""
    kind = picture_format(target)
    write_bytes(target, preview_bytes(path, settings, paper_mm, kind, travel=travel, plain=plain))


def preview_bytes(
    path: PathFile,
    settings: Settings | None = None,
    paper_mm: tuple[float, float] | None = None,
    kind: str = "png",
    *,
    travel: bool = False,
    plain: bool = False,
) -> bytes:
    """`paper_mm` is another size for the sheet. `plain` gives only the sheet and its ink."""
    settings = settings or Settings()
    if plain and (travel or kind == "pdf"):
        raise DtndError("A plain picture shows only the ink, and is a PNG or an SVG file.")
    scene = Scene.of(path, settings, paper_mm)
    if plain:
        return _plain(scene, kind)
    safe = _safe_area(path, settings)
    figure = new_figure(11.5, 9, layout=None)
    wall = figure.add_axes((0.055, 0.45, 0.25, 0.44))
    detail = figure.add_axes((0.37, 0.05, 0.61, 0.85))
    _show_wall(wall, path, scene, safe)
    is_small = max(np.divide(_sides(scene.ink), _sides(scene.paper))) < _SMALL_INK
    key = _show(detail, scene, safe, scene.ink if is_small else scene.page, kind)
    if travel:
        add_line(detail, with_breaks(scene.travel), _TRAVEL, 0.5)
        key.append(Line2D([], [], color=_TRAVEL, linewidth=0.8, label="travel with the pen up"))
    key += _layer_key(scene)
    figure.legend(
        handles=key, loc="upper left", bbox_to_anchor=(0.04, 0.4), frameon=False, fontsize=9
    )
    _write_title(figure, path, scene)
    return figure_bytes(figure, kind)


def _plain(scene: Scene, kind: str) -> bytes:
    if kind == "svg":
        from dtnd.report.strokes_svg import strokes_svg

        return strokes_svg(scene)
    page, file, about = scene.page, BytesIO(), PngInfo()
    width_px = max(1, round(_PLAIN_PX * page.width_mm / max(_sides(page))))
    about.add_text("Software", CREATOR)
    dots_per_inch = 25.4 * width_px / page.width_mm
    ink_image(scene, page, width_px, _WALL).save(
        file, "png", pnginfo=about, dpi=[dots_per_inch] * 2
    )
    return file.getvalue()


def _safe_area(path: PathFile, settings: Settings) -> Area:
    """That of the settings, unless the path was planned for another machine."""
    if np.allclose(path.geometry, settings.geometry, atol=0.01):
        return settings.safe_area
    limits = settings.limits
    return path.geometry.safe_area(
        limits.min_tension, limits.max_tension, limits.max_rounding_steps
    )


def _sides(area: Area) -> tuple[float, float]:
    return max(area.width_mm, 1.0), max(area.height_mm, 1.0)


def _show_wall(axes: Axes, path: PathFile, scene: Scene, safe: Area) -> None:
    left_mm, right_mm, top_mm = path.geometry
    axes.plot([left_mm, 0, right_mm], [top_mm, 0, top_mm], color="#555555", linewidth=0.6)
    axes.plot([left_mm, right_mm], [top_mm, top_mm], "ko")
    corners_mm = np.reshape([(left_mm, top_mm, right_mm, top_mm), safe, scene.page], (-1, 2))
    _show(axes, scene, safe, extent_of(corners_mm), "png")
    axes.set_title("The wall and the anchors, in mm from home", fontsize=9)


def _show(axes: Axes, scene: Scene, safe: Area, area: Area, kind: str) -> list[Rectangle | Line2D]:
    """Show an area with a border, at one scale both ways. Return the key."""
    aspect = axes.bbox.width / axes.bbox.height
    height_mm = 1.06 * max(area.height_mm, area.width_mm / aspect, 5.0)
    view = Area.around(area.centre_mm, (height_mm * aspect, height_mm))
    paper = scene.paper
    sheet, outline = (Rectangle(one[:2], one.width_mm, one.height_mm) for one in (paper, safe))
    text = f"paper, {paper.width_mm:.4g} × {paper.height_mm:.4g} mm"
    sheet.set(facecolor=scene.paper_colour, edgecolor=_PAPER_EDGE, linewidth=0.8, label=text)
    outline.set(fill=False, edgecolor=_SAFE, linestyle="--", label="safe area")
    if kind == "png":
        image = ink_image(scene, view, round(axes.bbox.width), _WALL)
        axes.imshow(image, extent=(*view[::2], *view[1::2]), aspect="auto", interpolation="nearest")
        sheet.set_fill(False)
    else:
        width_pt = scene.pen_width_mm * axes.bbox.height / height_mm * 72 / axes.figure.dpi
        for layer in scene.layers:
            colour = shown_colour(layer.colour, scene.paper_colour)
            add_line(axes, with_breaks(layer.strokes), colour, width_pt)
    axes.add_patch(sheet)
    axes.add_patch(outline)
    (home,) = axes.plot(0, 0, "+", color="tab:red", markersize=10, label="home", zorder=4)
    axes.set(facecolor=_WALL, xlim=view[::2], ylim=view[1::2])
    axes.tick_params(labelsize=8)
    return [sheet, outline, home]


def _layer_key(scene: Scene) -> list[Line2D]:
    key = []
    for number, layer in enumerate(scene.layers[:_LISTED_LAYERS], 1):
        name = layer.name or layer.pen or "ink"
        name = f"{number}. {name}" if scene.layers[1:] else name
        text = f"{literal(name, 28)}: {counted(len(layer.strokes), 'stroke')}"
        key.append(Line2D([], [], color=shown_colour(layer.colour, "#ffffff"), lw=2, label=text))
    if (unlisted := len(scene.layers) - _LISTED_LAYERS) > 0:
        key.append(Line2D([], [], linewidth=0, label=f"and {counted(unlisted, 'layer')} more"))
    return key


def _write_title(figure: Figure, path: PathFile, scene: Scene) -> None:
    notes, ink = scene.notes, scene.ink
    strokes = sum(len(layer.strokes) for layer in scene.layers)
    facts = [f"{ink.width_mm:.0f} × {ink.height_mm:.0f} mm", counted(strokes, "stroke")]
    if notes.pen_down_mm is not None and notes.pen_up_mm is not None:
        facts += [f"{distance(notes.pen_down_mm)} drawn", f"{distance(notes.pen_up_mm)} of travel"]
    facts.append(f"a {scene.pen_width_mm:g} mm pen")
    pauses = f", and {counted(notes.pauses, 'pause')} for the pen" if notes.pauses else ""
    title = f"{literal(notes.name, 50)}: {duration(path.duration_s)}{pauses}"
    figure.text(0.5, 0.96, title, ha="center", fontsize=14)
    figure.text(0.5, 0.93, ",  ".join(facts), ha="center", fontsize=10, color="#555555")
