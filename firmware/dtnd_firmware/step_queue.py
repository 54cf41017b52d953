"""Turns a block of ticks into timed pin changes: one ring for each motor, and one for the servo.

A word is `pattern << 12 | delay`: wait, then put the pattern on the pins. The wait is `delay` plus
the channel's overhead, in the channel's units of time. A word of zero ends the queue.
"""

from dtnd_firmware.block import Block, int32s
from dtnd_firmware.viper import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.ports import Output

# Units of time that the PIO programs spend on a word, besides its delay and a STEP pulse.
_LEVEL_OVERHEAD = const(9)
_PULSE_OVERHEAD = const(12)
_LONGEST_WAIT = const(4095)
_IDLE_WAIT = const(4000)  # leaves the next word a wait that is longer than any overhead
_DIR = const(0b01)
_STEP = const(0b10)
_FRAME_US = const(20000)
_PEN_WORDS_A_FRAME = const(3)

# Times are microseconds from the start of the next block.
_HEAD = const(0)
_MASK = const(1)
_UNIT_SHIFT = const(2)
_OVERHEAD = const(3)
_LAST_WORD_US = const(4)
_EARLIEST_US = const(5)  # of the next step, or of the next servo frame
_STEPS = const(6)
_PHASE_Q28 = const(7)
_STEP_Q28 = const(8)
_GAP_US = const(9)
_IDLE_PATTERN = const(10)
_IDLE_MASK = const(11)  # the pattern bits that stay on between steps
_IS_EMPTY = const(12)
_PATTERNS = const(13)
_SLOTS = const(29)


