"""`dtnd draw`, `status`, `pause`, `resume`, `stop`, `jog` and `home`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dtnd.cli.board_options import (
    connect,
    emit_status,
    force_option,
    owner_settings,
    port_option,
    unused_config_option,
)
from dtnd.cli.common import FILE, config_option, emit, json_option, note
from dtnd.cli.plan import plan_options, planning_options
from dtnd.cli.progress_bar import shown_progress
from dtnd.errors import DtndError

if TYPE_CHECKING:
    from dtnd.board.plotter import Plotter
    from dtnd.board.status import Status

_no_wait_option = click.option("--no-wait", is_flag=True, help="Return as soon as it has begun.")


@click.command("draw")
@click.argument("source", metavar="[FILE]", type=FILE, required=False)
@click.option("--outline", is_flag=True, help="Only trace FILE's bounds, with the pen up.")
@_no_wait_option
@planning_options
@port_option
@force_option
@config_option
@json_option
def draw_command(
    source: Path | None,
    outline: bool,
    no_wait: bool,
    port: str | None,
    force: bool,
    config: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Plan FILE if need be, upload it, start it and show its progress.

    Without FILE, start the drawing that the board has. The drawing goes on if you press Ctrl-C,
    close the terminal or unplug the computer, for as long as the board has power.
    """
    options = plan_options(**choices)
    if source is None and (outline or options != type(options)()):
        raise DtndError("Those options need FILE: a drawing or a path file.")
    with connect(port, owner_settings(config)) as plotter:
        with shown_progress() as progress:
            path = plotter.prepare(source, options, progress) if source else None
            if path and outline:
                ink = plotter.outline(path, force)
                text = f"Traced the bounds of {source}: {ink.width_mm:.0f} × {ink.height_mm:.0f} mm."
                emit(as_json, {**plotter.status().facts(), "outline_mm": list(ink)}, text)
                return
            status = plotter.start(path, force, progress)
        emit_status(as_json, status if no_wait else _watch(plotter))


@click.command("status")
@port_option
@unused_config_option
@json_option
def status_command(port: str | None, as_json: bool) -> None:
    """Show what the plotter is doing, and how its last job ended."""
    with connect(port) as plotter:
        emit_status(as_json, plotter.status())


@click.command("pause")
@port_option
@unused_config_option
@json_option
def pause_command(port: str | None, as_json: bool) -> None:
    """Brake along the line and lift the pen. The power may then go off."""
    with connect(port) as plotter:
        emit_status(as_json, plotter.pause())


@click.command("resume")
@click.option("--wait", is_flag=True, help="Show the progress until the drawing ends.")
@port_option
@unused_config_option
@json_option
def resume_command(wait: bool, port: str | None, as_json: bool) -> None:
    """Go on with a paused or interrupted drawing."""
    with connect(port) as plotter:
        status = plotter.resume()
        emit_status(as_json, _watch(plotter) if wait else status)


@click.command("stop")
@_no_wait_option
@port_option
@unused_config_option
@json_option
def stop_command(no_wait: bool, port: str | None, as_json: bool) -> None:
    """Give the drawing up, and return home."""
    with connect(port) as plotter:
        emit_status(as_json, plotter.stop(wait=not no_wait))


@click.command("jog")
@click.option("-x", "--x", default="0", metavar="LENGTH", help="Move right; negative is left.")
@click.option("-y", "--y", default="0", metavar="LENGTH", help="Move up; negative is down.")
@click.option(
    "--left", default="0", metavar="LENGTH", help="Let the left cable out, or wind it in."
)
@click.option("--right", default="0", metavar="LENGTH", help="The same for the right cable.")
@click.option(
    "--speed", type=click.IntRange(1, 100), default=100, metavar="PERCENT", help="Of the top speed."
)
@click.option("--anywhere", is_flag=True, help="Ignore the safe area, as when finding home.")
@port_option
@config_option
@json_option
def jog_command(
    speed: int, anywhere: bool, port: str | None, config: Path | None, as_json: bool, **lengths: str
) -> None:
    """Move the gondola by so many millimetres, with the pen up. Ctrl-C halts it."""
    from dtnd.planning.options import parse_length

    x, y, left, right = (parse_length(lengths[name]) for name in ("x", "y", "left", "right"))
    if bool(x or y) == bool(left or right):
        raise DtndError(
            "Move along the wall, as in `dtnd jog -x 10 -y -5`, or else move the cables, "
            "as in `dtnd jog --left 20 --right -3`."
        )
    with connect(port, owner_settings(config)) as plotter:
        x, y = (round(mm, 1) + 0.0 for mm in plotter.jog((x, y), (left, right), speed, anywhere))
        text = f"By the board's count, the gondola is at x {x:g}, y {y:g} mm from home."
        emit(as_json, {**plotter.status().facts(), "x_mm": x, "y_mm": y}, text)


@click.command("home")
@click.option("--force", is_flag=True, help="Set home even though a paused drawing would shift.")
@port_option
@unused_config_option
@json_option
def home_command(force: bool, port: str | None, as_json: bool) -> None:
    """Tell the board that the gondola is at home now."""
    with connect(port) as plotter:
        status = plotter.home(force)
    text = "The gondola is at home." + " `dtnd resume` continues the drawing." * status.has_job
    emit(as_json, status.facts(), text)


def _watch(plotter: "Plotter") -> "Status":
    """A bar on a terminal. Elsewhere, a line for each new state and each tenth of the way."""
    from dtnd.board.status import format_duration

    shown, has_bar = None, click.get_text_stream("stderr").isatty()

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
