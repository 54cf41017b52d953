"""Three hours through the whole firmware in CPython: button, loop, rings, littlefs and log."""

import numpy as np
import pytest

from dtnd.drawing.model import Drawing
from dtnd.planning.plan import plan
from dtnd_firmware import outcomes, protocol
from support.bench import Bench


def test_three_hours_across_a_wrap_of_the_clock():
    strokes = np.random.default_rng(3).uniform(-140, 140, (70, 30, 2))
    path = plan(Drawing.from_strokes(strokes))
    assert path.duration_s > 3 * 3600
    bench = Bench(path.data, blocks=352, now_us=(2**30 - 5_000_000) * 1000, erase_ms=400)
    bench.poll_ms = 50
    bench.skip_playing()
    started_us = bench.now_us
    status = bench.press(0.2).run(idle_s=0.5).ask()
    assert [status[key] for key in ("outcome", "underruns", "left_steps", "right_steps")] == [
        outcomes.FINISHED, "0", "0", "0",
    ]  # fmt: skip
    assert (bench.now_us - started_us) / 1e6 == pytest.approx(path.duration_s, abs=10)
    log = bench.log()
    assert log.time_s[-1] == pytest.approx(path.duration_s)
    assert log.tracking_error_mm.max() < 0.005
    assert len(bench.read(protocol.LOG_FILE)) < 280_000
    erases = np.bincount(bench.flash.erases)
    print(f"{path.duration_s:.0f} s: {erases.sum()} erases, at most {erases.max()} of one block")
    assert erases.sum() < 800
    assert erases.max() < 60
