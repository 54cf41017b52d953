"""When each step is due, worked out from the tracker's cable lengths, against when it came."""

import numpy as np
from numpy.typing import NDArray

from dtnd.board.config import board_config
from dtnd.emulator.decode import Floats, Integers, Recording, Steps
from dtnd.errors import DtndError
from dtnd.settings import Settings
from dtnd.simulation.simulate import Trace


def check_steps(recording: Recording, trace: Trace) -> None:
    """Insist that each motor took all the trace's steps, and no others."""
    for motor, counts in ((recording.left, trace.left_steps), (recording.right, trace.right_steps)):
        _match(motor, counts, None)


def lateness_us(recording: Recording, trace: Trace, settings: Settings) -> tuple[Floats, Floats]:
    """Each step's time less its ideal one, as far as the recording goes, from one fitted start."""
    # As the board rounds them: where a cable creeps, a few nanometres are a long time.
    left_mm, right_mm = np.array(board_config(settings)["step_q28"]) / 2**28
    tick_us = settings.tracker.tick_us
    left = _delays_us(recording.left, trace.left_mm / left_mm, trace.left_steps, tick_us)
    right = _delays_us(recording.right, trace.right_mm / right_mm, trace.right_steps, tick_us)
    start_us = np.median(np.concatenate((left, right)))
    return left - start_us, right - start_us


def _delays_us(
    motor: Steps, cable_steps: Floats, counts: NDArray[np.int32], tick_us: int
) -> Floats:
    """A step is due when the cable, moving evenly in the tick, is half way to the new count."""
    ticks, signs = _match(motor, counts, len(motor.count))
    crossing = cable_steps[0] + motor.count - signs / 2
    fraction = (crossing - cable_steps[ticks]) / np.diff(cable_steps)[ticks]
    return np.asarray(motor.time_us - (ticks + fraction.clip(0, 1)) * tick_us)


def _match(motor: Steps, counts: NDArray[np.int32], steps: int | None) -> tuple[Integers, Integers]:
    """The tick and the direction of the trace's first `steps`, which must be the motor's."""
    moves = np.diff(counts)
    ticks = np.repeat(np.arange(len(moves)), np.abs(moves))[:steps]
    signs = np.sign(moves[ticks]).astype(np.int64)
    if not np.array_equal(motor.count, np.cumsum(signs)):
        raise DtndError(
            "The emulated pins took other steps than the simulation. "
            "This is a fault in dtnd-plotter: please report it with the path file."
        )
    return ticks, signs
