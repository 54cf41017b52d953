"""`dtnd simulate` and `dtnd demo`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dtnd.cli.common import (
    FILE,
    check_distinct,
    check_output,
    config_option,
    emit,
    json_option,
    load_settings,
)
from dtnd.files.disk import replacing

if TYPE_CHECKING:
    from dtnd.logfile import Log
    from dtnd.pathfile import PathFile
    from dtnd.settings import Settings
    from dtnd.simulation.simulate import Trace


@click.command("simulate")
@click.argument("source", type=FILE, metavar="X.path")
@click.option("-o", "--output", type=FILE, metavar="X.log", help="Write the log.")
@click.option("--trace", type=FILE, metavar="X.csv", help="Write one row for each tick.")
@click.option("--report", type=FILE, metavar="X.png", help="Draw the report.")
@click.option(
    "--machine",
    type=FILE,
    metavar="TRUE.toml",
    help="Settings with a machine's true sizes. The report shows the ink that it would leave.",
)
@click.option("--emulate", is_flag=True, help="Use real MicroPython on an emulated Pico (slow).")
@click.option("--micropython", type=FILE, metavar="FILE", help="The Pico UF2 for --emulate.")
@config_option
@json_option
def simulate_command(
    source: Path,
    output: Path | None,
    trace: Path | None,
    report: Path | None,
    machine: Path | None,
    emulate: bool,
    micropython: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Run a path file through the firmware, with no board."""
    from dtnd.board.admission import check_path
    from dtnd.pathfile import read_path
    from dtnd.report.log_summary import describe, summarise
    from dtnd.simulation.ink import InkCollector
    from dtnd.simulation.simulate import simulate
    from dtnd.simulation.trace_file import TraceWriter
    from dtnd_firmware.log import MAGIC

    settings, path = load_settings(config), read_path(source)
    check_path(path.data, str(source), settings)
    if machine and not report:
        report = (output or source).with_suffix(".png")
    check_distinct(source, output, trace, report)
    check_output(output, ".log", MAGIC)
    check_output(trace, ".csv", b"t_s,")
    ink = InkCollector(load_settings(machine)) if machine else None
    listeners: list[Callable[[Trace], None]] = [ink] if ink else []

    def on_trace(piece: "Trace") -> None:
        for listener in listeners:
            listener(piece)

    with ExitStack() as outputs:
        log_file = output and outputs.enter_context(replacing(output))
        if trace:
            scratch = outputs.enter_context(replacing(trace))
            listeners.append(TraceWriter(outputs.enter_context(scratch.open("wb"))))
        log = simulate(path, settings, on_trace if listeners else None)
        if emulate:
            log = _emulate(path, settings, micropython)
        if log_file:
            log_file.write_bytes(log.data)
        if report:
            from dtnd.report.log_report import write_report

            write_report(log, report, path, ink.strokes if ink else None)
    where = "the emulated Pico, whose pins took the same steps as CPython" if emulate else "CPython"
    written = [str(target) for target in (output, trace, report) if target]
    lines = [f"Ran on {where}.", *describe(log), *(f"Wrote {name}" for name in written)]
    emit(as_json, {**summarise(log), "emulated": emulate, "files": written}, "\n".join(lines))


def _emulate(path: "PathFile", settings: "Settings", micropython: Path | None) -> "Log":
    from tqdm import tqdm

    from dtnd.simulation.emulated import emulate
    from dtnd.simulation.simulate import trace
    from dtnd.simulation.step_timing import check_steps

    with tqdm(total=round(path.duration_s), unit="s", disable=None, leave=False) as bar:
        log, recording = emulate(
            path, settings, micropython, lambda drawn_s: bar.update(int(drawn_s) - bar.n)
        )
    check_steps(recording, trace(path, settings))
    return log


@click.command("demo")
@click.option("--out", type=FILE, default="dtnd-demo", metavar="DIR", show_default=True)
@config_option
@json_option
def demo_command(out: Path, config: Path | None, as_json: bool) -> None:
    """Plan a rabbit, run the firmware on it and plot its log."""
    from dtnd.drawing.examples import rabbit
    from dtnd.planning.plan import plan
    from dtnd.report.log_report import write_report
    from dtnd.report.log_summary import describe, summarise
    from dtnd.simulation.simulate import simulate

    settings = load_settings(config)
    path = plan(rabbit(), settings)
    log = simulate(path, settings)
    files = {kind: out / f"rabbit.{kind}" for kind in ("path", "log", "png")}
    out.mkdir(parents=True, exist_ok=True)
    write_report(log, files["png"], path)
    path.save(files["path"])
    log.save(files["log"])
    names = [str(file) for file in files.values()]
    lines = [*describe(log), *(f"Wrote {name}" for name in names)]
    emit(as_json, {**summarise(log), "files": names}, "\n".join(lines))
