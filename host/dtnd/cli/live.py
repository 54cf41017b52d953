"""`dtnd draw`, `status`, `pause`, `resume`, `stop`, `jog` and `home`."""

import sys
from typing import TYPE_CHECKING

import click

from dtnd.cli.board_options import Result, board_command, force_option
from dtnd.cli.common import note
from dtnd.cli.plan_options import LENGTH, planning_options
from dtnd.cli.progress_bar import shown_progress
from dtnd.errors import DtndError
from dtnd.planning.options import PlanOptions

if TYPE_CHECKING:
    from dtnd.board.plotter import Plotter
    from dtnd.board.status import Status
    from dtnd.planning.plan import Source

_no_wait_option = click.option("--no-wait", is_flag=True, help="Return as soon as it has begun.")


@board_command("draw", sends_settings=True)
@click.option("--outline", is_flag=True, help="Only trace IN's bounds, with the pen up.")
@_no_wait_option
@planning_options
@force_option
def draw_command(
    plotter: "Plotter",
    sources: "list[Source]",
    options: PlanOptions,
    outline: bool,
    no_wait: bool,
    force: bool,
) -> Result:
    """Plan IN if need be, upload it, start it and show its progress.

    Without IN, start the drawing that the board has. The drawing goes on if you press Ctrl-C,
    close the terminal or unplug the computer, for as long as the board has power.
    """
    if len(sources) > 1 or (not sources and (outline or options != PlanOptions())):
        raise DtndError("Name one thing to draw: a file, --text or --example.")
    with shown_progress() as progress:
        path = plotter.prepare(sources[0], options, progress).parts[0] if sources else None
        if path and outline:
            ink = plotter.outline(path, force)
            text = f"Traced its bounds: {ink.width_mm:.0f} × {ink.height_mm:.0f} mm."
            return {**plotter.status().facts(), "outline_mm": list(ink)}, text
        status = plotter.start(path, force, progress)
    return status if no_wait else _watch(plotter)


@board_command("status")
def status_command(plotter: "Plotter") -> Result:
    """Show what the plotter is doing, and how its last job ended."""
    return plotter.status()


@board_command("pause")
def pause_command(plotter: "Plotter") -> Result:
    """Brake along the line and lift the pen. The power may then go off."""
    return plotter.pause()


@board_command("resume")
@click.option("--wait", is_flag=True, help="Show the progress until the drawing ends.")
def resume_command(plotter: "Plotter", wait: bool) -> Result:
    """Go on with a paused or interrupted drawing."""
    status = plotter.resume()
    return _watch(plotter) if wait else status


@board_command("stop")
@_no_wait_option
def stop_command(plotter: "Plotter", no_wait: bool) -> Result:
    """Give the drawing up, and return home."""
    return plotter.stop(wait=not no_wait)


@board_command("jog", sends_settings=True)
@click.option("-x", "--x", default="0", type=LENGTH, help="Move right; negative is left.")
@click.option("-y", "--y", default="0", type=LENGTH, help="Move up; negative is down.")
@click.option("--left", default="0", type=LENGTH, help="Let the left cable out, or wind it in.")
@click.option("--right", default="0", type=LENGTH, help="The same for the right cable.")
@click.option(
    "--speed", type=click.IntRange(1, 100), default=100, metavar="PERCENT", help="Of the top speed."
)
@click.option("--anywhere", is_flag=True, help="Ignore the safe area, as when finding home.")
def jog_command(
    plotter: "Plotter", x: float, y: float, left: float, right: float, speed: int, anywhere: bool
) -> Result:
    """Move the gondola by so many millimetres, with the pen up. Ctrl-C halts it."""
    if bool(x or y) == bool(left or right):
        raise DtndError(
            "Move along the wall, as in `dtnd jog -x 10 -y -5`, or else move the cables, "
            "as in `dtnd jog --left 20 --right -3`."
        )
    x, y = (round(mm, 1) + 0.0 for mm in plotter.jog((x, y), (left, right), speed, anywhere))
    text = f"By the board's count, the gondola is at x {x:g}, y {y:g} mm from home."
    return {**plotter.status().facts(), "x_mm": x, "y_mm": y}, text


@board_command("home")
@click.option("--force", is_flag=True, help="Set home even though a paused drawing would shift.")
def home_command(plotter: "Plotter", force: bool) -> Result:
    """Tell the board that the gondola is at home now."""
    status = plotter.home(force)
    text = "The gondola is at home." + " `dtnd resume` continues the drawing." * status.has_job
    return status.facts(), text


def _watch(plotter: "Plotter") -> "Status":
    """A bar on a terminal. Elsewhere, a line for each new state and each tenth of the way."""
    from dtnd.board.status import format_duration

    shown, has_bar = None, sys.stderr.isatty()

    def show(status: "Status") -> None:
        nonlocal shown
        if status.has_job:
            stage = status.state, 0 if has_bar else int(status.progress * 10)
            if stage != shown and not (has_bar and status.is_busy):
                progress.note(status.describe())
            shown = stage
            progress.step(f"{format_duration(status.remaining_s)} left", status.progress)

    try:
        with shown_progress() as progress:
            return plotter.watch(on_status=show)
    except KeyboardInterrupt:
        note("The drawing goes on. `dtnd status`, `dtnd pause` and `dtnd stop` still work.")
        raise
