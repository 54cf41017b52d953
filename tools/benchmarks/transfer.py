"""Uploads beside `mpremote cp` on the emulated Pico, and how soon the light commands return."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.machines import pico_micropython
from benchmarks.sketches import scribbles, write_svg
from benchmarks.table import Options, Row
from dtnd.emulator.pico import Pico
from dtnd.install.bundle import firmware_files
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd_firmware.protocol import PATH_FILE

_DTND = (sys.executable, "-m", "dtnd")
_MPREMOTE = (sys.executable, "-m", "mpremote", "connect", "PORT")
_STROKES = {"small": 20, "large": 400}
_TARGETS = {("upload", "large"): "≤ ⅓ of peer"}
_REPEATS = 5
_QUICK_REPEATS = 31  # of commands so short that one busy moment on the computer covers five
_SETTLE_MS = 400  # to answer the requests that `status` repeated during the boot
_TIMEOUT_S = 1800


def run(options: Options) -> Iterator[Row]:
    uf2 = pico_micropython()
    rng = np.random.default_rng(options.seed)
    with TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(pico: Pico, *argv: str) -> float:
            """From a firmware that is at rest, until the command returns."""
            if pico.host(*_DTND, "status", "--port", "PORT", cwd=folder).returncode:
                raise RuntimeError("The firmware did not start.")
            pico.run(_SETTLE_MS)
            return _timed(partial(pico.host, *argv, cwd=folder, timeout_s=_TIMEOUT_S))

        def uploads() -> list[tuple[float, float]]:
            """Our seconds and mpremote's, for a new file and then for the same again."""
            ours, theirs = (Pico(uf2, firmware_files(Settings())) for _ in range(2))
            pairs = [
                (
                    seconds(ours, *_DTND, "upload", "x.path", "--port", "PORT"),
                    seconds(theirs, *_MPREMOTE, "cp", "x.path", f":{PATH_FILE}"),
                )
                for _ in range(2)
            ]
            data = (folder / "x.path").read_bytes()
            if not ours.read_file(PATH_FILE) == theirs.read_file(PATH_FILE) == data:
                raise RuntimeError("The file did not arrive whole.")
            return pairs

        show_help = partial(subprocess.run, [*_DTND, "--help"], capture_output=True, text=True)
        help_s = median(_timed(show_help) for _ in range(_QUICK_REPEATS))
        yield Row("help_s", "`dtnd --help`", help_s, "s", "≤ 0.3 s")
        pico = Pico(uf2, firmware_files(Settings()))
        status_s = median(
            seconds(pico, *_DTND, "status", "--port", "PORT") for _ in range(_QUICK_REPEATS)
        )
        yield Row("status_s", "`dtnd status`, emulated board", status_s, "s", "≤ 0.3 s")

        for size in ["small"] if options.quick else _STROKES:
            drawing = write_svg(scribbles(rng, _STROKES[size]), folder / "x.svg")
            data = plan(drawing, options=PlanOptions(fit=(200, 200))).data
            (folder / "x.path").write_bytes(data)
            # A short transfer is mostly noise, so it is repeated.
            runs = [uploads() for _ in range(_REPEATS if size == "small" else 1)]
            kinds = (("upload", "new"), ("upload_same", "unchanged"))
            for (key, words), (our_s, their_s) in zip(kinds, np.median(runs, axis=0), strict=True):
                yield Row(
                    f"{key}_{size}_s",
                    f"`dtnd upload`, {len(data) / 1000:.0f} kB, {words}, emulated board",
                    our_s,
                    "s",
                    _TARGETS.get((key, size), "≤ peer"),
                    "`mpremote cp`",
                    f"mpremote_{key}_{size}_s",
                    their_s,
                )
        if not options.quick:
            pico = Pico(uf2, {**firmware_files(Settings()), PATH_FILE: data[:5000]})
            label = "`dtnd status` after a killed upload, emulated board"
            killed_s = _status_after_a_kill_s(pico, folder)
            yield Row("status_after_kill_s", label, killed_s, "s", "≤ 5 s")


def _status_after_a_kill_s(pico: Pico, folder: Path) -> float:
    """Kill an upload of `x.path` as its longest chunk goes out, and time the next `status`."""
    old = pico.read_file(PATH_FILE)
    pico.host(*_DTND, "status", "--port", "PORT", timeout_s=_TIMEOUT_S)
    pico.console.clear()
    with pico.serve() as url:
        with subprocess.Popen([*_DTND, "upload", "x.path", "--port", url], cwd=folder) as upload:
            # The board's name ends the last answer before the data.
            while b"RP2040\r" not in pico.console and upload.poll() is None:
                time.sleep(0.01)
            time.sleep(0.1)
            upload.kill()
        status = [*_DTND, "status", "--port", url]
        status_s = _timed(partial(subprocess.run, status, capture_output=True, text=True))
    if pico.read_file(PATH_FILE) != old:
        raise RuntimeError("The old drawing did not outlive a killed upload.")
    return status_s


def _timed(command: Callable[[], "subprocess.CompletedProcess[str]"]) -> float:
    start = time.perf_counter()
    finished = command()
    if finished.returncode:
        raise RuntimeError(finished.stdout + finished.stderr)
    return time.perf_counter() - start
