"""Strokes and the travel between them, as one polyline in cable space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.geometry import Area
from dtnd.machine.kinematics import cosine_between
from dtnd.planning.motion.limits import Floats, Ints, Limits
from dtnd.settings import Settings

GRAVITY_MM_S2 = 9807.0
# Shares of a cable's pull at rest that motion may take away.
_SLACK_BY_ACCELERATION = 0.7
_SLACK_BY_SWING = 0.2
_BOW_SHARE = 0.04  # of the shape's tolerance, for lines that are straight in the other space


class Track(NamedTuple):
    """Move i runs from point `bounds[i]` to point `bounds[i + 1]`. Even moves are travel."""

    cables_mm: Floats  # shape (points, 2)
    bounds: Ints


class LocalLimits(NamedTuple):
    """The limits at each point of a track, which depend on its place on the wall."""

    cosines: Floats  # of the angle between the cables
    tolerances_mm: Floats
    accelerations: Floats  # of each cable
    pen_speeds: Floats


def trace(points_mm: Floats, bounds: Ints, settings: Settings, limits: Limits) -> Track:
    """Fill in a polyline on the wall until its edges are as good as straight in both spaces.

    Strokes stay straight on the wall. Travel is straight in cable space, which is quickest,
    and follows the safe area's edge where that line would leave it.
    """
    geometry, mapping = limits.geometry, settings.mapping
    points_mm = _clip(points_mm, settings.safe_area.inset(1.5 * limits.margin_mm))
    cables_mm = np.column_stack(geometry.lengths(*mapping.to_ideal(*points_mm.T)))

    # A line of length L bows by up to L² / (8 l sin) in the other space.
    sines = np.sqrt(1 - cosine_between(geometry, *cables_mm.T) ** 2)
    radii_mm = np.minimum(geometry.anchor_y_mm - points_mm[:, 1], cables_mm.min(axis=1) * sines)
    spacings_mm = np.sqrt(
        8 * _BOW_SHARE * limits.shape_mm * np.minimum(radii_mm[1:], radii_mm[:-1])
    )
    lengths_mm = np.hypot(*np.diff(points_mm, axis=0).T)
    parts = (lengths_mm / spacings_mm).astype(np.int64) + 1
    firsts = np.append(0, np.cumsum(parts))

    steps = np.arange(firsts[-1] + 1)
    filled = _interpolate(steps, firsts, points_mm)
    is_stroke = np.append(np.repeat(~is_travel(bounds), parts), False)
    is_stroke[firsts] = False  # those are mapped already
    filled[is_stroke] = np.column_stack(mapping.to_ideal(*filled[is_stroke].T))
    travel = np.flatnonzero(np.repeat(is_travel(bounds), parts))
    straight = np.column_stack(geometry.position(*_interpolate(travel, firsts, cables_mm).T))
    filled[travel] = _kept_inside(straight, settings, limits)
    filled_mm = np.column_stack(geometry.lengths(*filled.T))
    filled_mm[firsts] = cables_mm
    return Track(filled_mm, firsts[bounds])


def is_travel(bounds: Ints) -> NDArray[np.bool_]:
    """For each edge of the moves between these bounds."""
    return np.repeat(np.arange(len(bounds) - 1) % 2 == 0, np.diff(bounds))


def _kept_inside(ideal_mm: Floats, settings: Settings, limits: Limits) -> Floats:
    """Move points of travel into the safe area, with room for backlash compensation."""
    mapping, backlash_mm = settings.mapping, settings.machine.backlash_mm
    area = settings.safe_area.inset(
        1.5 * limits.margin_mm + backlash_mm * settings.limits.max_rounding_steps
    )
    if mapping.is_identity:
        return _clip(ideal_mm, area)
    # Later stages know only the rectangle round the mapped area, so leave room for them to stray.
    area = area.inset(2 * limits.travel_mm)
    inner = area.inset(mapping.largest_shift_mm(area) + 1)
    near = ((ideal_mm < inner[:2]) | (ideal_mm > inner[2:])).any(axis=1)
    wall_mm = _clip(np.column_stack(mapping.to_wall(*ideal_mm[near].T)), area)
    ideal_mm[near] = np.column_stack(mapping.to_ideal(*wall_mm.T))
    return ideal_mm


def local_limits(track: Track, limits: Limits) -> LocalLimits:
    """Find the tolerance, and the limits that keep both cables taut, along a track."""
    x_mm, y_mm = limits.geometry.position(*track.cables_mm.T)
    cosines = cosine_between(limits.geometry, *track.cables_mm.T)
    crossing = 1 - abs(cosines)

    # Cables that accelerate at a change their pull by up to a / crossing, for each unit of mass.
    pull = np.minimum(*limits.geometry.tensions(x_mm, y_mm)) * GRAVITY_MM_S2 * limits.tick_s**2
    pull = np.maximum(pull, 1e-12)
    smooth = 8 * limits.smoothing_mm * np.sqrt(crossing / 2)
    accelerations = np.minimum(_SLACK_BY_ACCELERATION * pull * crossing, smooth)
    # Swinging about one anchor takes up to cos / sin² * speed² / length from the other cable.
    swing = _SLACK_BY_SWING * pull * (1 - cosines**2) / np.maximum(abs(cosines), 1e-3)
    pen_speeds = np.sqrt(swing * np.minimum(*track.cables_mm.T))

    tolerances_mm = np.full(len(x_mm), limits.shape_mm)
    tolerances_mm[:-1][is_travel(track.bounds)] = max(limits.travel_mm, limits.shape_mm)
    tolerances_mm[track.bounds] = limits.shape_mm
    area = limits.area
    room_mm = np.minimum(
        np.minimum(x_mm - area.left_mm, area.right_mm - x_mm),
        np.minimum(y_mm - area.bottom_mm, area.top_mm - y_mm),
    )
    room_mm = np.maximum(room_mm - 1.2 * limits.margin_mm, 0.3 * limits.margin_mm)
    return LocalLimits(
        cosines,
        np.minimum(tolerances_mm, room_mm),
        np.minimum(accelerations, limits.acceleration),
        np.minimum(pen_speeds, limits.pen_speed),
    )


def _clip(points_mm: Floats, area: Area) -> Floats:
    return np.clip(points_mm, np.minimum(area[:2], 0), np.maximum(area[2:], 0))


def _interpolate(steps: Ints, firsts: Ints, points: Floats) -> Floats:
    return np.column_stack([np.interp(steps, firsts, column) for column in points.T])
