"""Speeds into and out of each corner of a polygon that keep the limits, and are nearly the best.

A corner is a blend: both cables accelerate evenly for a time T, from speed u on one edge to w on
the next. That uses up the legs uT/2 and wT/2. Once the legs are fixed, one pass
backwards and one forwards find the speeds.
"""

import math

import numpy as np

from dtnd.native.loader import kernel
from dtnd.planning.motion.limits import Floats
from dtnd.planning.motion.polygon import AFTER, BEFORE, Polygon

Corner = tuple[float, float, float, float, float]  # both directions, and 1 / acceleration

_LEG_MARGIN = 1.05  # over the legs that full speed needs
_LEAST_CHANGE = 1e-9  # of velocity, relative to the speed: keeps a blend's legs above zero


def corner_speeds(polygon: Polygon) -> Floats:
    """For each vertex, the speed at which its blend starts and ends."""
    speeds, legs_mm, wanted_mm = (np.zeros_like(polygon.max_legs_mm) for _ in range(3))
    _solve(polygon, speeds, legs_mm, wanted_mm)
    return speeds


def corner_at(polygon: Polygon, j: int) -> Corner:
    directions = polygon.directions
    acceleration = min(polygon.accelerations[j - 1], polygon.accelerations[j])
    return (
        directions[j - 1, 0],
        directions[j - 1, 1],
        directions[j, 0],
        directions[j, 1],
        1 / acceleration,
    )


def blend_ticks(corner: Corner, before: float, after: float) -> float:
    """The least time in which a corner can join these speeds."""
    in0, in1, out0, out1, per_acceleration = corner
    change = max(abs(after * out0 - before * in0), abs(after * out1 - before * in1))
    return max(change, _LEAST_CHANGE * (before + after)) * per_acceleration


@kernel
def _solve(polygon: Polygon, speeds: Floats, legs_mm: Floats, wanted_mm: Floats) -> None:
    for move in range(len(polygon.bounds) - 1):
        first, last = polygon.bounds[move], polygon.bounds[move + 1]
        for j in range(first + 1, last):
            _wanted_legs(polygon, j, wanted_mm)
        _fit_legs(polygon, first, last, wanted_mm, legs_mm)
        _brake(polygon, first, last, legs_mm, speeds)
        _accelerate(polygon, first, last, legs_mm, speeds)


def _wanted_legs(polygon: Polygon, j: int, wanted_mm: Floats) -> None:
    """Legs that are equal in cable space, and enough for full speed if the tolerance allows."""
    directions = polygon.directions
    norm_in = max(math.sqrt(directions[j - 1, 0] ** 2 + directions[j - 1, 1] ** 2), 1.0)
    norm_out = max(math.sqrt(directions[j, 0] ** 2 + directions[j, 1] ** 2), 1.0)
    even = max(polygon.speeds[j - 1] * norm_in, polygon.speeds[j] * norm_out)
    before, after = even / norm_in, even / norm_out
    ticks = min(
        _LEG_MARGIN * blend_ticks(corner_at(polygon, j), before, after),
        2 * polygon.max_legs_mm[j, BEFORE] / before,
        2 * polygon.max_legs_mm[j, AFTER] / after,
    )
    wanted_mm[j, BEFORE], wanted_mm[j, AFTER] = before * ticks / 2, after * ticks / 2


def _fit_legs(polygon: Polygon, first: int, last: int, wanted_mm: Floats, legs_mm: Floats) -> None:
    """Share each edge between its two blends, then hand out what either could not use."""
    lengths_mm = polygon.lengths_mm
    for j in range(first + 1, last):
        share = min(
            _share(lengths_mm[j - 1], wanted_mm[j - 1, AFTER] + wanted_mm[j, BEFORE]),
            _share(lengths_mm[j], wanted_mm[j, AFTER] + wanted_mm[j + 1, BEFORE]),
        )
        legs_mm[j, BEFORE] = share * wanted_mm[j, BEFORE]
    for j in range(first + 1, last):
        share = min(
            _share(lengths_mm[j - 1] - legs_mm[j - 1, AFTER], wanted_mm[j, BEFORE]),
            _share(lengths_mm[j] - legs_mm[j + 1, BEFORE], wanted_mm[j, AFTER]),
        )
        legs_mm[j, BEFORE] = share * wanted_mm[j, BEFORE]
        legs_mm[j, AFTER] = share * wanted_mm[j, AFTER]


def _share(available_mm: float, wanted_mm: float) -> float:
    return max(available_mm, 0.0) / wanted_mm if wanted_mm > max(available_mm, 0.0) else 1.0


def _brake(polygon: Polygon, first: int, last: int, legs_mm: Floats, speeds: Floats) -> None:
    """Backwards: the highest speeds from which the move can still stop."""
    for j in range(last - 1, first, -1):
        leg_in, leg_out = legs_mm[j, BEFORE], legs_mm[j, AFTER]
        if min(leg_in, leg_out) == 0:
            speeds[j, BEFORE] = speeds[j, AFTER] = 0.0
            continue
        # The time of a blend that uses both legs in full.
        half_ticks = math.sqrt(blend_ticks(corner_at(polygon, j), leg_in, leg_out) / 2)
        after = min(
            leg_out / half_ticks,
            polygon.speeds[j],
            _ramp_speed(polygon, j, legs_mm, speeds[j + 1, BEFORE]),
        )
        speeds[j, AFTER] = after
        speeds[j, BEFORE] = min(
            leg_in / half_ticks,
            polygon.speeds[j - 1],
            _blend_speed(polygon, j, j, j - 1, after, leg_in),
        )


def _accelerate(polygon: Polygon, first: int, last: int, legs_mm: Floats, speeds: Floats) -> None:
    """Forwards: lower those speeds to what can be reached from rest."""
    for j in range(first + 1, last):
        before = min(speeds[j, BEFORE], _ramp_speed(polygon, j - 1, legs_mm, speeds[j - 1, AFTER]))
        reached = _blend_speed(polygon, j, j - 1, j, before, legs_mm[j, AFTER])
        speeds[j, BEFORE], speeds[j, AFTER] = before, min(speeds[j, AFTER], reached)


def _ramp_speed(polygon: Polygon, edge: int, legs_mm: Floats, speed: float) -> float:
    """The highest speed at one end of an edge's straight part, given that at the other."""
    straight_mm = polygon.lengths_mm[edge] - legs_mm[edge, AFTER] - legs_mm[edge + 1, BEFORE]
    return math.sqrt(speed * speed + 2 * polygon.accelerations[edge] * max(straight_mm, 0.0))


def _blend_speed(
    polygon: Polygon, j: int, known: int, other: int, speed: float, leg_mm: float
) -> float:
    """The highest speed on the other edge of corner j, with this leg there."""
    reach = 2 * leg_mm / corner_at(polygon, j)[4]
    highest = math.inf
    for cable in range(2):
        part = polygon.directions[other, cable]
        if abs(part) > 1e-12:
            # The root of s (|part| s - carried) = reach.
            carried = speed * polygon.directions[known, cable] * math.copysign(1.0, part)
            root = math.sqrt(carried * carried + 4 * abs(part) * reach)
            if carried >= 0:
                highest = min(highest, (carried + root) / (2 * abs(part)))
            else:
                highest = min(highest, 2 * reach / (root - carried))
    return highest
