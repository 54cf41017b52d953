"""Keeps the step queue ahead of the pins, and makes the moves that need no path file."""

from math import sqrt

from dtnd_firmware.area import SafeArea
from dtnd_firmware.block import Block
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.step_queue import StepQueue, queue_block
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dtnd_firmware.ports import Board, Output

_LEAD_US = const(700_000)  # longer than a print can block, but short enough for a prompt pause
_FLASH_LEAD_US = const(1_300_000)  # outlasts three worst-case erases
_LEAST_FLASH_LEAD_US = const(1_000_000)  # two erases: enough where the rings hold no more
_START_LEAD_US = const(300_000)
# DMA reads some words ahead. With less than this queued, it may have seen the end already.
_DRY_US = const(130_000)
_SIZING_TICK_US = const(1000)  # blocks are sized for ticks at least this long, to bound memory
_MOVE_TICK_US = const(5000)
_MOVE_BLOCK_US = const(30_000)
_MOVE_LEAD_US = const(250_000)  # whoever halts a move is watching it, and wants it to stop now
_SLOW_UM_S = const(25_000)  # at most this, and half the top speed: a motor can stop dead from it
_ROTOR_LAG_MS = const(5)  # the supply must outlast the last step by this much
_SETTLE_US = const(60_000)  # for a servo pulse to arrive, or a rotor to come to rest


def ring_us(output: "Output") -> int:
    """How much motion the rings should hold."""
    return _FLASH_LEAD_US + 2 * output.block_us


class SupplyError(Exception):
    """The supply failed, and the motors were stopped.

    The arguments are the microseconds that were left unplayed, and whether the count is exact.
    """


class _StoppedError(Exception):
    """What `travel_until` was waiting for has happened."""


