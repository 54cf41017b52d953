"""Slow calls in a process of their own."""

import asyncio
import os

import pytest

from dtnd.errors import DtndError
from dtnd.serve import workers
from dtnd.serve.workers import Worker

SLOW_CALLS = """
import os, time
def pid(progress): return os.getpid()
def die(progress): os._exit(1)
def deaf(progress):
    progress.step("Working")
    time.sleep(600)
def endless(progress):
    while True:
        progress.step("Working")
        time.sleep(0.01)
"""


def test_a_worker_gives_up_cancelled_work_and_outlives_a_crash(tmp_path, monkeypatch):
    (tmp_path / "slow_calls.py").write_text(SLOW_CALLS)
    monkeypatch.syspath_prepend(tmp_path)

    async def pid_after_cancelling(function, grace_s):
        monkeypatch.setattr(workers, "GRACE_S", grace_s)
        begun = asyncio.Event()
        call = asyncio.create_task(worker.call(function, on_step=lambda *_: begun.set()))
        await begun.wait()
        call.cancel()
        return await worker.call("pid")

    async def scenario():
        first = await worker.call("pid")
        assert first != os.getpid()
        assert await pid_after_cancelling("endless", 60) == first
        assert await pid_after_cancelling("deaf", 0.1) != first
        with pytest.raises(DtndError, match="ended unexpectedly"):
            await worker.call("die")
        assert await worker.call("pid")

    worker = Worker("slow_calls")
    try:
        asyncio.run(asyncio.wait_for(scenario(), 120))
    finally:
        worker.close()
