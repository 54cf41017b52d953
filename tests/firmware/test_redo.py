"""Drawing part of a path again. The firmware is in CPython."""

import io
from array import array

import numpy as np
import pytest

from dtnd.drawing.examples import rabbit
from dtnd.planning.plan import PlanOptions, plan
from dtnd.simulation.simulate import trace
from dtnd_firmware import outcomes, protocol
from dtnd_firmware.path_header import read_header
from dtnd_firmware.sampler import SAVED_SLOTS, Sampler
from support import raw_paths as raw
from support.bench import Bench
from support.checked import checked, kernels
from support.measure import furthest_mm, ink

TWO_PENS = [*raw.triangle(30, 1700), raw.LAYER | 1, raw.PAUSE, *raw.triangle(-30, 1700)]
CHANGE_TICK = raw.count_ticks(TWO_PENS) // 2


@pytest.fixture(scope="module")
def path():
    return plan(rabbit(), options=PlanOptions(fit=(40, 40)))


def first_tick(bench, request):
    """Where a request takes the drawing up."""
    bench.ask(request)
    return [event.tick for event in bench.log().events if event.outcome == outcomes.RESUMED][-1]


def test_skipping_leaves_the_sampler_as_filling_does_within_32_bits(path):
    fast = [raw.PEN_DOWN | 9, *raw.line(0, 60, 1000, 70), raw.PEN_UP, *raw.line(-60, 0, 1000, 300)]
    random = np.random.default_rng(0)
    for data in (path.data, raw.path_file(fast, velocity_shift=12)):
        header = read_header(io.BytesIO(data))
        filler, skipper = (Sampler(io.BytesIO(data), header) for _ in range(2))
        with kernels(checked):
            for ticks in random.integers(1, 200, 20).tolist():
                filler.fill(*[array("i", bytes(800))] * 3, ticks)
                skipper.skip(ticks)
                assert filler.state[:SAVED_SLOTS] == skipper.state[:SAVED_SLOTS]
                if filler.status():
                    break


@pytest.mark.parametrize("share", [0.013, 0.4, 0.77, 0.999])
def test_drawing_from_a_share_takes_the_steps_of_the_whole_drawing_from_there(path, share):
    whole, bench, blocks = trace(path, Bench().settings), Bench(path.data), []
    bench.app.plotter.observer = lambda block, count: blocks.append(block.left_steps[:count])
    tick = first_tick(bench, f"draw 0 {round(share * 1e6)}")
    assert tick == int(share * (len(whole.t_s) - 1))
    assert np.abs(np.concatenate(blocks) - whole.left_steps[tick + 1 :]).max() <= 1
    log = bench.log()
    assert (log.outcome, log.limited_ticks.sum(), bench.true_steps) == (
        outcomes.FINISHED,
        0,
        (0, 0),
    )
    assert log.tracking_error_mm.max() < 0.005
    wanted = np.column_stack((whole.x_mm, whole.y_mm))[tick:][whole.pen[tick:]]
    drawn = ink(bench.recording())
    assert len(drawn) == len(wanted) == 0 or furthest_mm(drawn, wanted) < 0.06
    assert len(drawn) == 0 or furthest_mm(wanted, drawn) < 0.06


def test_resume_goes_back_by_a_time_or_a_share_but_not_before_the_start(path):
    for amount, ticks in (
        ("1500", 1500),
        ("0 100000", path.header["ticks"] // 10),
        ("99999", None),
    ):
        bench = Bench(path.data).press().press(after_s=3).run()
        paused = int(bench.ask()["tick"])
        assert first_tick(bench, f"resume {amount}") == paused - (ticks or paused)


def test_a_finished_drawing_can_be_gone_over_until_another_replaces_it(path):
    bench = Bench(path.data).press().run().reboot()
    assert bench.ask("resume")["result"] == protocol.NO_JOB
    assert first_tick(bench, "resume 2000") == path.header["ticks"] - 2000
    assert first_tick(bench, "resume 0 1") == path.header["ticks"] - 1
    bench.replace(path=raw.path_file(raw.triangle()))
    assert bench.ask("resume 2000")["result"] == protocol.NO_JOB


def test_going_back_never_draws_one_pens_lines_with_another():
    bench = Bench(raw.path_file(TWO_PENS)).press().run()
    assert (first_tick(bench, "resume 1000"), bench.ask()["outcome"]) == (
        CHANGE_TICK - 1000,
        outcomes.PEN_CHANGE,
    )
    bench.press().press(after_s=2).run()
    assert first_tick(bench, "resume 60000") == CHANGE_TICK
    assert first_tick(bench, "resume 60000") == CHANGE_TICK


def test_progress_never_runs_backwards():
    bench = Bench(raw.path_file(TWO_PENS)).press().press(after_s=2.5)
    bench.request("move -900 900 100", 4).request("resume", 7.5).request("resume", 14)
    for after_s in np.arange(0.2, 21, 0.05):
        bench.request("status", after_s + 0.02)
    ticks = [int(reply["tick"]) for reply in bench.run().replies if reply["ticks"] != "0"]
    assert ticks == sorted(ticks)
    assert ticks[-1] > 0.97 * raw.count_ticks(TWO_PENS)
