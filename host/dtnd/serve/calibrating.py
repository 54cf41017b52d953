"""Calibration on the page. Readings are kept as they are typed, so that none is lost."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from msgspec import Meta, field
from msgspec.structs import replace

from dtnd.errors import DtndError
from dtnd.serve.actions import action
from dtnd.serve.composition import VERSION, Folder, Stored
from dtnd.serve.controls import Controls
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine
from dtnd.serve.problems import Problem, insisting, problem_of
from dtnd.serve.results import Drawable, Pattern
from dtnd.serve.workers import Worker
from dtnd.settings import Settings

FILE = "readings.json"


class Readings(Stored, frozen=True, kw_only=True):
    """One sheet. Its readings mean something only with the settings that drew it."""

    version: int = VERSION
    drawn_with: Settings
    paper: str
    is_measuring: bool = False
    mm: dict[str, float] = field(default_factory=dict)  # by pair, as in "A-C"
    backlash_mm: float | None = None


class Calibrating:
    def __init__(
        self, hub: Hub, folder: Folder, machine: Machine, controls: Controls, desk: Worker
    ) -> None:
        self._hub, self._folder, self._machine = hub, folder, machine
        self._controls, self._desk = controls, desk
        self._sheet = folder.load(FILE, Readings)
        self._pattern: tuple[Pattern, Drawable] | None = None
        self._fit: dict[str, Any] | None = None
        self._saved: dict[str, Any] | None = None
        self._problem: Problem | None = None
        self._is_working = False
        self._publish()

    def inks(self) -> dict[str, bytes]:
        return {self._pattern[0].job.key: self._pattern[1].ink} if self._pattern else {}

    async def restore(self) -> None:
        if sheet := self._sheet:
            async with self._working():
                self._pattern = await self._desk.call("pattern", sheet.drawn_with, sheet.paper)

    @action
    async def begin(self, paper: str = "") -> None:
        if self._sheet and self._sheet.mm and self._pattern:
            raise DtndError("A sheet is being measured. Save or discard it first.")
        if not self._machine.owner_settings:
            self._machine.refuse_to_guess()
            await self._machine.change({})
        sheet = Readings(drawn_with=self._machine.settings, paper=paper)
        async with self._working():
            self._pattern = await self._desk.call("pattern", sheet.drawn_with, paper)
            self._saved = None
            self._keep(sheet)

    @action
    async def draw(self, force: bool = False) -> None:
        if (sheet := self._begun()[0]).drawn_with != self._machine.owner_settings:
            await self.begin(sheet.paper)
        sheet, pattern, drawable = self._begun()

        def measure() -> None:
            self._keep(replace(sheet, is_measuring=True))

        crc = pattern.job.parts[0]
        self._controls.draw(drawable, crc, None, force, insisting("calibration/draw"), measure)

    @action
    async def measure(self) -> None:
        self._keep(replace(self._begun()[0], is_measuring=True))

    @action
    async def read(self, pair: str, text: Annotated[str, Meta(max_length=100)]) -> bool:
        """An empty text takes the reading back."""
        mm = await self._desk.call("distance_mm", text) if text.strip() else None
        sheet, pattern, _ = self._begun()
        if pair not in ["-".join(distance.pair) for distance in pattern.distances]:
            raise DtndError("The sheet has no such distance.")
        readings = {name: old for name, old in sheet.mm.items() if name != pair}
        self._keep(replace(sheet, mm=readings | ({pair: mm} if mm else {})))
        return True

    @action
    async def backlash(self, mm: float | None) -> None:
        self._keep(replace(self._begun()[0], backlash_mm=mm))

    @action
    async def fit(self) -> None:
        async with self._working():
            self._fit = await self._fitted(save=False)

    @action
    async def save(self) -> None:
        async with self._working():
            self._saved = await self._fitted(save=True)
            self._machine.look()
            await self.end()

    @action
    async def end(self) -> None:
        (self._folder.path / FILE).unlink(missing_ok=True)
        self._sheet = self._pattern = self._fit = self._problem = None
        self._publish()

    def _begun(self) -> tuple[Readings, Pattern, Drawable]:
        if not (self._sheet and self._pattern):
            raise DtndError("No calibration is under way. Begin one.")
        return self._sheet, *self._pattern

    async def _fitted(self, save: bool) -> Any:
        sheet, pattern, _ = self._begun()
        pairs = {"-".join(distance.pair): distance.pair for distance in pattern.distances}
        readings = tuple((*pair, sheet.mm[key]) for key, pair in pairs.items() if key in sheet.mm)
        arguments = sheet.drawn_with, sheet.paper, readings, sheet.backlash_mm, save
        return await self._desk.call("fit", self._machine.file, *arguments)

    def _keep(self, sheet: Readings) -> None:
        if sheet != self._sheet:
            self._folder.save(FILE, sheet)
            self._sheet, self._fit, self._problem = sheet, None, None
        self._publish()

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        """A refusal stays in sight, beside the readings that it is about."""
        self._is_working, self._problem = True, None
        self._publish()
        try:
            yield
        except DtndError as error:
            self._problem = problem_of(error)
        finally:
            self._is_working = False
            self._publish()

    def _publish(self) -> None:
        sheet, outliers = self._sheet, self._fit["outliers"] if self._fit else ()
        suspects = [*(self._problem.suspects if self._problem else ())]
        suspects += [(outlier["from"], outlier["to"]) for outlier in outliers]
        facts = {
            "pattern": self._pattern and self._pattern[0],
            "paper": sheet.paper if sheet else "",
            "is_measuring": bool(sheet and sheet.is_measuring),
            "readings": sheet.mm if sheet else {},
            "backlash_mm": sheet and sheet.backlash_mm,
            "suspects": [*map("-".join, suspects)],
            "fit": self._fit,
            "saved": self._saved,
            "problem": self._problem,
            "is_working": self._is_working,
        }
        self._hub.publish("calibration", facts)
