"""The parts of one running server, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from dtnd.serve.calibrating import Calibrating
from dtnd.serve.choices import choices
from dtnd.serve.composer import Composer
from dtnd.serve.composition import FOLDER_NAME, Folder
from dtnd.serve.connection import Connection
from dtnd.serve.controls import Controls
from dtnd.serve.hub import Hub
from dtnd.serve.installing import Installing
from dtnd.serve.last_job import LastJob
from dtnd.serve.machine import Machine
from dtnd.serve.tasks import Tasks
from dtnd.serve.virtual import Virtual, settings_to_try
from dtnd.serve.workers import Worker

HEARTBEAT_S = 2.0  # pages take a longer silence for a lost server
WARM_UP_AFTER_S = 1.0  # the page loads first


class Session:
    def __init__(self, settings_file: Path, port: str | None, is_virtual: bool) -> None:
        self.hub = hub = Hub()
        folder = Folder(settings_file.absolute().parent / FOLDER_NAME)
        if is_virtual:
            settings_file = settings_to_try(settings_file, folder)
        self._desk = desk = Worker("dtnd.serve.desk")
        self.machine = machine = Machine(hub, settings_file)
        self.connection = connection = Connection(hub, machine, port)
        self.tasks = Tasks(hub, machine, connection)
        self.composer = Composer(hub, folder, machine)
        self._last_job = LastJob(hub, folder, connection, desk)
        self.controls = Controls(
            machine, connection, self.tasks, self.composer, self._last_job, desk
        )
        self._calibrating = Calibrating(hub, folder, machine, self.controls, desk)
        self.virtual = Virtual(hub, machine, connection) if is_virtual else None
        self.areas = {
            "compose": self.composer,
            "machine": machine,
            "board": self.controls,
            "install": Installing(machine, connection, self.tasks),
            "calibration": self._calibrating,
            "virtual": self.virtual,
        }
        hub.publish("choices", choices())

    def ink(self, key: str) -> bytes | None:
        last = self._last_job.drawable
        inks = self.composer.inks() | self._calibrating.inks()
        return last.ink if last and last.job.key == key else inks.get(key)

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        """Leaving sends the board nothing, so a drawing goes on."""
        self.composer.refresh()
        following = self.virtual.run() if self.virtual else self.connection.follow()
        loops = following, self.machine.follow(), self._calibrating.restore(), self._beat()
        running = [asyncio.create_task(loop) for loop in (*loops, self._warm_up())]
        try:
            yield
        finally:
            for task in running:
                task.cancel()
            self.composer.close()
            self._desk.close()
            await asyncio.wait(running)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_S)
            self.hub.publish("beat", self.hub.version)

    async def _warm_up(self) -> None:
        await asyncio.sleep(WARM_UP_AFTER_S)
        await self.composer.warm_up()
