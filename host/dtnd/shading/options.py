"""The owner's choices for shading. It is light, so that `--help` can list them."""

import math
import re
from dataclasses import dataclass

from dtnd.errors import DtndError

STYLES = {
    "lines": "Engraved shading with traced edges, which keep faces sharp",
    "wave": "One unbroken wavy line, in rows",
    "spiral": "One unbroken wavy line, from the middle outwards",
    "crosshatch": "Straight lines, crossed more often where it is dark",
    "sketch": "A scribble that follows the forms",
    "trace": "Centre lines, for scanned line art and handwriting",
}
MAX_PENS = 8


@dataclass(frozen=True, kw_only=True)
class ShadeOptions:
    """How tone becomes ink. `crop`, `brightness`, `contrast` and `pens` are for photos only."""

    style: str = "lines"
    crop: tuple[float, float, float, float] | None = None  # left, top, right, bottom, from 0 to 1
    brightness: float = 0.0  # from -1 to 1, as is the contrast
    contrast: float = 0.0
    darkest: float = 1.0  # how much of the paper is inked for black
    angle: float | None = None  # degrees anticlockwise from level; or else the fast direction
    time_s: float | None = None  # make the best picture that can be drawn in this time
    pens: tuple[str, ...] = ()  # the colours to separate a photo into, as #rrggbb

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise DtndError(f"There is no style {self.style!r}. Choose from {', '.join(STYLES)}.")
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise DtndError(
                "The crop keeps nothing, or leaves the photo. Give its left, top, right and "
                "bottom edges, each from 0 to 100% and measured from the top left corner."
            )
        if max(right, bottom) <= 0.01:  # shares were typed for percentages
            raise DtndError("The crop keeps only a speck of one corner. Its edges run to 100%.")
        if not (abs(self.brightness) <= 1 and abs(self.contrast) <= 1):
            raise DtndError("Brightness and contrast must be between -100% and 100%.")
        if not 0.1 <= self.darkest <= 1:
            raise DtndError("The darkest tone must be between 10% and 100%.")
        if not math.isfinite(self.angle or 0):
            raise DtndError("The angle of the shading must be a finite number.")
        if self.time_s is not None and not 0 < self.time_s < math.inf:
            raise DtndError("The drawing time must be above zero. Write it like 30min or 2h.")
        if len(self.pens) > MAX_PENS:
            raise DtndError(f"A photo can be separated into at most {MAX_PENS} pens. Name fewer.")
        for pen in self.pens:
            if not re.fullmatch("#[0-9a-fA-F]{6}", pen):
                raise DtndError(f"{pen!r} is not a pen's colour. Write it like #0050c8.")
