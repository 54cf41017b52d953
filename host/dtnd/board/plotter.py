"""A connected plotter, and everything that an owner does with it."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from dtnd.board import control
from dtnd.board.link import Link
from dtnd.board.status import Status
from dtnd.errors import CancelledError, DtndError
from dtnd.progress import Progress
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.board.checkup import Checkup
    from dtnd.board.transfer import Upload
    from dtnd.geometry import Area
    from dtnd.pathfile import PathFile
    from dtnd.planning.plan import Plan, PlanOptions, Source
    from dtnd.settings import Settings


class Plotter:
    """The board at a port, or the only one plugged in.

    It is given the owner's `settings` before it moves. Without any, it keeps its own.
    Threads may share it, so that one can stop what another is waiting for.
    """

    def __init__(self, port: str | None = None, settings: "Settings | None" = None) -> None:
        self.link = Link(port)
        self.owner_settings = settings

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.link.release()

    def status(self) -> Status:
        return self.link.status()

    def sync_settings(self, force: bool = False) -> "Settings":
        """Give the board the owner's settings, and return those that it then has."""
        from dtnd.board.transfer import sync_settings

        return sync_settings(self.link, self.owner_settings, force)

    def prepare(
        self,
        source: "Source | PathFile",
        options: "PlanOptions | None" = None,
        progress: Progress | None = None,
    ) -> "Plan":
        """Read a path file, or plan anything else for this plotter."""
        from dtnd.board.admission import is_path_file
        from dtnd.pathfile import PathFile, read_path
        from dtnd.planning.plan import Plan, PlanOptions, plan_job

        options = options or PlanOptions()
        if isinstance(source, PathFile) or is_path_file(source):
            if options != PlanOptions():
                raise DtndError("A path file is planned already. Give options with its drawing.")
            return Plan((source if isinstance(source, PathFile) else read_path(Path(str(source))),))
        settings = self.owner_settings or self.sync_settings()
        self.link.release()
        return plan_job(source, settings, options, progress)

    def upload(
        self, path: "PathFile | Path", force: bool = False, progress: Progress | None = None
    ) -> "Upload":
        """Make a path file the board's drawing."""
        from dtnd.board.admission import contents
        from dtnd.board.transfer import upload

        return upload(self.link, *contents(path), self.owner_settings, force, progress)

    def pull(self, force: bool = False, progress: Progress | None = None) -> bytes:
        """The last job's log."""
        from dtnd.board.transfer import pull

        return pull(self.link, force, progress)

    def start(
        self,
        path: "PathFile | Path | None" = None,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Status:
        """Upload this drawing, or take the board's own, and return once it is under way."""
        control.refuse_to_drop(control.status_at_rest(self.link, force), force, "A new start")
        if path:
            self.upload(path, force, progress)
        elif self.owner_settings:
            self.sync_settings(force)
        elif force and self.status().is_busy:
            self.pause()
        return control.start(self.link, protocol.DRAW)

    def watch(
        self, progress: Progress | None = None, on_status: Callable[[Status], object] | None = None
    ) -> Status:
        """Follow a drawing through its pauses to its end. Cancelling leaves it running."""

        def show(status: Status) -> None:
            if on_status:
                on_status(status)
            if progress and status.has_job:
                progress.step("Drawing", status.progress)

        return control.follow(self.link, show)

    def draw(
        self,
        source: "Source | PathFile",
        options: "PlanOptions | None" = None,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Status:
        """Prepare, start and watch a drawing. Cancelling pauses it."""
        self.start(self.prepare(source, options, progress).parts[0], force, progress)
        try:
            return self.watch(progress)
        except CancelledError:
            control.halt(self.link)
            raise

    def pause(self) -> Status:
        return control.carry_out(self.link, protocol.PAUSE)

    def resume(self) -> Status:
        return control.start(self.link, protocol.RESUME)

    def stop(self, wait: bool = True) -> Status:
        """Give the drawing up, and return home."""
        return control.carry_out(self.link, protocol.STOP) if wait else self.link.ask(protocol.STOP)

    def home(self, force: bool = False) -> Status:
        """Say that the gondola is at home now."""
        return control.set_home(self.link, force)

    def pen(self, height: Literal["up", "down"] | int) -> Status:
        """Move the pen to one of its heights, or to a servo pulse in µs."""
        if isinstance(height, str):
            height = getattr(self._settings_for_moves().pen, f"{height}_us")
        return control.carry_out(self.link, protocol.PEN, int(height))

    def jog(
        self,
        wall_mm: tuple[float, float] = (0, 0),
        cables_mm: tuple[float, float] = (0, 0),
        percent: int = 100,
        anywhere: bool = False,
    ) -> tuple[float, float]:
        """Move right and up, or let cable out. Returns the place, by the board's count."""
        settings = self._settings_for_moves()
        status = control.jog(self.link, settings, wall_mm, cables_mm, percent, anywhere)
        return control.point_at(settings, status.steps)

    def outline(self, path: "PathFile", force: bool = False) -> "Area":
        """Go round a drawing's bounds with the pen up, and return them."""
        from dtnd.board.admission import check_path, contents

        settings = self.sync_settings(force)
        check_path(*contents(path), settings)
        bounds = control.ink_bounds(path, settings)
        control.outline(self.link, settings, bounds)
        return bounds

    def check(self, parts: Collection[str] = ()) -> "Checkup":
        """A walk through the wiring, or through some parts of it."""
        from dtnd.board.checkup import Checkup

        control.refuse_to_drop(self.status(), False, "The check")
        return Checkup(self.link, self.sync_settings(), parts)

    def _settings_for_moves(self) -> "Settings":
        """An unfinished drawing keeps the settings that it began with."""
        from dtnd.board.transfer import sync_settings

        return sync_settings(self.link, None if self.status().has_job else self.owner_settings)
