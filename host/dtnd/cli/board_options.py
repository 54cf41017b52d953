"""What the commands that talk to a board share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.cli.common import FILE, emit, load_settings

if TYPE_CHECKING:
    from dtnd.board.plotter import Plotter
    from dtnd.board.status import Status
    from dtnd.settings import Settings

port_option = click.option(
    "--port",
    envvar="DTND_PORT",
    show_envvar=True,
    metavar="PORT",
    help="A device or a pyserial URL.  [default: the only board plugged in]",
)
force_option = click.option(
    "--force", is_flag=True, help="Go on even if that interrupts or drops a drawing."
)
# Every command takes --config, but a broken settings file must never stand in the way of `stop`.
unused_config_option = click.option("--config", type=FILE, hidden=True, expose_value=False)


def connect(port: str | None, settings: "Settings | None" = None) -> "Plotter":
    from dtnd.board.plotter import Plotter

    return Plotter(port, settings)


def settings_source(config: Path | None) -> Path | None:
    from dtnd.settings_file import DEFAULT_FILE

    return config or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)


def owner_settings(config: Path | None) -> "Settings | None":
    """None if there is no settings file: the board's own settings then hold, not the defaults."""
    source = settings_source(config)
    return load_settings(source) if source else None


def emit_status(as_json: bool, status: "Status") -> None:
    emit(as_json, status.facts(), status.describe())
