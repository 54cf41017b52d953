"""From the step queue's words to the pins, and from the pins to the motors' turning.

The levels of all pins are one integer, in which bit n is GPIO n.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dtnd.emulator.decode import FULL_STEPS, HALF_STEPS
from dtnd.hardware.catalog import wiring
from dtnd.settings import Settings
from dtnd.simulation.virtual_board import VirtualOutput
from dtnd_firmware.step_queue import Channel

if TYPE_CHECKING:
    from dtnd.virtual.board import VirtualPlotter

_SERVO = 2


def _levels(pins: Sequence[int], pattern: int) -> int:
    return sum(1 << pin for bit, pin in enumerate(pins) if pattern >> bit & 1)


class Player(VirtualOutput):
    """Plays the rings as time passes, as docs/firmware.md describes their words."""

    block_us = 128_000
    max_ring_words = 16384

    def __init__(self, board: "VirtualPlotter", config: dict[str, Any]) -> None:
        super().__init__(board)
        self._set_pins, self._pass_us = board.set_pins, board.pass_us
        self._pulse_us: int = config["pulse_us"]
        self._levels = [
            [_levels(pins, pattern) for pattern in range(16)]
            for pins in (*config["motor_pins"], [config["servo_pin"]])
        ]
        self.rides_flash_writes = config["output"] == "pio"
        self._tails, self._times_us, self._ended = [0] * 3, [0] * 3, [True] * 3

    def start(self, channels: list[Channel]) -> None:
        super().start(channels)
        self._tails, self._times_us, self._ended = [0] * 3, [self.board.now_us] * 3, [False] * 3

    def play(self, until_us: int) -> None:
        for index, channel in enumerate(self.channels):
            levels, tail, time_us = self._levels[index], self._tails[index], self._times_us[index]
            while not self._ended[index]:
                word = channel.ring[tail]
                due_us = time_us + (word % 4096 + channel.overhead) * channel.unit_us
                self._ended[index] = word == 0
                if word == 0 or due_us > until_us:
                    break
                if self._pulse_us and index != _SERVO:
                    direction, step = levels[1], levels[2]
                    self._set_pins(time_us + 1, direction, levels[word >> 12])
                    self._set_pins(due_us - self._pulse_us, step, levels[word >> 12])
                    self._set_pins(due_us, step, 0)
                else:
                    self._set_pins(due_us, levels[15], levels[word >> 12])
                tail, time_us = (tail + 1) % channel.words, due_us
            self._tails[index], self._times_us[index] = tail, time_us

    def tail(self, channel: int) -> int:
        return self._tails[channel] if self.channels else 0

    def is_done(self) -> bool:
        return all(self._ended)

    def halt(self) -> tuple[int, int]:
        self._ended[:_SERVO] = True, True
        pen = self.channels[_SERVO]
        if not self._ended[_SERVO] and pen.ring[self._tails[_SERVO] - 1] >> 12:
            self._pass_us(3000)  # a servo pulse is never cut short
        return self._tails[0], self._tails[1]

    def release(self) -> None:
        for levels in self._levels[_SERVO if self._pulse_us else 0 :]:
            self._set_pins(self.board.now_us + 1, levels[15], 0)


class Motor:
    """A motor as the settings say that it is wired. Its count grows as it lets cord out."""

    def __init__(self, settings: Settings, side: int) -> None:
        motors, pins = settings.motors, wiring(settings)[side]
        assert isinstance(pins, tuple)
        self.steps = 0
        self.phase: int | None = None  # of the rotor, which is first taken to be the coils'
        self.mask = _levels(pins, 15)
        self._sign = -1 if (motors.invert_left, motors.invert_right)[side] else 1
        self._step, self._direction = 1 << pins[0], 1 << pins[1]
        coils = HALF_STEPS if motors.microsteps == 2 else FULL_STEPS
        self._phases = {
            _levels(pins, int(pattern[::-1], 2)): phase
            for phase, pattern in enumerate(coils if motors.driver == "uln2003" else ())
        }

    def follow(self, before: int, levels: int) -> None:
        if not self._phases:
            if levels & ~before & self._step:
                self.steps += self._sign if levels & self._direction else -self._sign
        elif (phase := self._phases.get(levels & self.mask)) is not None:
            if self.phase is not None:  # the rotor turns the shorter way
                half = len(self._phases) // 2
                self.steps += self._sign * ((phase - self.phase + half) % (2 * half) - half)
            self.phase = phase
