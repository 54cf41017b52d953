"""Starting and following a drawing, and moving the gondola with the pen up."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from dtnd.board import errors
from dtnd.board.link import Link, refusal
from dtnd.board.status import Status
from dtnd.errors import DtndError
from dtnd.geometry import MAX_SIZE_MM, MIN_DROP_MM, Area
from dtnd_firmware import protocol
from dtnd_firmware.outcomes import JobError

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile
    from dtnd.settings import Settings

Point = tuple[float, float]
Steps = tuple[int, int]

BOW_MM = 1.0  # a move is straight in cable lengths; how far it may bow on the wall


def steps_at(settings: "Settings", point: Point) -> Steps:
    lengths, home = settings.geometry.lengths(*point), settings.geometry.lengths(0, 0)
    return cable_steps(settings, (lengths[0] - home[0], lengths[1] - home[1]))


def cable_steps(settings: "Settings", cables_mm: Point) -> Steps:
    return round(cables_mm[0] / settings.step_mm[0]), round(cables_mm[1] / settings.step_mm[1])


def point_at(settings: "Settings", steps: Steps) -> Point:
    home, step_mm = settings.geometry.lengths(0, 0), settings.step_mm
    return settings.geometry.position(*(home[n] + steps[n] * step_mm[n] for n in (0, 1)))


def is_safe(settings: "Settings", point: Point) -> bool:
    # Rounding to steps must not put a point on the edge outside.
    slack = 2 * max(settings.step_mm)
    x, y = point
    return settings.safe_area.holds(Area(x + slack, y + slack, x - slack, y - slack))


def status_at_rest(link: Link, force: bool = False) -> Status | None:
    """Ask before interrupting. Only with `force` may the board be moving, or give no status."""
    try:
        status = link.status()
    except DtndError:
        if force:
            return None
        raise
    if status.is_busy and not force:
        raise errors.WouldInterruptError(f"{status.describe()} This would interrupt it.", status)
    return status


def refuse_to_drop(status: Status | None, force: bool, cause: str) -> None:
    if status and status.has_job and not force:
        problem = f"{cause} would drop the unfinished drawing, which is {status.progress:.0%} done."
        raise errors.UnfinishedDrawingError(problem, status)


def halt(link: Link) -> None:
    with suppress(DtndError):  # it may just have arrived
        link.ask(protocol.PAUSE)


def carry_out(link: Link, command: str, *numbers: int) -> Status:
    """Send a command, and wait until the plotter is at rest again."""
    link.ask(command, *numbers)
    return link.wait(lambda status: not status.is_busy)


def move(link: Link, steps: Steps, percent: int = 100) -> Status:
    """Go to these steps from home, and wait. Ctrl-C halts the gondola."""
    try:
        status = carry_out(link, protocol.MOVE, *steps, percent)
    except KeyboardInterrupt:
        halt(link)
        raise
    if status.steps != steps:
        raise DtndError(f"The move was cut short. {status.describe()}")
    return status


def jog(
    link: Link,
    settings: "Settings",
    wall_mm: Point = (0, 0),
    cables_mm: Point = (0, 0),
    percent: int = 100,
    anywhere: bool = False,
) -> Status:
    """Move right and up, or let cable out. A homed board stays in the safe area unless told."""
    if not all(abs(distance) <= MAX_SIZE_MM for distance in (*wall_mm, *cables_mm)):
        raise DtndError(f"A jog is a number of millimetres, at most {MAX_SIZE_MM:g}.")
    status = link.status()
    start = point_at(settings, status.steps)
    if any(wall_mm):
        end = (start[0] + wall_mm[0], start[1] + wall_mm[1])
    else:
        left, right = cable_steps(settings, cables_mm)
        route = [(status.left_steps + left, status.right_steps + right)]
        end = point_at(settings, route[0])
    if status.homed and not anywhere and not is_safe(settings, end):
        raise errors.UnsafeJogError(end, settings.safe_area)
    if any(wall_mm):
        geometry = settings.geometry
        if not all(
            geometry.left_x_mm < x < geometry.right_x_mm and y < geometry.anchor_y_mm - MIN_DROP_MM
            for x, y in (start, end)
        ):
            raise DtndError(
                "By the board's count, that move starts or ends where the gondola cannot hang. "
                "Move the cables instead."
            )
        route = list(_straight(settings, start, end))
    for steps in route:
        status = move(link, steps, percent)
    return status


def ink_bounds(path: "PathFile", settings: "Settings") -> Area:
    """The rectangle round a path's lines or, for want of that note, round all its travel."""
    with suppress(JobError, ValueError, TypeError, KeyError, RecursionError):
        if settings.safe_area.holds(ink := Area(*path.notes["ink_mm"])):
            return ink
    return path.extent


def outline(link: Link, settings: "Settings", bounds: Area) -> Status:
    """Go round a rectangle with the pen up, and come back."""
    status = link.status()
    if not status.homed:
        raise refusal(protocol.NOT_HOMED, status)
    left, bottom, right, top = bounds
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    edges = [steps for edge in pairwise(corners) for steps in _straight(settings, *edge)]
    for steps in (steps_at(settings, corners[0]), *edges, status.steps):
        status = move(link, steps)
    return status


def set_home(link: Link, force: bool = False) -> Status:
    status = link.status()
    if status.state == protocol.PAUSED and any(status.steps) and not force:
        problem = "A drawing is paused away from home, and a new home would shift the rest of it."
        raise errors.WouldShiftError(problem, status)
    return carry_out(link, protocol.HOME)


def start(link: Link, command: str) -> Status:
    """Draw or resume, and wait until the board has accepted the path file."""
    link.ask(command)
    return _unless_failed(link.wait(lambda status: status.state != protocol.STARTING))


def follow(link: Link, show: Callable[[Status], None]) -> Status:
    """Watch a drawing through its pauses to its end."""

    def is_over(status: Status) -> bool:
        show(status)
        return status.has_failed or status.state in (protocol.READY, protocol.INTERRUPTED)

    status = _unless_failed(link.wait(is_over))
    if status.state == protocol.INTERRUPTED:
        raise errors.JobFailedError(status.describe(), status)
    return status


def _unless_failed(status: Status) -> Status:
    if status.has_failed:
        raise errors.JobFailedError(status.describe(), status)
    return status


def _straight(settings: "Settings", start: Point, end: Point) -> Iterator[Steps]:
    """The ends of the few moves that keep within BOW_MM of a straight line."""
    first, last = steps_at(settings, start), steps_at(settings, end)
    x, y = point_at(settings, ((first[0] + last[0]) // 2, (first[1] + last[1]) // 2))
    across, up = end[0] - start[0], end[1] - start[1]
    bow_mm = abs((x - start[0]) * up - (y - start[1]) * across) / (math.hypot(across, up) or 1)
    pieces = math.ceil(math.sqrt(bow_mm / BOW_MM)) or 1  # a bow grows with the square of length
    for part in (number / pieces for number in range(1, pieces + 1)):
        yield steps_at(settings, (start[0] + across * part, start[1] + up * part))
