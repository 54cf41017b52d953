"""A calibrated machine: every stage stays true on the wall, judged by an independent machine."""

import json
import math

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from dtnd.board.config import board_config
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.cli.main import dtnd
from dtnd.drawing.model import Drawing, TimedPath
from dtnd.errors import DtndError
from dtnd.logfile import parse_log
from dtnd.machine.model import Model
from dtnd.pathfile import read_path
from dtnd.planning.plan import plan
from dtnd.settings import Settings
from dtnd.settings_file import (
    changed,
    forget_calibration,
    load_settings,
    render_settings,
    settings_from,
)
from dtnd.simulation.simulate import simulate, trace
from support.calibrated import AS_GIVEN, CALIBRATED, FRAME, MODEL, MODEL_MM, TRUE, as_points
from support.measure import densely, furthest_mm


@pytest.fixture(scope="module")
def frame():
    return plan(Drawing.from_strokes([FRAME]), CALIBRATED, AS_GIVEN)


def test_the_model_agrees_with_a_machine_that_is_solved_another_way():
    points = np.random.default_rng(0).uniform((-148, -105), (148, 105), (200, 2))
    modelled, ideal = (
        abs(TRUE.ink(*one.steps_at(*points.T)) - points @ [1, 1j]).max()
        for one in (CALIBRATED, Settings())
    )
    assert modelled < MODEL_MM
    assert ideal > 3


