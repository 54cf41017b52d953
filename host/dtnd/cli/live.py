"""`dtnd draw`, `status`, `pause`, `resume`, `stop`, `jog` and `home`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.cli.board_options import (
    connect,
    emit_status,
    force_option,
    owner_settings,
    port_option,
    unused_config_option,
    voice,
)
from dtnd.cli.common import config_option, emit, json_option, note
from dtnd.cli.plan_options import planning_options
from dtnd.cli.progress_bar import shown_progress
from dtnd.errors import DtndError
from dtnd.planning.options import PlanOptions
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.board.link import Link
    from dtnd.board.status import Status
    from dtnd.settings import Settings

_no_wait_option = click.option("--no-wait", is_flag=True, help="Return as soon as it has begun.")


@click.command("draw")
@click.option("--outline", is_flag=True, help="Only trace FILE's bounds, with the pen up.")
@_no_wait_option
@planning_options
@port_option
@force_option
@config_option
@json_option
def draw_command(
    sources: list[Path],
    options: PlanOptions,
    outline: bool,
    no_wait: bool,
    port: str | None,
    force: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Plan FILE if need be, upload it, start it and show its progress.

    Without FILE, start the drawing that the board has. The drawing goes on if you press Ctrl-C,
    close the terminal or unplug the computer, for as long as the board has power.
    """
    from dtnd.board import control, transfer
    from dtnd.board.admission import MAX_PATH_BYTES, check_path
    from dtnd.files.disk import read_bytes

    source, settings = next(iter(sources), None), owner_settings(config)
    must_plan = source is not None and source.suffix.lower() != ".path"
    if not must_plan and options != PlanOptions():
        raise DtndError("A path file is planned already. Give those options with its drawing.")
    if outline and source is None:
        raise DtndError("--outline needs FILE: a drawing or a path file.")
    data = b""
    if source and not must_plan:
        data = read_bytes(source, MAX_PATH_BYTES)
        check_path(data, str(source), settings)
    with connect(port) as link:
        if not outline:
            transfer.refuse_to_drop(transfer.status_at_rest(link, force), force, "A new start")
        if outline or (must_plan and not settings) or (settings and not source):
            settings = transfer.settle(link, settings, force)
        if source and settings and must_plan:
            link.release()
            from dtnd.planning.plan import plan_job

            with shown_progress() as progress:
                data = plan_job(source, settings, options, progress).parts[0].data
        if outline and settings:
            _trace_outline(link, data, str(source), settings, as_json)
            return
        if source:
            with voice() as speak:
                transfer.upload(link, data, str(source), settings, force, speak)
        elif force and link.status().is_busy:
            control.carry_out(link, protocol.PAUSE)
        status = control.start(link, protocol.DRAW)
        if not no_wait:
            with _progress_display() as show:
                status = control.follow(link, show)
    emit_status(as_json, status)


@click.command("status")
@port_option
@unused_config_option
@json_option
def status_command(port: str | None, as_json: bool) -> None:
    """Show what the plotter is doing, and how its last job ended."""
    with connect(port) as link:
        emit_status(as_json, link.status())


@click.command("pause")
@port_option
@unused_config_option
@json_option
def pause_command(port: str | None, as_json: bool) -> None:
    """Brake along the line and lift the pen. The power may then go off."""
    from dtnd.board.control import carry_out

    with connect(port) as link:
        emit_status(as_json, carry_out(link, protocol.PAUSE))


@click.command("resume")
@click.option("--wait", is_flag=True, help="Show the progress until the drawing ends.")
@port_option
@unused_config_option
@json_option
def resume_command(wait: bool, port: str | None, as_json: bool) -> None:
    """Go on with a paused or interrupted drawing."""
    from dtnd.board import control

    with connect(port) as link:
        status = control.start(link, protocol.RESUME)
        if wait:
            with _progress_display() as show:
                status = control.follow(link, show)
    emit_status(as_json, status)


