"""Cut a route into parts that each fit a size, and so fit the board's flash."""

from collections.abc import Callable

import numpy as np

from dtnd.drawing.strokes import Floats, drawn_mm
from dtnd.pathfile import PathFile
from dtnd.planning.errors import OptionError
from dtnd.planning.route import Route

_AIM = 0.97  # of the size: most first tries then fit
_FULL_ENOUGH = 0.85
_TRIES_TO_FILL = 3
# Roughly what takes room in a path file, in points.
_WEIGHT_OF_A_STROKE = 6.0
_WEIGHT_OF_A_MM = 0.05


def split(
    route: Route, max_bytes: int, plan_part: Callable[[Route, int], PathFile]
) -> list[PathFile]:
    """Plan the parts in order. `plan_part` gets a route and its number, or 0 for the whole."""
    whole = plan_part(route, 0)
    if len(whole.data) <= max_bytes:
        return [whole]
    weights = np.ones(len(route.points_mm))
    weights[route.bounds[:-1]] += _WEIGHT_OF_A_STROKE
    weights = np.cumsum(weights) + _WEIGHT_OF_A_MM * drawn_mm(route.points_mm, route.bounds)
    weight_a_byte = weights[-1] / len(whole.data)

    parts: list[PathFile] = []
    first, tries = 0, 0
    while first < len(weights):
        last = _last_point(route, weights, first, _AIM * max_bytes * weight_a_byte)
        part = plan_part(_between(route, first, last), len(parts) + 1)
        size, is_rest = len(part.data), last == len(weights) - 1
        weight_a_byte = (weights[last] - weights[first] + 1) / size
        tries += 1
        if size > max_bytes:
            if last <= first + 1:
                raise OptionError(f"Even one line takes {size} bytes. Raise `part_size`.")
            weight_a_byte *= _AIM**tries
        elif is_rest or size >= _FULL_ENOUGH * max_bytes or tries >= _TRIES_TO_FILL:
            parts.append(part)
            first, tries = last + (last + 1 in route.bounds), 0
    return parts


def _last_point(route: Route, weights: Floats, first: int, weight: float) -> int:
    """Where a part of about this weight ends: with a stroke, unless that wastes half of it."""
    last = int(np.searchsorted(weights, weights[first] + weight, side="right")) - 1
    stroke_end = int(route.bounds[np.searchsorted(route.bounds, last + 1, side="right") - 1]) - 1
    if stroke_end >= first and weights[stroke_end] - weights[first] >= weight / 2:
        return stroke_end
    if last in route.bounds and stroke_end >= first:
        return stroke_end
    return last + (last == first and last != stroke_end)


def _between(route: Route, first: int, last: int) -> Route:
    """The route from one point to another. A pen change at its start stays, as a reminder."""
    low, high = np.searchsorted(route.bounds, (first, last), side="right")
    pause_before = route.pause_before[low - 1 : high].copy()
    pause_before[0] &= first in route.bounds
    return Route(
        route.points_mm[first : last + 1],
        route.bounds[low - 1 : high + 1].clip(first, last + 1) - first,
        route.layer_of[low - 1 : high],
        pause_before,
    )
