"""Find the effort at which shading takes the time that the owner has."""

import math
from collections.abc import Callable

from dtnd.drawing.strokes import Layer
from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd.shading.picture import LEAST_EFFORT, MOST_EFFORT, Steps

Shade = Callable[[float, Steps], list[Layer]]  # at an effort
TimeOf = Callable[[list[Layer]], float]  # the seconds that the whole job takes with this shading

_MAX_TRIES = 12
_AIM, _CLOSE, _ALLOWED = 0.99, 0.025, 0.05  # shares of the time


def shaded_in_time(
    shade: Shade, time_s: float | None, time_of: TimeOf | None, progress: Progress
) -> list[Layer]:
    """The secant method on the logarithm of the time, kept within the efforts that bracket it."""
    if time_s is None or time_of is None:
        return shade(0.0, Steps(progress))
    tried: list[tuple[float, float]] = []  # efforts, and the logarithms of their time over the aim
    best: tuple[float, list[Layer]] | None = None
    effort = 0.0
    for number in range(_MAX_TRIES):
        layers = shade(effort, Steps(progress, 1 - 0.7**number, 0.3 * 0.7**number))
        taken_s = time_of(layers) if layers else 0.0
        if taken_s <= time_s * (1 + _ALLOWED) and (
            not best or abs(taken_s - _AIM * time_s) < abs(best[0] - _AIM * time_s)
        ):
            best = taken_s, layers
        tried.append((effort, math.log(max(taken_s / time_s, 0.05) / _AIM)))
        if abs(tried[-1][1]) < _CLOSE or (effort := _next_effort(tried)) in dict(tried):
            break
    if not best or (not best[1] and max(miss for _, miss in tried) > 0):
        least_s = _AIM * time_s * math.exp(min(miss for _, miss in tried if miss > 0))
        raise DtndError(
            f"It cannot be drawn in {time_s / 60:.3g} min: the quickest takes about "
            f"{least_s / 60:.3g} min. Allow more time, or draw it smaller."
        )
    if best[1] and best[0] < time_s * (1 - _ALLOWED):
        progress.note(
            f"The picture takes {best[0] / 60:.3g} of the {time_s / 60:.3g} min allowed. "
            "More time would not improve it at this size."
        )
    return best[1]


def _next_effort(tried: list[tuple[float, float]]) -> float:
    too_quick = max((one for one in tried if one[1] < 0), default=None)
    too_slow = min((one for one in tried if one[1] > 0), default=None)
    if too_quick and too_slow:
        share = min(max(too_quick[1] / (too_quick[1] - too_slow[1]), 0.1), 0.9)
        return too_quick[0] + share * (too_slow[0] - too_quick[0])
    effort, miss = tried[-1]
    slope = 0.35 if too_slow else 0.25  # about what the styles show
    if len(tried) > 1:
        slope = max((miss - tried[-2][1]) / (effort - tried[-2][0]), 0.05)
    return min(max(effort - miss / slope, LEAST_EFFORT), MOST_EFFORT)
