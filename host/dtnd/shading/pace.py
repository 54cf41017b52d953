"""What drawing costs in time, near one place on the wall."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.geometry import MIN_DROP_MM
from dtnd.settings import Settings
from dtnd.shading.raster import Floats

Complex = NDArray[np.complex128]

_CUT_SHARE = 0.45  # of the tolerance
_HOP_S = 0.1  # the way to the next stroke, beyond what the servo's time covers


class Pace(NamedTuple):
    """Each cable's seconds for one cell along u and along v. The slower cable sets the time."""

    left_u_s: float
    left_v_s: float
    right_u_s: float
    right_v_s: float
    stop_s: float  # lost by coming to rest and starting again
    lift_s: float  # lost by ending one stroke and starting another
    corner_cut: float  # the cells by which the planner rounds a corner, to keep its speed

    @classmethod
    def of(cls, settings: Settings, place_mm: Floats, axes_mm: Floats) -> "Pace":
        """`axes_mm` has the wall's step for one cell of u, then of v."""
        speed_mm_s = settings.cable_speed_mm_s
        left, right = (
            (axes_mm @ (cable.real, cable.imag) / abs(cable) / speed_mm_s).tolist()
            for cable in _cables(settings, place_mm)
        )
        stop_s = speed_mm_s / settings.cable_acceleration_mm_s2
        lift_s = settings.pen.travel_ms / 1000 + stop_s + _HOP_S
        cut_mm = _CUT_SHARE * settings.limits.tolerance_mm
        return cls(
            left[0], left[1], right[0], right[1], stop_s, lift_s, cut_mm / settings.pen.width_mm
        )


def move_s(pace: Pace, along_u: float, along_v: float) -> float:
    left_s = pace.left_u_s * along_u + pace.left_v_s * along_v
    return max(abs(left_s), abs(pace.right_u_s * along_u + pace.right_v_s * along_v))


def fast_angle(settings: Settings, places_mm: Floats) -> Floats:
    """The direction in which one cable winds in as fast as the other pays out, in radians."""
    left, right = _cables(settings, places_mm)
    return np.asarray(np.angle(left / abs(left) - right / abs(right)))


def fast_curvature(settings: Settings, places_mm: Floats) -> Floats:
    """How that direction turns, in radians a millimetre: it follows an ellipse."""
    left, right = _cables(settings, places_mm)
    half_cosine = abs(left / abs(left) + right / abs(right)) / 2
    return np.asarray((1 / abs(left) + 1 / abs(right)) * half_cosine / 2)


def _cables(settings: Settings, places_mm: Floats) -> tuple[Complex, Complex]:
    """Each cable from its anchor, as x + iy. A place too high to reach is taken to be lower."""
    left_x_mm, right_x_mm, anchor_y_mm = settings.geometry
    place = places_mm[..., 0] + 1j * np.minimum(places_mm[..., 1] - anchor_y_mm, -MIN_DROP_MM)
    return place - left_x_mm, place - right_x_mm
