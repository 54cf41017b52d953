"""`dtnd jog`, `home` and `pen`."""

from pathlib import Path
from typing import Literal

import click

import dtnd
from dtnd.board.status import SWITCHES_WIRED
from dtnd.cli.board_options import board_command, owner_settings, settings_source
from dtnd.cli.common import Result
from dtnd.cli.option_types import LENGTH
from dtnd.errors import DtndError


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
    plotter: "dtnd.Plotter",
    x: float,
    y: float,
    left: float,
    right: float,
    speed: int,
    anywhere: bool,
) -> Result:
    """Move the gondola by so many millimetres, with the pen up. Ctrl-C or the button halts it.

    While the board does not know its place, only one cable moves at a time, and slowly.
    """
    if bool(x or y) == bool(left or right):
        raise DtndError(
            "Move along the wall, as in `dtnd jog -x 10 -y -5`, or else move the cables, "
            "as in `dtnd jog --left 20 --right -3`."
        )
    place = plotter.jog((x, y), (left, right), speed, anywhere)
    facts = plotter.status().facts()
    if place is None:
        text = "Moved. Once the gondola is at home, run `dtnd home`."
        return {**facts, "x_mm": None, "y_mm": None}, text
    x, y = (round(mm, 1) + 0.0 for mm in place)
    text = f"By the board's count, the gondola is at x {x:g}, y {y:g} mm from home."
    return {**facts, "x_mm": x, "y_mm": y}, text


@board_command("home")
@click.option("--switches", is_flag=True, help="Find home by the homing switches instead.")
@click.option("--learn", is_flag=True, help="From a known place, measure where the switches are.")
@click.option("--force", is_flag=True, help="Set home even though a paused drawing would shift.")
def home_command(plotter: "dtnd.Plotter", switches: bool, learn: bool, force: bool) -> Result:
    """Tell the board that the gondola is at home now. Nothing moves.

    After a power cut, bring it to its marks with `dtnd jog --left` and `--right`, one cable at a
    time. Then run this, or press the button three times within two seconds. `dtnd resume` goes on.
    """
    if switches + learn + force > 1:
        raise DtndError("Give only one of --switches, --learn and --force.")
    if switches or learn:
        plotter.owner_settings = owner_settings(_config())
        status = plotter.learn_switches() if learn else plotter.find_home()
    else:
        status = plotter.home(force)
    text = "The board has learnt its switches. " * learn + "The gondola is at home."
    text += " `dtnd home --learn` finds its switches." * (status.switches == SWITCHES_WIRED)
    return status.facts(), text + " `dtnd resume` continues the drawing." * status.has_job


@board_command("pen", sends_settings=True)
@click.argument("height", type=click.Choice(("up", "down"), case_sensitive=False))
@click.option(
    "--pulse",
    type=click.IntRange(500, 2500),
    metavar="µS",
    help="Make this servo pulse that height, on the board and in plotter.toml.",
)
def pen_command(
    plotter: "dtnd.Plotter", height: Literal["up", "down"], pulse: int | None
) -> Result:
    """Lift or lower the pen, also during a pause. It lifts by itself before any move."""
    if pulse:
        plotter.set_pen_height(height, pulse, settings_source(_config()))
    status = plotter.pen(height)
    pulse = getattr(plotter.settings().pen, f"{height}_us")
    return {**status.facts(), "pulse_us": pulse}, f"The pen is {height}, at {pulse} µs."


def _config() -> Path | None:
    config: Path | None = click.get_current_context().params["config"]
    return config
