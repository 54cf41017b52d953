"""The outlines of a page's text, from its fonts."""

import ctypes
from collections import defaultdict

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from dtnd.drawing.painting import Matrix
from dtnd.drawing.pdf.objects import Handle, Segment, floats_from, matrix_from, segments_from
from dtnd.drawing.pictures import moved

_BOX_TOLERANCE_EM = 0.04


class Glyphs:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._text = page.get_textpage()
        self._outlines: dict[tuple[int, int], tuple[Segment, ...]] = {}
        self._characters: dict[int, list[int]] = defaultdict(list)
        for index in range(self._text.count_chars()):
            owner = pdfium.FPDFText_GetTextObject(self._text, index)
            if owner and not pdfium.FPDFText_IsGenerated(self._text, index):
                self._characters[_address(owner)].append(index)

    def of(self, handle: Handle) -> list[tuple[tuple[Segment, ...], Matrix]] | None:
        """Each glyph of a text object, and what takes it from ems to the page.

        PDFium finds glyphs only by their Unicode. None says that it gave a wrong one or none, as
        for a ligature or a Type 3 font.
        """
        text, font = self._text, pdfium.FPDFTextObj_GetFont(handle)
        size = floats_from(1, pdfium.FPDFTextObj_GetFontSize, handle)[0]
        glyphs = []
        for index in self._characters[_address(handle)]:
            code = pdfium.FPDFText_GetUnicode(text, index)
            if code in (0x20, 0xA0):
                continue
            a, b, c, d, _, _ = matrix_from(pdfium.FPDFText_GetMatrix, text, index)
            x, y = floats_from(2, pdfium.FPDFText_GetCharOrigin, text, index, kind=ctypes.c_double)
            matrix = (a * size, b * size, c * size, d * size, x, y)
            outline = self._outline(font, code)
            if not outline or not _fills(outline, matrix, text.get_charbox(index)):
                return None
            glyphs.append((outline, matrix))
        return glyphs or None

    def text(self) -> str:
        return str(self._text.get_text_range())

    def _outline(self, font: Handle, code: int) -> tuple[Segment, ...]:
        key = _address(font), code
        if key not in self._outlines:
            path = pdfium.FPDFFont_GetGlyphPath(font, code, 1)
            count = pdfium.FPDFGlyphPath_CountGlyphSegments(path)
            get = pdfium.FPDFGlyphPath_GetGlyphPathSegment
            self._outlines[key] = segments_from(count, get, path)
        return self._outlines[key]


def _fills(outline: tuple[Segment, ...], matrix: Matrix, box: tuple[float, ...]) -> bool:
    """Whether the outline has the size and place of the glyph that the page shows."""
    _, xs, ys, _ = zip(*outline, strict=True)
    frame = np.array([(x, y) for x in (min(xs), max(xs)) for y in (min(ys), max(ys))])
    corners = moved(frame, matrix)
    misses = np.append(corners.min(axis=0), corners.max(axis=0)) - box
    return bool(abs(misses).max() <= _BOX_TOLERANCE_EM * max(map(abs, matrix[:4])))


def _address(handle: Handle) -> int:
    return ctypes.addressof(handle.contents)
