"""Keeps the step queue ahead of the pins, and makes the moves that need no path file."""

from math import sqrt

from dtnd_firmware.block import Block
from dtnd_firmware.step_queue import StepQueue, queue_block
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dtnd_firmware.ports import Output

_LEAD_US = const(700_000)  # longer than a print can block, but short enough for a prompt pause
_FLASH_LEAD_US = const(1_300_000)  # outlasts three worst-case erases
_LEAST_FLASH_LEAD_US = const(1_000_000)  # two erases: enough where the rings hold no more
_START_LEAD_US = const(300_000)
# DMA reads some words ahead. With less than this queued, it may have seen the end already.
_DRY_US = const(130_000)
_SIZING_TICK_US = const(1000)  # blocks are sized for ticks at least this long, to bound memory
_MOVE_TICK_US = const(5000)
_SETTLE_US = const(60_000)  # for a servo pulse to arrive, or a rotor to come to rest


class Drive:
    """The motors and the pen. Its methods call `tend` whenever they wait."""

    def __init__(
        self, config: "dict[str, Any]", output: "Output", tend: "Callable[[], None]"
    ) -> None:
        self._config = config
        self._tend = tend
        self.output = output
        ticks = output.block_us // max(config["tick_us"], _SIZING_TICK_US)
        self.block = Block(ticks)
        self.queue = StepQueue(config, output, _FLASH_LEAD_US + 2 * output.block_us)
        self.queue.rewind()
        self.pen_us: int = config["pen_ticks"] * config["tick_us"]
        self._servo_us = self._usual_servo_us = (config["pen_up_us"], config["pen_down_us"])
        self.queued_us = 0
        self.is_energised = self._playing = False
        self._pending_ticks = 0  # in the block, but not queued yet

    def make_room(self, before_flash_write: bool = False) -> bool:
        """Wait until a block is wanted. False if the queue ran dry, so that the motors stopped."""
        self._tend()
        if not self._playing:
            if self.queued_us < _START_LEAD_US and self.queue.has_room():
                return True
            self._start()
        lead_us = _FLASH_LEAD_US if before_flash_write else _LEAD_US
        while True:
            self.queued_us -= self.output.played_us()
            if self.queued_us < _DRY_US:
                self.drain()
                return False
            if self.queued_us < lead_us and self.queue.has_room():
                return True
            self.output.wait_ms(max(5, (self.queued_us - lead_us) // 1000 + 1))
            self._tend()

    def push(self, count: int, tick_us: int) -> None:
        """Queue the block's first `count` ticks, each lasting `tick_us`."""
        queue_block(self.queue.channels, self.block, count, tick_us, self._servo_us)
        self.queued_us += count * tick_us
        self.is_energised = True

    def can_write_flash(self) -> bool:
        """Whether the pins would play on through a flash write that began now."""
        if not (self._playing and self.output.rides_flash_writes):
            return False
        self.queued_us -= self.output.played_us()
        return self.queued_us >= (_FLASH_LEAD_US if self.queue.has_room() else _LEAST_FLASH_LEAD_US)

    def drain(self) -> None:
        """Play all that is queued. The coils stay on."""
        if self.queued_us > 0 and not self._playing:
            self._start()
        while self._playing and not self.output.is_done():
            self.queued_us -= self.output.played_us()
            self.output.wait_ms(max(1, self.queued_us // 1000))
            self._tend()
        self._stop()

    def rest(self) -> None:
        """Let everything settle, then switch the coils and the servo off."""
        self.move_pen(0, 0, _SETTLE_US)
        self.drain()
        self.output.release()
        self.is_energised = False

    def abort(self) -> None:
        """Stop the motors now, wherever they are, and lift the pen."""
        self._stop()
        self.output.release()
        self.queue.keep_coils_off()
        self._servo_us = self._usual_servo_us
        self.move_pen(0, 0, self.pen_us)
        self.rest()

    def move_pen(self, from_q24: int, to_q24: int, duration_us: int) -> None:
        """Take the pen evenly from one level to another, with the motors at rest."""
        steps, halves = self.queue.steps(), self._half_steps_q28()
        ticks = -(-duration_us // _MOVE_TICK_US)
        for tick in range(1, ticks + 1):
            self._add_tick(steps, halves, from_q24 + (to_q24 - from_q24) * tick // ticks)
        self._push_ticks()

    def lower_pen(self, level_q24: int) -> None:
        self.move_pen(0, level_q24, self.pen_us)
        self.move_pen(level_q24, level_q24, _SETTLE_US)

    def set_servo(self, from_us: int, to_us: int) -> None:
        """Ease the servo to any pulse, for finding the pen's two heights."""
        self._servo_us = (to_us, from_us)
        self.move_pen(1 << 24, 0, 2 * self.pen_us)
        self.move_pen(0, 0, 2 * self.pen_us)
        self.rest()
        self._servo_us = self._usual_servo_us

    def travel(
        self, to: "tuple[int, int]", halted: "Callable[[], bool]", percent: int = 100
    ) -> None:
        """Go to these step counts with the pen up, straight in cable space. Brakes if halted."""
        config, start, halves = self._config, self.queue.steps(), self._half_steps_q28()
        spans = (to[0] - start[0], to[1] - start[1])
        # Distance is measured in the microseconds that it would take at top speed.
        total_us = max(abs(spans[n]) * 1_000_000 // config["steps_per_s"][n] for n in (0, 1))
        top_speed = _MOVE_TICK_US * self.queue.allow_speed(percent) // 100
        acceleration = max(1, _MOVE_TICK_US * _MOVE_TICK_US // config["ramp_us"])
        done_us = speed = 0
        while done_us < total_us:
            to_go_us = total_us - done_us
            braking_speed = sqrt(acceleration * (2.0 * to_go_us + acceleration / 4))
            speed += -acceleration if halted() else acceleration
            speed = min(speed, top_speed, int(braking_speed - acceleration / 2) + 1, to_go_us)
            if speed <= 0:
                break
            done_us += speed
            left, right = (
                divmod(span * 2 * half * done_us // total_us + half, 2 * half)
                for span, half in zip(spans, halves)
            )
            steps = (start[0] + left[0], start[1] + right[0])
            if not self._add_tick(steps, (left[1], right[1]), 0):
                speed = 0
        self._push_ticks()
        self.queue.allow_speed(100)

    def _half_steps_q28(self) -> "tuple[int, int]":
        left, right = self._config["step_q28"]
        return left >> 1, right >> 1

    def _add_tick(
        self, steps: "tuple[int, int]", phases_q28: "tuple[int, int]", pen_q24: int
    ) -> bool:
        block, i = self.block, self._pending_ticks
        block.left_steps[i], block.right_steps[i] = steps
        block.left_phases_q28[i], block.right_phases_q28[i] = phases_q28
        block.pens_q24[i] = pen_q24
        self._pending_ticks = i = i + 1
        self.output.poll()
        if i == block.capacity or (i + 1) * _MOVE_TICK_US > self.output.block_us:
            return self._push_ticks()
        return True

    def _push_ticks(self) -> bool:
        count, self._pending_ticks = self._pending_ticks, 0
        unbroken = True
        if count:
            unbroken = self.make_room()
            self.push(count, _MOVE_TICK_US)
        return unbroken

    def _start(self) -> None:
        self.output.start(self.queue.channels)
        self._playing = True

    def _stop(self) -> None:
        self.output.stop()
        self._playing = False
        self.queued_us = self._pending_ticks = 0
        self.queue.rewind()
