"""Where a timed curve wants the knots of its spline."""

import math

from dtnd.planning.motion.curve import Curve, norm, piece_at, value_at, wall_at
from dtnd.planning.motion.limits import Ints, Limits

_MERGE_SHARE = 0.9  # of the fit's tolerance
_MERGE_SPEED_SHARE = 0.004  # short pieces would miss the speed limit first


def first_knots(curve: Curve, move: int, limits: Limits, knots: Ints) -> int:
    """Guess a move's knots: its breaks, less those that one quadratic can pass over.

    Return how many there are, or 0 if they do not fit.
    """
    start, stop = curve.stops[move], curve.stops[move + 1]
    knots[0], count = start, 1
    i = piece_at(curve, start + 0.5) + 1
    while i < len(curve.terms) and curve.breaks[i] < stop - 1.5:
        if count + 2 > len(knots):
            return 0
        time, last = curve.breaks[i], knots[count - 1]
        # The harder acceleration gets the tick in which the break falls, and so is spread thinner.
        harder_next = norm(_half_acceleration(curve, i)) > norm(_half_acceleration(curve, i - 1))
        knot = math.floor(time + (0.25 if harder_next else 0.75))
        if knot > last + 1 and not is_quadratic(
            curve, last, time, curve.breaks[i + 1], limits, _MERGE_SHARE
        ):
            knots[count] = knot
            count += 1
        i += 1
    if count == 1:
        knots[count] = (start + stop) // 2
        count += 1
    knots[count] = stop
    return count + 1


def is_quadratic(
    curve: Curve, start: float, inside: float, end: float, limits: Limits, share: float
) -> bool:
    """A quick guess at whether one piece can span this time, within a share of the tolerance."""
    origin, middle = value_at(curve, start), value_at(curve, (start + end) / 2)
    chord = value_at(curve, end) - origin
    bulge = 4 * (middle - origin) - 2 * chord
    ticks = end - start
    allowed_mm = share * limits.fit_mm
    if curve.in_cable_space:
        allowed_mm = min(allowed_mm, share * _MERGE_SPEED_SHARE * limits.speed * ticks)
    for part in ((inside - start) / ticks, 0.2, 0.8):
        guess = origin + part * (chord + (1 - part) * bulge)
        if norm(value_at(curve, start + part * ticks) - guess) > allowed_mm:
            return False
    return ticks <= limits.piece_ticks


def control_point(curve: Curve, limits: Limits, start: int, end: int) -> complex:
    """That of the quadratic through the curve at the start, middle and end of a piece."""
    first = wall_at(curve, limits.geometry, 2 * start)
    middle = wall_at(curve, limits.geometry, start + end)
    return 2 * middle - 0.5 * (first + wall_at(curve, limits.geometry, 2 * end))


def mismatch(curve: Curve, limits: Limits, start: int, end: int) -> float:
    """How far the curve's velocity is from that quadratic's, at the worse end of the piece."""
    if end - start < 2:
        return 0.0
    control = control_point(curve, limits, start, end)
    first = wall_at(curve, limits.geometry, 2 * start)
    last = wall_at(curve, limits.geometry, 2 * end)
    part = 0.5 / (end - start)
    worst = 0.0
    for near, far, half_ticks in ((first, last, 2 * start + 1), (last, first, 2 * end - 1)):
        guess = (1 - part) ** 2 * near + 2 * part * (1 - part) * control + part**2 * far
        worst = max(worst, 2 * norm(wall_at(curve, limits.geometry, half_ticks) - guess))
    return worst


def best_split(curve: Curve, start: int, end: int, velocity_error: float) -> int:
    """A new knot inside a piece: at the break that explains its error, or else halfway."""
    split, best = (start + end) // 2, velocity_error / 4
    i = piece_at(curve, start - 0.5) + 1
    while curve.in_cable_space and i < len(curve.terms) and curve.breaks[i] < end + 0.5:
        time = curve.breaks[i]
        jump = 2 * norm(_half_acceleration(curve, i) - _half_acceleration(curve, i - 1))
        lasting = min(time - curve.breaks[i - 1], curve.breaks[i + 1] - time)
        effect = jump * min(time - start + 0.5, end + 0.5 - time, 2 * lasting + 0.5)
        if effect > best:
            split, best = min(max(math.floor(time + 0.5), start + 1), end - 1), effect
        i += 1
    return split


def _half_acceleration(curve: Curve, i: int) -> complex:
    return complex(curve.terms[i, 2, 0], curve.terms[i, 2, 1])
