"""The strokes of a calibration sheet, in the order and the directions that they must keep.

A mark is a cross whose two strokes both run downwards, with both cables paying out. Backlash
then shifts all marks alike, which the fit allows for.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dtnd.calibration.errors import Pair
from dtnd.calibration.machine import Floats
from dtnd.calibration.sheet import Sheet
from dtnd.calibration.sheet_file import blank_table, free_table_name
from dtnd.drawing.model import Drawing
from dtnd.drawing.text import text_drawing
from dtnd.files.disk import replacing, write_bytes
from dtnd.geometry import Geometry
from dtnd.pathfile import PathFile
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings

# A cross's upper arms take up the backlash. Its lower ones are short, to stay on the paper.
_ARMS_MM = (-6.0, 2.0)
_GAUGE_LINE_MM = 12.0
_GAUGE_STEP_MM = 0.2
_GAUGE_PAIRS = 11


class Pattern(NamedTuple):
    """A sheet to draw, whose paper is centred on home, and the distances to measure on it."""

    sheet: Sheet
    path: PathFile
    pairs: list[Pair]

    @classmethod
    def of(cls, settings: Settings, paper_mm: tuple[float, float] | None = None) -> "Pattern":
        sheet = Sheet.blank(settings, paper_mm)
        drawing = Drawing.from_strokes(pattern_strokes(sheet), name="calibration")
        on_home = replace(settings, sheet=Settings().sheet)
        path = plan(drawing, on_home, PlanOptions(as_is=True, keep_order=True))
        return cls(sheet, path, sheet.best_pairs())

    def guide(self, kind: str = "png") -> bytes:
        """A picture of what to measure."""
        from dtnd.calibration.guide import guide_bytes

        return guide_bytes(self.sheet, pattern_strokes(self.sheet), self.pairs, kind)

    def facts(self) -> dict[str, object]:
        places = gauge_places(self.sheet).items()
        return {
            "marks": self.sheet.marks,
            "measure": self.pairs,
            "backlash_gauge": [{"backlash_mm": mm, "x_mm": x_mm} for mm, x_mm in places],
            "paper_mm": self.sheet.paper_mm,
            "duration_s": self.path.duration_s,
        }

    def save(self, target: Path) -> dict[str, str]:
        """Write the path file, with the picture and an empty table beside it. Name all three."""
        table, picture = free_table_name(target.with_suffix(".csv")), target.with_suffix(".png")
        with replacing(target) as new_path, replacing(table) as new_table:
            new_path.write_bytes(self.path.data)
            new_table.write_bytes(blank_table(self.sheet, self.pairs))
            write_bytes(picture, self.guide())
        return {"file": str(target), "picture": str(picture), "table": str(table)}


def pattern_strokes(sheet: Sheet) -> list[Floats]:
    """The marks with their names, in a spiral from the top left, and then the backlash gauge."""
    marks, size = sheet.marks, sheet.enlargement
    strokes: list[Floats] = []
    for name in filter(marks.__contains__, "ABCDHGFE" + "JKLMPWUTSNQR"):
        x_mm, y_mm = marks[name]
        is_above = y_mm < -sheet.paper_mm[1] / 4  # clear of the gauge and the edges
        strokes += _label(name, 0.97 * x_mm, y_mm + (12 if is_above else -8) * size, 5 * size)
        for side in (-0.5, 0.5):
            direction = _downwards(sheet.drawn_with.geometry, x_mm, y_mm, side)
            strokes.append(marks[name] + np.outer(_ARMS_MM, direction))
    return [*strokes, *_gauge(sheet)]


def gauge_places(sheet: Sheet) -> dict[float, float]:
    """Each backlash that the gauge offers, and the x of its pair of lines, which meet at y = 0."""
    first = max(0, round(sheet.backlash_mm / _GAUGE_STEP_MM) - _GAUGE_PAIRS // 2)
    pitch_mm = min(13.0, (sheet.paper_mm[0] - 30) / _GAUGE_PAIRS)
    return {
        round((first + index) * _GAUGE_STEP_MM, 1): (index - _GAUGE_PAIRS // 2) * pitch_mm
        for index in range(_GAUGE_PAIRS)
    }


def _gauge(sheet: Sheet) -> Iterator[Floats]:
    """Pairs of lines, one drawn down and one up, which meet if the backlash is their number.

    The eye sees a jog in a line far smaller than any gap that a ruler can measure.
    """
    geometry = sheet.drawn_with.geometry
    for backlash_mm, x_mm in gauge_places(sheet).items():
        reach = _GAUGE_LINE_MM * _downwards(geometry, x_mm, 0.0, 2 / 3)
        yield from _label(f"{backlash_mm:.1f}", x_mm - reach[0], 4 - reach[1], 2.8)
        lengths_mm = np.array(geometry.lengths(x_mm, 0.0))
        for way in (1, -1):
            lead_mm = way * (backlash_mm - sheet.backlash_mm) / 2
            end = np.array(geometry.position(*(lengths_mm + lead_mm)))
            yield np.array([end - way * reach, end])


def _downwards(geometry: Geometry, x_mm: float, y_mm: float, side: float) -> Floats:
    """A direction in which both cables lengthen. At a `side` of -1 or 1, one of them stops."""
    left, right = (
        np.arctan2(x_mm - anchor_x_mm, geometry.anchor_y_mm - y_mm)
        for anchor_x_mm in (geometry.left_x_mm, geometry.right_x_mm)
    )
    angle = (left + right) / 2 + side * (np.pi - (left - right)) / 2
    return np.array([np.sin(angle), -np.cos(angle)])


def _label(text: str, x_mm: float, y_mm: float, height_mm: float) -> list[Floats]:
    """Single-stroke lettering, centred on a point."""
    (layer,) = text_drawing(text, height_mm).layers
    middle = (layer.points_mm.min(axis=0) + layer.points_mm.max(axis=0)) / 2
    return [stroke - middle + (x_mm, y_mm) for stroke in layer.strokes()]
