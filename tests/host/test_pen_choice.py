"""Gradients and mixtures get pens that can give their colours."""

import io

import numpy as np
import pytest
import resvg_py
from PIL import Image

from dtnd.files.disk import NamedBytes
from dtnd.planning.plan import PlanOptions, plan
from dtnd.report.preview import preview_bytes

SQUARE = '<rect width="60" height="60" fill="{}" fill-opacity="{}"/>'
HALF = '<rect width="30" height="60" fill="{}" fill-opacity="{}"/>'


def gradient(first, last):
    stops = f'<stop stop-color="{first}"/><stop offset="1" stop-color="{last}"/>'
    return f'<linearGradient id="g">{stops}</linearGradient>{SQUARE.format("url(#g)", 1)}'


SHADOW = SQUARE.format("#ffdd00", 1) + HALF.format("#000", 0.3)
PICTURES = {
    "a night sky": (gradient("#000066", "#ffffff"), ["#000066"]),
    "a highlight": (SQUARE.format("#cc0000", 1) + HALF.format("#ffffcc", 0.4), ["#cc0000"]),
    "a tint": (SQUARE.format("#f8f8f8", 1) + SQUARE.format("#0000ff", 0.12), ["#0000ff"]),
    "a shadow": (SHADOW, ["#ffdd00", "#000000"]),
    "a graded shadow": (
        SQUARE.format("#ffdd00", 1) + gradient("#00000000", "#00000080"),
        ["#ffdd00", "#000000"],
    ),
}


def svg(body):
    size = 'width="70mm" height="70mm" viewBox="-5 -5 70 70"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def planned(body, **options):
    return plan(NamedBytes("x.svg", svg(body).encode()), options=PlanOptions(**options))


def pens_of(path):
    return [layer["colour"] for layer in path.notes["layers"]]


def quarters(png, share):
    """The mean colours of four upright strips of the picture's middle."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    middle, half = np.divide(image.size, 2), 0.45 * share * image.width
    box = (*(middle - half), *(middle + half))
    return np.asarray(image.resize((4, 1), Image.Resampling.BOX, box)) / 255


def shown_and_drawn(body, path):
    shown = resvg_py.svg_to_bytes(svg(body), dpi=96, background="#ffffff")
    return quarters(shown, 60 / 70), quarters(preview_bytes(path, plain=True), 60 / 210)


@pytest.mark.parametrize("name", PICTURES)
def test_the_ink_has_the_colours_that_resvg_shows(name):
    body, pens = PICTURES[name]
    path = planned(body)
    shown, drawn = shown_and_drawn(body, path)
    assert pens_of(path) == pens
    assert abs(drawn - shown).max() < 0.1


def test_a_change_of_hue_gets_no_black():
    assert len(pens_of(planned(gradient("#ffff00", "#ff6600")))) == 1


def test_a_shadow_does_not_turn_white_on_dark_paper():
    assert pens_of(planned(SHADOW, paper_colour="navy")) == ["#ffdd00"]


def test_a_dark_page_gets_no_shadow():
    page = '<rect x="-5" y="-5" width="70" height="70" fill="#800000"/>'
    assert pens_of(planned(page + SHADOW)) == ["#ffdd00"]


def test_bright_colours_that_mix_need_no_other_pen():
    body = SQUARE.format("#ff0000", 1) + HALF.format("#0000ff", 0.3)
    assert set(pens_of(planned(body))) <= {"#ff0000", "#0000ff"}


@pytest.mark.parametrize("options", [{"one_pen": True}, {"pens": ("black",)}])
def test_one_pen_does_not_draw_a_shadow_twice(options):
    shown, drawn = shown_and_drawn(SHADOW, planned(SHADOW, **options))
    assert abs((drawn - shown) @ (0.299, 0.587, 0.114)).max() < 0.05
