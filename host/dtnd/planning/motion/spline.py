"""Fits a timed curve with a quadratic B-spline on the wall whose knots are whole ticks.

Each piece is checked against the curve and the cable limits, and knots are added until it
passes. With a knot at every tick the spline is the curve, so that always ends.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.machine.kinematics import cable_rates
from dtnd.native.loader import kernel
from dtnd.planning.motion.curve import Curve, norm, piece_at, wall_at
from dtnd.planning.motion.knots import (
    best_split,
    control_point,
    first_knots,
    is_quadratic,
    mismatch,
)
from dtnd.planning.motion.limits import Ints, Limits

# What the fit may add to the limits. Rounding the velocities adds as much again.
_SPEED_MARGIN = 1.01
_ACCELERATION_MARGIN = 1.008
_PEN_SPEED_MARGIN = 1.08  # still within the format's range
_THINNING_SHARE = 2.0  # of the fit's tolerance: a knot whose removal would cost more is kept
_THINNING_GAIN = 0.95  # another pass follows one that left less than this share
_EXACT = 1e-10  # mm a tick


class Spline(NamedTuple):
    """One control point a piece. Move i has the pieces from `bounds[i]` up to `bounds[i + 1]`."""

    controls_mm: NDArray[np.complex128]
    ticks: NDArray[np.int16]
    headrooms: NDArray[np.float32]  # the velocity error that each piece can take at either end
    bounds: Ints


def fit(curve: Curve, limits: Limits) -> Spline:
    room = 2 * len(curve.terms) + curve.stops[-1] // limits.piece_ticks + 64
    while True:
        spline = Spline(
            np.empty(room, np.complex128),
            np.empty(room, np.int16),
            np.empty(room, np.float32),
            np.zeros(len(curve.stops), np.int64),
        )
        if count := _fit(curve, limits, spline, np.empty(room, np.int64), np.empty(room, np.int64)):
            return Spline._make([*(part[: count - 1].copy() for part in spline[:3]), spline.bounds])
        room *= 4


def join(splines: list[Spline]) -> Spline:
    pieces = np.concatenate([[0], *(np.diff(spline.bounds) for spline in splines)])
    columns = [np.concatenate(column) for column in list(zip(*splines, strict=True))[:3]]
    return Spline._make([*columns, np.cumsum(pieces)])


@kernel
def _fit(curve: Curve, limits: Limits, spline: Spline, knots: Ints, waiting: Ints) -> int:
    """Return the number of pieces plus one, or 0 if there is too little room."""
    for move in range(len(curve.stops) - 1):
        pieces = 0
        if curve.stops[move + 1] > curve.stops[move]:
            pieces = _fit_move(curve, move, limits, spline, knots, waiting)
            if pieces == 0:
                return 0
            before = 2 * pieces
            while pieces < _THINNING_GAIN * before:
                before, pieces = pieces, _thin(curve, move, limits, spline, knots, pieces)
        spline.bounds[move + 1] = spline.bounds[move] + pieces
    return int(spline.bounds[-1] + 1)


def _fit_move(
    curve: Curve, move: int, limits: Limits, spline: Spline, knots: Ints, waiting: Ints
) -> int:
    """Check pieces in order. Knots pass from the stack `waiting` to `knots`, and back."""
    base = spline.bounds[move]
    left = first_knots(curve, move, limits, knots) - 1
    if left < 0:
        return 0
    for i in range(left):
        waiting[i] = knots[left - i]
    pieces = j = 0
    while j < pieces or left:
        if base + pieces + left + 2 > len(knots):
            return 0
        if left and pieces < j + 2:
            left -= 1
            start, end = knots[pieces], waiting[left]
            if end - start > limits.piece_ticks:
                end = start + (end - start) // math.ceil((end - start) / limits.piece_ticks)
                left += 1
            _place(curve, move, limits, spline, base + pieces, start, end)
            pieces += 1
            knots[pieces] = end
            continue

        worst, worst_error = -1, _EXACT
        if not _passes(curve, move, limits, spline, base + j, knots[j]):
            for near in range(max(j - 1, 0), min(j + 2, pieces)):
                error = mismatch(curve, limits, knots[near], knots[near + 1])
                if error > worst_error:
                    worst, worst_error = near, error
        if worst < 0:
            j += 1
            continue
        split = best_split(curve, knots[worst], knots[worst + 1], worst_error)
        while pieces > worst:
            waiting[left] = knots[pieces]
            left += 1
            pieces -= 1
        waiting[left] = split
        left += 1
        j = max(worst - 1, 0)
    return pieces


def _thin(curve: Curve, move: int, limits: Limits, spline: Spline, knots: Ints, pieces: int) -> int:
    """Drop each knot that the pieces around it can do without, and return how many are left."""
    base, kept = spline.bounds[move], 0
    for k in range(1, pieces):
        piece, start, end = base + kept, knots[kept], knots[k + 1]
        dropped = (kept > 0 or k + 1 < pieces) and is_quadratic(
            curve, start, knots[k], end, limits, _THINNING_SHARE
        )
        if dropped:
            _place(curve, move, limits, spline, piece, start, end)
            for ahead in range(1, min(3, pieces - k)):
                first, last = knots[k + ahead], knots[k + ahead + 1]
                _place(curve, move, limits, spline, piece + ahead, first, last)
            for near in range(-1 if kept else 0, 2 if k + 1 < pieces else 1):
                begins = end if near == 1 else knots[kept + near]
                dropped = dropped and _passes(curve, move, limits, spline, piece + near, begins)
        if not dropped:
            _place(curve, move, limits, spline, piece, start, knots[k])
            kept += 1
            knots[kept] = knots[k]
    knots[kept + 1] = knots[pieces]
    _place(curve, move, limits, spline, base + kept, knots[kept], knots[kept + 1])
    for j in range(kept + 1):
        spare = _spare_acceleration(curve, move, limits, spline, base + j, knots[j])
        spline.headrooms[base + j] = max(spare, 0.0) * spline.ticks[base + j] / 2
    return kept + 1


def _place(
    curve: Curve, move: int, limits: Limits, spline: Spline, piece: int, start: int, end: int
) -> None:
    if start == curve.stops[move]:
        control = wall_at(curve, limits.geometry, 2 * start)
    elif end == curve.stops[move + 1]:
        control = wall_at(curve, limits.geometry, 2 * end)
    else:
        control = control_point(curve, limits, start, end)
    spline.controls_mm[piece], spline.ticks[piece] = control, end - start


def knot_velocity(spline: Spline, piece: int) -> complex:
    """The velocity at which a piece ends and the next begins."""
    span = (float(spline.ticks[piece]) + float(spline.ticks[piece + 1])) / 2
    return complex((spline.controls_mm[piece + 1] - spline.controls_mm[piece]) * (1 / span))


def _motion(
    curve: Curve, move: int, spline: Spline, piece: int, start: int
) -> tuple[complex, complex, complex]:
    """A piece's first place, first velocity and acceleration."""
    ticks = float(spline.ticks[piece])
    entry = knot_velocity(spline, piece - 1) if start > curve.stops[move] else 0j
    leaving = knot_velocity(spline, piece) if start + ticks < curve.stops[move + 1] else 0j
    return spline.controls_mm[piece] - entry * (ticks / 2), entry, (leaving - entry) * (1 / ticks)


