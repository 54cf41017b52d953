import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtnd.errors import DtndError
from dtnd.files.units import parse_length, parse_place, parse_size
from dtnd.geometry import Area
from dtnd.planning.errors import OutsideAreaError
from dtnd.planning.options import PlanOptions
from dtnd.planning.placement import extent_of, largest_scale, place

SAFE = Area(-190, -229, 190, 350)
TRIANGLE = np.array([(10, 20), (110, 20), (10, 70)], dtype=float)


def placed(points, **choices):
    return place(np.array(points, dtype=float), "art", PlanOptions(**choices), SAFE)


@pytest.mark.parametrize(
    ("choices", "extent"),
    [
        ({}, (-50, -25, 50, 25)),
        ({"as_is": True}, (10, 20, 110, 70)),
        ({"as_is": True, "at": (-10, 5)}, (0, 25, 100, 75)),
        ({"as_is": True, "rotate": 90}, (-70, 10, -20, 110)),
        ({"at": (30, -40)}, (-20, -65, 80, -15)),
        ({"fit": (200, 150)}, (-100, -50, 100, 50)),
        ({"fit": (200, 10)}, (-10, -5, 10, 5)),
        ({"fit": (210, 297), "margin": 15}, (-90, -45, 90, 45)),
        ({"fit": (210, 297), "rotate": -90}, (-74.25, -148.5, 74.25, 148.5)),
        ({"fit": (380, 380)}, (-190, -95, 190, 95)),
    ],
)
def test_options_put_the_drawing_where_they_say(choices, extent):
    assert extent_of(placed(TRIANGLE, **choices)) == pytest.approx(extent)


def test_rotation_is_anticlockwise():
    assert placed([(10, 0)], as_is=True, rotate=30)[0] == pytest.approx((75**0.5, 5))


def test_a_line_is_fitted_by_its_length_and_a_dot_stays_a_dot():
    assert placed([(0, 3), (1, 3)], fit=(100, 50)).tolist() == [[-50, 0], [50, 0]]
    assert placed([(7, 3)], fit=(100, 50)).tolist() == [[0, 0]]


@pytest.mark.parametrize("seed", range(20))
def test_curves_are_never_flattened_for_a_smaller_scale_than_they_get(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 9, (rng.integers(2, 6), 2))
    choices = {"fit": tuple(rng.uniform(20, 300, 2)), "rotate": rng.choice([0, 90, 180, 17, 45])}
    result = placed(points, **choices)
    scale = np.linalg.norm(result[1] - result[0]) / np.linalg.norm(points[1] - points[0])
    assert scale <= largest_scale(PlanOptions(**choices), *np.ptp(points, axis=0)) + 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_the_option_that_a_refusal_names_makes_the_drawing_fit(seed):
    rng = np.random.default_rng(seed)
    points = TRIANGLE * rng.uniform(0.5, 16, 2) + rng.uniform(200, 900, 2)
    choices = {"as_is": True} if seed % 2 else {"at": (500, -300)}
    with pytest.raises(OutsideAreaError) as refusal:
        placed(points, **choices)
    error = refusal.value
    choices = choices | {"at": error.at} if error.at else {"fit": error.fit}
    assert SAFE.holds(extent_of(placed(points, **choices)))


def test_a_wide_drawing_is_refused_with_its_size_and_a_paper():
    with pytest.raises(OutsideAreaError, match="612 mm wide, but the safe area is 380") as refusal:
        placed([(0, 0), (612, 800)])
    assert (refusal.value.paper, refusal.value.fit) == ("a3", (297, 420))


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_size, "200x150mm", (200, 150)),
        (parse_size, " 20cm X 150 MM", (200, 150)),
        (parse_size, "10×5in", (254, 127)),
        (parse_size, "A4", (210, 297)),
        (parse_size, "a4-landscape", (297, 210)),
        (parse_place, "-5, 2.5cm", (-50, 25)),
        (parse_length, "20m", 20_000),
        (parse_length, ".5", 0.5),
    ],
)
def test_sizes_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == pytest.approx(value)


@given(st.text("0123456789.,x -+mcinae", max_size=12))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_text_is_a_finite_size_or_a_plain_error(text):
    for parse in (parse_size, parse_place, parse_length):
        try:
            assert np.isfinite(parse(text)).all()
        except DtndError as error:
            assert repr(text) in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"margin": 5}, "`fit`"),
        ({"fit": (20, 20), "margin": 10}, "no room"),
        ({"fit": (-20, 20)}, "no room"),
        ({"fit": (20, 20), "as_is": True}, "only one"),
        ({"rotate": float("nan")}, "finite"),
        ({"pause_every": 20}, "20m"),
    ],
)
def test_options_that_cannot_work_are_refused(choices, message):
    with pytest.raises(DtndError, match=message):
        PlanOptions(**choices)
