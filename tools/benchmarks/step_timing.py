"""When each step is due, worked out from the tracker's cable lengths, against when it came."""

import numpy as np
from numpy.typing import NDArray

from dtnd.board.config import board_config
from dtnd.emulator.decode import Recording, Steps
from dtnd.settings import Settings
from dtnd.simulation.simulate import Trace

Floats = NDArray[np.float64]


def lateness_us(recording: Recording, trace: Trace, settings: Settings) -> tuple[Floats, Floats]:
    """Each recorded step's time less its ideal one. Both motors share one fitted start."""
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
    moves = np.diff(counts)
    ticks = np.repeat(np.arange(len(moves)), np.abs(moves))[: len(motor.count)]
    signs = np.sign(moves[ticks])
    if not len(ticks) or not np.array_equal(motor.count, np.cumsum(signs)):
        raise RuntimeError("The pins did not take the steps that the tracker asked for.")
    crossing = cable_steps[0] + motor.count - signs / 2
    fraction = (crossing - cable_steps[ticks]) / np.diff(cable_steps)[ticks]
    return np.asarray(motor.time_us - (ticks + fraction.clip(0, 1)) * tick_us)
