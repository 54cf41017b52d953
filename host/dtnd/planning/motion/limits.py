"""The settings as the planner's kernels need them: in millimetres and ticks."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.geometry import Area, Geometry
from dtnd.pathfile import Q16
from dtnd.settings import Settings
from dtnd_firmware.path_header import MAX_VELOCITY_SHIFT
from dtnd_firmware.sampler import MAX_VELOCITY

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

WINDOW_S = 0.01  # rates are measured over this time
MAX_PEN_SPEED = 0.45  # the format holds 0.5 mm a tick on each axis
MAX_PIECE_TICKS = 4095

# Shares of the tolerance.
_SHAPE_SHARE = 0.66  # straightened edges and blended corners
_FIT_SHARE = 0.17  # the spline with knots at whole ticks
_DRIFT_SHARE = 0.05  # whole-number velocities
# Smoothing over a tick, and as much again for the chords between samples, come out of the shape's
# share. Only long ticks need this much.
_SMOOTHING_SHARE = 0.15
_BACKLASH_SHARE = 0.45  # of each of these, since play lets both cables keep their worst error
_TRAVEL_MM = 0.5
# Rounding velocities may cost this share of the acceleration limit, and 30% before speed yields.
_ROUNDING_SHARE = 0.006
_MAX_ROUNDING_SHARE = 0.3


class Limits(NamedTuple):
    """Speeds are in mm a tick and accelerations in mm a tick²."""

    geometry: Geometry
    area: Area  # on the ideal machine
    tick_s: float
    speed: float  # of each cable
    acceleration: float
    pen_speed: float
    draw_speed: float  # of the pen, while it is down
    shape_mm: float
    smoothing_mm: float
    fit_mm: float
    drift_mm: float
    travel_mm: float  # how far travel may stray, where that is more than a stroke may
    free_velocity: float  # an error at a knot that is harmless even at full acceleration
    piece_ticks: int  # the longest piece

    @property
    def margin_mm(self) -> float:
        """How far samples can lie from the timed curve."""
        return self.smoothing_mm + self.fit_mm + self.drift_mm

    @property
    def end_mm(self) -> float:
        """How far from a stroke's end the pen may land or lift."""
        return self.shape_mm + self.fit_mm


def limits_of(settings: Settings, derating: float = 1.0) -> Limits:
    """Share out the tolerance, and leave room in the limits for the format's rounding."""
    tick_s, rounding = settings.tick_s, settings.limits.max_rounding_steps
    window = window_ticks(settings)
    speed = settings.cable_speed_mm_s * tick_s * derating
    acceleration = settings.cable_acceleration_mm_s2 * tick_s**2 * derating
    # A ramp of under two ticks would make the tracker overshoot towards its clamp.
    acceleration = min(acceleration, speed / 2, MAX_PEN_SPEED / (2 * rounding))
    tolerance_mm = settings.limits.tolerance_mm
    if settings.machine.backlash_mm:
        tolerance_mm *= _BACKLASH_SHARE

    # In the safe area, the pen moves at most 2 * rounding times as fast as the faster cable.
    coarsest_unit = _MAX_ROUNDING_SHARE * acceleration * window / 2
    pen_speed = min(MAX_PEN_SPEED, 2 * rounding * speed, coarsest_unit * MAX_VELOCITY / 2)
    unit = velocity_unit(velocity_shift(pen_speed))
    free_velocity = max(unit, _ROUNDING_SHARE * acceleration * window / 2)
    noise = 2 * free_velocity / window + 3 / Q16 / window**2
    acceleration -= max(0.0, noise - 2 * _ROUNDING_SHARE * acceleration)

    drift_mm = _DRIFT_SHARE * tolerance_mm
    smoothing_mm = min(_SMOOTHING_SHARE * tolerance_mm, 2 * rounding * acceleration / 8)
    # Rounding a piece's velocity moves its end, and rounding its acceleration, its velocity.
    piece_ticks = min(2 * drift_mm / unit, free_velocity * 2**30, math.sqrt(drift_mm * 2**30))
    return Limits(
        geometry=Geometry(*map(float, settings.geometry)),
        area=Area(*map(float, settings.ideal_area)),
        tick_s=tick_s,
        speed=speed,
        acceleration=acceleration,
        pen_speed=pen_speed,
        draw_speed=(settings.limits.draw_speed_mm_s or math.inf) * tick_s,
        shape_mm=_SHAPE_SHARE * tolerance_mm - 2 * smoothing_mm,
        smoothing_mm=smoothing_mm,
        fit_mm=_FIT_SHARE * tolerance_mm,
        drift_mm=drift_mm,
        # With play in the gears, where travel turns decides where the next stroke starts.
        travel_mm=0.0 if settings.machine.backlash_mm else _TRAVEL_MM,
        free_velocity=free_velocity,
        piece_ticks=int(min(max(piece_ticks, 16), MAX_PIECE_TICKS)),
    )


def window_ticks(settings: Settings) -> int:
    return max(1, round(WINDOW_S / settings.tick_s))


def velocity_shift(axis_speed: float) -> int:
    """The finest scale of velocities that holds this speed."""
    needed = math.log2(max(1.0, 1.01 * axis_speed * 2**30 / MAX_VELOCITY))
    return min(math.ceil(needed), MAX_VELOCITY_SHIFT)


def velocity_unit(shift: int) -> float:
    return 2.0 ** (shift - 30)
