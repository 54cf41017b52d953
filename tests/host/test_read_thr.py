import math

import numpy as np
import pytest

from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from support.drawings import assert_strokes, box_mm, distances_mm, length_mm, strokes_of

TRACK = "0 0\n1.5 0.5\n-2.25 1\n"


def read(text, **options):
    return read_drawing(NamedBytes("a.THR", text.encode()), **options)


def test_one_turn_at_the_rim_is_a_circle_of_the_tables_size():
    drawing = read(f"0 1\n{math.tau} 1")
    assert length_mm(drawing) == pytest.approx(200 * math.pi, rel=1e-4)
    assert box_mm(drawing) == pytest.approx([-100, -100, 100, 100], abs=0.01)


def test_the_angle_runs_clockwise_from_the_top():
    (stroke,) = strokes_of(read(f"0 1\n{math.pi / 2} 1"))
    np.testing.assert_allclose(stroke[[0, -1]], [(0, 100), (100, 0)], atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_any_track_keeps_to_its_spirals_at_the_size_on_the_wall(seed):
    random = np.random.default_rng(seed)
    rows = np.column_stack((random.normal(0, 5, 4).cumsum(), random.random(4)))
    text = "\n".join(f"{theta} {rho}" for theta, rho in rows)
    (stroke,) = strokes_of(read(text, flatness_mm=0.05, scale_for=lambda *_: 5))
    theta, rho = (np.interp(np.linspace(0, 3, 200), range(4), column) for column in rows.T)
    exact = 100 * rho[:, None] * np.column_stack((np.sin(theta), np.cos(theta)))
    assert distances_mm(exact, stroke).max() < 0.01


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# made today\r\n\r\n" + TRACK.replace("\n", " // a row\r\n"),
        "My track\ntheta rho\n" + TRACK.replace(" ", "\t"),
        TRACK.replace(" ", ","),
        TRACK.replace(" ", ", "),
        TRACK.replace(".", ","),
        TRACK.replace(".", ",").replace(" ", ";"),
    ],
)
def test_ways_of_writing_give_the_same_track(text):
    assert_strokes(read(text), strokes_of(read(TRACK)))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 nan", "line 4"),
        ("1 80", "line 4.*off the table"),
        ("1", "line 4"),
        ("1 0.5 2", "line 4"),
        ("oops", "line 4"),
        ("1e8 1", "4,000,000 points"),
    ],
)
def test_a_bad_row_is_refused(row, message):
    with pytest.raises(DtndError, match=message):
        read(TRACK + row)
