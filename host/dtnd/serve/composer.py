"""The Compose screen: edits to the composition, and the ink and the plan that follow them."""

import asyncio
import secrets
import time
from collections import deque
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from dtnd.errors import DtndError
from dtnd.planning.options import PlanOptions
from dtnd.serve.actions import action
from dtnd.serve.composition import (
    MAX_ITEMS,
    MAX_NAME_LETTERS,
    Composition,
    Example,
    Folder,
    Item,
    changed,
)
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine
from dtnd.serve.problems import Problem, problem_of
from dtnd.serve.results import Drawable, ItemInk, Pass, Planned
from dtnd.serve.workers import Worker, in_thread

FILE = "composition.json"
UNDO_STEPS = 100
SAME_STEP_S = 1.0  # a slider's changes are undone together
CALM_S = 0.15  # before planning, since the next change is often on its way
SLOW_INK_S = 0.7  # after this, the plan is made beside the ink


class _Inked(Struct):
    """An item's last ink stays in sight until there is a newer one."""

    made_from: object = None
    ink: ItemInk | None = None
    data: bytes = b""
    problem: Problem | None = None
    stage: str = "Waiting"


class Composer:
    """Ink and plans have a process each, so that a preview never waits for a plan to give up."""

    def __init__(self, hub: Hub, folder: Folder, machine: Machine) -> None:
        self._hub, self._folder, self._machine = hub, folder, machine
        self.composition = folder.load(FILE, Composition) or Composition()
        self.inker, self.planner = Worker("dtnd.serve.studio"), Worker("dtnd.serve.studio")
        self._history: deque[Composition] = deque(maxlen=UNDO_STEPS)
        self._last_step: tuple[object, float] = None, 0.0
        self._inked: dict[str, _Inked] = {}
        self._planned: Planned | None = None
        self._pens: list[Pass] = []  # of the last plan, so that their controls stay put
        self._work: list[asyncio.Task[None]] = []  # inking and planning
        self._is_planning = False
        folder.drop_unused_uploads(self.composition)
        machine.on_change.append(self.refresh)

    @property
    def drawable(self) -> Drawable:
        """The plan of the composition as it is now, never an older one."""
        self._machine.look()
        if not self._planned:
            raise DtndError("The drawing is not planned yet. Wait for its time to show.")
        return self._planned.drawable

    def inks(self) -> dict[str, bytes]:
        inks = {one.ink.key: one.data for one in self._inked.values() if one.ink}
        planned = self._planned and self._planned.drawable
        return inks | ({planned.job.key: planned.ink} if planned else {})

    async def add_file(self, name: str, data: bytes) -> str:
        self._check_room()
        name = "".join(filter(str.isprintable, name))[-MAX_NAME_LETTERS:] or "drawing"
        return self._add(name=name, file=await in_thread(self._folder.keep_upload, data))

    @action
    async def add_text(self, text: str) -> str:
        return self._add(name=_name_of(text), text=text)

    @action
    async def add_example(self, example: Example = "rabbit") -> str:
        return self._add(name=example.replace("-", " ").capitalize(), example=example)

    @action
    async def change(self, id: str, changes: dict[str, Any]) -> None:
        if changes.keys() & {"id", "name", "file"}:
            raise DtndError("An item keeps its file. Add another instead.")
        item = changed(self._item(id), changes)
        item = item if item.text is None else replace(item, name=_name_of(item.text))
        self._edit(self._with(item), step=(id, *changes, *changes.get("shading", ())))

    @action
    async def fit(self, id: str) -> None:
        """Centre an item, as large as the sheet allows."""
        arguments = self._folder.path, self._item(id), self._machine.settings
        filling, _ = await self.inker.call("fitted", *arguments)
        self._edit(self._with(changed(self._item(id), asdict(filling))))

    @action
    async def remove(self, id: str) -> None:
        items = tuple(item for item in self.composition.items if item.id != id)
        self._edit(replace(self.composition, items=items))

    @action
    async def change_job(self, changes: dict[str, Any]) -> None:
        job = changed(self.composition.job, changes)
        self._edit(replace(self.composition, job=job), step=("job", *changes))

    @action
    async def undo(self) -> None:
        if self._history:
            self._keep(self._history[-1])
            self._history.pop()
            self._last_step = None, 0.0
            self.refresh()

    def refresh(self) -> None:
        """Give up older work, and begin on what the composition needs now."""
        self._give_up()
        items = self.composition.items
        self._inked = {item.id: self._inked.get(item.id) or _Inked() for item in items}
        self._planned, self._pens = None, self._pens if items else []
        self._hub.publish("can_undo", bool(self._history))
        self._hub.publish("composition", self.composition)
        self._show_inks()
        self._show_plan("Planning" if items else "")
        if items:
            inking = asyncio.create_task(self._ink_all())
            self._work = [inking, asyncio.create_task(self._plan(inking))]

    async def warm_up(self) -> None:
        """Load the libraries, and at the first use compile, while the owner looks for a file."""

        def show(stage: str, share: float) -> None:
            if self._work and not self._work[-1].done():  # a real plan is waiting for this
                self._show_plan(stage, share)

        self.inker.start()
        sample = Item(id="", name="", scale=0.1)
        arguments = self._folder.path, [sample], PlanOptions(), self._machine.settings
        with suppress(DtndError):
            if not self._work:
                await self.planner.call("plan", *arguments, on_step=show)

    def close(self) -> None:
        self._give_up()
        self.inker.close()
        self.planner.close()

    def _give_up(self) -> None:
        for task in self._work:
            task.cancel()
        self._work, self._is_planning = [], False

    def _check_room(self) -> None:
        if len(self.composition.items) >= MAX_ITEMS:
            raise DtndError(f"A sheet holds at most {MAX_ITEMS} things. Remove one first.")

    def _add(self, **fields: str) -> str:
        self._check_room()
        item = changed(Item(id=secrets.token_hex(4), name=""), fields)
        self._edit(replace(self.composition, items=(*self.composition.items, item)))
        return item.id

    def _item(self, id: str) -> Item:
        for item in self.composition.items:
            if item.id == id:
                return item
        raise DtndError("That is no longer on the sheet.")

    def _with(self, item: Item) -> Composition:
        items = tuple(item if old.id == item.id else old for old in self.composition.items)
        return replace(self.composition, items=items)

    def _edit(self, composition: Composition, step: object = None) -> None:
        before, (last_step, last_s), now_s = self.composition, self._last_step, time.monotonic()
        if composition == before:
            return
        self._keep(composition)
        if not (step and step == last_step and now_s < last_s + SAME_STEP_S):
            self._history.append(before)
        self._last_step = step, now_s
        self.refresh()

    def _keep(self, composition: Composition) -> None:
        self._folder.save(FILE, composition)
        self.composition = composition

    async def _plan(self, inking: asyncio.Task[None]) -> None:
        while (await asyncio.wait([inking], timeout=SLOW_INK_S))[1] and self._plan_needs_inks():
            pass
        planned = problem = None
        if not self._problem():
            await asyncio.sleep(CALM_S)
            inks = (one.ink for one in self._inked.values() if one.ink)
            options = self.composition.job.options({each for ink in inks for each in ink.colours})
            arguments = self._folder.path, self.composition.items, options, self._machine.settings
            self._is_planning = True
            try:
                planned = await self.planner.call("plan", *arguments, on_step=self._show_plan)
            except DtndError as error:
                problem = problem_of(error)
        await inking
        problem = self._problem() or problem  # an ink's own names its item
        if planned and not problem:
            self._planned, self._pens = planned, planned.drawable.job.pens
        self._show_plan(problem=problem)

    def _plan_needs_inks(self) -> bool:
        """For their colours, for a new item's place, or to tell if an old problem is gone."""
        job, items = self.composition.job, self.composition.items
        is_unplaced = any(item.scale is None or item.at is None for item in items)
        return bool(job.pen_map or job.pen_order or is_unplaced or self._problem())

    def _problem(self) -> Problem | None:
        problems = (one.problem for one in self._inked.values())
        return self._machine.problem or next(filter(None, problems), None)

    async def _ink_all(self) -> None:
        for item in reversed(self.composition.items):
            await self._ink(item)

    async def _ink(self, item: Item) -> None:
        inked, settings = self._inked[item.id], self._machine.settings

        def made_from() -> object:
            # The page shifts ink that was only moved. Shading for a time asks where it is.
            return item if item.shading.time_s else replace(item, at=None), settings

        def show(stage: str, share: float = 0.0) -> None:
            inked.stage = stage
            self._show_inks()
            if not self._is_planning:
                self._show_plan(stage, share)

        async def call(function: str) -> Any:
            return await self.inker.call(function, self._folder.path, item, settings, on_step=show)

        if inked.made_from != made_from():
            show("Reading")
            try:
                if item.scale is None or item.at is None:
                    _, first = await call("fitted")
                    self._keep(self._with(item := changed(item, asdict(first))))
                    self._hub.publish("composition", self.composition)
                (inked.ink, inked.data), inked.problem = await call("ink"), None
            except (DtndError, OSError) as error:
                inked.problem = problem_of(error).about(item.id)
            inked.made_from = made_from()
        inked.stage = ""
        self._show_inks()

    def _show_inks(self) -> None:
        inks = {
            id: {"ink": one.ink, "problem": one.problem, "stage": one.stage}
            for id, one in self._inked.items()
        }
        self._hub.publish("inks", inks)

    def _show_plan(self, stage: str = "", share: float = 0, problem: Problem | None = None) -> None:
        planned = self._planned
        facts = {
            "job": planned and planned.drawable.job,
            "shading_s": planned.shading_s if planned else 0,
            "left_out": planned.left_out if planned else [],
            "assumed": planned.assumed if planned else [],
        }
        working = {"stage": stage, "share": round(share, 2), "problem": problem}
        self._hub.publish("plan", {**facts, **working, "pens": self._pens})


def _name_of(text: str) -> str:
    return " ".join(text.split())[:MAX_NAME_LETTERS] or "Text"
