"""What the plotter can do: draw, move and find home. Each updates the checkpoint and the log."""

from dtnd_firmware import outcomes, protocol
from dtnd_firmware.checkpoint import Checkpoint
from dtnd_firmware.drive import Drive, SupplyError
from dtnd_firmware.job import Job
from dtnd_firmware.log import FULL_BUFFER_WINDOWS, Log
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.path_header import check_crc, check_fit, read_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from dtnd_firmware.block import Block
    from dtnd_firmware.checkpoint import Bookmark
    from dtnd_firmware.ports import Board, Output


class Plotter:
    """Its actions block until the motors are at rest, calling `tend` all the while.

    Once `halt` returns an outcome, the present action brakes and ends with that outcome.
    """

    def __init__(
        self, board: "Board", config: "dict[str, Any]", output: "Output",
        tend: "Callable[[], None]", halt: "Callable[[], str]" = lambda: "",
        log_windows: int = FULL_BUFFER_WINDOWS,
    ) -> None:  # fmt: skip
        self._board = board
        self.config = config
        self._tend, self._halt = tend, halt
        # The log is first, while the gap that an old one left is whole.
        self._log = Log(board, config, log_windows)
        try:
            self.drive = Drive(board, config, output, tend)
        except MemoryError:
            self.free_buffers()
            raise
        self._job: Job | None = None
        self._servo_us: int = config["pen_up_us"]
        self._underruns = 0
        self.checkpoint = Checkpoint(board, config)
        self.observer: Callable[[Block, int], None] | None = None
        self._recount(None)
        self.forget_other_job()

    def free_buffers(self) -> None:
        """Before it is replaced. Stale words on MicroPython's stack can keep this object alive."""
        self.drive = self._log = None  # type: ignore[assignment]

    def status(self, state: str, presses: int) -> "tuple[object, ...]":
        """The reply's fields from `state` on, built at once to leave little garbage."""
        checkpoint, job = self.checkpoint, self._job
        tick, ticks, layer, path_crc = 0, 0, 0, checkpoint.finished_crc
        if at := checkpoint.bookmark:
            tick, ticks, layer, path_crc = at.tick, at.ticks, at.layer, at.path_crc
        if job:
            tick, layer = job.tick_at_pins(self.drive.queued_us), job.layer()
        switches = bool(self.config.get("switches")) + bool(checkpoint.switch_steps)
        left, right = self.drive.queue.steps()
        lost_left, lost_right = checkpoint.lost_steps
        return (
            state, checkpoint.outcome, int(checkpoint.homed), left, right,
            tick, ticks, self.config["tick_us"], layer, presses,
            job.underruns if job else self._underruns, path_crc,
            int(self._board.has_supply()), switches, lost_left, lost_right,
        )  # fmt: skip

    def draw(
        self, resume: bool, on_checked: "Callable[[], None]", ms: int = 0, ppm: int = 0
    ) -> None:
        """Check the path file and draw it, from so far into it or so far before the bookmark.

        The distance is `ms` of drawing, plus `ppm` millionths of the whole.
        """
        checkpoint = self.checkpoint
        self.forget_other_job()
        with self._open_path() as file:
            header = read_header(file)
            check_crc(file, header, self._tend)
            check_fit(header, self.config)
            ticks = ms * 1000 // header["tick_us"] + header["ticks"] * ppm // 1_000_000
            ticks = ticks or int(ms + ppm > 0)
            bookmark = self._starting_point(file, header, resume, ticks)
            if self._halt():
                return
            try:
                self._board.remove(protocol.PATH_FILE + protocol.STAGED_SUFFIX)
            except OSError:
                pass  # only a broken upload leaves one, where the log needs the room
            self._log.begin(header["crc"], header["ticks"], bookmark.tick if bookmark else 0)
            if bookmark:
                if checkpoint.outcome == outcomes.POWER_CUT:
                    self._log.note(outcomes.POWER_CUT, bookmark.tick)
                self._log.note(outcomes.RESUMED, bookmark.tick)
                self._log.write_now()
            checkpoint.bookmark, checkpoint.finished_crc = bookmark, 0
            self._job = job = Job(self.config, file, header, self.drive, self._log, checkpoint)
            job.observer = self.observer
            checkpoint.bookmark = job.bookmark()
            on_checked()
            self._begin_motion()
            outcome = job.run(self._is_halted)
            self.drive.rest()
        job.finish_writes()
        checkpoint.bookmark = bookmark = job.bookmark()
        if outcome == outcomes.FINISHED:
            checkpoint.bookmark, checkpoint.finished_crc = None, bookmark.path_crc
        elif outcome == outcomes.PAUSED and self._halt() == outcomes.CTRL_C:
            outcome = outcomes.CTRL_C
        checkpoint.outcome = outcome
        self._end_motion()
        self._log.note(outcome, bookmark.tick)
        self._log.write_now()

    def stop(self) -> None:
        """Drop the job, and return home if the way there is known."""
        self.drop_job()
        if self.checkpoint.homed and self.checkpoint.steps != (0, 0) and self._board.has_supply():
            self.move(self.drive.area.route(self.checkpoint.steps, [(0, 0)]), 100)

    def drop_job(self) -> None:
        checkpoint = self.checkpoint
        if checkpoint.bookmark:
            self._log.note(outcomes.STOPPED, checkpoint.bookmark.tick)
            self._log.write_now()
            checkpoint.bookmark, checkpoint.outcome = None, outcomes.STOPPED
            checkpoint.save()

    def forget_other_job(self) -> None:
        """A job belongs to one path file, and ends when another takes its place."""
        checkpoint = self.checkpoint
        if not (checkpoint.bookmark or checkpoint.finished_crc):
            return
        try:
            with self._open_path() as file:
                path_crc = read_header(file)["crc"]
        except JobError:
            return
        if checkpoint.finished_crc != path_crc:
            checkpoint.finished_crc = 0
        if checkpoint.bookmark and checkpoint.bookmark.path_crc != path_crc:
            checkpoint.bookmark = None
            if checkpoint.homed:
                checkpoint.outcome = outcomes.STOPPED

    def move(self, legs: "list[tuple[int, int]]", percent: float) -> None:
        """Go to each of these step counts in turn, with the pen up."""
        self._begin_motion()
        self.drive.travel(legs, self._is_halted, percent)
        self.drive.rest()
        self._end_motion()

    def try_speed(self, legs: "list[tuple[int, int]]", percent: float) -> None:
        """Move, and come back slowly. However this ends, steps may have been lost."""
        checkpoint, drive = self.checkpoint, self.drive
        checkpoint.homed = False
        self._begin_motion()
        drive.travel(legs, self._is_halted, percent)
        back = drive.area.route(drive.queue.steps(), [checkpoint.steps])
        drive.travel(back, self._is_halted, drive.slow_percent)
        drive.rest()
        self._end_motion()

    def declare(self, is_home: bool) -> None:
        """Take the owner's word that the gondola is at home, or else that its place is unknown."""
        checkpoint = self.checkpoint
        if is_home:
            if checkpoint.homed and checkpoint.steps != (0, 0):
                checkpoint.switch_steps = None  # they were counted from another home
            self._recount((0, 0))
        checkpoint.homed = is_home
        checkpoint.save()

    def find_home(self, learn: bool) -> None:
        """Touch the switches, to learn their place or else the gondola's, and go home."""
        from dtnd_firmware.homing import HaltedError, Homing

        checkpoint, drive = self.checkpoint, self.drive
        homing = Homing(self._board, self.config, drive, self._is_halted, checkpoint.homed)
        self._begin_motion()
        try:
            self._use_touch(homing.touch(), learn)
            drive.travel(drive.area.route(checkpoint.steps, [(0, 0)]), self._is_halted)
        except HaltedError:
            pass
        except JobError as error:
            checkpoint.outcome = error.args[0]
        finally:
            checkpoint.homed = checkpoint.homed and not homing.may_have_jammed()
        drive.rest()
        self._end_motion()

    def log_lost_steps(self) -> None:
        """Add what the switches found to the log of the drawing that has just finished."""
        checkpoint = self.checkpoint
        found = checkpoint.outcome == outcomes.FINISHED
        detail = outcomes.LOST_STEPS % checkpoint.lost_steps if found else ""
        self._log.note(checkpoint.outcome, self._log.windows.tick(), detail)
        self._log.write_now()

    def set_servo(self, pulse_us: int) -> None:
        self.drive.queue.keep_coils_off()  # an unknown phase would jerk the motors
        self.drive.set_servo(self._servo_us, pulse_us)
        self._recount(None)
        self._servo_us = pulse_us

    def recover(self, error: Exception) -> None:
        """After an action failed: stop the motors, lift the pen and record why."""
        checkpoint, drive, job = self.checkpoint, self.drive, self._job
        detail, queued_us, is_exact = "", drive.queued_us, not drive.is_energised
        if isinstance(error, SupplyError):
            queued_us, is_exact = error.args
            checkpoint.outcome = outcomes.SUPPLY_LOST if is_exact else outcomes.POWER_CUT
            if job:
                checkpoint.bookmark = job.bookmark_at_pins(queued_us)
        elif isinstance(error, JobError):
            checkpoint.outcome = error.args[0]
        elif isinstance(error, OSError) and error.args[:1] == (28,):  # ENOSPC
            checkpoint.outcome = outcomes.FLASH_FULL
        else:
            is_memory = isinstance(error, MemoryError)
            checkpoint.outcome = outcomes.NO_MEMORY if is_memory else outcomes.CRASHED
            detail = repr(error)
        tick = job.tick_at_pins(queued_us) if job else 0
        drive.stop_now()
        checkpoint.homed = checkpoint.homed and is_exact
        try:
            self._end_motion()  # first, as the power may be about to go
        except OSError:
            pass  # `status` still tells
        if drive.is_energised:
            drive.lift_pen_and_release()
            self._servo_us = self.config["pen_up_us"]
        self._recount(None)
        if job:
            job.finish_writes()
        if job or not isinstance(error, SupplyError):
            self._log.note(checkpoint.outcome, tick, detail)
            self._log.write_now()

    def _starting_point(
        self, file: "BinaryIO", header: "dict[str, int]", resume: bool, ticks: int
    ) -> "Bookmark | None":
        checkpoint, reached = self.checkpoint, 0
        bookmark = checkpoint.bookmark if resume else None
        if not ticks and (not bookmark or bookmark.kernels):
            return bookmark
        from dtnd_firmware.redo import bookmark_at

        if resume:
            reached = bookmark.tick if bookmark else header["ticks"]
            ticks = max(0, reached - ticks)
            if checkpoint.outcome == outcomes.PEN_CHANGE:
                reached -= 1  # the old pen is still in
        ticks = min(ticks, max(0, header["ticks"] - 1))
        return bookmark_at(file, header, self.config, ticks, reached, self._tend)

    def _use_touch(self, touched: "tuple[int, int]", learn: bool) -> None:
        checkpoint = self.checkpoint
        if learn or not checkpoint.switch_steps:
            if not checkpoint.are_switches_placed(touched):
                raise JobError(outcomes.MISPLACED)
            checkpoint.switch_steps = touched
        left, right = (touched[side] - checkpoint.switch_steps[side] for side in (0, 1))
        checkpoint.lost_steps = (left, right) if checkpoint.homed else (0, 0)
        checkpoint.steps = steps = self.drive.queue.steps()
        self._recount((steps[0] - left, steps[1] - right))
        if checkpoint.outcome in outcomes.SWITCH_ERRORS:
            checkpoint.outcome = outcomes.PAUSED if checkpoint.bookmark else outcomes.NONE

    def _recount(self, steps: "tuple[int, int] | None") -> None:
        """Give the step queue the checkpoint's place, having first given that these counts."""
        if steps:
            self.checkpoint.recount(steps)
        self.drive.queue.place(self.checkpoint.steps, self.checkpoint.coil_offsets)

    def _is_halted(self) -> bool:
        return bool(self._halt())

    def _open_path(self) -> "BinaryIO":
        try:
            return self._board.open(protocol.PATH_FILE, "rb")
        except OSError:
            raise JobError(outcomes.NO_PATH)  # noqa: B904

    def _begin_motion(self) -> None:
        """Record that a power cut now loses the place, energise the coils and lift the pen."""
        self.checkpoint.save(moving=True)
        self._servo_us = self.config["pen_up_us"]
        self.drive.move_pen(0, 0, self.drive.pen_us)

    def _end_motion(self) -> None:
        if self._job:
            self._underruns, self._job = self._job.underruns, None
        self.checkpoint.steps = self.drive.queue.steps()
        self.checkpoint.save()
