"""A plotter's limits on cable rate, cable length, workspace and tension, as limits of its QP."""

import math
from dataclasses import dataclass

import numpy as np

from dtnd.geometry import Area, Geometry
from dtnd.methods.checks import Array, InfeasibleError, checked, require_ordered, require_positive
from dtnd.methods.qp import Limits

# Where one tick can take the two cables, in units of their longest move: the centre comes first.
_REACH = np.array([(left, right) for left in (0, 1, -1) for right in (0, 1, -1)], dtype=np.float64)
_SLOPES = np.linalg.pinv(_REACH)
_QUANTITIES = ("left length", "right length", "x", "y", "left tension", "right tension")


@dataclass(frozen=True)
class PlotterLimits:
    """What the tracker keeps to, wherever the target goes. Tension is at rest, in gondolas."""

    cable_rate_mm_s: float
    length_mm: tuple[float, float] = (-math.inf, math.inf)
    area: Area | None = None
    tension: tuple[float, float] = (-math.inf, math.inf)


class RateLimiter:
    """Turns limits on the pose into limits on the next tick's cable rates."""

    def __init__(
        self, limits: PlotterLimits, geometry: Geometry, tick_s: float, start_lengths_mm: Array
    ) -> None:
        require_positive(cable_rate_mm_s=limits.cable_rate_mm_s)
        length = checked("length_mm", limits.length_mm, 2, allow_infinite=True)
        tension = checked("tension", limits.tension, 2, allow_infinite=True)
        area = limits.area or Area(-math.inf, -math.inf, math.inf, math.inf)
        x_range, y_range = checked("area", area, 4, allow_infinite=True).reshape(2, 2).T
        ranges = np.array([length, length, x_range, y_range, tension, tension])
        self._geometry, self._rate = geometry, limits.cable_rate_mm_s
        self._moves_mm = _REACH * limits.cable_rate_mm_s * tick_s
        start = self._quantities(start_lengths_mm)[:, 0]
        for name, value, (lower, upper) in zip(_QUANTITIES, start, ranges, strict=True):
            require_ordered(f"the limits of the {name}", lower, upper)
            if value < lower - 1e-9 or value > upper + 1e-9:
                raise InfeasibleError(
                    f"At the first target the {name} is {value:g}, outside its limits of "
                    f"{lower:g} to {upper:g}. Start within them."
                )
        self._is_limited = np.isfinite(ranges).any(axis=1)
        self._lower, self._upper = ranges[self._is_limited].T

    def _quantities(self, lengths_mm: Array) -> Array:
        """Every limited quantity (rows) at every point of the reach (columns)."""
        left, right = (lengths_mm + self._moves_mm).T
        x, y = self._geometry.position(left, right)
        with np.errstate(divide="ignore", invalid="ignore"):  # tension on the anchors' line
            return np.array([left, right, x, y, *self._geometry.tensions(x, y)])

    def at(self, lengths_mm: Array) -> Limits:
        """The limits for a tick that starts from these lengths."""
        if not len(self._lower):
            return Limits(-self._rate, self._rate)
        values = self._quantities(lengths_mm)[self._is_limited]
        now = values[:, 0]
        changes = values - now[:, None]
        slopes = changes @ _SLOPES.T
        # The QP's limits are straight and the true ones curve: stay clear by twice the gap.
        margin = 2 * np.abs(changes - slopes @ _REACH.T).max(axis=1)
        return Limits(
            np.concatenate([(-1, -1), self._lower + margin - now]) * self._rate,
            np.concatenate([(1, 1), self._upper - margin - now]) * self._rate,
            np.concatenate([np.eye(2), slopes]),
        )
