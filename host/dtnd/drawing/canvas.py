"""What a reader paints on: subpaths one by one, which become a `Painting` in bulk."""

import math
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from dtnd.drawing.curves import Curves, Flatness, Sketch
from dtnd.drawing.model import Drawing, LeftOut
from dtnd.drawing.painting import (
    NO_CLIP,
    WHITE,
    Box,
    Clip,
    Group,
    Matrix,
    Paint,
    Painting,
    Style,
    Veil,
)
from dtnd.drawing.paper import fills_page, find_paper, may_fill_page
from dtnd.drawing.pictures import IDENTITY
from dtnd.drawing.strokes import Flags, Floats, Indices, layer_of
from dtnd.drawing.wireframe import wireframe
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_COORDINATE_MM


class Canvas(Sketch):
    """Trace subpaths in a shape's own units, and then `paint` them."""

    def __init__(self) -> None:
        super().__init__()
        self.starts: list[int] = []  # the first node of each subpath
        self._painted_nodes = 0
        self._shapes = array("q")  # rows of first node, style, clip, stencil, group and line
        self._matrices = array("d")
        self._styles: dict[Style, int] = {}
        self._groups = [Group()]
        self._clips: list[Clip] = []
        self._veils: list[Veil] = []
        self._stencil = NO_CLIP

    @property
    def shape_count(self) -> int:
        return len(self._shapes) // 6

    def move_to(self, x: float, y: float) -> None:
        self.starts.append(len(self.xy) // 2)
        self.xy.fromlist([x, y])

    def line_to(self, x: float, y: float) -> None:
        self.xy.fromlist([x, y])

    def close(self) -> None:
        first = self.starts[-1]
        self.xy.extend(self.xy[2 * first : 2 * first + 2])

    def paint(
        self, style: Style, matrix: Matrix, clip: int = NO_CLIP, group: int = 0, line: int = 0
    ) -> None:
        """Make one shape of all that was traced since the last. `matrix` gives mm with y up."""
        nodes = len(self.xy) // 2
        if nodes > self._painted_nodes:
            number = self._styles.setdefault(style, len(self._styles))
            self._shapes.fromlist([self._painted_nodes, number, clip, self._stencil, group, line])
            self._matrices.extend(matrix)
            self._painted_nodes = nodes

    def group(self, name: str, is_layer: bool = True) -> int:
        """A new group's number, for `paint`."""
        self._groups.append(Group(name, is_layer))
        return len(self._groups) - 1

    @contextmanager
    def clip(
        self, within: int = NO_CLIP, kind: Literal["path", "luminance", "alpha"] = "path"
    ) -> Iterator[int]:
        """Yield a new clip's number. The shapes that the block paints make up that clip."""
        first, outer, self._stencil = self.shape_count, self._stencil, len(self._clips)
        self._clips.append(Clip(range(0), within, kind))
        try:
            yield self._stencil
        finally:
            self._clips[self._stencil] = Clip(range(first, self.shape_count), within, kind)
            self._stencil = outer

    def veil(self, first_shape: int, opacity: float) -> None:
        """Give one opacity to the shapes from that one on, taken together."""
        if first_shape < self.shape_count:
            self._veils.append(Veil(range(first_shape, self.shape_count), opacity, self._stencil))

    def box(self) -> Box | None:
        """Around all that was painted."""
        return _around(self._placed()[3]) if self._shapes else None

    def drawing(
        self,
        flatness: Flatness,
        page_mm: Box | None = None,
        layer_mode: str = "auto",
        notes: tuple[str, ...] = (),
        paper: str = WHITE,
    ) -> Drawing:
        """The painting, with its curves cut finely enough, and its wireframe as the layers."""
        if NO_CLIP not in self._shapes[3::6]:
            causes = notes or ["It has no shapes. Check that it is the right file."]
            raise DtndError(" ".join(["there is nothing to draw.", *causes]))
        firsts, styles, clips, stencils, groups, lines = np.reshape(self._shapes, (-1, 6)).T.copy()
        curves, matrices, shape_of_node, boxes = self._placed()
        is_in_range: Flags = abs(boxes).max(axis=1) <= MAX_COORDINATE_MM
        is_painted = is_in_range & (stencils == NO_CLIP)
        if not is_in_range.all():
            line = lines[is_in_range.argmin()]
            problem = f"{f'line {line}: ' if line else ''}a coordinate is infinite or beyond"
            problem += f" {MAX_COORDINATE_MM:g} mm"
            if not is_painted.any():
                raise DtndError(f"{problem}. Correct or delete it.")
            count = np.count_nonzero(~is_in_range)
            notes += (LeftOut(f"{count} shape(s) are passed over; {problem}."),)
            boxes[~is_in_range], matrices[~is_in_range] = 0, IDENTITY

        all_styles = tuple(self._styles)
        covers_page = np.zeros(len(firsts), dtype=bool)
        if page_mm:
            covers_page[self._covering(curves, boxes, page_mm)] = True

        def fill_of(shape: int) -> Paint | None:
            fill = all_styles[int(styles[shape])].fill
            veils = math.prod(veil.opacity for veil in self._veils if shape in veil.shapes)
            return fill and fill._replace(opacity=fill.opacity * veils)

        paper, background = find_paper(paper, np.flatnonzero(is_painted), fill_of, covers_page)
        is_ink = [any(p and p.colour != paper for p in one[:2]) for one in all_styles]
        has_border = bool(background >= 0 and all_styles[styles[background]].stroke)
        first_shown = background if has_border else background + 1
        is_shown = is_painted & np.array(is_ink)[styles] & (np.arange(len(firsts)) >= first_shown)
        extent = self._extent(boxes, clips, is_shown if is_shown.any() else is_painted, page_mm)
        flatness_mm = flatness.at_true_size(extent[2] - extent[0], extent[3] - extent[1])

        points, rows = curves.flatten(flatness_mm, is_in_range[shape_of_node])
        subpaths, shape_of_subpath = layer_of(points, rows[self.starts]), shape_of_node[self.starts]
        if not is_in_range.all():
            kept = np.flatnonzero(is_in_range[shape_of_subpath])
            subpaths, shape_of_subpath = subpaths.select(kept, "", ""), shape_of_subpath[kept]
        painting = Painting(
            points_mm=subpaths.points_mm,
            bounds=subpaths.bounds,
            shape_of_subpath=shape_of_subpath,
            style_of=styles,
            clip_of=clips,
            stencil_of=stencils,
            group_of=groups,
            matrices=matrices,
            boxes_mm=boxes,
            covers_page=covers_page & (np.arange(len(firsts)) <= background),
            styles=all_styles,
            clips=tuple(self._clips),
            groups=tuple(self._groups),
            veils=tuple(self._veils),
            page_mm=page_mm,
            paper=paper,
            background=background,
            extent_mm=extent,
            flatness_mm=flatness_mm,
            layer_mode=layer_mode,
        )
        layers = wireframe(painting, backgrounds=False)
        return Drawing(layers, notes=notes, painting=painting, paths=layers)

    def _placed(self) -> tuple[Curves, Floats, Indices, Floats]:
        """The curves in millimetres, the matrices, each node's shape and each shape's box."""
        firsts = np.array(self._shapes[::6])
        curves, matrices = self.curves(), np.array(self._matrices).reshape(-1, 6)
        shape_of_node = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(self)))
        curves.transform(matrices, shape_of_node)
        low, high = curves.boxes()
        boxes = np.hstack((np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)))
        return curves, matrices, shape_of_node, boxes

    def _covering(self, curves: Curves, boxes: Floats, page_mm: Box) -> list[int]:
        """The shapes that fill the page, and whose clips, if any, do too."""
        firsts, clips = [*self._shapes[::6], len(self)], self._shapes[2::6]
        is_curved = np.zeros(len(self), dtype=bool)
        is_curved[curves.cubic_ends] = is_curved[curves.arc_ends] = True
        found, open_clips = [], {NO_CLIP}
        for shape in np.flatnonzero(may_fill_page(boxes, page_mm)).tolist():
            nodes = slice(firsts[shape], firsts[shape + 1])
            if nodes.stop - nodes.start > 8 or is_curved[nodes].any():
                continue
            corners = curves.nodes[nodes].view(float).reshape(-1, 2)
            if clips[shape] in open_clips and fills_page(corners, page_mm):
                stencil = self._shapes[6 * shape + 3]
                if stencil == NO_CLIP:
                    found.append(shape)
                elif (clip := self._clips[stencil]).within in open_clips and len(clip.shapes) == 1:
                    open_clips.add(stencil)
        return found

    def _extent(self, boxes: Floats, clips: Indices, is_shown: Flags, page_mm: Box | None) -> Box:
        """A box around those shapes, as far as the boxes of their clips and the page allow."""
        low, high = np.full((2, len(self._clips) + 1, 2), np.inf) * [[[-1]], [[1]]]
        if page_mm:
            low[NO_CLIP], high[NO_CLIP] = page_mm[:2], page_mm[2:]
        for number, (shapes, within, kind) in enumerate(self._clips):
            low[number], high[number] = low[within], high[within]
            if shapes and kind == "path":
                own = boxes[shapes.start : shapes.stop]
                low[number] = np.maximum(low[within], own[:, :2].min(axis=0))
                high[number] = np.minimum(high[within], own[:, 2:].max(axis=0))
        cut = np.hstack(
            (np.maximum(boxes[:, :2], low[clips]), np.minimum(boxes[:, 2:], high[clips]))
        )
        is_left = is_shown & (cut[:, :2] <= cut[:, 2:]).all(axis=1)
        return _around(cut[is_left] if is_left.any() else boxes[is_shown])


def _around(boxes: Floats) -> Box:
    (left, bottom), (right, top) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    return float(left), float(bottom), float(right), float(top)
