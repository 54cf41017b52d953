"""A real plotter, simulated with none of dtnd's code: steps in, ink out.

It differs from the fitted model in method too. Each cord is an elastic catenary that leaves a
pulley at its tangent, and the unknowns are forces. It also has what that model lacks: eccentric
spools, a pen that drags behind, and a sharp change of layer. Points are x + iy, in millimetres.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

Array = Any
GRAVITY = 9.81e-3  # newtons a gram


class Spool(NamedTuple):
    """A spool, or a belt's pulley. Angles count from home, and grow as cord is paid out."""

    radius: float
    step_angle: float
    gain_a_turn: float = 0.0
    layer_gain: float = 0.0
    layer_angle: float = 0.0
    eccentricity: float = 0.0
    phase: float = 0.0

    def paid(self, steps: Array) -> Array:
        angle = steps * self.step_angle
        beyond = np.maximum((angle - self.layer_angle) * np.sign(self.layer_angle), 0)
        return (
            self.radius * angle
            - self.gain_a_turn * angle**2 / (4 * math.pi)
            - self.layer_gain * beyond
            + self.eccentricity * (np.sin(angle + self.phase) - math.sin(self.phase))
        )


@dataclass(frozen=True)
class TrueMachine:
    """Home is at 0, and the paper is level."""

    anchors: tuple[complex, complex]
    spools: tuple[Spool, Spool]
    grams: float = 60.0
    cords_apart: float = 0.0
    pen_below: float = 0.0
    mass_below: float = 1.0
    stiffness: float = math.inf  # EA, in newtons
    cord_grams_a_metre: float = 1e-3
    pulley_radius: float = 0.0  # negative if the cord leaves by the outer side
    drag: float = 0.0  # how far the pen trails

    def ink(self, left_steps: Array, right_steps: Array, heading: Array = 0) -> Array:
        """The pen's place. `heading` is the direction of its last motion."""
        ends = self._ends(left_steps, right_steps)
        return self._pen(0, *ends) - self.drag * np.exp(1j * np.angle(heading)) * (heading != 0)

    def tensions(self, left_steps: Array, right_steps: Array) -> tuple[Array, Array]:
        """At the gondola, in its own weights."""
        pull = self._ends(left_steps, right_steps)[1]
        return abs(pull), abs(pull.conjugate() + 1j)

    def _ends(self, *steps: Array) -> tuple[list[Array], Array]:
        cords = [
            home + spool.paid(np.asarray(count, float))
            for home, spool, count in zip(self._home_cords, self.spools, steps, strict=True)
        ]
        return cords, self._balance(cords)

    @cached_property
    def _home_cords(self) -> list[float]:
        def pen(cords: Array) -> Array:
            both = [cords.real, cords.imag]
            return self._pen(0, both, self._balance(both))

        cords = _newton(pen, np.array(complex(*map(abs, self.anchors))), 1e-3)
        return [cords.real, cords.imag]

    def _balance(self, cords: list[Array]) -> Array:
        """The left cord's force on the gondola, mirrored, at which both sides agree on the pen."""
        span = abs(self.anchors[1] - self.anchors[0]) - self.cords_apart
        across = (cords[0] ** 2 - cords[1] ** 2 + span**2) / (2 * span)
        share = 1 - across / span
        guess = share * (across / np.sqrt(cords[0] ** 2 - across**2) + 1j)
        return _newton(lambda f: self._pen(0, cords, f) - self._pen(1, cords, f), guess, 1e-6)

    def _pen(self, side: int, cords: list[Array], left_force: Array) -> Array:
        """Walk from one anchor down its cord to the pen. Forces are in gondola weights."""
        outwards, lifts = left_force.real, (left_force.imag, 1 - left_force.imag)
        weight = self.cord_grams_a_metre / 1000 / self.grams
        give = self.grams * GRAVITY / self.stiffness
        lift, hanging = lifts[side], cords[side]
        for _ in range(3):
            top_lift = lift + weight * hanging
            slope = np.arctan2(top_lift, outwards)
            hanging = cords[side] - self.pulley_radius * (slope - 1)
        top_lift = lift + weight * hanging
        run = np.arcsinh(top_lift / outwards) - np.arcsinh(lift / outwards)
        run = outwards * (run / weight + give * hanging)
        fall = (np.hypot(outwards, top_lift) - np.hypot(outwards, lift)) / weight
        fall += give * hanging * (lift + top_lift) / 2
        end = self.pulley_radius * 1j * np.exp(-1j * slope) + run - 1j * fall
        end = self.anchors[side] + (-end.conjugate() if side else end)

        depth, half = self.pen_below + self.mass_below, self.cords_apart / 2
        tilt = np.arctan2(half * (lifts[1] - lifts[0]), depth + 2 * half * outwards)
        return end + np.exp(1j * tilt) * ((-half if side else half) - 1j * self.pen_below)


