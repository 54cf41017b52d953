"""What a plotter would draw, given the edges at its pins. Nothing here comes from the firmware."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.hardware.catalog import wiring
from dtnd.settings import Settings

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# IN1 to IN4, in the order that lengthens the cable.
HALF_STEPS = ("1000", "1100", "0100", "0110", "0010", "0011", "0001", "1001")
FULL_STEPS = HALF_STEPS[1::2]
RELEASED = "0000"


class Edge(NamedTuple):
    """A pin's change to `level`. Every pin is low before its first edge."""

    time_us: float
    pin: int
    level: int


class SignalError(Exception):
    """The pins did something that a motor cannot follow."""


@dataclass(frozen=True)
class Steps:
    """One motor's steps: when each happened, and the count after it."""

    time_us: Floats
    count: Integers

    @property
    def net(self) -> int:
        """The count at the end."""
        return int(self.count[-1]) if len(self.count) else 0

    def count_at(self, time_us: ArrayLike) -> Integers:
        return np.append(0, self.count)[np.searchsorted(self.time_us, time_us, side="right")]


@dataclass(frozen=True)
class CoilSteps(Steps):
    """Steps of a ULN2003, and whether its coils were off at the end."""

    released: bool


@dataclass(frozen=True)
class PulseSteps(Steps):
    """Steps of a STEP/DIR driver, and the least of each time that its datasheet bounds."""

    high_us: float
    low_us: float
    dir_setup_us: float
    dir_hold_us: float


@dataclass(frozen=True)
class Recording:
    """The gondola's place after every step and pen change. Row 0 is the start."""

    left: Steps
    right: Steps
    time_us: Floats
    points_mm: Floats
    pen_down: NDArray[np.bool_]

    @property
    def strokes(self) -> list[Floats]:
        """Each line on the wall, as rows of x and y. A dot has one row."""
        bounds = np.flatnonzero(np.diff(self.pen_down, prepend=False, append=False))
        return [self.points_mm[start:end] for start, end in bounds.reshape(-1, 2)]


def coil_steps(
    edges: Sequence[Edge],
    pins: Sequence[int],
    *,
    half_steps: bool = True,
    invert: bool = False,
    settle_us: float = 0,
) -> CoilSteps:
    """Follow the rotor, from the first pattern that is energised. Released, it stays put.

    Patterns that last no longer than `settle_us` are passed over.
    """
    phases = HALF_STEPS if half_steps else FULL_STEPS
    times, moves = [], []
    rotor, pattern = None, RELEASED
    for time_us, pattern in _patterns(edges, pins, settle_us):
        if pattern == RELEASED:
            continue
        if pattern not in phases:
            raise SignalError(f"Pins {pins} show the illegal {pattern} at {time_us:.1f} µs.")
        phase = phases.index(pattern)
        if rotor is not None and phase != rotor:
            move = (phase - rotor + 1) % len(phases) - 1
            if move > 1:
                raise SignalError(
                    f"Pins {pins} skip from {phases[rotor]} to {pattern} at {time_us:.1f} µs."
                )
            times.append(time_us)
            moves.append(move)
        rotor = phase
    return CoilSteps(np.array(times, float), _counts(moves, invert), pattern == RELEASED)


def pulse_steps(edges: Sequence[Edge], pins: Sequence[int], *, invert: bool = False) -> PulseSteps:
    """Count the rising edges of STEP, upwards while DIR is high. `pins` is STEP, DIR."""
    step, direction = (_times(edges, pin) for pin in pins)
    rises, falls = step[::2], step[1::2]
    if clashes := sorted(np.intersect1d(rises, direction)):
        raise SignalError(f"Pins {pins}: DIR changes with a STEP edge at {clashes[0]:.1f} µs.")
    turns = np.searchsorted(direction, rises)
    return PulseSteps(
        rises,
        _counts(turns % 2 * 2 - 1, invert),
        high_us=_least(falls - rises[: len(falls)]),
        low_us=_least(rises[1:] - falls[: len(rises) - 1]),
        dir_setup_us=_least(rises - np.append(-np.inf, direction)[turns]),
        dir_hold_us=_least(np.append(direction, np.inf)[turns] - rises),
    )


