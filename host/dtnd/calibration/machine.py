"""A machine as it was really built, and the ink that it leaves.

Nothing here comes from the firmware, whose own model it is there to contradict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.geometry import Geometry
from dtnd.machine.backlash import follow_with_play
from dtnd.settings import Settings

Floats = NDArray[np.float64]


class Build(NamedTuple):
    """The five numbers that decide where steps put the pen.

    A spool counts as its cable travel in one full step, so that a build stays true when the
    owner edits the nominal diameter or the microsteps.
    """

    span_mm: float
    home_drop_mm: float
    home_offset_mm: float
    left_full_step_mm: float
    right_full_step_mm: float

    @classmethod
    def of(cls, settings: Settings) -> "Build":
        machine = settings.machine
        left_mm, right_mm = (step * settings.motors.microsteps for step in settings.step_mm)
        return cls(machine.span_mm, machine.home_drop_mm, machine.home_offset_mm, left_mm, right_mm)

    @property
    def geometry(self) -> Geometry:
        return Geometry.around_home(self.span_mm, self.home_drop_mm, self.home_offset_mm)

    def is_same(self, other: "Build") -> bool:
        """Equal, but for the last digits that a file drops."""
        return bool(np.allclose(self, other, rtol=1e-7))

    def position(self, left_paid_mm: Floats, right_paid_mm: Floats) -> tuple[Floats, Floats]:
        """Where the pen is when this much cable has been paid out since home."""
        geometry = self.geometry
        left_mm, right_mm = geometry.lengths(0.0, 0.0)
        return geometry.position(left_mm + left_paid_mm, right_mm + right_paid_mm)

    def lands(self, points_mm: Floats, believed: "Build", lag_mm: float = 0.0) -> Floats:
        """Where this machine puts points that were aimed for with another build's numbers.

        Both cables come out `lag_mm` short, as backlash leaves them on the way down.
        """
        left_mm, right_mm = believed.geometry.lengths(*points_mm.T)
        left_home_mm, right_home_mm = believed.geometry.lengths(0.0, 0.0)
        left_steps = (left_mm - left_home_mm) / believed.left_full_step_mm
        right_steps = (right_mm - right_home_mm) / believed.right_full_step_mm
        return np.column_stack(
            self.position(
                left_steps * self.left_full_step_mm - lag_mm,
                right_steps * self.right_full_step_mm - lag_mm,
            )
        )


class VirtualMachine:
    """Turns step counts into ink, for settings that hold a machine's true values."""

    def __init__(self, true_settings: Settings) -> None:
        self._build = Build.of(true_settings)
        self._step_mm = true_settings.step_mm
        self._half_play_mm = true_settings.machine.backlash_mm / 2
        self._paid_mm = [0.0, 0.0]  # the gears start in the middle of their play

    def ink(self, left_steps: ArrayLike, right_steps: ArrayLike) -> tuple[Floats, Floats]:
        """The pen's x and y at each pair of counts. Each call goes on from the last."""
        return self._build.position(self._paid(0, left_steps), self._paid(1, right_steps))

    def _paid(self, side: int, steps: ArrayLike) -> Floats:
        paid_mm = np.array(steps, dtype=np.float64, ndmin=1) * self._step_mm[side]
        if self._half_play_mm:
            self._paid_mm[side] = follow_with_play(paid_mm, self._paid_mm[side], self._half_play_mm)
        return paid_mm
