"""Power cuts on the emulated Pico: in strokes, travel, checkpoints, log writes and uploads."""

import numpy as np
import pytest

from dtnd.emulator.decode import decode
from dtnd.hardware.littlefs_image import read_filesystem
from dtnd.simulation.emulated import ask
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.measure import furthest_mm, ink
from support.rig import MPREMOTE, Rig

# Resting costs the emulator little, so the first checkpoint at 20 s is reached by waiting.
SIDES = [(4, 0), (0, 3), (-4, 0), (0, -3)]
WORDS = [
    *raw.line(1, 1, 100),
    raw.PEN_DOWN,
    *[raw.COAST | 3900] * 5,
    *(word for x, y in SIDES * 3 for word in raw.line(x, y, 250)),
    raw.PEN_UP,
    raw.COAST | 150,
    *raw.line(-1, -1, 600),
]
PATH = raw.path_file(WORDS)


@pytest.fixture(scope="module")
def unbroken(micropython_uf2):
    """One whole drawing, and its flash at seeded moments and after each flash operation."""
    rig = Rig(micropython_uf2, PATH).tap()
    rig.cuts, seen = [], 0
    moments_us = sorted(rig.now_us + np.random.default_rng(7).uniform(19.5e6, 24.6e6, 8))
    rig.run(19_000)
    while rig.now_us < 26.5e6:
        rig.run(2)
        if len(rig.flash_ops) > seen or (moments_us and rig.now_us > moments_us[0]):
            timed = bool(moments_us and rig.now_us > moments_us[0] and moments_us.pop(0))
            rig.cuts.append((timed, rig.now_us, rig.filesystem()))
            seen = len(rig.flash_ops)
    assert ask(rig)["outcome"] == outcomes.FINISHED
    return rig


def chosen(cuts, number):
    """Cuts 0 to 7 fall in the drawing, and the others in flash writes, the last ones included."""
    timed, writing = ([cut[1:] for cut in cuts if cut[0] == kind] for kind in (True, False))
    return timed[number] if number < 8 else writing[-1 - (number - 8) ** 2 * len(writing) // 81]


def some_in_every_run(count, always):
    return [n if n in always else pytest.param(n, marks=pytest.mark.long) for n in range(count)]


@pytest.mark.parametrize("number", some_in_every_run(17, always=(6, 9, 11)))
def test_a_cut_drawing_is_finished_by_homing_and_a_press(micropython_uf2, unbroken, number):
    cut_us, filesystem = chosen(unbroken.cuts, number)
    rig = Rig(micropython_uf2, filesystem=filesystem)
    whole, status = unbroken.recording(), ask(rig)
    assert rig.read_file(protocol.CONFIG_FILE) == unbroken.read_file(protocol.CONFIG_FILE)
    assert rig.log().outcome in (outcomes.POWER_CUT, outcomes.FINISHED)
    assert len(rig.recording().time_us) == 1
    if status["outcome"] == outcomes.FINISHED:
        assert cut_us > whole.time_us[-1]
        return
    assert status["state"] == protocol.INTERRUPTED
    assert 0 < (cut_us - whole.time_us[1]) / 1000 - int(status["tick"]) < 30_000
    rig.tap().tap().tap().run(800)
    assert (ask(rig)["state"], len(rig.recording().time_us)) == (protocol.PAUSED, 1)
    assert rig.tap().wait_for_rest(every_ms=1000)["outcome"] == outcomes.FINISHED
    before = decode([edge for edge in unbroken.edges if edge.time_us < cut_us], rig.settings)
    after = rig.recording()
    assert furthest_mm(ink(whole), np.vstack((ink(before), ink(after)))) < 0.035
    assert furthest_mm(ink(after), ink(whole)) < 0.035
    assert (after.left.net, after.right.net) == (0, 0)


@pytest.mark.parametrize("number", some_in_every_run(4, always=(1,)))
def test_a_cut_upload_never_draws_half_a_file(micropython_uf2, tmp_path, number):
    old = raw.path_file(raw.triangle(1))
    (tmp_path / "new.path").write_bytes(raw.path_file([*[raw.LAYER] * 700, *raw.triangle(2)]))
    rig = Rig(micropython_uf2, old)
    rig.cut_power_at_flash_op(1 + 2 * number)
    assert rig.host(*MPREMOTE, "cp", tmp_path / "new.path", ":draw.path").returncode != 0
    assert read_filesystem(rig.filesystem())[protocol.PATH_FILE] == old
    again = Rig(micropython_uf2, filesystem=rig.filesystem()).tap()
    assert again.wait_for_rest()["outcome"] == outcomes.FINISHED
    assert np.ptp(ink(again.recording()), axis=0) == pytest.approx([1, 1], abs=0.08)


def test_a_job_paused_before_the_cut_needs_no_homing(micropython_uf2):
    first = Rig(micropython_uf2, raw.path_file(raw.triangle(8, 500))).tap()
    first.run(300)
    assert first.tap().wait_for_rest()["state"] == protocol.PAUSED
    paused = first.recording()
    second = Rig(micropython_uf2, filesystem=first.filesystem())
    assert second.tap().wait_for_rest()["outcome"] == outcomes.FINISHED
    rest = second.recording()
    assert (rest.left.net, rest.right.net) == (-paused.left.net, -paused.right.net) != (0, 0)
