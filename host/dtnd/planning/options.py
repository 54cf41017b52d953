"""The owner's choices for one plan."""

import math
from dataclasses import dataclass

from dtnd.planning.errors import OptionError

MIN_PAUSE_EVERY_MM = 100.0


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
