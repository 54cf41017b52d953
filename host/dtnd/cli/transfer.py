"""`dtnd upload` and `dtnd pull`."""

from pathlib import Path

import click

from dtnd.cli.board_options import (
    connect,
    force_option,
    owner_settings,
    port_option,
    unused_config_option,
)
from dtnd.cli.common import FILE, config_option, emit, json_option
from dtnd.cli.progress_bar import shown_progress


@click.command("upload")
@click.argument("source", type=FILE, metavar="X.path")
@port_option
@force_option
@config_option
@json_option
def upload_command(
    source: Path, port: str | None, force: bool, config: Path | None, as_json: bool
) -> None:
    """Put a path file on the board, for its button to draw.

    The board also gets your plotter.toml. If there is none, it keeps the settings that it has.
    """
    with connect(port, owner_settings(config)) as plotter, shown_progress() as progress:
        done = plotter.upload(source, force, progress)
    text = f"The board has {source} already." if done.skipped else f"Uploaded {source}."
    text += " Its settings are updated." * done.settings_changed
    emit(as_json, done._asdict(), f"{text} With the gondola at home, a short press draws it.")


@click.command("pull")
@click.option("-o", "--output", type=FILE, default="draw.log", show_default=True, metavar="X.log")
@port_option
@click.option("--force", is_flag=True, help="Pause a drawing that is under way.")
@unused_config_option
@json_option
def pull_command(output: Path, port: str | None, force: bool, as_json: bool) -> None:
    """Fetch the last job's log, for `dtnd plot`."""
    from dtnd.files.disk import replacing

    with replacing(output) as scratch, connect(port) as plotter, shown_progress() as progress:
        size = scratch.write_bytes(plotter.pull(force, progress))
    emit(as_json, {"file": str(output), "bytes": size}, f"Wrote {output} ({size:,} bytes).")