@examples(derandomize=True, deadline=None, max_examples=60)
@given(
    sizes=st.tuples(st.floats(-20, 20), st.floats(0, 60), st.floats(5, 50), st.floats(0, 50)),
    remainder=st.lists(st.floats(-15, 15), min_size=16, max_size=16),
    shares=st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
def test_mapping_there_and_back_ends_where_it_began(sizes, remainder, shares):
    model = dict(zip(MODEL, sizes, strict=False)) | {"right_remainder": remainder}
    settings = settings_from({"model": MODEL | model})
    area, mapping = settings.safe_area, settings.mapping
    point = np.add(area[:2], np.multiply(shares, (area.width_mm, area.height_mm)))
    x_mm, y_mm = ideal = mapping.to_ideal(*point.tolist())
    assert settings.ideal_area.holds(type(area)(x_mm, y_mm, x_mm, y_mm))
    assert mapping.to_wall(*ideal) == pytest.approx(point, abs=1e-3)
    assert np.ravel(mapping.to_ideal(*point[:, None])) == pytest.approx(ideal, abs=1e-9)
    assert mapping.to_ideal(0, 0) == pytest.approx((0, 0), abs=1e-9)
    assert Model.from_text(settings.model.text).numbers == pytest.approx(settings.model.numbers)


def test_the_trace_is_on_the_wall_and_its_steps_draw_it(frame):
    ticks = trace(frame, CALIBRATED)
    wanted = (ticks.x_mm + 1j * ticks.y_mm)[ticks.pen][::10]
    ink = TRUE.ink(ticks.left_steps[ticks.pen][::10], ticks.right_steps[ticks.pen][::10])
    assert furthest_mm(as_points(wanted), densely([FRAME])) < 0.05
    assert abs(ink - wanted).max() < MODEL_MM
    assert (ticks.left_steps[-1], ticks.right_steps[-1]) == (0, 0)
    for cable_mm in (ticks.left_mm, ticks.right_mm):
        assert abs(cable_mm[20:] - cable_mm[:-20]).max() / 0.02 < 24 * 1.02


def test_a_saved_path_and_its_log_show_the_wall_with_no_settings(frame, tmp_path):
    frame.save(tmp_path / "x.path")
    path, log = read_path(tmp_path / "x.path"), parse_log(simulate(frame, CALIBRATED).data)
    samples, wanted = path.samples(), densely([FRAME])
    stepped = np.column_stack(log.mapping.position_at(log.left_steps, log.right_steps, log.step_mm))
    assert furthest_mm(np.column_stack(samples[:2])[samples.pen_down][::10], wanted) < 0.05
    assert furthest_mm(path.polylines().strokes[0], wanted) < 0.05
    assert furthest_mm(np.column_stack([log.x_mm, log.y_mm])[log.pen_down], wanted) < 0.05
    assert furthest_mm(stepped[log.pen_down], wanted) < 0.1
    assert path.extent[::2] == pytest.approx((-140, 140), abs=0.05)
    assert [event.outcome for event in log.events] == ["finished"]


def test_travel_along_the_edges_stays_in_the_safe_area_with_taut_cords():
    area = CALIBRATED.safe_area
    dots = np.array(area.inset(2).outline(1))[[0, 1, 2, 3, 0, 2], None]
    ticks = trace(plan(Drawing.from_strokes(dots), CALIBRATED, AS_GIVEN), CALIBRATED)
    assert area.holds(type(area)(*(f(v) for f in (min, max) for v in (ticks.x_mm, ticks.y_mm))))
    tensions = np.array(TRUE.tensions(ticks.left_steps[::50], ticks.right_steps[::50]))
    assert 0.13 < tensions.min() < tensions.max() < 1.55


@pytest.mark.parametrize(("switches", "cord_mm"), [("beads", 400), ("counterweights", 650)])
def test_calibration_moves_no_switch_and_the_safe_area_stays_clear_of_them(switches, cord_mm):
    before, after = (
        changed(one, {"board": {"switches": switches, "switch_cord_mm": cord_mm}}, "")
        for one in (Settings(), CALIBRATED)
    )
    windows = board_config(after)["switches"]["windows"]
    assert windows == board_config(before)["switches"]["windows"]
    steps = np.array(after.steps_at(*np.array(after.safe_area.outline(8)).T))
    direction = -1 if switches == "beads" else 1
    assert (direction * (np.mean(windows) - steps)).min() * after.step_mm[0] > 10


def test_backlash_is_made_up_for_through_the_model():
    loose = changed(CALIBRATED, {"machine": {"backlash_mm": 0.6}}, "")
    path = plan(Drawing.from_strokes([FRAME / 4]), loose, AS_GIVEN)
    samples, wanted = path.samples(), densely([FRAME / 4])
    assert furthest_mm(np.column_stack(samples[:2])[samples.pen_down], wanted) > 0.25
    assert furthest_mm(path.polylines().strokes[0], wanted) < 0.06


def test_two_timed_samples_far_apart_give_a_straight_line_on_the_wall():
    timed = TimedPath.from_arrays([0, 20], [(-130, 80), (130, 80)])
    samples = plan(timed, CALIBRATED).samples()
    x_mm, y_mm = samples.x_mm[samples.pen_down], samples.y_mm[samples.pen_down]
    assert abs(y_mm - 80).max() < 0.003
    assert abs(x_mm - np.linspace(-130, 130, len(x_mm))).max() < 0.02


def test_the_board_refuses_a_path_for_another_model(frame):
    other = changed(CALIBRATED, {"model": {"mass_below_mm": 16}}, "")
    same_anchors = settings_from({"machine": {"span_mm": 477, "home_drop_mm": 420}})
    assert other.geometry == same_anchors.geometry == CALIBRATED.geometry
    plain = plan(Drawing.from_strokes([FRAME / 10]), same_anchors)
    for path, settings in ((frame, other), (frame, same_anchors), (plain, CALIBRATED)):
        with pytest.raises(DtndError, match="another geometry"):
            simulate(path, settings)


def test_a_path_whose_model_was_altered_is_corrupt(frame, tmp_path):
    body = frame.data[-frame.header["body_bytes"] :]
    notes = {"model": frame.notes["model"]}
    frame.pack(frame.header, notes, body).save(tmp_path / "x.path")
    with pytest.raises(DtndError, match="corrupt"):
        read_path(tmp_path / "x.path")


def test_the_model_survives_the_file_and_the_board_and_can_be_forgotten(tmp_path):
    file = tmp_path / "plotter.toml"
    file.write_text(render_settings(CALIBRATED))
    assert load_settings(file) == stored_settings(config_bytes(CALIBRATED)) == CALIBRATED
    assert forget_calibration(file) == Settings()
    assert "[model]" not in file.read_text()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"left_remainder": [1, 2]}, "a list of 16"),
        ({"pen_below_mm": math.nan}, "must be a number"),
        ({"right_rise_mm": 300}, "does not suit"),
    ],
)
def test_an_impossible_model_is_refused(model, message):
    with pytest.raises(DtndError, match=message):
        settings_from({"model": model})


@pytest.mark.parametrize("backlash_mm", [0, 0.5])
def test_simulate_gives_the_inks_error_as_a_number(tmp_path, monkeypatch, backlash_mm):
    monkeypatch.chdir(tmp_path)
    true = changed(CALIBRATED, {"machine": {"backlash_mm": backlash_mm}}, "")
    (tmp_path / "true.toml").write_text(render_settings(true))
    errors_mm = []
    for settings in (true, msgspec.structs.replace(true, model=Model())):
        (tmp_path / "plotter.toml").write_text(render_settings(settings))
        plan(Drawing.from_strokes([FRAME / 2]), settings, AS_GIVEN).save(tmp_path / "x.path")
        result = CliRunner().invoke(
            dtnd, ["simulate", "x.path", "--machine", "true.toml", "--json"]
        )
        errors_mm.append(json.loads(result.stdout)["ink_error_mm"])
    points = densely([FRAME / 2])[::50]
    errors = TRUE.ink(*Settings().steps_at(*points.T)) - points @ [1, 1j]
    assert errors_mm[0] < 0.06
    assert errors_mm[1] == pytest.approx(abs(errors - errors.mean()).max(), abs=0.25)
