"""Starting and following a drawing, and moving the gondola with the pen up."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from dtnd.board import errors, routes
from dtnd.board.link import Link
from dtnd.board.routes import Point, Steps
from dtnd.board.status import Status
from dtnd.errors import DtndError
from dtnd.geometry import MAX_SIZE_MM, Area
from dtnd_firmware import outcomes, protocol

if TYPE_CHECKING:
    from dtnd.settings import Settings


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


def bring_to_rest(link: Link, force: bool = False) -> Status:
    """With `force`, pause whatever moves."""
    status = status_at_rest(link, force) or link.status()
    if status.is_busy:
        halt(link)
        status = wait_for_rest(link)
    return status


def refuse_to_drop(status: Status | None, force: bool, cause: str) -> None:
    if status and status.has_job and not force:
        problem = f"{cause} would drop the unfinished drawing, which is {status.progress:.0%} done."
        raise errors.UnfinishedDrawingError(problem, status)


def halt(link: Link) -> None:
    with suppress(errors.NoJobError):  # it may just have arrived
        link.ask(protocol.PAUSE)


def wait_for_rest(link: Link) -> Status:
    return link.wait(lambda status: not status.is_busy)


def carry_out(link: Link, command: str, *numbers: int, wait: bool = True) -> Status:
    """Send a command, and wait until the plotter is at rest again."""
    status = link.ask(command, *numbers)
    return wait_for_rest(link) if wait and status.is_busy else status


def move(link: Link, steps: Steps, percent: int = 100) -> Status:
    """Go to these steps from home, and wait."""
    return travel(link, [steps], percent)


def try_speed(link: Link, steps: Steps, percent: int) -> Status:
    """Go from home to these steps, and slowly back. The board then no longer trusts its count."""
    return _run(link, protocol.MOVE, (*steps, percent, protocol.TRIAL), (0, 0), wait=True)


def travel(
    link: Link, route: Sequence[Steps], percent: int = 100, flags: int = 0, wait: bool = True
) -> Status:
    """Go through these steps from home in one motion, so that one press halts all of it."""
    for index, steps in enumerate(route[:-1]):
        link.ask(protocol.VIA, index, *steps)
    numbers = (*route[-1], percent, flags, len(route) - 1)
    return _run(link, protocol.MOVE, numbers, route[-1], wait)


def jog(
    link: Link,
    settings: "Settings",
    wall_mm: Point = (0, 0),
    cables_mm: Point = (0, 0),
    percent: int = 100,
    anywhere: bool = False,
    *,
    held: bool = False,
    wait: bool = True,
) -> Status:
    """Move right and up, or let cable out, within the safe area unless told `anywhere`.

    A `held` jog takes only the direction, and brakes once `protocol.HOLD` stops coming.
    """
    if not all(abs(distance) <= MAX_SIZE_MM for distance in (*wall_mm, *cables_mm)):
        raise DtndError(f"A jog is a number of millimetres, at most {MAX_SIZE_MM:g}.")
    status, flags = link.status(), protocol.ANYWHERE * anywhere | protocol.HELD * held
    wait = wait and not held
    if not status.homed:
        if any(wall_mm) or all(cables_mm):
            raise errors.OneCordOnlyError("The board does not know where the gondola is.", status)
        side = int(cables_mm[1] != 0)
        steps = routes.cable_steps(settings, cables_mm)[side]
        if held:
            steps = round(MAX_SIZE_MM / settings.step_mm[side]) * (1 if cables_mm[side] > 0 else -1)
        return _run(link, protocol.REEL, (side, steps, flags), None, wait)
    if held:
        wall_mm, cables_mm = routes.to_the_edge(settings, status.steps, wall_mm, cables_mm)
    end = routes.jog_end(settings, status.steps, wall_mm, cables_mm)
    if not (anywhere or routes.is_safe(settings, end)):
        raise errors.UnsafeJogError(end, settings.safe_area)
    route = routes.jog_route(settings, status.steps, wall_mm, cables_mm)
    return travel(link, route, percent, flags, wait)


def outline(link: Link, settings: "Settings", bounds: Area, wait: bool = True) -> Status:
    """Go round a rectangle with the pen up, and come back."""
    status = link.status()
    if not status.homed:
        raise errors.refusal(protocol.NOT_HOMED, status)
    return travel(link, routes.outline_route(settings, status.steps, bounds), wait=wait)


def set_home(link: Link, force: bool = False) -> Status:
    status = link.status()
    if status.state == protocol.PAUSED and any(status.steps) and not force:
        problem = "A drawing is paused away from home, and a new home would shift the rest of it."
        raise errors.WouldShiftError(problem, status)
    return carry_out(link, protocol.HOME)


def touch_switches(link: Link, command: str, wait: bool = True) -> Status:
    """Find home by the switches, or learn where they are. Either ends at home."""
    status = _run(link, command, (), None, wait)
    if wait and status.outcome in outcomes.SWITCH_ERRORS:
        raise errors.JobFailedError(status.describe(), status)
    if wait and not (status.homed and status.steps == (0, 0)):
        raise errors.CutShortError(f"The search was cut short. {status.describe()}", status)
    return status


def start(link: Link, command: str, *numbers: int) -> Status:
    """Draw or resume, and wait until the board has accepted the path file."""
    link.ask(command, *numbers)
    status = link.wait(lambda status: status.state != protocol.STARTING)
    if status.has_failed:
        raise errors.JobFailedError(status.describe(), status)
    return status


def follow(link: Link, show: Callable[[Status], None]) -> Status:
    """Watch a drawing through its pauses to its end."""

    def is_over(status: Status) -> bool:
        show(status)
        return status.has_failed or status.state in (protocol.READY, protocol.INTERRUPTED)

    status = link.wait(is_over)
    if status.has_failed or status.state == protocol.INTERRUPTED:
        raise errors.JobFailedError(status.describe(), status)
    return status


def _run(link: Link, command: str, numbers: Sequence[int], end: Steps | None, wait: bool) -> Status:
    """Ctrl-C halts the gondola."""
    try:
        begun = link.ask(command, *numbers)
        status = wait_for_rest(link) if wait else begun
    except KeyboardInterrupt:
        with suppress(DtndError):
            halt(link)
        raise
    if wait and (status.presses != begun.presses or (end and status.steps != end)):
        raise errors.CutShortError(f"The move was cut short. {status.describe()}", status)
    return status
