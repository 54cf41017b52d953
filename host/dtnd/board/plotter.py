"""A connected plotter, and everything that an owner does with it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from dtnd.board import control, drawings, routes
from dtnd.board.amount import Amount
from dtnd.board.errors import BoardError, refusal
from dtnd.board.files import Files
from dtnd.board.link import Link
from dtnd.board.status import Status, format_duration
from dtnd.errors import CancelledError, DtndError
from dtnd.progress import Progress
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.board.checkup import Checkup
    from dtnd.board.transfer import Upload
    from dtnd.geometry import Area
    from dtnd.pathfile import PathFile
    from dtnd.planning.options import Item, Source
    from dtnd.planning.plan import Plan, PlanOptions
    from dtnd.settings import Settings

Height = Literal["up", "down"]


class Plotter:
    """The board at a port, or the only one plugged in. Leaving `with` frees the port until needed.

    It is given the owner's `settings` before it moves. Without any, it keeps its own.
    Threads may share it, so that one can stop what another is waiting for.
    """

    def __init__(self, port: str | None = None, settings: "Settings | None" = None) -> None:
        self.link = Link(port)
        self.owner_settings = settings
        self._pen_names: tuple[int, list[str]] = 0, []  # by the path's CRC

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.link.release()

    # What the board has.

    def status(self) -> Status:
        return self._with_next_pen(self.link.status())

    def settings(self) -> "Settings":
        """The board's own. Its steps are a place on the wall by their `position_at`."""
        from dtnd.board.transfer import board_settings

        return board_settings(self.link)

    def sync_settings(self, force: bool = False) -> "Settings":
        """Give the board the owner's settings, and return those that it then has."""
        from dtnd.board.transfer import send_settings

        if self.owner_settings:
            send_settings(self.link, self.owner_settings, force)
        return self.owner_settings or self.settings()

    def drawing(self, progress: Progress | None = None) -> "PathFile | None":
        """Fetch the board's path file. An ESP32 refuses while it moves."""
        from dtnd.board.admission import check_path
        from dtnd.pathfile import PathFile

        if (data := Files(self.link, progress).read(protocol.PATH_FILE)) is None:
            return None
        check_path(data, "The board's drawing", None)
        return PathFile(data)

    def pull(self, force: bool = False, progress: Progress | None = None) -> bytes:
        """The last job's log."""
        from dtnd.board.transfer import pull

        return pull(self.link, force, progress)

    # Drawing.

    def prepare(
        self,
        source: "Source | list[Source | Item] | PathFile",
        options: "PlanOptions | None" = None,
        progress: Progress | None = None,
    ) -> "Plan":
        """Read a path file, or plan anything else for this plotter."""
        from dtnd.board.admission import planned_already
        from dtnd.planning.plan import Plan, PlanOptions, plan_job

        options = options or PlanOptions()
        if path := planned_already(source):
            if options != PlanOptions():
                raise DtndError("A path file is planned already. Give options with its drawing.")
            return Plan((path,))
        with self:
            self.status()  # planning can take long, so miss the board first
            settings = self.owner_settings or self.settings()
        return plan_job(source, settings, options, progress)  # type: ignore[arg-type]

    def upload(
        self, path: "PathFile | Path", force: bool = False, progress: Progress | None = None
    ) -> "Upload":
        """Make a path file the board's drawing."""
        from dtnd.board.admission import contents
        from dtnd.board.transfer import upload

        return upload(self.link, *contents(path), self.owner_settings, force, progress)

    def start(
        self,
        path: "PathFile | Path | None" = None,
        force: bool = False,
        progress: Progress | None = None,
        at: Amount | None = None,
    ) -> Status:
        """Upload this drawing, or take the board's own, and return once it is under way."""
        status = control.bring_to_rest(self.link, force)
        if at is None:  # naming a place in the same drawing is a redo, and drops nothing
            control.refuse_to_drop(status, force, "A new start")
        if not status.homed:  # before the upload costs the old drawing
            raise refusal(protocol.NOT_HOMED, status)
        if path:
            self.upload(path, force, progress)
        elif self.owner_settings:
            self.sync_settings(force)
        return self._start_at(at, progress) if at else control.start(self.link, protocol.DRAW)

    def watch(
        self, progress: Progress | None = None, on_status: Callable[[Status], object] | None = None
    ) -> Status:
        """Follow a drawing through its pauses to its end. Cancelling leaves it running."""

        def show(status: Status) -> None:
            if on_status:
                on_status(self._with_next_pen(status))
            if progress and status.has_job:
                progress.step("Drawing", status.progress)

        return control.follow(self.link, show)

    def draw(
        self,
        source: "Source | list[Source | Item] | PathFile",
        options: "PlanOptions | None" = None,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Status:
        """Prepare, start and watch a drawing. Cancelling pauses it."""
        self.start(self.prepare(source, options, progress).parts[0], force, progress)
        try:
            return self.watch(progress)
        except CancelledError:
            self.halt()
            raise

    def pause(self, wait: bool = True) -> Status:
        return self._with_next_pen(control.carry_out(self.link, protocol.PAUSE, wait=wait))

    def resume(self, back: Amount | None = None) -> Status:
        """Go on, or first go `back` by so much, which also works after the drawing's end."""
        return control.start(self.link, protocol.RESUME, *back.numbers if back else ())

    def stop(self, wait: bool = True) -> Status:
        """Give the drawing up, and return home."""
        return control.carry_out(self.link, protocol.STOP, wait=wait)

    # Moving with the pen up.

    def halt(self) -> None:
        """Brake whatever moves, if anything does."""
        control.halt(self.link)

    def jog(
        self,
        wall_mm: tuple[float, float] = (0, 0),
        cables_mm: tuple[float, float] = (0, 0),
        percent: int = 100,
        anywhere: bool = False,
        *,
        held: bool = False,
        wait: bool = True,
    ) -> tuple[float, float] | None:
        """Move right and up, or let cable out. Returns the place, if the board knows it.

        A `held` jog goes in that direction, as far as the safe area allows, while `hold` is called.
        """
        settings = self._settings_for_moves()
        status = control.jog(
            self.link, settings, wall_mm, cables_mm, percent, anywhere, held=held, wait=wait
        )
        return settings.position_at(*status.steps) if status.homed else None

    def hold(self) -> Status:
        """Keep a held jog going for another `protocol.HOLD_MS`. This never starts one."""
        return self.link.ask(protocol.HOLD)

    def outline(self, path: "PathFile", force: bool = False, wait: bool = True) -> "Area":
        """Go round a drawing's bounds, and return them."""
        from dtnd.board.admission import check_path, contents

        has_job = control.bring_to_rest(self.link, force).has_job
        settings = self._settings_for_moves()
        check_path(*contents(path), None if has_job else settings)
        bounds = routes.ink_bounds(path, settings)
        control.outline(self.link, settings, bounds, wait)
        return bounds

    def home(self, force: bool = False) -> Status:
        """Say that the gondola is at home now."""
        return control.set_home(self.link, force)

    def find_home(self, wait: bool = True) -> Status:
        """Touch the homing switches, and go home from them."""
        self._settings_for_moves()
        return control.touch_switches(self.link, protocol.FIND_HOME, wait)

    def learn_switches(self, wait: bool = True) -> Status:
        """From a known place, measure how far the switches are from home."""
        self._settings_for_moves()
        return control.touch_switches(self.link, protocol.LEARN_SWITCHES, wait)

    # Setting up.

    def pen(self, height: Height | int, wait: bool = True) -> Status:
        """Move the pen to one of its heights, or try a servo pulse in µs. A pause allows it."""
        if isinstance(height, int):
            return control.carry_out(self.link, protocol.PEN, height, wait=wait)
        self._settings_for_moves()
        command = {"up": protocol.PEN_UP, "down": protocol.PEN_DOWN}[height]
        return control.carry_out(self.link, command, wait=wait)

    def set_pen_height(self, height: Height, pulse_us: int, file: Path | None = None) -> None:
        """Keep a new height on the board and in the owner's file. A paused drawing takes it up."""
        from dtnd.board.stored_settings import save_changes, with_changes
        from dtnd.board.transfer import send_settings

        changes = {"pen": {f"{height}_us": pulse_us}}
        settings = with_changes(self._settings_for_moves(), changes)
        send_settings(self.link, settings)
        if file:
            self.owner_settings = save_changes(file, settings, changes)
        elif self.owner_settings:
            self.owner_settings = with_changes(self.owner_settings, changes)

    def check(self, parts: Collection[str] = ()) -> "Checkup":
        """A walk through the wiring, or through some parts of it."""
        from dtnd.board.checkup import Checkup

        control.refuse_to_drop(self.status(), False, "The check")
        return Checkup(self.link, self.sync_settings(), parts)

    def _start_at(self, at: Amount, progress: Progress | None) -> Status:
        files = Files(self.link)
        whole_s, pens = drawings.duration_s(files), drawings.pen_names(files)
        if whole_s and at.seconds + at.share * whole_s >= whole_s:
            raise DtndError(f"The drawing lasts only {format_duration(whole_s)}. Start sooner.")
        status = control.start(self.link, protocol.DRAW, *at.numbers)
        if progress and len(set(pens)) > 1 and status.layer < len(pens):
            progress.note(f"This part is for the pen {pens[status.layer]}.")
        return status

    def _settings_for_moves(self) -> "Settings":
        """An unfinished drawing keeps its settings, all but the pen's heights."""
        from dtnd.board.stored_settings import with_changes
        from dtnd.board.transfer import send_settings

        status = self.link.status()
        if status.is_busy:
            raise refusal(protocol.BUSY, status)
        if not (self.owner_settings and status.has_job):
            return self.sync_settings()
        pen = self.owner_settings.pen
        heights = {"pen": {"up_us": pen.up_us, "down_us": pen.down_us}}
        send_settings(self.link, settings := with_changes(self.settings(), heights))
        return settings

    def _with_next_pen(self, status: Status) -> Status:
        if not status.waits_for_pen:
            return status
        if self._pen_names[0] != status.path_crc:
            with suppress(BoardError):  # it has just been resumed
                self._pen_names = status.path_crc, drawings.pen_names(Files(self.link))
        crc, names = self._pen_names
        is_named = crc == status.path_crc and status.layer < len(names)
        return status._replace(next_pen=names[status.layer]) if is_named else status
