"""Ordinary files that are easily drawn wrongly. EXPECTED.tsv has each result, from geometry."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from dtnd.cli.main import dtnd
from dtnd.pathfile import read_path

CASES = Path(__file__).parents[1] / "samples" / "cases"
EXPECTED = list(csv.DictReader((CASES / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_the_file_is_drawn_as_it_shows(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["plan", str(CASES / case["file"]), "--render", "outline", "-o", "x.path", "--json"]
    result = CliRunner().invoke(dtnd, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    size_mm = float(case["width_mm"]), float(case["height_mm"])
    assert (found["width_mm"], found["height_mm"]) == pytest.approx(size_mm, abs=0.1)
    assert len(found["pens"]) == found["pauses"] + 1 == int(case["pens"])
    if case["pen_down_mm"] == "-":  # a frame of 240 mm, and letters in whichever font is there
        assert found["pen_down_mm"] > 270
    else:
        assert found["pen_down_mm"] == pytest.approx(float(case["pen_down_mm"]), abs=0.3)

    # The board's samples must say the same as the figures.
    x, y, down, _ = read_path("x.path").samples()
    assert (np.ptp(x[down]), np.ptp(y[down])) == pytest.approx(size_mm, abs=0.2)
    drawn_mm = np.hypot(np.diff(x), np.diff(y))[down[1:] & down[:-1]].sum()
    assert drawn_mm == pytest.approx(found["pen_down_mm"], rel=0.01)


def test_every_case_has_a_result():
    assert {file.name for file in CASES.iterdir()} == {"EXPECTED.tsv"} | {
        case["file"] for case in EXPECTED
    }
