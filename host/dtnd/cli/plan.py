"""`dtnd plan` and `dtnd preview`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, note, shown_progress
from dtnd.cli.option_types import SIZE
from dtnd.cli.plan_options import PlanningCommand
from dtnd.errors import DtndError
from dtnd.files.outputs import check_distinct, check_output, picture_name
from dtnd.planning.options import Item, PlanOptions, Source
from dtnd.progress import Progress

_PART_BYTES = 1_000_000


@command("plan", cls=PlanningCommand)
@click.option("-o", "--output", type=FILE, help="The path file.  [default: IN's name with .path]")
@click.option("--split", is_flag=True, help="Cut a large drawing into X-1.path, X-2.path, ...")
@click.option(
    "--part-size",
    type=click.IntRange(min=2),
    metavar="KB",
    help="Split into parts of at most so many kB.  [default: 1000, or what the board holds]",
)
def plan_command(
    sources: "list[Source | Item]",
    options: PlanOptions,
    output: Path | None,
    split: bool,
    part_size: int | None,
    config: Path | None,
) -> Result:
    """Turn drawings, photos and text into a path file for the board.

    IN is SVG, PDF, DXF, HPGL, THR, G-code, CSV, JPEG, PNG or WebP. A drawing keeps its true size
    and is centred on the sheet, or on home. Several lie side by side. A CSV file with the columns
    t,x,y keeps its coordinates and timing.
    """
    from dtnd.cli.cures.planning import worded
    from dtnd.hardware.flash_room import estimated_room_bytes
    from dtnd.report.summary import told

    if not sources:
        raise DtndError("Name something to draw: a file, --text or --example.")
    output = output or Path(f"{Path(getattr(sources[0], 'name', 'text')).stem}.path")
    check_output(output, "path")
    settings = dtnd.load_settings(config)
    room_bytes = estimated_room_bytes(settings)
    max_bytes = part_size * 1000 if part_size else min(_PART_BYTES, room_bytes) if split else None
    with shown_progress() as shown:
        progress = Progress(shown.step, lambda text: shown.note(told(worded(text))))
        plan = dtnd.plan_job(sources, settings, options, progress, max_bytes=max_bytes)
    files = plan.save(output)
    if max(len(part.data) for part in plan.parts) > room_bytes:
        note(
            f"The board has room for about {room_bytes / 1000:,.0f} kB, so this will not fit. "
            + ("Lower --part-size." if part_size else "Add --split to draw it in parts.")
        )
    return _report(replace(plan, notes=tuple(map(worded, plan.notes))), files)


@command("preview")
@click.argument("source", metavar="X.path", type=FILE)
@click.option("-o", "--output", type=FILE, help="A .png, .svg or .pdf file.  [default: X.png]")
@click.option("--paper", type=SIZE, help="Show a sheet of this size.")
@click.option("--travel", is_flag=True, help="Also show the moves with the pen up.")
@click.option("--plain", is_flag=True, help="Only the ink: a PNG, or an SVG of the strokes.")
def preview_command(
    source: Path,
    output: Path | None,
    paper: tuple[float, float] | None,
    travel: bool,
    plain: bool,
    config: Path | None,
) -> Result:
    """Picture a path file: the wall, the sheet, the ink as it will look, and the time it takes."""

    output = output or picture_name(Path(source.name), "preview")
    check_distinct(source, output)
    path, settings = dtnd.read_path(source), dtnd.load_settings(config)
    with shown_progress("Drawing the preview"):
        dtnd.write_preview(path, output, settings, paper, travel=travel, plain=plain)
    return {"file": str(output), "duration_s": path.duration_s}, f"Wrote {output}"


def _report(plan: "dtnd.Plan", files: Sequence[Path]) -> Result:
    from dtnd.planning.totals import Totals
    from dtnd.report.summary import describe, pen_changes, shading_share

    each = {str(file): Totals.of([part]) for file, part in zip(files, plan.parts, strict=True)}
    lines = [f"Wrote {file}: {describe(totals)}" for file, totals in each.items()]
    parts = [{**totals._asdict(), "file": file} for file, totals in each.items()]
    facts = parts[0]
    if len(parts) > 1:
        facts = {**plan.totals._asdict(), "parts": parts}
        lines.append(f"In all: {describe(plan.totals)}")
    lines += pen_changes(plan.totals)
    if len(plan.totals.pens) > 1:
        lines.append("--pens names the colours that you have, and --one-pen draws it all with one.")
    lines += (f"{line} --render outline leaves it out." for line in shading_share(plan.totals))
    return {**facts, "notes": plan.notes, "left_out": plan.left_out}, "\n".join(lines)