def _spare_acceleration(
    curve: Curve, move: int, limits: Limits, spline: Spline, piece: int, start: int
) -> float:
    """What a piece leaves of the cables' limit. Negative if it breaks any limit."""
    ticks = float(spline.ticks[piece])
    origin, entry, acceleration = _motion(curve, move, spline, piece, start)
    if max(norm(entry), norm(entry + acceleration * ticks)) > _PEN_SPEED_MARGIN * limits.pen_speed:
        return -1.0
    peak_speed = peak_acceleration = 0.0
    for t in (0.0, ticks / 2, ticks):
        place, velocity = origin + t * (entry + acceleration * (t / 2)), entry + acceleration * t
        for anchor_x in (limits.geometry.left_x_mm, limits.geometry.right_x_mm):
            cable = place - complex(anchor_x, limits.geometry.anchor_y_mm)
            rate, change = cable_rates(cable, velocity, acceleration)
            peak_speed = max(peak_speed, abs(rate))
            peak_acceleration = max(peak_acceleration, abs(change))
    if peak_speed > _SPEED_MARGIN * limits.speed:
        return -1.0
    return _ACCELERATION_MARGIN * limits.acceleration - peak_acceleration


def _passes(
    curve: Curve, move: int, limits: Limits, spline: Spline, piece: int, start: int
) -> bool:
    if curve.in_cable_space and _spare_acceleration(curve, move, limits, spline, piece, start) < 0:
        return False
    ticks = float(spline.ticks[piece])
    origin, entry, acceleration = _motion(curve, move, spline, piece, start)
    allowed_mm = limits.fit_mm
    if curve.in_cable_space and move % 2 == 0:
        area, end = limits.area, origin + ticks * (entry + acceleration * (ticks / 2))
        room_mm = limits.travel_mm
        for place in (origin, spline.controls_mm[piece], end):
            room_mm = min(room_mm, place.real - area.left_mm, area.right_mm - place.real)
            room_mm = min(room_mm, place.imag - area.bottom_mm, area.top_mm - place.imag)
        allowed_mm = max(allowed_mm, room_mm)
    # Between the curve's breaks the error is nearly a parabola, so few samples find its peak.
    tick, interval = 0, max(1, int(ticks / 4))
    while tick < ticks:
        to_break = curve.breaks[piece_at(curve, start + tick + 1) + 1] - start
        tick = min(tick + interval, max(tick + 1, int(to_break)), int(ticks))
        place = origin + tick * (entry + acceleration * (tick / 2))
        if norm(place - wall_at(curve, limits.geometry, 2 * (start + tick))) > allowed_mm:
            return False
    return True
