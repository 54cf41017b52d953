"""A timed curve, as polynomial pieces between real-valued times, and its place at each tick."""

import math
from typing import NamedTuple

from dtnd.geometry import Geometry
from dtnd.machine.kinematics import position
from dtnd.planning.motion.limits import Floats, Ints


class Curve(NamedTuple):
    """Moves from rest to rest, end to end. Times are in ticks."""

    breaks: Floats  # piece i lasts from breaks[i] to breaks[i + 1]
    terms: Floats  # shape (pieces, 4, 2): the factors of 1, t, t² and t³ since the piece began
    stops: Ints  # move i lasts from tick stops[i] to stops[i + 1]
    in_cable_space: int  # or else on the wall
    cursor: Ints  # the piece that was used last


def piece_at(curve: Curve, time: float) -> int:
    i = curve.cursor[0]
    while i > 0 and time < curve.breaks[i]:
        i -= 1
    while i < len(curve.terms) - 1 and time >= curve.breaks[i + 1]:
        i += 1
    curve.cursor[0] = i
    return int(i)


def value_at(curve: Curve, time: float) -> complex:
    """The curve's two coordinates, as one complex number."""
    i = piece_at(curve, time)
    t, terms = time - curve.breaks[i], curve.terms
    return complex(
        terms[i, 0, 0] + t * (terms[i, 1, 0] + t * (terms[i, 2, 0] + t * terms[i, 3, 0])),
        terms[i, 0, 1] + t * (terms[i, 1, 1] + t * (terms[i, 2, 1] + t * terms[i, 3, 1])),
    )


def wall_at(curve: Curve, geometry: Geometry, half_ticks: int) -> complex:
    """The place x + iy at a whole or half tick.

    A curve in cable space is first smoothed to the quadratic B-spline whose control points are
    its values in the middle of each tick. That spline keeps the curve's limits, and has its
    knots at whole ticks, so a fit can always match it.
    """
    time = half_ticks / 2
    if not curve.in_cable_space:
        return value_at(curve, time)
    if half_ticks & 1:
        cables = value_at(curve, time - 1) + 6 * value_at(curve, time) + value_at(curve, time + 1)
        cables *= 0.125
    else:
        cables = (value_at(curve, time - 0.5) + value_at(curve, time + 0.5)) * 0.5
    x_mm, y_mm = position(geometry, cables.real, cables.imag)
    return complex(x_mm, y_mm)


def norm(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)
