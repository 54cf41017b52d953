"""Samples for the fixed-point tracker, in millimetres from home, one a millisecond."""

import numpy as np

from dtnd_firmware.block import Block
from dtnd_firmware.tracker import Tracker

TICKS = 1500
_T = np.arange(1, TICKS + 1) / 1000
CASES = {
    "smooth": np.column_stack((4 * (1 - np.cos(3 * _T)), 2 * (np.cos(7 * _T) - 1))),
    "clamp": np.column_stack((np.where(_T < 0.7, 5.0, -1.0), np.where(_T < 0.2, 0.0, 3.0))),
    # Up to the anchors' line and back, for a machine whose home is 12 mm below it.
    "singular": np.column_stack((3 * np.sin(4 * _T), 6 * (1 - np.cos(_T / 1.5 * 2 * np.pi)))),
}


def config_for(case, config):
    if case != "singular":
        return config
    length_q16 = round(np.hypot(253.5, 12) * 65536)
    return {**config, "anchor_y_q16": 12 << 16, "home_lengths_q16": [length_q16] * 2}


def run_tracker(config, samples_mm, tracker=None):
    block = Block(len(samples_mm))
    np.asarray(block.xs_q16)[:], np.asarray(block.ys_q16)[:] = np.rint(samples_mm * 65536).T
    tracker = tracker or Tracker(config)
    tracker.track(block, len(samples_mm))
    return block, tracker