@micropython.viper
def _queue_steps(i: int, position: int, state: ptr32, ring: ptr16, steps: ptr32, phases_q28: ptr32,
                 count: int, tick_us: int) -> int:  # fmt: skip
    """Queue each step for when the cable, moving evenly in its tick, crosses its edge.

    Give 0 for the first two arguments, which are only there to get viper's registers.
    """
    head = state[_HEAD]
    mask = state[_MASK]
    shift = state[_UNIT_SHIFT]
    overhead = state[_OVERHEAD]
    last_us = state[_LAST_WORD_US]
    earliest_us = state[_EARLIEST_US]
    position = state[_STEPS]
    step_q28 = state[_STEP_Q28]
    gap_us = state[_GAP_US]
    idle_mask = state[_IDLE_MASK]
    pattern = state[_IDLE_PATTERN]
    longest = _LONGEST_WAIT
    idle_word = _IDLE_WAIT - overhead
    idle_us = _IDLE_WAIT << shift
    if state[_IS_EMPTY]:  # `_take_back` tells a step from the word before, so the first needs one
        state[_IS_EMPTY] = 0
        ring[mask] = pattern << 12

    while count - i:
        target = steps[i]
        if target - position:
            to_edge_q28 = phases_q28[i - 1] if i else state[_PHASE_Q28]  # the one below, so far
            travel_q16 = (target - position) * step_q28 + phases_q28[i] - to_edge_q28 >> 12
            if target > position:
                direction = 1
                table = _PATTERNS
                to_edge_q28 = step_q28 - to_edge_q28
            else:
                direction = -1
                table = _PATTERNS + 8
                travel_q16 = 0 - travel_q16
            start_us = i * tick_us
            while position != target:
                if to_edge_q28 >> 12 >= travel_q16:
                    due_us = start_us + tick_us
                elif to_edge_q28 > 0:
                    due_us = start_us + (to_edge_q28 // travel_q16 * tick_us >> 12)
                else:
                    due_us = start_us
                if due_us < earliest_us:
                    due_us = earliest_us
                while due_us - last_us >> shift > longest:
                    ring[head] = (pattern & idle_mask) << 12 | idle_word
                    head = head + 1 & mask
                    last_us += idle_us
                wait = due_us - last_us >> shift
                position += direction
                pattern = state[table + (position & 7)]
                ring[head] = pattern << 12 | wait - overhead
                head = head + 1 & mask
                last_us += wait << shift
                earliest_us = last_us + gap_us
                to_edge_q28 += step_q28
        i += 1

    end_us = count * tick_us
    while end_us - last_us >> shift > longest:
        ring[head] = (pattern & idle_mask) << 12 | idle_word
        head = head + 1 & mask
        last_us += idle_us
    ring[head] = 0
    state[_HEAD] = head
    state[_LAST_WORD_US] = last_us - end_us
    state[_EARLIEST_US] = earliest_us - end_us if earliest_us > end_us else 0
    state[_STEPS] = position
    state[_PHASE_Q28] = phases_q28[count - 1]
    state[_IDLE_PATTERN] = pattern
    return head


@micropython.viper
def _queue_pen(state: ptr32, ring: ptr16, pens_q24: ptr32, count: int, tick_us: int,
               up_us: int, down_us: int) -> int:  # fmt: skip
    """Queue the servo's pulses, eased so that the pen neither jerks nor bounces."""
    head = state[_HEAD]
    mask = state[_MASK]
    shift = state[_UNIT_SHIFT]
    last_us = state[_LAST_WORD_US]
    frame_us = state[_EARLIEST_US]
    end_us = count * tick_us
    while frame_us < end_us:
        level_q12 = pens_q24[frame_us // tick_us] >> 12
        eased_q12 = (level_q12 * level_q12 >> 12) * (3 * 4096 - 2 * level_q12) >> 12
        width = up_us + ((down_us - up_us) * eased_q12 >> 12) >> shift
        # The low time is too long for one word.
        low = frame_us - last_us >> shift
        ring[head] = (low >> 1) - _LEVEL_OVERHEAD
        ring[head + 1 & mask] = 1 << 12 | low - (low >> 1) - _LEVEL_OVERHEAD
        ring[head + 2 & mask] = width - _LEVEL_OVERHEAD
        head = head + _PEN_WORDS_A_FRAME & mask
        last_us += low + width << shift
        frame_us += _FRAME_US
    ring[head] = 0
    state[_HEAD] = head
    state[_LAST_WORD_US] = last_us - end_us
    state[_EARLIEST_US] = frame_us - end_us
    return head


@micropython.viper
def _take_back(state: ptr32, ring: ptr16, first: int) -> int:
    """Undo the steps of the words from index `first` on, which were never played."""
    at = state[_HEAD]
    mask = state[_MASK]
    position = state[_STEPS]
    while at != first:
        at = at - 1 & mask
        pattern = ring[at] >> 12 & 15
        before = ring[at - 1 & mask] >> 12 & 15
        if state[_IDLE_MASK] == _DIR:
            if pattern & _STEP:
                position += -1 if pattern == state[_PATTERNS] else 1
        elif pattern != before:
            position += -1 if before == state[_PATTERNS + (position - 1 & 7)] else 1
    state[_STEPS] = position
    state[_PHASE_Q28] = state[_STEP_Q28] >> 1
    state[_IDLE_PATTERN] = state[_PATTERNS + (position & 7)]
    return position


def unit_us(pulse_us: int) -> int:
    """A channel's unit of time: fine for STEP pulses, and coarser where pins only change level."""
    return 1 if pulse_us else 4


class Channel:
    """One ring, and what its writer remembers between blocks."""

    def __init__(self, ring: ptr16, words: int, pulse_us: int = 0) -> None:
        self.ring = ring
        self.words = words
        self.unit_us = unit_us(pulse_us)
        self.overhead = _PULSE_OVERHEAD + pulse_us if pulse_us else _LEVEL_OVERHEAD
        self.shortest_word_us = (self.overhead + 1) * self.unit_us
        self.head = 0
        self.state = state = int32s(_SLOTS)
        state[_MASK] = words - 1
        state[_UNIT_SHIFT] = self.unit_us >> 1
        state[_OVERHEAD] = self.overhead
        state[_IDLE_MASK] = _DIR if pulse_us else 0b1111
        self.limit_gap(0)

    def rewind(self) -> None:
        self.head = self.state[_HEAD] = self.state[_LAST_WORD_US] = 0
        self.state[_EARLIEST_US] = 2 * self.shortest_word_us
        self.state[_IS_EMPTY] = 1

    def take_back(self, first: int) -> None:
        _take_back(self.state, self.ring, first)

    def place(self, steps: int, step_q28: int, patterns: "list[int]", coil_offset: int) -> None:
        """Say where a resting motor is. The offset is the coil phase at a count of zero."""
        state = self.state
        for i in range(16):
            state[_PATTERNS + i] = patterns[i & 8 | i + coil_offset & 7]
        state[_STEPS] = steps
        state[_STEP_Q28] = step_q28
        state[_PHASE_Q28] = step_q28 >> 1
        state[_IDLE_PATTERN] = state[_PATTERNS + (steps & 7)]
        self.rewind()

    def limit_gap(self, gap_us: int) -> None:
        """Keep steps at least this far apart, whatever is asked."""
        self.gap_us = self.state[_GAP_US] = max(
            gap_us + -gap_us % self.unit_us, self.shortest_word_us
        )


def queue_block(
    channels: "list[Channel]", block: Block, count: int, tick_us: int, servo_us: "tuple[int, int]"
) -> None:
    """Queue the block's first `count` ticks. `servo_us` is the pulse with the pen up, then down."""
    left, right, pen = channels
    left.head = _queue_steps(
        0, 0, left.state, left.ring, block.left_steps, block.left_phases_q28, count, tick_us
    )
    right.head = _queue_steps(
        0, 0, right.state, right.ring, block.right_steps, block.right_phases_q28, count, tick_us
    )
    pen.head = _queue_pen(
        pen.state, pen.ring, block.pens_q24, count, tick_us, servo_us[0], servo_us[1]
    )


class StepQueue:
    """The three channels. It knows the step counts at the end of what has been queued."""

    def __init__(self, config: "dict[str, Any]", output: "Output", length_us: int) -> None:
        self._config = config
        self._output = output
        self._block_words = 0
        motor_words = motor_ring_words(config, output, length_us)
        pen_words = _power_of_two(_PEN_WORDS_A_FRAME * (length_us // _FRAME_US + 4))
        left, right, pen = output.make_rings(motor_words, pen_words)
        self._left = Channel(left, motor_words, config["pulse_us"])
        self._right = Channel(right, motor_words, config["pulse_us"])
        self._motors = (self._left, self._right)
        self.channels = [self._left, self._right, Channel(pen, pen_words)]
        self.allow_speed(100)

    def allow_speed(self, percent: float) -> float:
        """Let steps follow each other up to `percent` of the limit. Returns what is possible."""
        gaps_us = self._config["step_gap_us"]
        shortest_us = max(
            self._left.shortest_word_us, 4 * self._output.block_us // self._left.words
        )
        percent = min(percent, max(100, 100 * min(gaps_us) // shortest_us))
        for motor, gap_us in zip(self._motors, gaps_us):
            motor.limit_gap(gap_us * 100 // max(int(percent), 100))
        self._block_words = _words_for(
            self._output.block_us, min(self._left.gap_us, self._right.gap_us)
        )
        return percent

    def place(self, steps: "tuple[int, int]", coil_offsets: "tuple[int, int]") -> None:
        config = self._config
        for i, motor in enumerate(self._motors):
            motor.place(steps[i], config["step_q28"][i], config["patterns"][i], coil_offsets[i])

    def keep_coils_off(self) -> None:
        """Until the next `place`."""
        self._left.state[_IDLE_PATTERN] = self._right.state[_IDLE_PATTERN] = 0

    def steps(self) -> "tuple[int, int]":
        return self._left.state[_STEPS], self._right.state[_STEPS]

    def set_phases(self, phases_q28: "tuple[int, int]") -> None:
        self._left.state[_PHASE_Q28], self._right.state[_PHASE_Q28] = phases_q28

    def rewind(self) -> None:
        for channel in self.channels:
            channel.rewind()

    def has_room(self) -> bool:
        """Whether any block would fit. The servo's ring is sized never to be the limit."""
        output, mask = self._output, self._left.words - 1
        return (
            output.tail(0) - self._left.head - 1 & mask >= self._block_words
            and output.tail(1) - self._right.head - 1 & mask >= self._block_words
        )


def motor_ring_words(config: "dict[str, Any]", output: "Output", length_us: int) -> int:
    wanted = _power_of_two(_words_for(length_us, min(config["step_gap_us"])))
    return min(wanted, output.max_ring_words)


def _words_for(duration_us: int, gap_us: int) -> int:
    """The most that a motor's channel can need: steps, with a margin, or idle words."""
    return max(duration_us // gap_us * 9 // 8, duration_us // 2000) + 16


def _power_of_two(at_least: int) -> int:
    size = 1
    while size < at_least:
        size *= 2
    return size
