"""`dtnd calibrate` and `dtnd map`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, note
from dtnd.cli.option_types import SIZE
from dtnd.errors import DtndError, blaming
from dtnd.files.outputs import check_distinct, check_output
from dtnd.files.units import parse_length

if TYPE_CHECKING:
    from dtnd.calibration.fit import Fit
    from dtnd.calibration.sheet import Sheet
    from dtnd.calibration.update import Calibration

Size = tuple[float, float]

_paper_option = click.option(
    "--paper", type=SIZE, help="As in a2-landscape or 900x600mm.  [default: a4-landscape]"
)


def _mm(text: str) -> float:
    return parse_length(text.replace(",", "."))


@command("pattern")
@click.option("-o", "--output", type=FILE, default="calibration.path", show_default=True)
@_paper_option
def pattern_command(output: Path, paper: Size | None, config: Path | None) -> Result:
    """Plan the marks. Beside the path file go a picture of what to measure and a table to fill."""
    from dtnd.calibration.pattern import Pattern
    from dtnd.report.summary import duration

    check_output(output, "path")
    check_distinct(output, output.with_suffix(".csv"), output.with_suffix(".png"))
    pattern = Pattern.of(dtnd.load_settings(config), paper)
    files = pattern.save(output)
    (width, height), table = pattern.sheet.paper_mm, files["table"]
    same_config = f" --config {config}" if config else ""
    return (
        pattern.facts() | files,
        f"1. Hang paper {width:g} mm wide and {height:g} mm tall, level and centred on home.\n"
        f"2. Draw {output}, which takes {duration(pattern.path.duration_s)}.\n"
        f"3. Measure the distances in {files['picture']} and enter them in {table}.\n"
        f"4. Run: dtnd calibrate fit {table}{same_config}",
    )


@command("fit")
@click.argument("source", metavar="[M.csv]", type=FILE, required=False)
@click.option("-o", "--output", type=FILE, help="The new settings.  [default: update those in use]")
@click.option("--backlash", type=_mm, help="The number above the gauge's straightest line.")
@click.option("--ruler-error", type=_mm, help="Of a reading.  [default: 0.25mm; 0.5mm above A4]")
@_paper_option
def fit_command(
    source: Path | None,
    output: Path | None,
    backlash: float | None,
    ruler_error: float | None,
    paper: Size | None,
    config: Path | None,
) -> Result:
    """Fit the geometry to a table with the columns from,to,mm. With no table, ask for each."""
    from dtnd.calibration.sheet_file import read_readings
    from dtnd.calibration.update import Calibration

    check_distinct(source, output)
    if output != config:
        check_output(output, "settings")
    calibration = Calibration.of(config, output, backlash, ruler_error)
    sheet, readings = read_readings(source) if source else (None, ())
    sheet = sheet or calibration.sheet_of(calibration.blank_sheet(paper), readings)
    if source is None:
        calibration, result = _interview(calibration, sheet)
    else:
        with blaming(source):
            result = calibration.fit(sheet)
    facts = calibration.save(result)
    return facts, "\n".join(_fit_lines(facts))


@click.group("calibrate", commands=[pattern_command, fit_command])
def calibrate_command() -> None:
    """Find the machine's true geometry with a ruler.

    Draw the pattern, measure it, and fit the readings.
    """


@command("map")
@click.option("-o", "--output", type=FILE, default="map.png", show_default=True)
@_paper_option
def map_command(output: Path, paper: Size | None, config: Path | None) -> Result:
    """Picture cable tension, resolution and the safe area, and say where paper is best placed."""
    from dtnd.files.disk import write_bytes
    from dtnd.files.figures import picture_format
    from dtnd.report.wall_map import advise, map_bytes

    settings = dtnd.load_settings(config)
    area, paper_mm, best, at_home = advice = advise(settings, paper)
    write_bytes(output, map_bytes(settings, best.paper, picture_format(output)))
    x_mm, y_mm = map(round, best.paper.centre_mm)
    return (
        {"file": str(output), **advice.facts()},
        f"The safe area is {area.width_mm:g} x {area.height_mm:g} mm: x {area.left_mm:g} to "
        f"{area.right_mm:g} and y {area.bottom_mm:g} to {area.top_mm:g} mm from home.\n"
        f"Paper of {paper_mm[0]:g} x {paper_mm[1]:g} mm is best centred between the motors, "
        f"{settings.machine.home_drop_mm - y_mm:.0f} mm below where the cables hang. "
        f"Move home there before you calibrate, or plan with --at={x_mm},{y_mm}\n"
        f"  There:   {best}\n  On home: {at_home}\nWrote {output}",
    )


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
    from dtnd.calibration.errors import Pair
    from dtnd.calibration.sheet import Reading
    from dtnd.calibration.sheet_file import parse_distance

    readings: dict[Pair, Reading] = {}

    def ask(pairs: list[Pair]) -> bool:
        before = dict(readings)
        for pair in pairs:
            kept = f" [{readings[pair].mm:g}]" if pair in readings else ""
            if mm := _ask(f"{pair[0]} to {pair[1]}{kept}", parse_distance):
                readings[pair] = Reading(*pair, mm)
        return readings != before

    note(
        "Give each distance in millimetres, from the centre of a cross to another, or the shortest "
        "way to an edge of the paper. Enter skips one."
    )
    ask(blank.best_pairs())
    if calibration.backlash_mm is None:
        answer = _ask("The number above the straightest line (optional)", _mm)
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
            note("The others contradict what follows. Measure it again, or skip it with Enter.")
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
    if facts["is_unchanged"]:
        lines.append("The readings show no error, so the machine's sizes stay as they were.")
    if not facts["is_square"]:
        lines.append("Drawings may come out turned. Also measure the distances to the bottom edge.")
    trusted = "x {left_mm:.0f} to {right_mm:.0f} and y {bottom_mm:.0f} to {top_mm:.0f} mm"
    return [
        *lines,
        f"Expected worst error on the sheet, with any turn: {facts['error_before_mm']:.2f} mm "
        f"before, {facts['expected_error_mm']:.2f} mm after.",
        f"Beyond it, expect about {facts['trusted_error_mm']:g} mm within "
        f"{trusted.format(**facts['trusted_area'])} from home, and "
        f"{facts['error_in_safe_area_mm']:.1f} mm over the whole safe area.",
        written,
    ]