def pulses(edges: Sequence[Edge], pin: int) -> tuple[Floats, Floats]:
    """The start and the width of every complete high pulse, in microseconds."""
    times = _times(edges, pin)
    falls = times[1::2]
    rises = times[::2][: len(falls)]
    return rises, falls - rises


def pen_changes(edges: Sequence[Edge], pin: int, up_us: float, down_us: float) -> Floats:
    """When the pen lands, lifts, lands... It starts up, and is down in the lower half of travel."""
    starts, widths = pulses(edges, pin)
    down = np.abs(widths - down_us) <= np.abs(widths - up_us)
    changes: Floats = (starts + widths)[np.diff(down, prepend=False)]
    return changes


def signal_pins(settings: Settings) -> tuple[int, ...]:
    """The pins that `decode` needs recorded."""
    wired = wiring(settings)
    return (*wired.left, *wired.right, wired.servo)


def decode(
    edges: Sequence[Edge],
    settings: Settings,
    *,
    start_steps: tuple[int, int] = (0, 0),
    settle_us: float = 0,
) -> Recording:
    """Run an ideal machine from the edges. It starts `start_steps` from home."""
    motors, geometry, wired = settings.motors, settings.geometry, wiring(settings)

    def steps(pins: Sequence[int], invert: bool) -> Steps:
        if motors.driver == "step_dir":
            return pulse_steps(edges, pins, invert=invert)
        half = motors.microsteps == 2
        return coil_steps(edges, pins, half_steps=half, invert=invert, settle_us=settle_us)

    both = steps(wired.left, motors.invert_left), steps(wired.right, motors.invert_right)
    pen = pen_changes(edges, wired.servo, settings.pen.up_us, settings.pen.down_us)
    time_us = np.unique(np.concatenate([[0.0], pen, *(motor.time_us for motor in both)]))
    lengths = (
        home_mm + (start + motor.count_at(time_us)) * step_mm
        for motor, start, home_mm, step_mm in zip(
            both, start_steps, geometry.lengths(0.0, 0.0), settings.step_mm, strict=True
        )
    )
    pen_down = np.searchsorted(pen, time_us, side="right") % 2 == 1
    wall_mm = settings.mapping.to_wall(*geometry.position(*lengths))
    return Recording(*both, time_us, np.column_stack(wall_mm), pen_down)


def _patterns(
    edges: Sequence[Edge], pins: Sequence[int], settle_us: float
) -> Iterator[tuple[float, str]]:
    levels = dict.fromkeys(pins, "0")
    shown = []
    ours = (edge for edge in edges if edge.pin in levels)
    for time_us, together in groupby(ours, key=lambda edge: edge.time_us):
        levels.update((edge.pin, str(edge.level)) for edge in together)
        shown.append((time_us, "".join(levels.values())))
    for (time_us, pattern), (until_us, _) in pairwise([*shown, (np.inf, RELEASED)]):
        if until_us - time_us > settle_us:
            yield time_us, pattern


def _times(edges: Sequence[Edge], pin: int) -> Floats:
    """A pin's edges, of which the even ones rise."""
    ours = [edge for edge in edges if edge.pin == pin]
    if ours and not ours[0].level:
        raise ValueError(f"Pin {pin} starts by falling. Decode the edges from their beginning.")
    return np.array([edge.time_us for edge in ours], float)


def _counts(moves: ArrayLike, invert: bool) -> Integers:
    return np.cumsum(np.asarray(moves, np.int64)) * (-1 if invert else 1)


def _least(spans_us: Floats) -> float:
    return float(spans_us.min(initial=np.inf))
