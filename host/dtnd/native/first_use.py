"""Shortens the one wait for the compiler, and says what it is."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from dtnd.native.loader import before_compiling
from dtnd.progress import Progress


@contextmanager
def first_use(progress: Progress, rehearsal: str | None = None) -> Iterator[None]:
    """If a kernel must be compiled meanwhile, tell the caller, and give a second core work.

    `rehearsal` names a module that compiles the kernels to come when it is run.
    """
    with ExitStack() as stack:

        @cache
        def begin() -> None:
            if rehearsal and (os.cpu_count() or 1) > 1:
                from subprocess import DEVNULL, Popen

                command = [sys.executable, "-P", "-m", rehearsal]
                helper = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
                stack.callback(helper.wait)
                stack.callback(helper.kill)

        def announce() -> None:
            begin()
            progress.step("Compiling, for the first use only")

        stack.callback(before_compiling.reset, before_compiling.set(announce))
        yield
