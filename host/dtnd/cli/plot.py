"""`dtnd plot`."""

from contextlib import ExitStack
from pathlib import Path

import click

import dtnd
from dtnd.cli.common import FILE, Result, command, unread_config
from dtnd.files.outputs import check_distinct, check_output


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
    from dtnd.files.disk import replacing
    from dtnd.pathfile import path_of_log
    from dtnd.report.log_report import write_report
    from dtnd.report.log_summary import describe, summarise, write_table

    log = dtnd.read_log(source)
    output = output or Path(f"{source.stem}.png")
    check_distinct(source, output, table, path_file)
    check_output(table, "table")
    path = path_of_log(source, log.path_crc, path_file)
    with ExitStack() as outputs:
        if table:
            write_table(log, outputs.enter_context(replacing(table)))
        write_report(log, output, path)
    written = [str(name) for name in (output, table) if name]
    lines = [*describe(log), *(f"Wrote {name}" for name in written)]
    return {**summarise(log), "files": written}, "\n".join(lines)
