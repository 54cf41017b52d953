"""The virtual machine, and calibration through the real planner and tracker."""

import numpy as np
import pytest

from benchmarks.true_machine import KIT
from benchmarks.wall_trial import measured, pattern_steps, sheet_steps
from dtnd.calibration.accuracy import grid, worst_mm
from dtnd.calibration.fit import fit
from dtnd.calibration.machine import Build, VirtualMachine, pen_places
from dtnd.calibration.pattern import Pattern, gauge_places
from dtnd.calibration.sheet import Sheet
from dtnd.calibration.update import Calibration
from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd.settings_file import load_settings, settings_from
from dtnd.simulation.simulate import trace
from support.kits import Kit

AS_GIVEN = PlanOptions(as_is=True, keep_order=True)
STEP_MM = np.pi * 35 / 4096
SHEET = Sheet.blank(Settings())


def inked(ticks, true_settings):
    """The strokes of ink, and the samples that each was meant for."""
    ink = np.column_stack(VirtualMachine(true_settings).ink(ticks.left_steps, ticks.right_steps))
    aimed = np.column_stack([ticks.x_mm, ticks.y_mm])
    spans = np.flatnonzero(np.diff(ticks.pen)).reshape(-1, 2) + 1
    return [(ink[start:end], aimed[start:end]) for start, end in spans]


def line_near(ink, point, reach_mm):
    """A point on, and the normal of, the straight line through the ink around a point."""
    near = ink[np.hypot(*(ink - point).T) < reach_mm]
    return near.mean(axis=0), np.linalg.eigh(np.cov(near.T))[1][:, 0]


def crossings(strokes, marks):
    """Where the two strokes of each mark cross, as an eye would find it."""
    found = []
    for mark in marks.values():
        lines = []
        for ink, aimed in strokes:
            if (gaps := np.hypot(*(aimed - mark).T)).min() < 1.5:
                lines.append(line_near(ink, ink[gaps.argmin()], 1.5))
        assert len(lines) == 2
        found.append(np.linalg.solve([n for _, n in lines], [point @ n for point, n in lines]))
    return np.array(found)


def draw_pattern(settings):
    return trace(Pattern.of(settings).path, settings)


def error_mm(true_settings, build):
    points = grid(SHEET.paper)
    ink = pen_places(Build.of(true_settings).vector[None], build.full_steps(points))[0]
    return worst_mm(ink - points)


@pytest.fixture(scope="module")
def pattern():
    return draw_pattern(Settings())


def test_steps_land_where_the_law_of_cosines_says():
    rng = np.random.default_rng(0)
    kit, steps = Kit.random(rng), rng.integers(-4000, 4000, (2, 100))
    x_mm, y_mm = VirtualMachine(kit.settings()).ink(*steps)
    left, right = steps * STEP_MM * [[kit.left_scale], [kit.right_scale]]
    assert x_mm + 1j * y_mm == pytest.approx(kit.pen(kit.left + left, kit.right + right) - kit.home)


def test_a_cable_waits_while_its_play_is_taken_up():
    loose, tight = VirtualMachine(Kit().settings(20 * STEP_MM)), VirtualMachine(Settings())
    motor, cable = [5, 30, 20, 10, -30, -20], [0, 20, 20, 20, -20, -20]
    assert np.allclose(loose.ink(motor, np.negative(motor)), tight.ink(cable, np.negative(cable)))


def test_blocks_give_the_same_ink_as_the_whole():
    steps = np.random.default_rng(1).integers(-3, 4, (2, 1000)).cumsum(axis=1)
    whole, streamed = (VirtualMachine(Kit().settings(0.5)) for _ in range(2))
    blocks = [streamed.ink(*block) for block in np.split(steps, [1, 1, 400], axis=1)]
    assert np.array_equal(np.hstack(blocks), whole.ink(*steps))


def test_the_pattern_is_quick_and_stays_on_a4_on_crooked_kits(pattern):
    assert pattern.t_s[-1] < 600
    rng = np.random.default_rng(2)
    steps = np.array([pattern.left_steps, pattern.right_steps])[:, pattern.pen][:, ::50]
    for _ in range(100):
        ink = KIT.built(rng).ink(*steps)
        assert max(abs(ink.real).max() - 148.5, abs(ink.imag).max() - 105) < 0


