"""How inking and planning share the time."""

import asyncio

import pytest

from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd.serve import composer, studio
from dtnd.serve.composition import Folder
from dtnd.serve.hub import Hub
from dtnd.serve.machine import Machine


class Studio:
    """Stands for both processes, and holds the ink back until it is told."""

    def __init__(self, ink_error=None):
        self.may_ink, self.planned, self.ink_error = asyncio.Event(), asyncio.Event(), ink_error

    async def call(self, function, *arguments, on_step=None):
        if function == "ink":
            await self.may_ink.wait()
            if self.ink_error:
                raise self.ink_error
        result = getattr(studio, function)(*arguments, Progress())
        if function == "plan":
            self.planned.set()
        return result


@pytest.mark.parametrize("ink_error", [None, DtndError("No ink.")])
def test_the_plan_is_made_beside_slow_ink_but_shown_only_after_it(tmp_path, monkeypatch, ink_error):
    monkeypatch.setattr(composer, "SLOW_INK_S", 0.01)

    async def compose():
        hub, work = Hub(), Studio(ink_error)
        made = composer.Composer(hub, Folder(tmp_path), Machine(hub, tmp_path / "plotter.toml"))
        made.inker = made.planner = work
        await made.add_text("Hi")
        await asyncio.wait_for(work.planned.wait(), 120)
        with pytest.raises(DtndError, match="not planned yet"):
            _ = made.drawable
        work.may_ink.set()
        async for message in hub.changes():
            if '"job":{"key"' in message or "No ink." in message.partition('"plan"')[2]:
                return made.inks()

    assert len(asyncio.run(compose())) == (0 if ink_error else 2)


def test_a_choice_of_pens_waits_for_the_slow_inks_colours(tmp_path, monkeypatch):
    monkeypatch.setattr(composer, "SLOW_INK_S", 0.01)
    monkeypatch.setattr(composer, "CALM_S", 0)

    async def compose():
        hub, work = Hub(), Studio()
        made = composer.Composer(hub, Folder(tmp_path), Machine(hub, tmp_path / "plotter.toml"))
        made.inker = made.planner = work
        await made.change_job({"pen_map": {"#000000": "#ff0000"}})
        await made.add_text("Hi")
        asyncio.get_running_loop().call_later(0.3, work.may_ink.set)
        async for message in hub.changes():
            if '"job":{"key"' in message:
                return [pen.colour for pen in made.drawable.job.pens]

    assert asyncio.run(compose()) == ["#ff0000"]
