"""Opening a drawing of any kind."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dtnd.drawing.choices import LAYER_MODES, PEN_CONVENTIONS
from dtnd.drawing.curves import Flatness
from dtnd.drawing.detect import READABLE, format_of
from dtnd.drawing.errors import PenConventionError
from dtnd.drawing.model import Drawing, TimedPath
from dtnd.drawing.photo import Photo, read_photo
from dtnd.errors import DtndError, blaming
from dtnd.files.disk import NamedBytes, read_bytes
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.files.table_layout import NotATableError


def read_drawing(
    source: Path | NamedBytes,
    *,
    flatness_mm: float = 0.005,
    scale_for: Callable[[float, float], float] | None = None,
    pen: str | None = None,
    layers: str = "auto",
    page: int = 1,
) -> Drawing | Photo | TimedPath:
    """Read a drawing at its true size, in millimetres with y up.

    `scale_for(width_mm, height_mm)` says how placement will scale ink of that size, so that
    curves keep within `flatness_mm` on the wall. `pen` overrides a G-code file's convention, and
    `layers` says how a file is divided; `dtnd.drawing.choices` lists their values. `page` chooses
    among the pages of a PDF or HPGL file.
    """
    if pen is not None and pen not in PEN_CONVENTIONS:
        raise DtndError(f"{pen!r} is no pen convention. Choose from {', '.join(PEN_CONVENTIONS)}.")
    if layers not in LAYER_MODES:
        raise DtndError(f"{layers!r} is no layer mode. Choose from {', '.join(LAYER_MODES)}.")
    if not flatness_mm > 0:
        raise DtndError("flatness_mm must be above zero.")
    data = read_bytes(source, MAX_FILE_BYTES)
    name = Path(str(source))
    flatness = Flatness(flatness_mm, scale_for)
    try:
        with blaming(source), np.errstate(all="ignore"):  # each reader refuses NaN, naming the line
            drawing = _read(data, name.suffix.lower(), flatness, pen, layers, page)
    except PenConventionError as error:
        raise PenConventionError(f"{source}: {error.problem}", error.choices) from error
    return dataclasses.replace(drawing, name=name.stem)


def _read(
    data: bytes, suffix: str, flatness: Flatness, pen: str | None, layers: str, page: int
) -> Drawing | Photo | TimedPath:
    kind = format_of(data, suffix)
    if kind == "svg":
        from dtnd.drawing.svg.reader import read_svg

        return read_svg(data, flatness, layers)
    if kind == "gcode":
        from dtnd.drawing.gcode.reader import read_gcode

        return read_gcode(data, flatness, pen)
    if kind == "thr":
        from dtnd.drawing.thr import read_thr

        return read_thr(data, flatness)
    if kind == "hpgl":
        from dtnd.drawing.hpgl.reader import read_hpgl

        return read_hpgl(data, flatness, layers, page)
    if kind in ("dxf", "pdf"):
        from dtnd.drawing.worker import run_in_worker

        job = (
            ("dtnd.drawing.dxf", data) if kind == "dxf" else ("dtnd.drawing.pdf.reader", data, page)
        )
        canvas, page_mm, notes = run_in_worker(*job)
        drawing: Drawing = canvas.drawing(flatness, page_mm, layers, notes)
        return drawing
    if kind == "photo":
        return read_photo(data)
    from dtnd.drawing.samples import read_samples

    if kind == "csv":
        return read_samples(data)
    if b"\0" in data:
        raise DtndError(
            f"it is a binary or UTF-16 file of a kind that is not known. Give {READABLE}."
        )
    try:
        return read_samples(data)
    except NotATableError as error:
        raise DtndError(f"it is text, but no drawing that is known. Give {READABLE}.") from error