@click.command("stop")
@_no_wait_option
@port_option
@unused_config_option
@json_option
def stop_command(no_wait: bool, port: str | None, as_json: bool) -> None:
    """Give the drawing up, and return home."""
    from dtnd.board.control import carry_out

    with connect(port) as link:
        emit_status(as_json, link.ask(protocol.STOP) if no_wait else carry_out(link, protocol.STOP))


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
    from dtnd.board import control, transfer
    from dtnd.planning.options import parse_length

    x, y, left, right = (parse_length(lengths[name]) for name in ("x", "y", "left", "right"))
    if bool(x or y) == bool(left or right):
        raise DtndError(
            "Move along the wall, as in `dtnd jog -x 10 -y -5`, or else move the cables, "
            "as in `dtnd jog --left 20 --right -3`."
        )
    settings = owner_settings(config)
    with connect(port) as link:
        # An unfinished drawing keeps the settings that it began with.
        settings = transfer.settle(link, None if link.status().has_job else settings)
        status = control.jog(link, settings, (x, y), (left, right), speed, anywhere)
    x, y = (round(mm, 1) + 0.0 for mm in control.point_at(settings, status.steps))
    text = f"By the board's count, the gondola is at x {x:g}, y {y:g} mm from home."
    emit(as_json, {**status.facts(), "x_mm": x, "y_mm": y}, text)


@click.command("home")
@click.option(
    "--rewind", is_flag=True, help="Only wind back to where the board last reckoned home to be."
)
@click.option("--force", is_flag=True, help="Set home even though a paused drawing would shift.")
@port_option
@unused_config_option
@json_option
def home_command(rewind: bool, force: bool, port: str | None, as_json: bool) -> None:
    """Tell the board that the gondola is at home now.

    After a power cut: `dtnd home --rewind` winds back from the last checkpoint, `dtnd jog` makes
    up the rest, `dtnd home` confirms the place and `dtnd resume` goes on.
    """
    from dtnd.board import control

    with connect(port) as link:
        if rewind:
            note("Winding back. Watch the gondola: Ctrl-C or the button halts it.")
        status = control.move(link, (0, 0)) if rewind else control.set_home(link, force)
    if rewind and not status.homed:
        text = "Wound back from the last checkpoint. Now `dtnd jog` to home, and run `dtnd home`."
    else:
        text = "The gondola is at home." + " `dtnd resume` continues the drawing." * status.has_job
    emit(as_json, status.facts(), text)


def _trace_outline(
    link: "Link", data: bytes, name: str, settings: "Settings", as_json: bool
) -> None:
    from dtnd.board import control
    from dtnd.board.admission import check_path
    from dtnd.pathfile import PathFile

    check_path(data, name, settings)
    ink = control.ink_bounds(PathFile(data), settings)
    status = control.outline(link, settings, ink)
    text = f"Traced the bounds of {name}: {ink.width_mm:.0f} × {ink.height_mm:.0f} mm."
    emit(as_json, {**status.facts(), "outline_mm": list(ink)}, text)


@contextmanager
def _progress_display() -> Iterator[Callable[["Status"], None]]:
    """A bar on a terminal. Elsewhere, a line for each new state and each tenth of the way."""
    from tqdm import tqdm

    from dtnd.board.status import clock

    shown = None
    shape = "{percentage:3.0f}%|{bar}| {desc}"
    with tqdm(total=1, leave=False, bar_format=shape, disable=None) as bar:

        def show(status: "Status") -> None:
            nonlocal shown
            if not status.has_job:
                return
            stage = status.state, int(status.progress * 10) if bar.disable else 0
            if stage != shown and (bar.disable or status.state != protocol.DRAWING):
                bar.write(status.describe(), file=sys.stderr)
            shown, bar.n = stage, status.progress
            bar.set_description_str(f"{status.state}, {clock(status.left_s)} left")

        try:
            yield show
        except KeyboardInterrupt:
            bar.close()
            note("The drawing goes on. `dtnd status`, `dtnd pause` and `dtnd stop` still work.")
            raise
