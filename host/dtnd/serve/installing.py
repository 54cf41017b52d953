"""Putting the firmware on a board, and the board on Wi-Fi. Both need its USB port to themselves."""

from collections.abc import Callable

from dtnd.board.ports import WIFI_SCHEME
from dtnd.progress import Progress
from dtnd.serve.actions import action
from dtnd.serve.connection import Connection
from dtnd.serve.machine import Machine
from dtnd.serve.problems import Cure, insisting
from dtnd.serve.tasks import Task, Tasks
from dtnd.serve.workers import in_thread


class Installing:
    def __init__(self, machine: Machine, connection: Connection, tasks: Tasks) -> None:
        self._machine, self._connection, self._tasks = machine, connection, tasks

    @action
    async def flash(self, force: bool = False) -> None:
        settings, name = self._machine.owner_settings, self._machine.settings.board.name

        def install(port: str | None, progress: Progress) -> object:
            from dtnd.install.flashing import flash

            return len(flash(name, settings, port=port, force=force, progress=progress).files)

        self._begin("flash", install, insisting("install/flash"))

    @action
    async def wifi(self, network: str, password: str) -> None:
        """There is no cure that insists: it would show the password to every page."""

        def join(port: str | None, progress: Progress) -> object:
            from dtnd.install.wifi import set_up

            return set_up(network, password, port=port, progress=progress)._asdict()

        self._begin("wifi", join)

    def _begin(
        self, name: str, work: Callable[[str | None, Progress], object], insist: Cure | None = None
    ) -> None:
        port = self._connection.port
        usb_port = None if port and port.startswith(WIFI_SCHEME) else port

        async def run(task: Task) -> object:
            async with self._connection.let_go():
                return await in_thread(work, usb_port, task.progress)

        self._tasks.begin(name, "Looking for the board", run, insist)
