"""When the servo moves, so that it overlaps travel and yet leaves no mark."""

import math
from typing import NamedTuple

import numpy as np

from dtnd.hardware.fixed_point import machine_fields
from dtnd.native.loader import kernel
from dtnd.pathfile import PEN_TOUCHES_Q24
from dtnd.planning.motion.curve import norm
from dtnd.planning.motion.encode import DELAYED, Schedule
from dtnd.planning.motion.limits import Ints
from dtnd.planning.motion.spline import Spline, knot_velocity
from dtnd.planning.route import Route
from dtnd.settings import Settings
from dtnd_firmware.sampler import LAYER, PAUSE, PEN_DOWN, PEN_FULLY_DOWN_Q24, PEN_UP

SERVO_LAG_S = 0.023  # the pin shows the level once in 20 ms, in a pulse of up to 3 ms
_MAX_LAYER = 0xFFF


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


class Moves(NamedTuple):
    """The ticks of travel, stroke, travel, ..., travel."""

    durations: Ints
    leaving: Ints  # how long each stays within the tolerance of its start
    arriving: Ints  # and of its end


def ticks_near_ends(spline: Spline, reach_mm: float) -> Ints:
    """For how long each move is within reach of its start, and of its end: two rows."""
    near = np.zeros((2, len(spline.bounds) - 1), np.int64)
    _count_near_ends(spline, reach_mm, near)
    return near


@kernel
def _count_near_ends(spline: Spline, reach_mm: float, near: Ints) -> None:
    for move in range(len(spline.bounds) - 1):
        first, last = spline.bounds[move], spline.bounds[move + 1] - 1
        for side in range(2):
            offset_mm = velocity = 0j
            for inwards in range(last - first):
                piece = last - inwards if side else first + inwards
                ticks = spline.ticks[piece]
                change = (knot_velocity(spline, piece - side) - velocity) * (1 / ticks)
                while ticks and norm(offset_mm + velocity + change * 0.5) <= reach_mm:
                    offset_mm += velocity + change * 0.5
                    velocity += change
                    near[side, move] += 1
                    ticks -= 1
                if ticks:
                    break


def schedule_pen(route: Route, moves: Moves, servo: Servo) -> Schedule:
    """Fit the pen's moves around those of the gondola."""
    travel, strokes = moves.durations[0::2], moves.durations[1::2]
    paused = np.append(route.pause_before, False).astype(np.bool_)
    is_first = np.arange(len(travel)) == 0
    is_up = paused | is_first
    # The cap keeps the events in order when the gondola is slow and the servo quick.
    leaving, arriving = np.minimum((moves.leaving, moves.arriving), servo.to_clear // 2)
    # A layer begins with its first travel, by when the last one's pen must have cleared.
    layers = np.minimum(route.layer_of, _MAX_LAYER)
    changed = np.flatnonzero(np.diff(layers, prepend=0))
    leaving[2 * changed] = np.minimum(leaving[2 * changed], servo.lag)

    # Each gap between strokes is timed from its start, when the pen begins to lift.
    stop = np.append(0, arriving[1::2])
    cleared = servo.to_clear + servo.lag
    lifted = np.where(is_first, 0, max(servo.travel, cleared))
    leave = np.where(is_up, lifted, cleared - leaving[0::2])
    arrive = leave + travel
    touch = arrive - arriving[0::2] + 1
    # However short the hop, two of the servo's pulses must find the pen up.
    turn = servo.turning_ticks(np.maximum(touch, cleared + servo.lag))
    turn = np.where(is_up, np.maximum(leave, touch - servo.to_touch), turn)
    ready = turn + np.where(is_up, servo.travel, np.minimum(turn, servo.travel))
    ready[-1] = max(arrive[-1], lifted[-1])

    rests = np.column_stack([leave - stop, ready - arrive]).ravel()
    gaps = np.append(0, np.cumsum(ready[:-1] + strokes - stop[1:]))
    kinds = (
        (gaps[1:], PEN_UP, DELAYED),
        ((gaps + leave)[changed], LAYER, layers[changed]),
        ((gaps + leave)[paused], PAUSE, 0),
        ((gaps + turn)[:-1], PEN_DOWN, DELAYED),
    )
    events = np.vstack([np.column_stack(np.broadcast_arrays(*kind)) for kind in kinds])
    return Schedule(rests, events[np.argsort(events[:, 0], kind="stable")].astype(np.int64))
