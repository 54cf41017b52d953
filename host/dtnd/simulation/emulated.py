"""Draws a path on real MicroPython on the emulated RP2040, and decodes its pins."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace

from dtnd.emulator.decode import Integers, Recording, Steps, decode, signal_pins
from dtnd.emulator.pico import Pico
from dtnd.errors import DtndError
from dtnd.hardware.catalog import wiring
from dtnd.install.image import pico_image
from dtnd.logfile import Log, parse_log
from dtnd.machine.explain import explain
from dtnd.pathfile import PathFile
from dtnd.settings import Board, Settings
from dtnd.simulation.simulate import Trace
from dtnd_firmware import outcomes, protocol

_ERASE_MS, _PROGRAM_MS = 45, 0.4  # typical of the Pico's flash
_BOOT_MS = 700
_PRESS_MS = 80


def emulate(
    path: PathFile,
    settings: Settings,
    micropython: Path | None = None,
    on_progress: Callable[[float], object] = lambda _: None,
) -> tuple[Log, Recording]:
    """Press the button, again at each pen change, and return the log and the decoded pins."""
    if settings.board.name != "pico":
        settings = replace(settings, board=Board())
    with TemporaryDirectory() as folder:
        image = Path(folder, "plotter.uf2")
        image.write_bytes(pico_image(settings, micropython, path))
        pico = Pico(image, erase_ms=_ERASE_MS, program_ms=_PROGRAM_MS)
    pico.watch(*signal_pins(settings))
    pico.run(_BOOT_MS)
    outcome = outcomes.PEN_CHANGE
    while outcome == outcomes.PEN_CHANGE:
        pico.press(wiring(settings).button, _PRESS_MS)
        pico.run(_PRESS_MS)
        while (status := ask(pico))["state"] in (protocol.STARTING, protocol.DRAWING):
            on_progress(int(status["tick"]) * settings.tick_s)
            pico.run(250)
        outcome = status["outcome"]
    if outcome != outcomes.FINISHED:
        raise DtndError(f"The emulated board did not finish. {explain(outcome)}")
    return parse_log(pico.read_file(protocol.LOG_FILE)), decode(pico.edges, settings)


def check_steps(recording: Recording, trace: Trace) -> None:
    """Insist that each motor took the trace's steps, then those back to zero, and no others.

    With long ticks or fine steps, the tracker's error at the last sample can be a whole step.
    """
    for motor, counts in ((recording.left, trace.left_steps), (recording.right, trace.right_steps)):
        matched_steps(motor, np.append(counts, 0), None)


def matched_steps(motor: Steps, counts: Integers, steps: int | None) -> tuple[Integers, Integers]:
    """The tick and direction of the first `steps` in a count a tick. They must be the motor's."""
    moves = np.diff(counts)
    ticks = np.repeat(np.arange(len(moves)), np.abs(moves))[:steps]
    signs = np.sign(moves[ticks]).astype(np.int64)
    if not np.array_equal(motor.count, np.cumsum(signs)):
        raise DtndError(
            "The emulated pins took other steps than the simulation. "
            "This is a fault in dtnd-plotter: please report it with the path file."
        )
    return ticks, signs


def ask(pico: Pico, command: str = protocol.STATUS) -> dict[str, str]:
    """Send one request, and return the fields of its reply."""
    pico.write(f"{protocol.REQUEST} {int(pico.now_us) % 10**6} {command}\r".encode())
    pico.read_until(protocol.REPLY.encode())
    return dict(zip(protocol.REPLY_FIELDS, pico.read_until(b"\n").decode().split(), strict=True))
