"""A painting's paints as arrays, by rank: shape i has its fill at 2i and its stroke at 2i + 1."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dtnd.drawing.painting import BLACK, NO_CLIP, WHITE, Paint, Painting
from dtnd.drawing.pictures import FAINT, LUMA, SOLID, Bitmap, rgb_of
from dtnd.drawing.strokes import Flags, Floats
from dtnd.visibility.dashes import dashed
from dtnd.visibility.lines import Lines

NEVER = np.iinfo(np.int64).max  # the floor of a paint that hides nothing
# A stroke of so many pen widths hides the edges of fills under it, or other pens' lines too.
BROAD_PEN_WIDTHS, BAR_PEN_WIDTHS = 3, 10
LIGHT_PAPER = 0.8  # the luma of paper on which no pen shows lighter
_TOLERANCE_MM = 0.02  # on the wall: lines that are closer are the same line
_GREY = 0.06  # the most by which red, green and blue differ in a grey
_OFF_WHITE = 0.1
_NO_PAINT = Paint(BLACK, 0.0)


class Scene:
    """Lengths are the file's millimetres. A solid paint hides the ranks from its floor up."""

    def __init__(
        self,
        painting: Painting,
        shaded: bool,
        pen_width_mm: float,
        scale: float,
        on_slice: Callable[[], None],
    ) -> None:
        self.painting, self.shaded, self.on_slice = painting, shaded, on_slice
        self.grid_cells: list[float] = []  # of each grid that crowded fills have needed
        self.pen_width = pen_width_mm / scale
        self.tolerance = max(_TOLERANCE_MM / scale, 2 * painting.flatness_mm)
        styles = painting.styles
        self._paints = [one or _NO_PAINT for style in styles for one in (style.fill, style.stroke)]
        self._paint_of = (2 * painting.style_of[:, None] + (0, 1)).ravel()
        self.is_stroke = self._paint_of % 2 == 1
        self.widths = (
            np.array([style.width for style in styles])[painting.style_of] * painting.scales
        )
        palette, self.pens = np.unique(
            [paint.colour for paint in self._paints], return_inverse=True
        )
        self.palette, self.pens = palette, self.pens[self._paint_of]
        paper, rgb = rgb_of(painting.paper), np.array([rgb_of(colour) for colour in palette])
        self.fill_palette = self.fill_pens(rgb, palette.tolist())
        is_lighter = rgb @ LUMA > paper @ LUMA
        if paper @ LUMA > LIGHT_PAPER:  # white on a cream page is meant as bare paper
            rgb[is_lighter & (abs(rgb - paper).max(axis=1) < _OFF_WHITE)] = paper
        self.rgb = rgb[self.pens]
        self.alpha = self._each(lambda paint: paint.opacity)
        self.varies = self._each(lambda paint: paint.picture is not None)
        self.is_bitmap = self._each(lambda paint: isinstance(paint.picture, Bitmap))
        is_solid = self._each(
            lambda p: p.opacity >= SOLID and (not p.picture or p.picture.is_opaque)
        )
        self.floors = np.where(is_solid, 0, NEVER)
        for shapes, opacity, stencil in painting.veils:
            ranks = slice(2 * shapes.start, 2 * shapes.stop)
            is_own = np.repeat(painting.stencil_of[shapes.start : shapes.stop] == stencil, 2)
            self.alpha[ranks][is_own] *= opacity
            if opacity < SOLID:
                self.floors[ranks][is_own] = np.maximum(self.floors[ranks][is_own], ranks.start)

        self.clip_of = np.repeat(painting.clip_of, 2)
        self.is_painted = np.repeat(painting.stencil_of == NO_CLIP, 2) & (self.alpha > 0)
        self.is_painted[: max(0, 2 * painting.background + 1)] = False
        corners = np.zeros(len(painting.style_of), dtype=np.int64)
        np.maximum.at(corners, painting.shape_of_subpath, np.diff(painting.bounds))
        self.is_painted[::2] &= corners > 2
        if self.is_painted[::2].any():
            self._drop_covered_copies()
        contrast = self.alpha * abs(self.rgb - paper).max(axis=1)
        self.is_ink = self.is_painted & (contrast >= FAINT)

    def paint(self, rank: int) -> Paint:
        return self._paints[int(self._paint_of[rank])]

    def fill_pens(self, rgb: Floats, colours: list[str]) -> np.ndarray:
        """A grey fill is shaded, or outlined, with the pen that stands out most from the paper."""
        strongest = np.where(rgb @ LUMA > rgb_of(self.painting.paper) @ LUMA, WHITE, BLACK)
        return np.where(np.ptp(rgb, axis=1) < _GREY, strongest, colours)

    def strokes(self, is_wanted: Flags) -> Lines:
        """The middle lines of those ranks' strokes. Their owners are ranks."""
        lines = Lines.of_shapes(self.painting, is_wanted[1::2])
        lines = dashed(lines, self.painting, self.pen_width / 2)
        return replace(lines, owners=2 * lines.owners + 1)

    def _drop_covered_copies(self) -> None:
        """A pile of one shape is its top copy. Hiding would compare each copy with all the rest."""
        painting = self.painting
        keys = painting.boxes_mm @ (1, np.e, np.pi, np.euler_gamma)
        _, key_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_candidate = (counts[key_of] > 1) & (painting.stencil_of == NO_CLIP)
        if any(clip.kind != "path" for clip in painting.clips):  # a mask may let the pile show
            is_candidate &= painting.clip_of == NO_CLIP
        firsts = np.searchsorted(painting.shape_of_subpath, np.arange(len(keys) + 1))
        tops: dict[tuple[object, ...], int] = {}
        for shape in np.flatnonzero(is_candidate)[::-1].tolist():
            bounds = painting.bounds[firsts[shape] : firsts[shape + 1] + 1]
            points = painting.points_mm[bounds[0] : bounds[-1]]
            arrays = points, bounds - bounds[0], painting.matrices[shape, :4]
            key = painting.style_of[shape], painting.clip_of[shape], *map(bytes, arrays)
            if (top := tops.setdefault(key, shape)) != shape:
                ranks = slice(2 * shape, 2 * shape + 2)
                self.is_painted[ranks] &= self.floors[2 * top : 2 * top + 2] > 2 * shape

    def _each(self, value: Callable[[Paint], object]) -> np.ndarray:
        return np.array([value(paint) for paint in self._paints]).take(self._paint_of)
