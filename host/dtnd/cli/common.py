"""Options and output that the commands share."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.errors import DtndError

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


def check_output(file: Path | None, suffix: str, magic: bytes = b"") -> None:
    """Any new name will do, but a slip after -o must not cost the owner another kind of file."""
    if file and file.is_dir():
        raise DtndError(f"{file} is a folder. Name a file.")
    if file and file.suffix.lower() != suffix and file.is_file():
        with file.open("rb") as old:
            start = old.read(len(magic) or 1)
        if start and start != magic:
            raise DtndError(f"{file} exists and is no {suffix[1:]} file. Choose another name.")


def check_distinct(*files: Path | None) -> None:
    """Refuse to write one of a command's files over another."""
    names = [os.path.realpath(file) for file in files if file]
    for name in names:
        if names.count(name) > 1:
            raise DtndError(f"{name} is named twice. The files need names of their own.")


def emit(as_json: bool, facts: Mapping[str, object], text: str) -> None:
    """Print a command's result. Notes and progress go to standard error instead."""
    click.echo(json.dumps(facts, allow_nan=False) if as_json else text)


def note(text: str) -> None:
    click.echo(text, err=True)
