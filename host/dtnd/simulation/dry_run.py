"""A job with no board: run the firmware, and write whichever files are wanted, all or none."""

from contextlib import ExitStack
from pathlib import Path

from dtnd.files.disk import replacing
from dtnd.logfile import Log
from dtnd.native.first_use import first_use
from dtnd.pathfile import PathFile
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.simulation.ink import InkCollector, InkError
from dtnd.simulation.simulate import Listener, simulate, trace
from dtnd.simulation.trace_file import HEADER, trace_rows


def dry_run(
    path: PathFile,
    settings: Settings,
    *,
    log_file: Path | None = None,
    trace_file: Path | None = None,
    report_file: Path | None = None,
    true_machine: Settings | None = None,
    emulated: bool = False,
    micropython: Path | None = None,
    progress: Progress | None = None,
) -> tuple[Log, InkError | None]:
    """Return the log, and the error of the ink of `true_machine`, which the report also shows.

    An emulated Pico must take the same steps as CPython.
    """
    compensated = settings if path.compensated_mm else None
    ink = InkCollector(true_machine, compensated) if true_machine else None
    listeners: list[Listener] = [ink] if ink else []
    progress = progress or Progress()
    with first_use(progress), ExitStack() as outputs:
        new_log = log_file and outputs.enter_context(replacing(log_file))
        if trace_file:
            table = outputs.enter_context(outputs.enter_context(replacing(trace_file)).open("wb"))
            table.write(HEADER)
            listeners.append(lambda piece: table.write(trace_rows(piece)))
        log = simulate(path, settings, *listeners, progress=progress)
        if emulated:
            from dtnd.simulation.emulated import check_steps, emulate

            step = progress.step
            log, recording = emulate(
                path, settings, micropython, lambda s: step("Emulating", s / path.duration_s)
            )
            check_steps(recording, trace(path, settings))
        if new_log:
            new_log.write_bytes(log.data)
        if report_file:
            progress.step("Drawing the report")
            from dtnd.report.log_report import write_report

            write_report(log, report_file, path, ink.strokes if ink else None)
    return log, ink.error if ink else None
