"""What a pen-up move costs, in millimetres of cable at full speed.

The motors run at once, so a move takes as long as the cable that changes more. The straight
distance is added: of two orders that take about as long, it picks the shorter.
"""

import math
from typing import NamedTuple

import numpy as np

from dtnd.drawing.strokes import Floats
from dtnd.geometry import Geometry
from dtnd.machine.kinematics import lengths
from dtnd.settings import Settings

# The columns of a site, which is a place where the pen may land or lift. The shares, 1 or 0,
# say which parts of the cost count for a move to it.
X_MM, Y_MM, LEFT_MM, RIGHT_MM, TIME_SHARE, DISTANCE_SHARE = range(6)
# Of the tolerance. It covers coordinates rounded to a tenth of a pixel. The middle of a bridge is
# half this far from any ink along the line, and the motion strays only across it.
_GAP_SHARE = 0.75


class Costs(NamedTuple):
    """The machine, as far as the order depends on it."""

    geometry: Geometry
    gap_mm: float  # the pen stays down across a gap of this size
    lift_mm: float  # what the cables could have moved during one lift
    corner_mm: float  # and during one stop at a corner

    @classmethod
    def of(cls, settings: Settings) -> "Costs":
        speed_mm_s = settings.cable_speed_mm_s
        corner_mm = speed_mm_s**2 / settings.cable_acceleration_mm_s2
        lift_mm = speed_mm_s * settings.pen.travel_ms / 1000 + corner_mm
        gap_mm = settings.limits.tolerance_mm * _GAP_SHARE
        return cls(Geometry(*map(float, settings.geometry)), gap_mm, lift_mm, corner_mm)


def sites_at(points_mm: Floats, costs: Costs) -> Floats:
    shares = np.ones((len(points_mm), 2))
    return np.column_stack((points_mm, *costs.geometry.lengths(*points_mm.T), shares))


def move_site(sites: Floats, site: int, x_mm: float, y_mm: float, costs: Costs) -> None:
    sites[site, X_MM], sites[site, Y_MM] = x_mm, y_mm
    sites[site, LEFT_MM], sites[site, RIGHT_MM] = lengths(costs.geometry, x_mm, y_mm)


def travel_cost(sites: Floats, one: int, other: int, costs: Costs) -> float:
    across, up = sites[one, X_MM] - sites[other, X_MM], sites[one, Y_MM] - sites[other, Y_MM]
    distance_mm = math.sqrt(across * across + up * up)  # several times as fast as math.hypot
    cable_mm = max(
        abs(sites[one, LEFT_MM] - sites[other, LEFT_MM]),
        abs(sites[one, RIGHT_MM] - sites[other, RIGHT_MM]),
    )
    lift_mm = costs.lift_mm if distance_mm > costs.gap_mm else 0.0
    cost = (cable_mm + lift_mm) * sites[one, TIME_SHARE] * sites[other, TIME_SHARE]
    cost += distance_mm * sites[one, DISTANCE_SHARE] * sites[other, DISTANCE_SHARE]
    return float(cost)