def test_the_planner_the_tracker_and_the_settings_file_lose_nothing_of_a_fit(tmp_path):
    """So few kits cannot give the median error. The benchmark does, in the same way."""
    rng, steps = np.random.default_rng(3), pattern_steps(Pattern.of(Settings()), Settings())
    for number in range(10):
        true, calibration = KIT.built(rng), Calibration.of(target=tmp_path / f"{number}.toml")
        result = calibration.fit(measured(SHEET, steps.ink(true), rng, 0.25))
        calibration.save(result)
        drawn = sheet_steps(SHEET.paper, load_settings(calibration.target))
        wanted = np.column_stack([drawn.wanted.real, drawn.wanted.imag])
        exact = true.ink(*2 * result.build.full_steps(wanted), drawn.heading)
        assert abs(drawn.ink(true) - exact).max() < 0.06
        assert drawn.error_mm(true) <= 1


@pytest.mark.parametrize(("compensated_mm", "true_mm"), [(0.0, 0.6), (0.0, 2.0), (1.0, 0.4)])
def test_backlash_does_not_bias_the_marks_and_the_gauge_shows_it(compensated_mm, true_mm):
    kit, settings = Kit(512, 501, 515, 1.015, 0.99), Kit().settings(compensated_mm)
    ticks, sheet = draw_pattern(settings), Sheet.blank(settings)
    marks = crossings(inked(ticks, kit.settings(true_mm)), sheet.marks) @ [1, 1j]
    result = fit(measured(sheet, marks, np.random.default_rng(0), 0), backlash_mm=true_mm)
    assert error_mm(kit.settings(), result.build) < 0.04

    lines = [ink for ink, aimed in inked(ticks, kit.settings(true_mm)) if np.ptp(aimed[:, 1]) > 6]
    jogs_mm = []
    for down, up in zip(lines[-22::2], lines[-21::2], strict=True):
        (a, normal), (b, _) = line_near(down, down[-1], 4), line_near(up, up[-1], 4)
        jogs_mm.append(abs((a - b) @ normal))
    assert list(gauge_places(sheet))[np.argmin(jogs_mm)] == true_mm


@pytest.mark.parametrize("degrees", [20, 45, 110, 135])
def test_compensation_closes_a_line_drawn_out_and_back(degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    line, loose = (
        Drawing.from_strokes([[-30 * along, 30 * along, -30 * along]]),
        Kit().settings(0.5),
    )
    gaps_mm = []
    for settings in (Settings(), loose):
        ticks = trace(plan(line, settings, AS_GIVEN), settings)
        ((ink, _),) = inked(ticks, loose)
        passes = np.split(ink, [np.argmax(ink @ along)])
        out, back = (line_near(one, (0, 0), 20)[0] for one in passes)
        gaps_mm.append(abs((out - back) @ [-along[1], along[0]]))
        assert (ticks.left_steps[-1], ticks.right_steps[-1]) == (0, 0)
        for cable_mm in (ticks.left_mm, ticks.right_mm):
            assert np.abs(cable_mm[20:] - cable_mm[:-20]).max() / 0.02 < 24 * 1.02
    assert gaps_mm[0] > 0.15
    assert gaps_mm[1] < gaps_mm[0] / 5


def test_a_path_from_before_a_calibration_is_refused():
    old = plan(Drawing.from_strokes([[(0, 0), (5, 5)]]))
    with pytest.raises(DtndError, match="another geometry"):
        trace(old, Kit(span=510).settings())


def test_a_small_machine_gets_a_smaller_pattern():
    settings = Kit(250, 200, 200).settings()
    ticks = draw_pattern(settings)
    assert np.abs(ticks.x_mm).max() < settings.safe_area.right_mm < 148


def test_the_pattern_is_centred_on_home_wherever_the_usual_sheet_hangs():
    settings = settings_from({"sheet": {"size": "a6", "x_mm": 60}})
    assert Pattern.of(settings).path.extent == Pattern.of(Settings()).path.extent
