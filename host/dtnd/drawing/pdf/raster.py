"""Pictures of single objects, for what PDFium can render but will not describe."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from dtnd.drawing.painting import Matrix, Paint, Picture
from dtnd.drawing.pdf.objects import PageObject
from dtnd.drawing.pictures import Bitmap, colour_of, inverse, moved, multiply
from dtnd.drawing.strokes import Floats
from dtnd.files import limits

_MAX_PIXELS = 4_000_000  # of one picture
_PADDING = 2  # pixels, so that outlines close


class Raster(NamedTuple):
    pixels: NDArray[np.uint8]  # RGBA, with the first row at the top
    to_page: Matrix  # from the unit square

    def single_ink(self) -> "tuple[Raster, str, bool] | None":
        """If it is marks of one colour: those alone, the colour, and whether they are on white."""
        alpha, darkness = self.pixels[..., 3], 255 - self.pixels[..., :3]
        strength = (darkness.max(axis=2).astype(np.uint16) * alpha // 255).astype(np.uint8)
        is_strong = strength > strength.max() / 2
        inks = darkness[is_strong][:: max(1, int(is_strong.sum()) // 5000)] / 255
        if not len(inks) or (inks / inks.max(axis=1, keepdims=True)).std(axis=0).max() > 0.1:
            return None
        is_on_white = (alpha == 255)[strength == 0].sum() > is_strong.sum() / 10
        if ((strength > strength.max() / 8) & ~is_strong).sum() > is_strong.sum():
            return None  # marks on a tint
        marks = self._replace(pixels=np.broadcast_to(strength[..., None], self.pixels.shape))
        return marks, colour_of(1 - inks[inks.sum(axis=1).argmax()]), bool(is_on_white)

    def outlines(self) -> list[Floats]:
        """Closed rings on the page, between the pixels that are painted and those that are not."""
        import contourpy
        import shapely

        alpha = self.pixels[..., 3]
        lines = contourpy.contour_generator(z=alpha, line_type="Separate").lines(alpha.max() / 2)
        rings = (shapely.linestrings(line).simplify(0.15).coords for line in lines if len(line) > 3)
        return [moved((np.array(ring) + 0.5) / alpha.shape[::-1], self.to_page) for ring in rings]


@dataclass(frozen=True, eq=False)
class Shading:
    """A rendered gradient. Unlike a photo, it has an edge that is drawn."""

    picture: Picture
    is_opaque: bool

    def rgba_at(self, points: Floats) -> Floats:
        return self.picture.rgba_at(points)


class Rasteriser:
    """Switches every object off, and on again only while it is rendered."""

    def __init__(self, page: pypdfium2.PdfPage, objects: Sequence[PageObject]) -> None:
        self._page, self._page_box = page, page.get_bbox()
        self._pixels_kept = 0
        _switch((member for item in objects for member in item.family()), False)

    def render(self, items: Sequence[PageObject], pixels_per_point: float) -> Raster | None:
        """None if nothing shows."""
        page, boxes = self._page_box, np.array([item.box for item in items])
        left, bottom = np.maximum(boxes[:, :2].min(axis=0), page[:2]).tolist()
        right, top = np.minimum(boxes[:, 2:].max(axis=0), page[2:]).tolist()
        if not (left <= right and bottom <= top):
            return None
        side = math.sqrt(_MAX_PIXELS / max((right - left) * (top - bottom), 1e-6))
        scale = min(pixels_per_point, side, 16_000 / max(right - left, top - bottom, 1e-3))
        left, top = left - _PADDING / scale, top + _PADDING / scale
        columns, rows = (
            math.ceil(size * scale) + _PADDING for size in (right - left, top - bottom)
        )
        bitmap = pypdfium2.PdfBitmap.new_native(columns, rows, pdfium.FPDFBitmap_BGRA, True)
        shift = (page[0] - left) * scale, (top - page[3]) * scale
        shown = [member for item in items for member in (*item.family(), *_forms_around(item))]
        _switch(shown, True)
        pdfium.FPDF_RenderPageBitmapWithMatrix(
            *(bitmap, self._page, pdfium.FS_MATRIX(scale, 0, 0, scale, *shift)),
            *(pdfium.FS_RECTF(0, 0, columns, rows), pdfium.FPDF_REVERSE_BYTE_ORDER),
        )
        _switch(shown, False)
        pixels = np.array(bitmap.to_numpy())
        to_page = (columns / scale, 0, 0, -rows / scale, left, top)
        return Raster(pixels, to_page) if pixels[..., 3].any() else None

    def glance(self, items: Sequence[PageObject], pixels: int = 24) -> Raster | None:
        """A picture just large enough to tell whether these show, and in what colours."""
        size = max(max(box[2] - box[0], box[3] - box[1]) for box in (i.box for i in items))
        return self.render(items, pixels / max(size, 1e-3))

    def shading(self, raster: Raster, shape_to_page: Matrix) -> Paint:
        paint = self.bitmap(raster, shape_to_page)
        alpha = raster.pixels[..., 3]  # it is clear around the shape, and soft along its edge
        is_opaque = bool((alpha == 255).sum() > 0.9 * (alpha > 0).sum())
        return paint._replace(picture=paint.picture and Shading(paint.picture, is_opaque))

    def bitmap(self, raster: Raster, shape_to_page: Matrix) -> Paint:
        self._pixels_kept += raster.pixels.size // 4
        if self._pixels_kept > limits.MAX_PDF_PIXELS:
            raise limits.too_much(f"{limits.MAX_PDF_PIXELS:,} pixels of pictures and shadings")
        return Bitmap(multiply(inverse(raster.to_page), shape_to_page), raster.pixels).paint()


def _forms_around(item: PageObject) -> list[PageObject]:
    return [item.parent, *_forms_around(item.parent)] if item.parent else []


def _switch(items: Iterable[PageObject], is_on: bool) -> None:
    for item in items:
        pdfium.FPDFPageObj_SetIsActive(item.handle, is_on)
