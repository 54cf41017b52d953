"""Which pen draws each layer, and when."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2lab

from dtnd.drawing.model import Drawing
from dtnd.drawing.photo import Photo
from dtnd.files.disk import NamedBytes
from dtnd.planning.colours import in_words, lab_of
from dtnd.planning.compose import compose
from dtnd.planning.errors import OptionError
from dtnd.planning.options import Item, ItemOptions, Text
from dtnd.planning.plan import PlanOptions, plan_job

BLACK, RED, YELLOW, BLUE = "#000000", "#ff0000", "#ffff00", "#0000ff"


def drawing(*layers):
    """A level line for each name and colour. Each is longer than the one before."""
    lines = (Drawing.from_strokes([[(0, i), (10 + i, i)]]).layers[0] for i in range(len(layers)))
    return Drawing(
        tuple(replace(one, name=n, colour=c) for one, (n, c) in zip(lines, layers, strict=True))
    )


POSTER = drawing(("Frame", BLACK), ("Sun", YELLOW), ("Roof", RED), ("Title", BLACK), ("Sky", BLUE))


def drawn(source, **choices):
    ink = compose(source, options=PlanOptions(**choices))
    return [(layer.name, layer.colour) for layer in ink.layers]


@pytest.mark.parametrize(
    ("choices", "names"),
    [
        ({}, "Sun Roof Sky Frame Title"),
        ({"pen_order": ("file",)}, "Frame Sun Roof Title Sky"),
        ({"keep_order": True}, "Frame Sun Roof Title Sky"),
        ({"pen_order": ("blue", "title")}, "Sky Title Frame Sun Roof"),
        ({"only": ("black", "SUN")}, "Sun Frame Title"),
        ({"only": ("000000",), "skip": ("Frame",)}, "Title"),
        ({"skip": ("#e00010",)}, "Sun Sky Frame Title"),
        ({"pen_map": (("Sun", "black"),)}, "Roof Sky Frame Sun Title"),
        ({"pens": ("navy", "orange")}, "Sun Roof Frame Title Sky"),
    ],
)
def test_layers_come_light_to_dark_unless_the_owner_chooses(choices, names):
    assert [name for name, _ in drawn(POSTER, **choices)] == names.split()


def test_each_pen_is_asked_for_once():
    totals = plan_job(POSTER).totals
    assert (totals.pens, totals.pauses) == ([YELLOW, RED, BLUE, BLACK], 3)
    assert totals.pen_names[0] == "yellow (#ffff00)"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (BLACK, "#231f20", True),
        (RED, "#ed1c24", True),
        (BLUE, "#0000fe", True),
        (BLACK, "#666666", False),
        (BLACK, "#000080", False),
        (RED, "#ff8800", False),
        ("#1f77b4", "#17becf", False),
    ],
)
def test_nearly_equal_colours_share_the_pen_that_has_most_ink(one, other, is_same):
    pens = {colour for _, colour in drawn(drawing((one, one), (other, other)))}
    assert pens == ({other} if is_same else {one, other})


def test_near_colours_stay_apart_in_a_wireframe_or_if_the_owner_has_both():
    near = drawing(("a", BLACK), ("b", "#111111"))
    for choices in ({"render": "wireframe"}, {"pens": (BLACK, "#111111")}):
        assert drawn(near, **choices) == [("b", "#111111"), ("a", BLACK)]


@pytest.mark.parametrize(
    ("colour", "pens", "pen"),
    [
        ("red", "cyan magenta yellow black", "#ff00ff"),
        ("blue", "black red", BLACK),
        ("orange", "black red", RED),
        ("#cccccc", "black red", BLACK),
        ("skyblue", "black red blue", BLUE),
    ],
)
def test_a_colour_gets_the_pen_that_an_owner_would_pick(colour, pens, pen):
    assert drawn(drawing(("a", colour)), pens=tuple(pens.split())) == [("a", pen)]


def test_an_items_own_pen_counts_among_those_that_the_owner_has():
    title = Item(Text("Hi"), ItemOptions(colour="red", at=(0, 50)))
    assert drawn([drawing(("a", BLUE)), title], pens=("black",)) == [("", RED), ("a", BLACK)]


def test_on_dark_paper_the_ink_is_white_and_a_photo_is_no_negative():
    pixels = np.zeros((20, 40), np.uint8)
    pixels[:, 20:] = 255
    options = PlanOptions(fit=(40, 40), paper_colour="black")
    (photo,) = compose(Photo(Image.fromarray(pixels)), options=options).layers
    assert (photo.colour, photo.is_shading) == ("#ffffff", False)
    assert photo.points_mm[:, 0].min() > -1
    assert drawn(Text("Hi"), paper_colour="navy") == [("", "#ffffff")]
    assert drawn(drawing(("", "#111111"), ("", RED)), paper_colour="black")[0] == ("", "#ffffff")


def test_a_chosen_layer_stays_in_register_with_the_others():
    whole, part = (
        compose(POSTER, options=PlanOptions(fit="a5", only=only)) for only in ((), ("Sun",))
    )
    assert part.layers[0].points_mm.tolist() == whole.layers[0].points_mm.tolist()


@pytest.mark.parametrize(("groups", "pauses"), [("layer", 1), ("colour", 0)])
def test_a_pause_for_each_layer_skips_its_shading_and_its_near_colours(groups, pauses):
    body = """<g><rect width="9" height="9"/><path d="M0,20H9" stroke="#111"/>
        <path d="M0,25H9" stroke="#000"/></g><g id="b"><path d="M0,30H9" stroke="#000"/></g>"""
    file = NamedBytes("a.svg", f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>'.encode())
    options = PlanOptions(layers=groups, pause_each_layer=True)
    assert plan_job(file, options=options).totals.pauses == pauses


def test_in_the_files_order_shading_stays_with_its_layer():
    body = """<g id="a"><path d="M0,20H9" stroke="blue"/></g>
        <g id="b"><rect width="9" height="9" fill="red"/><path d="M0,30H9" stroke="red"/></g>"""
    file = NamedBytes("a.svg", f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>'.encode())
    assert drawn(file, layers="layer", keep_order=True) == [("a", BLUE), ("b", RED), ("b", RED)]


def test_every_stop_of_a_program_is_kept_in_its_turn():
    code = "".join(f"T{n}\nG0 X0 Y{n}\nG1 X9\n" for n in range(1, 9))
    plan = plan_job(NamedBytes("a.gcode", code.encode()), options=PlanOptions(pen="g0"))
    assert [layer["name"] for layer in plan.totals.layers] == [f"T{n}" for n in range(1, 9)]
    assert (plan.totals.pauses, plan.totals.pen_names[1]) == (7, "pen 2 (T2)")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"only": ("Moon",)}, "Choose from: Frame, Sun, .*#ffff00"),
        ({"skip": ("green",)}, "no layer or colour"),
        ({"only": ("Sun",), "skip": ("yellow",)}, "nothing to draw"),
        ({"pens": ("blak",)}, "'blak' in `pens` is no colour"),
        ({"pen_map": (("Sun", "Roof"),)}, "no colour"),
    ],
)
def test_a_name_that_means_nothing_is_refused(choices, message):
    with pytest.raises(OptionError, match=message):
        drawn(POSTER, **choices)


def test_lightness_and_hue_agree_with_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (200, 3), dtype=np.uint8)
    found = lab_of([f"#{row.tobytes().hex()}" for row in rgb])
    assert found == pytest.approx(rgb2lab(rgb), abs=0.1)


@pytest.mark.parametrize(
    ("colour", "name"),
    [("#e53935", "red"), ("#1e88e5", "blue"), ("#43a047", "green"), ("#231f20", "black")],
)
def test_a_pen_has_a_plain_name(colour, name):
    assert in_words([colour]) == [f"{name} ({colour})"]
