import numpy as np
import pytest

from dtnd.geometry import Geometry
from dtnd.methods.tracking import track_plotter

KIT = Geometry(-253.5, 253.5, 440.0)


def lissajous(tick_s, duration_s=100):
    times = np.arange(round(duration_s / tick_s) + 1) * tick_s
    return 100 * np.sin(2 * np.pi * np.outer(times, [3, 2]) / 100)


@pytest.mark.parametrize(
    ("tick_s", "peak", "settled", "at_15_s", "lengths"),
    [
        (0.1, 0.9066, 3.833e-2, 2.115e-2, (447.03780394, 410.51123157)),
        (0.01, 0.2130, 3.825e-4, 2.071e-4, (447.03076573, 410.49029788)),
        (0.001, 0.02252, 3.824e-6, 2.067e-6, (447.03069118, 410.49009324)),
    ],
)
def test_tracker_gives_the_reference_values(tick_s, peak, settled, at_15_s, lengths):
    result = track_plotter(lissajous(tick_s), KIT, tick_s)
    errors, row = np.hypot(*result.errors_mm.T), round(15 / tick_s)
    assert (errors.max(), errors[row:].max(), errors[row]) == pytest.approx(
        (peak, settled, at_15_s), rel=3e-4
    )
    assert result.lengths_mm[row] == pytest.approx(lengths, abs=1e-8)
