"""Pen-up moves, from places on the wall to the steps that the board counts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from dtnd.errors import DtndError
from dtnd.geometry import MAX_SIZE_MM, MIN_DROP_MM, Area
from dtnd_firmware import protocol
from dtnd_firmware.outcomes import JobError

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile
    from dtnd.settings import Settings

Point = tuple[float, float]
Steps = tuple[int, int]

BOW_MM = 1.0  # a leg is straight in cable lengths; how far it may bow on the wall


def steps_at(settings: "Settings", point: Point) -> Steps:
    left, right = settings.steps_at(*point)
    return round(left), round(right)


def cable_steps(settings: "Settings", cables_mm: Point, start: Steps = (0, 0)) -> Steps:
    left_mm, right_mm = settings.step_mm
    return start[0] + round(cables_mm[0] / left_mm), start[1] + round(cables_mm[1] / right_mm)


def is_safe(settings: "Settings", point: Point) -> bool:
    # Rounding to steps must not put a point on the edge outside.
    slack = 2 * max(settings.step_mm)
    x, y = point
    return settings.safe_area.holds(Area(x + slack, y + slack, x - slack, y - slack))


def jog_end(settings: "Settings", start: Steps, wall_mm: Point, cables_mm: Point) -> Point:
    x, y = settings.position_at(*cable_steps(settings, cables_mm, start))
    return x + wall_mm[0], y + wall_mm[1]


def jog_route(settings: "Settings", start: Steps, wall_mm: Point, cables_mm: Point) -> list[Steps]:
    if not any(wall_mm):
        return [cable_steps(settings, cables_mm, start)]
    ends = settings.position_at(*start), jog_end(settings, start, wall_mm, cables_mm)
    left_x_mm, right_x_mm, anchor_y_mm = settings.geometry
    if not all(left_x_mm < x < right_x_mm and y < anchor_y_mm - MIN_DROP_MM for x, y in ends):
        raise DtndError(
            "By the board's count, that move starts or ends where the gondola cannot hang. "
            "Move the cables instead."
        )
    return polyline(settings, ends)


def to_the_edge(
    settings: "Settings", start: Steps, wall: Point, cables: Point
) -> tuple[Point, Point]:
    """The longest jog in this direction that stays in the safe area, to a millimetre."""
    length = math.hypot(*wall, *cables) or 1

    def jog_of(distance_mm: int) -> tuple[Point, Point]:
        scale = distance_mm / length
        return (wall[0] * scale, wall[1] * scale), (cables[0] * scale, cables[1] * scale)

    def is_inside(distance_mm: int) -> bool:
        x, y = jog_end(settings, start, *jog_of(distance_mm))
        return settings.safe_area.holds(Area(x, y, x, y))

    return jog_of(max(takewhile(is_inside, range(1, int(MAX_SIZE_MM))), default=0))


def ink_bounds(path: "PathFile", settings: "Settings") -> Area:
    """The rectangle round a path's lines or, for want of that note, round all its travel."""
    with suppress(JobError, ValueError, TypeError, KeyError, RecursionError):
        if settings.safe_area.holds(ink := Area(*path.notes["ink_mm"])):
            return ink
    return path.extent


def outline_route(settings: "Settings", start: Steps, bounds: Area) -> list[Steps]:
    """Round a rectangle, and back to the start."""
    here, (left, bottom, right, top) = settings.position_at(*start), bounds
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return [*polyline(settings, [here, *corners, here])[:-1], start]


def polyline(settings: "Settings", points: Sequence[Point]) -> list[Steps]:
    """The ends of the few legs that keep within BOW_MM of these straight lines."""
    route, most_legs = [], protocol.MOST_VIAS // (len(points) - 1)
    for start, end in pairwise(points):
        first, last = steps_at(settings, start), steps_at(settings, end)
        x, y = settings.position_at((first[0] + last[0]) / 2, (first[1] + last[1]) / 2)
        across, up = end[0] - start[0], end[1] - start[1]
        bow_mm = abs((x - start[0]) * up - (y - start[1]) * across) / (math.hypot(across, up) or 1)
        # A bow grows with the square of the length.
        legs = min(math.ceil(math.sqrt(bow_mm / BOW_MM)) or 1, most_legs)
        for part in (number / legs for number in range(1, legs + 1)):
            route.append(steps_at(settings, (start[0] + across * part, start[1] + up * part)))
    return route
