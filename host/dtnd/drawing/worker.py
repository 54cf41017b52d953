"""Runs a reader in a process of its own, which has a limit of memory and of time.

A library cannot be stopped halfway through unpacking a bomb, and PDFium may crash on a damaged
file or in a second thread. Here that costs only an error.
"""

import gc
import os
import pickle
import random
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from dtnd.errors import DtndError
from dtnd.files import limits

_BUSY_COMPUTER = 10  # how much longer than its share of the processor a reader may wait


def run_in_worker(module: str, data: bytes, *options: object) -> Any:
    """The result of `paint(data, *options)` in that module."""
    seconds = round(limits.READER_SECONDS + limits.READER_SECONDS_PER_MB * len(data) / 1e6)
    paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    try:
        answer = subprocess.run(
            [sys.executable, "-P", "-m", __name__, module, str(seconds)],
            input=pickle.dumps((data, *options)),
            capture_output=True,
            env=os.environ | paths,
            timeout=_BUSY_COMPUTER * seconds,
            check=True,
        ).stdout
    except subprocess.SubprocessError as error:
        raise DtndError(
            f"it is damaged, or over the limit of {limits.READER_BYTES / 1e6:g} MB of memory or "
            f"{seconds} s for reading it. Simplify the drawing, or export it again."
        ) from error
    result = pickle.loads(answer)
    if isinstance(result, DtndError):
        raise result
    return result


def _work(module: str, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        caps = {"CPU": seconds, "AS": limits.READER_BYTES, "CORE": 0}
        for name, cap in caps.items():
            with suppress(ValueError, OSError):  # it is lower already, or macOS has no such limit
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (cap, cap))
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the libraries print
    random.seed(0)  # ezdxf shifts each hatch by a random hair
    gc.set_threshold(100_000)  # nearly every object lives to the end
    try:
        result = import_module(module).paint(*pickle.load(sys.stdin.buffer))
    except DtndError as error:
        result = error
    except MemoryError:
        raise
    except Exception as error:  # not a limit, so it must not be reported as one
        result = DtndError(f"reading it failed with {error!r:.200}. Export it again, or as SVG.")
    with answer:
        pickle.dump(result, answer)


if __name__ == "__main__":
    _work(sys.argv[1], int(sys.argv[2]))
