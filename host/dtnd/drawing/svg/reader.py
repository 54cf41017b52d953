"""From the bytes of an SVG file to layers of strokes."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from dtnd.drawing.curves import Curves, Flatness, Floats
from dtnd.drawing.model import Drawing, Layer, layer_of
from dtnd.drawing.svg.css import apply_styles, too_complex
from dtnd.drawing.svg.document import Element, check_expansion, parse_document
from dtnd.drawing.svg.scene import WHITE, Scene, Shape, is_layer, label
from dtnd.errors import DtndError

_BLACK = "#000000"
_MAX_OVERLAP_TESTS = 20_000_000


def read_svg(data: bytes, flatness: Flatness, layer_mode: str) -> Drawing:
    document = parse_document(data)
    try:
        notes = apply_styles(document)
    except RecursionError:
        raise too_complex() from None
    check_expansion(document)
    scene = Scene(document)
    shapes = scene.shapes
    if not shapes:
        causes = notes + scene.notes([]) or ["It has no shapes. Check that it is the right file."]
        raise DtndError(" ".join(["there is nothing to draw.", *causes]))
    curves = scene.tracer.curves()
    firsts = np.array([shape.first_node for shape in shapes])
    node_counts = np.diff(firsts, append=len(curves.nodes))
    shape_of_node = np.repeat(np.arange(len(shapes)), node_counts)
    curves.transform(np.array(scene.matrices).reshape(-1, 6), shape_of_node)
    low, high = curves.boxes(lambda node: shapes[shape_of_node[node]].line)
    low, high = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)

    colours = _pen_colours(scene.shapes, _background_count(scene, curves), low, high)
    is_drawn = np.array([colour is not None for colour in colours])
    notes += scene.notes([shape for shape, drawn in zip(shapes, is_drawn, strict=True) if drawn])
    if not is_drawn.all():
        notes.append(
            f"{np.count_nonzero(~is_drawn)} background shape(s), white or filling the page, are "
            "left out. Give them a stroke to draw them."
        )
    width_mm, height_mm = high[is_drawn].max(axis=0) - low[is_drawn].min(axis=0)
    flatness_mm = flatness.at_true_size(float(width_mm), float(height_mm))
    points, rows = curves.flatten(flatness_mm, is_drawn[shape_of_node])
    starts_stroke = np.zeros(len(points), dtype=bool)
    starts_stroke[rows[scene.tracer.starts]] = True
    shape_of_stroke = shape_of_node[scene.tracer.starts].tolist()
    strokes = [(shapes[index], colours[index]) for index in shape_of_stroke]
    return Drawing(
        _layers(layer_of(points, starts_stroke), strokes, layer_mode), notes=tuple(notes)
    )


def _background_count(scene: Scene, curves: Curves) -> int:
    """How many of the first shapes are unstroked rectangles that fill the page."""
    if not scene.page_mm:
        return 0
    width, height = scene.page_mm
    slack = 0.005 * max(width, height)
    curved = np.concatenate((curves.cubic_ends, curves.arc_ends))
    first_curved = curved.min(initial=len(curves.nodes))
    for count, (shape, after) in enumerate(pairwise(scene.shapes)):
        if not shape.paint.is_fill or after.first_node > min(first_curved, shape.first_node + 7):
            return count
        around = curves.nodes[shape.first_node : after.first_node] - complex(width, -height) / 2
        is_outside = (
            np.minimum(abs(around.real) - width / 2, abs(around.imag) - height / 2) > -slack
        )
        if not is_outside.all() or len(set(np.sign(around.real) + 3 * np.sign(around.imag))) < 4:
            return count
    return len(scene.shapes) - 1


def _pen_colours(
    shapes: list[Shape], backgrounds: int, low: Floats, high: Floats
) -> list[str | None]:
    """Each shape's pen, or None for fills that only stand for the paper."""
    paints = [shape.paint for shape in shapes]
    colours = [None if i < backgrounds else paint.colour for i, paint in enumerate(paints)]
    paper = paints[backgrounds - 1].colour if backgrounds else WHITE
    blanks = [i for i, p in enumerate(paints) if colours[i] == paper and not p.is_stroked]
    is_ink = np.array([colour is not None for colour in colours])
    is_ink[blanks] = False
    if not is_ink.any():
        return [_BLACK if paint.colour == WHITE else paint.colour for paint in paints]
    # A fill in the paper's colour is a hole in earlier ink, or a panel behind later ink, or else
    # artwork that was meant for another background.
    reach = _MAX_OVERLAP_TESTS // max(1, len(blanks))
    first_ink = colours[int(is_ink.argmax())]
    for index in blanks:
        near = slice(max(0, index - reach), index + reach)
        overlaps = (low[near] <= high[index]) & (high[near] >= low[index])
        inks = near.start + np.flatnonzero(overlaps[:, 0] & overlaps[:, 1] & is_ink[near])
        if (under := inks[inks < index]).size:
            colours[index] = colours[under[-1]]
        else:
            colours[index] = None if inks.size and not near.start else first_ink
    return colours


def _layers(
    everything: Layer, strokes: list[tuple[Shape, str | None]], mode: str
) -> tuple[Layer, ...]:
    """Sort strokes into layers of one colour, in order of first appearance."""
    by_group: dict[Element | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (shape, colour) in enumerate(strokes):
        if colour:
            is_apart = mode == "layer" or (mode == "auto" and is_layer(shape.group))
            by_group[shape.group if is_apart else None][colour].append(index)
    layers: list[Layer] = []
    for group, by_colour in by_group.items():
        if mode == "layer":
            commonest = Counter({c: len(found) for c, found in by_colour.items()}).most_common(1)
            by_colour = {commonest[0][0]: sorted(i for found in by_colour.values() for i in found)}
        for colour, found in by_colour.items():
            name = label(group) if group and len(by_colour) == 1 else f"{label(group)} {colour}"
            layers.append(everything.select(np.array(found), name.strip(), colour))
    return tuple(layers)
