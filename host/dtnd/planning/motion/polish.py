"""Improves corner speeds by dynamic programming on the exact time of a move.

Each pass tries, at every corner at once, a step up or down of the speeds into and out of it.
The present speeds are among the choices, so a pass never loses time or breaks a limit.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.planning.motion.limits import Floats
from dtnd.planning.motion.polygon import AFTER, BEFORE, Polygon
from dtnd.planning.motion.speeds import blend_ticks, corner_at

_STEPS = np.array([0.4, 0.3, 0.2, 0.13, 0.09, 0.06, 0.035, 0.02])  # shares of a corner's speed
_CHOICES = 9
_RUN_EDGES = 500  # a long stroke is taken in runs, which keeps the table small
_SLACK = 1 + 1e-9  # the present speeds fill some edges exactly, but for rounding


class _Table(NamedTuple):
    """For each corner and choice."""

    speeds: Floats  # the last axis is BEFORE and AFTER
    blends: Floats
    totals: Floats  # the least time from the start of the run
    previous: NDArray[np.int64]  # the choice at the corner before, on that quickest way


def polish(polygon: Polygon, speeds: Floats) -> None:
    shape = (_RUN_EDGES + 1, _CHOICES)
    table = _Table(
        np.zeros((*shape, 2)), np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int64)
    )
    _polish(polygon, speeds, table, _STEPS)


@kernel
def _polish(polygon: Polygon, speeds: Floats, table: _Table, steps: Floats) -> None:
    for move in range(len(polygon.bounds) - 1):
        end = polygon.bounds[move + 1]
        for first in range(polygon.bounds[move], end - 1, _RUN_EDGES):
            for step in steps:
                _improve(polygon, speeds, table, first, min(first + _RUN_EDGES, end), step)


def _improve(
    polygon: Polygon, speeds: Floats, table: _Table, first: int, last: int, step: float
) -> None:
    """One pass over the corners between two that keep their speeds."""
    count = _choices(polygon, speeds, first, 0.0, table, 0)
    for j in range(first + 1, last + 1):
        earlier = count
        count = _choices(polygon, speeds, j, step if j < last else 0.0, table, j - first)
        _link(polygon, j - 1, table, j - first, count, earlier)
    choice = 0
    for j in range(last - 1, first, -1):
        choice = table.previous[j + 1 - first, choice]
        speeds[j, BEFORE] = table.speeds[j - first, choice, BEFORE]
        speeds[j, AFTER] = table.speeds[j - first, choice, AFTER]


def _choices(polygon: Polygon, speeds: Floats, j: int, step: float, table: _Table, row: int) -> int:
    """List the choices at a corner that keep the tolerance, the present one first."""
    before, after = speeds[j, BEFORE], speeds[j, AFTER]
    leg_in_mm, leg_out_mm = polygon.max_legs_mm[j, BEFORE], polygon.max_legs_mm[j, AFTER]
    if leg_in_mm == 0:
        table.speeds[row, 0, BEFORE] = table.speeds[row, 0, AFTER] = table.blends[row, 0] = 0.0
        return 1
    corner = corner_at(polygon, j)
    top_in, top_out = polygon.speeds[j - 1], polygon.speeds[j]
    is_at_top_speed = (
        min(speeds[j - 1, AFTER], before) == top_in and min(after, speeds[j + 1, BEFORE]) == top_out
    )
    count, change = 0, step * max(before, after)
    for choice in range(1 if is_at_top_speed else _CHOICES):
        way_in, way_out = (choice // 3 + 1) % 3 - 1, (choice + 1) % 3 - 1
        entry = min(before + way_in * change, top_in)
        leaving = min(after + way_out * change, top_out)
        ticks = blend_ticks(corner, entry, leaving)
        table.speeds[row, count, BEFORE], table.speeds[row, count, AFTER] = entry, leaving
        table.blends[row, count] = ticks
        count += (choice == 0) | (
            (min(entry, leaving) >= 0)
            & ((way_in == 0) | (entry != before))
            & ((way_out == 0) | (leaving != after))
            & (entry * ticks <= 2 * leg_in_mm)
            & (leaving * ticks <= 2 * leg_out_mm)
        )
    return count


def _link(polygon: Polygon, edge: int, table: _Table, row: int, count: int, earlier: int) -> None:
    """Find the quickest way along an edge to each choice at its end."""
    acceleration, limit = polygon.accelerations[edge], polygon.speeds[edge]
    per_acceleration, per_limit = 1 / acceleration, 1 / limit
    for choice in range(count):
        leaving, blend = table.speeds[row, choice, BEFORE], table.blends[row, choice]
        room_mm = polygon.lengths_mm[edge] * _SLACK - leaving * blend / 2
        best, best_previous = math.inf, 0
        for previous in range(earlier):
            entry = table.speeds[row - 1, previous, AFTER]
            reach = acceleration * (room_mm - entry * table.blends[row - 1, previous] / 2)
            # The ramps meet at the peak speed, or are cut off by a cruise at the limit.
            peak2 = reach + (entry * entry + leaving * leaving) / 2
            top = min(math.sqrt(abs(peak2)), limit)
            climb = 2 * top + (peak2 - top * top) * per_limit
            total = table.totals[row - 1, previous] + (climb - entry - leaving) * per_acceleration
            if (2 * reach >= abs(entry * entry - leaving * leaving)) & (total < best):
                best, best_previous = total, previous
        table.totals[row, choice], table.previous[row, choice] = best + blend, best_previous
