"""What the commands that talk to a board share."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dtnd.board.status import Status
from dtnd.cli.common import FILE, config_option, emit, json_option, load_settings
from dtnd_firmware import outcomes, protocol

if TYPE_CHECKING:
    from dtnd.settings import Settings

Result = Status | tuple[Mapping[str, object], str]  # or the facts for --json, and the words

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
) -> Callable[[Callable[..., Result]], click.Command]:
    """Make a command of a function that takes a `Plotter` and its own options."""
    # Every command takes --config, but a broken settings file must never hinder `stop`.
    config = config_option if sends_settings else click.option("--config", type=FILE, hidden=True)

    def decorate(function: Callable[..., Result]) -> click.Command:
        @wraps(function)
        def run(port: str | None, config: Path | None, as_json: bool, **options: Any) -> None:
            from dtnd.board.plotter import Plotter

            with Plotter(port, owner_settings(config) if sends_settings else None) as plotter:
                result = function(plotter=plotter, **options)
            if isinstance(result, Status):
                result = {**result.facts(), "message": describe(result)}, describe(result)
            emit(as_json, *result)

        return click.command(name, cls)(port_option(config(json_option(run))))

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


def owner_settings(config: Path | None) -> "Settings | None":
    """None if there is no settings file: the board's own settings then hold, not the defaults."""
    source = settings_source(config)
    return load_settings(source) if source else None
