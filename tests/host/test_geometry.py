"""Kinematics and the safe area, against force balance and the figures of the paper's kit."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from benchmarks import true_machine
from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError
from dtnd.geometry import Area, Geometry
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd.settings_file import PRESETS, settings_from
from dtnd.settings_file.errors import SettingError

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


def test_the_kits_safe_area_holds_a4_either_way_round_and_a3_upright():
    assert KIT.safe_area.holds(Area(-148.5, -210, 148.5, 210))


def tightest_builds(nominal):
    """The corners of the ranges in which the cords are shortest, and wind in fastest."""
    belts = nominal.has_belts
    spool = nominal.perfect().spools[0]._replace(radius=nominal.radius * (1.002 if belts else 1.02))
    spool = spool._replace(layer_gain=0 if belts else 0.5, layer_angle=-1e-9)
    for offset, rise, apart in product((-10, 10), (-10, 10), (0, 25, 80) if belts else (0, 15, 35)):
        corner = complex(nominal.span + 10, rise) / 2
        middle = complex(offset, nominal.drop - 10)
        yield replace(
            nominal.perfect(),
            anchors=(middle - corner, middle + corner),
            spools=(spool, spool),
            cords_apart=apart,
            pen_below=45 if belts else 30,
        )


@pytest.mark.parametrize(
    ("preset", "span_mm", "drop_mm"),
    [("kit", 507, 440), ("kit", 507, 290), ("kit", 1000, 700), ("belts", 1500, 950)],
)
def test_no_uncalibrated_machine_overloads_a_cord_in_its_safe_area(preset, span_mm, drop_mm):
    sizes = {"span_mm": span_mm, "home_drop_mm": drop_mm}
    settings = settings_from({**PRESETS[preset], "machine": sizes})
    nominal = getattr(true_machine, preset.upper())._replace(span=span_mm, drop=drop_mm)
    steps = settings.steps_at(*np.transpose(settings.safe_area.outline(16)))
    tensions = np.array([true.tensions(*steps) for true in tightest_builds(nominal)])
    assert tensions.min() > 0.02
    assert 1.45 < tensions.max() < 1.55  # the limit is 1.5, and no more room is given up


def test_a_home_just_below_the_top_still_lies_in_the_safe_area():
    assert settings_from({"machine": {"home_drop_mm": 110}}).safe_area.top_mm == 10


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


def machine(**sizes):
    return settings_from({"machine": {"span_mm": 2200, "home_drop_mm": 1400, **sizes}})


def test_a_large_machine_does_not_draw_through_the_floor_of_an_ordinary_room():
    at_2900 = PlanOptions(as_is=True, at=(0, -1490))
    with pytest.raises(DtndError, match="safe area"):
        plan(Drawing.from_strokes([[(0, 0), (0, -10)]]), machine(), at_2900)
    assert machine().safe_area.bottom_mm == 1400 - 2000
    assert machine(height_mm=1800).safe_area.bottom_mm == 1400 - 1800 + 150
    assert machine(height_mm=4000).safe_area.bottom_mm < -1450


@pytest.mark.parametrize("cord_mm", [1900, 2200, 2600])
@pytest.mark.parametrize("offset_mm", [0, 80])
def test_the_safe_area_needs_no_more_cord_than_there_is(cord_mm, offset_mm):
    settings = machine(cord_length_mm=cord_mm, home_offset_mm=offset_mm)
    corners = np.transpose(settings.safe_area.outline(1))
    assert cord_mm - 5 < np.max(settings.geometry.lengths(*corners)) <= cord_mm


@pytest.mark.parametrize("span_mm", [200, 507, 1000, 2200, 3000])
@pytest.mark.parametrize(("drop", "offset"), [(0.3, 0), (0.87, 0.2), (1.3, 0)])
def test_with_no_cord_length_it_needs_no_more_than_the_manual_has_you_cut(span_mm, drop, offset):
    settings = machine(
        span_mm=span_mm, home_drop_mm=drop * span_mm, home_offset_mm=offset * span_mm
    )
    corners = np.transpose(settings.safe_area.outline(1))
    assert np.max(settings.geometry.lengths(*corners)) <= 1.6 * span_mm


@pytest.mark.parametrize("key", ["height_mm", "cord_length_mm"])
def test_a_home_that_the_gondola_cannot_reach_names_the_setting(key):
    with pytest.raises(SettingError, match="or more") as refusal:
        machine(**{key: 1500})
    assert refusal.value.key == f"machine.{key}"
