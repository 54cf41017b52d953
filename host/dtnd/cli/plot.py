"""`dtnd plot`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.cli.common import FILE, check_distinct, check_output, config_option, emit, json_option
from dtnd.errors import DtndError

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile


@click.command("plot")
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
@config_option
@json_option
def plot_command(
    source: Path,
    output: Path | None,
    table: Path | None,
    path_file: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Picture a job's log. The log holds the board's own settings, so --config is not read."""
    from dtnd.files.disk import replacing
    from dtnd.logfile import read_log
    from dtnd.pathfile import read_path
    from dtnd.report.log_report import write_report
    from dtnd.report.log_summary import describe, summarise, write_table

    log = read_log(source)
    output = output or Path(f"{source.stem}.png")
    check_distinct(source, output, table, path_file)
    check_output(table, ".csv", b"t_s,")
    path = read_path(path_file) if path_file else _path_beside(source, log.path_crc)
    if path and path.header["crc"] != log.path_crc:
        raise DtndError(
            f"{source} is the log of another drawing than {path_file}. Name the path file that "
            "the board drew, or leave --path out."
        )
    with ExitStack() as outputs:
        if table:
            write_table(log, outputs.enter_context(replacing(table)))
        write_report(log, output, path)
    written = [str(name) for name in (output, table) if name]
    lines = [*describe(log), *(f"Wrote {name}" for name in written)]
    emit(as_json, {**summarise(log), "files": written}, "\n".join(lines))


def _path_beside(log_file: Path, crc: int) -> "PathFile | None":
    """The path file in the log's folder that the log is of, under whatever name."""
    from dtnd.pathfile import read_path
    from dtnd_firmware.outcomes import JobError
    from dtnd_firmware.path_header import read_header

    for name in filter(Path.is_file, sorted(log_file.parent.glob("*.path"))):
        with suppress(OSError, JobError, DtndError), name.open("rb") as file:
            if read_header(file)["crc"] == crc:
                return read_path(name)
    return None
