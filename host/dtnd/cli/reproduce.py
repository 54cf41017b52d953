"""`dtnd reproduce`: run a paper's experiments again."""

from pathlib import Path

import click

from dtnd.cli.common import config_option, emit, json_option, load_settings


@click.command("reproduce")
@click.argument("paper", type=click.Choice(["tracking", "arm", "spatial"], case_sensitive=False))
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False, writable=True),
    default="reproduction",
    show_default=True,
    metavar="DIR",
    help="Folder for the figures and tables.",
)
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
    files = result.write(out)
    emit(
        as_json,
        {**result.as_json(), "files": [str(file) for file in files]},
        f"{result.summary()}\n\nThe tables and {len(result.figures)} figures are in {files[0]}.",
    )
