"""`dtnd reproduce` and `dtnd solve`: the papers' methods, on their robots and on one's own."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, shown_progress, unread_config
from dtnd.progress import Progress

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


@command("reproduce")
@click.argument("paper", type=click.Choice(["tracking", "arm", "spatial"], case_sensitive=False))
@_out_option(default="reproduction")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="Seed of the genetic algorithm; nothing else is random.",
)
def reproduce_command(paper: str, out: Path, seed: int, config: Path | None) -> Result:
    """Redraw a paper's figures and tables, and check its claims."""
    settings = dtnd.load_settings(config)
    arguments = {"tracking": (settings,), "arm": (), "spatial": (seed,)}[paper]
    with shown_progress("Starting") as progress:
        method = import_module(f"dtnd.methods.{paper}.reproduce")
        return _written(lambda: method.reproduce(*arguments, progress), out, progress)


@command("solve", unread_config)
@click.argument("paper", type=click.Choice(["arm", "spatial"], case_sensitive=False))
@click.argument("robot", metavar="ROBOT.toml", type=FILE)
@click.argument("path", metavar="PATH.csv", type=FILE)
@_out_option(default="solution")
def solve_command(paper: str, robot: Path, path: Path, out: Path) -> Result:
    """Run the arm's or the four-cable method on your own robot and path.

    PATH.csv has the columns t, x, y and for `spatial` z, in seconds and metres.
    """
    with shown_progress("Solving") as progress:
        method = import_module(f"dtnd.methods.{paper}.solve")
        return _written(lambda: method.solve(robot, path), out, progress)


def _written(work: "Callable[[], Results]", out: Path, progress: Progress) -> Result:
    from dtnd.native.first_use import first_use

    with first_use(progress):
        result = work()
    progress.step("Drawing the figures")
    files = result.write(out)
    text = f"{result.summary()}\n\nThe tables and figures are in {files[0]}."
    return {**result.as_json(), "files": [str(file) for file in files]}, text
