"""Gradients, patterns and embedded bitmaps."""

import base64
from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np

from dtnd.drawing.painting import BLACK, Box, Paint, Style
from dtnd.drawing.pictures import IDENTITY, Bitmap, Gradient, inverse, moved, multiply, rgb_of
from dtnd.drawing.svg import clips, values, viewports
from dtnd.drawing.svg.document import Element
from dtnd.drawing.svg.style import Look, look_of
from dtnd.errors import DtndError
from dtnd.files.limits import too_much

if TYPE_CHECKING:
    from dtnd.drawing.svg.scene import Context, Scene

MAX_TILE_ELEMENTS = 100_000  # in all the patterns of a file; the rest count as a grey
MAX_BITMAP_PIXELS = 100_000_000  # in all the bitmaps of a file

_GRADIENTS = ("linearGradient", "radialGradient")
_BITMAP_SIDE = 2500  # a pen resolves no more on A0
_MAX_TEMPLATES = 20


def paint_in_turn(
    scene: "Scene",
    look: Look,
    trace: Callable[[], object],
    box: Callable[[], Box | None],
    context: "Context",
    line: int,
) -> None:
    """Paint a fill and a stroke as two shapes, since a pattern or the paint order parts them."""
    canvas, style = scene.canvas, look.style._replace(in_wireframe=not context.role)
    parts = [("fill", style.fill, look.fill_link), ("stroke", style.stroke, look.stroke_link)]
    is_stroked = bool(style.stroke or look.stroke_link)
    for part, paint, address in reversed(parts) if look.stroke_first else parts:

        def only(paint: Paint, part: str = part) -> Style:
            if part == "stroke":
                return style._replace(fill=None, stroke=paint)
            is_drawn = style.in_wireframe and not is_stroked  # a wireframe has each path once
            return Style(fill=paint, even_odd=style.even_odd, in_wireframe=is_drawn)

        opacity = values.share(context.style.get(f"{part}-opacity", "1"))
        if server := scene.linked(address, *_GRADIENTS):
            paint = _gradient(scene, server, box, context, opacity)
        elif (server := scene.linked(address, "pattern")) and (bounds := box()):
            with canvas.clip(context.clip, "path" if part == "fill" else "alpha") as clip:
                trace()
                canvas.paint(only(Paint(BLACK)), context.matrix)
            first, reach = canvas.shape_count, style.width * (part == "stroke")
            with scene.inside(server):
                is_tiled = _tile(scene, server, bounds, reach, context._replace(clip=clip))
            if opacity < 1:
                canvas.veil(first, opacity)
            paint = Paint(BLACK, 0 if is_tiled else opacity / 2)  # a wireframe shows even this
        elif scene.linked(address, "hatch", "meshgradient", "meshGradient"):
            scene.notes.counts["pattern"] += 1
            paint = paint or Paint(BLACK, opacity / 2)
        if paint:
            trace()
            canvas.paint(only(paint), context.matrix, context.clip, context.group, line)


def paint_image(
    scene: "Scene", element: Element, attributes: dict[str, str], context: "Context"
) -> None:
    if context.role == "clip" or not look_of(context.style, context.viewport).is_visible:
        return
    if (bitmap := _pixels(scene, element)) is None:
        scene.notes.counts["image"] += 1
        return
    pixels, (columns, rows) = bitmap
    x, y, width, height = (
        context.viewport.length(attributes.get(name, "").replace("auto", "") or "0", axis)
        for name, axis in zip(("x", "y", "width", "height"), "xyxy", strict=True)
    )
    width = width or (height * columns / rows if height else columns)
    height = height or width * rows / columns
    if min(width, height) < 0:
        raise ValueError("the width or height is negative")
    aspect = attributes.get("preserveAspectRatio", "")
    fit = values.fit_view_box([0, 0, columns, rows], width, height, aspect)
    fit = multiply(multiply((1, 0, 0, 1, x, y), fit), (columns, 0, 0, rows, 0, 0))
    left, top = max(x, fit[4]), max(y, fit[5])
    scene.canvas.rectangle(left, top, min(width, fit[0]), min(height, fit[3]))
    style = Style(fill=Bitmap(inverse(fit), pixels).paint(), in_wireframe=False)
    scene.canvas.paint(style, context.matrix, context.clip, context.group, element.line)


def _pixels(scene: "Scene", element: Element) -> tuple[np.ndarray, tuple[int, int]] | None:
    """An embedded bitmap as RGBA, perhaps reduced, and its own size."""
    if element not in scene.known:
        from dtnd.drawing.photo import read_photo

        scene.known[element] = None
        head, _, text = element.link.partition(",")
        if not (head.startswith("data:") and head.endswith("base64")):
            return None
        try:
            image = read_photo(base64.b64decode(unquote(text) + "==")).image
        except (DtndError, ValueError):
            return None
        size = image.size
        scene.bitmap_pixels += size[0] * size[1]
        if scene.bitmap_pixels > MAX_BITMAP_PIXELS:
            raise too_much(f"{MAX_BITMAP_PIXELS // 10**6} megapixels of bitmaps")
        image.thumbnail((_BITMAP_SIDE, _BITMAP_SIDE))
        scene.known[element] = np.asarray(image.convert("RGBA")), size
    return scene.known[element]  # type: ignore[no-any-return]


