"""The two-cable machine: kinematics, tension, resolution and the safe area.

Home is (0, 0), y is up and lengths are millimetres. Every method takes floats or NumPy arrays.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from dtnd.machine import kinematics
from dtnd.machine.kinematics import Values

MAX_SIZE_MM = 4000.0  # the fixed-point tracker's range, across and below the anchors
MIN_DROP_MM = 40.0
A4_MM = (297.0, 210.0)


class Area(NamedTuple):
    """An upright rectangle on the wall."""

    left_mm: float
    bottom_mm: float
    right_mm: float
    top_mm: float

    @classmethod
    def around(cls, centre_mm: tuple[float, float], size_mm: tuple[float, float]) -> "Area":
        (x_mm, y_mm), (width_mm, height_mm) = centre_mm, size_mm
        left_mm, bottom_mm = x_mm - width_mm / 2, y_mm - height_mm / 2
        return cls(left_mm, bottom_mm, left_mm + width_mm, bottom_mm + height_mm)

    @property
    def centre_mm(self) -> tuple[float, float]:
        return self.left_mm + self.width_mm / 2, self.bottom_mm + self.height_mm / 2

    @property
    def width_mm(self) -> float:
        return self.right_mm - self.left_mm

    @property
    def height_mm(self) -> float:
        return self.top_mm - self.bottom_mm

    def inset(self, margin_mm: float) -> "Area":
        left, bottom, right, top = self
        return Area(left + margin_mm, bottom + margin_mm, right - margin_mm, top - margin_mm)

    def outline(self, points_a_side: int) -> list[tuple[float, float]]:
        """Evenly spaced points round the edge, with the corners among them."""
        left, bottom, right, top = self
        points = []
        for index in range(points_a_side):
            across, up = (side * index / points_a_side for side in (right - left, top - bottom))
            points += [(left + across, bottom), (right, bottom + up)]
            points += [(right - across, top), (left, top - up)]
        return points

    def holds(self, other: "Area") -> bool:
        return (
            self.left_mm <= other.left_mm
            and self.bottom_mm <= other.bottom_mm
            and other.right_mm <= self.right_mm
            and other.top_mm <= self.top_mm
        )


class Geometry(NamedTuple):
    """The two anchors, which are level with each other."""

    left_x_mm: float
    right_x_mm: float
    anchor_y_mm: float

    @classmethod
    def around_home(cls, span_mm: float, drop_mm: float, offset_mm: float) -> "Geometry":
        """The anchors, for a home that lies this far below them and right of their middle."""
        half = span_mm / 2
        return cls(-half - offset_mm, half - offset_mm, drop_mm)

    @classmethod
    def from_header(cls, header: dict[str, int]) -> "Geometry":
        """The anchors that a path file or a log records."""
        left, span, y = (header[f"{name}_q16"] / 2**16 for name in ("anchor_x", "span", "anchor_y"))
        return cls(left, left + span, y)

    @property
    def span_mm(self) -> float:
        return self.right_x_mm - self.left_x_mm

    def lengths(self, x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
        return kinematics.lengths(self, x_mm, y_mm)

    def position(self, left_mm: Values, right_mm: Values) -> tuple[Values, Values]:
        return kinematics.position(self, left_mm, right_mm)

    def tensions(self, x_mm: Values, y_mm: Values, *load_g: Values) -> tuple[Values, Values]:
        return kinematics.tensions(self, x_mm, y_mm, *load_g)

    def rounding_steps(self, x_mm: Values, y_mm: Values) -> Values:
        """How far rounding both cables to whole steps can move the pen, in steps."""
        cosine = kinematics.cosine_between(self, *self.lengths(x_mm, y_mm))
        return (2 * (1 - abs(cosine))) ** -0.5

    def safe_area(
        self,
        min_tension: float,
        max_tension: float,
        max_rounding_steps: float,
        *,
        lowest_mm: float = -math.inf,
        shortest_cord_mm: float = 0.0,
        longest_cord_mm: float = math.inf,
    ) -> Area:
        """The rectangle in which both cables stay taut, neither is overloaded and steps are fine.

        Resolution or `lowest_mm` sets its bottom, slack in the far cable its sides, and load its
        top. Cords that are too short for that raise its bottom and narrow it.
        """
        middle = (self.left_x_mm + self.right_x_mm) / 2

        def half_width(y: float) -> float:
            return _last(lambda x: self.tensions(middle + x, y)[0] >= min_tension, 0, half_span)

        def is_fine(x: float, y: float) -> bool:
            return bool(self.rounding_steps(middle + x, y) <= max_rounding_steps)

        def is_row_safe(y: float) -> bool:
            return all(
                is_fine(x, y)
                and self.tensions(middle + x, y)[1] <= max_tension
                and self.lengths(middle + x, y)[1] >= shortest_cord_mm
                for x in (half * part / 16 for part in range(17))
            )

        def reached_half_width(y: float) -> float:
            across2 = longest_cord_mm**2 - (self.anchor_y_mm - y) ** 2
            return min(half, math.sqrt(max(across2, 0.0)) - half_span)

        half_span = self.span_mm / 2
        best_y = self.anchor_y_mm - half_span  # the cables meet at a right angle
        bottom = _last(lambda y: is_fine(half_width(y), y), best_y, self.anchor_y_mm - MAX_SIZE_MM)
        half, bottom = half_width(bottom), max(bottom, lowest_mm)
        if reached_half_width(bottom) < half:
            # Trade depth for width, to keep the largest drawing that is centred on home.
            bottoms = (bottom * part / 64 for part in range(1, 65))
            bottom = max(bottoms, key=lambda y: (reached_half_width(y) - abs(middle)) * -y)
            half = reached_half_width(bottom)
        top = _last(is_row_safe, bottom + 1, self.anchor_y_mm - MIN_DROP_MM)
        # Whole millimetres, rounded inwards, so that messages can quote them exactly.
        return Area(-((half - middle) // 1), -(-bottom // 1), (middle + half) // 1, top // 1)

    def top_if_built_as(self, true: "Geometry", overwind: float, max_tension: float) -> float:
        """How high the pen may be sent, if the machine is really `true`.

        Its motors wind in the share `overwind` more cord than they are asked to.
        """
        least_mm = true.shortest_cords_mm(max_tension)
        homes_mm = zip(self.lengths(0.0, 0.0), true.lengths(0.0, 0.0), strict=True)
        cord_mm = sum(ours - (real - least_mm) / (1 + overwind) for ours, real in homes_mm) / 2
        return self.anchor_y_mm - math.sqrt(max(cord_mm**2 - (self.span_mm / 2) ** 2, 0.0))

    def shortest_cords_mm(self, max_tension: float) -> float:
        """The length at which two equal cords pull this hard."""
        return self.span_mm / 2 / math.sqrt(1 - (2 * max_tension) ** -2)


def _last(holds: Callable[[float], bool], start: float, end: float) -> float:
    """Bisect for the point nearest `end` at which `holds` is still true."""
    for _ in range(18):
        middle = (start + end) / 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return start
