"""The walk through a document that paints its shapes on a canvas, as a browser would."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from dtnd.drawing.painting import BLACK, NO_CLIP, WHITE, Box, Matrix, Paint, Style
from dtnd.drawing.pictures import IDENTITY, SOLID, multiply
from dtnd.drawing.svg import clips, markers, paints, values, viewports
from dtnd.drawing.svg.document import Document, Element, too_deep
from dtnd.drawing.svg.notes import Notes
from dtnd.drawing.svg.shapes import SHAPES, Tracer
from dtnd.drawing.svg.style import Inherited, Look, link, look_of, with_variables
from dtnd.drawing.svg.values import MM_PER_PX, Viewport, keyword
from dtnd.files import limits

_INKSCAPE = "http://www.inkscape.org/namespaces/inkscape "
_FLOWED = ("flowRoot", "foreignObject")
_RENDERED = SHAPES | {"svg", "g", "a", "switch", "use", "image", "text"}
_EFFECTS = frozenset(("clip-path", "mask", "opacity", "filter", "mix-blend-mode"))
_MEASURE_COST = 10  # in elements
_MAX_NAME = 100
_STENCIL = Style(fill=Paint(BLACK))


class Context(NamedTuple):
    """What an element takes from those around it."""

    matrix: Matrix  # to millimetres, with y up
    viewport: Viewport
    style: Inherited
    variables: Mapping[str, str]
    group: int = 0
    clip: int = NO_CLIP
    role: str = ""  # or "clip" or "measure", where paint does not count, or "tile"

    def transformed(self, matrix: Matrix) -> "Context":
        return self._replace(matrix=multiply(self.matrix, matrix))


class Scene:
    """Paints the whole document when it is made."""

    def __init__(self, document: Document) -> None:
        self.document, self.canvas, self.notes = document, Tracer(), Notes()
        self.page_mm: Box | None = None
        self.known: dict[object, Any] = {}  # what has been worked out for an element
        self.elements_left = 2 * limits.MAX_SVG_ELEMENTS
        self.letters = self.tile_elements = self.bitmap_pixels = 0  # so far
        self._characters_left = 2 * limits.MAX_FILE_BYTES
        self._open: set[Element] = set()
        self._depth = 0
        # A background that CSS gives the page is paper too.
        root, self.paper = document.elements[0], WHITE
        with suppress(ValueError):
            colour, alpha = values.colour(
                root.get("background-color") or root.get("background") or "none"
            )
            self.paper = colour if alpha >= SOLID else WHITE
        to_mm = (MM_PER_PX, 0, 0, -MM_PER_PX, 0, 0)
        self.visit(root, Context(to_mm, Viewport(300, 150), Inherited(), {}))

    def visit(self, element: Element, outer: Context, use: Element | None = None) -> None:
        tag = element.tag
        # Markers within markers, or masks within masks, multiply beyond all need.
        self.elements_left -= 1 if len(self._open) < 3 else 100
        if self.elements_left < 0 or len(self.canvas.xy) > 2 * limits.MAX_POINTS:
            raise limits.too_much("points or elements, counting every marker, mask and clone")
        if tag not in _RENDERED and not (use and tag == "symbol"):
            self.notes.counts["flowed"] += tag in _FLOWED and element.has_text
            return
        attributes, context = self.enter(element, outer)
        if not _is_selected(attributes):
            return
        if "display" in attributes and keyword(attributes["display"]) == "none":
            self.notes.counts["hidden"] += 1
            return
        self._depth += 1
        if self._depth > limits.MAX_SVG_DEPTH:
            raise too_deep(element)
        try:
            if "transform" in attributes and tag != "symbol":
                context = self._transformed(element, attributes, context, use)
            if tag == "use":
                context = context.transformed(
                    (1, 0, 0, 1, *values.corner(attributes, context.viewport))
                )
            if _EFFECTS.isdisjoint(attributes) or context.role == "measure":
                self._draw(element, attributes, context, use)
            else:
                self._draw_with_effects(element, attributes, context, use)
        except (ValueError, OverflowError, ZeroDivisionError) as error:
            self.notes.mistake(element, f"{error}, so it is passed over")
        self._depth -= 1

    def visit_children(self, element: Element, context: Context) -> None:
        for child in element.children:
            self.visit(child, context)

    def enter(self, element: Element, outer: Context) -> tuple[dict[str, str], Context]:
        """An element's attributes, and the context with its inherited properties."""
        attributes, variables, viewport = element.attributes, outer.variables, outer.viewport
        if self.document.has_variables:
            attributes, variables = with_variables(attributes, variables)
        style = outer.style.of_child(attributes)
        if "font-size" in attributes:
            viewport = viewport.with_font_size(attributes["font-size"])
        elif style is outer.style and variables is outer.variables:
            return attributes, outer
        if style.problem and style is not outer.style:
            self.notes.mistake(element, style.problem)
        return attributes, Context(outer.matrix, viewport, style, variables, *outer[4:])

    def definition(self, element: Element, user: Context) -> tuple[dict[str, str], Context]:
        """As `enter`, for a marker, a clip or a paint: it inherits from where it is written."""
        key = element, user.viewport[:2]
        if key not in self.known:
            outer = Context(IDENTITY, Viewport(*user.viewport[:2]), Inherited(), {})
            if element.parent:
                outer = self.definition(element.parent, user)[1]
            self.known[key] = self.enter(element, outer)
        attributes, own = self.known[key]
        return attributes, user._replace(
            viewport=own.viewport, style=own.style, variables=own.variables
        )

    def linked(self, address: str, *tags: str) -> Element | None:
        """What a link names, unless it is of another kind or would then contain itself."""
        element = self.document.linked(address)
        return element if element and element.tag in tags and element not in self._open else None

    @contextmanager
    def inside(self, element: Element) -> Iterator[None]:
        self._open.add(element)
        self._depth += 3  # it takes more of Python's stack than a group does
        try:
            if self._depth > limits.MAX_SVG_DEPTH:
                raise too_deep(element)
            yield
        finally:
            self._depth -= 3
            self._open.discard(element)

    def measure(self, draw: Callable[[Context], object], context: Context) -> Box | None:
        """The box around what `draw` traces, in the context's units."""
        kept = self.canvas, self.notes
        self.elements_left -= _MEASURE_COST
        self.canvas, self.notes = Tracer(), Notes()
        try:
            draw(context._replace(matrix=IDENTITY, clip=NO_CLIP, role="measure"))
            return self.canvas.box()
        finally:
            self.canvas, self.notes = kept

    def paint(
        self,
        trace: Callable[[], object],
        box: Callable[[], Box | None],
        context: Context,
        line: int,
    ) -> None:
        """Paint what `trace` adds to the canvas. It is called once for each coat."""
        look, canvas = look_of(context.style, context.viewport), self.canvas
        style, role = look.style, context.role
        if role in ("clip", "measure"):
            style = _STENCIL._replace(even_odd=context.style.word("clip-rule") == "evenodd")
        elif look.fill_link or look.stroke_link or (look.stroke_first and style.stroke):
            paints.paint_in_turn(self, look, trace, cache(box), context, line)
            return
        elif not (style.fill or style.stroke):
            self.notes.counts["unpainted"] += not look.markers
            return
        elif role == "tile":
            style = style._replace(in_wireframe=False)
        trace()
        canvas.paint(style, context.matrix, context.clip, context.group, line)

    def _transformed(
        self, element: Element, attributes: dict[str, str], context: Context, use: Element | None
    ) -> Context:
        try:
            matrix = values.transform(attributes["transform"])
            if "transform-origin" in attributes or "transform-box" in attributes:
                box: Box | None = (0, 0, *context.viewport[:2])
                if keyword(attributes.get("transform-box", "view-box")) != "view-box":
                    box = self.measure(lambda c: self._draw(element, attributes, c, use), context)
                origin = attributes.get("transform-origin", "")
                matrix = values.about_origin(matrix, origin, box or (0, 0, 0, 0))
        except ValueError as error:
            self.notes.mistake(element, f"{error}, so it is ignored")
            return context
        return context.transformed(matrix)

    def _draw_with_effects(
        self, element: Element, attributes: dict[str, str], context: Context, use: Element | None
    ) -> None:
        opacity = 1.0 if context.role == "clip" else values.share(attributes.get("opacity", ""), 1)
        if not opacity:
            self.notes.counts["hidden"] += 1
            return
        if keyword(attributes.get("mix-blend-mode", "")) in ("multiply", "darken"):
            opacity = min(opacity, SOLID - 0.01)  # what is under it still shows
        self.notes.counts["filter"] += bool(link(attributes.get("filter", "")))

        if "(" in (shape := attributes.get("clip-path", "")) and not link(shape):
            self.notes.mistake(element, f"the clip {shape[:30]!r} is no <clipPath>, and is ignored")

        @cache
        def box() -> Box | None:
            return self.measure(lambda inner: self._draw(element, attributes, inner, use), context)

        clip = clips.clip_of(self, attributes, context, box)
        first = self.canvas.shape_count
        self._draw(element, attributes, context._replace(clip=clip), use)
        if opacity < 1:
            self.canvas.veil(first, opacity)

    def _draw(
        self, element: Element, attributes: dict[str, str], context: Context, use: Element | None
    ) -> None:
        tag, (a, b, c, d, _, _) = element.tag, context.matrix
        if a * d == b * c:  # scale(0) is a way to hide things
            self.notes.counts["hidden"] += 1
        elif tag in SHAPES:
            self._shape(element, attributes, context)
        elif tag == "text":
            from dtnd.drawing.svg.text import paint_text

            paint_text(self, element, attributes, context)
        elif tag == "image":
            paints.paint_image(self, element, attributes, context)
        elif tag == "use":
            if target := self.document.linked(element.link):
                self.visit(target, context, element)
            else:
                self.notes.counts["link"] += 1
        elif tag == "switch":
            shown = (
                c for c in element.children if c.tag in _RENDERED and _is_selected(c.attributes)
            )
            if child := next(shown, None):
                self.visit(child, context)
        elif tag in ("svg", "symbol"):
            viewports.paint_svg(
                self, element, attributes | use.attributes if use else attributes, context
            )
        else:
            is_layer = attributes.get(_INKSCAPE + "groupmode") == "layer"
            if tag == "g" and not context.role and (is_layer or not context.group):
                if element not in self.known:
                    name = element.get(_INKSCAPE + "label") or element.get("id")
                    self.known[element] = self.canvas.group(name[:_MAX_NAME], is_layer)
                context = context._replace(group=self.known[element])
            self.visit_children(element, context)

    def _shape(self, element: Element, attributes: dict[str, str], context: Context) -> None:
        look = look_of(context.style, context.viewport)
        if not look.is_visible and context.role != "measure":
            self.notes.counts["hidden"] += 1
            return
        close = not look.style.stroke and not look.stroke_link and "fill" in context.style

        def trace() -> None:
            self._characters_left -= len(attributes.get("d") or attributes.get("points") or "")
            if self._characters_left < 0:
                raise limits.too_much("path data, counting every marker, mask and clone")
            if problem := self.canvas.trace(element.tag, attributes, context.viewport, close):
                self.notes.mistake(element, problem)

        def box() -> Box | None:
            return self.measure(lambda inner: self._shape(element, attributes, inner), context)

        if look.style.stroke and _has_own_units(attributes, look):
            context = _in_own_units(element, attributes, context, look)
        self.paint(trace, box, context, element.line)
        if look.markers and context.role in ("", "tile"):
            markers.paint_markers(self, element, attributes, context, look)


