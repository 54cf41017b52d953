"""Arrowheads and other markers, at the vertices of a path."""

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from dtnd.drawing.pictures import IDENTITY, multiply
from dtnd.drawing.svg import values, viewports
from dtnd.drawing.svg.document import Element
from dtnd.drawing.svg.shapes import Tracer
from dtnd.drawing.svg.style import Inherited, Look

if TYPE_CHECKING:
    from dtnd.drawing.svg.scene import Context, Scene


def paint_markers(
    scene: "Scene", shape: Element, attributes: dict[str, str], context: "Context", look: Look
) -> None:
    if shape.tag in ("rect", "circle", "ellipse"):
        return
    vertices = list(_vertices(Tracer.of(shape.tag, attributes, context.viewport)))
    places = vertices[:1], vertices[1:-1], vertices[1:][-1:]
    for address, found in zip(look.markers, places, strict=True):
        if marker := scene.linked(address, "marker"):
            with scene.inside(marker):
                _paint(scene, marker, found, found is places[0], context, look)


def _paint(
    scene: "Scene",
    marker: Element,
    vertices: list[tuple[complex, float]],
    is_start: bool,
    user: "Context",
    look: Look,
) -> None:
    attributes, context = scene.definition(marker, user)
    style = Inherited(context.style)
    for part, paint in (("fill", look.style.fill), ("stroke", look.style.stroke)):
        style[f"context-{part}"] = paint.colour if paint else user.style.get(part, "none")
    width, height, x, y = (
        context.viewport.length(attributes.get(name) or default, axis)
        for name, default, axis in zip(
            ("markerWidth", "markerHeight", "refX", "refY"), "3300", "xyxy", strict=True
        )
    )
    if min(width, height) <= 0:
        return
    view_box, fit = viewports.view_box_of(scene, marker), IDENTITY
    if view_box:
        fit = values.fit_view_box(view_box, width, height, marker.get("preserveAspectRatio"))
    *_, x, y = multiply(fit, (1, 0, 0, 1, x, y))
    scale = 1 if attributes.get("markerUnits") == "userSpaceOnUse" else look.style.width
    orient = attributes.get("orient", "").strip() or "0"
    for point, angle in vertices:
        if not orient.startswith("auto"):
            angle = cmath.phase(complex(*values.transform(f"rotate({orient})")[:2]))
        elif is_start and orient == "auto-start-reverse":
            angle += math.pi
        axis = cmath.rect(scale, angle)
        matrix = axis.real, axis.imag, -axis.imag, axis.real, point.real, point.imag
        placed = context._replace(style=style).transformed(values.shifted(matrix, -x, -y))
        viewports.paint_in_viewport(scene, marker, placed, width, height, view_box)


def _vertices(path: Tracer) -> Iterator[tuple[complex, float]]:
    """Each vertex, with the direction halfway between the ways in and out."""
    curves = path.curves()
    nodes, (leaving, arriving) = curves.nodes.tolist(), curves.directions()
    for first, after in pairwise([*path.starts, len(nodes)]):
        moving = [node for node in range(first + 1, after) if leaving[node]]
        is_closed = bool(moving) and nodes[first] == nodes[after - 1]
        passed = 0  # the segments with some length that end at or before this node
        for node in range(first, after):
            passed += passed < len(moving) and moving[passed] == node
            way_in = arriving[moving[passed - 1]] if passed or is_closed else 0
            way_out = (
                leaving[moving[passed % len(moving)]] if passed < len(moving) or is_closed else 0
            )
            way_in, way_out = way_in or way_out or 1, way_out or way_in or 1
            yield nodes[node], cmath.phase(way_in) + cmath.phase(way_out / way_in) / 2
