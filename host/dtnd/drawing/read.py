"""Opening a drawing of any kind."""

import codecs
import dataclasses
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dtnd.drawing.choices import LAYER_MODES, PEN_CONVENTIONS
from dtnd.drawing.curves import Flatness
from dtnd.drawing.errors import PenConventionError
from dtnd.drawing.model import Drawing, TimedPath
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes, read_bytes
from dtnd.files.limits import MAX_FILE_BYTES

_SVG_SUFFIXES = (".svg", ".svgz")
_TABLE_SUFFIXES = (".csv", ".tsv")
_GCODE_SUFFIXES = (".gcode", ".nc", ".ngc", ".gc", ".g", ".gco", ".tap", ".cnc")
_CURES = {
    (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff"): (
        "a bitmap has no lines to follow. In Inkscape choose Path > Trace Bitmap, and save as SVG."
    ),
    (".pdf", ".ai", ".eps", ".dxf", ".hpgl", ".plt", ".cdr", ".wmf", ".emf"): (
        "only SVG, G-code and CSV are read. Open it in Inkscape, and save it as SVG."
    ),
    (".xlsx", ".xls", ".ods", ".numbers"): "a workbook is not read. Save the sheet as CSV.",
    (".path",): "this is already planned. Preview, simulate or upload it.",
}
_GCODE_MOVE = re.compile(rb"G0?[0-3][ \t]*[XYZF][-+ ]?[\d.]", re.IGNORECASE)


def read_drawing(
    source: Path | NamedBytes,
    *,
    flatness_mm: float = 0.005,
    scale_for: Callable[[float, float], float] | None = None,
    pen: str | None = None,
    layers: str = "auto",
) -> Drawing | TimedPath:
    """Read SVG, G-code or CSV at its true size, in millimetres with y up.

    `scale_for(width_mm, height_mm)` says how placement will scale ink of that size, so that
    curves keep within `flatness_mm` on the wall. `pen` overrides a G-code file's convention, and
    `layers` says how an SVG file is divided; `dtnd.drawing.choices` lists their values.
    """
    if pen is not None and pen not in PEN_CONVENTIONS:
        raise DtndError(f"{pen!r} is no pen convention. Choose from {', '.join(PEN_CONVENTIONS)}.")
    if layers not in LAYER_MODES:
        raise DtndError(f"{layers!r} is no layer mode. Choose from {', '.join(LAYER_MODES)}.")
    if not flatness_mm > 0:
        raise DtndError("flatness_mm must be above zero.")
    data = read_bytes(source, MAX_FILE_BYTES)
    name = Path(str(source))
    try:
        with np.errstate(all="ignore"):  # each reader refuses NaN and infinity, naming the line
            drawing = _read(
                data, name.suffix.lower(), Flatness(flatness_mm, scale_for), pen, layers
            )
    except PenConventionError as error:
        raise PenConventionError(f"{source}: {error.problem}", error.choices) from error
    except DtndError as error:
        raise DtndError(f"{source}: {error}") from error
    return dataclasses.replace(drawing, name=name.stem)


def _read(
    data: bytes, suffix: str, flatness: Flatness, pen: str | None, layers: str
) -> Drawing | TimedPath:
    start = data[:100_000].removeprefix(codecs.BOM_UTF8).lstrip()
    if not start and len(data) <= 100_000:
        raise DtndError("the file is empty. Save the drawing again.")
    for suffixes, cure in _CURES.items():
        if suffix in suffixes:
            raise DtndError(cure)
    if suffix in _SVG_SUFFIXES or start.startswith((b"<?xml", b"<svg", b"<!")):
        from dtnd.drawing.svg.reader import read_svg

        return read_svg(data, flatness, layers)
    if suffix in _GCODE_SUFFIXES or (suffix not in _TABLE_SUFFIXES and _GCODE_MOVE.search(start)):
        from dtnd.drawing.gcode.reader import read_gcode

        return read_gcode(data, flatness, pen)
    from dtnd.drawing.samples import read_samples

    try:
        return read_samples(data)
    except DtndError as error:
        if suffix in _TABLE_SUFFIXES:
            raise
        raise DtndError(f"it is neither SVG nor G-code, and as CSV it fails: {error}") from error
