"""The fastest speeds into and out of each corner of a polygon.

A corner is a blend: both cables accelerate evenly for a time T, from speed u on one edge to w on
the next. That uses up the legs uT/2 and wT/2. Once each blend has been granted its legs, one pass
backwards and one forwards find the speeds. The legs are then granted again, to suit those speeds.
"""

import math

import numpy as np

from dtnd.compiled import kernel
from dtnd.planning.motion.limits import Floats
from dtnd.planning.motion.polygon import AFTER, BEFORE, Polygon

_ROUNDS = 6
_GROWTH = 1.3  # how much more than it used a blend asks for in the next round
_LEAST_CHANGE = 1e-9  # of velocity, relative to the speed: keeps a blend's legs above zero


def corner_speeds(polygon: Polygon) -> Floats:
    """For each vertex, the speed at which its blend starts and ends."""
    speeds, legs_mm, wanted_mm = np.zeros((3, *polygon.max_legs_mm.shape))
    _solve(polygon, speeds, legs_mm, wanted_mm, _ROUNDS, _GROWTH)
    return speeds


def blend_ticks(polygon: Polygon, j: int, before: float, after: float) -> float:
    """The least time in which corner j can join these speeds."""
    directions = polygon.directions
    change = max(
        abs(after * directions[j, 0] - before * directions[j - 1, 0]),
        abs(after * directions[j, 1] - before * directions[j - 1, 1]),
        _LEAST_CHANGE * (before + after),
    )
    return float(change / _acceleration(polygon, j))


def _acceleration(polygon: Polygon, j: int) -> float:
    return float(min(polygon.accelerations[j - 1], polygon.accelerations[j]))


@kernel
def _solve(
    polygon: Polygon, speeds: Floats, legs_mm: Floats, wanted_mm: Floats, rounds: int, growth: float
) -> None:
    for move in range(len(polygon.bounds) - 1):
        first, last = polygon.bounds[move], polygon.bounds[move + 1]
        for round_ in range(rounds):
            for j in range(first + 1, last):
                if round_ == 0:
                    _guess_speeds(polygon, j, speeds)
                _ask(polygon, j, speeds, wanted_mm, growth if round_ < rounds - 1 else 1.05)
            _grant(polygon, first, last, wanted_mm, legs_mm)
            _brake(polygon, first, last, legs_mm, speeds)
            _accelerate(polygon, first, last, legs_mm, speeds)


def _guess_speeds(polygon: Polygon, j: int, speeds: Floats) -> None:
    """Start from an even speed through cable space, which suits tight curves."""
    directions = polygon.directions
    norm_in = max(math.sqrt(directions[j - 1, 0] ** 2 + directions[j - 1, 1] ** 2), 1.0)
    norm_out = max(math.sqrt(directions[j, 0] ** 2 + directions[j, 1] ** 2), 1.0)
    even = max(polygon.speeds[j - 1] * norm_in, polygon.speeds[j] * norm_out)
    speeds[j, BEFORE], speeds[j, AFTER] = even / norm_in, even / norm_out


def _ask(polygon: Polygon, j: int, speeds: Floats, wanted_mm: Floats, growth: float) -> None:
    """Ask for legs in proportion to the present speeds, within the tolerance."""
    before, after = speeds[j, BEFORE], speeds[j, AFTER]
    ticks = 0.0
    if min(before, after) > 0:
        ticks = min(
            growth * blend_ticks(polygon, j, before, after),
            2 * polygon.max_legs_mm[j, BEFORE] / before,
            2 * polygon.max_legs_mm[j, AFTER] / after,
        )
    wanted_mm[j, BEFORE], wanted_mm[j, AFTER] = before * ticks / 2, after * ticks / 2


def _grant(polygon: Polygon, first: int, last: int, wanted_mm: Floats, legs_mm: Floats) -> None:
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
        half_ticks = math.sqrt(blend_ticks(polygon, j, leg_in, leg_out) / 2)  # with both legs used
        after = min(
            leg_out / half_ticks,
            polygon.speeds[j],
            _ramp(polygon, j, legs_mm, speeds[j + 1, BEFORE]),
        )
        speeds[j, AFTER] = after
        speeds[j, BEFORE] = min(
            leg_in / half_ticks,
            polygon.speeds[j - 1],
            _across(polygon, j, j, j - 1, after, leg_in),
        )


def _accelerate(polygon: Polygon, first: int, last: int, legs_mm: Floats, speeds: Floats) -> None:
    """Forwards: lower those speeds to what can be reached from rest."""
    for j in range(first + 1, last):
        before = min(speeds[j, BEFORE], _ramp(polygon, j - 1, legs_mm, speeds[j - 1, AFTER]))
        reached = _across(polygon, j, j - 1, j, before, legs_mm[j, AFTER])
        speeds[j, BEFORE], speeds[j, AFTER] = before, min(speeds[j, AFTER], reached)


def _ramp(polygon: Polygon, edge: int, legs_mm: Floats, speed: float) -> float:
    """The highest speed at one end of an edge's straight part, given that at the other."""
    straight_mm = polygon.lengths_mm[edge] - legs_mm[edge, AFTER] - legs_mm[edge + 1, BEFORE]
    return math.sqrt(speed * speed + 2 * polygon.accelerations[edge] * max(straight_mm, 0.0))


def _across(polygon: Polygon, j: int, known: int, other: int, speed: float, leg_mm: float) -> float:
    """The highest speed on the other edge of corner j, with this leg there."""
    reach = 2 * _acceleration(polygon, j) * leg_mm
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
