"""Which reader a file is for: by its signature, or else its suffix, or else its text."""

import codecs
import re

from dtnd.errors import DtndError
from dtnd.files.kinds import HEAD_BYTES, Kind, kind_of

_SUFFIXES = {
    "svg": ".svg .svgz",
    "gcode": ".gcode .nc .ngc .gc .g .gco .tap .cnc",
    "csv": ".csv .tsv",
    "hpgl": ".hpgl .hpgl2 .hpg .hgl .hp .hp2 .plt",
    "dxf": ".dxf",
    "pdf": ".pdf .ai",
    "thr": ".thr",
    "photo": ".png .jpg .jpeg .webp .gif .bmp .tif .tiff",
}
_BY_SIGNATURE = {Kind.SVG: "svg", Kind.PDF: "pdf", Kind.DXF: "dxf", Kind.PHOTO: "photo"}
_BY_TEXT = {
    "svg": rb"\A(?:<\?xml|<svg|<!|\x1f\x8b)",
    "hpgl": rb"\A(?:\x1b[E%.]|;*(?:IN|DF|BP|SP\d|P[AUDS])[-\d,. ]*(?:;|[A-Z]{2}[\d;]))",
    "gcode": rb"G0?[0-3][ \t]*[XYZF][-+ ]?[\d.]",
}
_AS_SVG = "Open it in the program that made it, or in Inkscape, and export SVG or PDF."
_CURES = {
    Kind.PATH: "It is already planned: preview, simulate or upload it.",
    Kind.LOG: "Plot it, to see how the drawing went.",
    Kind.NEW_PHOTO: "Save a photo as JPEG or PNG.",
    Kind.PAINTING: "Export it as PNG.",
    Kind.POSTSCRIPT: _AS_SVG,
    Kind.ARTWORK: _AS_SVG,
    Kind.GERBER: "Plot the board as SVG, PDF or HPGL.",
    Kind.DWG: "Save it as DXF.",
    Kind.MODEL: "Export a view of it as SVG or DXF.",
    Kind.WORKBOOK: "Save the sheet as CSV.",
    Kind.OFFICE: "Export it as PDF, or a sheet of points as CSV.",
    Kind.ARCHIVE: "Unpack it, or export SVG from the program that made it.",
    Kind.WEB_PAGE: "Download the drawing itself, and not the page that shows it.",
}
# For those whose signature says little or nothing.
_KINDS_BY_SUFFIX = {
    Kind.ARTWORK: ".cdr .wmf .emf .afdesign .sketch .fig .vsdx .odg .lbrn .lbrn2 .studio3",
    Kind.WORKBOOK: ".xlsx .xls .ods .numbers",
    Kind.MODEL: ".stl .obj .3mf .step .stp .fcstd",
    Kind.PAINTING: ".kra .ora .procreate",
    Kind.POSTSCRIPT: ".eps .ps",
    Kind.PATH: ".path",
}
# A text file may well start like these, so its suffix is believed first.
_WEAK_SIGNATURES = (Kind.JSON, Kind.SETTINGS, Kind.TABLE, Kind.PROGRAM)
READABLE = "SVG, PDF, DXF, HPGL, G-code, THR, CSV or a photo"


def format_of(data: bytes, suffix: str) -> str | None:
    """A key of the table of suffixes, or None for other text. Refuses other kinds by name."""
    start = data[:HEAD_BYTES].removeprefix(codecs.BOM_UTF8).lstrip()
    if not start and len(data) <= HEAD_BYTES:
        raise DtndError("the file is empty. Save the drawing again.")
    kind = kind_of(data)
    if kind in _BY_SIGNATURE:
        return _BY_SIGNATURE[kind]
    named = next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes.split()), None)
    if kind in _WEAK_SIGNATURES and named in ("csv", "gcode", "thr") and b"\0" not in start:
        return named
    kind = next((k for k, suffixes in _KINDS_BY_SUFFIX.items() if suffix in suffixes.split()), kind)
    if kind and kind != Kind.TABLE:
        raise DtndError(f"it is {kind.value}. {_CURES.get(kind, f'Give {READABLE}.')}")
    found = (name for name, sign in _BY_TEXT.items() if re.search(sign, start, re.IGNORECASE))
    return named or next(found, None)
