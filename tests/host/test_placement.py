from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtnd.drawing.model import Drawing, TimedPath
from dtnd.errors import DtndError
from dtnd.files.units import parse_duration, parse_length, parse_place, parse_size
from dtnd.geometry import Area
from dtnd.planning.compose import compose
from dtnd.planning.errors import OutsideAreaError
from dtnd.planning.options import Item, ItemOptions, PlanOptions, Text
from dtnd.planning.placement import Room, extent_of, largest_scale, overlap
from dtnd.planning.plan import plan
from dtnd.settings import Settings
from dtnd.settings_file import settings_from

KIT = Settings()
TAPED = settings_from({"sheet": {"size": "A4", "x_mm": 30, "y_mm": -20}})
TRIANGLE = np.array([(10, 20), (110, 20), (10, 70)], dtype=float)


def art(points):
    return Drawing.from_strokes([points], "art")


def placed(points, settings=KIT, **choices):
    ink = compose(art(points), settings, PlanOptions(**choices), refuse_outside=True)
    return ink.layers[0].points_mm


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
        ({"fit": "a4"}, (-95, -47.5, 95, 47.5)),
        ({"fit": "a4", "margin": 0}, (-105, -52.5, 105, 52.5)),
        ({"fit": "210x297mm"}, (-105, -52.5, 105, 52.5)),
        ({"scale": 0.5}, (-25, -12.5, 25, 12.5)),
        ({"scale": 2, "as_is": True, "at": (-50, 0)}, (-30, 40, 170, 140)),
        ({"fit": "a4", "keep_page": True}, (-95, -128.5, 5, -78.5)),
        ({"settings": TAPED}, (-20, -45, 80, 5)),
        ({"settings": TAPED, "fit": "sheet"}, (-65, -67.5, 125, 27.5)),
        ({"settings": TAPED, "fit": "sheet", "rotate": 90}, (-39.25, -158.5, 99.25, 118.5)),
        ({"settings": TAPED, "at": (0, 0)}, (-50, -25, 50, 25)),
        ({"settings": TAPED, "as_is": True}, (10, 20, 110, 70)),
        ({"settings": TAPED, "keep_page": True}, (-65, -148.5, 35, -98.5)),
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
    options = PlanOptions(**choices)
    assert scale <= largest_scale(options, Room.of(options, KIT), *np.ptp(points, axis=0)) + 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_the_option_that_a_refusal_names_makes_the_drawing_fit(seed):
    rng = np.random.default_rng(seed)
    points = TRIANGLE * rng.uniform(0.5, 16, 2) + rng.uniform(200, 900, 2)
    choices = {"as_is": True} if seed % 2 else {"at": (500, -300)}
    machine = TAPED if seed % 3 else KIT
    with pytest.raises(OutsideAreaError) as refusal:
        placed(points, machine, **choices)
    error = refusal.value
    cures = [
        {"fit": error.fit},
        {"fit": error.paper},
        *[choices | {"at": error.at}] * bool(error.at),
    ]
    for cure in cures:
        ink = extent_of(placed(points, machine, **cure)).inset(1e-6)
        assert (machine.sheet.area or machine.safe_area).holds(ink)


def test_ink_off_the_sheet_is_refused_and_the_item_is_named():
    items = [art(TRIANGLE), Item(Text("Hi"), ItemOptions(at=(-70, 0)))]
    plan(items)
    with pytest.raises(OutsideAreaError, match=r"text would .* the sheet is x -75") as refusal:
        plan(items, TAPED)
    assert refusal.value.item == 1


def test_timed_samples_may_travel_off_the_sheet_but_not_draw_there():
    small = settings_from({"sheet": {"size": "20x20mm", "x_mm": 40}})
    points = [(0, 0), (35, 0), (45, 0)]
    plan(TimedPath.from_arrays([0, 5, 10], points, [0, 1, 1]), small)
    with pytest.raises(OutsideAreaError):
        plan(TimedPath.from_arrays([0, 5, 10], points), small)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({"size": "a44"}, "sheet.size"),
        ({"x_mm": 5}, "no size"),
        ({"size": "a4", "x_mm": 900}, "safe"),
    ],
)
def test_a_sheet_that_cannot_be_is_refused(sheet, message):
    with pytest.raises(DtndError, match=message):
        settings_from({"sheet": sheet})


@pytest.mark.parametrize("seed", range(30))
def test_several_sources_share_the_room_and_never_touch(seed):
    rng = np.random.default_rng(seed)
    sources = [art(TRIANGLE * rng.uniform(0.05, 3, 2)) for _ in range(rng.integers(0, 8))]
    sources += [Text("Wall" * rng.integers(1, 9)) for _ in range(rng.integers(not sources, 4))]
    fit = tuple(rng.uniform(30, 300, 2)) if seed % 3 else None
    items = compose(sources, options=PlanOptions(fit=fit, rotate=seed % 2 * 20)).items
    whole = extent_of(np.reshape([item.ink for item in items], (-1, 2)))
    assert whole.centre_mm == pytest.approx((0, 0), abs=1e-6)
    assert not fit or Area.around((0, 0), fit).holds(whole.inset(1e-6))
    assert fit or [item.scale for item in items] == pytest.approx([1] * len(items))
    for one, other in combinations(items, 2):
        shared = overlap(one.ink, other.ink)
        assert min(shared.width_mm, shared.height_mm) < 0


def test_a_caption_keeps_its_height_under_a_fitted_picture():
    picture, caption = compose([art(TRIANGLE), Text("HI", 12)], options=PlanOptions(fit="a4")).items
    assert (picture.ink.width_mm, caption.ink.height_mm) == pytest.approx((190, 12))
    assert picture.ink.bottom_mm - caption.ink.top_mm == pytest.approx(10)


def test_a_wide_drawing_is_refused_with_its_size_and_a_paper():
    with pytest.raises(OutsideAreaError, match="612 mm wide, but the safe area is 380") as refusal:
        placed([(0, 0), (612, 800)])
    assert (refusal.value.paper, refusal.value.fit) == ("a3", (376, 454))


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_size, "200x150mm", (200, 150)),
        (parse_size, " 20cm X 150 MM", (200, 150)),
        (parse_size, "10×5in", (254, 127)),
        (parse_size, "A4", (210, 297)),
        (parse_size, "a4-landscape", (297, 210)),
        (parse_place, "-5, 2.5cm", (-50, 25)),
        (parse_duration, "1h 30 Min", 5400),
        (parse_length, "20m", 20_000),
        (parse_length, ".5", 0.5),
    ],
)
def test_sizes_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == pytest.approx(value)


@given(st.text("0123456789.,x -+mcinae", max_size=12))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_text_is_a_finite_size_or_a_plain_error(text):
    for parse in (parse_size, parse_place, parse_length, parse_duration):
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
        ({"fit": "a4", "scale": 2}, "only one"),
        ({"scale": 0}, "above zero"),
        ({"render": "solid"}, "wireframe"),
        ({"rotate": float("nan")}, "finite"),
        ({"pause_every": 20}, "20m"),
    ],
)
def test_options_that_cannot_work_are_refused(choices, message):
    with pytest.raises(DtndError, match=message):
        PlanOptions(**choices)
