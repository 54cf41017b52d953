"""`dtnd simulate` and `dtnd demo`."""

from pathlib import Path

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, shown_progress
from dtnd.files.outputs import check_distinct, check_output


@command("simulate")
@click.argument("source", type=FILE, metavar="X.path")
@click.option("-o", "--output", type=FILE, metavar="X.log", help="Write the log.")
@click.option("--trace", type=FILE, metavar="X.csv", help="Write one row for each tick.")
@click.option("--report", type=FILE, metavar="X.png", help="Draw the report.")
@click.option(
    "--machine",
    type=FILE,
    metavar="TRUE.toml",
    help="Settings with a machine's true sizes. Shows the ink that it would leave, and its error.",
)
@click.option("--emulate", is_flag=True, help="Use real MicroPython on an emulated Pico (slow).")
@click.option("--micropython", type=FILE, metavar="FILE", help="The Pico UF2 for --emulate.")
def simulate_command(
    source: Path,
    output: Path | None,
    trace: Path | None,
    report: Path | None,
    machine: Path | None,
    emulate: bool,
    micropython: Path | None,
    config: Path | None,
) -> Result:
    """Run a path file through the firmware, with no board."""
    from dtnd.board.admission import check_path
    from dtnd.report.log_summary import describe, summarise
    from dtnd.simulation.dry_run import dry_run

    settings, path = dtnd.load_settings(config), dtnd.read_path(source)
    check_path(path.data, str(source), settings)
    if machine and not report:
        report = (output or source).with_suffix(".png")
    check_distinct(source, output, trace, report)
    check_output(output, "log")
    check_output(trace, "table")
    with shown_progress() as progress:
        log, error = dry_run(
            path,
            settings,
            log_file=output,
            trace_file=trace,
            report_file=report,
            true_machine=dtnd.load_settings(machine) if machine else None,
            emulated=emulate,
            micropython=micropython,
            progress=progress,
        )
    where = "the emulated Pico, whose pins took the same steps as CPython" if emulate else "CPython"
    written = [str(target) for target in (output, trace, report) if target]
    facts = {**summarise(log), "emulated": emulate, "files": written}
    lines = [f"Ran on {where}.", *describe(log)]
    if error:
        facts |= error._asdict()
        lines.append(str(error))
    return facts, "\n".join([*lines, *(f"Wrote {name}" for name in written)])


@command("demo")
@click.option("--out", type=FILE, default="dtnd-demo", metavar="DIR", show_default=True)
def demo_command(out: Path, config: Path | None) -> Result:
    """Plan a rabbit, run the firmware on it and plot its log."""
    from dtnd.drawing.examples import rabbit
    from dtnd.report.log_summary import describe, summarise
    from dtnd.simulation.dry_run import dry_run

    settings = dtnd.load_settings(config)
    path = dtnd.plan(rabbit(), settings)
    files = {kind: out / f"rabbit.{kind}" for kind in ("path", "log", "png")}
    out.mkdir(parents=True, exist_ok=True)
    log, _ = dry_run(path, settings, log_file=files["log"], report_file=files["png"])
    path.save(files["path"])
    names = [str(file) for file in files.values()]
    lines = [*describe(log), *(f"Wrote {name}" for name in names)]
    return {**summarise(log), "files": names}, "\n".join(lines)
