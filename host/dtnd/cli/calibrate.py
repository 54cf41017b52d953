"""`dtnd calibrate` and `dtnd map`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from dtnd.errors import DtndError

if TYPE_CHECKING:
    from dtnd.calibration.fit import Fit
    from dtnd.calibration.sheet import Sheet
    from dtnd.calibration.update import Calibration
    from dtnd.report.wall_map import Place

_paper_option = click.option(
    "--paper", metavar="SIZE", help="As in a2-landscape or 900x600mm.  [default: a4-landscape]"
)


@click.group("calibrate")
def calibrate_command() -> None:
    """Find the machine's true geometry with a ruler.

    Draw the pattern, measure it, and fit the readings.
    """


@calibrate_command.command("pattern")
@click.option("-o", "--output", type=FILE, default="calibration.path", show_default=True)
@_paper_option
@config_option
@json_option
def pattern_command(output: Path, paper: str | None, config: Path | None, as_json: bool) -> None:
    """Plan the marks. Beside the path file go a picture of what to measure and a table to fill."""
    from dtnd.calibration.guide import write_guide
    from dtnd.calibration.pattern import gauge_places, plan_pattern
    from dtnd.calibration.sheet import Sheet
    from dtnd.calibration.sheet_file import blank_table, free_table_name
    from dtnd.files.disk import replacing
    from dtnd.report.summary import duration
    from dtnd_firmware.path_header import MAGIC

    check_output(output, ".path", MAGIC)
    settings = load_settings(config)
    sheet = Sheet.blank(settings, _size(paper))
    path, pairs = plan_pattern(sheet, settings), sheet.best_pairs()
    table, picture = free_table_name(output.with_suffix(".csv")), output.with_suffix(".png")
    check_distinct(output, table, picture)
    with replacing(output) as new_path, replacing(table) as new_table:
        new_path.write_bytes(path.data)
        new_table.write_bytes(blank_table(sheet, pairs))
        write_guide(sheet, pairs, picture)
    facts = {
        "marks": sheet.marks,
        "measure": pairs,
        "backlash_gauge": [{"backlash_mm": mm, "x_mm": x} for mm, x in gauge_places(sheet).items()],
        "paper_mm": sheet.paper_mm,
        "duration_s": path.duration_s,
        "file": str(output),
        "picture": str(picture),
        "table": str(table),
    }
    width, height = sheet.paper_mm
    same_config = f" --config {config}" if config else ""
    emit(
        as_json,
        facts,
        f"1. Centre paper {width:g} mm wide and {height:g} mm tall on home.\n"
        f"2. Draw {output}, which takes {duration(path.duration_s)}.\n"
        f"3. Measure the {len(pairs)} distances in {picture} and enter them in {table}.\n"
        f"4. Run: dtnd calibrate fit {table}{same_config}",
    )


@calibrate_command.command("fit")
@click.argument("source", metavar="[M.csv]", type=FILE, required=False)
@click.option("-o", "--output", type=FILE, help="The new settings.  [default: update those in use]")
@click.option("--backlash", metavar="MM", help="The number above the gauge's straightest line.")
@click.option(
    "--ruler-error",
    metavar="MM",
    default="0.25",
    show_default=True,
    help="How far a typical reading is off; about 1 for a tape measure.",
)
@_paper_option
@config_option
@json_option
def fit_command(
    source: Path | None,
    output: Path | None,
    backlash: str | None,
    ruler_error: str,
    paper: str | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Fit the geometry to a table with the columns from,to,mm. With no table, ask for each."""
    from dtnd.calibration.sheet import Sheet
    from dtnd.calibration.sheet_file import read_readings
    from dtnd.calibration.update import Calibration

    check_distinct(source, output)
    if output != config:
        check_output(output, ".toml")
    backlash_mm = None if backlash is None else _backlash_mm(backlash)
    ruler_mm = _length_mm(ruler_error, "--ruler-error", 0.05, 5)
    calibration = Calibration.of(config, output, backlash_mm, ruler_mm)
    sheet, readings = read_readings(source) if source else (None, ())
    if sheet is None:
        calibration.check_drawn_with(load_settings(config))
        blank = Sheet.blank(calibration.settings, _size(paper))
        sheet = calibration.sheet_of(blank, readings)
    if source is None:
        calibration, result = _interview(calibration, sheet)
    else:
        try:
            result = calibration.fit(sheet)
        except DtndError as error:
            raise DtndError(f"{source}: {error}") from error
    facts = calibration.save(result)
    emit(as_json, facts, "\n".join(_fit_lines(facts)))


@click.command("map")
@click.option("-o", "--output", type=FILE, default="map.png", show_default=True)
@_paper_option
@config_option
@json_option
def map_command(output: Path, paper: str | None, config: Path | None, as_json: bool) -> None:
    """Picture cable tension, resolution and the safe area, and say where paper is best placed."""
    from dtnd.calibration.sheet import A4_MM
    from dtnd.report.wall_map import best_place, place_at, write_map

    settings = load_settings(config)
    area, (width, height) = settings.safe_area, A4_MM
    paper_mm = _size(paper) or (min(width, area.width_mm), min(height, area.height_mm))
    best, at_home = best_place(settings, paper_mm), place_at(settings, paper_mm, 0, 0)
    write_map(settings, best.paper, output)
    facts = {
        "file": str(output),
        "safe_area": area._asdict(),
        "paper_mm": paper_mm,
        "best": _place_facts(best),
        "at_home": _place_facts(at_home),
    }
    x_mm, y_mm = map(round, best.paper.centre_mm)
    emit(
        as_json,
        facts,
        f"The safe area is {area.width_mm:g} x {area.height_mm:g} mm: x {area.left_mm:g} to "
        f"{area.right_mm:g} and y {area.bottom_mm:g} to {area.top_mm:g} mm from home.\n"
        f"Paper of {paper_mm[0]:g} x {paper_mm[1]:g} mm is best centred between the motors, "
        f"{settings.machine.home_drop_mm - y_mm:.0f} mm below where the cables hang. "
        f"Move home there before you calibrate, or plan with --at={x_mm},{y_mm}\n"
        f"  There:   {_place_words(best)}\n  On home: {_place_words(at_home)}\nWrote {output}",
    )


