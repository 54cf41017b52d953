"""`dtnd reproduce` and `dtnd solve`: the papers' methods, on their robots and on one's own."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.cli.common import FILE, config_option, emit, json_option, load_settings

if TYPE_CHECKING:
    from dtnd.methods.results import Results

_out_option = partial(
    click.option,
    "--out",
    type=click.Path(path_type=Path, file_okay=False, writable=True),
    show_default=True,
    metavar="DIR",
    help="Folder for the figures and tables.",
)


@click.command("reproduce")
@click.argument("paper", type=click.Choice(["tracking", "arm", "spatial"], case_sensitive=False))
@_out_option(default="reproduction")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="Seed of the genetic algorithm; nothing else is random.",
)
@config_option
@json_option
def reproduce_command(paper: str, out: Path, seed: int, config: Path | None, as_json: bool) -> None:
    """Redraw a paper's figures and tables, and check its claims."""
    settings = load_settings(config)
    if paper == "tracking":
        from dtnd.methods.tracking import reproduce as tracking

        result = tracking.reproduce(settings)
    elif paper == "arm":
        from dtnd.methods.arm import reproduce as arm

        result = arm.reproduce()
    else:
        from dtnd.methods.spatial import reproduce as spatial

        result = spatial.reproduce(seed)
    _write(result, out, as_json)


@click.command("solve")
@click.argument("paper", type=click.Choice(["arm", "spatial"], case_sensitive=False))
@click.argument("robot", metavar="ROBOT.toml", type=FILE)
@click.argument("path", metavar="PATH.csv", type=FILE)
@_out_option(default="solution")
@click.option("--config", type=FILE, hidden=True, expose_value=False)
@json_option
def solve_command(paper: str, robot: Path, path: Path, out: Path, as_json: bool) -> None:
    """Run the arm's or the four-cable method on your own robot and path.

    PATH.csv has the columns t, x, y and for `spatial` z, in seconds and metres.
    """
    result = import_module(f"dtnd.methods.{paper}.solve").solve(robot, path)
    _write(result, out, as_json)


def _write(result: "Results", out: Path, as_json: bool) -> None:
    files = result.write(out)
    emit(
        as_json,
        {**result.as_json(), "files": [str(file) for file in files]},
        f"{result.summary()}\n\nThe tables and figures are in {files[0]}.",
    )
