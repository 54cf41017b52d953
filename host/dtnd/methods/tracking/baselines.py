"""What the DTND tracker is compared with. Both add a disturbance to the rates that they command."""

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.geometry import Geometry
from dtnd.methods.checks import require_positive
from dtnd.methods.tracking import Tracking, checked_disturbance, reachable_targets


def track_exactly(
    targets_mm: ArrayLike,
    geometry: Geometry,
    tick_s: float,
    disturbance_mm_s: ArrayLike | None = None,
) -> Tracking:
    """Command the rates that reach each target's exact inverse kinematics in one tick."""
    targets = reachable_targets(targets_mm, geometry)
    require_positive(tick_s=tick_s)
    lengths = np.column_stack(geometry.lengths(*targets.T))
    disturbances = checked_disturbance("disturbance_mm_s", disturbance_mm_s, len(targets))
    lengths[1:] += tick_s * disturbances[1:]
    return Tracking.from_lengths(lengths, targets, geometry)


def track_id_dtrnn(
    targets_mm: ArrayLike,
    geometry: Geometry,
    tick_s: float,
    decay: float,
    disturbance_mm_s: ArrayLike | None = None,
) -> Tracking:
    """A reconstruction of ID-DTRNN: ask, through J, that each error be `decay` times the last."""
    targets = reachable_targets(targets_mm, geometry)
    require_positive(tick_s=tick_s)
    if not -1 < decay < 1:
        raise DtndError(f"decay must lie between -1 and 1, but is {decay}.")
    pushes = tick_s * checked_disturbance("disturbance_mm_s", disturbance_mm_s, len(targets))
    x, y = last_x, last_y = targets[0].tolist()
    left, right = geometry.lengths(x, y)
    left_x, right_x, anchor_y = geometry
    lengths = [left, right]
    columns = np.hstack([targets, pushes])[1:].T.tolist()
    for next_x, next_y, left_push, right_push in zip(*columns, strict=True):
        move_x, move_y = next_x - x - decay * (last_x - x), next_y - y - decay * (last_y - y)
        left += ((x - left_x) * move_x + (y - anchor_y) * move_y) / left + left_push
        right += ((x - right_x) * move_x + (y - anchor_y) * move_y) / right + right_push
        x, y = geometry.position(left, right)
        last_x, last_y = next_x, next_y
        lengths += left, right
    return Tracking.from_lengths(np.reshape(lengths, (-1, 2)), targets, geometry)
