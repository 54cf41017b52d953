from collections import Counter
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dtnd.drawing.model import Drawing
from dtnd.planning.order.neighbours import nearest
from dtnd.planning.order.tour import order_layers
from dtnd.settings import Settings

SETTINGS = Settings()


def layer_of(strokes):
    return Drawing.from_strokes([np.array(stroke, dtype=float) for stroke in strokes]).layers[0]


def ordered(strokes, **choices):
    (layer,) = order_layers([layer_of(strokes)], SETTINGS, **choices)
    return layer.strokes()


def length(strokes):
    return sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)


def travel(strokes):
    return sum(np.linalg.norm(after[0] - before[-1]) for before, after in pairwise(strokes))


def dense(strokes, spacing=0.02):
    pieces = [stroke[:1] for stroke in strokes]
    for stroke in strokes:
        for a, b in pairwise(stroke):
            pieces.append(np.linspace(a, b, 2 + int(np.linalg.norm(b - a) / spacing)))
    return np.concatenate(pieces)


def square(x, y, side):
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * side + (x, y)


def circle(x, y, radius, points=48):
    angles = np.arange(points + 1) % points * 2 * np.pi / points
    return radius * np.column_stack((np.cos(angles), np.sin(angles))) + (x, y)


CLOUDS = {
    "scattered": lambda rng, n: rng.normal(size=(n, 2)),
    "repeated": lambda rng, n: rng.integers(3, size=(n, 2)).astype(float),
    "collinear": lambda rng, n: np.column_stack((np.arange(n) * 0.1, np.zeros(n))),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("count", [1, 5, 9, 700])
def test_nearest_neighbours_agree_with_scipy(cloud, count):
    rng = np.random.default_rng(count)
    points, queries = CLOUDS[cloud](rng, count), rng.normal(size=(50, 2))
    found = nearest(points, queries, 7)
    expected, _ = KDTree(points).query(queries, range(1, min(7, count) + 1))
    assert np.linalg.norm(points[found] - queries[:, None], axis=2) == pytest.approx(expected)
    assert all(len(set(row)) == len(row) for row in found)


@pytest.mark.parametrize("seed", range(25))
def test_a_graph_is_drawn_in_as_few_strokes_as_euler_allows(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-100, 100, (30, 2))
    edges = np.array([rng.choice(30, 2, replace=False) for _ in range(rng.integers(3, 300))])
    _, parts = connected_components(coo_array((np.ones(len(edges)), edges.T), shape=(30, 30)))
    odd = np.bincount(parts, np.bincount(edges.ravel(), minlength=30) % 2)
    fewest = sum(max(1, odd[part] // 2) for part in set(parts[edges.ravel()]))

    strokes = ordered(corners[edges])

    assert len(strokes) <= fewest
    assert length(strokes) == pytest.approx(length(corners[edges]), abs=0.1)


@pytest.mark.parametrize("seed", range(15))
def test_every_edge_of_a_lattice_drawing_is_drawn_exactly_as_often_as_in_the_file(seed):
    rng = np.random.default_rng(seed)
    steps = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
    walks = [
        rng.integers(12, size=2) + steps[rng.integers(4, size=rng.integers(2, 7))].cumsum(axis=0)
        for _ in range(60)
    ]
    walks += [square(*rng.integers(12, size=2), 1) for _ in range(30)]

    def inked(strokes):
        lengths = Counter()
        for a, b in (pair for stroke in strokes for pair in pairwise(stroke)):
            axis = int(a[0] == b[0])
            assert a[1 - axis] == b[1 - axis]
            lengths[axis, *np.floor((a + b) / 2)] += abs(b - a).sum()
        return dict(lengths)

    assert inked(ordered(walks)) == pytest.approx(inked(walks))


@pytest.mark.parametrize("seed", range(15))
def test_ordering_neither_adds_nor_drops_ink(seed):
    rng = np.random.default_rng(seed)
    places = rng.uniform(-8, 8, (12, 2))
    strokes = []
    for _ in range(rng.integers(1, 40)):
        a, b = places[rng.integers(12, size=2)] + rng.choice([0, 0.01]) * rng.normal(size=(2, 2))
        shapes = [a[None], np.array([a, b]), circle(*a, 2), square(*a, 3), np.array([a, a + 0.01])]
        strokes.append(shapes[rng.integers(len(shapes))])

    result = ordered(strokes)

    before, after = dense(strokes, 0.005), dense(result, 0.005)
    assert KDTree(after).query(before)[0].max() < 0.003
    assert KDTree(before).query(after)[0].max() < SETTINGS.limits.tolerance_mm / 4 + 0.003
    assert -1e-9 < length(result) - length(strokes) < 0.08 * len(strokes)


@pytest.mark.parametrize(("gap", "strokes"), [(0, 1), (0.037, 1), (0.038, 2)])
def test_only_gaps_well_within_the_tolerance_are_bridged(gap, strokes):
    assert len(ordered([[(0, 0), (10, 0)], [(20, 0), (10 + gap, 0)]])) == strokes


def test_a_line_runs_straight_through_a_crossing_of_four_ends():
    arms = [[(0, 0), end] for end in [(9, 0), (0, 9), (0, -9), (-9, 0)]]
    for stroke in ordered(arms):
        assert stroke[0] == pytest.approx(-stroke[-1])


def test_loops_that_touch_a_line_or_each_other_need_no_lift():
    line = [(-10, 0), (0, 0), (20, -5)]
    assert len(ordered([square(-5, -5, 5), square(0, 0, 5), square(5, 5, 5), line])) == 1


def test_nested_loops_start_beside_each_other():
    rings = [np.roll(circle(0, 0, r)[:-1], 7 * r, axis=0) for r in (40, 10, 30, 20, 50)]
    assert travel(ordered([np.vstack((ring, ring[:1])) for ring in rings])) < 1.1 * 40


def test_a_frame_starts_in_the_middle_of_a_side_if_that_is_nearest():
    strokes = ordered([square(-100, -100, 200), [(0, 0), (0, 98)]])
    assert travel(strokes) < 3


@pytest.mark.parametrize("seed", range(6))
def test_a_few_strokes_travel_about_as_briefly_as_the_best_of_all_orders(seed):
    lines = np.random.default_rng(seed).uniform(-100, 100, (5, 2, 2))

    def cable_travel(strokes):
        ends = np.vstack([(0, 0), *(stroke[[0, -1]] for stroke in strokes), (0, 0)])
        lengths = np.array(SETTINGS.geometry.lengths(*ends.T))
        return np.abs(lengths[:, 1::2] - lengths[:, ::2]).max(axis=0).sum()

    best = min(
        cable_travel([line[::way] for line, way in zip(order, ways, strict=True)])
        for order in permutations(lines)
        for ways in product((1, -1), repeat=5)
    )
    assert cable_travel(ordered(lines)) < 1.12 * best


def test_shuffled_hatching_is_drawn_back_and_forth():
    rng = np.random.default_rng(0)
    lines = [np.array([(-50, y), (50, y)])[:: rng.choice([1, -1])] for y in rng.permutation(200)]
    assert travel(ordered(lines)) < 1.01 * 199


def test_scattered_dots_come_near_the_known_length_of_the_shortest_tour():
    dots = np.random.default_rng(0).uniform(-100, 100, (3000, 1, 2))
    # Beardwood, Halton and Hammersley's constant, with the correction for the square's edge.
    shortest = 0.7124 * 200 * len(dots) ** 0.5 * (1 + 0.33 / len(dots) ** 0.5)
    assert travel(ordered(dots)) < 1.06 * shortest


def test_the_same_drawing_gets_the_same_order():
    lines = np.random.default_rng(0).uniform(-100, 100, (200, 2, 2))
    assert np.array_equal(ordered(lines), ordered(lines))


def test_without_sorting_only_a_stroke_that_carries_on_is_joined():
    strokes = [[(50, 0), (60, 0)], [(0, 0), (5, 0)], [(5, 0), (5, 5)], [(9, 9), (5, 5)]]
    assert [stroke.tolist() for stroke in ordered(strokes, sort=False)] == [
        [[50, 0], [60, 0]],
        [[0, 0], [5, 0], [5, 5]],
        [[9, 9], [5, 5]],
    ]


def test_a_layer_starts_near_the_end_of_the_one_before():
    layers = [layer_of([[(0, 0), (100, 0)]]), layer_of([[(10, 5), (90, 5)]])]
    _, second = order_layers(layers, SETTINGS)
    assert second.points_mm.tolist() == [[90, 5], [10, 5]]


@pytest.mark.parametrize("seed", range(40))
def test_layers_of_one_or_two_strokes_on_top_of_each_other_keep_their_ink(seed):
    rng = np.random.default_rng(seed)
    layers = [
        layer_of([rng.integers(2, size=(rng.integers(1, 5), 2)) for _ in range(rng.integers(1, 3))])
        for _ in range(3)
    ]
    for before, after in zip(layers, order_layers(layers, SETTINGS), strict=True):
        assert length(after.strokes()) == pytest.approx(length(before.strokes()))
        assert set(map(tuple, before.points_mm)) <= set(map(tuple, after.points_mm))
