"""The comparison of steps at the pins with a simulation's, which `simulate --emulate` makes."""

import numpy as np
import pytest

from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings_file import settings_from
from dtnd.simulation.emulated import check_steps
from dtnd.simulation.simulate import trace
from support.bench import Bench
from support.rig import BELTS

LONG_TICKS = {
    "machine": {"span_mm": 1000, "home_drop_mm": 640},
    "motors": BELTS["motors"],
    "limits": {"speed_mm_s": 50, "acceleration_mm_s2": 2000},
    "tracker": {"tick_us": 5000},
}


def test_a_step_that_the_tracker_leaves_to_home_is_taken_and_expected():
    settings = settings_from(LONG_TICKS)
    path = plan(Drawing.from_strokes([[(3, 1), (12, 7)]]), settings, PlanOptions(as_is=True))
    expected = trace(path, settings)
    assert expected.right_steps[-1] != 0
    pins = Bench(path.data, settings).press().run().recording()
    assert (pins.left.count[-1], pins.right.count[-1]) == (0, 0)
    check_steps(pins, expected)

    strayed = expected._replace(right_steps=np.append(expected.right_steps, 3))
    with pytest.raises(DtndError, match="other steps"):
        check_steps(pins, strayed)
