"""Sand tables' theta-rho tracks: one line that never lifts."""

import re
from array import array

import numpy as np

from dtnd.drawing.curves import Flatness
from dtnd.drawing.model import Drawing
from dtnd.drawing.strokes import Floats, layer_of
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_POINTS, too_much
from dtnd.files.plain_text import open_text

TABLE_RADIUS_MM = 100.0

_MAX_RHO = 1.1  # generators overshoot the rim a little
_MAX_THETA = 1e9
_COMMENT = re.compile(r"#|//")
_NUMBER_START = re.compile(r"[-+.\d]|(?:nan|inf)\b", re.IGNORECASE)


def read_thr(data: bytes, flatness: Flatness) -> Drawing:
    """The angle runs clockwise from the top. Between rows, angle and radius change evenly."""
    thetas, rhos = _rows(data).T
    radii_mm = rhos * TABLE_RADIUS_MM
    flatness_mm = flatness.at_true_size(*_size_mm(thetas, radii_mm))
    points = _interpolated(thetas, radii_mm, flatness_mm)
    note = f"The track is read as on a table {2 * TABLE_RADIUS_MM:g} mm across."
    return Drawing((layer_of(points, [0]),), notes=(note,))


def _rows(data: bytes) -> Floats:
    numbers = array("d")
    for number, line in enumerate(open_text(data, MAX_POINTS), 1):
        cells = line.split()
        try:
            theta, rho = map(float, cells)
        except ValueError:
            line = _COMMENT.split(line)[0].replace('"', "").strip(" \t\n;,")
            if not line or not (numbers or _NUMBER_START.match(line)):  # a title may come first
                continue
            theta, rho = _loose_pair(line, number)
        if not (abs(theta) <= _MAX_THETA and abs(rho) <= _MAX_RHO):
            raise DtndError(
                f"line {number}: {line.strip()[:60]!r} is off the table. Give an angle in radians, "
                "and then a radius from 0 to 1."
            )
        numbers.fromlist([theta, rho])
    if len(numbers) < 4:
        raise DtndError("it has fewer than two rows of an angle and a radius. Add more.")
    return np.reshape(numbers, (-1, 2))


def _loose_pair(line: str, number: int) -> tuple[float, float]:
    """A row with another separator, or with decimal commas."""
    cells = re.split(r"\s*;\s*|,?\s+", line)
    try:
        theta, rho = (float(c.replace(",", ".")) for c in (cells if cells[1:] else line.split(",")))
    except ValueError:
        raise DtndError(
            f"line {number}: {line[:60]!r} is not an angle and a radius. Correct it, or delete it."
        ) from None
    return theta, rho


def _size_mm(thetas: Floats, radii_mm: Floats) -> list[float]:
    rough = _interpolated(thetas, radii_mm, abs(radii_mm).max() / 100 or 1)
    return [float(size) for size in np.ptp(rough, axis=0)]


def _interpolated(thetas: Floats, radii_mm: Floats, flatness_mm: float) -> Floats:
    turns, outer_mm = abs(np.diff(thetas)), np.maximum(abs(radii_mm[1:]), abs(radii_mm[:-1]))
    # A chord over a step h strays by at most h² / 8 times the largest second derivative.
    bends_mm = turns * np.hypot(outer_mm * turns, 2 * np.diff(radii_mm))
    pieces = np.maximum(np.ceil(np.sqrt(bends_mm / (8 * flatness_mm))), 1)
    if not pieces.sum() < MAX_POINTS:
        raise too_much(f"{MAX_POINTS:,} points, once its curves are cut into lines")
    rows = np.append(0, np.cumsum(pieces))
    every = np.arange(rows[-1] + 1)
    thetas, radii_mm = np.interp(every, rows, thetas), np.interp(every, rows, radii_mm)
    return np.column_stack((radii_mm * np.sin(thetas), radii_mm * np.cos(thetas)))
