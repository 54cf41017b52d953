"""The page, and the viewports of `svg`, `symbol` and `marker`, which crop what is inside them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from dtnd.drawing.painting import Box
from dtnd.drawing.pictures import IDENTITY
from dtnd.drawing.svg import values
from dtnd.drawing.svg.clips import rectangle
from dtnd.drawing.svg.document import Element
from dtnd.drawing.svg.values import MM_PER_PX, Viewport

if TYPE_CHECKING:
    from dtnd.drawing.svg.scene import Context, Scene


def paint_svg(scene: "Scene", element: Element, sizes: dict[str, str], context: "Context") -> None:
    """`sizes` are the element's attributes, under those of the `use` that shows it."""
    outer, box = context.viewport, view_box_of(scene, element)
    width_text, height_text = sizes.get("width", "auto"), sizes.get("height", "auto")
    if element.parent is None:
        width, height = _page_size(scene, width_text, height_text, box, outer)
    else:
        context = context.transformed((1, 0, 0, 1, *values.corner(element.attributes, outer)))
        width = outer.length(width_text.replace("auto", "100%"), "x")
        height = outer.length(height_text.replace("auto", "100%"), "y")
    if min(width, height) < 0:
        raise ValueError("the width or height is negative")
    if width and height:
        paint_in_viewport(scene, element, context, width, height, box)


def view_box_of(scene: "Scene", element: Element) -> list[float] | None:
    try:
        return values.view_box(element.get("viewBox") or element.get("viewbox"))
    except ValueError as error:
        scene.notes.mistake(element, f"{error}, so it is ignored")
        return None


def _page_size(
    scene: "Scene", width_text: str, height_text: str, box: list[float] | None, window: Viewport
) -> tuple[float, float]:
    """The page in pixels. A side that depends on a browser's window comes from the viewBox."""
    texts = [values.keyword(width_text), values.keyword(height_text)]
    width, height = (
        window.length(text, "")
        if text[-1:].isalnum() and not text.endswith(("auto", "vw", "vh"))
        else None
        for text in texts
    )
    if not any(text.endswith(("mm", "cm", "in", "pt", "pc", "q")) for text in texts):
        scene.notes.counts["pixels"] = 1
    if box:
        if width is None:
            width = box[2] if height is None else height * box[2] / box[3]
        if height is None:
            height = width * box[3] / box[2]
    if width is None or height is None:
        return width or window.width, height or window.height
    if not math.isfinite(width + height):
        raise ValueError("the page is too large")
    scene.page_mm = 0, -height * MM_PER_PX, width * MM_PER_PX, 0
    return width, height


def paint_in_viewport(
    scene: "Scene",
    element: Element,
    context: "Context",
    width: float,
    height: float,
    view_box: list[float] | None,
) -> None:
    """Paint an element's children in a viewport whose corner is the context's origin."""
    fit, viewport = IDENTITY, context.viewport._replace(width=width, height=height)
    if view_box:
        fit = values.fit_view_box(view_box, width, height, element.get("preserveAspectRatio"))
        viewport = viewport._replace(width=view_box[2], height=view_box[3])
    if element.tag == "marker":  # it has a size, but percentages still refer to the page
        viewport = context.viewport

    def draw(outer: "Context") -> None:
        scene.visit_children(element, outer.transformed(fit)._replace(viewport=viewport))

    is_cropped = element.get("overflow").strip() not in ("visible", "auto")
    if element.parent and is_cropped and context.role != "measure":
        box = (0, 0, width, height)
        if element.tag == "svg" or overflows(scene, element, draw, context, box):
            context = context._replace(clip=rectangle(scene, context, box))
    draw(context)


def overflows(
    scene: "Scene",
    element: Element,
    draw: Callable[["Context"], None],
    context: "Context",
    box: Box,
) -> bool:
    """Whether content leaves its box. Thousands of markers or tiles that do not need no clips."""
    key = element, box, "overflows"
    if key not in scene.known:
        left, top, right, bottom = scene.measure(draw, context) or box
        excess = max(box[0] - left, box[1] - top, right - box[2], bottom - box[3])
        scene.known[key] = excess > 1e-6 * (box[2] - box[0])
    return bool(scene.known[key])
