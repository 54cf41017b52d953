"""From the bytes of a PDF file to the painted shapes of one page."""

import io
import re

import pypdfium2
import pypdfium2.raw as pdfium

from dtnd.drawing.canvas import Canvas
from dtnd.drawing.model import page_notes
from dtnd.drawing.painting import Box, Matrix
from dtnd.drawing.pdf.painter import Painter
from dtnd.errors import DtndError

_MM_PER_POINT = 25.4 / 72
# PDFium has no call that tells of these, but a copy that it saves spells them out.
_FEATURES = {
    "layers": rb"/OCProperties",
    "masks": rb"/S ?/(?:Luminosity|Alpha)",
    "patterns": rb"/PatternType",
    "blending": rb"/BM ?/(?!Normal|Compatible)",
}


def paint(data: bytes, page_number: int) -> tuple[Canvas, Box, tuple[str, ...]]:
    """The shapes, the page's edges and notes. The page's top left corner is the origin."""
    try:
        document = pypdfium2.PdfDocument(data)
        notes = list(page_notes(page_number, len(document)))
        document.save(copy := io.BytesIO())
        page = document[page_number - 1]
        # Notes and pen strokes that were added to the page become part of it.
        if pdfium.FPDFPage_GetAnnotCount(page):
            page.set_mediabox(*page.get_bbox())  # flattening would lose an inherited one
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
            page = document[page_number - 1]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise DtndError("the PDF file needs a password. Save a copy without one.") from error
        raise DtndError("it is a damaged PDF file. Export or copy it again.") from error
    features = {name for name, sign in _FEATURES.items() if re.search(sign, copy.getbuffer())}
    unit = re.search(rb"/UserUnit (\d{1,5}\.?\d*)", copy.getbuffer())
    to_mm, page_mm = _placement(page, _MM_PER_POINT * (float(unit[1]) if unit else 1))
    page.set_rotation(0)
    painter = Painter(document[page_number - 1], to_mm, features)
    if re.search(r"saved\s+without\s+PDF\s+Content", painter.glyphs.text()):
        raise DtndError(
            "this Illustrator file was saved without its PDF content. Save it again with Create "
            "PDF Compatible File, or export it as SVG."
        )
    painter.paint()
    if "blending" in features:
        notes.append("Blend modes are painted as normal.")
    return painter.canvas, page_mm, (*notes, *painter.notes)


def _placement(page: pypdfium2.PdfPage, unit_mm: float) -> tuple[Matrix, Box]:
    """What takes the page's units to millimetres, turned as a viewer shows it."""
    left, bottom, right, top = page.get_bbox()
    turn = unit_mm * (-1j) ** (page.get_rotation() // 90)
    one, other = complex(left, bottom) * turn, complex(right, top) * turn
    corner = complex(min(one.real, other.real), max(one.imag, other.imag))
    matrix = (turn.real, turn.imag, -turn.imag, turn.real, -corner.real, -corner.imag)
    return matrix, (0, -abs((other - one).imag), abs((other - one).real), 0)
