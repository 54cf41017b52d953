import numpy as np
import pytest

from dtnd.drawing.choices import FONTS
from dtnd.drawing.examples import lissajous, rabbit, rabbit_outline
from dtnd.drawing.model import Drawing, TimedPath
from dtnd.drawing.text import text_drawing
from dtnd.errors import DtndError
from support.drawings import assert_strokes, box_mm, strokes_of


def test_arrays_become_strokes_and_dots():
    drawing = Drawing.from_strokes(iter([np.array([[0, 0], [0, 0], [1, 2]]), [(1, 2), (1, 2)]]))
    assert_strokes(drawing, [[(0, 0), (1, 2)], [(1, 2)]])


@pytest.mark.parametrize(
    "stroke", [[], [1, 2], [(1, 2, 3)], [(1, 2), (3,)], [(np.nan, 0)], [(1e99, 0)], [(1j, 0)], "ab"]
)
def test_a_bad_stroke_is_named(stroke):
    with pytest.raises(DtndError, match="stroke 1"):
        Drawing.from_strokes([[(0, 0)], stroke])


@pytest.mark.parametrize(
    ("times", "pen"), [([0, 0], True), ([0], True), ([0, np.inf], True), ([0, 1], [1, 1, 1])]
)
def test_bad_samples_are_refused(times, pen):
    with pytest.raises(DtndError):
        TimedPath.from_arrays(times, [(0, 0), (1, 1)], pen)


def test_capitals_stand_upright_on_the_baseline_at_the_height_asked():
    drawing = text_drawing("T", 30)
    assert box_mm(drawing)[1::2] == pytest.approx([0, 30])
    bar = max(strokes_of(drawing), key=lambda stroke: np.ptp(stroke[:, 0]))
    assert bar[:, 1] == pytest.approx(30)


def test_lines_run_down_the_page_and_accents_sit_above_their_letters():
    assert box_mm(text_drawing("H\r\nH"))[1] < -20
    assert box_mm(text_drawing("H\r\nH"))[2] == box_mm(text_drawing("H"))[2]
    *letter, accent = strokes_of(text_drawing("É"))
    assert_strokes(text_drawing("E"), letter)
    assert accent[:, 1].min() > 20


@pytest.mark.parametrize(
    ("text", "height_mm", "message"),
    [("a兔b☃", 20, "'兔', '☃'"), (" \n", 20, "empty"), ("a", float("nan"), "tall")],
)
def test_text_that_cannot_be_drawn_is_refused(text, height_mm, message):
    with pytest.raises(DtndError, match=message):
        text_drawing(text, height_mm)


def test_the_rabbit_is_closed_centred_and_smooth_across_its_seam():
    points = rabbit_outline(np.linspace(0, 1, 20_001))
    assert points[0] == pytest.approx(points[-1])
    assert points.min(axis=0) == pytest.approx(-points.max(axis=0), abs=0.1)
    assert np.ptp(points[:, 1]) == pytest.approx(100, abs=2)
    twice_round = np.concatenate((points, points[1:]))
    assert abs(np.diff(twice_round, 3, axis=0)).max() < 0.02 * abs(np.diff(points, 2, axis=0)).max()
    assert len(strokes_of(rabbit())) > 1


def test_the_lissajous_curve_has_the_papers_periods():
    path = lissajous()
    assert path.times_s[-1] == 100
    assert np.interp(15, path.times_s, path.points_mm[:, 0]) == pytest.approx(30.9017, abs=1e-4)
    assert np.interp(15, path.times_s, path.points_mm[:, 1]) == pytest.approx(95.1057, abs=1e-4)


@pytest.mark.parametrize("font", FONTS)
def test_each_font_has_signs_accents_and_other_alphabets(font):
    letters = "€°ß£±×µ²½©¿øÆŁőğşąệΩжЯ♥"
    shapes = {np.concatenate(strokes_of(text_drawing(c, font=font))).tobytes() for c in letters}
    assert len(shapes) == len(letters)
    assert len(strokes_of(text_drawing("í", font=font))) <= len(
        strokes_of(text_drawing("i", font=font))
    )
    assert box_mm(text_drawing("T", 21, font))[3] == pytest.approx(21, abs=1)


def test_a_typed_backslash_n_starts_a_line():
    assert_strokes(text_drawing(r"a\nb"), strokes_of(text_drawing("a\nb")))
    assert box_mm(text_drawing(r"a\\nb"))[1] > -10
    with pytest.raises(DtndError, match="sans, sans-bold"):
        text_drawing("a", font="Comic")
