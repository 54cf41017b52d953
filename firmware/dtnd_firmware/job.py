"""Draws one path file, from its start or from a bookmark, until it ends or must pause."""

from array import array
from math import sqrt

from dtnd_firmware import outcomes, sampler, tracker
from dtnd_firmware.checkpoint import Bookmark
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

    from dtnd_firmware.block import Block
    from dtnd_firmware.checkpoint import Checkpoint
    from dtnd_firmware.drive import Drive
    from dtnd_firmware.log import Log

_CHECKPOINT_US = const(20_000_000)
_CHECKPOINT_WAIT_US = const(3_000_000)  # for a chance to write it without stopping
_PEN_HALF_DOWN_Q24 = const(1 << 23)
_FULL_SPEED2_Q16 = const(1 << 16)  # the square of the speed at which the path is played
_RAMP_CEILING_Q16 = const(66_847)  # 1.02: braking uses the acceleration that the path does not
_RAMP_BLOCK_US = const(2000)
_SLOWEST_BLOCK_US = const(64_000)  # every ring keeps room for this much idling


class Job:
    """Samples, tracks, logs and queues block after block, and keeps the checkpoint fresh.

    Braking and speeding up only stretch the ticks, so a pause changes no step of the drawing.
    """

    def __init__(
        self,
        config: "dict[str, Any]",
        file: "BinaryIO",
        header: "dict[str, int]",
        drive: "Drive",
        log: "Log",
        checkpoint: "Checkpoint",
    ) -> None:
        self._tick_us: int = config["tick_us"]
        self._ramp_us: int = config["ramp_us"]
        self._header = header
        self._drive = drive
        self._log = log
        self._checkpoint = checkpoint
        self._sampler = sampler.Sampler(file, header)
        self._tracker = tracker.Tracker(config)
        if bookmark := checkpoint.bookmark:
            kernels = array("i", bookmark.kernels)
            self._sampler.state[: sampler.SAVED_SLOTS] = kernels[: sampler.SAVED_SLOTS]
            self._tracker.state[: tracker.SAVED_SLOTS] = kernels[sampler.SAVED_SLOTS :]
        self._start = self.bookmark()
        self._tick_at_pins = self._start.tick
        self._speed2_q16 = 0 if self._sampler.tick() else _FULL_SPEED2_Q16
        self._due_tick: int = self._sampler.tick() + _CHECKPOINT_US // self._tick_us
        self._unsaved: Bookmark | None = None
        self._writes: Iterator[None] | None = None
        self.underruns = 0
        self.observer: Callable[[Block, int], None] | None = None  # for simulations

    def bookmark(self) -> Bookmark:
        """The end of what has been queued."""
        return Bookmark.of(self._header, self._sampler, self._tracker)

    def bookmark_at_pins(self, queued_us: int) -> Bookmark:
        """For after a sudden stop. It lies before any pen change that was not yet announced."""
        tick, start = self.tick_at_pins(queued_us) - 1, self._start
        if tick <= start.tick:
            return start
        return Bookmark(start.path_crc, start.ticks, tick, self.layer())

    def tick_at_pins(self, queued_us: int) -> int:
        """Never too late, and never going back, though the queue also holds moves of no tick."""
        tick = self._sampler.tick() - max(0, queued_us) // self._tick_us
        self._tick_at_pins = max(self._tick_at_pins, tick)
        return self._tick_at_pins

    def layer(self) -> int:
        return self._sampler.layer()

    def run(self, halted: "Callable[[], bool]") -> str:
        """Draw, and return FINISHED, PEN_CHANGE or PAUSED with the pen's lift queued."""
        drive = self._drive
        drive.travel(drive.area.route(drive.queue.steps(), [self._tracker.steps()]), halted)
        if halted():
            return outcomes.PAUSED
        if self._sampler.pen_q24():
            drive.lower_pen(self._sampler.pen_q24())
        drive.queue.set_phases(self._tracker.phases_q28())
        status = self._follow(halted)
        if self._sampler.pen_q24():
            drive.move_pen(self._sampler.pen_q24(), 0, drive.pen_us)
        if status == sampler.END:
            drive.travel([(0, 0)], halted)
            return outcomes.FINISHED
        return outcomes.PEN_CHANGE if status == sampler.PAUSE else outcomes.PAUSED

    def finish_writes(self) -> None:
        """With the motors at rest, complete the log write that is under way."""
        for _ in self._writes or ():
            pass
        self._writes = self._unsaved = None

    def _follow(self, halted: "Callable[[], bool]") -> int:
        """The drawing loop. At full speed, between checkpoints, it allocates nothing."""
        drive, block, output = self._drive, self._drive.block, self._drive.output
        source, windows = self._sampler, self._log.windows
        braking = saving = False
        while True:
            if not drive.make_room(self._unsaved is not None and drive.rides_flash_writes):
                self.underruns += 1
                self._log.note(outcomes.UNDERRUN, source.tick())
                self._speed2_q16 = 0
            is_heap_full = output.spare_bytes < 0 and drive.is_playing  # a start collects
            saving = saving or halted() or self._must_stop_to_save()
            braking = braking or saving or is_heap_full
            wanted, tick_us = block.capacity, self._tick_us
            if braking or self._speed2_q16 < _FULL_SPEED2_Q16:
                wanted, tick_us = self._ramp(braking)
            count = source.fill(block.xs_q16, block.ys_q16, block.pens_q24, wanted)
            status = source.status()
            stopped = braking and self._speed2_q16 == 0
            if count:
                output.poll()
                self._tracker.track(block, count)
                output.poll()
                windows.add(block, count, (stopped and saving) or status != sampler.FULL)
                output.poll()
                drive.push(count, tick_us)
                if self.observer:
                    self.observer(block, count)
            if status != sampler.FULL or (stopped and saving and halted()):
                return status
            if stopped:
                drive.drain()
                if saving:
                    self._save_at_rest()
                braking = saving = False
            elif source.tick() >= self._due_tick:
                self._save_in_motion()

    def _ramp(self, braking: bool) -> "tuple[int, int]":
        """Change the speed over one short block. Returns its ticks, and how long each lasts."""
        block_us = max(self._drive.output.block_us, _SLOWEST_BLOCK_US)
        ticks = min(self._drive.block.capacity, max(1, _RAMP_BLOCK_US // self._tick_us))
        before = self._speed2_q16
        change = (_RAMP_CEILING_Q16 - before) * 2 * ticks * self._tick_us // self._ramp_us + 1
        self._speed2_q16 = max(0, min(_FULL_SPEED2_Q16, before + (-change if braking else change)))
        speed = (sqrt(before) + sqrt(self._speed2_q16)) / 512 or 0.001  # halted before it got going
        return ticks, min(int(self._tick_us / speed), max(self._tick_us, block_us // ticks))

    def _must_stop_to_save(self) -> bool:
        """Where flash cannot be written in motion, stop for it when the pen is next up."""
        late_ticks = self._sampler.tick() - self._due_tick
        if late_ticks < 0 or self._writes or self._sampler.pen_q24() >= _PEN_HALF_DOWN_Q24:
            return False
        drive = self._drive
        wait_us = _CHECKPOINT_WAIT_US + 2 * drive.output.block_us if drive.rides_flash_writes else 0
        return late_ticks >= wait_us // self._tick_us

    def _save_at_rest(self) -> None:
        self.finish_writes()
        self._log.write_now()
        self._save(self.bookmark())

    def _save_in_motion(self) -> None:
        """Take one step towards a new checkpoint, if the queue would outlast it."""
        drive = self._drive
        if self._unsaved is None:
            self._unsaved = self.bookmark()
        # A bookmark that is ahead of the pins would leave a gap after a power cut.
        since_ticks = self._sampler.tick() - self._unsaved.tick
        if drive.can_write_flash() and since_ticks > drive.queued_us // self._tick_us:
            self._writes = self._writes or self._log.writes()
            try:
                next(self._writes)
            except StopIteration:
                self._save(self._unsaved)

    def _save(self, bookmark: Bookmark) -> None:
        self._checkpoint.bookmark = bookmark
        self._checkpoint.steps = tracker.steps_of(
            array("i", bookmark.kernels)[sampler.SAVED_SLOTS :]
        )
        try:
            self._checkpoint.save(moving=True)
        except OSError:
            pass  # the last one is still true, and the next may succeed
        self._due_tick = bookmark.tick + _CHECKPOINT_US // self._tick_us
        self._writes = self._unsaved = None
