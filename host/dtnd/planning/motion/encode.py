"""Writes a spline and its events as the words of a path file's body.

The encoder follows the sampler's integer position exactly and steers each velocity towards the
next control point, so rounding never adds up.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.planning.motion.curve import norm
from dtnd.planning.motion.limits import MAX_PIECE_TICKS, Ints, Limits, velocity_shift, velocity_unit
from dtnd.planning.motion.spline import Spline, knot_velocity
from dtnd_firmware.sampler import COAST, END, MAX_VELOCITY, MOVE, SHORT_MOVE, SHORT_SHIFT, STOP

DELAYED = -1  # the value of a pen event that may fall inside a piece; at most one does
_SHORT_TICKS = 128
_SHORT_UNIT = 1 << SHORT_SHIFT
_SHORT_RANGE = 2047 * _SHORT_UNIT
_ROUNDING_SPEED_SHARE = 0.006
_SAMPLE_Q30 = 1 << 14  # samples keep 16 of the position's 30 fractional bits
_MM_Q30 = 2.0**30
# The encoder's state; each x is followed by its y.
_X_Q30, _VELOCITY_X, _TICK, _WORDS, _EVENTS, _SHIFT = 0, 2, 4, 5, 6, 7


class Schedule(NamedTuple):
    """What happens besides the moves."""

    rests: Ints  # ticks at rest before each move, and after the last
    events: Ints  # rows of (tick, record kind, value), in order


class Body(NamedTuple):
    words: bytes
    ticks: int
    velocity_shift: int


class _Writer(NamedTuple):
    state: Ints
    words: NDArray[np.uint16]
    events: Ints


def encode(spline: Spline, schedule: Schedule, limits: Limits) -> Body:
    shift = velocity_shift(_peak_axis_speed(spline))
    rest_words = (schedule.rests // MAX_PIECE_TICKS + 1).sum() + len(schedule.events)
    words = np.empty(12 * len(spline.ticks) + rest_words + len(schedule.events) + 64, np.uint16)
    state = np.zeros(8, np.int64)
    state[_SHIFT] = shift
    writer = _Writer(state, words, schedule.events)
    _encode(spline, schedule.rests, limits, velocity_unit(shift), writer)
    return Body(words[: state[_WORDS]].astype("<u2").tobytes(), int(state[_TICK]), shift)


@kernel
def _peak_axis_speed(spline: Spline) -> float:
    """The largest velocity on either axis, or change of it in a tick."""
    peak, last = 0.0, 0j
    for piece in range(len(spline.ticks) - 1):
        velocity = knot_velocity(spline, piece)
        peak = max(
            peak, _longer_axis(velocity), _longer_axis(velocity - last) / spline.ticks[piece]
        )
        last = velocity
    return peak


@kernel
def _encode(spline: Spline, rests: Ints, limits: Limits, unit: float, writer: _Writer) -> None:
    for move in range(len(spline.bounds) - 1):
        _rest(writer, rests[move])
        last = spline.bounds[move + 1] - 1
        for piece in range(spline.bounds[move], last + 1):
            change = (
                -_velocity(writer)
                if piece == last
                else _next_change(spline, piece, limits, unit, writer)
            )
            ticks = int(float(spline.ticks[piece]))
            # A reversal can change the velocity by twice as much as one record holds.
            for parts in range(min(ticks, 4) if _longer_axis(change) > MAX_VELOCITY else 1, 0, -1):
                part = _round(change * (ticks // parts / ticks))
                _move(writer, ticks // parts, part)
                ticks, change = ticks - ticks // parts, change - part
    _rest(writer, rests[-1])
    _end_exactly_at_home(writer, limits, unit)
    _put(writer, END << 12)


def _next_change(
    spline: Spline, piece: int, limits: Limits, unit: float, writer: _Writer
) -> complex:
    """Choose a piece's change of velocity, in units: the one with the shortest harmless record."""
    ticks = float(spline.ticks[piece])
    span = (ticks + spline.ticks[piece + 1]) / 2
    velocity = _velocity(writer)
    ideal = knot_velocity(spline, piece) * (1 / unit) - velocity
    error = (spline.controls_mm[piece] - _place(writer)) * (1 / unit) - velocity * (ticks / 2)
    headroom = limits.free_velocity + min(spline.headrooms[piece], spline.headrooms[piece + 1])
    headroom = min(headroom, _ROUNDING_SPEED_SHARE * limits.speed) / unit
    correction = error * (1 / span)
    most = max(headroom - 0.75, 0.75)
    aim = ideal + correction * (most / max(norm(correction), most))

    allowed = max(limits.drift_mm / unit, 0.9 * norm(error))
    short = _round(aim * (1 / _SHORT_UNIT)) * _SHORT_UNIT
    for change in (0j, short if ticks <= _SHORT_TICKS else 0j):
        if norm(change - ideal) <= headroom and norm(error + (ideal - change) * span) <= allowed:
            return change
    return _round(aim)


