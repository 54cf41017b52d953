"""The output for chips with no PIO: a viper loop plays the rings between other work.

It needs only a microsecond clock, a GPIO register and PWM, so it runs on an RP2040 too.
"""

import gc

from machine import PWM, Pin
from utime import sleep_ms, ticks_ms, ticks_us

from dtnd_firmware.block import int32s
from dtnd_firmware.buffers import fill_small_holes
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.step_queue import Channel

_MOST_LATE_US = const(2000)  # beyond this the queue's clock slips, and nothing is hurried
_CLOCK_MASK = const(0x3FFFFFFF)
# A classic ESP32 drops a duty that comes within one period of the last, or else waits the period
# out, depending on its ESP-IDF. So writes keep this far apart, and the last is made twice.
_DUTY_GAP_MS = const(21)

_CLOCK_US = const(0)
_PLAYED_US = const(1)
_PULSE_US = const(2)
_SERVO_US = const(3)
_ALLOWED_US = const(4)  # how far the queue's clock may run before something is too late
_CHANNELS = const(5)
# Each channel's slots follow.
_START = const(0)
_MASK = const(1)
_TAIL = const(2)
_UNIT_US = const(3)
_OVERHEAD = const(4)
_GAP_US = const(5)
_WORD = const(6)  # the one that is waiting, or zero
_WAIT_US = const(7)
_HOLD_OFF_US = const(8)  # real time until the motor may step again
_PATTERN = const(9)
_PINS = const(10)  # the GPIO bits of each of the 16 patterns
_CHANNEL_SLOTS = const(26)
_SERVO_CHANNEL = const(_CHANNELS + 2 * _CHANNEL_SLOTS)


@micropython.viper
def _play(state: ptr32, pool: ptr16, register: ptr32, budget_us: int) -> int:
    """Play what falls due, at least once and for `budget_us`. Returns the servo's pulse."""
    clock = ticks_us
    pulse_us = state[_PULSE_US]
    while True:
        now_us = int(clock())
        passed_us = now_us - state[_CLOCK_US] & _CLOCK_MASK
        state[_CLOCK_US] = now_us
        played_us = passed_us if passed_us < state[_ALLOWED_US] else state[_ALLOWED_US]
        state[_PLAYED_US] += played_us
        allowed_us = _CLOCK_MASK
        at = _CHANNELS
        while at <= _SERVO_CHANNEL:
            word = state[at + _WORD]
            wait_us = state[at + _WAIT_US] - played_us
            hold_off_us = state[at + _HOLD_OFF_US]
            if hold_off_us > 0:
                hold_off_us -= passed_us
            if word != 0 and wait_us <= 0:
                pattern = word >> 12
                if at == _SERVO_CHANNEL:
                    if state[at + _PATTERN]:
                        state[_SERVO_US] = ((word & 0xFFF) + state[at + _OVERHEAD]) * state[
                            at + _UNIT_US
                        ]
                    state[at + _PATTERN] = pattern
                    word = 0
                elif pattern == state[at + _PATTERN]:
                    word = 0
                elif hold_off_us <= 0:
                    register[0] = (
                        register[0] & (state[at + _PINS + 15] ^ -1) | state[at + _PINS + pattern]
                    )
                    hold_off_us = state[at + _GAP_US]
                    word = 0
                    if pulse_us:
                        rise_us = int(clock())
                        while int(clock()) - rise_us & _CLOCK_MASK <= pulse_us:
                            pass
                        register[0] &= state[at + _PINS + 2] ^ -1
                        hold_off_us += rise_us - now_us & _CLOCK_MASK
                    else:
                        state[at + _PATTERN] = pattern
            if word == 0:
                word = pool[state[at + _START] + state[at + _TAIL]]
                if word:
                    state[at + _TAIL] = state[at + _TAIL] + 1 & state[at + _MASK]
                    wait_us += ((word & 0xFFF) + state[at + _OVERHEAD]) * state[at + _UNIT_US]
                    if (
                        pulse_us != 0
                        and at != _SERVO_CHANNEL
                        and word >> 12 & 1 != state[at + _PATTERN]
                    ):
                        state[at + _PATTERN] ^= 1
                        register[0] ^= state[at + _PINS + 1]
                        hold_off_us = state[at + _GAP_US] + (int(clock()) - now_us & _CLOCK_MASK)
            state[at + _WORD] = word
            state[at + _WAIT_US] = wait_us
            state[at + _HOLD_OFF_US] = hold_off_us
            if word != 0 and wait_us + _MOST_LATE_US < allowed_us:
                allowed_us = wait_us + _MOST_LATE_US
            at += _CHANNEL_SLOTS
        state[_ALLOWED_US] = allowed_us
        if budget_us <= 0:
            return state[_SERVO_US]
        budget_us -= passed_us


