"""`dtnd upload` and `dtnd pull`."""

from pathlib import Path

import click

from dtnd.cli.board_options import (
    connect,
    force_option,
    owner_settings,
    port_option,
    unused_config_option,
    voice,
)
from dtnd.cli.common import FILE, config_option, emit, json_option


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
    from dtnd.board.admission import MAX_PATH_BYTES, check_path
    from dtnd.board.transfer import upload
    from dtnd.files.disk import read_bytes

    settings, data = owner_settings(config), read_bytes(source, MAX_PATH_BYTES)
    check_path(data, str(source), settings)  # a bad file is a more useful message than "no board"
    with connect(port) as link, voice() as speak:
        done = upload(link, data, str(source), settings, force, speak)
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
    from dtnd.board.transfer import pull
    from dtnd.files.disk import replacing

    with replacing(output) as scratch, connect(port) as link, voice() as speak:
        size = scratch.write_bytes(pull(link, force, speak))
    emit(as_json, {"file": str(output), "bytes": size}, f"Wrote {output} ({size:,} bytes).")
