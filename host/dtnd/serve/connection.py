"""Finding the plotter, following it, and finding it again. Pages see only what this has seen."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from dtnd.board.errors import BusyPortError, ManyBoardsError, NoBoardError, NoFirmwareError
from dtnd.board.plotter import Plotter
from dtnd.board.status import Status
from dtnd.errors import DtndError
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine
from dtnd.serve.problems import Problem, ProblemError, problem_of
from dtnd.serve.workers import in_thread
from dtnd_firmware import protocol

T = TypeVar("T")

BUSY_POLL_S = 0.25
IDLE_POLL_S = 0.5
LENT_S = 5.0  # for which a terminal may hold the port before pages are told
# Asking a board that runs something else restarts it, which would upset a flash in a terminal.
STRANGER_POLL_S = 30.0


class Connection:
    """The port is held only during a request, so commands in a terminal still reach the board."""

    def __init__(self, hub: Hub, machine: Machine, port: str | None) -> None:
        self._hub, self._machine, self.port = hub, machine, port
        self.status: Status | None = None
        self.problem: Problem | None = None
        self.on_status: list[Callable[[Status], object]] = []
        self._polling = asyncio.Lock()
        self._plotter: Plotter | None = None
        self._state = "searching"
        self._had_job, self._seen_s = False, -math.inf
        self._wake, self._has_looked = asyncio.Event(), asyncio.Event()
        self._publish()

    @property
    def plotter(self) -> Plotter:
        if not self._plotter:
            raise ProblemError(self.problem or Problem("The plotter has not been found yet."))
        return self._plotter

    async def call(self, work: Callable[[Plotter], T]) -> T:
        """Work the plotter in a thread of its own, and then let go of the port."""
        plotter = self.plotter

        def run() -> T:
            with plotter:
                return work(plotter)

        return await in_thread(run)

    def look_again(self, port: str | None = None) -> None:
        self.port, self._plotter = port or self.port, None
        self._state, self.status, self.problem = "searching", None, None
        self._publish()
        self._wake.set()

    @asynccontextmanager
    async def let_go(self) -> AsyncIterator[None]:
        """Leave the port alone meanwhile."""
        async with self._polling:
            self.look_again()
            yield

    async def follow(self) -> None:
        while True:
            await self.poll()
            wait_s = STRANGER_POLL_S if self._state == "stranger" else IDLE_POLL_S
            wait_s = BUSY_POLL_S if self.status and self.status.is_busy else wait_s
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._wake.wait()
            self._wake.clear()

    async def poll(self) -> None:
        async with self._polling:
            try:
                self._plotter = self._plotter or await in_thread(Plotter, self.port)
                status = await self.call(Plotter.status)
            except BusyPortError as error:
                if time.monotonic() > self._seen_s + LENT_S:
                    self.lose("absent", error)
            except (NoBoardError, ManyBoardsError) as error:
                self._plotter = None  # it may come back under another name
                self.lose("absent", error)
            except Exception as error:
                is_stranger = isinstance(error, NoFirmwareError) or self._seen_s < 0
                self.lose("stranger" if is_stranger else "absent", error)
            else:
                await self._take(status)
                self._has_looked.set()

    async def fresh_facts(self) -> dict[str, object] | None:
        """From the first search on. Requests cost the board nothing, however many there are."""
        await self._has_looked.wait()
        return self.facts()

    def facts(self) -> dict[str, object] | None:
        """What `dtnd status --json` prints, and what the page needs besides."""
        if not (status := self.status):
            return None
        x_mm, y_mm = self._machine.settings.position_at(*status.steps)
        return {
            **status.facts(),
            "port": self._plotter and self._plotter.link.port,
            "is_busy": status.is_busy,
            "has_job": status.has_job,
            "has_failed": status.has_failed,
            "waits_for_pen": status.waits_for_pen,
            "done_s": status.tick * status.tick_us / 1e6,
            "place_mm": (round(x_mm, 2), round(y_mm, 2)) if status.homed else None,
        }

    async def _take(self, status: Status) -> None:
        if not self.status and not self._machine.file.exists():
            with suppress(DtndError):  # then the kit's stand in
                self._machine.adopt(await self.call(Plotter.settings))
        self._state, self.status, self.problem = "connected", status, None
        self._seen_s = time.monotonic()
        self._had_job = status.has_job or status.state in (protocol.STARTING, protocol.STOPPING)
        for callback in self.on_status:
            callback(status)
        self._publish()

    def lose(self, state: str, error: Exception) -> None:
        self._state, self.status, self.problem = state, None, problem_of(error)
        self._has_looked.set()
        self._publish()

    def _publish(self) -> None:
        facts = {
            "connection": self._state,
            "problem": self.problem,
            "status": self.facts(),
            "has_job": self._had_job,  # as last seen: an unplugged board may well draw on
        }
        self._hub.publish("board", facts)
