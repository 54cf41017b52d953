"""`dtnd upload` and `dtnd pull`."""

from pathlib import Path

import click

import dtnd
from dtnd.cli.board_options import board_command, force_option
from dtnd.cli.common import FILE, Result, shown_progress
from dtnd.files.disk import replacing
from dtnd.files.outputs import check_output


@board_command("upload", sends_settings=True)
@click.argument("source", type=FILE, metavar="X.path")
@force_option
def upload_command(plotter: "dtnd.Plotter", source: Path, force: bool) -> Result:
    """Put a path file on the board, for its button to draw.

    The board also gets your plotter.toml. If there is none, it keeps the settings that it has.
    """
    with shown_progress() as progress:
        done = plotter.upload(source, force, progress)
    text = f"The board has {source} already." if done.skipped else f"Uploaded {source}."
    text += " Its settings are updated." * done.settings_changed
    return done._asdict(), f"{text} With the gondola at home, a short press draws it."


@board_command("pull")
@click.option("-o", "--output", type=FILE, default="draw.log", show_default=True, metavar="X.log")
@click.option("--force", is_flag=True, help="Pause a drawing that is under way.")
def pull_command(plotter: "dtnd.Plotter", output: Path, force: bool) -> Result:
    """Fetch the last job's log, for `dtnd plot`."""
    check_output(output, "log")
    with replacing(output) as scratch, shown_progress() as progress:
        size = scratch.write_bytes(plotter.pull(force, progress))
    return {"file": str(output), "bytes": size}, f"Wrote {output} ({size:,} bytes)."
