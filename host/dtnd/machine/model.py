"""What a real machine has that the ideal one lacks. docs/calibration.md gives the equations.

The functions take the model as one flat sequence of numbers, and use only `math`. So they run
as Python on single points, and as a kernel on arrays.
"""

import math
import zlib
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from dtnd.machine.kinematics import Anchors, lengths, position

REMAINDER_KNOTS = 16

_Remainder = Annotated[
    tuple[Annotated[float, Meta(ge=-100, le=100)], ...],
    Meta(
        min_length=REMAINDER_KNOTS,
        max_length=REMAINDER_KNOTS,
        description="A spline of the motor's extra travel, in thousandths",
    ),
]


def within(low: float, high: float, description: str) -> Meta:
    """A setting's bounds, and its comment in the file."""
    return Meta(ge=low, le=high, description=description)


class Model(Struct, frozen=True, forbid_unknown_fields=True):
    """What calibration found. The values work only together, so change none by hand."""

    right_rise_mm: Annotated[float, within(-300, 300, "How much higher the right anchor is")] = 0.0
    cords_apart_mm: Annotated[float, within(-50, 200, "Between the cords, on the gondola")] = 0.0
    pen_below_mm: Annotated[float, within(-50, 200, "The pen below the cords' ends")] = 0.0
    mass_below_mm: Annotated[float, within(-200, 300, "The centre of mass below the pen")] = 0.0
    pulley_radius_mm: Annotated[float, within(-60, 60, "Of what the cords wrap round")] = 0.0
    stretch: Annotated[float, within(-0.05, 0.05, "A cord's strain under the gondola")] = 0.0
    cord_weight: Annotated[float, within(-0.2, 0.2, "Gondola weights in a metre of cord")] = 0.0
    left_growth: Annotated[float, within(-1, 1, "Share of its radius gained in a metre")] = 0.0
    right_growth: Annotated[float, within(-1, 1, "The same for the right spool")] = 0.0
    remainder_reach_mm: Annotated[float, within(10, 4000, "Cord travel on the sheet")] = 100.0
    left_remainder: _Remainder = (0.0,) * REMAINDER_KNOTS
    right_remainder: _Remainder = (0.0,) * REMAINDER_KNOTS

    @property
    def numbers(self) -> tuple[float, ...]:
        *scalars, left, right = msgspec.structs.astuple(self)
        return tuple(map(float, (*scalars, *left, *right)))

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> "Model":
        remainders = (
            tuple(numbers[LEFT_REMAINDER:RIGHT_REMAINDER]),
            tuple(numbers[RIGHT_REMAINDER:]),
        )
        values: list[Any] = [*numbers[:LEFT_REMAINDER], *remainders]
        return cls(*values)

    @property
    def text(self) -> str:
        """How path files, logs and tables record it. The ideal machine's is empty."""
        return "" if self == Model() else " ".join(f"{one + 0.0:.9g}" for one in self.numbers)

    @property
    def crc(self) -> int:
        """What the board compares. It is 0 for the ideal machine."""
        return zlib.crc32(self.text.encode())

    @classmethod
    def from_text(cls, text: str) -> "Model":
        """Raises ValueError unless it is a whole model within the bounds."""
        numbers = [float(word) for word in text.split()] or cls().numbers
        if len(numbers) != NUMBERS:
            raise ValueError("not a model")
        return msgspec.convert(msgspec.to_builtins(cls.from_numbers(numbers)), cls)


# Places in `Model.numbers`.
RISE, APART, PEN_BELOW, MASS_BELOW, PULLEY, STRETCH, CORD_WEIGHT, GROWTH = range(8)
REACH, LEFT_REMAINDER = GROWTH + 2, GROWTH + 3
RIGHT_REMAINDER = LEFT_REMAINDER + REMAINDER_KNOTS
NUMBERS = RIGHT_REMAINDER + REMAINDER_KNOTS

Numbers = Any  # a tuple or an array
Point = tuple[float, float]

_TILT_STEPS = 2  # each gains over a digit; a fixed number keeps the mapping smooth
_MOST_STEPS = 60


def ideal_sizes(span_mm: Any, drop_mm: Any, apart_mm: Any, pen_below_mm: Any) -> tuple[Any, Any]:
    """The span and drop of the ideal machine that moves like an upright gondola."""
    return span_mm - apart_mm, drop_mm - pen_below_mm


