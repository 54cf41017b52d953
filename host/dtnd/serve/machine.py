"""The owner's settings file, which a terminal or an editor may change at any time."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dtnd.board.stored_settings import save_changes
from dtnd.errors import DtndError
from dtnd.serve.actions import action
from dtnd.serve.hub import Hub
from dtnd.serve.problems import Cure, Problem, ProblemError
from dtnd.settings import Settings
from dtnd.settings_file import PRESETS, forget_calibration, load_settings

LOOK_S = 0.5


class Machine:
    """With no file, the board's own settings hold, as they do for the commands."""

    def __init__(self, hub: Hub, file: Path) -> None:
        self.file, self._hub = file, hub
        self.settings = Settings()  # the last that could be read
        self.problem: Problem | None = None
        self.on_change: list[Callable[[], object]] = []
        self._stamp: object = ()
        self._is_the_boards = False
        self.look()

    @property
    def owner_settings(self) -> Settings | None:
        """What the board is to be given. Nothing moves on a file that cannot be read."""
        self.look()
        if self.problem:
            raise ProblemError(self.problem)
        return self.settings if self._stamp else None

    def look(self) -> None:
        """Read the file again if it has changed."""
        stat = None
        with suppress(OSError):
            stat = self.file.stat()
        stamp = stat and (stat.st_mtime_ns, stat.st_size, stat.st_ino)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self._use(load_settings(self.file) if stat else self.settings)
        except DtndError as error:
            self._use(self.settings, Problem(str(error), (Cure("Show it", "#setup/machine"),)))

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(LOOK_S)
            self.look()

    def adopt(self, boards_own: Settings) -> None:
        if not self._stamp:
            self._is_the_boards = True
            self._use(boards_own)

    def refuse_to_guess(self) -> None:
        """A file begun from the kit's values would later replace a board's own, calibrated ones."""
        if not (self._stamp or self._is_the_boards):
            problem = "That is saved with the machine's sizes. Describe it first, or plug it in."
            raise ProblemError(Problem(problem, (Cure("Describe the machine", "#setup/machine"),)))

    @action
    async def change(self, changes: dict[str, Any]) -> None:
        """Keys are as in "machine.span_mm"."""
        tables: dict[str, dict[str, Any]] = {}
        for name, value in changes.items():
            section, _, key = name.partition(".")
            tables.setdefault(section, {})[key] = value
        if tables and not tables.keys() & {"machine", "motors"}:
            self.refuse_to_guess()
        save_changes(self.file, self.settings, tables)
        self.look()

    @action
    async def preset(self, name: str) -> None:
        """Take every value in which the presets differ from this one."""
        if name not in PRESETS:
            raise DtndError(f"Choose a machine from: {', '.join(PRESETS)}.")
        values = flattened(msgspec.to_builtins(Settings())) | flattened(PRESETS[name])
        keys = [key for tables in PRESETS.values() for key in flattened(tables)]
        await self.change({key: values[key] for key in keys})

    @action
    async def forget_calibration(self) -> None:
        forget_calibration(self.file)
        self.look()

    def _use(self, settings: Settings, problem: Problem | None = None) -> None:
        is_new = (settings, problem) != (self.settings, self.problem)
        self.settings, self.problem = settings, problem
        left_mm, right_mm, y_mm = settings.geometry
        facts = {
            "file": self.file.name,
            "has_file": bool(self._stamp),
            "problem": problem and Problem(problem.message),
            "values": flattened(msgspec.to_builtins(settings)),
            "anchors": [(left_mm, y_mm), (right_mm, y_mm)],
            "safe": settings.safe_area,
            "sheet": settings.sheet.area,
            "pen_width_mm": settings.pen.width_mm,
            "is_calibrated": settings.model != Settings().model,
        }
        self._hub.publish("machine", facts)
        for callback in self.on_change if is_new else ():
            callback()


def flattened(tables: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()
    }
