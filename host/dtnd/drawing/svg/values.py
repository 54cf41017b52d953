"""Attribute values: numbers, lengths, colours, transforms and viewports.

Each raises ValueError on text that it cannot read.
"""

import math
import re
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from dtnd.drawing.painting import BLACK, WHITE, Box, Matrix
from dtnd.drawing.pictures import IDENTITY, multiply

MM_PER_PX = 25.4 / 96
NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"

_PX_PER_UNIT = {"": 1, "px": 1, "in": 96, "pt": 96 / 72, "pc": 16, "rem": 16} | {
    unit: mm / MM_PER_PX for unit, mm in (("mm", 1), ("cm", 10), ("q", 0.25))
}
_TOKENS = re.compile(rf"{NUMBER}|[^\s,]")  # a stray character is a token that `float` refuses
_QUANTITY = re.compile(rf"\s*+({NUMBER})\s*+([a-z%]*+)\s*+")
_FUNCTION = re.compile(r"[\s,]*+([a-z]++)\s*+\(([^()]*+)\)[\s,]*+|(.)", re.DOTALL)
_ARGUMENT = re.compile(rf"({NUMBER})(px|deg|rad|grad|turn)?+|([^\s,])")
_ARGUMENT_COUNTS = {"matrix": (6,), "rotate": (1, 3), "translate": (1, 2), "scale": (1, 2)} | {
    name + axis: (1,) for name in ("skew", "translate", "scale") for axis in "xy"
}
_DEGREES = {"rad": 180 / math.pi, "grad": 0.9, "turn": 360}
_ORIGIN_WORDS = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
_FONT_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"} | {
    "x-large": "24",
    "xx-large": "32",
    "smaller": "83%",
    "larger": "120%",
}
_LIGHT_DARK = re.compile(r"light-dark\(([^(),]++(?:\([^()]*+\))?)\s*+,")
_XYZ_TO_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.204, 1.057))
_PLAIN_COLOURS = {"none": (BLACK, 0.0), "black": (BLACK, 1.0), "white": (WHITE, 1.0)}
_MAX_TRANSFORM_CHARACTERS = 10_000


class Viewport(NamedTuple):
    """What relative lengths refer to, in user units."""

    width: float
    height: float
    font_size: float = 16.0

    def length(self, text: str, axis: str) -> float:
        """A length in user units. A percentage is of the axis "x", "y", "diagonal" or "font"."""
        quantity = _QUANTITY.fullmatch(text.lower())
        number, unit = (float(quantity[1]), quantity[2]) if quantity else (math.nan, "")
        if math.isfinite(number) and unit in _PX_PER_UNIT:
            return number * _PX_PER_UNIT[unit]
        wholes = {"x": self.width, "y": self.height, "font": self.font_size}
        relative = {
            "%": wholes.get(axis, math.hypot(self.width, self.height) / math.sqrt(2)) / 100,
            "em": self.font_size,
            "ex": self.font_size / 2,
            "vw": self.width / 100,
            "vh": self.height / 100,
        }
        if not math.isfinite(number) or unit not in relative:
            raise ValueError(f"{text[:30]!r} is not a length")
        return number * relative[unit]

    def with_font_size(self, text: str) -> "Viewport":
        try:
            return self._replace(font_size=self.length(_FONT_SIZES.get(text.strip(), text), "font"))
        except ValueError:
            return self


def keyword(text: str) -> str:
    return text.strip().lower()


def corner(attributes: dict[str, str], viewport: Viewport) -> tuple[float, float]:
    x, y = (viewport.length(attributes.get(axis) or "0", axis) for axis in "xy")
    return x, y


def leading_numbers(text: str) -> tuple[list[float], bool]:
    """The numbers up to the first mistake, and whether there is none."""
    tokens = _TOKENS.findall(text)
    try:
        if math.isfinite(sum(numbers := list(map(float, tokens)))):
            return numbers, True
    except ValueError:
        numbers = list(map(float, takewhile(lambda one: one[-1].isdecimal() or one[1:], tokens)))
    numbers = list(takewhile(math.isfinite, numbers))  # to a browser, 1e999 is no number
    return numbers, len(numbers) == len(tokens)


def share(text: str, default: float | None = None) -> float:
    """An opacity or an offset, from 0 to 1."""
    if (quantity := _QUANTITY.fullmatch(text)) and quantity[2] in ("", "%"):
        return min(1.0, max(0.0, float(quantity[1]) / (100 if quantity[2] else 1)))
    if default is None:
        raise ValueError(f"{text[:30]!r} is not a number")
    return default


@lru_cache(maxsize=1024)
def colour(text: str, current: str = BLACK) -> tuple[str, float]:
    """A colour as #rrggbb, and its opacity."""
    text = text.strip().lower().partition(" icc-color")[0]
    if scheme := _LIGHT_DARK.match(text):  # as draw.io writes every colour
        return colour(scheme[1], current)
    if text == "currentcolor":
        return colour(current)
    if text in _PLAIN_COLOURS or re.fullmatch("#[0-9a-f]{6}", text):
        return _PLAIN_COLOURS.get(text, (text, 1.0))
    from tinycss2.color4 import parse_color

    try:
        *rgb, alpha = _in_srgb(parse_color(text[:100]))
        return "#" + bytes(round(255 * min(1, max(0, part or 0))) for part in rgb).hex(), alpha
    except (AttributeError, OverflowError):
        raise ValueError(f"{text[:30]!r} is not a colour") from None


