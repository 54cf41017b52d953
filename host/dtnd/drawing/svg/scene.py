"""The walk through a document that finds what is visible, where, and in which colour."""

import re
from array import array
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from dtnd.drawing.svg import values
from dtnd.drawing.svg.document import Document, Element
from dtnd.drawing.svg.shapes import SHAPES, Tracer
from dtnd.drawing.svg.values import MM_PER_PX, Matrix, Viewport

_INKSCAPE = "http://www.inkscape.org/namespaces/inkscape "
_TEXTS = frozenset(("text", "flowRoot", "foreignObject"))
_RENDERED = SHAPES | _TEXTS | {"svg", "g", "a", "switch", "use", "image"}
_PATTERNS = ("pattern", "hatch")
_MARKERS = ("marker", "marker-start", "marker-mid", "marker-end")
_INHERITED = frozenset(
    ("fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-dasharray")
) | {"color", "visibility", *_MARKERS}
WHITE = "#ffffff"
_MAX_WORD = 100  # what every descendant inherits must be short
_PAINT_LINK = re.compile(r"""url\(\s*["']?#([^"')\s]+)""")
_ORIGIN_WORDS = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}

# What a pen cannot do, and the cure.
_NOTES = {
    "text": "{} live text object(s) are not drawn. In Inkscape choose Path > Object to Path, or "
    "Extensions > Text > Hershey Text.",
    "image": "{} bitmap or linked image(s) are not drawn. In Inkscape choose Path > Trace Bitmap.",
    "link": "{} clone(s) (`use`) of something missing or in another file are not drawn. Paste "
    "the original into this file.",
    "clip": "{} clip path(s) or mask(s) are ignored, so what they hide is drawn too. To crop, use "
    "Path > Intersection in Inkscape.",
    "marker": "Markers such as arrowheads on {} shape(s) are not drawn. In Inkscape choose "
    "Path > Stroke to Path.",
    "dash": "{} dashed line(s) are drawn solid. In Inkscape choose Extensions > Modify Path > "
    "Convert to Dashes.",
    "pattern": "{} pattern fill(s) are not drawn, only the shape's edge. Replace them by paths, "
    "as Inkscape's path effect Hatches makes.",
    "fill": "{} filled shape(s) are drawn as outlines. To shade them, hatch them with paths.",
    "unpainted": "{} shape(s) with no visible stroke or fill are left out. Give them a stroke to "
    "draw them.",
    "hidden": "{} hidden object(s) or layer(s) are left out.",
    "pixels": "The file gives no physical size, so 96 pixels make an inch. --fit resizes it.",
}


_Style = tuple[tuple[str, str], ...]  # inherited properties


class Paint(NamedTuple):
    """How a shape looks to a pen."""

    colour: str
    is_stroked: bool
    is_fill: bool  # only a fill shows, so its edge runs back to the start
    note_kinds: tuple[str, ...]


class Shape(NamedTuple):
    """A visible shape. `group` is its Inkscape layer, or else its outermost group."""

    first_node: int
    line: int
    paint: Paint
    group: Element | None


class _Context(NamedTuple):
    matrix: Matrix
    viewport: Viewport
    style: _Style
    group: Element | None


def is_layer(element: Element | None) -> bool:
    return element is not None and element.attributes.get(_INKSCAPE + "groupmode") == "layer"


def label(element: Element | None) -> str:
    return (element.get(_INKSCAPE + "label") or element.get("id"))[:_MAX_WORD] if element else ""


