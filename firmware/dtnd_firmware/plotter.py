"""What the plotter can do: draw, move and park. Each updates the checkpoint and the log."""

from dtnd_firmware import outcomes, protocol
from dtnd_firmware.checkpoint import Checkpoint
from dtnd_firmware.drive import Drive
from dtnd_firmware.job import Job
from dtnd_firmware.log import Log
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.path_header import check_crc, check_fit, read_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from dtnd_firmware.block import Block
    from dtnd_firmware.ports import Board, Output


class Plotter:
    """Its actions block until the motors are at rest, calling `tend` all the while.

    Once `halt` returns an outcome, the present action brakes and ends with that outcome.
    """

    def __init__(
        self, board: "Board", config: "dict[str, Any]", output: "Output",
        tend: "Callable[[], None]", halt: "Callable[[], str]" = lambda: "",
    ) -> None:  # fmt: skip
        self._board = board
        self._config = config
        self._tend, self._halt = tend, halt
        self._drive = Drive(config, output, tend)
        self._log = Log(board, config)
        self._job: Job | None = None
        self._servo_us: int = config["pen_up_us"]
        self._underruns = 0
        self.checkpoint = Checkpoint(board, config)
        self._drive.queue.place(self.checkpoint.steps, self.checkpoint.coil_offsets)
        self.observer: Callable[[Block, int], None] | None = None
        try:
            with self._open_path() as file:
                self._forget_other_job(read_header(file))
        except JobError:
            pass

    def progress(self) -> "tuple[int, ...]":
        """Left and right steps, tick, ticks, tick_us and layer."""
        tick = ticks = layer = 0
        if self._job:
            tick, ticks, layer = self._job.progress()
        elif bookmark := self.checkpoint.bookmark:
            tick, ticks, layer = bookmark.tick, bookmark.ticks, bookmark.layer
        return self._drive.queue.steps() + (tick, ticks, self._config["tick_us"], layer)

    def underruns(self) -> int:
        return self._job.underruns if self._job else self._underruns

    def draw(self, resume: bool, on_checked: "Callable[[], None]") -> None:
        """Check the path file, then draw it: from the bookmark if there is one and `resume`."""
        checkpoint = self.checkpoint
        with self._open_path() as file:
            header = read_header(file)
            check_crc(file, header, self._tend)
            check_fit(header, self._config)
            if self._halt():
                return
            self._forget_other_job(header)
            bookmark = checkpoint.bookmark if resume else None
            self._log.begin(header["crc"], header["ticks"], bookmark.tick if bookmark else 0)
            if bookmark:
                if checkpoint.outcome == outcomes.POWER_CUT:
                    self._log.note(outcomes.POWER_CUT, bookmark.tick)
                self._log.note(outcomes.RESUMED, bookmark.tick)
                self._log.write_now()
            checkpoint.bookmark = bookmark
            self._job = job = Job(self._config, file, header, self._drive, self._log, checkpoint)
            job.observer = self.observer
            checkpoint.bookmark = job.bookmark()
            on_checked()
            self._begin_motion()
            outcome = job.run(self._is_halted)
            self._drive.rest()
        job.finish_writes()
        bookmark = job.bookmark()
        checkpoint.bookmark = None if outcome == outcomes.FINISHED else bookmark
        # Until it is home, a job that is being stopped is only paused.
        if outcome == outcomes.PAUSED and self._halt() == outcomes.CTRL_C:
            outcome = outcomes.CTRL_C
        self._end_motion(outcome)
        self._log.note(outcome, bookmark.tick)
        self._log.write_now()

    def stop(self) -> None:
        """Drop the job, and return home if the way there is known."""
        checkpoint = self.checkpoint
        if checkpoint.bookmark:
            self._log.note(outcomes.STOPPED, checkpoint.bookmark.tick)
            self._log.write_now()
        if checkpoint.bookmark or not checkpoint.homed:
            checkpoint.bookmark = None
            checkpoint.outcome = outcomes.STOPPED
        if checkpoint.homed and checkpoint.steps != (0, 0):
            self.move(0, 0, 100)
        else:
            checkpoint.save()

    def move(self, left_steps: int, right_steps: int, percent: int) -> None:
        self._begin_motion()
        self._drive.travel((left_steps, right_steps), self._is_halted, percent)
        self._drive.rest()
        self._end_motion(self.checkpoint.outcome)

    def declare_home(self) -> None:
        self.checkpoint.declare_home()
        self._drive.queue.place(self.checkpoint.steps, self.checkpoint.coil_offsets)
        self.checkpoint.save()

    def set_servo(self, pulse_us: int) -> None:
        self._drive.set_servo(self._servo_us, pulse_us)
        self._servo_us = pulse_us

    def recover(self, error: Exception) -> None:
        """After an action failed: stop the motors, lift the pen and record why."""
        checkpoint, job = self.checkpoint, self._job
        detail = ""
        if isinstance(error, JobError):
            checkpoint.outcome = error.args[0]
        elif isinstance(error, OSError) and error.args[:1] == (28,):  # ENOSPC
            checkpoint.outcome = outcomes.FLASH_FULL
        else:
            checkpoint.outcome, detail = outcomes.CRASHED, repr(error)
        tick = job.progress()[0] if job else 0
        if self._drive.is_energised:
            self._drive.abort()
            checkpoint.homed = False  # part of the queue was never played
        self._job = None
        try:
            if job:
                job.finish_writes()
            self._log.note(checkpoint.outcome, tick, detail)
            self._log.write_now()
            checkpoint.save()
        except OSError:
            pass  # `status` still tells

    def _is_halted(self) -> bool:
        return bool(self._halt())

    def _open_path(self) -> "BinaryIO":
        try:
            return self._board.open(protocol.PATH_FILE, "rb")
        except OSError:
            raise JobError(outcomes.NO_PATH)  # noqa: B904

    def _forget_other_job(self, header: "dict[str, int]") -> None:
        checkpoint = self.checkpoint
        if checkpoint.bookmark and checkpoint.bookmark.path_crc != header["crc"]:
            checkpoint.bookmark = None
            if checkpoint.homed:
                checkpoint.outcome = outcomes.STOPPED

    def _begin_motion(self) -> None:
        """Record that a power cut now loses the place, energise the coils and lift the pen."""
        self.checkpoint.save(moving=True)
        self._servo_us = self._config["pen_up_us"]
        self._drive.move_pen(0, 0, self._drive.pen_us)

    def _end_motion(self, outcome: str) -> None:
        self._underruns = self.underruns()
        self._job = None
        self.checkpoint.steps = self._drive.queue.steps()
        self.checkpoint.outcome = outcome
        self.checkpoint.save()
