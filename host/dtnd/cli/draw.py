"""`dtnd draw`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

import dtnd
from dtnd.board.amount import Amount
from dtnd.board.status import Status
from dtnd.cli.board_options import board_command, force_option
from dtnd.cli.common import Result, note, shown_progress
from dtnd.cli.live import no_wait_option, watch
from dtnd.cli.plan_options import PlanningCommand
from dtnd.errors import DtndError
from dtnd.planning.options import Item, PlanOptions, Source

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile


@board_command("draw", sends_settings=True, cls=PlanningCommand)
@click.option("--outline", is_flag=True, help="Only trace IN's bounds, with the pen up.")
@click.option(
    "--from", "start", type=Amount.parse, metavar="AMOUNT", help="Begin part way: 40% or 25min."
)
@click.option("--yes", is_flag=True, help="Do not ask, even if something was left out.")
@no_wait_option
@force_option
def draw_command(
    plotter: "dtnd.Plotter",
    sources: "list[Source | Item]",
    options: PlanOptions,
    outline: bool,
    start: Amount | None,
    yes: bool,
    no_wait: bool,
    force: bool,
) -> Result | Status:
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
    return status if no_wait else watch(plotter)


def _brief(plan: "dtnd.Plan", may_ask: bool) -> None:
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