class Scene:
    """A document's visible shapes, each with a matrix to millimetres with y up."""

    def __init__(self, document: Document) -> None:
        self.tracer = Tracer()
        self.shapes: list[Shape] = []
        self.matrices = array("d")
        self.page_mm: tuple[float, float] | None = None
        self._document = document
        self._note_counts: Counter[str] = Counter()
        self._pattern_ids = {
            _keyword(name) for name, one in document.by_id.items() if one.tag in _PATTERNS
        }
        to_mm = (MM_PER_PX, 0, 0, -MM_PER_PX, 0, 0)
        self._visit(document.elements[0], _Context(to_mm, Viewport(300, 150), (), None))

    def notes(self, drawn: list[Shape]) -> list[str]:
        counts = self._note_counts + Counter(
            kind for shape in drawn for kind in shape.paint.note_kinds
        )
        if not drawn:
            del counts["pixels"]  # no size would help
        return [text.format(counts[kind]) for kind, text in _NOTES.items() if counts[kind]]

    def _visit(self, element: Element, outer: _Context, use: Element | None = None) -> None:
        tag, attributes = element.tag, element.attributes
        if tag not in _RENDERED and not (use and tag == "symbol"):
            return
        if not _is_selected(attributes):
            return
        if _keyword(attributes.get("display", "")) == "none" or (
            "opacity" in attributes and values.is_zero(attributes["opacity"])
        ):
            self._note_counts["hidden"] += 1
            return
        for name in ("clip-path", "mask"):
            if name in attributes and _keyword(attributes[name]) != "none":
                self._note_counts["clip"] += 1
        try:
            context = _enter(element, outer)
            if tag in SHAPES:
                self._add_shape(element, context)
                return
            if tag in ("svg", "symbol"):
                context = self._enter_viewport(element, context, use)
            elif tag == "use":
                context = context._replace(matrix=_at_corner(attributes, context))
        except (ValueError, OverflowError) as error:
            raise element.error(
                f"this <{tag}> cannot be read: {error}. Correct or delete it."
            ) from error
        if tag in _TEXTS or tag == "image":
            if _is_visible(context.style) and (tag == "image" or element.has_text):
                self._note_counts["image" if tag == "image" else "text"] += 1
        elif tag == "use":
            if target := self._document.target(element):
                self._visit(target, context, element)
            else:
                self._note_counts["link"] += 1
        elif context.viewport.width and context.viewport.height:
            if tag == "g" and (context.group is None or is_layer(element)):
                context = context._replace(group=element)
            children = element.children
            if tag == "switch":
                children = [
                    c for c in children if c.tag in _RENDERED and _is_selected(c.attributes)
                ]
                del children[1:]
            for child in children:
                self._visit(child, context)

    def _enter_viewport(self, element: Element, context: _Context, use: Element | None) -> _Context:
        attributes, outer = element.attributes, context.viewport
        box = values.view_box(attributes.get("viewBox", attributes.get("viewbox")))
        sizes = attributes | use.attributes if use else attributes
        width_text, height_text = sizes.get("width", "auto"), sizes.get("height", "auto")
        if element.parent is None:
            matrix = context.matrix
            width, height = self._page_size(width_text, height_text, box, outer)
        else:
            matrix = _at_corner(attributes, context)
            width = outer.length(width_text.replace("auto", "100%"), "x")
            height = outer.length(height_text.replace("auto", "100%"), "y")
        if min(width, height) < 0:
            raise ValueError("its width or height is negative")
        if box and width and height:
            aspect = attributes.get("preserveAspectRatio", "")
            matrix = values.multiply(matrix, values.fit_view_box(box, width, height, aspect))
            width, height = box[2:]
        return context._replace(matrix=matrix, viewport=Viewport(width, height, outer.font_size))

    def _page_size(
        self, width_text: str, height_text: str, box: list[float] | None, window: Viewport
    ) -> tuple[float, float]:
        """The page in pixels. A side that depends on a browser's window comes from the viewBox."""
        texts = [_keyword(width_text), _keyword(height_text)]
        width, height = (
            None
            if not text or text.endswith(("auto", "%", "vw", "vh"))
            else window.length(text, "")
            for text in texts
        )
        if not any(text.endswith(("mm", "cm", "in", "pt", "pc", "q")) for text in texts):
            self._note_counts["pixels"] = 1
        if box:
            if width is None:
                width = box[2] if height is None else height * box[2] / box[3]
            if height is None:
                height = width * box[3] / box[2]
        if width is None or height is None:
            return width or window.width, height or window.height
        self.page_mm = width * MM_PER_PX, height * MM_PER_PX
        return width, height

    def _add_shape(self, element: Element, context: _Context) -> None:
        paint = _paint(context.style)
        if paint is None:
            self._note_counts["unpainted" if _is_visible(context.style) else "hidden"] += 1
            return
        a, b, c, d, _, _ = context.matrix
        if a == b == c == d == 0:  # scale(0) is a way to hide things
            self._note_counts["hidden"] += 1
            return
        first_node = len(self.tracer)
        self.tracer.trace(element.tag, element.attributes, context.viewport, paint.is_fill)
        if len(self.tracer) > first_node:
            self.shapes.append(Shape(first_node, element.line, paint, context.group))
            self.matrices.extend(context.matrix)
            link = self._pattern_ids and _PAINT_LINK.match(dict(context.style).get("fill", ""))
            if link and link[1] in self._pattern_ids:
                self._note_counts["pattern"] += 1


