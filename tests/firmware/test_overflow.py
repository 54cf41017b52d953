"""No kernel overflows 32 bits by accident, anywhere in the allowed range of settings."""

import io

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from dtnd.board.config import board_config
from dtnd.errors import DtndError
from dtnd.settings import CLAMP_MARGIN, MAX_TICK_TRAVEL_MM
from dtnd.settings_file import settings_from
from dtnd.simulation.fixed_point import cable_lengths_mm
from dtnd.simulation.virtual_board import VirtualBoard
from dtnd_firmware import log, sampler, self_test, step_queue
from dtnd_firmware.block import Block
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.path_header import read_header
from support import raw_paths as raw
from support.checked import checked, kernels
from support.tracking_cases import run_tracker

TICKS = 150
seeds = strategies.integers(0, 2**32)
seeded = settings(derandomize=True, deadline=None, max_examples=250, database=None)


@pytest.fixture(scope="module", autouse=True)
def _checked_mode():
    with kernels(checked):
        yield


def between(random, low, high):
    """Often at a bound, and otherwise anywhere on a log scale."""
    return float(random.choice([low, high, *np.exp(random.uniform(np.log(low), np.log(high), 2))]))


def any_settings(random):
    while True:
        tick_us, span_mm = round(between(random, 100, 10_000)), between(random, 200, 4000)
        fastest = min(1000, MAX_TICK_TRAVEL_MM * 1e6 / tick_us / CLAMP_MARGIN - 1e-6)
        try:
            return settings_from({
                "machine": {
                    "span_mm": span_mm,
                    "home_drop_mm": between(random, 60, 3990),
                    "home_offset_mm": span_mm * random.uniform(-0.4, 0.4),
                },
                "motors": {
                    "driver": "step_dir",
                    "microsteps": 1,
                    "steps_per_turn": between(random, 221, 100_000),
                },
                "limits": {
                    "speed_mm_s": between(random, 1, fastest),
                    "min_tension": 0.02,
                    "max_tension": 4,
                    "max_rounding_steps": 3.5,
                },
                "tracker": {
                    "tick_us": tick_us,
                    "gamma": between(random, 0.1, 200),
                    "integral_gain": between(random, 0.05, 200),
                },
            })  # fmt: skip
        except DtndError:
            pass


def anywhere(random, config):
    """The settings again, with the pen at a random place: also a corner, or the anchors' line."""
    left, bottom, right, top = (edge / 65536 for edge in config["area_q16"])
    x = random.choice([left, right, random.uniform(left, right)])
    y = random.choice([bottom, top, random.uniform(bottom, top)])
    across, span = x - config["anchor_x_q16"] / 65536, config["span_q9"] / 512
    drop = config["anchor_y_q16"] / 65536 - y
    if random.random() < 0.2:
        across, drop = span * random.uniform(0.3, 0.7), random.uniform(0, 8)
    lengths = np.hypot([across, span - across], drop)
    return {
        **config,
        "anchor_x_q16": round(-across * 65536),
        "anchor_y_q16": round(drop * 65536),
        "home_lengths_q16": [round(length * 65536) for length in lengths],
    }


def hostile_samples(random, config):
    stride = config["rate_limit_q16"] / 65536
    ticks = np.arange(TICKS)[:, None]
    samples = [
        random.normal(0, stride, (TICKS, 2)).cumsum(axis=0),
        np.sign(np.sin(ticks / random.uniform(0.3, 30))) * random.normal(0, 3 * stride, 2),
        np.sin(ticks / random.uniform(1, 40)) * random.normal(0, 20 * stride, 2),
        ticks * random.normal(0, stride, 2),
        np.repeat(random.uniform(-4000, 4000, (3, 2)), TICKS // 3, axis=0),
    ][random.integers(5)]
    # A safe area lies between the anchors and 40 mm below them. This also allows their line,
    # but for the last 10 mm of cable.
    anchor = np.array([config["anchor_x_q16"], config["anchor_y_q16"]]) / 65536
    span = config["span_q9"] / 512
    across, height = (samples - anchor).T
    margin = np.clip(20 + height, 0, 20)
    return anchor + np.column_stack((across.clip(margin, span - margin), height.clip(-4000, 0)))


@seeded
@given(seeds)
def test_tracker_log_and_queue_fit_32_bits_and_keep_the_rate_limit(seed):
    random = np.random.default_rng(seed)
    config = anywhere(random, board_config(any_settings(random)))
    block, _ = run_tracker(config, hostile_samples(random, config))
    rates = np.diff(cable_lengths_mm(block, TICKS, config), axis=0)
    assert np.abs(rates).max() * 65536 <= config["rate_limit_q16"] + 1e-3

    windows = log.Windows(config, 4)
    windows.begin(0, 100)
    windows.add(block, TICKS, True)
    queue = step_queue.StepQueue(config, VirtualBoard({}).attach(config), 200_000)
    queue.place((0, 0), (0, 0))
    queue.rewind()
    np.asarray(block.pens_q24)[:] = random.integers(0, 2**24, TICKS, endpoint=True)
    count, tick_us = (30, config["tick_us"]) if seed % 4 else (1, 128_000)  # 128 ms: braking
    step_queue.queue_block(queue.channels, block, count, tick_us, (2500, 500))
    assert queue.steps() == (block.left_steps[count - 1], block.right_steps[count - 1])


@seeded
@given(seeds)
def test_any_words_are_sampled_inside_the_extent_or_refused(seed):
    random = np.random.default_rng(seed)
    words = random.integers(0, 2**16, 12) & random.choice([0xFFFF, 0xF03F, 0x303F, 0x000F], 12)
    edge = 4000 << 16 if seed % 2 else 5 << 16
    extent = {"left_q16": -edge, "bottom_q16": -edge, "right_q16": edge, "top_q16": edge}
    data = raw.path_file(words.tolist(), velocity_shift=seed % 15, pen_ticks=1 + seed % 7, **extent)
    file, block = io.BytesIO(data), Block(400)
    source = sampler.Sampler(file, read_header(file), buffer_words=3)
    try:
        count = source.fill(block.xs_q16, block.ys_q16, block.pens_q24, 400)
    except JobError:
        return
    assert count == 400 or source.status() in (sampler.PAUSE, sampler.END)
    assert np.abs([block.xs_q16, block.ys_q16]).max() <= edge + (8 << 16)
    assert 0 <= min(block.pens_q24) <= max(block.pens_q24) <= 2**24


def test_checked_mode_gives_the_known_answer():
    assert self_test.passes()


def test_checked_mode_sees_an_overflow_that_wrapping_would_hide():
    config = {**board_config(settings_from({})), "gains": [2**20, 2**20, 8]}
    with pytest.raises(OverflowError):
        run_tracker(config, np.array([[0.1, 0.1]]))
