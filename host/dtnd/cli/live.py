"""`dtnd draw`, `status`, `pause`, `resume` and `stop`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.board.amount import Amount
from dtnd.board.status import Status, format_duration
from dtnd.cli.board_options import Result, board_command, describe, force_option
from dtnd.cli.common import note
from dtnd.cli.plan_options import PlanningCommand
from dtnd.cli.progress_bar import shown_progress
from dtnd.errors import DtndError
from dtnd.planning.options import PlanOptions

if TYPE_CHECKING:
    from dtnd.board.plotter import Plotter
    from dtnd.pathfile import PathFile
    from dtnd.planning.plan import Item, Plan, Source

_no_wait_option = click.option("--no-wait", is_flag=True, help="Return as soon as it has begun.")


@board_command("draw", sends_settings=True, cls=PlanningCommand)
@click.option("--outline", is_flag=True, help="Only trace IN's bounds, with the pen up.")
@click.option(
    "--from", "start", type=Amount.parse, metavar="AMOUNT", help="Begin part way: 40% or 25min."
)
@click.option("--yes", is_flag=True, help="Do not ask, even if something was left out.")
@_no_wait_option
@force_option
def draw_command(
    plotter: "Plotter",
    sources: "list[Source | Item]",
    options: PlanOptions,
    outline: bool,
    start: Amount | None,
    yes: bool,
    no_wait: bool,
    force: bool,
) -> Result:
    """Plan IN if need be, upload it, start it and show its progress.

    Without IN, start the drawing that the board has. The drawing goes on if you press Ctrl-C,
    close the terminal or unplug the computer, for as long as the board has power.
    """
    path = None
    if sources:
        with shown_progress() as progress:
            progress.on_note = None  # the briefing has them
            plan = plotter.prepare(sources, options, progress)
        path = plan.parts[0]
        _brief(plan, may_ask=not (yes or outline))
    elif outline or options != PlanOptions():
        raise DtndError("Those options need something to draw: a file, --text or --example.")
    if path and outline:
        ink = plotter.outline(path, force, wait=not no_wait)
        text = f"{'Tracing' if no_wait else 'Traced'} {ink.width_mm:.0f} × {ink.height_mm:.0f} mm."
        return {**plotter.status().facts(), "outline_mm": list(ink)}, text
    with shown_progress() as progress:
        status = plotter.start(path, force, progress, start)
    if path:
        _keep(path, sources[0])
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
@click.option(
    "--back", type=Amount.parse, metavar="AMOUNT", help="First go back by 10min or 5%, to redo it."
)
@click.option("--wait", is_flag=True, help="Show the progress until the drawing ends.")
def resume_command(plotter: "Plotter", back: Amount | None, wait: bool) -> Result:
    """Go on with a paused or interrupted drawing.

    --back stops at the last pen change, and also works after the drawing has finished.
    """
    status = plotter.resume(back)
    return _watch(plotter) if wait else status


@board_command("stop")
@_no_wait_option
def stop_command(plotter: "Plotter", no_wait: bool) -> Result:
    """Give the drawing up, and return home."""
    return plotter.stop(wait=not no_wait)


def _brief(plan: "Plan", may_ask: bool) -> None:
    from dtnd.cli.cures.planning import worded
    from dtnd.report.summary import briefing

    for line in briefing(plan.parts, list(map(worded, plan.notes))):
        note(line)
    if plan.left_out and may_ask and sys.stdin.isatty():
        click.confirm("Draw it all the same?", abort=True, err=True)


def _keep(path: "PathFile", source: "Source | Item") -> None:
    from dtnd.board.drawings import keep

    stem = source.stem if isinstance(source, Path) else "drawing"
    try:
        if (file := keep(path, Path(), stem)) != source:
            note(f"The path file is kept as {file}.")
    except DtndError as error:  # the drawing has begun, and must still be watched
        note(str(error))


def _watch(plotter: "Plotter") -> Status:
    """A bar on a terminal. Elsewhere, a line for each new state and each tenth of the way."""
    shown, has_bar = None, sys.stderr.isatty()

    def show(status: Status) -> None:
        nonlocal shown
        if status.has_job:
            stage = status.state, 0 if has_bar else int(status.progress * 10)
            if stage != shown and not (has_bar and status.is_busy):
                progress.note(describe(status))
            shown = stage
            progress.step(f"{format_duration(status.remaining_s)} left", status.progress)

    try:
        with shown_progress() as progress:
            return plotter.watch(on_status=show)
    except KeyboardInterrupt:
        note("The drawing goes on. `dtnd status`, `dtnd pause` and `dtnd stop` still work.")
        raise