def cord_lengths(ideal: Anchors, model: Numbers, x_mm: float, y_mm: float) -> Point:
    """The unstretched cord that each side needs, but for a constant, with the pen at a point."""
    half, below = model[APART] / 2, model[PEN_BELOW]
    lever = max(below + model[MASS_BELOW], 1.0)  # from the cords down to the centre of mass
    sine, cosine = 0.0, 1.0  # of the gondola's tilt, anticlockwise
    for step in range(_TILT_STEPS + 1):
        # From each cord's end to its anchor. The gondola's own size is already in `ideal`.
        sideways, inwards = x_mm - below * sine, half * (1 - cosine)
        drop = max(ideal[2] - y_mm + below * (1 - cosine), 1.0)
        left_x, right_x = sideways - ideal[0] + inwards, ideal[1] - sideways + inwards
        left_y, right_y = drop + half * sine - model[RISE] / 2, drop - half * sine + model[RISE] / 2
        # Each cord's tension over its length, from the balance of forces.
        determinant = max(left_x * right_y + right_x * left_y, 1.0)
        left_pull, right_pull = right_x / determinant, left_x / determinant
        if step < _TILT_STEPS:
            # The balance of moments about the centre of mass.
            turning = half * (right_pull * right_y - left_pull * left_y)
            righting = lever + 2 * half * max(left_pull * left_x, 0.0)
            per_moment = 1 / math.sqrt(turning * turning + righting * righting)
            sine, cosine = turning * per_moment, righting * per_moment
    return _cord(model, left_x, left_y, left_pull), _cord(model, right_x, right_y, right_pull)


def _cord(model: Numbers, across_mm: float, drop_mm: float, pull: float) -> float:
    chord_mm = math.sqrt(across_mm * across_mm + drop_mm * drop_mm)
    weight = model[CORD_WEIGHT] / 1000
    tension = max(pull * chord_mm + weight * drop_mm / 2, 0.02)  # in the middle of the cord
    sag = (weight * across_mm / tension) ** 2 / 24
    length_mm: float = chord_mm * (1 + sag - model[STRETCH] * tension)
    # The angle wrapped round the pulley, by Padé's approximation: atan2 is slow.
    tangent = drop_mm / (chord_mm + across_mm)  # of half of it
    wrap = 2 * tangent * (15 + 4 * tangent**2) / (15 + 9 * tangent**2)
    return float(length_mm + model[PULLEY] * (wrap + model[PULLEY] / (2 * chord_mm)))


def motor_travel(model: Numbers, side: int, paid_mm: float) -> float:
    """The motor's travel, counted at the spool's radius at home, that pays out this much cord."""
    shrinking = model[GROWTH + side] * paid_mm / 1000
    # A quadratic B-spline. Its knots are close on the sheet, and ever farther apart beyond it.
    along = (1 + paid_mm / math.sqrt(paid_mm**2 + model[REACH] ** 2)) / 2 * (REMAINDER_KNOTS - 2)
    knot = max(0, min(int(along), REMAINDER_KNOTS - 3))
    part, at = along - knot, LEFT_REMAINDER + side * REMAINDER_KNOTS + knot
    before, middle, after = model[at], model[at + 1], model[at + 2]
    remainder = middle + ((before - middle) * (1 - part) ** 2 + (after - middle) * part**2) / 2
    return float(paid_mm * (1 + shrinking * (1 + shrinking) / 2 + remainder / 1000))


def to_ideal(ideal: Anchors, model: Numbers, home_mm: Point, x_mm: float, y_mm: float) -> Point:
    """Where the ideal machine is at this point's steps. `home_mm` is `cord_lengths` at home."""
    left_mm, right_mm = cord_lengths(ideal, model, x_mm, y_mm)
    ideal_left_mm, ideal_right_mm = lengths(ideal, 0.0, 0.0)
    return position(
        ideal,
        ideal_left_mm + motor_travel(model, 0, left_mm - home_mm[0]),
        ideal_right_mm + motor_travel(model, 1, right_mm - home_mm[1]),
    )


def to_wall(
    ideal: Anchors, model: Numbers, home_mm: Point, point: Point, guess: Point, error_mm: float
) -> Point:
    """Undo `to_ideal`. It is nearly a shift, so taking the miss off the guess converges fast."""
    x_mm, y_mm = guess
    for _ in range(_MOST_STEPS):
        reached = to_ideal(ideal, model, home_mm, x_mm, y_mm)
        miss_x, miss_y = reached[0] - point[0], reached[1] - point[1]
        x_mm, y_mm = x_mm - miss_x, y_mm - miss_y
        if abs(miss_x) + abs(miss_y) < error_mm:
            break
    return x_mm, y_mm
