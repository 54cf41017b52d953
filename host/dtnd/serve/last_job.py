"""The drawing that is on the board, whoever put it there, and how far it has got."""

import asyncio
from contextlib import suppress

from dtnd.board.admission import MAX_PATH_BYTES
from dtnd.board.plotter import Plotter
from dtnd.board.status import Status
from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes
from dtnd.serve.composition import Folder
from dtnd.serve.connection import Connection
from dtnd.serve.hub import Hub
from dtnd.serve.results import Drawable
from dtnd.serve.workers import Worker
from dtnd_firmware import outcomes, protocol

FILE = "last.path"


class LastJob:
    def __init__(self, hub: Hub, folder: Folder, connection: Connection, desk: Worker) -> None:
        self._hub, self._folder, self._connection, self._desk = hub, folder, connection, desk
        self.drawable: Drawable | None = None
        self._expected: Drawable | None = None
        self._sought: tuple[int, bool] | None = None
        self._search: asyncio.Task[None] | None = None
        connection.on_status.append(self._follow)
        self._show(None)

    def expect(self, drawable: Drawable) -> None:
        """This is on its way to the board, so there will be no need to fetch it."""
        self._expected = drawable

    def _remember(self, drawable: Drawable) -> None:
        """The copy outlives the server, for a board that cannot send its file while it draws."""
        self._show(drawable)
        with suppress(DtndError, OSError):
            self._folder.write(FILE, drawable.paths[0])

    def _show(self, drawable: Drawable | None) -> None:
        self.drawable = drawable
        self._hub.publish("job", drawable and drawable.job)
        self._hub.publish("done_s", 0)
        if drawable and self._connection.status:
            self._show_progress(self._connection.status)

    def _follow(self, status: Status) -> None:
        if not status.path_crc:
            return
        if self._expected and self._expected.job.parts == [status.path_crc]:
            self._remember(self._expected)
            self._expected = self._sought = None
        if self.drawable and self.drawable.job.parts == [status.path_crc]:
            self._show_progress(status)
        elif (sought := (status.path_crc, status.is_busy)) != self._sought:
            self._sought = sought
            self._show(None)
            if self._search:
                self._search.cancel()
            self._search = asyncio.create_task(self._find(status.path_crc))

    def _show_progress(self, status: Status) -> None:
        """It stays as it is once a drawing is given up."""
        if self.drawable and (status.state, status.outcome) == (protocol.READY, outcomes.FINISHED):
            self._hub.publish("done_s", self.drawable.job.duration_s)
        elif status.has_job and status.state != protocol.STOPPING:
            self._hub.publish("done_s", status.tick * status.tick_us / 1e6)

    async def _find(self, crc: int) -> None:
        with suppress(DtndError):
            kept = read_bytes(self._folder.path / FILE, MAX_PATH_BYTES)
            if (drawable := await self._desk.call("drawable", kept)).job.parts == [crc]:
                return self._show(drawable)
        with suppress(DtndError):
            if path := await self._connection.call(Plotter.drawing):
                self._remember(await self._desk.call("drawable", path.data))
