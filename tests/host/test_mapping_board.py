"""The board commands on a calibrated machine, judged by an independent machine at the pins."""

from pathlib import Path

import numpy as np
import pytest

from dtnd.drawing.model import Drawing
from dtnd.logfile import read_log
from dtnd.planning.plan import plan
from support.board_fixtures import alone, plug_in  # noqa: F401
from support.calibrated import AS_GIVEN, CALIBRATED, FRAME, MODEL_MM, TRUE, as_points
from support.fake_board import run
from support.measure import densely, furthest_mm


def test_jog_outline_and_draw_are_true_at_the_pins(plug_in):  # noqa: F811
    board, frame = plug_in(CALIBRATED), plan(Drawing.from_strokes([FRAME]), CALIBRATED, AS_GIVEN)

    def moved_by(*words):
        start = len(board.trail)
        assert run(*words).exit_code == 0
        left, right, _ = np.array(board.trail[start:]).T
        return TRUE.ink(left, right)

    assert moved_by("jog", "-x", "130", "-y", "-90")[-1] == pytest.approx(130 - 90j, abs=MODEL_MM)
    assert moved_by("jog", "-x", "-130", "-y", "90")[-1] == pytest.approx(0, abs=0.05)
    frame.save("frame.path")
    outline = as_points(moved_by("draw", "frame.path", "--outline"))
    assert furthest_mm(FRAME, densely([outline])) < MODEL_MM
    drawn = as_points(moved_by("draw", "frame.path"))
    assert furthest_mm(densely([FRAME])[::50], densely([drawn])) < MODEL_MM + 0.1
    assert run("pull", "-o", "frame.log").exit_code == 0
    assert read_log(Path("frame.log")).mapping.model == frame.mapping.model
