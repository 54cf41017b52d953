"""Inherited properties, and the `Style` that they give a shape."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from dtnd.drawing.painting import BLACK, Paint, Style
from dtnd.drawing.svg import values
from dtnd.drawing.svg.values import Viewport

MARKERS = ("marker-start", "marker-mid", "marker-end")
XML_SPACE = "http://www.w3.org/XML/1998/namespace space"
INHERITED = frozenset(
    re.findall(
        r"\S+",
        """color visibility paint-order fill fill-opacity fill-rule clip-rule stroke stroke-opacity
        stroke-width stroke-linecap stroke-linejoin stroke-miterlimit stroke-dasharray
        stroke-dashoffset font-family font-style font-weight text-anchor letter-spacing direction
        word-spacing white-space writing-mode dominant-baseline text-decoration text-transform""",
    )
) | {*MARKERS, XML_SPACE}

_MAX_CHARACTERS = 2000  # what every descendant inherits must be short
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\))*+))?+\)", re.IGNORECASE)
_LINK = re.compile(r"""url\(\s*+["']?+([^"')]*+)["']?+\s*+\)(.*)""", re.IGNORECASE | re.DOTALL)
_UNSET = ("inherit", "unset", "revert", "")
_ANY_VIEWPORT = Viewport(1, 1)


class Look(NamedTuple):
    """A style, and what it takes from elsewhere. With a link, its own paint is a fallback."""

    style: Style
    fill_link: str
    stroke_link: str
    markers: tuple[str, ...]  # links for the start, the middle and the end, or none at all
    stroke_first: bool
    is_visible: bool


class Inherited(dict[str, str]):
    """Values by property. Siblings share one of these, so it is hashed by identity."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    problem = ""  # the value that this element gave, and a browser would ignore

    def word(self, name: str, default: str = "") -> str:
        return self.get(name, default).lower()

    def of_child(self, attributes: dict[str, str]) -> "Inherited":
        if INHERITED.isdisjoint(attributes):
            return self
        return _derived(self, tuple(item for item in attributes.items() if item[0] in INHERITED))


def link(text: str) -> str:
    """The address in `url(...)`, if there is one."""
    found = _LINK.match(text.strip())
    return found[1].strip() if found else ""


def _has_variable(text: str) -> bool:
    return "var(" in text.lower()


def with_variables(
    attributes: dict[str, str], outer: Mapping[str, str]
) -> tuple[dict[str, str], Mapping[str, str]]:
    """The attributes with `var()` replaced, and the variables that the children see."""
    own = {name: text for name, text in attributes.items() if name.startswith("--")}
    variables = ChainMap(own, *getattr(outer, "maps", ())) if own else outer

    def replaced(text: str) -> str:
        for _ in range(20):
            if not _has_variable(text) or len(text) > _MAX_CHARACTERS:
                break
            text = _VARIABLE.sub(lambda v: variables.get(v[1], v[2] or "")[:_MAX_CHARACTERS], text)
        return "" if _has_variable(text) else text.strip()

    own.update({name: replaced(text) for name, text in own.items()})
    changed = {name: replaced(text) for name, text in attributes.items() if _has_variable(text)}
    return attributes | changed if changed else attributes, variables


@lru_cache(maxsize=1024)
def look_of(inherited: Inherited, viewport: Viewport) -> Look:
    def length(name: str, default: str) -> float:
        return viewport.length(inherited.get(name, default), "diagonal")

    fill, fill_link = _paint(inherited, "fill")
    stroke, stroke_link = _paint(inherited, "stroke")
    width = length("stroke-width", "1")
    if width < 1e-12:  # some editors leave a rounding error for 0
        stroke, stroke_link = None, ""
    dashes = _dashes(inherited.word("stroke-dasharray", "none"), viewport)
    cap, join = inherited.word("stroke-linecap"), inherited.word("stroke-linejoin")
    style = Style(
        fill,
        stroke,
        inherited.word("fill-rule") == "evenodd",
        width,
        cap if cap in ("round", "square") else "butt",
        join if join in ("round", "bevel") else "miter",
        max(1.0, length("stroke-miterlimit", "4")),
        dashes if any(dashes) else (),
        length("stroke-dashoffset", "0"),
    )
    markers = tuple(link(inherited.get(name, "")) for name in MARKERS)
    order = f"{inherited.word('paint-order')} fill stroke"
    return Look(
        style,
        fill_link,
        stroke_link,
        markers if any(markers) else (),
        order.index("stroke") < order.index("fill"),
        inherited.word("visibility") not in ("hidden", "collapse"),
    )


def _paint(inherited: Inherited, part: str) -> tuple[Paint | None, str]:
    text = inherited.get(part, BLACK if part == "fill" else "none")
    text = inherited.get(text, "none") if text.startswith("context-") else text
    address = ""
    if found := _LINK.match(text):
        address, text = found[1].strip(), found[2].strip() or "none"
    colour, alpha = values.colour(text, inherited.get("color", BLACK))
    alpha *= values.share(inherited.get(f"{part}-opacity", "1"))
    return Paint(colour, alpha) if alpha else None, address


def _dashes(text: str, viewport: Viewport) -> tuple[float, ...]:
    parts = [] if text.lower() == "none" else text.replace(",", " ").split()
    return tuple(_size(part, viewport) for part in parts)


def _size(text: str, viewport: Viewport = _ANY_VIEWPORT) -> float:
    if not 0 <= (size := viewport.length(text, "diagonal")) < math.inf:
        raise ValueError("it is negative")
    return size


def _check_paint(text: str) -> None:
    found = _LINK.match(text)
    if not text.startswith("context-"):
        values.colour((found[2].strip() or "none") if found else text)


_CHECKS: dict[str, Callable[[str], object]] = {
    "fill": _check_paint,
    "stroke": _check_paint,
    "color": values.colour,
    "fill-opacity": values.share,
    "stroke-opacity": values.share,
    "stroke-width": _size,
    "stroke-miterlimit": _size,
    "stroke-dasharray": lambda text: _dashes(text, _ANY_VIEWPORT),
    "stroke-dashoffset": lambda text: _size(text.removeprefix("-")),
}


@lru_cache(maxsize=1024)
def _derived(outer: Inherited, own: tuple[tuple[str, str], ...]) -> Inherited:
    inherited = Inherited(outer)
    for name, text in own:
        text = text[:_MAX_CHARACTERS].strip()
        if text == "initial":
            inherited.pop(name, None)
        elif not is_valid(name, text):
            inherited.problem = f"{name} {text[:30]!r} is ignored"
        elif text.lower() not in _UNSET and (name, text.lower()) != ("color", "currentcolor"):
            inherited[name] = text
    return inherited


@lru_cache(maxsize=1024)
def is_valid(name: str, text: str) -> bool:
    try:
        if text.lower() not in (*_UNSET, "initial") and not _has_variable(text):
            _CHECKS.get(name, str)(text[:_MAX_CHARACTERS])
    except ValueError:
        return False
    return True
