"""The virtual plotter that `--virtual` puts in a real one's place."""

from pathlib import Path
from typing import Literal

from dtnd.errors import DtndError
from dtnd.files.toml_text import read_toml_text
from dtnd.serve.actions import action
from dtnd.serve.composition import Folder
from dtnd.serve.connection import Connection
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine
from dtnd.serve.workers import in_thread
from dtnd.virtual.process import VirtualProcess

FIRST_SPEED = 10
SETTINGS_COPY = "virtual.toml"


def settings_to_try(file: Path, folder: Folder) -> Path:
    """A copy, so that what is tried on a virtual plotter never spoils a real one's settings."""
    copy = folder.path / SETTINGS_COPY
    if not file.exists():
        return file
    if not copy.exists() or copy.stat().st_mtime_ns < file.stat().st_mtime_ns:
        folder.write(SETTINGS_COPY, read_toml_text(file).encode())
    return copy


class Virtual:
    def __init__(self, hub: Hub, machine: Machine, connection: Connection) -> None:
        self._hub, self._machine, self._connection = hub, machine, connection
        self._board: VirtualProcess | None = None
        hub.publish("virtual", {"speed": FIRST_SPEED})

    async def run(self) -> None:
        try:
            board = await in_thread(VirtualProcess, self._machine.settings, FIRST_SPEED)
        except DtndError as error:
            return self._connection.lose("absent", error)
        with board:
            self._board, self._connection.port = board, board.url
            await self._connection.follow()

    @action
    async def speed(self, speed: Literal[1, 10, 100]) -> None:
        await self._do(f"speed {speed}")
        self._hub.publish("virtual", {"speed": speed})

    @action
    async def press(self) -> None:
        await self._do("press")

    async def _do(self, line: str) -> None:
        if not self._board:
            raise DtndError("The virtual plotter has not started.")
        await in_thread(self._board.do, line)
