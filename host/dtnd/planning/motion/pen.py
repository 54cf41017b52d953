"""When the servo moves, so that it overlaps travel and yet leaves no mark."""

import math
from typing import NamedTuple

import numpy as np

from dtnd.hardware.fixed_point import machine_fields
from dtnd.pathfile import PEN_TOUCHES_Q24
from dtnd.planning.motion.limits import Ints
from dtnd.settings import Settings
from dtnd_firmware.sampler import PEN_FULLY_DOWN_Q24

SERVO_LAG_S = 0.023  # the pin shows the level once in 20 ms, in a pulse of up to 3 ms


class Servo(NamedTuple):
    """The pen's timing in ticks, with the sampler's arithmetic."""

    travel: int  # all the way, either way
    rate_q24: int
    lag: int

    @classmethod
    def of(cls, settings: Settings) -> "Servo":
        travel = machine_fields(settings)["pen_ticks"]
        rate_q24 = -(-PEN_FULLY_DOWN_Q24 // travel)
        return cls(travel, rate_q24, math.ceil(round(SERVO_LAG_S / settings.tick_s, 6)))

    @property
    def to_touch(self) -> int:
        """From fully up to the first sample that may mark."""
        return -(-PEN_TOUCHES_Q24 // self.rate_q24)

    @property
    def to_clear(self) -> int:
        """From fully down to the first sample that cannot."""
        return PEN_TOUCHES_Q24 // self.rate_q24 + 1

    def turning_ticks(self, touch: Ints) -> Ints:
        """How long to lift from fully down, so that the pen next touches no sooner than this."""
        partly_up = -(-(touch * self.rate_q24 + PEN_TOUCHES_Q24) // (2 * self.rate_q24))
        fully_up = np.maximum(self.travel, touch - self.to_touch)
        return np.where(partly_up < self.travel, partly_up, fully_up)
