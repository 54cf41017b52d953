"""The spline through timed samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtnd.drawing.model import TimedPath
from dtnd.planning.motion.limits import Floats

_OVERSHOOT_SHARE = 0.5  # of the longest step nearby; a circle of four samples bows by 0.2
_HARMLESS_OVERSHOOT_MM = 0.2
_LONG_WAIT = 3  # times the interval before or after
_MAX_FILLED_POINTS = 1_000_000
_FILL = 16
_ROUNDINGS_MM = (0.1, 0.01, 0.001)


def spline_through(timed: TimedPath, time_unit_s: float) -> Any:
    """A not-a-knot cubic spline, with time counted from the first sample.

    Where the pen waits between two far-apart times, such a spline swings out and draws a line
    that the file does not have. Those pieces take the slopes of a monotone spline instead.
    """
    from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator

    times, points_mm = (timed.times_s - timed.times_s[0]) / time_unit_s, timed.points_mm
    cubic = CubicSpline(times, points_mm)
    waits = np.pad(np.diff(times), 1, "edge")
    is_long = waits[1:-1] > _LONG_WAIT * np.minimum(waits[:-2], waits[2:])
    at = np.flatnonzero(is_long & timed.pen_down[: len(is_long)])
    around_mm = points_mm[np.clip(at[:, None] + np.arange(-1, 3), 0, len(times) - 1)]
    nearby_mm = np.linalg.norm(np.diff(around_mm, axis=1), axis=2).max(axis=1)
    overshoots = np.zeros_like(is_long)
    for share in (0.25, 0.75):
        straight_mm = (1 - share) * points_mm[at] + share * points_mm[at + 1]
        bows_mm = np.hypot(*(cubic(times[at] + share * waits[at + 1]) - straight_mm).T)
        overshoots[at] |= bows_mm > _OVERSHOOT_SHARE * nearby_mm + _HARMLESS_OVERSHOOT_MM
    if not overshoots.any():
        return cubic
    is_monotone = (np.append(overshoots, False) | np.append(False, overshoots))[:, None]
    slopes = np.where(is_monotone, PchipInterpolator(times, points_mm)(times, 1), cubic(times, 1))
    return CubicHermiteSpline(times, points_mm, slopes)


def unrounded(timed: TimedPath, tolerance_mm: float) -> TimedPath | None:
    """Samples with few decimals, moved by less than their rounding onto a smooth curve.

    A hundredth of a millimetre of jitter in a millisecond would pass for violent motion.
    """
    from scipy.interpolate import make_lsq_spline

    times_s, points_mm = timed.times_s, timed.points_mm
    offsets_mm = points_mm - points_mm[0]
    steps_mm = (
        step_mm
        for step_mm in _ROUNDINGS_MM
        if np.allclose(offsets_mm / step_mm, np.round(offsets_mm / step_mm), rtol=0, atol=1e-4)
    )
    most_mm, smooth, apart = min(next(steps_mm, 0.0), tolerance_mm / 2), None, 4
    while most_mm and 2 * apart < len(times_s):
        knots = np.concatenate((times_s[[0] * 4], times_s[apart:-apart:apart], times_s[[-1] * 4]))
        fitted_mm = make_lsq_spline(times_s, points_mm, knots)(times_s)
        miss_mm = abs(fitted_mm - points_mm).max()
        if miss_mm <= most_mm:
            smooth = replace(timed, points_mm=fitted_mm)
        elif miss_mm > 4 * most_mm:
            break
        apart *= 2
    return smooth


def filled_in(timed: TimedPath) -> tuple[Floats, int]:
    """Points along the spline, and how many of them there are for each sample."""
    count = len(timed.times_s)
    fill = min(_FILL, _MAX_FILLED_POINTS // count)
    if fill < 2:
        return timed.points_mm, 1
    cubic = spline_through(timed, 1.0)
    return cubic(np.interp(np.arange((count - 1) * fill + 1) / fill, range(count), cubic.x)), fill
