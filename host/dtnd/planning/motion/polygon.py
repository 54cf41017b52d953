"""The edges of a simplified track, and how much of each corner the tolerance lets a blend cut.

Lengths and speeds along an edge are those of its faster cable, so each has a plain bound.
"""

import math
from typing import NamedTuple

import numpy as np

from dtnd.machine.kinematics import wall_dot
from dtnd.native.loader import kernel
from dtnd.planning.motion.limits import Floats, Ints, Limits
from dtnd.planning.motion.simplify import simplify
from dtnd.planning.motion.track import LocalLimits, Track, is_travel, local_limits

_STRAIGHTENING_SHARE = 0.9  # the rest lets every corner be cut a little
BEFORE, AFTER = 0, 1  # the columns of arrays with a value for each side of a corner


class Polygon(NamedTuple):
    """Edge i joins vertices i and i + 1."""

    vertices_mm: Floats
    bounds: Ints  # the vertices at which moves meet, at rest
    lengths_mm: Floats
    directions: Floats  # the larger of the two parts is ±1
    speeds: Floats  # the most that each edge allows
    accelerations: Floats
    max_legs_mm: Floats  # how far from each vertex its blend may start and end


def polygon_of(track: Track, limits: Limits) -> Polygon:
    local = local_limits(track, limits)
    vertices, feet_mm = simplify(track, local, _STRAIGHTENING_SHARE)
    vertices_mm = track.cables_mm[vertices]
    steps_mm = np.diff(vertices_mm, axis=0)
    lengths_mm = np.maximum(*abs(steps_mm).T)
    directions = steps_mm / np.maximum(lengths_mm, 1e-300)[:, None]

    def over_edges(pick: np.ufunc, values: Floats) -> Floats:
        return np.asarray(pick(pick.reduceat(values, vertices)[:-1], values[vertices[1:]]))

    left, right = directions.T
    cosines = (over_edges(pick, local.cosines) for pick in (np.minimum, np.maximum))
    gains = np.sqrt(np.max([wall_dot(left, right, left, right, c) for c in cosines], axis=0))
    bounds = np.searchsorted(vertices, track.bounds)
    draw_speeds = np.where(is_travel(bounds), np.inf, limits.draw_speed)
    speeds = np.minimum(over_edges(np.minimum, local.pen_speeds), draw_speeds) / np.maximum(
        gains, 0.5
    )
    polygon = Polygon(
        vertices_mm,
        bounds,
        lengths_mm,
        directions,
        np.minimum(speeds, limits.speed),
        over_edges(np.minimum, local.accelerations),
        np.zeros((len(vertices), 2)),
    )
    _limit_legs(polygon, track.cables_mm, local, vertices, feet_mm)
    return polygon


@kernel
def _limit_legs(
    polygon: Polygon, cables: Floats, local: LocalLimits, vertices: Ints, feet_mm: Floats
) -> None:
    """A blend with legs R lies (R - x)² / 4R turns off the edge, at x from its corner."""
    directions, lengths_mm = polygon.directions, polygon.lengths_mm
    for move in range(len(polygon.bounds) - 1):
        for j in range(polygon.bounds[move] + 1, polygon.bounds[move + 1]):
            if min(lengths_mm[j - 1], lengths_mm[j]) == 0:
                continue
            corner = vertices[j]
            cosine = local.cosines[corner]
            in0, in1 = directions[j - 1, 0], directions[j - 1, 1]
            out0, out1 = directions[j, 0], directions[j, 1]
            gain_in = math.sqrt(wall_dot(in0, in1, in0, in1, cosine))
            gain_out = math.sqrt(wall_dot(out0, out1, out0, out1, cosine))
            turn0, turn1 = out0 / gain_out - in0 / gain_in, out1 / gain_out - in1 / gain_in

            reach_mm = max(lengths_mm[j - 1] * gain_in, lengths_mm[j] * gain_out)
            for step, end in ((-1, vertices[j - 1]), (1, vertices[j + 1])):
                for i in range(corner, end + step, step):
                    to0, to1 = feet_mm[i, 0] - cables[corner, 0], feet_mm[i, 1] - cables[corner, 1]
                    x_mm = math.sqrt(wall_dot(to0, to1, to0, to1, cosine))
                    if x_mm >= reach_mm:
                        break
                    off0, off1 = cables[i, 0] - feet_mm[i, 0], cables[i, 1] - feet_mm[i, 1]
                    turns = _turns_within(turn0, turn1, off0, off1, local, i)
                    reach_mm = min(reach_mm, (math.sqrt(turns) + math.sqrt(turns + x_mm)) ** 2)
            polygon.max_legs_mm[j, BEFORE] = min(reach_mm / gain_in, lengths_mm[j - 1])
            polygon.max_legs_mm[j, AFTER] = min(reach_mm / gain_out, lengths_mm[j])


def _turns_within(
    turn0: float, turn1: float, off0: float, off1: float, local: LocalLimits, i: int
) -> float:
    """The largest multiple of the turn that is within the tolerance of point i's offset."""
    cosine = local.cosines[i]
    turn2 = max(wall_dot(turn0, turn1, turn0, turn1, cosine), 1e-18)
    inward = wall_dot(turn0, turn1, off0, off1, cosine)
    room2 = local.tolerances_mm[i] ** 2 - wall_dot(off0, off1, off0, off1, cosine)
    return float((inward + math.sqrt(inward * inward + turn2 * room2)) / turn2)
