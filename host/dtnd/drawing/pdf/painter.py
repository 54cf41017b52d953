"""Paints a page's objects on a canvas, in their order."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from PIL import Image, ImageFilter

from dtnd.drawing.canvas import Canvas
from dtnd.drawing.painting import BLACK, NO_CLIP, WHITE, Matrix, Paint, Style
from dtnd.drawing.pdf import objects
from dtnd.drawing.pdf.glyphs import Glyphs
from dtnd.drawing.pdf.objects import LINE, MOVE, PageObject, Segment
from dtnd.drawing.pdf.raster import Raster, Rasteriser
from dtnd.drawing.pictures import colour_of, multiply
from dtnd.files import limits

_PIXELS_PER_POINT = 3  # for shadings and masks: about 0.1 mm
_PIXELS_PER_EM, _TRACED_PIXELS_PER_POINT = 128, 8
_MAX_FORMS_TRIED = 500
_PATTERN_STAND_INS = (WHITE, "#bfbfbf")  # the colours that PDFium reports for patterns
_SQUARE = tuple(
    (LINE if x or y else MOVE, x, y, x < y) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))
)
# For each of PDF's text modes, whether it fills and whether it strokes.
_TEXT_MODES = ((True, False), (False, True), (True, True), (False, False))


class Painter:
    """`features` names what the file has of "layers", "masks" and "patterns"."""

    def __init__(self, page: pypdfium2.PdfPage, to_mm: Matrix, features: set[str]) -> None:
        self.canvas = Canvas()
        self.notes: dict[str, None] = {}
        self._document, self._to_mm, self._features = page.pdf, to_mm, features
        self._objects = objects.objects_on(page)
        self.glyphs = Glyphs(page)
        self._rasteriser = Rasteriser(page, self._objects)
        self._clips: dict[tuple[int, Matrix, tuple[Segment, ...]], int] = {}
        self._hidden: set[PageObject] = set()
        self._group_of: dict[PageObject, int] = {}
        if "layers" in features:
            self._find_layers()

    def paint(self) -> None:
        for item in self._objects:
            self._paint(item, NO_CLIP, 0)

    def _find_layers(self) -> None:
        """PDFium does not say which layers are off, but it renders nothing of them."""
        everything = [member for item in self._objects for member in item.family()]
        layers = defaultdict(list)
        for item in everything:
            if (name := objects.layer_name(item.handle)) is not None:
                layers[name].append(item)
        for name, items in layers.items():
            if self._rasteriser.glance(items, 1000):
                self._group_of |= dict.fromkeys(items, self.canvas.group(name))
            else:
                self._hidden.update(items)
                self.notes[f"The hidden layer {name[:40]!r} is left out."] = None
        forms = [item for item in everything if item.children]  # each may have its own switch
        if len(forms) <= _MAX_FORMS_TRIED:
            self._hidden.update(form for form in forms if not self._rasteriser.glance([form], 200))

    def _paint(self, item: PageObject, clip: int, group: int) -> None:
        if item in self._hidden:
            return
        group = self._group_of.get(item, group)
        for outline in objects.clip_paths(item.handle):
            clip = self._clip(outline, item.to_page, clip)
        if item.kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            self._image(item, clip, group)
        elif item.kind == pdfium.FPDF_PAGEOBJ_SHADING:
            if raster := self._rasteriser.render([item], _PIXELS_PER_POINT):
                style = Style(self._rasteriser.shading(raster, raster.to_page), in_wireframe=False)
                self._shape(_SQUARE, style, raster.to_page, clip, group)
        elif (masked := self._mask(item, clip)) is None:
            return
        elif item.kind == pdfium.FPDF_PAGEOBJ_PATH:
            self._path(item, masked, group)
        elif item.kind == pdfium.FPDF_PAGEOBJ_TEXT:
            self._text(item, masked, group)
        else:
            first = self.canvas.shape_count
            for child in item.children:
                self._paint(child, masked, group)
            # A form that is no transparency group has passed its opacity on already.
            opacity = objects.opacity_of(item.handle)
            if opacity < 1 and any(objects.opacity_of(c.handle) != opacity for c in item.children):
                self.canvas.veil(first, opacity)

    def _path(self, item: PageObject, clip: int, group: int) -> None:
        handle, get_mode = item.handle, pdfium.FPDFPath_GetDrawMode
        rule, is_stroked = objects.floats_from(2, get_mode, handle, kind=ctypes.c_int)
        style = objects.style_of(handle, rule, is_stroked, rule == pdfium.FPDF_FILLMODE_ALTERNATE)
        count = pdfium.FPDFPath_CountSegments(handle)
        outline = objects.segments_from(count, pdfium.FPDFPath_GetPathSegment, handle)
        if "patterns" in self._features:
            pdfium.FPDFPath_SetDrawMode(handle, rule, False)
            tile = pdfium.FPDFPageObj_GetRenderedFillPattern(self._document, handle)
            pdfium.FPDFBitmap_Destroy(tile)
            if style.fill and (tile or self._shown_paint(item, style.fill) != style.fill):
                self._pattern(item, outline, style._replace(stroke=None), clip, group, bool(tile))
                style = style._replace(fill=None)
            pdfium.FPDFPath_SetDrawMode(handle, pdfium.FPDF_FILLMODE_NONE, is_stroked)
            style = style._replace(stroke=self._shown_paint(item, style.stroke))
        if style.fill or style.stroke:
            self._shape(outline, style, item.own_to_page, clip, group)

    def _pattern(
        self,
        item: PageObject,
        outline: Sequence[Segment],
        style: Style,
        clip: int,
        group: int,
        is_tiled: bool,
    ) -> None:
        """A hatch of one colour is traced, so that it stays lines. Anything else is tones."""
        scale = _TRACED_PIXELS_PER_POINT if is_tiled else _PIXELS_PER_POINT
        if not (raster := self._rasteriser.render([item], scale)):
            return
        if is_tiled and (found := raster.single_ink()):
            ink, colour, is_on_white = found
            if is_on_white:
                white = style._replace(fill=Paint(WHITE))
                self._shape(outline, white, item.own_to_page, clip, group)
            self._rings(ink, Paint(colour), clip, group)
        else:
            style = style._replace(fill=self._rasteriser.shading(raster, item.own_to_page))
            self._shape(outline, style, item.own_to_page, clip, group)

    def _shown_paint(self, item: PageObject, paint: Paint | None) -> Paint | None:
        """The mean colour of a pattern or a shading, or else the same paint."""
        is_suspect = paint and paint.colour in _PATTERN_STAND_INS and "patterns" in self._features
        if not (paint and is_suspect and (raster := self._rasteriser.glance([item]))):
            return paint
        rgba = raster.pixels.reshape(-1, 4) / 255
        mean = np.average(rgba[:, :3], axis=0, weights=rgba[:, 3])
        is_as_reported = abs(mean - int(paint.colour[1:3], 16) / 255).max() < 0.02
        return paint if is_as_reported else paint._replace(colour=colour_of(mean))

    def _text(self, item: PageObject, clip: int, group: int) -> None:
        mode = pdfium.FPDFTextObj_GetTextRenderMode(item.handle)
        style = objects.style_of(item.handle, *_TEXT_MODES[mode % 4])
        if not (paint := self._shown_paint(item, style.fill or style.stroke)):
            return
        style = style._replace(fill=paint if style.fill else None)
        size = abs(objects.floats_from(1, pdfium.FPDFTextObj_GetFontSize, item.handle)[0])
        em_points = size * math.hypot(*item.own_to_page[2:4]) or 1
        if glyphs := self.glyphs.of(item.handle):
            width_em = style.width * math.hypot(*item.to_page[:2]) / em_points
            for outline, to_page in glyphs:
                self._shape(
                    outline, style._replace(width=width_em, dashes=()), to_page, clip, group
                )
            return
        _, bottom, _, top = item.box  # a Type 3 font's size says little
        scale = max(_PIXELS_PER_EM / max(em_points, top - bottom), _TRACED_PIXELS_PER_POINT)
        if raster := self._rasteriser.render([item], scale):
            self._rings(raster, paint, clip, group)

    def _image(self, item: PageObject, clip: int, group: int) -> None:
        get_size = pdfium.FPDFImageObj_GetImagePixelSize
        columns, rows = objects.floats_from(2, get_size, item.handle, kind=ctypes.c_uint)
        a, b, c, d, _, _ = to_page = item.own_to_page
        own_scale = math.sqrt(columns * rows / (abs(a * d - b * c) or 1))
        if raster := self._rasteriser.render([item], max(own_scale, _PIXELS_PER_POINT)):
            style = Style(fill=self._rasteriser.bitmap(raster, to_page), in_wireframe=False)
            self._shape(_SQUARE, style, to_page, clip, group)

    def _mask(self, item: PageObject, clip: int) -> int | None:
        """A soft mask is known only by what it lets through. None if that is nothing."""
        if "masks" not in self._features or not pdfium.FPDFPageObj_HasTransparency(item.handle):
            return clip
        if not (raster := self._rasteriser.render([item], _PIXELS_PER_POINT)):
            return None
        # Widened, so that the soft edges of thin lines do not count as faint.
        alpha = np.array(Image.fromarray(raster.pixels[..., 3]).filter(ImageFilter.MaxFilter(3)))
        with self.canvas.clip(clip) as masked:
            raster.pixels[..., 3] = np.where(alpha > alpha.max() / 8, 255, 0)
            raster.pixels[[0, -1], :, 3] = raster.pixels[:, [0, -1], 3] = 0
            self._rings(raster, Paint(BLACK), NO_CLIP, 0)
        return masked

    def _rings(self, raster: Raster, paint: Paint, clip: int, group: int) -> None:
        for ring in raster.outlines():
            self.canvas.move_to(*ring[0])
            self.canvas.xy.frombytes(ring[1:].tobytes())
        self.canvas.paint(Style(fill=paint, even_odd=True), self._to_mm, clip, group)

    def _clip(self, outline: tuple[Segment, ...], to_page: Matrix, within: int) -> int:
        key = within, to_page, outline
        if key not in self._clips:
            with self.canvas.clip(within) as self._clips[key]:
                style = Style(fill=Paint(BLACK), even_odd=_has_nested_subpaths(outline))
                self._shape(outline, style, to_page, NO_CLIP, 0)
        return self._clips[key]

    def _shape(
        self, outline: Sequence[Segment], style: Style, to_page: Matrix, clip: int, group: int
    ) -> None:
        canvas = self.canvas
        start: tuple[float, float] | None = None  # a move counts once something follows it
        controls: list[float] = []
        for kind, x, y, closes in outline:
            if kind == MOVE:
                start = x, y
                continue
            if start:
                canvas.move_to(*start)
                start = None
            if kind == LINE:
                canvas.line_to(x, y)
            elif len(controls := [*controls, x, y]) == 6:
                canvas.cubic_to(*controls)
                controls = []
            if closes:
                canvas.close()
        if len(canvas) > limits.MAX_POINTS:
            raise limits.too_much(f"{limits.MAX_POINTS:,} points")
        canvas.paint(style, multiply(self._to_mm, to_page), clip, group)


def _has_nested_subpaths(outline: Sequence[Segment]) -> bool:
    """PDFium hides a clip's fill rule. One subpath inside another is there to be a hole."""
    starts = [i for i, segment in enumerate(outline) if segment[0] == MOVE]
    points = np.array([segment[1:3] for segment in outline])
    if len(starts) < 2:
        return False
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    largest = (high - low).prod(axis=1).argmax()
    return bool(((low >= low[largest]) & (high <= high[largest])).all(axis=1).sum() > 1)
