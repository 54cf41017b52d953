"""`dtnd status`, `pause`, `resume` and `stop`."""

import sys

import click

import dtnd
from dtnd.board.amount import Amount
from dtnd.board.status import Status, format_duration
from dtnd.cli.board_options import board_command, describe
from dtnd.cli.common import note, shown_progress

no_wait_option = click.option("--no-wait", is_flag=True, help="Return as soon as it has begun.")


@board_command("status")
def status_command(plotter: "dtnd.Plotter") -> Status:
    """Show what the plotter is doing, and how its last job ended."""
    return plotter.status()


@board_command("pause")
def pause_command(plotter: "dtnd.Plotter") -> Status:
    """Brake along the line and lift the pen. The power may then go off."""
    return plotter.pause()


@board_command("resume")
@click.option(
    "--back", type=Amount.parse, metavar="AMOUNT", help="First go back by 10min or 5%, to redo it."
)
@click.option("--wait", is_flag=True, help="Show the progress until the drawing ends.")
def resume_command(plotter: "dtnd.Plotter", back: Amount | None, wait: bool) -> Status:
    """Go on with a paused or interrupted drawing.

    --back stops at the last pen change, and also works after the drawing has finished.
    """
    status = plotter.resume(back)
    return watch(plotter) if wait else status


@board_command("stop")
@no_wait_option
def stop_command(plotter: "dtnd.Plotter", no_wait: bool) -> Status:
    """Give the drawing up, and return home."""
    return plotter.stop(wait=not no_wait)


def watch(plotter: "dtnd.Plotter") -> Status:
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
