"""Expands a path file's body to one sample a tick.

The body is 16-bit words. A piece changes the velocity at a constant rate over some ticks, so
the path is a quadratic spline in time that starts at rest at home. docs/formats.md has the rest.
"""

from array import array

from dtnd_firmware import outcomes
from dtnd_firmware.block import int32s
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.path_header import HEADER_BYTES
from dtnd_firmware.viper import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# A record's first word is kind << 12 | value.
MOVE = const(0)  # value: ticks. Two signed words follow: the change of velocity in x and y
COAST = const(1)  # value: ticks at the present velocity, which may be zero
STOP = const(2)  # value: ticks in which to come to rest
PEN_DOWN = const(3)  # value: ticks until the servo starts; takes no time, replaces one that waits
PEN_UP = const(4)
LAYER = const(5)  # value: the layer that starts here
PAUSE = const(6)  # at rest with the pen up: wait for the owner
END = const(7)
# With the top bit set, two words make a short move: 1, ticks - 1 (7 bits), x (12), y (12).
SHORT_MOVE = const(0x8000)
SHORT_SHIFT = const(4)  # a short move counts velocity in sixteens
MAX_VELOCITY = const(32767)  # on each axis, in units of 2 ** (velocity_shift - 30) mm a tick
PEN_FULLY_DOWN_Q24 = const(1 << 24)
_CARRY = const(0x3FFF)  # the bits of Q30 that Q16 lacks
_LONGEST_RUN = const(64)  # ticks between two checks of the extent

# Why `_expand` returned, besides PAUSE and END.
FULL = const(0)
_NEEDS_DATA = const(1)
_DAMAGED = const(2)

# What a checkpoint keeps.
_X_Q16 = const(0)
_Y_Q16 = const(1)
_CARRY_X_Q30 = const(2)
_CARRY_Y_Q30 = const(3)
_RATE_X_Q30 = const(4)  # the next tick's displacement
_RATE_Y_Q30 = const(5)
_ACCEL_X_Q30 = const(6)  # its change in a tick
_ACCEL_Y_Q30 = const(7)
_END_VELOCITY_X = const(8)
_END_VELOCITY_Y = const(9)
_PIECE_TICKS = const(10)
_PEN_Q24 = const(11)
_PEN_RATE_Q24 = const(12)
_NEXT_PEN_RATE_Q24 = const(13)
_PEN_WAIT_TICKS = const(14)
_LAYER = const(15)
_TICK = const(16)
_WORD = const(17)  # of the body: the next one to decode
SAVED_SLOTS = const(18)
# What is set up from the header and the buffer.
_STATUS = const(18)
_FIRST_WORD = const(19)
_END_WORD = const(20)
_VELOCITY_SHIFT = const(21)
_PEN_SPEED_Q24 = const(22)
_LEFT_Q16 = const(23)
_BOTTOM_Q16 = const(24)
_RIGHT_Q16 = const(25)
_TOP_Q16 = const(26)
_IS_SKIPPING = const(27)
_SLOTS = const(28)