class Drive:
    """The motors and the pen. Its methods call `tend` whenever they wait."""

    def __init__(
        self, board: "Board", config: "dict[str, Any]", output: "Output", tend: "Callable[[], None]"
    ) -> None:
        self._board = board
        self._config = config
        self._tend_app = tend
        self._until: Callable[[], bool] | None = None
        supply = config.get("supply")
        self._warning_ms: int = supply["warning_ms"] if supply else 0
        self.slips_unpowered = bool(config.get("slips_unpowered"))
        self._supplied_ms = 0  # when the supply was last seen to be on
        # Nothing could watch the supply during a write.
        self.rides_flash_writes = output.rides_flash_writes and not supply
        self.area = SafeArea(config)
        self.slow_percent = min(50, 100 * _SLOW_UM_S / config["speed_um_s"])
        self.output = output
        ticks = output.block_us // max(config["tick_us"], _SIZING_TICK_US)
        self.block = Block(ticks)
        move_block_us = min(output.block_us, _MOVE_BLOCK_US)
        self._move_block_ticks = min(ticks, move_block_us // _MOVE_TICK_US)
        self.queue = StepQueue(config, output, ring_us(output))
        self.queue.rewind()
        self.pen_us: int = config["pen_ticks"] * config["tick_us"]
        self._servo_us = self._usual_servo_us = (config["pen_up_us"], config["pen_down_us"])
        self.queued_us = 0
        self.is_energised = self.is_playing = False
        self._pending_ticks = 0  # in the block, but not queued yet

    def make_room(self, before_flash_write: bool = False, lead_us: int = _LEAD_US) -> bool:
        """Wait until a block is wanted. False if the queue ran dry, so that the motors stopped."""
        self._tend()
        if not self.is_playing:
            if self.queued_us < min(lead_us, _START_LEAD_US) and self.queue.has_room():
                return True
            self._start()
        if before_flash_write:
            lead_us = _FLASH_LEAD_US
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
        if not (self.is_playing and self.rides_flash_writes):
            return False
        self.queued_us -= self.output.played_us()
        return self.queued_us >= (_FLASH_LEAD_US if self.queue.has_room() else _LEAST_FLASH_LEAD_US)

    def drain(self) -> None:
        """Play all that is queued. The coils stay on."""
        if self.queued_us > 0 and not self.is_playing:
            self._start()
        while self.is_playing and not self.output.is_done():
            self.queued_us -= self.output.played_us()
            self.output.wait_ms(max(1, self.queued_us // 1000))
            self._tend()
        self._stop()

    def dwell(self, duration_us: int) -> None:
        """Play all that is queued, and hold still for a while with the pen up."""
        self.move_pen(0, 0, duration_us)
        self.drain()

    def rest(self) -> None:
        """Let everything settle, then switch the coils and the servo off."""
        self.dwell(_SETTLE_US)
        self.output.release()
        self.is_energised = False

    def stop_now(self) -> None:
        """Stop the motors dead. The queue's step counts are then those that the pins reached."""
        unplayed = self.output.halt() if self.is_playing else (0, 0)
        for channel, first in zip(self.queue.channels, unplayed):
            channel.take_back(first)
        self._stop()

    def lift_pen_and_release(self) -> None:
        """After `stop_now`. It switches the coils off first, and so needs no supply."""
        self.output.release()
        self.queue.keep_coils_off()
        self._servo_us = self._usual_servo_us
        warning_ms, self._warning_ms = self._warning_ms, 0
        self.move_pen(0, 0, self.pen_us)
        self.rest()
        self._warning_ms = warning_ms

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
        self, legs: "list[tuple[int, int]]", halted: "Callable[[], bool]", percent: float = 100
    ) -> None:
        """Go to each of these step counts with the pen up. Brakes if halted."""
        percent = self.queue.allow_speed(percent)
        for to in legs:
            self._travel_leg(to, halted, max(1, int(_MOVE_TICK_US * percent / 100)))
        self.queue.allow_speed(100)

    def travel_until(
        self,
        until: "Callable[[], bool]",
        to: "tuple[int, int]",
        halted: "Callable[[], bool]",
        percent: float,
    ) -> None:
        """Travel, but stop dead as soon as something happens. Returns with the motors at rest."""
        self._until = until
        try:
            self.travel([to], halted, percent)
            self.drain()
        except _StoppedError:
            pass
        finally:
            self._until = None

    def _travel_leg(
        self, to: "tuple[int, int]", halted: "Callable[[], bool]", top_speed: int
    ) -> None:
        """From rest to rest, straight in cable space."""
        config, start, halves = self._config, self.queue.steps(), self._half_steps_q28()
        spans = (to[0] - start[0], to[1] - start[1])
        # Distance is measured in the microseconds that it would take at top speed.
        total_us = max(abs(spans[n]) * 1_000_000 // config["steps_per_s"][n] for n in (0, 1))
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

    def _tend(self) -> None:
        self._watch_sensors()
        self._tend_app()
        self._watch_sensors()  # that can take long, even while the queue plays to its end

    def _watch_sensors(self) -> None:
        if self.is_playing:
            if self._warning_ms:
                self._check_supply()
            if self._until and self._until():
                self.stop_now()
                raise _StoppedError

    def _check_supply(self) -> None:
        if self._board.has_supply():
            self._supplied_ms = self._board.now_ms()
            return
        queued_us, was_playing = self.queued_us, self.is_playing
        self.stop_now()
        unseen_ms = elapsed_ms(self._board.now_ms(), self._supplied_ms)
        is_in_time = not was_playing or unseen_ms + _ROTOR_LAG_MS <= self._warning_ms
        raise SupplyError(queued_us, is_in_time and not self.slips_unpowered)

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
        if i == self._move_block_ticks:
            return self._push_ticks()
        return True

    def _push_ticks(self) -> bool:
        count, self._pending_ticks = self._pending_ticks, 0
        unbroken = True
        if count:
            unbroken = self.make_room(False, _MOVE_LEAD_US)
            self.push(count, _MOVE_TICK_US)
        return unbroken

    def _start(self) -> None:
        if self._warning_ms:
            self._check_supply()
        self.output.start(self.queue.channels)
        self.is_playing = True

    def _stop(self) -> None:
        self.output.stop()
        self.is_playing = False
        self.queued_us = self._pending_ticks = 0
        self.queue.rewind()
