"""What a viewer sees of a painting. Plain strokes pass through without any polygon being made."""

from dataclasses import replace

import numpy as np

from dtnd.drawing.model import LeftOut
from dtnd.drawing.painting import BLACK, NO_CLIP, WHITE, Paint, Painting
from dtnd.drawing.pictures import FAINT
from dtnd.drawing.strokes import Layer, layer_of
from dtnd.drawing.wireframe import layers_of, wireframe
from dtnd.progress import Progress
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.hiding import ANY_PEN, NO_AREA, Covers, Hider, Levels
from dtnd.visibility.lines import Lines
from dtnd.visibility.model import Region, Visible
from dtnd.visibility.repeats import once
from dtnd.visibility.scene import BAR_PEN_WIDTHS, BROAD_PEN_WIDTHS, Scene


def visible(
    painting: Painting,
    shaded: bool,
    pen_width_mm: float = 0.5,
    scale: float = 1.0,
    crop: bool = True,
    stroke_widths: bool = False,
    progress: Progress | None = None,
) -> Visible:
    """Each visible line once, with the filled areas as regions or else as their edges.

    The result is in the file's millimetres. `scale` is about how much it will be enlarged, since
    the pen's width decides what is too fine to matter. With `stroke_widths`, a stroke that is
    wider than the pen counts as a filled area.
    """
    step = (progress or Progress()).step
    scene = Scene(painting, shaded, pen_width_mm, scale, lambda: step("Hiding"))
    notes: list[str] = []
    if not scene.is_painted.any() and painting.background < 0:
        note = "Its paths have no stroke and enclose nothing, so they are all drawn as lines."
        return Visible(wireframe(painting), notes=(note,))
    if _is_all_white(scene):
        scene = Scene(_in_black(painting), shaded, pen_width_mm, scale, scene.on_slice)
        notes.append("It is all white, with no background, so it is drawn in black.")

    widths = np.repeat(scene.widths, 2) * scene.is_stroke
    is_line = scene.is_ink & scene.is_stroke & ~(stroke_widths & (widths > 1.5 * scene.pen_width))
    is_area = scene.is_painted & ~is_line
    is_area &= np.maximum.accumulate(scene.is_ink) | scene.varies  # an eraser needs ink under it
    least = BROAD_PEN_WIDTHS if (is_area & scene.is_ink).any() and not shaded else BAR_PEN_WIDTHS
    is_broad = is_line & (widths > least * scene.pen_width) & (scene.floors == 0)
    is_broad &= least == BROAD_PEN_WIDTHS or len(set(scene.pens[is_line].tolist())) > 1
    lines = _with_dots(scene.strokes(is_line), scene)
    page = _Page(scene, crop)
    regions: tuple[Region, ...] = ()
    if (
        is_area.any()
        or is_broad.any()
        or (scene.clip_of[is_line] != NO_CLIP).any()
        or scene.varies[is_line].any()
    ):
        from dtnd.visibility.overlay import Overlay

        overlay = Overlay(scene, is_area, is_broad, page.box)
        lines = page.cropped(overlay.shown(lines))
        page.cut_mm += overlay.cropped_mm
        page.kept_mm += overlay.edge_length_mm()
        if shaded:
            lines, regions = _once(lines, scene, notes), overlay.regions()
            if scene.grid_cells:
                notes.append(
                    "Where its fills cross most often, they are shaded on a grid of "
                    f"{max(scene.grid_cells) * scale:.2g} mm."
                )
        else:
            lines = overlay.with_contrast(_once(lines, scene, notes, overlay.edges()))
            if count := np.count_nonzero(scene.is_bitmap & scene.is_painted):
                notes.append(LeftOut(f"{count} bitmap(s) have no outline. Shading draws them."))
    else:
        lines = _once(page.cropped(lines), scene, notes)
    share = page.cut_mm and page.cut_mm / (page.cut_mm + page.kept_mm)
    return Visible(_layers(lines, scene), regions, painting.paper, tuple(notes), page.cut_mm, share)