def _keyword(text: str) -> str:
    return text.strip().lower()


def _is_selected(attributes: dict[str, str]) -> bool:
    """Conditional processing, as an English-speaking viewer without extensions does it."""
    if "systemLanguage" in attributes:
        languages = attributes["systemLanguage"].split(",")
        if not any(_keyword(language).partition("-")[0] == "en" for language in languages):
            return False
    return "requiredExtensions" not in attributes


def _is_visible(style: _Style) -> bool:
    return dict(style).get("visibility") not in ("hidden", "collapse")


def _at_corner(attributes: dict[str, str], context: _Context) -> Matrix:
    x, y = (context.viewport.length(attributes.get(axis) or "0", axis) for axis in "xy")
    return values.shifted(context.matrix, x, y)


def _enter(element: Element, outer: _Context) -> _Context:
    """Apply an element's own transform and inherited properties."""
    attributes = element.attributes
    matrix, viewport, style, group = outer
    if not _INHERITED.isdisjoint(attributes):
        changed = dict(style)
        for name, text in attributes.items():
            if name in _INHERITED and (value := _keyword(text)) not in ("inherit", "unset", ""):
                changed[name] = value[:_MAX_WORD]
        style = tuple(changed.items())
    if attributes.get("font-size", "").rstrip("pxtemrcin% ")[-1:].isdigit():  # not "medium"
        viewport = viewport._replace(font_size=viewport.length(attributes["font-size"], "font"))
    if "transform" in attributes:
        own = values.transform(attributes["transform"])
        if "transform-origin" in attributes or "transform-box" in attributes:
            own = _about_origin(own, attributes, viewport)
        matrix = values.multiply(matrix, own)
    return _Context(matrix, viewport, style, group)


def _about_origin(matrix: Matrix, attributes: dict[str, str], viewport: Viewport) -> Matrix:
    if matrix[:4] == values.IDENTITY[:4]:
        return matrix
    if _keyword(attributes.get("transform-box", "view-box")) != "view-box":
        raise ValueError("its transform depends on `transform-box`, which is not supported")
    words = [*(_keyword(attributes.get("transform-origin", "")) or "0 0").split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    x, y = (
        viewport.length(_ORIGIN_WORDS.get(word, word), axis)
        for word, axis in zip(words, "xy", strict=True)
    )
    return values.shifted(values.multiply((1, 0, 0, 1, x, y), matrix), -x, -y)


@lru_cache(maxsize=1024)
def _paint(inherited: _Style) -> Paint | None:
    style = dict(inherited)

    def colour(part: str, default: str) -> str | None:
        paint = style.get(part, default)
        if values.is_zero(style.get(f"{part}-opacity", "1")):
            return None
        return values.colour(style.get("color", "black") if paint == "currentcolor" else paint)

    stroke, fill = colour("stroke", "none"), colour("fill", "black")
    if fill and values.is_zero(style.get("stroke-width", "1")):  # with no fill, it is a hairline
        stroke = None
    if stroke == fill == WHITE:  # a white edge does not make a white panel into ink
        stroke = None
    shown = stroke or fill
    if not (shown and _is_visible(inherited)):
        return None
    note_kinds = {
        "fill": not stroke and "fill" in style,
        "dash": stroke
        and style.get("stroke-dasharray", "none").strip("0,. px") not in ("none", ""),
        "marker": any(style.get(name, "none") != "none" for name in _MARKERS),
    }
    kinds = tuple(kind for kind, applies in note_kinds.items() if applies)
    return Paint(shown, bool(stroke), "fill" in kinds, kinds)
