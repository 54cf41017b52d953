"""Work on the plotter that outlasts a request, and the halt that overtakes it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from msgspec import Struct

from dtnd.board.plotter import Plotter
from dtnd.errors import CancelledError, DtndError
from dtnd.progress import Progress
from dtnd.serve.connection import Connection
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine
from dtnd.serve.problems import Cure, Problem, refusal_of

T = TypeVar("T")
HALT_AGAIN_S = 0.05
_CANCEL = object()


class Question(Struct, frozen=True):
    number: int  # so that a late or double answer cannot meet the next question
    text: str
    choices: tuple[str, ...]


class Shown(Struct):
    """The task as pages see it."""

    name: str
    stage: str
    share: float = 0.0
    is_running: bool = True
    told: tuple[str, ...] = ()
    question: Question | None = None
    problem: Problem | None = None
    result: object = None


class Task:
    """The side of a task that its thread uses."""

    def __init__(self, hub: Hub, shown: Shown) -> None:
        self._hub, self.shown = hub, shown
        self._loop, self._asked = asyncio.get_running_loop(), 0
        self._answers: SimpleQueue[object] = SimpleQueue()
        self.progress = Progress(self._step, self._note)

    def ask(self, text: str, choices: tuple[str, ...]) -> Any:
        """Wait until some page has answered."""
        self._asked += 1
        self._tell(question=Question(self._asked, text, choices))
        if (answer := self._answers.get()) is _CANCEL:
            raise CancelledError("Cancelled.")
        return answer

    def answer(self, number: int, answer: bool | str) -> None:
        asked = self.shown.question
        if asked and asked.number == number and answer in (asked.choices or (True, False)):
            self.show(question=None, told=())
            self._answers.put(answer)

    def cancel(self) -> None:
        self.progress.cancel()
        self.show(question=None, told=("Cancelling…",))
        self._answers.put(_CANCEL)

    def show(self, **changes: object) -> None:
        for name, value in changes.items():
            setattr(self.shown, name, value)
        self._hub.publish("task", self.shown)

    def _tell(self, **changes: object) -> None:
        self._loop.call_soon_threadsafe(lambda: self.show(**changes))

    def _step(self, stage: str, share: float) -> None:
        self._tell(stage=stage, share=round(share, 2))

    def _note(self, text: str) -> None:
        self._loop.call_soon_threadsafe(lambda: self.show(told=(*self.shown.told, text)))


class Tasks:
    """One task at a time. A page that closes leaves it running."""

    def __init__(self, hub: Hub, machine: Machine, connection: Connection) -> None:
        self._hub, self._machine, self._connection = hub, machine, connection
        self.task: Task | None = None
        self._calls: set[asyncio.Future[Any]] = set()  # that may yet set the plotter moving
        self._background: set[asyncio.Task[None]] = set()
        hub.publish("task", None)

    def refuse_if_busy(self) -> None:
        if self.task and self.task.shown.is_running:
            raise DtndError(f"The plotter is busy: {self.task.shown.stage.lower()}. Wait for it.")

    async def do(self, work: Callable[[Plotter], T], needs_settings: bool = True) -> T:
        """One call on the plotter, with the owner's settings. Pages then have its new status."""
        if needs_settings:
            self._connection.plotter.owner_settings = self._machine.owner_settings
        self._calls.add(call := asyncio.ensure_future(self._connection.call(work)))
        call.add_done_callback(self._calls.discard)
        result = await asyncio.shield(call)
        await self._connection.poll()
        return result

    def begin(
        self,
        name: str,
        stage: str,
        work: Callable[[Task], Awaitable[object]],
        insist: Cure | None = None,
    ) -> None:
        self.refuse_if_busy()
        task = self.task = Task(self._hub, Shown(name, stage))
        task.show()

        async def run() -> None:
            try:
                task.show(result=await work(task))
            except Exception as error:
                if not task.progress.cancelled:
                    task.show(problem=refusal_of(error, insist))
                task.show(told=())
            task.show(is_running=False, question=None)

        self._in_background(run())

    def cancel(self) -> None:
        if self.task and self.task.shown.is_running:
            self.task.cancel()

    async def halt(self) -> None:
        """Brake now, and again for as long as an earlier call could start a motion."""
        self.cancel()
        if earlier := set(self._calls):
            self._in_background(self._keep_halted(earlier))
        await self._connection.call(Plotter.halt)
        await self._connection.poll()

    async def _keep_halted(self, calls: set[asyncio.Future[Any]]) -> None:
        while calls:
            _, calls = await asyncio.wait(calls, timeout=HALT_AGAIN_S)
            with suppress(DtndError):
                await self._connection.call(Plotter.halt)

    def _in_background(self, work: Any) -> None:
        self._background.add(running := asyncio.create_task(work))
        running.add_done_callback(self._background.discard)
