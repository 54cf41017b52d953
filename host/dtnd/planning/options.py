"""The owner's choices: what to draw, where and how, and with which pens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from dtnd.files.units import is_paper, parse_size
from dtnd.geometry import Area
from dtnd.planning.errors import OptionError
from dtnd.shading.options import ShadeOptions

if TYPE_CHECKING:
    from dtnd.drawing.model import Drawing, TimedPath
    from dtnd.drawing.photo import Photo
    from dtnd.files.disk import NamedBytes
    from dtnd.settings import Settings

Source: TypeAlias = "Path | str | NamedBytes | Text | Drawing | Photo | TimedPath"
Sources: TypeAlias = "Source | Item | Sequence[Source | Item]"

RENDER_MODES = ("shaded", "outline", "wireframe")
SHEET = "sheet"  # as a `fit`: the sheet in the settings
FILE_ORDER = ("file",)  # as a `pen_order`
PAPER_MARGIN_MM = 10.0
MIN_PAUSE_EVERY_MM = 100.0
_CLASHES = (("fit", "as_is"), ("fit", "scale"), ("keep_page", "as_is"))


@dataclass(frozen=True)
class Text:
    """Words to draw in a single-stroke font."""

    text: str
    height_mm: float = 20.0  # of a capital
    font: str = "sans"


@dataclass(frozen=True, kw_only=True)
class ItemOptions:
    """How a source is read, placed and rendered. Lengths are millimetres."""

    fit: tuple[float, float] | str | None = None  # a size, a paper's name or "sheet"
    margin: float | None = None  # kept clear on each side of `fit`
    scale: float | None = None
    at: tuple[float, float] | None = None  # where the centre goes; with `as_is`, the file's origin
    rotate: float = 0.0  # degrees anticlockwise
    as_is: bool = False
    keep_page: bool = False  # place the file's page, and not its ink
    render: str = "shaded"
    stroke_widths: bool = False  # shade strokes that are wider than the pen
    no_crop: bool = False  # keep what lies off the file's page
    shading: ShadeOptions = ShadeOptions()  # noqa: RUF009 (it is frozen)
    only: tuple[str, ...] = ()  # names of layers, or colours
    skip: tuple[str, ...] = ()
    colour: str | None = None  # the one pen for all of it
    pen: str | None = None  # the pen convention of a G-code file
    layers: str = "auto"  # what makes the layers of an SVG file
    page: int = 1  # of a PDF file

    def __post_init__(self) -> None:
        size_mm = () if self.fit == SHEET else self.fit or ()
        size_mm = parse_size(size_mm) if isinstance(size_mm, str) else size_mm
        numbers = (*size_mm, *(self.at or ()), self.margin or 0, self.scale or 0, self.rotate)
        if not all(map(math.isfinite, numbers)):
            raise OptionError("Sizes, places and angles must be finite numbers.")
        if self.margin and (self.margin < 0 or not self.fit):
            raise OptionError("`margin` is kept clear inside `fit`. Give both, and no minus sign.")
        if size_mm and min(size_mm) <= 2 * self.margin_mm:
            raise OptionError("`fit` leaves no room to draw. Give a larger size or less `margin`.")
        if self.scale is not None and not 1e-6 <= self.scale <= 1e6:
            raise OptionError("`scale` must be above zero and at most a million. 0.5 is half size.")
        for one, other in _CLASHES:
            if getattr(self, one) and getattr(self, other):
                raise OptionError(f"`{one}` and `{other}` each place the drawing. Give only one.")
        if self.render not in RENDER_MODES:
            raise OptionError(f"`render` must be one of {', '.join(RENDER_MODES)}.")
        if self.stroke_widths and self.render == "wireframe":
            raise OptionError("A wireframe has no widths. Leave out `stroke_widths` or `render`.")

    @property
    def margin_mm(self) -> float:
        """A size is exact, and a page has margins of its own."""
        if self.margin is not None:
            return self.margin
        names_paper = isinstance(self.fit, str) and (self.fit == SHEET or is_paper(self.fit))
        return PAPER_MARGIN_MM if names_paper and not self.keep_page else 0.0

    def paper(self, settings: "Settings") -> Area | None:
        """The sheet in the settings, or else a paper that `fit` names, which hangs around home."""
        if not settings.sheet.area and isinstance(self.fit, str) and is_paper(self.fit):
            return Area.around((0, 0), parse_size(self.fit))
        return settings.sheet.area


@dataclass(frozen=True)
class Item:
    """A source with a place, a size and a look of its own."""

    source: Source
    options: ItemOptions = ItemOptions()


@dataclass(frozen=True, kw_only=True)
class PlanOptions(ItemOptions):
    """The options of `dtnd plan`: those for sources that are no `Item`, and those of the job."""

    one_pen: bool = False
    pens: tuple[str, ...] = ()  # the colours that the owner has
    pen_map: tuple[tuple[str, str], ...] = ()  # a layer's name or a colour, and its pen
    pen_order: tuple[str, ...] = ()  # layers or colours to draw first, or FILE_ORDER
    keep_order: bool = False
    pause_each_layer: bool = False
    pause_every: float | None = None  # the most to draw without a pause
    paper_colour: str | None = None  # for photos and the preview; a drawing has its own
    pen_width: float | None = None  # in place of the setting
    draw_speed: float | None = None  # mm/s with the pen down, in place of the setting

    def __post_init__(self) -> None:
        super().__post_init__()
        for other in ("pause_each_layer", "pens", "pen_map", "pen_order"):
            if self.one_pen and getattr(self, other):
                raise OptionError(f"`one_pen` leaves no layers for `{other}`. Give only one.")
        if self.pause_every is not None and not MIN_PAUSE_EVERY_MM <= self.pause_every < math.inf:
            raise OptionError(f"`pause_every` must be {MIN_PAUSE_EVERY_MM:g} mm or more, like 20m.")
        if self.pen_width is not None and not 0.05 <= self.pen_width <= 20:
            raise OptionError("`pen_width` must be from 0.05 to 20 mm.")
        if self.draw_speed is not None and not 0.5 <= self.draw_speed <= 1000:
            raise OptionError("`draw_speed` must be from 0.5 to 1000 mm/s.")

    def applied_to(self, settings: "Settings") -> "Settings":
        """The settings, with the values that these options replace."""
        from msgspec.structs import replace

        if self.pen_width:
            settings = replace(settings, pen=replace(settings.pen, width_mm=self.pen_width))
        if self.draw_speed:
            limits = replace(settings.limits, draw_speed_mm_s=self.draw_speed)
            settings = replace(settings, limits=limits)
        return settings
