"""The board's tracker alone, on any samples."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtnd.geometry import Geometry
from dtnd.hardware.fixed_point import q16, tracker_fields
from dtnd.native.firmware import compile_kernels
from dtnd.settings import MAX_TICK_TRAVEL_MM
from dtnd_firmware.block import Block
from dtnd_firmware.tracker import Tracker


def cable_lengths_mm(block: Block, count: int, config: dict[str, Any]) -> NDArray[np.float64]:
    """The tracker's left and right lengths at each tick, exactly, from its steps and phases."""
    steps = np.column_stack((block.left_steps, block.right_steps))[:count].astype(np.int64)
    phases = np.column_stack((block.left_phases_q28, block.right_phases_q28))[:count]
    step_q28, home_q16 = np.array(config["step_q28"]), np.array(config["home_lengths_q16"])
    return np.asarray((steps * step_q28 + phases - step_q28 // 2) / 2**28 + home_q16 / 2**16)


def track_fixed_point(
    targets_mm: NDArray[np.float64],
    geometry: Geometry,
    tick_s: float,
    gamma: float = 5.0,
    integral_gain: float = 1.0,
) -> NDArray[np.float64]:
    """Cable lengths at each target, starting at rest on the first, with the clamp wide open.

    The law does not depend on the unit of length. So where a long tick would pass the kernel's
    range, the whole machine is scaled down by a power of two, at that much cost in resolution.
    """
    stride_mm = np.abs(np.diff(targets_mm, axis=0)).max(initial=1e-9)
    # A start at speed makes the tracker take a double stride to catch up.
    scale = 2.0 ** max(0, math.ceil(math.log2(2.5 * stride_mm / MAX_TICK_TRAVEL_MM)))
    x_mm, y_mm = targets_mm[0]
    config = tracker_fields(
        Geometry(*((np.array(geometry) - (x_mm, x_mm, y_mm)) / scale).tolist()),
        (gamma * tick_s, integral_gain * tick_s),
        q16(MAX_TICK_TRAVEL_MM),
        (0.125, 0.125),
    )
    count = len(targets_mm) - 1
    block = Block(count)
    samples_q16 = np.rint((targets_mm[1:] - targets_mm[0]) / scale * 65536)
    np.asarray(block.xs_q16)[:], np.asarray(block.ys_q16)[:] = samples_q16.T
    compile_kernels()
    Tracker(config).track(block, count)
    start_mm = np.array(config["home_lengths_q16"]) / 65536
    return np.vstack((start_mm, cable_lengths_mm(block, count, config))) * scale
