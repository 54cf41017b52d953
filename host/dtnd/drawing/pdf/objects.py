"""What PDFium tells about the objects on a page."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from dtnd.drawing.painting import Box, Matrix, Paint, Style
from dtnd.drawing.pictures import IDENTITY, multiply
from dtnd.files import limits

Handle = Any
Segment = tuple[int, float, float, bool]  # its type, its point, and whether it closes the subpath
MOVE, LINE = pdfium.FPDF_SEGMENT_MOVETO, pdfium.FPDF_SEGMENT_LINETO

_CAPS, _JOINS = ("butt", "round", "square"), ("miter", "round", "bevel")


@dataclass(eq=False)
class PageObject:
    handle: Handle
    kind: int
    to_page: Matrix  # from the space that holds it, in which its clip and bounds are given
    parent: "PageObject | None"
    children: "list[PageObject]" = field(default_factory=list)  # of a form

    @property
    def own_to_page(self) -> Matrix:
        return multiply(self.to_page, matrix_from(pdfium.FPDFPageObj_GetMatrix, self.handle))

    @property
    def box(self) -> Box:
        """On the page."""
        left, bottom, right, top = floats_from(4, pdfium.FPDFPageObj_GetBounds, self.handle)
        a, b, c, d, e, f = self.to_page
        corners = [(x, y) for x in (left, right) for y in (bottom, top)]
        xs, ys = [a * x + c * y + e for x, y in corners], [b * x + d * y + f for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)

    def family(self) -> "Iterator[PageObject]":
        """Itself, and all that it holds."""
        yield self
        for child in self.children:
            yield from child.family()


def objects_on(page: Handle) -> list[PageObject]:
    total = 0

    def listed(count: int, get: Callable[[int], Handle], parent: PageObject | None) -> Any:
        nonlocal total
        total += count
        if total > limits.MAX_PDF_OBJECTS:
            raise limits.too_much(f"{limits.MAX_PDF_OBJECTS:,} objects on the page")
        to_page = parent.own_to_page if parent else IDENTITY
        handles = map(get, range(count))
        items = [PageObject(h, pdfium.FPDFPageObj_GetType(h), to_page, parent) for h in handles]
        for item in items:
            if item.kind == pdfium.FPDF_PAGEOBJ_FORM:
                inside = pdfium.FPDFFormObj_CountObjects(item.handle)
                item.children = listed(
                    inside, partial(pdfium.FPDFFormObj_GetObject, item.handle), item
                )
        return items

    count = pdfium.FPDFPage_CountObjects(page)
    return list(listed(count, partial(pdfium.FPDFPage_GetObject, page), None))


def floats_from(count: int, get: Any, *arguments: object, kind: Any = ctypes.c_float) -> list[Any]:
    """The numbers that a function gives back through pointers."""
    numbers = [kind() for _ in range(count)]
    get(*arguments, *numbers)
    return [number.value for number in numbers]


def matrix_from(get: Any, *arguments: object) -> Matrix:
    m = pdfium.FS_MATRIX(*IDENTITY)
    get(*arguments, m)
    return m.a, m.b, m.c, m.d, m.e, m.f


def segments_from(count: int, get: Any, *owner: object) -> tuple[Segment, ...]:
    if count > limits.MAX_POINTS:
        raise limits.too_much(f"{limits.MAX_POINTS:,} points")
    x, y = ctypes.c_float(), ctypes.c_float()
    segments = []
    for index in range(count):
        segment = get(*owner, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        segments.append((kind, x.value, y.value, bool(pdfium.FPDFPathSegment_GetClose(segment))))
    return tuple(segments)


def clip_paths(handle: Handle) -> Iterator[tuple[Segment, ...]]:
    """The object shows only inside all of these."""
    clip = pdfium.FPDFPageObj_GetClipPath(handle)
    for index in range(pdfium.FPDFClipPath_CountPaths(clip)):
        count = pdfium.FPDFClipPath_CountPathSegments(clip, index)
        yield segments_from(count, pdfium.FPDFClipPath_GetPathSegment, clip, index)


def _paint_from(get: Any, handle: Handle) -> Paint:
    *rgb, alpha = floats_from(4, get, handle, kind=ctypes.c_uint)
    return Paint(f"#{bytes(rgb).hex()}", alpha / 255)


def opacity_of(handle: Handle) -> float:
    return _paint_from(pdfium.FPDFPageObj_GetFillColor, handle).opacity


def style_of(handle: Handle, is_filled: bool, is_stroked: bool, even_odd: bool = False) -> Style:
    fill = _paint_from(pdfium.FPDFPageObj_GetFillColor, handle) if is_filled else None
    stroke = _paint_from(pdfium.FPDFPageObj_GetStrokeColor, handle) if is_stroked else None
    style = Style(fill if fill and fill.opacity else None, even_odd=even_odd)
    if not stroke or not stroke.opacity:
        return style
    dashes = (ctypes.c_float * pdfium.FPDFPageObj_GetDashCount(handle))()
    pdfium.FPDFPageObj_GetDashArray(handle, dashes, len(dashes))
    is_dashed = len(dashes) > 0 and min(dashes) >= 0 and sum(dashes) > 0
    return style._replace(
        stroke=stroke,
        width=abs(floats_from(1, pdfium.FPDFPageObj_GetStrokeWidth, handle)[0]),
        cap=_CAPS[pdfium.FPDFPageObj_GetLineCap(handle) % 3],
        join=_JOINS[pdfium.FPDFPageObj_GetLineJoin(handle) % 3],
        miter_limit=10,
        dashes=tuple(dashes) * (1 + len(dashes) % 2) if is_dashed else (),
        dash_offset=floats_from(1, pdfium.FPDFPageObj_GetDashPhase, handle)[0],
    )


def layer_name(handle: Handle) -> str | None:
    """The name of the innermost optional content that the object is marked as."""
    for index in reversed(range(pdfium.FPDFPageObj_CountMarks(handle))):
        mark = pdfium.FPDFPageObj_GetMark(handle, index)
        if _text_from(pdfium.FPDFPageObjMark_GetName, mark) == "OC":
            return _text_from(pdfium.FPDFPageObjMark_GetParamStringValue, mark, b"Name")
    return None


def _text_from(get: Any, *arguments: object) -> str:
    buffer, size = (ctypes.c_ushort * 256)(), ctypes.c_ulong()
    get(*arguments, buffer, ctypes.sizeof(buffer), size)
    return bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]