def _end_exactly_at_home(writer: _Writer, limits: Limits, unit: float) -> None:
    """Creep over the last micrometre, so that the last sample is exactly zero."""
    state = writer.state
    for _ in range(8):
        if 0 <= state[_X_Q30] < _SAMPLE_Q30 and 0 <= state[_X_Q30 + 1] < _SAMPLE_Q30:
            return
        gap = complex(_SAMPLE_Q30 - 1, _SAMPLE_Q30 - 1) * (0.5 / _MM_Q30) - _place(writer)
        shortest = max(math.sqrt(2 * norm(gap) / limits.acceleration), 4 * norm(gap) / limits.speed)
        ticks = math.ceil(max(shortest, 2 * norm(gap) / (unit * MAX_VELOCITY)))
        change = _round(gap * (1 / (unit * ticks)))
        _move(writer, ticks, change)
        _move(writer, ticks, -change)


def _rest(writer: _Writer, ticks: int) -> None:
    """Stand still, and break the wait at events: some may only come between pieces."""
    end = writer.state[_TICK] + ticks
    while writer.state[_TICK] < end:
        now, until = writer.state[_TICK], end
        for event in range(writer.state[_EVENTS], len(writer.events)):
            if writer.events[event, 0] >= end:
                break
            if writer.events[event, 0] > now and writer.events[event, 2] != DELAYED:
                until = writer.events[event, 0]
                break
        _move(writer, min(until - now, MAX_PIECE_TICKS), 0j)


def _move(writer: _Writer, ticks: int, change: complex) -> None:
    """Write the events that fall in a piece and then the piece, and follow the sampler."""
    state, events = writer.state, writer.events
    while state[_EVENTS] < len(events) and events[state[_EVENTS], 0] < state[_TICK] + ticks:
        event = state[_EVENTS]
        value = events[event, 0] - state[_TICK] if events[event, 2] == DELAYED else events[event, 2]
        _put(writer, events[event, 1] << 12 | value)
        state[_EVENTS] += 1

    x, y = int(change.real), int(change.imag)
    if change == 0:
        _put(writer, COAST << 12 | ticks)
    elif change == -_velocity(writer):
        _put(writer, STOP << 12 | ticks)
    elif (
        ticks <= _SHORT_TICKS
        and (x | y) % _SHORT_UNIT == 0
        and _longer_axis(change) <= _SHORT_RANGE
    ):
        both = (x >> SHORT_SHIFT & 0xFFF) << 12 | y >> SHORT_SHIFT & 0xFFF
        _put(writer, SHORT_MOVE | (ticks - 1) << 8 | both >> 16)
        _put(writer, both)
    else:
        for word in (MOVE << 12 | ticks, x, y):
            _put(writer, word)

    for axis, units in enumerate((x, y)):
        half_acceleration = ((units << state[_SHIFT]) + ticks) // (2 * ticks)
        velocity_q30 = state[_VELOCITY_X + axis] << state[_SHIFT]
        state[_X_Q30 + axis] += ticks * velocity_q30 + ticks * ticks * half_acceleration
        state[_VELOCITY_X + axis] += units
    state[_TICK] += ticks


def _put(writer: _Writer, word: int) -> None:
    writer.words[writer.state[_WORDS]] = word & 0xFFFF
    writer.state[_WORDS] += 1


def _place(writer: _Writer) -> complex:
    return complex(writer.state[_X_Q30] / _MM_Q30, writer.state[_X_Q30 + 1] / _MM_Q30)


def _velocity(writer: _Writer) -> complex:
    return complex(writer.state[_VELOCITY_X], writer.state[_VELOCITY_X + 1])


def _longer_axis(vector: complex) -> float:
    return max(abs(vector.real), abs(vector.imag))


def _round(value: complex) -> complex:
    return complex(math.floor(value.real + 0.5), math.floor(value.imag + 0.5))
