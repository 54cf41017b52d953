"""Each kind of SVG trouble in several forms, on a page of 100 mm. The figures are from geometry."""

import csv
from pathlib import Path

import pytest

import dtnd
from dtnd.files.disk import NamedBytes
from dtnd.planning.options import PlanOptions

TABLE = Path(__file__).parents[1] / "samples" / "svg_variants.tsv"
VARIANTS = list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("case", VARIANTS, ids=lambda case: case["name"])
def test_the_outline_has_its_length_size_and_pens(case):
    text = f'<svg width="100mm" height="100mm" viewBox="0 0 100 100">{case["body"]}</svg>'
    source = NamedBytes("a.svg", text.encode())
    totals = dtnd.plan_job([source], options=PlanOptions(render="outline")).totals
    for figure in ("pen_down_mm", "width_mm", "height_mm"):
        assert getattr(totals, figure) == pytest.approx(float(case[figure]), abs=0.25), figure
    assert len(totals.pens) == int(case["pens"])