def _is_selected(attributes: dict[str, str]) -> bool:
    """Conditional processing, as an English-speaking viewer without extensions does it."""
    if "systemLanguage" in attributes:
        languages = attributes["systemLanguage"].split(",")
        if not any(keyword(language).partition("-")[0] == "en" for language in languages):
            return False
    return "requiredExtensions" not in attributes


def _has_own_units(attributes: dict[str, str], look: Look) -> bool:
    return attributes.get("vector-effect", "none") != "none" or (
        "pathLength" in attributes and bool(look.style.dashes)
    )


def _in_own_units(
    element: Element, attributes: dict[str, str], context: Context, look: Look
) -> Context:
    """Rescale the dashes for `pathLength`, and the width too for a stroke that does not scale."""
    (a, b, c, d, _, _), style, scale = context.matrix, look.style, 1.0
    changes = {}
    if keyword(attributes.get("vector-effect", "")) == "non-scaling-stroke":
        scale = MM_PER_PX / math.sqrt(abs(a * d - b * c))
        changes["stroke-width"] = repr(style.width * scale)
    if (stated := context.viewport.length(attributes.get("pathLength", "0"), "")) > 0:
        scale = Tracer.of(element.tag, attributes, context.viewport).course()[1][-1] / stated
    changes["stroke-dasharray"] = " ".join(f"{dash * scale:.9g}" for dash in style.dashes)
    changes["stroke-dashoffset"] = f"{style.dash_offset * scale:.9g}"
    return context._replace(style=context.style.of_child(changes))