class PolledOutput:
    block_us = 16_000
    max_ring_words = 8192
    rides_flash_writes = False
    spare_bytes: float = 0

    def __init__(self, config: "dict[str, Any]", poll_ms: int) -> None:
        self._config = config
        self._poll_ms = poll_ms
        self._register = config["gpio_out_register"]
        self._state = state = int32s(_CHANNELS + 3 * _CHANNEL_SLOTS)
        state[_PULSE_US] = config["pulse_us"]
        for motor, pins in enumerate(config["motor_pins"]):
            for pin in pins:
                Pin(pin, Pin.OUT, value=0)
            for pattern in range(16):
                bits = sum(1 << pin for bit, pin in enumerate(pins) if pattern >> bit & 1)
                slot = _CHANNELS + motor * _CHANNEL_SLOTS + _PINS + pattern
                state[slot] = (bits ^ 1 << 31) - (1 << 31)
        self._servo = PWM(Pin(config["servo_pin"]), freq=50, duty_u16=0)
        self._servo_us = self._writes_due = 0
        self._written_ms = ticks_ms()
        self._channels: list[Channel] = []  # while playing

    def fits(self, motor_words: int, other_bytes: int) -> bool:
        gc.collect()
        return bool(4 * motor_words + other_bytes <= gc.mem_free())  # type: ignore[attr-defined]

    def make_rings(self, motor_words: int, pen_words: int) -> "list[ptr16]":
        self._pool = pool = memoryview(bytearray(4 * motor_words + 2 * pen_words))
        return [pool[2 * motor_words * index :] for index in range(3)]

    def start(self, channels: "list[Channel]") -> None:
        gc.collect()  # in motion, that would stop the motors dead
        fill_small_holes()
        # Half, as more requests come while the queue plays out.
        self.spare_bytes = gc.mem_free() // 2  # type: ignore[attr-defined]
        if self._config["enable_pin"] is not None:
            Pin(self._config["enable_pin"], Pin.OUT, value=self._config["enable_level"])
        state = self._state
        for index, channel in enumerate(channels):
            at = _CHANNELS + index * _CHANNEL_SLOTS
            state[at + _START] = index * channels[0].words
            state[at + _MASK] = channel.words - 1
            state[at + _UNIT_US] = channel.unit_us
            state[at + _OVERHEAD] = channel.overhead
            state[at + _GAP_US] = channel.gap_us
            state[at + _TAIL] = state[at + _WORD] = state[at + _WAIT_US] = 0
        state[_SERVO_CHANNEL + _PATTERN] = state[_PLAYED_US] = state[_ALLOWED_US] = 0
        state[_CLOCK_US] = ticks_us()
        self._channels = channels

    def poll(self, budget_us: int = 0) -> None:
        if self._channels:
            servo_us = _play(self._state, self._pool, self._register, budget_us)
            if servo_us != self._servo_us:
                self._servo_us, self._writes_due = servo_us, 2
            if self._writes_due:
                self._write_duty()

    def _write_duty(self) -> None:
        if elapsed_ms(ticks_ms(), self._written_ms) >= _DUTY_GAP_MS:
            self._servo.duty_ns(1000 * self._servo_us)
            self._written_ms = ticks_ms()
            self._writes_due -= 1

    def wait_ms(self, duration_ms: int) -> None:
        self.poll(1000 * min(duration_ms, self._poll_ms))

    def played_us(self) -> int:
        self.poll()
        played_us, self._state[_PLAYED_US] = self._state[_PLAYED_US], 0
        return played_us

    def tail(self, channel: int) -> int:
        return self._state[_CHANNELS + channel * _CHANNEL_SLOTS + _TAIL] if self._channels else 0

    def is_done(self) -> bool:
        self.poll()
        state = self._state
        return not (
            state[_CHANNELS + _WORD]
            or state[_CHANNELS + _CHANNEL_SLOTS + _WORD]
            or state[_SERVO_CHANNEL + _WORD]
        )

    def halt(self) -> "tuple[int, int]":
        state = self._state
        left, right = (
            state[at + _TAIL] - (state[at + _WORD] != 0) & state[at + _MASK]
            for at in (_CHANNELS, _CHANNELS + _CHANNEL_SLOTS)
        )
        return left, right

    def stop(self) -> None:
        self._channels = []

    def release(self) -> None:
        _switch_off(self._state, self._register)
        self._servo_us = self._state[_SERVO_US] = 0
        self._writes_due = 1
        while self._writes_due:
            sleep_ms(1)
            self._write_duty()

    def close(self) -> None:
        self.stop()
        self.release()
        sleep_ms(25)  # deinit during a pulse would leave the pin high
        self._servo.deinit()


@micropython.viper
def _switch_off(state: ptr32, register: ptr32) -> int:
    right = _CHANNELS + _CHANNEL_SLOTS
    register[0] &= (state[_CHANNELS + _PINS + 15] | state[right + _PINS + 15]) ^ -1
    state[_CHANNELS + _PATTERN] = 0
    state[right + _PATTERN] = 0
    return 0