class _Page:
    """Crops lines at the page's edge, and adds up what it cuts and keeps."""

    def __init__(self, scene: Scene, crop: bool) -> None:
        self._scene, self.box = scene, scene.painting.page_mm if crop else None
        self.cut_mm = self.kept_mm = 0.0

    def cropped(self, lines: Lines) -> Lines:
        if not self.box or not len(lines):
            return lines
        (left, bottom, right, top), scene = self.box, self._scene
        x, y = lines.points.T
        overhang = max(left - x.min(), bottom - y.min(), x.max() - right, y.max() - top)
        if overhang > scene.tolerance:
            # A border just off the page still shows by its width, and is moved onto the edge.
            excess = ((lines.boxes() - self.box) * (-1, -1, 1, 1)).max(axis=1)
            is_cut = excess > scene.widths[lines.owners // 2] / 2
            whole, lines = lines.select(~is_cut), lines.select(is_cut)
            ring = np.array([(left, bottom), (right, bottom), (right, top), (left, top)] * 2)[:5]
            zero, zeros = np.zeros(1, dtype=np.int64), np.zeros(len(scene.pens), dtype=np.int64)
            page = Lines(ring.astype(float), np.array([0, 5]), zero)
            hider = Hider(page, Covers(zero, zero + NO_AREA, zero), scene.on_slice)
            outside = hider.hidden(
                lines, Levels(zeros, zeros + ANY_PEN, zeros), scene.tolerance / 2
            )
            self.cut_mm += float(lines.lengths(outside).sum()) or scene.tolerance * len(outside)
            lines = Lines.joined((whole, lines.without(outside, scene.tolerance)))
        self.kept_mm += float(lines.lengths(lines.whole).sum())
        points = (
            np.clip(lines.points, (left, bottom), (right, top)) if overhang > 0 else lines.points
        )
        return replace(lines, points=points)


def _is_all_white(scene: Scene) -> bool:
    """As an icon for a dark screen is."""
    if scene.painting.background >= 0 or scene.painting.paper != WHITE:
        return False
    is_white = (1 - scene.rgb.min(axis=1) < FAINT) & ~scene.is_bitmap
    return bool(is_white[scene.is_painted].all())


def _in_black(painting: Painting) -> Painting:
    def black(paint: Paint | None) -> Paint | None:
        return paint and Paint(BLACK, paint.opacity)

    styles = (
        one._replace(fill=black(one.fill), stroke=black(one.stroke)) for one in painting.styles
    )
    moved_up = len(painting.styles) * (painting.stencil_of == NO_CLIP)  # masks stay as they are
    return replace(
        painting, styles=(*painting.styles, *styles), style_of=painting.style_of + moved_up
    )


def _with_dots(lines: Lines, scene: Scene) -> Lines:
    """A stroke of no length with butt caps shows nothing. Among plain strokes it means a dot."""
    if not (len(lines) and scene.is_ink[::2].any()):
        return lines
    painting = scene.painting
    has_caps = np.array([style.cap != "butt" for style in painting.styles])[painting.style_of]
    return lines.select(has_caps[lines.owners // 2] | (lines.lengths(lines.whole) > 0))


def _once(strokes: Lines, scene: Scene, notes: list[str], edges: Lines | None = None) -> Lines:
    """The top stroke wins, and any stroke wins over an edge. Edges' owners come after the ranks."""
    inks = (scene.pens + 1) * np.where(scene.floors == 0, -1, 1)
    parts = [one.take(np.argsort(-one.owners, kind="stable")) for one in (strokes, edges) if one]
    lines = Lines.joined(parts or [strokes])
    inks = np.append(inks, 0 * inks)
    try:
        return once(lines, inks, scene.tolerance, scene.pen_width, scene.on_slice)
    except TooIntricateError:
        notes.append(
            "Its lines are too dense to compare, so any that it has twice are drawn twice."
        )
        return lines


def _layers(lines: Lines, scene: Scene) -> tuple[Layer, ...]:
    if not len(lines):
        return ()
    lines = lines.take(np.argsort(lines.owners % len(scene.pens), kind="stable"))
    strokes = layer_of(lines.points, np.diff(lines.stroke_of_point, prepend=-1) > 0)
    is_edge, ranks = np.divmod(lines.owners, len(scene.pens))
    colours = np.stack((scene.palette, scene.fill_palette))[is_edge, scene.pens[ranks]]
    return layers_of(strokes, ranks // 2, colours, scene.painting)
