"""A Pico's output: DMA feeds the rings to PIO, so the pins play on through any stall."""

import gc

import rp2
import utime
from machine import Pin, mem32
from uctypes import addressof

from dtnd_firmware import pio_programs
from dtnd_firmware.step_queue import unit_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.step_queue import Channel
    from dtnd_firmware.viper import ptr16

_PIO0_CTRL = 0x50200000
_PIO0_CTRL_SET = 0x50202000
_PIO0_CTRL_CLEAR = 0x50203000
_PIO0_TX_FIFO = 0x50200010
_PIO0_IRQ = 0x50200030
_PIO0_PINS = 0x5020003C
_PIO0_PROGRAM_COUNTERS = (0x502000D4, 0x502000EC)
_MOTORS, _SERVO, _ALL_THREE = 0b011, 0b100, 0b111
_END_FLAGS = _ALL_THREE << 4
_RESTART_CLOCKS = _ALL_THREE << 8
_PULL_NOBLOCK = 0x8080
_MOV_PINS_NULL = 0xA003
_SET_PINS_LOW = 0xE000

# Kept for the next settings: once it is freed, the heap may never again have so large a gap.
_pool = bytearray()


class PioOutput:
    block_us = 128_000
    max_ring_words = 16384  # the largest that DMA can wrap
    rides_flash_writes = True
    spare_bytes = float("inf")

    def __init__(self, config: "dict[str, Any]", poll_ms: int) -> None:
        self._poll_ms = poll_ms
        self._pulse_us = pulse_us = config["pulse_us"]
        self._dmas = [rp2.DMA() for _ in range(3)]
        self._machines: list[rp2.StateMachine] = []
        self._addresses = [0, 0, 0]
        self._masks = [0, 0, 0]
        self._playing = False
        self._last_us = 0
        self.stop()  # a soft reset can leave DMA running
        rp2.PIO(0).remove_program()
        motor = pio_programs.pulses(pulse_us) if pulse_us else pio_programs.levels(4)
        for index, pins in enumerate(config["motor_pins"]):
            self._machines.append(
                rp2.StateMachine(
                    index,
                    motor,
                    freq=1_000_000 // unit_us(pulse_us),
                    out_base=Pin(pins[0]),
                    set_base=Pin(pins[1]) if pulse_us else None,
                )
            )
        servo = Pin(config["servo_pin"])
        self._machines.append(
            rp2.StateMachine(
                2, pio_programs.levels(1), freq=1_000_000 // unit_us(0), out_base=servo
            )
        )
        self._program_start = mem32[_PIO0_PROGRAM_COUNTERS[0]]
        self._servo_pin: int = config["servo_pin"]
        self._enable = config["enable_pin"], config["enable_level"]

    def fits(self, motor_words: int, other_bytes: int) -> bool:
        gc.collect()
        free_bytes: int = gc.mem_free() + len(_pool)  # type: ignore[attr-defined]
        return max(6 * motor_words, len(_pool)) + other_bytes <= free_bytes

    def make_rings(self, motor_words: int, pen_words: int) -> "list[ptr16]":
        # DMA wraps only a ring that is aligned to its own size, which takes room for a third.
        # The servo's is at most half as large, and so fits in that room on one side or the other.
        global _pool
        size, pen_size = 2 * motor_words, 2 * pen_words
        if len(_pool) < 3 * size:
            _pool = bytearray()
            _pool = bytearray(3 * size)
        left = -addressof(_pool) % size
        pen = left - pen_size if left >= pen_size else left + 2 * size
        rings = ((left, size), (left + size, size), (pen, pen_size))
        self._addresses = [addressof(_pool) + at for at, _ in rings]
        return [memoryview(_pool)[at : at + length] for at, length in rings]

    def start(self, channels: "list[Channel]") -> None:
        pin, level = self._enable
        if pin is not None:
            Pin(pin, Pin.OUT, value=level)
        for index, dma in enumerate(self._dmas):
            machine = self._machines[index]
            while machine.tx_fifo():
                machine.exec(_PULL_NOBLOCK)
            machine.restart()
            ring_bits = len(bin(channels[index].words)) - 2
            dma.config(
                read=self._addresses[index],
                write=_PIO0_TX_FIFO + 4 * index,
                count=0xFFFFFFFF,  # on an RP2350, the top four bits mean "endless"
                ctrl=dma.pack_ctrl(size=1, inc_write=False, ring_size=ring_bits, treq_sel=index),
                trigger=True,
            )
        mem32[_PIO0_IRQ] = _END_FLAGS
        mem32[_PIO0_CTRL_SET] = _RESTART_CLOCKS | _ALL_THREE
        self._last_us = utime.ticks_us()
        self._playing, self._masks = True, [channel.words - 1 for channel in channels]

    def poll(self) -> None:
        pass

    def wait_ms(self, duration_ms: int) -> None:
        utime.sleep_ms(min(duration_ms, self._poll_ms))

    def played_us(self) -> int:
        last_us, self._last_us = self._last_us, utime.ticks_us()
        return utime.ticks_diff(self._last_us, last_us)

    def tail(self, channel: int) -> int:
        return self._dmas[channel].read - self._addresses[channel] >> 1 if self._playing else 0

    def is_done(self) -> bool:
        return mem32[_PIO0_IRQ] & _END_FLAGS == _END_FLAGS

    def halt(self) -> "tuple[int, int]":
        mem32[_PIO0_CTRL_CLEAR] = _MOTORS
        # The servo's machine stops only between pulses: one that was cut short would dip the pen.
        while (is_high := mem32[_PIO0_PINS] >> self._servo_pin & 1) or mem32[_PIO0_CTRL] & _SERVO:
            mem32[_PIO0_CTRL_SET if is_high else _PIO0_CTRL_CLEAR] = _SERVO
        return self._first_unplayed(0), self._first_unplayed(1)

    def _first_unplayed(self, motor: int) -> int:
        machine = self._machines[motor]
        pending = pio_programs.PULSES_PENDING if self._pulse_us else pio_programs.LEVELS_PENDING
        is_pending = mem32[_PIO0_PROGRAM_COUNTERS[motor]] - self._program_start in pending
        first = self.tail(motor) - machine.tx_fifo() - is_pending & self._masks[motor]
        if self._pulse_us:
            machine.restart()  # out of any wait
            machine.exec(_SET_PINS_LOW)
        return first

    def stop(self) -> None:
        mem32[_PIO0_CTRL_CLEAR] = _ALL_THREE
        for dma in self._dmas:
            dma.active(0)
        self._playing = False

    def release(self) -> None:
        for index, machine in enumerate(self._machines):
            machine.restart()  # out of the wait at the queue's end
            machine.exec(_SET_PINS_LOW if self._pulse_us and index < 2 else _MOV_PINS_NULL)

    def close(self) -> None:
        self.stop()
        self.release()
        for dma in self._dmas:
            dma.close()
