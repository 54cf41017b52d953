"""Attribute values: numbers, lengths, colours, transforms and viewports.

Each raises ValueError on text that it cannot read.
"""

import math
import re
from functools import lru_cache
from typing import NamedTuple

MM_PER_PX = 25.4 / 96
NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"

Matrix = tuple[float, float, float, float, float, float]  # as in SVG's matrix()
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)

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
_MAX_TRANSFORM_CHARACTERS = 10_000


class Viewport(NamedTuple):
    """What relative lengths refer to, in user units."""

    width: float
    height: float
    font_size: float = 16.0

    def length(self, text: str, axis: str) -> float:
        """A length in user units. A percentage is of the axis "x", "y", "diagonal" or "font"."""
        quantity = _QUANTITY.fullmatch(text.lower())
        if quantity and quantity[2] in _PX_PER_UNIT:
            return float(quantity[1]) * _PX_PER_UNIT[quantity[2]]
        wholes = {"x": self.width, "y": self.height, "font": self.font_size}
        relative = {
            "%": wholes.get(axis, math.hypot(self.width, self.height) / math.sqrt(2)) / 100,
            "em": self.font_size,
            "ex": self.font_size / 2,
            "vw": self.width / 100,
            "vh": self.height / 100,
        }
        if not quantity or quantity[2] not in relative:
            raise ValueError(f"{text[:30]!r} is not a length")
        return float(quantity[1]) * relative[quantity[2]]


def numbers(text: str) -> list[float]:
    try:
        return list(map(float, _TOKENS.findall(text)))
    except ValueError:
        raise ValueError(f"{text.strip()[:30]!r} is not a list of numbers") from None


def is_zero(text: str) -> bool:
    """Whether an opacity or a width is nothing, in any unit."""
    quantity = _QUANTITY.fullmatch(text)
    return quantity is not None and float(quantity[1]) <= 0


@lru_cache(maxsize=1024)
def colour(paint: str) -> str | None:
    """A paint as #rrggbb, or None if it leaves no mark. Gradients and patterns count as black."""
    paint = paint.strip().lower()
    if paint in ("none", "black", "white"):
        return {"black": "#000000", "white": "#ffffff"}.get(paint)
    if plain := re.match(r"#[0-9a-f]{6}\b", paint):  # an ICC colour may follow
        return plain[0]
    from tinycss2.color4 import parse_color

    try:
        *rgb, alpha = parse_color(paint[:100].partition(" icc-color")[0]).to("srgb")
    except (AttributeError, NotImplementedError, ValueError, OverflowError):
        return "#000000"
    return "#" + bytes(round(255 * min(1, max(0, part))) for part in rgb).hex() if alpha else None


def multiply(outer: Matrix, inner: Matrix) -> Matrix:
    a, b, c, d, e, f = outer
    g, h, i, j, k, m = inner
    return (
        a * g + c * h,
        b * g + d * h,
        a * i + c * j,
        b * i + d * j,
        a * k + c * m + e,
        b * k + d * m + f,
    )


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
    box = numbers(text.replace("px", " "))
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