@micropython.viper
def _expand(state: ptr32, words: ptr16, xs_q16: ptr32, ys_q16: ptr32, pens_q24: ptr32,
            filled: int, wanted: int) -> int:  # fmt: skip
    """Fill the block from index `filled` towards `wanted`, and return how far that got."""
    i = filled
    status = FULL
    # Read on to the next piece, so that a pause or the end is reported with the last tick.
    while status == FULL and (i < wanted or state[_PIECE_TICKS] == 0):
        run_ticks = state[_PIECE_TICKS]
        wait_ticks = state[_PEN_WAIT_TICKS]
        if wait_ticks == 0:
            state[_PEN_RATE_Q24] = state[_NEXT_PEN_RATE_Q24]
        if run_ticks > 0:
            if run_ticks > wanted - i:
                run_ticks = wanted - i
            if run_ticks > _LONGEST_RUN:
                run_ticks = _LONGEST_RUN
            if wait_ticks > 0:
                if run_ticks > wait_ticks:
                    run_ticks = wait_ticks
                state[_PEN_WAIT_TICKS] = wait_ticks - run_ticks
            state[_PIECE_TICKS] -= run_ticks
            state[_TICK] += run_ticks
            x_q16 = state[_X_Q16]
            y_q16 = state[_Y_Q16]
            carry_x_q30 = state[_CARRY_X_Q30]
            carry_y_q30 = state[_CARRY_Y_Q30]
            rate_x_q30 = state[_RATE_X_Q30]
            rate_y_q30 = state[_RATE_Y_Q30]
            accel_x_q30 = state[_ACCEL_X_Q30]
            accel_y_q30 = state[_ACCEL_Y_Q30]
            pen_q24 = state[_PEN_Q24]
            pen_rate_q24 = state[_PEN_RATE_Q24]
            end = i + run_ticks
            if state[_IS_SKIPPING]:
                # The loop below in closed form. Each product is split so as to fit 32 bits.
                pairs = run_ticks * (run_ticks - 1) >> 1
                carry_x_q30 += run_ticks * (rate_x_q30 & _CARRY) + pairs * (accel_x_q30 & _CARRY)
                x_q16 += run_ticks * (rate_x_q30 >> 14) + pairs * (accel_x_q30 >> 14)
                x_q16 += carry_x_q30 >> 14
                carry_x_q30 &= _CARRY
                rate_x_q30 += run_ticks * accel_x_q30
                carry_y_q30 += run_ticks * (rate_y_q30 & _CARRY) + pairs * (accel_y_q30 & _CARRY)
                y_q16 += run_ticks * (rate_y_q30 >> 14) + pairs * (accel_y_q30 >> 14)
                y_q16 += carry_y_q30 >> 14
                carry_y_q30 &= _CARRY
                rate_y_q30 += run_ticks * accel_y_q30
                pen_q24 += run_ticks * pen_rate_q24
                if pen_q24 >> 24:
                    pen_q24 = PEN_FULLY_DOWN_Q24 if pen_q24 > 0 else 0
                i = end
            while i < end:
                carry_x_q30 += rate_x_q30
                x_q16 += carry_x_q30 >> 14
                carry_x_q30 -= carry_x_q30 >> 14 << 14
                rate_x_q30 += accel_x_q30
                xs_q16[i] = x_q16
                carry_y_q30 += rate_y_q30
                y_q16 += carry_y_q30 >> 14
                carry_y_q30 -= carry_y_q30 >> 14 << 14
                rate_y_q30 += accel_y_q30
                ys_q16[i] = y_q16
                pen_q24 += pen_rate_q24
                if pen_q24 >> 24:
                    pen_q24 = PEN_FULLY_DOWN_Q24 if pen_q24 > 0 else 0
                pens_q24[i] = pen_q24
                i += 1
            state[_X_Q16] = x_q16
            state[_Y_Q16] = y_q16
            state[_CARRY_X_Q30] = carry_x_q30
            state[_CARRY_Y_Q30] = carry_y_q30
            state[_RATE_X_Q30] = rate_x_q30
            state[_RATE_Y_Q30] = rate_y_q30
            state[_PEN_Q24] = pen_q24
            # A header that understates the extent must not take the pen outside it.
            if x_q16 < state[_LEFT_Q16] or x_q16 > state[_RIGHT_Q16]:
                status = _DAMAGED
            if y_q16 < state[_BOTTOM_Q16] or y_q16 > state[_TOP_Q16]:
                status = _DAMAGED
            continue

        at = state[_WORD] - state[_FIRST_WORD]
        available = state[_END_WORD] - state[_WORD]
        if available < 1:
            status = _NEEDS_DATA
            continue
        word = words[at] & 0xFFFF  # the mask keeps numba's arithmetic signed
        kind = word >> 12
        value = word & 0xFFF
        size = 2 if word >= SHORT_MOVE else 3 if kind == MOVE else 1
        if available < size:
            status = _NEEDS_DATA
            continue
        state[_WORD] += size
        velocity_x = state[_END_VELOCITY_X]
        velocity_y = state[_END_VELOCITY_Y]
        change_x = 0
        change_y = 0
        if word >= SHORT_MOVE:
            value = (word >> 8 & 0x7F) + 1
            both = (word & 0xFF) << 16 | words[at + 1] & 0xFFFF
            change_x = ((both >> 12 ^ 0x800) - 0x800) << SHORT_SHIFT
            change_y = ((both & 0xFFF ^ 0x800) - 0x800) << SHORT_SHIFT
        elif kind == MOVE:
            change_x = (words[at + 1] ^ 0x8000) - 0x8000
            change_y = (words[at + 2] ^ 0x8000) - 0x8000
        elif kind == STOP:
            change_x = 0 - velocity_x
            change_y = 0 - velocity_y
        elif kind >= PAUSE:
            status = _DAMAGED if velocity_x | velocity_y | state[_PEN_Q24] else kind
            continue
        elif kind == LAYER:
            state[_LAYER] = value
            continue
        elif kind != COAST:
            pen_rate_q24 = state[_PEN_SPEED_Q24]
            state[_NEXT_PEN_RATE_Q24] = pen_rate_q24 if kind == PEN_DOWN else 0 - pen_rate_q24
            state[_PEN_WAIT_TICKS] = value
            continue
        end_x = velocity_x + change_x
        end_y = velocity_y + change_y
        if value == 0 or (end_x + MAX_VELOCITY | end_y + MAX_VELOCITY) >> 16:
            status = _DAMAGED
            continue
        shift = state[_VELOCITY_SHIFT]
        half_accel_x_q30 = ((change_x << shift) + value) // (value << 1)
        half_accel_y_q30 = ((change_y << shift) + value) // (value << 1)
        state[_RATE_X_Q30] = (velocity_x << shift) + half_accel_x_q30
        state[_RATE_Y_Q30] = (velocity_y << shift) + half_accel_y_q30
        state[_ACCEL_X_Q30] = half_accel_x_q30 << 1
        state[_ACCEL_Y_Q30] = half_accel_y_q30 << 1
        state[_END_VELOCITY_X] = end_x
        state[_END_VELOCITY_Y] = end_y
        state[_PIECE_TICKS] = value
    state[_STATUS] = status
    return i


