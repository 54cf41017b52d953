"""What the commands that talk to a board share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import dtnd
from dtnd.board.status import Status
from dtnd.cli.common import FILE, Result, command, config_option
from dtnd_firmware import outcomes, protocol

_NEXT_STEPS = {
    outcomes.NO_PATH: "Use `dtnd draw FILE` or `dtnd upload`.",
    outcomes.TOO_NEW: "`dtnd flash` updates the board.",
    outcomes.BAD_SETTINGS: "Run `dtnd flash`.",
    outcomes.SELF_TEST: "Run `dtnd flash` with the right --board.",
    outcomes.CRASHED: "`dtnd pull` and `dtnd plot` show the error.",
}

port_option = click.option(
    "--port",
    envvar="DTND_PORT",
    show_envvar=True,
    metavar="PORT",
    help="A device, a pyserial URL, or a Wi-Fi plotter's name.  "
    "[default: the only board plugged in, or else the only one on Wi-Fi]",
)
force_option = click.option(
    "--force", is_flag=True, help="Go on even if that interrupts or drops a drawing."
)


def board_command(
    name: str, sends_settings: bool = False, cls: type[click.Command] = click.Command
) -> Callable[[Callable[..., Result | Status]], click.Command]:
    """Make a command of a function that takes a `Plotter` and its own options."""
    # Every command takes --config, but a broken settings file must never hinder `stop`.
    config = config_option if sends_settings else click.option("--config", type=FILE, hidden=True)

    def decorate(function: Callable[..., Result | Status]) -> click.Command:
        @wraps(function)
        def run(port: str | None, config: Path | None, **options: Any) -> Result:
            with dtnd.Plotter(port, owner_settings(config) if sends_settings else None) as plotter:
                result = function(plotter=plotter, **options)
            if isinstance(result, Status):
                return {**result.facts(), "message": describe(result)}, describe(result)
            return result

        return command(name, config, cls)(port_option(run))

    return decorate


def describe(status: Status) -> str:
    return f"{status.describe()} {next_step(status)}".rstrip()


def next_step(status: Status) -> str:
    """The command that goes on from here."""
    if status.is_busy:
        return ""
    if status.outcome in _NEXT_STEPS:
        return _NEXT_STEPS[status.outcome]
    if status.state == protocol.INTERRUPTED:
        return "See also `dtnd home --help`."
    return "Or run `dtnd resume`." * (status.state == protocol.PAUSED)


def settings_source(config: Path | None) -> Path | None:
    from dtnd.settings_file import DEFAULT_FILE

    return config or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)


def owner_settings(config: Path | None) -> "dtnd.Settings | None":
    """None if there is no settings file: the board's own settings then hold, not the defaults."""
    source = settings_source(config)
    return dtnd.load_settings(source) if source else None
