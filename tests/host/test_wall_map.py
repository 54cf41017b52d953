"""`dtnd map`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from dtnd.cli.main import dtnd
from dtnd.report.wall_map import best_place, place_at
from dtnd.settings import Machine, Settings


def test_tensions_balance_the_gondolas_weight():
    place = place_at(Settings(), (0, 0), 120, -60)
    cables = np.array([[-253.5 - 120, 253.5 - 120], [500, 500]])
    pulls = np.linalg.solve(cables / np.hypot(*cables), [0, 1])
    assert (place.least_tension, place.most_tension) == pytest.approx(sorted(pulls))


@pytest.mark.parametrize(("span_mm", "offset_mm"), [(507, 0), (507, 40), (2000, -300)])
def test_the_best_place_is_safe_central_and_better_than_a_low_home(span_mm, offset_mm):
    machine = Machine(span_mm=span_mm, home_drop_mm=span_mm, home_offset_mm=offset_mm)
    settings = Settings(machine=machine)
    best, home = best_place(settings, (297, 210)), place_at(settings, (297, 210), 0, 0)
    assert best.is_safe
    assert best.paper.centre_mm[0] == pytest.approx(-offset_mm, abs=1)
    assert best.least_tension > home.least_tension
    assert best.rounding_mm < home.rounding_mm


def test_the_command_pictures_the_wall_and_refuses_paper_that_is_too_large(tmp_path):
    picture = tmp_path / "wall.png"
    command = ["map", "-o", str(picture), "--json", "--paper"]
    refused = CliRunner().invoke(dtnd, [*command, "a1"])
    assert "does not fit" in refused.stderr
    assert not picture.exists()
    facts = json.loads(CliRunner().invoke(dtnd, [*command, "a3"]).stdout)
    assert facts["best"]["paper"]["top_mm"] <= facts["safe_area"]["top_mm"]
    assert picture.read_bytes().startswith(b"\x89PNG")