class Sampler:
    """Streams a checked path file through a small buffer."""

    def __init__(self, file: "BinaryIO", header: "dict[str, int]", buffer_words: int = 128) -> None:
        self._file = file
        self._body_start = HEADER_BYTES + header["notes_bytes"]
        self._words = array("H", bytes(2 * buffer_words))
        self.state = state = int32s(_SLOTS)
        state[_VELOCITY_SHIFT] = header["velocity_shift"]
        state[_PEN_SPEED_Q24] = -(-PEN_FULLY_DOWN_Q24 // header["pen_ticks"])
        state[_LEFT_Q16] = header["left_q16"]
        state[_BOTTOM_Q16] = header["bottom_q16"]
        state[_RIGHT_Q16] = header["right_q16"]
        state[_TOP_Q16] = header["top_q16"]

    def fill(self, xs_q16: ptr32, ys_q16: ptr32, pens_q24: ptr32, wanted: int) -> int:
        """Write up to `wanted` samples and return how many. `status` says what comes next."""
        state = self.state
        filled = _expand(state, self._words, xs_q16, ys_q16, pens_q24, 0, wanted)
        while state[_STATUS] == _NEEDS_DATA:
            self._file.seek(self._body_start + 2 * state[_WORD])
            end = state[_WORD] + self._file.readinto(self._words) // 2  # type: ignore[attr-defined]
            if end <= state[_END_WORD]:
                raise JobError(outcomes.CORRUPT)
            state[_FIRST_WORD] = state[_WORD]
            state[_END_WORD] = end
            filled = _expand(state, self._words, xs_q16, ys_q16, pens_q24, filled, wanted)
        if state[_STATUS] == _DAMAGED:
            raise JobError(outcomes.CORRUPT)
        return filled

    def skip(self, ticks: int) -> None:
        """As `fill`, but many times faster, and with no samples."""
        self.state[_IS_SKIPPING] = 1
        self.fill(self.state, self.state, self.state, ticks)
        self.state[_IS_SKIPPING] = 0

    def point_q16(self) -> "tuple[int, int]":
        return self.state[_X_Q16], self.state[_Y_Q16]

    def rates_q16(self) -> "tuple[int, int]":
        return self.state[_RATE_X_Q30] >> 14, self.state[_RATE_Y_Q30] >> 14

    def status(self) -> int:
        """FULL, PAUSE or END."""
        return self.state[_STATUS]

    def tick(self) -> int:
        return self.state[_TICK]

    def layer(self) -> int:
        return self.state[_LAYER]

    def pen_q24(self) -> int:
        return self.state[_PEN_Q24]
