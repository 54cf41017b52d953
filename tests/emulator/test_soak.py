"""Minutes of drawing on the emulated Pico, across the moment when its tick counters wrap."""

import numpy as np
import pytest

from dtnd.drawing.model import Drawing
from dtnd.planning.plan import plan
from dtnd.settings import Settings
from dtnd.simulation.simulate import trace
from dtnd_firmware import outcomes
from support.rig import Rig, worst_lateness_us

WRAP_US = 2**30 * 1000  # of ticks_ms, and so of ticks_us too
# The firmware as it is, but it tells its clock and its heap at each tenth of the drawing.
WATCHING_MAIN = b"""
import gc, time
from array import array
from dtnd_firmware import job, wake
seen = array("i", bytes(80))
stock = job.Job._must_stop_to_save
def watching(self):
    tenth = 10 * self._sampler.tick() // (self._header["ticks"] + 1)
    if not seen[2 * tenth] and self._unsaved is None:
        gc.collect()
        seen[2 * tenth], seen[2 * tenth + 1] = gc.mem_alloc(), time.ticks_ms()
    return stock(self)
job.Job._must_stop_to_save = watching
wake.run()
print("seen", *seen, "end")
"""


@pytest.mark.parametrize(
    ("strokes", "least_s"), [(3, 3), pytest.param(290, 300, marks=pytest.mark.long)]
)
def test_no_underrun_heap_growth_or_net_step(micropython_uf2, strokes, least_s):
    random, kit = np.random.default_rng(5), Settings()
    reach_mm = 2 * strokes**0.5
    walks = random.normal(0, 2, (strokes, 8, 2)).cumsum(axis=1)
    path = plan(Drawing.from_strokes(walks + random.uniform(-reach_mm, reach_mm, (strokes, 1, 2))))
    assert path.duration_s > least_s
    rig = Rig(micropython_uf2, path.data, files={"main.py": WATCHING_MAIN}, boot_ms=0)
    rig.mcu.timer._epoch_nanos = (path.duration_s * 0.5e6 - WRAP_US) * 1000
    rig.run(600)
    status = rig.tap().wait_for_rest(every_ms=1000)
    assert (status["outcome"], status["underruns"]) == (outcomes.FINISHED, "0")
    drawn = rig.recording()
    assert (drawn.left.net, drawn.right.net) == (0, 0)
    assert worst_lateness_us(drawn, trace(path, kit), kit) < 20

    rig.write(b"\r\x03")
    rig.read_until(b"seen")
    heap_bytes, clock_ms = np.array(rig.read_until(b"end").split()[:-1], int).reshape(10, 2).T
    assert np.count_nonzero(np.diff(clock_ms) < 0) == 1
    assert heap_bytes[5:].max() <= heap_bytes[:5].max() + 256
