"""Slow calls, kept off the event loop so that Stop never waits for them."""

import asyncio
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd.serve.problems import ProblemError, problem_of

T = TypeVar("T")
OnStep = Callable[[str, float], object]

GRACE_S = 1.5  # for a cancelled call to return; a new process costs about as much
COMPILING_GRACE_S = 120.0  # the next call would need the same code
STEP_INTERVAL_S = 0.1
NICENESS = 5


async def in_thread(call: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """For calls that wait on the board. No pool: it could be full, and would delay the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call(*arguments, **options))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class Worker:
    """A process that runs the functions of one module, one at a time, and keeps their caches.

    They are given by name, so that the server itself never imports NumPy. Each takes a `Progress`
    last. Cancelling the awaiting task cancels the call, and ends the process if it does not listen.
    """

    def __init__(self, module: str) -> None:
        self._module = module
        self._lock = asyncio.Lock()
        self._child: _Child | None = None

    def start(self) -> "_Child":
        if not (self._child and self._child.process.is_alive()):
            self._child = _Child(self._module)
        return self._child

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.process.kill()
            child.process.join()

    async def call(self, function: str, *arguments: object, on_step: OnStep | None = None) -> Any:
        loop = asyncio.get_running_loop()
        await self._lock.acquire()
        try:
            child = self.start()
        except BaseException:
            self._lock.release()
            raise

        is_compiling = False

        def relay(stage: str, share: float) -> None:
            nonlocal is_compiling
            is_compiling = stage.startswith("Compiling")
            if on_step and not child.cancelled.value:
                on_step(stage, share)

        def finish(_: object) -> None:
            if not exchange.cancelled():
                exchange.exception()  # nobody awaits a cancelled call
            self._lock.release()

        child.cancelled.value = False
        exchange = asyncio.ensure_future(
            in_thread(
                child.exchange,
                (function, arguments),
                lambda *step: loop.call_soon_threadsafe(relay, *step),
            )
        )
        exchange.add_done_callback(finish)
        try:
            return await asyncio.shield(exchange)
        except asyncio.CancelledError:
            if not exchange.done():
                child.cancelled.value = True
                ending = loop.call_later(COMPILING_GRACE_S if is_compiling else GRACE_S, self.close)
                exchange.add_done_callback(lambda _: ending.cancel())
            raise


class _Child:
    def __init__(self, module: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.cancelled = context.RawValue("b", False)
        self.process = context.Process(
            target=_serve, args=(module, theirs, self.cancelled), daemon=True
        )
        self.process.start()
        theirs.close()

    def exchange(self, request: object, on_step: OnStep) -> Any:
        try:
            self._pipe.send(request)
            while (reply := self._pipe.recv())[0] == "step":
                on_step(*reply[1])
        except (EOFError, OSError) as error:
            self.process.join()
            raise DtndError(
                "The work ended unexpectedly, perhaps for want of memory. Simplify the drawing."
            ) from error
        if reply[0] == "problem":
            raise ProblemError(reply[1])
        return reply[1]


def _serve(module: str, pipe: Connection, cancelled: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us
    functions = import_module(module)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    with suppress(EOFError, OSError):  # the server is gone
        while True:
            name, arguments = pipe.recv()
            try:
                reply = "result", getattr(functions, name)(*arguments, _progress(pipe, cancelled))
            except Exception as error:
                reply = "problem", problem_of(error)
            pipe.send(reply)


def _progress(pipe: Connection, cancelled: Any) -> Progress:
    told_stage, told_at = "", 0.0

    def on_step(stage: str, share: float) -> None:
        nonlocal told_stage, told_at
        if cancelled.value:
            progress.cancel()
        elif stage != told_stage or time.monotonic() > told_at + STEP_INTERVAL_S:
            told_stage, told_at = stage, time.monotonic()
            pipe.send(("step", (stage, share)))

    return (progress := Progress(on_step))
