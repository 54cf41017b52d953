"""Kinematics and the safe area, against force balance and the figures of the paper's kit."""

import numpy as np
import pytest

from dtnd.geometry import Area, Geometry
from dtnd.settings import Settings

KIT = Settings()


def test_forward_kinematics_undoes_inverse_kinematics():
    x, y = np.random.default_rng(0).uniform(-250, 250, (2, 100))
    assert np.allclose(KIT.geometry.position(*KIT.geometry.lengths(x, y)), (x, y))


def test_the_tensions_hold_the_gondola_up():
    pen = np.array([130.0, -90])
    pulls = np.array([[-253.5, 440], [253.5, 440]]) - pen
    directions = pulls / np.hypot(*pulls.T)[:, None]
    assert np.array(KIT.geometry.tensions(*pen)) @ directions == pytest.approx([0, 1])


@pytest.mark.parametrize(("y_mm", "error_mm"), [(0, 0.054), (-440, 0.097), (400, 0.172)])
def test_rounding_to_full_steps_costs_what_the_kit_is_known_to(y_mm, error_mm):
    assert KIT.geometry.rounding_steps(0, y_mm) * 0.0537 == pytest.approx(error_mm, abs=6e-4)


def test_the_kits_safe_area_holds_a4_either_way_round():
    assert KIT.safe_area.holds(Area(-148.5, -148.5, 148.5, 148.5))


@pytest.mark.parametrize("seed", range(20))
def test_the_safe_area_keeps_its_limits_everywhere(seed):
    random = np.random.default_rng(seed)
    span, offset = random.uniform(300, 4000), random.uniform(-50, 50)
    geometry = Geometry(-span / 2 - offset, span / 2 - offset, 0.7 * span)
    least, most, coarsest = random.uniform((0.02, 1, 1.2), (0.3, 4, 3.5))
    area = geometry.safe_area(least, most, coarsest)
    grid = np.meshgrid(np.linspace(*area[::2], 41), np.linspace(*area[1::2], 41))
    assert (
        least
        <= np.min(geometry.tensions(*grid))
        <= np.max(geometry.tensions(*grid))
        <= most * 1.001
    )
    assert geometry.rounding_steps(*grid).max() <= coarsest * 1.001
