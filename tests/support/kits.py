"""Badly assembled kits whose cords meet at the pen, with none of dtnd's kinematics."""

import math
from typing import NamedTuple

import numpy as np

from dtnd.settings import Machine, Motors, Settings


class Kit(NamedTuple):
    """Points are complex numbers, with the left anchor at zero."""

    span: float = 507.0
    left: float = math.hypot(253.5, 440)
    right: float = math.hypot(253.5, 440)
    left_scale: float = 1.0
    right_scale: float = 1.0

    @classmethod
    def random(cls, rng):
        errors = rng.uniform(-1, 1, 5) * [10, 10, 10, 0.02, 0.02]
        return cls(*(cls() + errors).tolist())

    def pen(self, left, right):
        angle = np.arccos((left**2 + self.span**2 - right**2) / (2 * left * self.span))
        return left * np.exp(-1j * angle)

    @property
    def home(self):
        return self.pen(self.left, self.right)

    def settings(self, backlash_mm=0.0):
        machine = Machine(
            span_mm=self.span,
            home_drop_mm=float(-self.home.imag),
            home_offset_mm=float(self.home.real - self.span / 2),
            backlash_mm=backlash_mm,
        )
        motors = Motors(left_scale=self.left_scale, right_scale=self.right_scale)
        return Settings(machine=machine, motors=motors)
