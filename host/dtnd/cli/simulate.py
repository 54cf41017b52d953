"""`dtnd simulate`, `plot` and `demo`, which each tell of a log."""

from collections.abc import Sequence
from pathlib import Path

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, shown_progress, unread_config
from dtnd.files.disk import write_all
from dtnd.files.outputs import check_distinct, check_output, picture_name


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
    from dtnd.simulation.dry_run import dry_run

    settings, path = dtnd.load_settings(config), dtnd.read_path(source)
    check_path(path.data, str(source), settings)
    if machine and not report:
        report = picture_name(output or source, "report")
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
    facts, text = _told(log, [output, trace, report], [str(error)] if error else [])
    facts = {**facts, "emulated": emulate, **(error._asdict() if error else {})}
    return facts, f"Ran on {where}.\n{text}"


@command("plot", unread_config)
@click.argument("source", metavar="X.log", type=FILE)
@click.option("-o", "--output", type=FILE, help="A .png, .svg or .pdf file.  [default: X.png]")
@click.option("--csv", "table", type=FILE, metavar="X.csv", help="Also write the log as a table.")
@click.option(
    "--path",
    "path_file",
    type=FILE,
    metavar="X.path",
    help="The drawing, to show between the log's points.  [default: found beside the log]",
)
def plot_command(
    source: Path,
    output: Path | None,
    table: Path | None,
    path_file: Path | None,
) -> Result:
    """Picture a job's log. It holds the board's own settings."""
    from dtnd.pathfile import path_of_log
    from dtnd.report.log_summary import table_bytes

    log = dtnd.read_log(source)
    output = output or picture_name(Path(source.name), "report")
    check_distinct(source, output, table, path_file)
    check_output(table, "table")
    path = path_of_log(source, log.path_crc, path_file)
    with shown_progress("Drawing the report"):
        from dtnd.files.figures import picture_format
        from dtnd.report.log_report import report_bytes

        picture = report_bytes(log, path, picture_format(output))
    write_all({output: picture} | ({table: table_bytes(log)} if table else {}))
    return _told(log, [output, table])


@command("demo")
@click.option("--out", type=FILE, default="dtnd-demo", metavar="DIR", show_default=True)
def demo_command(out: Path, config: Path | None) -> Result:
    """Plan a rabbit, run the firmware on it and plot its log."""
    from dtnd.drawing.examples import rabbit
    from dtnd.simulation.dry_run import dry_run

    settings = dtnd.load_settings(config)
    path_file, log_file, picture = (out / f"rabbit.{kind}" for kind in ("path", "log", "png"))
    out.mkdir(parents=True, exist_ok=True)
    with shown_progress() as progress:
        (path,) = dtnd.plan_job(rabbit(), settings, progress=progress).parts
        log, _ = dry_run(path, settings, log_file=log_file, report_file=picture, progress=progress)
    path.save(path_file)
    return _told(log, [path_file, log_file, picture])


def _told(log: "dtnd.Log", files: Sequence[Path | None], more: Sequence[str] = ()) -> Result:
    from dtnd.report.log_summary import describe, summarise

    written = [str(file) for file in files if file]
    lines = [*describe(log), *more, *(f"Wrote {name}" for name in written)]
    return {**summarise(log), "files": written}, "\n".join(lines)
