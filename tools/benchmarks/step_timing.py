"""When each step is due, worked out from the tracker's cable lengths, against when it came."""

import numpy as np

from dtnd.board.config import board_config
from dtnd.emulator.decode import Floats, Recording
from dtnd.settings import Settings
from dtnd.simulation.emulated import matched_steps
from dtnd.simulation.simulate import Trace


def lateness_us(
    recording: Recording, trace: Trace, settings: Settings, *, speed_limited: bool = True
) -> tuple[Floats, Floats]:
    """Each step's time less its ideal one, as far as the recording goes, from one fitted start.

    A step is due when its cable, moving evenly in the tick, is half way to the new count. A cable
    that turns round just past that point would step back at once, so with `speed_limited` a step
    is also never due sooner after the last than the motor's speed limit allows.
    """
    config, late_us = board_config(settings), []
    for side, motor in enumerate((recording.left, recording.right)):
        ticks, signs = matched_steps(
            motor, (trace.left_steps, trace.right_steps)[side], len(motor.count)
        )
        # As the board rounds a step: where a cable creeps, a few nanometres are a long time.
        cable = (trace.left_mm, trace.right_mm)[side] / (config["step_q28"][side] / 2**28)
        fraction = (cable[0] + motor.count - signs / 2 - cable[ticks]) / np.diff(cable)[ticks]
        due_us = (ticks + fraction.clip(0, 1)) * settings.tracker.tick_us
        if speed_limited:
            gaps_us = np.arange(len(ticks)) * config["step_gap_us"][side]
            due_us = np.maximum.accumulate(due_us - gaps_us) + gaps_us
        late_us.append(motor.time_us - due_us)
    start_us = np.median(np.concatenate(late_us))
    return late_us[0] - start_us, late_us[1] - start_us
