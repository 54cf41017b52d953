"""What a whole command costs, start-up included."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from dtnd.files.disk import cache_folder

DTND = Path(sys.executable).with_name("dtnd")
# A child starts with its parent's peak memory, so a small parent must measure it.
_METER = """
import json, resource, subprocess, sys, time
start_s = time.perf_counter()
printed = subprocess.check_output(sys.argv[1:], text=True)
wall_s = time.perf_counter() - start_s
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([wall_s, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, printed]))
"""


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float
    printed: str


def measure(folder: Path, *command: object) -> Cost:
    # Everything runs from bytecode, as it does after `pip install`.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(cache_folder() / "pyc")}
    done = subprocess.run(
        [sys.executable, "-c", _METER, *map(str, command)],
        cwd=folder,
        env=os.environ | bytecode,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(*json.loads(done.stdout))
