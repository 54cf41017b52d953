"""Options and output that the commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from dtnd.settings import Settings

FILE = click.Path(path_type=Path)

config_option = click.option(
    "--config", type=FILE, metavar="FILE", help="Settings file.  [default: plotter.toml if present]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def load_settings(config: Path | None) -> "Settings":
    """The settings behind `--config`, imported late to keep `--help` quick."""
    from dtnd import settings_file

    return settings_file.load_settings(config)


def emit(as_json: bool, facts: Mapping[str, object], text: str) -> None:
    """Print a command's result. Notes and progress go to standard error instead."""
    click.echo(json.dumps(facts, allow_nan=False) if as_json else text)


def note(text: str) -> None:
    click.echo(text, err=True)