def _inherit(
    scene: "Scene", server: Element, context: "Context", *tags: str
) -> tuple[dict[str, str], Element]:
    """A gradient's or pattern's attributes, with its templates', and who has its content."""
    chain = [server]
    while len(chain) < _MAX_TEMPLATES and (template := scene.linked(chain[-1].link, *tags)):
        chain.append(template)
    attributes: dict[str, str] = {}
    for element in reversed(chain):
        attributes |= scene.definition(element, context)[0]
    return attributes, next((element for element in chain if element.children), server)


def _gradient(
    scene: "Scene", server: Element, box: Callable[[], Box | None], user: "Context", opacity: float
) -> Paint | None:
    attributes, holder = _inherit(scene, server, user, *_GRADIENTS)
    if holder not in scene.known:
        scene.known[holder] = _stops(scene, holder, user)
    offsets, stops, last = scene.known[holder]
    if not last:
        return None
    flat = Paint(last.colour, last.opacity * opacity)
    if (stops == stops[0]).all():  # as Inkscape's swatches are
        return flat
    matrix, viewport = values.transform(attributes.get("gradientTransform", "")), user.viewport
    if attributes.get("gradientUnits") != "userSpaceOnUse":
        left, top, right, bottom = bounds = box() or (0, 0, 0, 0)
        if left == right or top == bottom:
            return None
        matrix, viewport = multiply(values.onto(bounds), matrix), values.Viewport(1, 1)

    def length(name: str, default: str) -> float:
        axis = "x" if "x" in name else "y" if "y" in name else "diagonal"
        return viewport.length(attributes.get(name) or default, axis)

    focus = None
    if server.tag == "linearGradient":
        x, y = length("x1", "0"), length("y1", "0")
        dx, dy = length("x2", "100%") - x, length("y2", "0") - y
    else:
        x, y, dx, dy = length("cx", "50%"), length("cy", "50%"), length("r", "50%"), 0
        if dx > 0:
            focus_x, focus_y = length("fx", repr(x)) - x, length("fy", repr(y)) - y
            focus = focus_x / dx, focus_y / dx, length("fr", "0") / dx
    to_gradient = inverse(multiply(matrix, (dx, dy, -dy, dx, x, y)))
    if not any(to_gradient) or not sum(map(abs, to_gradient + (focus or ()))) < 1e30:
        return flat
    spread = attributes.get("spreadMethod", "pad")
    return Gradient(to_gradient, offsets, stops, spread, focus).paint(opacity)


def _stops(
    scene: "Scene", holder: Element, user: "Context"
) -> tuple[np.ndarray, np.ndarray, Paint | None]:
    offsets, stops, last = [], [], None
    for stop in holder.children:
        if stop.tag == "stop":
            attributes, context = scene.definition(stop, user)
            try:
                current = context.style.get("color", BLACK)
                colour, alpha = values.colour(attributes.get("stop-color") or BLACK, current)
            except ValueError:
                colour, alpha = BLACK, 1
            last = Paint(colour, alpha * values.share(attributes.get("stop-opacity", ""), 1))
            offsets.append(values.share(attributes.get("offset", ""), 0))
            stops.append((*rgb_of(colour), last.opacity))
    return np.maximum.accumulate(offsets or [0]), np.array(stops), last


def _size(element: Element) -> int:
    return 1 + sum(map(_size, element.children))


def _tile(scene: "Scene", server: Element, bounds: Box, reach: float, user: "Context") -> bool:
    """Cover a box, and `reach` around it, with a pattern's tiles, unless they are too many."""
    attributes, holder = _inherit(scene, server, user, "pattern")
    is_relative = attributes.get("patternUnits") != "userSpaceOnUse"
    left, top, right, bottom = values.region(
        attributes, user.viewport, bounds if is_relative else None
    )
    width, height = right - left, bottom - top
    matrix = values.transform(attributes.get("patternTransform", ""))
    if min(width, height) <= 0 or not any(inverse(matrix)):
        return True
    content = IDENTITY
    if view_box := values.view_box(attributes.get("viewBox")):
        aspect = attributes.get("preserveAspectRatio", "")
        content = values.fit_view_box(view_box, width, height, aspect)
    elif attributes.get("patternContentUnits") == "objectBoundingBox":
        content = (*values.onto(bounds)[:4], 0, 0)
    context = scene.definition(holder, user._replace(role="tile"))[1].transformed(matrix)

    def draw(tile: "Context") -> None:
        scene.visit_children(holder, tile.transformed(content))

    xs, ys = (bounds[0] - reach, bounds[2] + reach), (bounds[1] - reach, bounds[3] + reach)
    corners = moved(np.array(list(product(xs, ys))), inverse(matrix))
    corners = (corners - (left, top)) / (width, height)
    first, after = np.floor(corners.min(axis=0) + 1e-6), np.ceil(corners.max(axis=0) - 1e-6)
    cost = (after - first).prod() * _size(holder)
    if not scene.tile_elements + cost <= MAX_TILE_ELEMENTS:
        scene.notes.counts["pattern"] += 1
        return False
    scene.tile_elements += int(cost)
    tile_box = (0, 0, width, height)
    is_cropped = viewports.overflows(scene, server, draw, context, tile_box)
    for row, column in product(*(range(int(first[i]), int(after[i])) for i in (1, 0))):
        tile = context.transformed((1, 0, 0, 1, left + column * width, top + row * height))
        draw(tile._replace(clip=clips.rectangle(scene, tile, tile_box)) if is_cropped else tile)
    return True
