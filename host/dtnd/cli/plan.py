"""`dtnd plan` and `dtnd preview`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from dtnd.cli.common import (
    FILE,
    check_distinct,
    check_output,
    config_option,
    emit,
    json_option,
    load_settings,
    note,
)
from dtnd.drawing.choices import LAYER_MODES, PEN_CONVENTIONS
from dtnd.errors import DtndError

if TYPE_CHECKING:
    from dtnd.drawing.model import Drawing, TimedPath
    from dtnd.pathfile import PathFile
    from dtnd.planning.options import PlanOptions
    from dtnd.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

_PART_BYTES = 1_000_000
_TEXT_HEIGHT = "20mm"
_SUMMED_FACTS = ("strokes", "pauses", "pen_down_mm", "pen_up_mm", "duration_s", "bytes")

_PLANNING_OPTIONS = (
    click.option(
        "--fit", metavar="SIZE", help="Scale to fit 200x150mm, a4, a4-landscape and so on."
    ),
    click.option("--margin", metavar="LENGTH", help="Keep this clear on each side of --fit."),
    click.option("--at", metavar="X,Y", help="Centre the drawing here, in mm from home; y is up."),
    click.option(
        "--rotate", type=float, default=0.0, metavar="DEGREES", help="Turn anticlockwise."
    ),
    click.option("--as-is", is_flag=True, help="Keep the file's coordinates, with 0,0 at home."),
    click.option("--one-pen", is_flag=True, help="Join all layers, and never ask for another pen."),
    click.option("--keep-order", is_flag=True, help="Keep the strokes' order and direction."),
    click.option(
        "--pause-each-layer", is_flag=True, help="Pause between layers of one colour too."
    ),
    click.option(
        "--pause-every", metavar="LENGTH", help="Pause after drawing this far, as in 50m."
    ),
    click.option(
        "--pen",
        type=click.Choice(PEN_CONVENTIONS, case_sensitive=False),
        metavar="KIND",
        help=f"What lowers the pen in G-code: {', '.join(PEN_CONVENTIONS)}.  "
        "[default: told from the file]",
    ),
    click.option(
        "--layers",
        type=click.Choice(LAYER_MODES, case_sensitive=False),
        default="auto",
        show_default=True,
        help="What divides an SVG file into layers.",
    ),
)


def planning_options(command: Command) -> Command:
    """Give a command the options of planning. It passes them on to `plan_options`."""
    for option in reversed(_PLANNING_OPTIONS):
        command = option(command)
    return command


def plan_options(
    *, fit: str | None, margin: str | None, at: str | None, pause_every: str | None, **rest: Any
) -> "PlanOptions":
    """The library's options, from the values that `planning_options` gives a command."""
    from dtnd.planning.options import PlanOptions, parse_length, parse_place, parse_size

    return PlanOptions(
        fit=None if fit is None else parse_size(fit),
        margin=0.0 if margin is None else parse_length(margin),
        at=None if at is None else parse_place(at),
        pause_every=None if pause_every is None else parse_length(pause_every),
        **rest,
    )


def plan_aloud(
    source: "Path | Drawing | TimedPath",
    settings: "Settings",
    options: "PlanOptions",
    max_bytes: int | None = None,
) -> "list[PathFile]":
    """Plan, with the reader's notes and, on a terminal, a progress bar on standard error."""
    from dtnd.planning.plan import plan_parts, read

    with _progress_bar() as progress:
        drawing = read(source, settings, options)
        progress(0.0)
        try:
            parts = plan_parts(drawing, settings, options, progress, max_bytes=max_bytes)
        finally:
            progress(None)
            for line in drawing.notes:
                note(line)
    return parts


