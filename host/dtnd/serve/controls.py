"""What the Draw and Set up screens ask of the plotter."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from dtnd.board.amount import Amount
from dtnd.board.plotter import Plotter
from dtnd.errors import DtndError
from dtnd.serve.actions import action
from dtnd.serve.composer import Composer
from dtnd.serve.connection import Connection
from dtnd.serve.jogging import Jog
from dtnd.serve.last_job import LastJob
from dtnd.serve.machine import Machine, flattened
from dtnd.serve.problems import Cure, insisting
from dtnd.serve.results import Drawable
from dtnd.serve.tasks import Task, Tasks
from dtnd.serve.workers import Worker

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile

Pulse = Annotated[int, Meta(ge=500, le=2500)]
Height = Literal["up", "down"]


class Controls:
    def __init__(
        self,
        machine: Machine,
        connection: Connection,
        tasks: Tasks,
        composer: Composer,
        last_job: LastJob,
        desk: Worker,
    ) -> None:
        self._machine, self._connection, self._tasks = machine, connection, tasks
        self._composer, self._last_job, self._desk = composer, last_job, desk
        self.report_files: dict[str, bytes] = {}

    @action
    async def halt(self) -> dict[str, object] | None:
        """Stop and Pause. It loses nothing."""
        await self._tasks.halt()
        return self._connection.facts()

    @action
    async def stop(self) -> None:
        """Give the drawing up. A broken settings file must not stand in the way."""
        await self._tasks.do(lambda plotter: plotter.stop(wait=False), needs_settings=False)

    @action
    async def resume(self) -> None:
        self._tasks.refuse_if_busy()
        await self._tasks.do(Plotter.resume, needs_settings=False)

    @action
    async def start(
        self,
        crc: int,
        from_s: Annotated[float, Meta(ge=0)] | None = None,
        force: bool = False,
    ) -> None:
        """Draw the path file that the page shows. Another page may have changed the plan since."""
        last = self._last_job.drawable
        drawable = last if last and last.job.parts == [crc] else self._planned(crc)
        self.draw(drawable, crc, from_s, force, insisting("board/start", crc=crc, from_s=from_s))

    def draw(
        self,
        drawable: Drawable,
        crc: int,
        from_s: float | None,
        force: bool,
        insist: Cure,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        data = drawable.paths[drawable.job.parts.index(crc)]
        at = None if from_s is None else Amount(seconds=from_s)

        async def work(task: Task) -> None:
            is_whole = len(drawable.paths) == 1
            part = drawable if is_whole else await self._desk.call("drawable", data)
            self._last_job.expect(part)
            await self._tasks.do(lambda it: it.start(_path(data), force, task.progress, at))
            then()

        self._tasks.begin("start", "Sending the drawing", work, insist)

    @action
    async def outline(self, crc: int) -> None:
        drawable = self._planned(crc)
        data = drawable.paths[drawable.job.parts.index(crc)]
        await self._do(lambda plotter: plotter.outline(_path(data), wait=False))

    @action
    async def report(self) -> list[str]:
        log = await self._connection.call(Plotter.pull)
        last = self._last_job.drawable
        lines, picture = await self._desk.call("report", log, last and last.paths[0])
        self.report_files = {"report.png": picture, "draw.log": log}
        return list(lines)

    @action
    async def jog(self, jog: Jog, mm: Annotated[float, Meta(gt=0, le=100)]) -> None:
        await self._do(lambda plotter: jog.make(plotter, mm))

    @action
    async def go_home(self) -> None:
        def work(plotter: Plotter) -> None:
            status = plotter.status()
            settings = plotter.settings() if status.has_job else plotter.sync_settings()
            x_mm, y_mm = settings.position_at(*status.steps)
            plotter.jog((-x_mm, -y_mm), wait=False)

        await self._do(work)

    @action
    async def home(self, force: bool = False) -> None:
        await self._do(lambda plotter: plotter.home(force))

    @action
    async def find_home(self, learn: bool = False) -> None:
        search = Plotter.learn_switches if learn else Plotter.find_home

        async def work(_: Task) -> None:
            await self._tasks.do(search)

        self._tasks.begin("find_home", "Finding the switches", work)

    @action
    async def pen(self, height: Height | Pulse) -> None:
        await self._do(lambda plotter: plotter.pen(height))

    @action
    async def keep_pen(self, height: Height, pulse_us: Pulse) -> None:
        await self._do(lambda it: it.set_pen_height(height, pulse_us, self._machine.file))
        self._machine.look()

    @action
    async def check(self, parts: tuple[Literal["button", "motors", "speed"], ...]) -> None:
        """The pen has its sliders instead."""

        def walk(plotter: Plotter, task: Task) -> dict[str, object]:
            checkup = plotter.check(parts or ("button", "motors", "speed"))
            with closing(checkup.questions()) as questions:
                for question in questions:
                    task.progress.step("Checking the wiring")
                    plotter.link.release()
                    if question.kind == "notice":
                        task.progress.note(question.text)
                    else:
                        question.answer = task.ask(question.text, question.choices)
            return {"faults": checkup.faults, "changes": flattened(checkup.changes)}

        async def work(task: Task) -> object:
            return await self._tasks.do(lambda plotter: walk(plotter, task))

        self._tasks.begin("check", "Checking the wiring", work)

    @action
    async def keep_findings(self, changes: dict[str, Any]) -> None:
        """The board gets them at once, since its button may start the next drawing."""
        await self._machine.change(changes)
        await self._do(Plotter.sync_settings)

    @action
    async def answer(self, number: int, answer: bool | str) -> None:
        if self._tasks.task:
            self._tasks.task.answer(number, answer)

    @action
    async def cancel(self) -> None:
        """Unlike `halt`, this lets a check take the gondola back to where it began."""
        self._tasks.cancel()

    @action
    async def look(self, port: str | None = None) -> None:
        """Search again, or choose among the boards that were found."""
        problem = self._connection.problem
        if port and not (problem and {"port": port} in [cure.arguments for cure in problem.cures]):
            raise DtndError("No board was found at that port.")
        self._tasks.refuse_if_busy()
        self._connection.look_again(port)

    def _planned(self, crc: int) -> Drawable:
        drawable = self._composer.drawable
        if crc not in drawable.job.parts:
            raise DtndError("The drawing has just changed. Look at it again before you start.")
        return drawable

    async def _do(self, work: Callable[[Plotter], object]) -> None:
        self._tasks.refuse_if_busy()
        await self._tasks.do(work)


def _path(data: bytes) -> "PathFile":
    from dtnd.pathfile import PathFile

    return PathFile(data)