def _size(paper: str | None) -> tuple[float, float] | None:
    from dtnd.planning.options import parse_size

    return None if paper is None else parse_size(paper)


def _length_mm(text: str, what: str, low: float, high: float) -> float:
    from dtnd.planning.options import parse_length

    length_mm = parse_length(text.replace(",", "."))
    if not low <= length_mm <= high:
        raise DtndError(f"{what} cannot be {length_mm:g} mm. Give {low:g} to {high:g} mm.")
    return length_mm


def _backlash_mm(text: str) -> float:
    from dtnd.calibration.sheet import MOST_BACKLASH_MM

    return _length_mm(text, "The backlash", 0, MOST_BACKLASH_MM)


def _ask(question: str, parse: Callable[[str], float]) -> float | None:
    """A number, or None for an empty answer. Questions go to standard error, clear of --json."""
    while True:
        click.echo(f"{question}: ", nl=False, err=True)
        if not (answer := sys.stdin.readline().strip()):
            return None
        try:
            return parse(answer)
        except DtndError as error:
            note(str(error))


def _interview(calibration: "Calibration", blank: "Sheet") -> "tuple[Calibration, Fit | None]":
    """Ask for the readings, and again for as long as they fail and the owner changes some."""
    from dtnd.calibration.sheet import Pair, Reading
    from dtnd.calibration.sheet_file import parse_distance

    readings: dict[Pair, Reading] = {}

    def ask(pairs: list[Pair]) -> bool:
        before = dict(readings)
        for pair in pairs:
            kept = f" [{readings[pair].mm:g}]" if pair in readings else ""
            if mm := _ask(f"{pair[0]} to {pair[1]}{kept}", parse_distance):
                readings[pair] = Reading(*pair, mm)
        return readings != before

    note("Give each distance in millimetres, between the centres of two crosses. Enter skips one.")
    ask(blank.best_pairs())
    if calibration.backlash_mm is None:
        answer = _ask("The number above the straightest line (optional)", _backlash_mm)
        calibration = replace(calibration, backlash_mm=answer)
    if not readings:
        if calibration.backlash_mm is None:
            raise DtndError("Nothing was entered. Type the distances, or name a filled-in table.")
        return calibration, None
    while True:
        try:
            result = calibration.fit(calibration.sheet_of(blank, tuple(readings.values())))
        except DtndError as error:
            note(f"{error}\nCorrect what is wrong. Enter keeps a reading.")
            if not ask(blank.best_pairs()):
                raise
            continue
        if result.mistakes:
            note(
                "The others contradict what follows. Measure it again, or leave it out with Enter."
            )
        if not ask([mistake.reading[:2] for mistake in result.mistakes]):
            return calibration, result


def _fit_lines(facts: dict[str, Any]) -> list[str]:
    written = (
        f"Wrote {facts['file']}, with a backlash of {facts['backlash_mm']:g} mm. "
        "Plan your drawings again; `dtnd upload` gives the board the new settings."
    )
    if "values" not in facts:
        return [written]
    lines = [f"{'Setting':24}{'Drawn with':>11}{'Fitted':>11}"]
    for key, row in facts["values"].items():
        shape = ".1f" if key.endswith("_mm") else ".4f"
        before, value, doubt = (format(number, shape) for number in row.values())
        lines.append(f"{key:24}{before:>11}{value:>11} +/- {doubt}")
    lines += ["", f"{'Distance':10}{'Measured':>10}{'Residual':>10}"]
    lines += [
        f"{row['from'] + '-' + row['to']:10}{row['mm']:10.2f}{row['residual_mm']:+10.2f}"
        for row in facts["residuals"]
    ]
    lines.append("")
    lines += [
        f"{row['from']}-{row['to']} looks mistyped and was left out: it reads {row['mm']:g} mm, "
        f"and the others say {row['expected_mm']:g} mm. Measure it again for a better fit."
        for row in facts["outliers"]
    ]
    if facts["sheets_used"] > 1:
        lines.append(f"The fit combines {facts['sheets_used']} sheets, which agree.")
    if facts["sheets_dropped"]:
        lines.append("Earlier sheets disagree with this one and were dropped. Has home moved?")
    lines.append(
        f"Expected worst error on the sheet: {facts['error_before_mm']:.2f} mm before, "
        f"{facts['error_after_mm']:.2f} mm after "
        f"({facts['error_in_safe_area_mm']:.1f} mm over the whole safe area)."
    )
    return [*lines, written]


def _place_facts(place: "Place") -> dict[str, object]:
    return {**place._asdict(), "paper": place.paper._asdict(), "centre_mm": place.paper.centre_mm}


def _place_words(place: "Place") -> str:
    if not place.is_safe:
        return "it leaves the safe area"
    return (
        f"cables pull {place.least_tension:.2f} to {place.most_tension:.2f} gondola weights, "
        f"steps resolve {place.rounding_mm * 1000:.0f} micrometres"
    )
