"""From a file to its plan, through the command, the Python API and the page."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dtnd
from benchmarks.inputs import KINDS
from benchmarks.page_rig import Served
from benchmarks.processes import DTND, measure
from benchmarks.table import Options, Row


def run(options: Options) -> Iterator[Row]:
    rng = np.random.default_rng(options.seed)
    with TemporaryDirectory() as name, Served(name, "--virtual") as served:
        served.until(lambda now: now["board"]["status"])
        served.act("machine/change", changes={"sheet.size": "a4"})
        for kind, (make, things, small, large) in KINDS.items():
            # The first round compiles, and loads the libraries.
            for count, size in ((small, ""), (small, "small"), (large, "large"))[
                : 3 - options.quick
            ]:
                source = make(rng, count, Path(name))
                call_s, still_s = _call_s(source)
                times_s = {
                    "command": measure(Path(name), DTND, "plan", source, "--fit", "a4").wall_s,
                    "python": call_s,
                    "page": _page_s(served, source),
                    "unchanged_progress": still_s,
                }
                for way, time_s in times_s.items() if size else ():
                    label = f"{kind}, {count:,} {things}: {way.replace('_', ' ')}"
                    yield Row(f"wait_{kind}_{size}_{way}_s", label, time_s, "s")


def _call_s(source: Path) -> tuple[float, float]:
    """The whole call, and the longest that its progress stood still."""
    changes_s, shown = [time.perf_counter()], []

    def on_step(*step: object) -> None:
        if [step] != shown:
            shown[:] = [step]
            changes_s.append(time.perf_counter())

    dtnd.plan_job(source, options=dtnd.PlanOptions(fit="a4"), progress=dtnd.Progress(on_step))
    on_step()
    return changes_s[-1] - changes_s[0], np.diff(changes_s).max()


def _page_s(served: Served, source: Path) -> float:
    """From the upload until Start can be pressed. The ink shows sooner."""
    started_s = time.perf_counter()
    item = served.upload(source.name, source.read_bytes())
    served.planned()
    time_s = time.perf_counter() - started_s
    served.act("compose/remove", id=item)
    return time_s
