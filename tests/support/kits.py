"""Badly assembled kits and a ruler, with none of the calibration's own kinematics."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from dtnd.settings import Machine, Motors, Settings

A4_POINTS = np.array(
    [(x, y) for x in np.linspace(-148.5, 148.5, 7) for y in (-105, -50, 0, 50, 105)]
)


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

    @classmethod
    def of(cls, settings):
        machine, motors = settings.machine, settings.motors
        home = complex(machine.span_mm / 2 + machine.home_offset_mm, machine.home_drop_mm)
        lengths = abs(home), abs(home - machine.span_mm)
        return cls(machine.span_mm, *lengths, motors.left_scale, motors.right_scale)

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

    def draws(self, points, believed):
        aimed = np.array(points) @ [1, 1j] + believed.home
        left = (abs(aimed) - believed.left) * self.left_scale / believed.left_scale
        right = (
            (abs(aimed - believed.span) - believed.right) * self.right_scale / believed.right_scale
        )
        ink = self.pen(self.left + left, self.right + right) - self.home
        return np.column_stack([ink.real, ink.imag])

    def error_mm(self, believed, points=A4_POINTS):
        return worst_aligned_mm(points, self.draws(points, believed))


def worst_aligned_mm(wanted, drawn):
    wanted, drawn = wanted - wanted.mean(axis=0), drawn - drawn.mean(axis=0)
    return np.hypot(*(drawn @ orthogonal_procrustes(drawn, wanted)[0] - wanted).T).max()


def ruler(names, points, pairs, rng=None, noise_mm=0.25):
    """Rows of from, to and mm, which are exact if there is no generator."""
    at = dict(zip(names, points, strict=True))
    noise = rng.normal(0, noise_mm, len(pairs)) if rng else np.zeros(len(pairs))
    return [
        (a, b, math.dist(at[a], at[b]) + float(e)) for (a, b), e in zip(pairs, noise, strict=True)
    ]