@click.command("plan")
@click.argument("source", metavar="[IN]", type=FILE, required=False)
@click.option("-o", "--output", type=FILE, help="The path file.  [default: IN's name with .path]")
@click.option("--text", help="Draw this text in a single-stroke font, in place of IN.")
@click.option("--text-height", metavar="LENGTH", help=f"Of a capital.  [default: {_TEXT_HEIGHT}]")
@click.option(
    "--example",
    type=click.Choice(("rabbit", "lissajous"), case_sensitive=False),
    help="Draw a built-in figure, in place of IN.",
)
@planning_options
@click.option(
    "--split", is_flag=True, help="Cut a large drawing into X-1.path, X-2.path and so on."
)
@click.option(
    "--part-size",
    type=click.IntRange(min=2),
    metavar="KB",
    help="Split into parts of at most so many kB.  [default: 1000, or what the board holds]",
)
@config_option
@json_option
def plan_command(
    source: Path | None,
    output: Path | None,
    text: str | None,
    text_height: str | None,
    example: str | None,
    split: bool,
    part_size: int | None,
    config: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Turn an SVG, G-code or CSV file into a path file for the board.

    A drawing keeps its true size and is centred on home. A CSV file with the columns t,x,y keeps
    its coordinates and timing.
    """
    from dtnd.hardware.flash_room import estimated_room_bytes
    from dtnd_firmware.path_header import MAGIC

    if [source, text, example].count(None) != 2:
        raise DtndError("Name one thing to draw: a file, --text or --example.")
    if text_height is not None and text is None:
        raise DtndError("--text-height is only for --text. Use --fit to scale a drawing.")
    output = output or Path(f"{source.stem if source else example or 'text'}.path")
    check_output(output, ".path", MAGIC)
    options, settings = plan_options(**choices), load_settings(config)
    room_bytes = estimated_room_bytes(settings)
    max_bytes = min(_PART_BYTES, room_bytes) if split else None
    parts = plan_aloud(
        source or _built_in(text, text_height or _TEXT_HEIGHT, example),
        settings,
        options,
        part_size * 1000 if part_size else max_bytes,
    )
    _report(parts, _save(parts, output), as_json)
    if max(len(part.data) for part in parts) > room_bytes:
        note(
            f"The board has room for about {room_bytes / 1000:,.0f} kB, so this will not fit. "
            + ("Lower --part-size." if part_size else "Add --split to draw it in parts.")
        )


@click.command("preview")
@click.argument("source", metavar="X.path", type=FILE)
@click.option("-o", "--output", type=FILE, help="A .png, .svg or .pdf file.  [default: X.png]")
@click.option("--paper", metavar="SIZE", help="Show this sheet.  [default: that of --fit, or a4]")
@config_option
@json_option
def preview_command(
    source: Path, output: Path | None, paper: str | None, config: Path | None, as_json: bool
) -> None:
    """Picture a path file: the wall, the paper, the strokes, the travel and the time it takes."""
    from dtnd.pathfile import read_path
    from dtnd.planning.options import parse_size
    from dtnd.report.preview import write_preview

    output = output or Path(f"{source.stem}.png")
    check_distinct(source, output)
    path = read_path(source)
    write_preview(path, output, load_settings(config), None if paper is None else parse_size(paper))
    emit(as_json, {"file": str(output), "duration_s": path.duration_s}, f"Wrote {output}")


def _built_in(text: str | None, height: str, example: str | None) -> "Drawing | TimedPath":
    if text is not None:
        from dtnd.drawing.text import text_drawing
        from dtnd.planning.options import parse_length

        return text_drawing(text, parse_length(height))
    from dtnd.drawing import examples

    return examples.rabbit() if example == "rabbit" else examples.lissajous()


@contextmanager
def _progress_bar() -> Iterator[Callable[[float | None], None]]:
    """Yield a function that shows a share of the work, or with None clears the bar."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc="Reading", total=1, leave=False, bar_format=shape, miniters=0) as bar:

        def show(share: float | None) -> None:
            if share is None:
                bar.close()
            elif share:
                bar.update(share - bar.n)
            else:
                bar.set_description_str("Planning")

        yield show


def _save(parts: "Sequence[PathFile]", output: Path) -> list[Path]:
    """Write every part, or none."""
    from dtnd.files.disk import replacing
    from dtnd_firmware.path_header import MAGIC

    numbers = [f"-{n:0{len(str(len(parts)))}}" for n in range(1, len(parts) + 1)]
    files = [output.with_stem(output.stem + n) for n in numbers] if len(parts) > 1 else [output]
    with ExitStack() as stack:
        for part, file in zip(parts, files, strict=True):
            check_output(file, ".path", MAGIC)
            stack.enter_context(replacing(file)).write_bytes(part.data)
    return files


def _report(parts: "Sequence[PathFile]", files: Sequence[Path], as_json: bool) -> None:
    from dtnd.report.summary import describe, facts_of, pen_changes

    each = [{**facts_of(part), "file": str(file)} for part, file in zip(parts, files, strict=True)]
    facts = each[0]
    lines = [f"Wrote {one['file']}: {describe(one)}" for one in each]
    if len(parts) > 1:
        facts = {key: round(sum(one[key] for one in each), 3) for key in _SUMMED_FACTS}
        left, bottom, right, top = zip(*(part.notes["ink_mm"] for part in parts), strict=True)
        facts["width_mm"], facts["height_mm"] = max(right) - min(left), max(top) - min(bottom)
        facts["layers"], facts["parts"] = each[0]["layers"], each
        lines.append(f"In all: {describe(facts)}")
    emit(as_json, facts, "\n".join(lines + pen_changes(facts)))
