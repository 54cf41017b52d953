"""The owner's choices for one plan, and the sizes and lengths that they are typed in."""

import math
import re
from dataclasses import dataclass

from dtnd.errors import DtndError
from dtnd.planning.errors import OptionError

# Upright, from small to large.
PAPERS_MM = {
    "a6": (105.0, 148.0),
    "a5": (148.0, 210.0),
    "letter": (215.9, 279.4),
    "a4": (210.0, 297.0),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
    "a3": (297.0, 420.0),
    "a2": (420.0, 594.0),
    "a1": (594.0, 841.0),
    "a0": (841.0, 1189.0),
}
MIN_PAUSE_EVERY_MM = 100.0
_UNITS_MM = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_LENGTH = r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+))\s*(mm|cm|m|in|)\s*"


@dataclass(frozen=True)
class Text:
    """Words to draw in a single-stroke font."""

    text: str
    height_mm: float = 20.0  # of a capital


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """The options of `dtnd plan`. Lengths are millimetres."""

    fit: tuple[float, float] | None = None  # the width and height to scale into
    at: tuple[float, float] | None = None  # where the centre goes; with `as_is`, the file's origin
    rotate: float = 0.0  # degrees anticlockwise
    margin: float = 0.0  # kept clear on each side of `fit`
    as_is: bool = False
    one_pen: bool = False
    keep_order: bool = False
    pause_each_layer: bool = False
    pause_every: float | None = None  # the most to draw without a pause
    pen: str | None = None  # the pen convention of a G-code file
    layers: str = "auto"  # what makes the layers of an SVG file

    def __post_init__(self) -> None:
        lengths = (*(self.fit or ()), *(self.at or ()), self.margin, self.pause_every or 0)
        if not all(map(math.isfinite, (*lengths, self.rotate))):
            raise OptionError("Sizes, places and angles must be finite numbers.")
        if self.margin < 0 or (self.margin and not self.fit):
            raise OptionError("`margin` is kept clear inside `fit`. Give both, and no minus sign.")
        if self.fit and min(self.fit) <= 2 * self.margin:
            raise OptionError("`fit` leaves no room to draw. Give a larger size or less `margin`.")
        if self.fit and self.as_is:
            raise OptionError("`as_is` keeps the file's size and `fit` changes it. Give only one.")
        if self.pause_each_layer and self.one_pen:
            raise OptionError("`one_pen` leaves no layers for `pause_each_layer`. Give only one.")
        if self.pause_every is not None and self.pause_every < MIN_PAUSE_EVERY_MM:
            raise OptionError(f"`pause_every` must be {MIN_PAUSE_EVERY_MM:g} mm or more, like 20m.")


def parse_length(text: str) -> float:
    """Millimetres from `12`, `12mm`, `1.2cm`, `20m` or `0.5in`."""
    if match := re.fullmatch(_LENGTH, text.lower()):
        return float(match[1]) * _UNITS_MM[match[2]]
    raise DtndError(f"{text!r} is not a length. Write it like 10mm, 2.5cm, 20m or 1in.")


def parse_size(text: str) -> tuple[float, float]:
    """Width and height from `200x150mm`, `a4` or `a4-landscape`."""
    paper = re.fullmatch(r"(\w+)(?:[- ](landscape|portrait))?", text.strip().lower())
    if paper and paper[1] in PAPERS_MM:
        width_mm, height_mm = PAPERS_MM[paper[1]]
        return (height_mm, width_mm) if paper[2] == "landscape" else (width_mm, height_mm)
    if size := _parse_pair(text, "[x×]"):
        return size
    raise DtndError(
        f"{text!r} is not a size. Write it like 200x150mm, 8x10in, a4 or a4-landscape. "
        f"The papers are {', '.join(PAPERS_MM)}."
    )


def parse_place(text: str) -> tuple[float, float]:
    """A place from `-50,20` or `-5,2cm`."""
    if place := _parse_pair(text, ","):
        return place
    raise DtndError(f"{text!r} is not a place. Write x,y from home, like -50,20mm; y is up.")


def _parse_pair(text: str, separator: str) -> tuple[float, float] | None:
    """One unit serves for both numbers."""
    match = re.fullmatch(_LENGTH + separator + _LENGTH, text.lower())
    if not match:
        return None
    first, first_unit, second, second_unit = match.groups()
    return (
        float(first) * _UNITS_MM[first_unit or second_unit],
        float(second) * _UNITS_MM[second_unit or first_unit],
    )
