"""Power cuts at seeded moments, on real littlefs with torn writes. The firmware is in CPython."""

import numpy as np
import pytest

from dtnd_firmware import job as job_module
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.bench import Bench
from support.measure import furthest_mm, ink

ONE_STROKE = raw.stroke(
    *(raw.line(x, y, 3000) for _ in range(4) for x, y in ((50, 0), (0, 2), (-50, 0), (0, 2))),
    raw.line(0, -16, 1000),
)
STROKES = [word for i in range(8) for word in (*raw.triangle(20, 1200), *raw.line(20, i, 1500))]
STROKES += raw.line(-160, -28, 9000)
JOBS = {
    "one long stroke": (ONE_STROKE, True),
    "strokes and travel": (STROKES, True),
    "flash only at rest": (STROKES, False),
}
CUTS_A_JOB = 64


def torn_image(flash, address, torn):
    image = bytearray(flash.buffer)
    image[address : address + len(torn)] = torn
    return bytes(image)


def cut_images(words, rides_flash_writes, seed):
    """Draw once, and keep the flash as each cut would leave it: half of them inside a write."""
    bench = Bench(raw.path_file(words), blocks=48, rides_flash_writes=rides_flash_writes)
    random = np.random.default_rng(seed)
    timed, in_writes, chunks = [], [], []

    def moment(image):
        return bench.now_us, image

    for cut_s in random.uniform(0, raw.count_ticks(words) / 1000, CUTS_A_JOB // 2):
        bench.after(cut_s, lambda: timed.append(moment(bytes(bench.flash.buffer))))
    bench.flash.on_write = lambda *write: in_writes.append(moment(torn_image(bench.flash, *write)))
    bench.app.plotter.observer = lambda block, count: chunks.append(block.left_steps[:count])
    bench.press().run()
    # Log pages are most of the writes. The first and the last are the checkpoint's.
    chosen = [0, 1, -3, -2, -1, *random.choice(len(in_writes), CUTS_A_JOB // 2 - 5, replace=False)]
    return bench, np.concatenate(chunks), timed + [in_writes[i] for i in chosen]


@pytest.mark.parametrize("job", JOBS)
def test_every_cut_boots_and_resumes_with_no_gap_and_little_redrawn(job):
    words, rides_flash_writes = JOBS[job]
    whole, left_steps, cuts = cut_images(words, rides_flash_writes, seed=len(job))
    reference, resumed_from = whole.recording(), set()
    assert len(cuts) == CUTS_A_JOB
    for number, (cut_us, image) in enumerate(cuts):
        bench = Bench(image=image, rides_flash_writes=rides_flash_writes)
        status = bench.ask()
        assert bench.edges == []
        assert bench.read(protocol.CONFIG_FILE) == whole.read(protocol.CONFIG_FILE)
        moved = cut_us > reference.left.time_us[0]
        if moved:
            assert bench.log().outcome in (outcomes.POWER_CUT, outcomes.FINISHED)
        if status["outcome"] == outcomes.FINISHED:
            assert cut_us > reference.time_us[-1]
            continue
        assert status["state"] == protocol.INTERRUPTED or not moved

        # By the pins: the steps before the bookmark were all taken, and not long ago.
        tick = int(status["tick"])
        steps_before = np.abs(np.diff(left_steps[:tick], prepend=0)).sum()
        bookmark_us = reference.left.time_us[max(0, steps_before - 1)]
        assert not moved or 0 <= cut_us - bookmark_us <= 30e6
        resumed_from.add(tick)

        chunks = []
        bench.app.plotter.observer = lambda block, count, chunks=chunks: chunks.append(
            block.left_steps[:count]
        )
        at_the_pins = number % 16 == 0
        if not at_the_pins:
            bench.skip_playing()
        if status["state"] == protocol.INTERRUPTED:
            bench.press_thrice().run(idle_s=1)
        assert bench.press().run().ask()["outcome"] == outcomes.FINISHED
        assert np.array_equal(np.concatenate(chunks), left_steps[tick:])
        log = bench.log()
        assert log.time_s[-1] == pytest.approx(len(left_steps) / 1000)
        assert np.diff(log.time_s).max() < 2.5 * log.window_ticks / 1000
        if at_the_pins:
            after = bench.recording()
            before = reference.points_mm[reference.pen_down & (reference.time_us < cut_us)]
            assert furthest_mm(ink(reference), np.vstack((before, ink(after)))) < 0.035
            assert furthest_mm(ink(after), ink(reference)) < 0.035
            assert (after.left.net, after.right.net) == (0, 0)
    assert len(resumed_from) >= 3


def test_a_checkpoint_names_only_a_place_that_the_pins_have_passed(monkeypatch):
    """Frequent checkpoints and a quick flash leave the log no time to delay them."""
    monkeypatch.setattr(job_module, "_CHECKPOINT_US", 500_000)
    words = raw.stroke(raw.line(0, -150, 8000)) + raw.line(0, 150, 8000)
    bench, images = Bench(raw.path_file(words), blocks=32, erase_ms=0), []
    for cut_s in np.arange(2, 8, 0.1):
        bench.after(cut_s, lambda: images.append((bench.now_us, bytes(bench.flash.buffer))))
    left = bench.press().run().recording().left
    saved = np.array([int(Bench(image=image).ask()["left_steps"]) for _, image in images])
    assert (saved <= left.count_at([cut_us for cut_us, _ in images])).all()
    assert len(set(saved)) >= 3


@pytest.mark.parametrize("name", [protocol.PATH_FILE, "scratch"])
def test_a_cut_upload_leaves_the_old_drawing_or_the_new(name):
    """Stock mpremote writes in place. `dtnd upload` writes beside it, then renames."""
    old = raw.path_file(raw.triangle(2))
    new = raw.path_file([*[raw.LAYER] * 3000, *raw.triangle(4)])
    bench, images = Bench(old, blocks=32), []
    bench.flash.on_write = lambda *write: images.append(torn_image(bench.flash, *write))
    bench.store(name, new)
    bench.rename(name, protocol.PATH_FILE)
    sizes = set()
    for image in (*images, bytes(bench.flash.buffer)):
        (stroke,) = Bench(image=image).press().run().recording().strokes
        sizes.add(round(np.ptp(stroke[:, 0])))
    assert len(images) >= 8
    assert sizes == {2, 4}
