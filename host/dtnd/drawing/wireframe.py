"""Every path of a painting as a line, and the sorting of strokes into layers."""

from collections import defaultdict

import numpy as np

from dtnd.drawing.painting import BLACK, NO_CLIP, Painting
from dtnd.drawing.strokes import Indices, Layer

_MAX_OVERLAP_TESTS = 20_000_000


def wireframe(painting: Painting, backgrounds: bool = True) -> tuple[Layer, ...]:
    """Each path has its stroke's colour, or else its fill's.

    A path in the paper's colour borrows the pen of the ink under it, or else the first pen. It is
    a background if it only lies behind other ink, and so is a fill that covers the page.
    """
    paints = [
        style.stroke or style.fill if style.in_wireframe else None for style in painting.styles
    ]
    colours = np.array([paint.colour if paint else "" for paint in paints])[painting.style_of]
    colours[painting.stencil_of != NO_CLIP] = ""
    is_blank = colours == painting.paper
    is_stroked = np.array([bool(style.stroke) for style in painting.styles])[painting.style_of]
    is_page = painting.covers_page & ~is_stroked & (colours != "")
    is_ink = (colours != "") & ~is_blank & ~is_page
    first_ink = colours[is_ink.argmax()] if is_ink.any() else BLACK
    low, high = painting.boxes_mm[:, :2], painting.boxes_mm[:, 2:]
    reach = _MAX_OVERLAP_TESTS // max(1, int(is_blank.sum()))
    for shape in np.flatnonzero(is_blank).tolist():
        near = slice(max(0, shape - reach), shape + reach)
        overlaps = (low[near] <= high[shape]) & (high[near] >= low[shape])
        inks = near.start + np.flatnonzero(overlaps[:, 0] & overlaps[:, 1] & is_ink[near])
        under = inks[inks < shape]
        colours[shape] = colours[under[-1]] if under.size else first_ink
        is_page[shape] |= bool(inks.size and not under.size and not near.start)
    if not backgrounds:
        colours[is_page] = ""
    everything = Layer(painting.points_mm, painting.bounds)
    shapes = painting.shape_of_subpath
    return layers_of(everything, shapes, colours[shapes], painting)


def layers_of(
    strokes: Layer, shapes: Indices, colours: np.ndarray, painting: Painting
) -> tuple[Layer, ...]:
    """Layers of one colour, in order of first appearance. A stroke with no colour is left out."""
    by_group: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (group, colour) in enumerate(
        zip(painting.layer_of[shapes].tolist(), colours.tolist(), strict=True)
    ):
        if colour:
            by_group[group][colour].append(index)
    layers: list[Layer] = []
    for group, by_colour in by_group.items():
        if painting.layer_mode == "layer":
            commonest = max(by_colour, key=lambda colour: len(by_colour[colour]))
            by_colour = {commonest: sorted(i for found in by_colour.values() for i in found)}
        label = painting.groups[group].name
        for colour, found in by_colour.items():
            name = label if group and len(by_colour) == 1 else f"{label} {colour}".strip()
            layers.append(strokes.select(np.array(found), name, colour))
    return tuple(layers)
