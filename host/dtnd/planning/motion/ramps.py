"""Lays a polygon out in time: a blend at each corner, and ramps and a cruise between them."""

import math

import numpy as np

from dtnd.native.loader import kernel
from dtnd.planning.motion.curve import Curve
from dtnd.planning.motion.limits import Floats, Limits
from dtnd.planning.motion.polish import polish
from dtnd.planning.motion.polygon import AFTER, BEFORE, Polygon, polygon_of
from dtnd.planning.motion.speeds import blend_ticks, corner_at, corner_speeds
from dtnd.planning.motion.track import Track

_NO_TIME = 1e-6  # ticks


def time_track(track: Track, limits: Limits) -> Curve:
    polygon = polygon_of(track, limits)
    speeds = corner_speeds(polygon)
    polish(polygon, speeds)
    blends = np.zeros(len(speeds))
    room = 4 * len(speeds) + 2 * len(polygon.bounds)
    stops = np.zeros(len(polygon.bounds), np.int64)
    curve = Curve(np.zeros(room + 1), np.zeros((room, 4, 2)), stops, 1, np.zeros(1, np.int64))
    _lay_out(polygon, speeds, blends, curve)
    count = curve.cursor[0]
    curve.cursor[0] = 0
    return curve._replace(breaks=curve.breaks[: count + 1], terms=curve.terms[:count])


@kernel
def _lay_out(polygon: Polygon, speeds: Floats, blends: Floats, curve: Curve) -> None:
    for move in range(len(polygon.bounds) - 1):
        first, last = polygon.bounds[move], polygon.bounds[move + 1]
        for j in range(first + 1, last):
            blends[j] = blend_ticks(corner_at(polygon, j), speeds[j, BEFORE], speeds[j, AFTER])
        for j in range(first + 1, last):
            blends[j] += _spare_ticks(polygon, speeds, blends, j)

        # Half a tick of rest at each end keeps the smoothed curve at rest there too.
        start = float(curve.stops[move])
        _append(curve, _vertex(polygon, first), 0j, 0j, 0.5)
        for j in range(first, last):
            if j > first:
                entry = _direction(polygon, j - 1) * speeds[j, BEFORE]
                leaving = _direction(polygon, j) * speeds[j, AFTER]
                place = _vertex(polygon, j) - entry * blends[j] / 2
                _append(curve, place, entry, leaving, blends[j])
            _run_straight(polygon, speeds, blends, j, curve)
        now = curve.breaks[curve.cursor[0]]
        stop = math.ceil(now + 0.5) if now > start + 0.5 else math.ceil(start)
        curve.stops[move + 1] = stop
        if stop > start:
            _append(curve, _vertex(polygon, last), 0j, 0j, stop - now)
        else:
            curve.cursor[0] -= 1
        curve.breaks[curve.cursor[0]] = stop


def _spare_ticks(polygon: Polygon, speeds: Floats, blends: Floats, j: int) -> float:
    """How much longer a blend at full speed can be without losing time.

    That is gentler, and saves a piece if the blend can start where the last one ends.
    """
    before, after = speeds[j, BEFORE], speeds[j, AFTER]
    if before < polygon.speeds[j - 1] or after < polygon.speeds[j]:
        return 0.0
    behind = 2 * _cruise_mm(polygon, speeds, blends, j - 1, before) / before
    ahead = 2 * _cruise_mm(polygon, speeds, blends, j, after) / after
    longest = 2 * min(
        polygon.max_legs_mm[j, BEFORE] / before, polygon.max_legs_mm[j, AFTER] / after
    )
    spare = min(behind if behind < 0.8 * ahead else ahead / 2, longest - blends[j])
    return float(max(spare, 0.0))


def _straight_mm(polygon: Polygon, speeds: Floats, blends: Floats, edge: int) -> float:
    legs_mm = (speeds[edge, AFTER] * blends[edge] + speeds[edge + 1, BEFORE] * blends[edge + 1]) / 2
    return float(max(polygon.lengths_mm[edge] - legs_mm, 0.0))


def _cruise_mm(polygon: Polygon, speeds: Floats, blends: Floats, edge: int, top: float) -> float:
    """What the ramps to and from a top speed leave of an edge's straight part."""
    ramps = 2 * top * top - speeds[edge, AFTER] ** 2 - speeds[edge + 1, BEFORE] ** 2
    ramps_mm = ramps / (2 * polygon.accelerations[edge])
    return float(_straight_mm(polygon, speeds, blends, edge) - ramps_mm)


def _run_straight(
    polygon: Polygon, speeds: Floats, blends: Floats, edge: int, curve: Curve
) -> None:
    entry, leaving = speeds[edge, AFTER], speeds[edge + 1, BEFORE]
    acceleration, direction = polygon.accelerations[edge], _direction(polygon, edge)
    straight_mm = _straight_mm(polygon, speeds, blends, edge)
    peak = math.sqrt(acceleration * straight_mm + (entry * entry + leaving * leaving) / 2)
    top = max(min(peak, polygon.speeds[edge]), entry, leaving)
    if top == 0:
        return
    place = _vertex(polygon, edge) + direction * (entry * blends[edge] / 2)
    for start, end, ticks in (
        (entry, top, (top - entry) / acceleration),
        (top, top, _cruise_mm(polygon, speeds, blends, edge, top) / top),
        (top, leaving, (top - leaving) / acceleration),
    ):
        _append(curve, place, direction * start, direction * end, ticks)
        place += direction * ((start + end) * ticks / 2)


def _append(curve: Curve, place: complex, entry: complex, leaving: complex, ticks: float) -> None:
    if ticks > _NO_TIME:
        i = curve.cursor[0]
        for power, term in enumerate((place, entry, (leaving - entry) * (0.5 / ticks))):
            curve.terms[i, power, 0], curve.terms[i, power, 1] = term.real, term.imag
        curve.breaks[i + 1] = curve.breaks[i] + ticks
        curve.cursor[0] = i + 1


def _vertex(polygon: Polygon, j: int) -> complex:
    return complex(polygon.vertices_mm[j, 0], polygon.vertices_mm[j, 1])


def _direction(polygon: Polygon, edge: int) -> complex:
    return complex(polygon.directions[edge, 0], polygon.directions[edge, 1])
