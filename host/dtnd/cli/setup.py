"""`dtnd init`, `flash`, `image` and `check`."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

import dtnd
from dtnd.cli.board_options import force_option, owner_settings, port_option, settings_source
from dtnd.cli.common import FILE, Result, command, note, shown_progress
from dtnd.errors import DtndError
from dtnd.files.disk import DATA_ROOT, write_bytes

if TYPE_CHECKING:
    from dtnd.board.checkup import Question

_board_option = click.option(
    "--board",
    type=click.Choice(
        sorted(file.stem for file in (DATA_ROOT / "boards").glob("*.toml")), case_sensitive=False
    ),
    help="The kind of board.",
)
_output_option = click.option(
    "-o", "--output", "--config", type=FILE, default="plotter.toml", show_default=True
)
_micropython_option = click.option(
    "--micropython", type=FILE, metavar="FILE", help="Use this image, not the pinned download."
)


@command("init", _output_option)
@_board_option
@click.option(
    "--preset",
    type=click.Choice(("kit", "belts"), case_sensitive=False),
    default="kit",
    show_default=True,
    help="The common kit with spools, or a 1.5 m machine with belts.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init_command(board: str | None, preset: str, output: Path, force: bool) -> Result:
    """Write a commented settings file."""
    from dtnd.hardware.catalog import with_board
    from dtnd.settings_file import PRESETS, render_settings, settings_from

    if output.exists() and not force:
        raise DtndError(f"{output} exists already. Edit it, or replace it with --force.")
    settings = with_board(settings_from(PRESETS[preset]), board)
    write_bytes(output, render_settings(settings).encode())
    text = f"Wrote {output}. Enter your measurements under [machine], then run `dtnd flash`."
    return {"file": str(output)}, text


@command("flash")
@_board_option
@_micropython_option
@port_option
@click.option("--drive", type=FILE, metavar="FOLDER", help="A Pico's drive, if it is not found.")
@force_option
def flash_command(
    board: str | None,
    micropython: Path | None,
    port: str | None,
    drive: Path | None,
    force: bool,
    config: Path | None,
) -> Result:
    """Install or update MicroPython, the firmware and the settings.

    Plug a new Pico in with its BOOTSEL button held. The board keeps its drawing and its log, and
    also its settings if you have no plotter.toml. A MicroPython that is recent enough stays.
    """
    from dtnd.board.stored_settings import save_changes
    from dtnd.install.flashing import flash

    settings, file = owner_settings(config), settings_source(config)
    with shown_progress() as progress:
        done = flash(
            board,
            settings,
            port=port,
            drive=drive,
            micropython=micropython,
            force=force,
            progress=progress,
        )
    name = done.settings.board.name
    if file and settings and settings.board.name != name:
        save_changes(file, settings, {"board": {"name": name}})
        note(f"Recorded the board's name in {file}.")
    facts = {
        "board": name,
        "port": done.port,
        "wrote_micropython": done.wrote_micropython,
        "files": done.files,
    }
    work = f"{len(done.files)} files written" if done.files else "its files were up to date"
    return facts, f"The plotter at {done.port} is ready ({work}). Next: `dtnd check`."


@command("image")
@click.option(
    "-o", "--output", type=FILE, default="plotter.uf2", show_default=True, metavar="X.uf2"
)
@_board_option
@_micropython_option
@click.option("--path", "path_file", type=FILE, metavar="X.path", help="A drawing to include.")
def image_command(
    output: Path,
    board: str | None,
    micropython: Path | None,
    path_file: Path | None,
    config: Path | None,
) -> Result:
    """Make one UF2 file for a Pico: MicroPython, firmware, settings and a drawing.

    Copying it to a Pico in BOOTSEL mode replaces every file that the Pico had.
    """
    from dtnd.hardware.catalog import with_board
    from dtnd.install.image import pico_image

    inputs = (micropython, path_file, settings_source(config))
    if output.exists() and any(file and file.exists() and file.samefile(output) for file in inputs):
        raise DtndError(f"{output} is an input too. Name another file after -o.")
    settings = with_board(dtnd.load_settings(config), board)
    image = pico_image(settings, micropython, dtnd.read_path(path_file) if path_file else None)
    write_bytes(output, image)
    return (
        {"file": str(output), "board": settings.board.name, "bytes": len(image)},
        f"Wrote {output}. Hold BOOTSEL while you plug the Pico in, and copy this to its drive. "
        "It replaces every file on the Pico.",
    )


@command("check")
@click.option(
    "--only",
    type=click.Choice(("button", "pen", "motors", "speed"), case_sensitive=False),
    multiple=True,
    help="Check just this part. May be repeated.",
)
@port_option
def check_command(only: Sequence[str], port: str | None, config: Path | None) -> Result:
    """Walk through the wiring: the button, the pen's heights, the motors and the top speed."""

    file, saved = config or Path("plotter.toml"), False
    with dtnd.Plotter(port, owner_settings(config)) as plotter:
        checkup = plotter.check(only)
        with closing(checkup.questions()) as questions:
            for question in questions:
                question.answer = _ask(question)
        if checkup.changes:
            note("The check found these settings:")
            for section, table in checkup.changes.items():
                for key, value in table.items():
                    note(f"  {section}.{key} = {json.dumps(value)}")
            if saved := click.confirm(f"Write them to {file} and to the board?", None, err=True):
                checkup.save(file)
    if checkup.faults:
        raise DtndError(" ".join(checkup.faults))
    text = "Saved. Plan your drawings again." if saved else "The settings are unchanged."
    return {"changes": checkup.changes, "saved": saved}, f"No fault was found. {text}"


def _ask(question: "Question") -> object:
    """Questions go to standard error, to keep `--json` clean."""
    if question.kind == "notice":
        note(question.text)
        return None
    if question.kind == "confirm":
        return click.confirm(question.text, default=None, err=True)
    choices = click.Choice(question.choices, case_sensitive=False)
    kind = choices if question.choices else click.IntRange(500, 2500)
    return click.prompt(question.text, type=kind, err=True)
