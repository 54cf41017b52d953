"""Clip paths and masks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dtnd.drawing.painting import BLACK, NO_CLIP, Box, Paint, Style
from dtnd.drawing.svg import values
from dtnd.drawing.svg.document import Element
from dtnd.drawing.svg.style import link

if TYPE_CHECKING:
    from dtnd.drawing.svg.scene import Context, Scene

_NO_BOX = (0, 0, 0, 0)


def clip_of(
    scene: "Scene", attributes: dict[str, str], context: "Context", box: Callable[[], Box | None]
) -> int:
    """The context's clip, narrowed by an element's clip path and mask. `box` measures it."""
    if element := scene.linked(link(attributes.get("clip-path", "")), "clipPath"):
        is_relative = element.get("clipPathUnits") == "objectBoundingBox"
        key = element, context.matrix, context.clip, box() if is_relative else None
        if key not in scene.known or element.get("clip-path"):  # a plot's lines all share one
            with scene.inside(element):
                scene.known[key] = _clip_path(scene, element, context, box, is_relative)
        context = context._replace(clip=scene.known[key])
    element = scene.linked(link(attributes.get("mask", "")), "mask")
    if element and context.role != "clip":
        with scene.inside(element):
            return _mask(scene, element, context, box)
    return context.clip


def rectangle(scene: "Scene", context: "Context", box: Box) -> int:
    """The context's clip, narrowed to a rectangle."""
    (left, top, right, bottom), canvas = box, scene.canvas
    with canvas.clip(context.clip) as clip:
        canvas.rectangle(left, top, right - left, bottom - top)
        canvas.paint(Style(fill=Paint(BLACK)), context.matrix)
    return clip


def _clip_path(
    scene: "Scene",
    element: Element,
    user: "Context",
    box: Callable[[], Box | None],
    is_relative: bool,
) -> int:
    attributes, context = scene.definition(element, user._replace(clip=NO_CLIP, role="clip"))
    within = clip_of(scene, attributes, user._replace(role="clip"), box)
    context = context.transformed(values.transform(attributes.get("transform", "")))
    if is_relative:
        context = context.transformed(values.onto(box() or _NO_BOX))
    with scene.canvas.clip(within) as clip:
        scene.visit_children(element, context)
    return clip


def _mask(scene: "Scene", element: Element, user: "Context", box: Callable[[], Box | None]) -> int:
    attributes, context = scene.definition(element, user._replace(clip=NO_CLIP, role="tile"))
    within = clip_of(scene, {"mask": attributes.get("mask", "")}, user, box)
    relative_to = None if attributes.get("maskUnits") == "userSpaceOnUse" else box() or _NO_BOX
    defaults = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}
    region = values.region(defaults | attributes, user.viewport, relative_to)
    within = rectangle(scene, user._replace(clip=within), region)
    if attributes.get("maskContentUnits") == "objectBoundingBox":
        context = context.transformed(values.onto(box() or _NO_BOX))
    is_alpha = attributes.get("mask-type", "").strip() == "alpha"
    with scene.canvas.clip(within, "alpha" if is_alpha else "luminance") as clip:
        scene.visit_children(element, context)
    return clip