def _in_srgb(parsed: Any) -> Any:
    """Wide-gamut RGB is near enough as it is. tinycss2 takes Lab only as far as XYZ."""
    if parsed.space in ("hsl", "hwb"):
        return parsed.to("srgb")
    if parsed.space not in ("lab", "lch", "oklab", "oklch"):
        return parsed
    if parsed.space.startswith("ok"):
        x, y, z, alpha = parsed.to("xyz-d65")
    else:
        x, y, z, alpha = parsed.to("xyz-d50")
        x, z = x * 0.9857, z * 1.3199  # to the white of D65
    linear = (a * x + b * y + c * z for a, b, c in _XYZ_TO_RGB)
    return *(1.055 * v ** (1 / 2.4) - 0.055 if v > 0.0031 else 12.92 * v for v in linear), alpha


def onto(box: Box) -> Matrix:
    """The transform from the unit square to a box."""
    return box[2] - box[0], 0, 0, box[3] - box[1], box[0], box[1]


def region(attributes: dict[str, str], viewport: Viewport, relative_to: Box | None) -> Box:
    """The box of `x`, `y`, `width` and `height`, which may be shares of another box."""
    x, y, width, height = (
        (Viewport(1, 1) if relative_to else viewport).length(attributes.get(name) or "0", axis)
        for name, axis in zip(("x", "y", "width", "height"), "xyxy", strict=True)
    )
    across, _, _, down, left, top = onto(relative_to or (0, 0, 1, 1))
    left, top = left + x * across, top + y * down
    return left, top, left + max(0, width) * across, top + max(0, height) * down


def about_origin(matrix: Matrix, origin: str, box: Box) -> Matrix:
    """A transform about a `transform-origin`, which is measured in a box."""
    words = [*(origin.strip().lower() or "0 0").split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    width, _, _, height, left, top = onto(box)
    x, y = (
        Viewport(width, height).length(_ORIGIN_WORDS.get(word, word), axis)
        for word, axis in zip(words, "xy", strict=True)
    )
    return shifted(multiply((1, 0, 0, 1, left + x, top + y), matrix), -left - x, -top - y)


def shifted(matrix: Matrix, x: float, y: float) -> Matrix:
    return multiply(matrix, (1, 0, 0, 1, x, y))


@lru_cache(maxsize=1024)
def transform(text: str) -> Matrix:
    problem = ValueError(f"{text[:40]!r} is not a transform")
    if len(text) > _MAX_TRANSFORM_CHARACTERS:
        raise problem
    if text.replace(",", "").strip().lower() in ("", "none"):
        return IDENTITY
    matrix = IDENTITY
    for name, inside, stray in _FUNCTION.findall(text.lower()):
        arguments = _ARGUMENT.findall(inside)
        if stray or len(arguments) not in _ARGUMENT_COUNTS.get(name, ()):
            raise problem
        try:
            values = [float(value) * _DEGREES.get(unit, 1) for value, unit, _ in arguments]
            matrix = multiply(matrix, _step(name, *values))
        except ValueError:
            raise problem from None
    return matrix


def _step(name: str, first: float, *rest: float) -> Matrix:
    if name == "matrix":
        b, c, d, e, f = rest
        return first, b, c, d, e, f
    if name == "rotate":
        cosine, sine = math.cos(math.radians(first)), math.sin(math.radians(first))
        x, y = rest or (0, 0)
        return shifted((cosine, sine, -sine, cosine, x, y), -x, -y)
    neutral = float(name.startswith("scale"))
    x, y = first, rest[0] if rest else first if name == "scale" else neutral
    if name.endswith("y"):
        x, y = y, x
    if name.startswith("skew"):
        return 1, math.tan(math.radians(y)), math.tan(math.radians(x)), 1, 0, 0
    return (x, 0, 0, y, 0, 0) if neutral else (1, 0, 0, 1, x, y)


def view_box(text: str | None) -> list[float] | None:
    if text is None or not text.strip():
        return None
    box = leading_numbers(text.replace("px", " "))[0]
    if len(box) != 4 or not (min(box[2:]) > 0 and math.isfinite(sum(box))):
        raise ValueError(f"the viewBox {text[:40]!r} is not a corner, a width and a height")
    return box


def fit_view_box(box: list[float], width: float, height: float, aspect: str) -> Matrix:
    """The transform from a viewBox to a viewport at the origin."""
    x, y, box_width, box_height = box
    scale_x, scale_y, aspect = width / box_width, height / box_height, aspect.lower()
    if not math.isfinite(scale_x + scale_y):
        raise ValueError("the page or its viewBox is too large or too thin")
    if "none" not in aspect:
        scale_x = scale_y = (max if "slice" in aspect else min)(scale_x, scale_y)
    along_x, along_y = (0.5 + ((a + "max" in aspect) - (a + "min" in aspect)) / 2 for a in "xy")
    left, top = along_x * (width - scale_x * box_width), along_y * (height - scale_y * box_height)
    return shifted((scale_x, 0, 0, scale_y, left, top), -x, -y)