def _newton(miss: Callable[[Array], Array], guess: Array, nudge: float) -> Array:
    for _ in range(30):
        here = miss(guess)
        if np.max(abs(here)) < 1e-5:
            return guess
        by_real, by_imag = ((miss(guess + way * nudge) - here) / nudge for way in (1, 1j))
        step = (by_imag.conjugate() * here).imag - 1j * (by_real.conjugate() * here).imag
        guess = guess - step / (by_imag.conjugate() * by_real).imag
    raise ArithmeticError("the gondola found no balance")


class Nominal(NamedTuple):
    """What the owner's settings say."""

    span: float
    drop: float
    radius: float
    steps_a_turn: float
    has_belts: bool

    def perfect(self) -> TrueMachine:
        spool = Spool(self.radius, 2 * math.pi / self.steps_a_turn)
        left, right = (complex(side * self.span / 2, self.drop) for side in (-1, 1))
        return TrueMachine((left, right), (spool, spool))

    def built(self, rng: Generator, *, loosely: bool = False, neatly: bool = False) -> TrueMachine:
        """A machine from the ranges in docs/calibration.md.

        An owner who measures `loosely` may take the drop to the cords' ends, the span between
        other points of the pulleys or less the gondola, and lead the belts round the other way.
        One who winds `neatly` has a change of layer on both spools, as half of all kits do.
        """
        uniform, belts = rng.uniform, self.has_belts
        apart, below, mass = (
            uniform((25, 20, 0), (80, 45, 60)) if belts else uniform((15, 15, 0), (35, 30, 30))
        )
        span, drop, offset = np.array([self.span, self.drop, 0]) + uniform(-10, 10, 3)
        rise, pulley = uniform(-1, 1) * (10 if belts else 8), 6.4 * belts
        if loosely:
            span += rng.choice([0, apart, 2 * pulley, -2 * pulley])
            drop += rng.choice([0, below])
            pulley *= rng.choice([1, -1])
        piles_up = rng.random() < 0.5 and not neatly

        def spool() -> Spool:
            radius = self.radius * (1 + uniform(-1, 1) * (0.002 if belts else 0.02))
            wobble = {"eccentricity": uniform(0, 0.05 if belts else 0.1), "phase": uniform(0, 7)}
            plain = Spool(radius, 2 * math.pi / self.steps_a_turn, **wobble)
            if belts:
                return plain
            if piles_up:
                return plain._replace(gain_a_turn=uniform(0, 0.2))
            return plain._replace(layer_gain=0.5, layer_angle=uniform(-200, 200) / radius)

        left, right = (complex(s * span / 2 - offset, drop + s * rise / 2) for s in (-1, 1))
        return TrueMachine(
            (left, right),
            (spool(), spool()),
            grams=400 if belts else 60,
            cords_apart=apart,
            pen_below=below,
            mass_below=mass,
            stiffness=uniform(7e3, 30e3) if belts else uniform(300, 3000),
            cord_grams_a_metre=8 if belts else 0.1,
            pulley_radius=pulley,
            drag=uniform(0.02, 0.1),
        )


KIT = Nominal(507, 440, 17.5, 4096, has_belts=False)
BELTS = Nominal(1500, 950, 20 / math.pi, 3200, has_belts=True)
