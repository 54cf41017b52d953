"""A jog that lasts while a button is held. The board itself brakes if the renewals stop."""

import asyncio
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from dtnd.board.plotter import Plotter
from dtnd.errors import DtndError
from dtnd.serve.connection import Connection
from dtnd.serve.hub import Hub
from dtnd.serve.problems import problem_of
from dtnd.serve.tasks import Tasks
from dtnd_firmware import protocol

_Sign = Annotated[int, Meta(ge=-1, le=1)]


class Jog(Struct, frozen=True, forbid_unknown_fields=True):
    """A direction along the wall, or for the cords."""

    wall: tuple[_Sign, _Sign] = (0, 0)
    cords: tuple[_Sign, _Sign] = (0, 0)
    anywhere: bool = False
    press: float = 0.0  # the same for all renewals of one press

    def __post_init__(self) -> None:
        if any(self.wall) == any(self.cords):
            raise ValueError("give a direction for either the wall or the cords")

    def make(self, plotter: Plotter, mm: float = 1.0, held: bool = False) -> None:
        wall_mm, cords_mm = ((one * mm, other * mm) for one, other in (self.wall, self.cords))
        plotter.jog(wall_mm, cords_mm, anywhere=self.anywhere, held=held, wait=False)


class HeldJogs:
    """Those of one page. Only its newest message counts, so a release never waits in a queue."""

    def __init__(self, hub: Hub, connection: Connection, tasks: Tasks) -> None:
        self._hub, self._connection, self._tasks = hub, connection, tasks
        self._wanted: Jog | None = None
        self._is_closed = False
        self._changed = asyncio.Event()
        self._driver = asyncio.create_task(self._drive())

    def want(self, jog: Jog | None) -> None:
        self._wanted = jog
        self._changed.set()

    async def close(self) -> None:
        self._is_closed = True
        self.want(None)
        await asyncio.shield(self._driver)

    async def _drive(self) -> None:
        held: Jog | None = None
        is_moving = False
        while not self._is_closed or held:
            await self._changed.wait()
            self._changed.clear()
            before, held = held, self._wanted
            if is_moving and held != before:
                is_moving = False
                with suppress(DtndError):
                    await self._connection.call(_end_move)
            try:
                if held and held != before:
                    await self._begin(held)
                    is_moving = True
                elif is_moving:  # a press that Stop has ended stays ended
                    is_moving = (await self._connection.call(Plotter.hold)).is_busy
            except DtndError as error:
                is_moving = False
                self._hub.publish("jog_problem", problem_of(error))

    async def _begin(self, jog: Jog) -> None:
        self._hub.publish("jog_problem", None)
        self._tasks.refuse_if_busy()
        await self._tasks.do(lambda plotter: jog.make(plotter, held=True))


def _end_move(plotter: Plotter) -> None:
    """A drawing that somebody has started since must go on."""
    if plotter.status().state == protocol.MOVING:
        plotter.pause()
