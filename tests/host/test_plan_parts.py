"""Pauses for the pen, and drawings cut into parts."""

from dataclasses import replace

import numpy as np
import pytest

from dtnd.drawing.model import Drawing, TimedPath
from dtnd.errors import CancelledError, DtndError
from dtnd.planning.pauses import route_with_pauses
from dtnd.planning.plan import PlanOptions, plan, plan_job, plan_parts
from dtnd.planning.split import split
from dtnd.progress import Progress


def layer(strokes, colour="#000000", name=""):
    return replace(Drawing.from_strokes(strokes).layers[0], colour=colour, name=name)


def walks(rng, count, most_points):
    return [
        rng.uniform(-50, 50, 2) + rng.normal(0, 2, (rng.integers(1, most_points), 2)).cumsum(axis=0)
        for _ in range(count)
    ]


def strokes_of(route):
    return np.split(route.points_mm, route.bounds[1:-1])


def length(stroke):
    return np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()


@pytest.mark.parametrize(
    ("options", "pauses"),
    [
        (PlanOptions(), [0, 0, 0, 0, 1, 0, 1, 0]),
        (PlanOptions(pause_each_layer=True), [0, 0, 1, 0, 1, 0, 1, 0]),
    ],
)
def test_the_plotter_pauses_where_the_colour_changes_or_the_owner_asks(options, pauses):
    lines = [[(0, 0), (9, 0)], [(0, 5), (9, 5)]]
    layers = [layer(lines, colour) for colour in ("#ff0000", "#FF0000", "#0000ff", "#ff0000")]
    route = route_with_pauses(layers, options)
    assert route.pause_before.tolist() == pauses
    assert route.layer_of.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("seed", range(20))
def test_no_pen_draws_further_than_asked_without_a_pause(seed):
    rng = np.random.default_rng(seed)
    layers = [layer(walks(rng, 9, rng.choice([9, 200])), colour) for colour in ("red", "blue")]

    route = route_with_pauses(layers, PlanOptions(pause_every=100))

    lengths = np.array([length(stroke) for stroke in strokes_of(route)])
    fills = np.bincount(route.pause_before.cumsum(), lengths)
    assert fills.max() <= 100 + 1e-9
    assert np.count_nonzero(fills < 50) <= len(layers)
    for number, original in enumerate(layers):
        drawn = sum(map(length, original.strokes()))
        assert lengths[route.layer_of == number].sum() == pytest.approx(drawn)


def test_one_long_line_is_cut_where_the_pen_runs_dry():
    route = route_with_pauses([layer([[(0, 0), (250, 0)]])], PlanOptions(pause_every=100))
    assert [stroke[:, 0].tolist() for stroke in strokes_of(route)] == [
        [0, 100],
        [100, 200],
        [200, 250],
    ]
    assert route.pause_before.tolist() == [False, True, True]


@pytest.mark.parametrize("seed", range(30))
def test_parts_hold_every_line_and_dot_once_and_in_order(seed):
    rng = np.random.default_rng(seed)
    strokes = walks(rng, rng.integers(1, 60), rng.choice([2, 4, 300]))
    route = route_with_pauses([layer(strokes)], PlanOptions())

    class Sized:
        """Stands for a path file whose size the splitter cannot foresee."""

        def __init__(self, route, number):
            self.route = route
            self.data = bytes(100 + int(np.where(route.points_mm[:, 0] > 0, 40, 2).sum()))

    def marks(routes):
        return [
            stroke[i : i + 2].tolist()
            for route in routes
            for stroke in strokes_of(route)
            for i in range(max(1, len(stroke) - 1))
        ]

    parts = split(route, 400, Sized)
    assert max(len(part.data) for part in parts) <= 400
    assert marks(part.route for part in parts) == marks([route])


def test_real_parts_fit_their_size_and_start_and_end_at_home():
    rng = np.random.default_rng(0)
    drawing = Drawing((layer(walks(rng, 60, 20), "#ff0000"), layer(walks(rng, 1, 600), "#0000ff")))
    whole = plan(drawing)

    parts = plan_parts(drawing, max_bytes=len(whole.data) // 4)

    assert 4 < len(parts) <= 8
    assert sum(part.notes["pauses"] for part in parts) == 1
    inked = 0
    for part in parts:
        assert len(part.data) <= len(whole.data) // 4
        x, y, down, _ = part.samples()
        assert np.hypot(x, y)[[0, -1]] == pytest.approx(0, abs=0.01)
        assert not down[[0, -1]].any()
        inked += np.hypot(np.diff(x), np.diff(y))[down[1:]].sum()
    assert inked == pytest.approx(whole.notes["pen_down_mm"], rel=0.03)


def test_a_size_that_nothing_fits_is_refused():
    with pytest.raises(DtndError, match="part_size"):
        plan_parts(Drawing.from_strokes([[(0, 0), (9, 0), (9, 9)]]), max_bytes=50)


def test_timed_samples_are_not_split():
    timed = TimedPath.from_arrays([0, 1, 2], [(0, 0), (5, 0), (10, 0)])
    with pytest.raises(DtndError, match="timing"):
        plan_parts(timed, max_bytes=50)


@pytest.mark.parametrize("last_stage", ["Reading", "Ordering", "Timing"])
def test_planning_stops_at_the_stage_where_it_is_cancelled(last_stage):
    stages = []

    def on_step(stage, share):
        stages.append(stage)
        if stage == last_stage:
            progress.cancel()

    progress = Progress(on_step)
    with pytest.raises(CancelledError):
        plan_job(Drawing.from_strokes([[(0, 0), (9, 0)]]), progress=progress)
    assert stages.index(last_stage) == len(stages) - 1
