"""Completes a path file's header from the samples that the board will get."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.geometry import Geometry
from dtnd.hardware.fixed_point import PATH_MARGIN, machine_fields
from dtnd.machine.kinematics import lengths
from dtnd.native.loader import kernel
from dtnd.pathfile import Q16, PathFile
from dtnd.planning.motion.encode import Body
from dtnd.planning.motion.limits import Floats, Ints, window_ticks
from dtnd.settings import Settings
from dtnd_firmware.path_header import MAX_TICKS

RATE_MARGIN = PATH_MARGIN - 0.0005  # just inside what the board admits, after its rounding
_SIDES = ("left_q16", "bottom_q16", "right_q16", "top_q16")
_ANYWHERE = dict(zip(_SIDES, (-(2**30), -(2**30), 2**30, 2**30), strict=True))
_BLOCK_TICKS = 65536


def check_duration(ticks: float, settings: Settings) -> None:
    if ticks > MAX_TICKS - 2**16:
        raise DtndError(
            f"The drawing would take more than {MAX_TICKS * settings.tick_s / 3600:.0f} hours, "
            "which is the most that a path file holds. Make it smaller, or plan it in parts."
        )


def package(body: Body, settings: Settings, notes: dict[str, Any]) -> PathFile:
    """Make the file, with the extent and peak cable rates that its samples really have."""
    fields = machine_fields(settings) | {"ticks": body.ticks, "velocity_shift": body.velocity_shift}
    unmeasured = fields | _ANYWHERE | {"speed_um_s": 0, "acceleration_um_s2": 0}
    geometry, window = Geometry(*map(float, settings.geometry)), window_ticks(settings)
    lengths_mm = np.empty((2, 2 * window + _BLOCK_TICKS))
    lengths_mm.T[:] = geometry.lengths(0.0, 0.0)
    extent, peaks_mm = np.zeros(4, np.int64), np.zeros(2)
    for x_q16, y_q16, _ in PathFile.pack(unmeasured, {}, body.words).raw_blocks(_BLOCK_TICKS):
        _measure(x_q16, y_q16, geometry, window, lengths_mm, extent, peaks_mm)
    home = np.zeros(2 * window, np.int32)
    _measure(home, home, geometry, window, lengths_mm, extent, peaks_mm)

    window_s = window * settings.tick_s
    fields |= dict(zip(_SIDES, extent.tolist(), strict=True))
    fields["speed_um_s"] = math.ceil(1000 * peaks_mm[0] / window_s)
    fields["acceleration_um_s2"] = min(math.ceil(1000 * peaks_mm[1] / window_s**2), 2**31 - 1)
    return PathFile.pack(fields, notes, body.words, settings.model)


def load_factors(path: PathFile, settings: Settings) -> tuple[float, float]:
    """The path's peak speed and acceleration, over their limits."""
    return (
        path.header["speed_um_s"] / 1000 / settings.cable_speed_mm_s,
        path.header["acceleration_um_s2"] / 1000 / settings.cable_acceleration_mm_s2,
    )


@kernel
def _measure(
    x_q16: NDArray[np.int32],
    y_q16: NDArray[np.int32],
    geometry: Geometry,
    window: int,
    lengths_mm: Floats,
    extent: Ints,
    peaks_mm: Floats,
) -> None:
    """Widen the extent and raise the peak first and second differences over the window.

    `lengths_mm` starts with the last two windows of the block before.
    """
    count = len(x_q16)
    left, bottom, right, top = extent[0], extent[1], extent[2], extent[3]
    for i in range(count):
        left, right = min(left, x_q16[i]), max(right, x_q16[i])
        bottom, top = min(bottom, y_q16[i]), max(top, y_q16[i])
    extent[0], extent[1], extent[2], extent[3] = left, bottom, right, top

    first, second = peaks_mm[0], peaks_mm[1]
    left_mm, right_mm = lengths_mm[0, 2 * window :], lengths_mm[1, 2 * window :]
    for i in range(count):
        left_mm[i], right_mm[i] = lengths(geometry, x_q16[i] / Q16, y_q16[i] / Q16)
    for cable in range(2):
        oldest, older = lengths_mm[cable], lengths_mm[cable, window:]
        newest = lengths_mm[cable, 2 * window :]
        for i in range(count):
            step = newest[i] - older[i]
            first, second = max(first, abs(step)), max(second, abs(step - older[i] + oldest[i]))
        for i in range(2 * window):
            oldest[i] = oldest[count + i]
    peaks_mm[0], peaks_mm[1] = first, second
