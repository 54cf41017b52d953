"""From ordered layers to one route, with a pause wherever the owner must see to the pen."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dtnd.drawing.strokes import Layer, bounds_of, concatenated, drawn_mm, stroke_count
from dtnd.planning.options import PlanOptions
from dtnd.planning.pens import label
from dtnd.planning.route import Route


def route_with_pauses(layers: Sequence[Layer], options: PlanOptions) -> Route:
    counts = np.array([stroke_count(layer) for layer in layers])
    pause_before = np.zeros(counts.sum(), dtype=np.bool_)
    pause_before[bounds_of(counts)[1:-1]] = [
        before.colour.lower() != after.colour.lower()
        or (options.pause_each_layer and not _is_shading_of(before, after))
        for before, after in pairwise(layers)
    ]
    ink = concatenated(layers)
    layer_of = np.repeat(np.arange(len(layers)), counts)
    route = Route(ink.points_mm, ink.bounds, layer_of, pause_before)
    return _with_refills(route, options.pause_every) if options.pause_every else route


def _is_shading_of(shading: Layer, lines: Layer) -> bool:
    return shading.is_shading and not lines.is_shading and label(shading) == label(lines)


def _with_refills(route: Route, every_mm: float) -> Route:
    """Pause before more than `every_mm` is drawn, counting from the last pause of any kind."""
    along_mm = drawn_mm(route.points_mm, route.bounds)
    starts_mm = along_mm[route.bounds[:-1]]
    pause_before = route.pause_before.copy()
    cuts_mm = []
    filled_mm = 0.0
    for change_mm in (*starts_mm[route.pause_before], along_mm[-1]):
        while (dry_mm := filled_mm + every_mm) < change_mm:
            stroke = np.searchsorted(starts_mm, dry_mm, side="right") - 1
            # A seam in mid-stroke shows, so a stroke is cut only if that halves the pauses.
            if starts_mm[stroke] > dry_mm - every_mm / 2:
                pause_before[stroke], filled_mm = True, starts_mm[stroke]
            else:
                cuts_mm.append(filled_mm := dry_mm)
        filled_mm = change_mm

    after = np.searchsorted(along_mm, cuts_mm)
    shares = (cuts_mm - along_mm[after - 1]) / (along_mm[after] - along_mm[after - 1])
    behind_mm, ahead_mm = route.points_mm[after - 1], route.points_mm[after]
    seams_mm = behind_mm + shares[:, None] * (ahead_mm - behind_mm)
    following = np.searchsorted(route.bounds, after, side="right")
    bounds = route.bounds + 2 * np.searchsorted(after, route.bounds)
    return Route(
        np.insert(route.points_mm, after.repeat(2), seams_mm.repeat(2, axis=0), axis=0),
        np.insert(bounds, following, after + 2 * np.arange(len(after)) + 1),
        np.insert(route.layer_of, following, route.layer_of[following - 1]),
        np.insert(pause_before, following, True),
    )
