"""What is visible, against geometry and against shapely's own overlay."""

import base64
import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely
from fontTools import subset, ttLib
from PIL import Image

from dtnd.drawing.model import LeftOut
from dtnd.drawing.read import read_drawing
from dtnd.drawing.svg import fonts
from dtnd.drawing.wireframe import wireframe
from dtnd.errors import CancelledError, DtndError
from dtnd.files.disk import NamedBytes
from dtnd.planning.placement import extent_of
from dtnd.progress import Progress
from dtnd.visibility import areas, crowds
from dtnd.visibility.model import Visible
from dtnd.visibility.visible import visible
from support.drawings import length_mm, strokes_of

PEN = 'fill="none" stroke="#000" stroke-width=".4"'
LINE = f'<path d="M10 50H90" {PEN}/>'


def read(body, page='width="100mm" height="100mm" viewBox="0 0 100 100"'):
    return read_drawing(NamedBytes("a.svg", f"<svg {page}>{body}</svg>".encode()))


def see(body, shaded=False, **options):
    return visible(read(body).painting, shaded, **options)


def points(array):
    return " ".join(f"{x:.4f},{y:.4f}" for x, y in array)


@pytest.mark.parametrize(
    ("body", "expected_mm"),
    [
        (LINE * 3, 80),
        (f'<path d="M-.1 10V90" {PEN}/>', 80),
        (LINE + f'<path d="M95 50H70M20 50h5" {PEN}/>', 85),
        (f'<path d="M10 10H60H30V40" {PEN}/>', 80),
        (LINE + LINE.replace("#000", "red"), 80),
        (LINE + f'<path d="M10 50.1H90" {PEN}/>', 160),
        (
            "".join(
                f'<circle r="9" {PEN} transform="translate(50 50) rotate({a})"/>' for a in (0, 7)
            ),
            56.55,
        ),
        (f'<circle cx="50" cy="30" r="20" {PEN}/>' + LINE, 205.66),
        ('<rect x="9" y="9" width="20" height="20" fill="red" stroke="#000"/>', 80),
        ('<path d="M9 9h20v20h-20z" fill="red"/><path d="M29 9h20v20h-20z" fill="blue"/>', 140),
        ('<path d="M9 9h20v20h-20z"/><path d="M29.004 9h20v20h-20z"/>', 120),
        (f'<path d="M9 9h20v20h-20z"/><path d="M12 20h40" {PEN}/>', 103.2),
        ('<path d="M9 9h20v20h-20z"/><path d="M14 14h9v9h-9z" fill="#fff"/>', 116),
        (f'<rect width="100" height="100" {PEN}/>', 400),
        (LINE + '<path d="M0 50H99V70H0z" fill="#fff"/>', 80),
        (LINE + '<path d="M40 0H60V99H40z" fill="#fff" opacity=".5"/>', 80),
        (LINE + '<path d="M50 0V99" stroke="#fff" stroke-width="4"/>', 76),
        (LINE + '<path d="M50 0V99" stroke="red" stroke-width="2"/>', 179),
        (LINE + '<path d="M50 0V99" stroke="red" stroke-width="8"/>', 171),
        (
            LINE + '<g style="mix-blend-mode:multiply"><path d="M40 0h9v99h-9z" fill="red"/></g>',
            296,
        ),
        (f'<path d="M10 50H90" stroke-dasharray="1 .2" {PEN}/>', 80),
        (f'<path d="M10 50H90" pathLength="4" stroke-dasharray="1 9" {PEN}/>', 20),
        (LINE + '<path d="M10 60H90" stroke="red" stroke-width="0"/>', 80),
        ('<path d="M0 0h3"/>', 3),
        ('<path d="M9 9h20v20h-20z" fill="#fff"/>', 80),
        ('<rect width="100" height="100"/>', 400),
        ('<rect width="100" height="100" fill="#fffdf5"/><circle r="9" fill="#fff"/>' + LINE, 80),
        (
            f'<path d="M10 9H90" style="transform:rotate(90deg);transform-box:fill-box;'
            f'transform-origin:center" {PEN}/>',
            49,
        ),
    ],
)
def test_the_outline_has_each_visible_line_once(body, expected_mm):
    assert length_mm(see(body)) == pytest.approx(expected_mm, abs=0.3)


@pytest.mark.parametrize("seed", range(8))
def test_random_lines_among_random_covers_are_cut_as_shapely_cuts_them(seed):
    random, body, expected = np.random.default_rng(seed), "", []
    for _ in range(40):
        corners = (random.uniform(15, 85, 2) + random.uniform(-15, 15, (6, 2))).round(4)
        if random.random() < 0.5:
            body += f'<polyline points="{points(corners)}" {PEN}/>'
            expected.append(shapely.LineString(corners))
        else:
            body += f'<polygon points="{points(corners)}" fill="#fff" fill-rule="evenodd"/>'
            cover = shapely.Polygon()
            for pair in pairwise(corners[1:]):  # a fan, by parity
                cover ^= shapely.Polygon([corners[0], *pair])
            expected = [line - cover for line in expected]
    assert length_mm(see(body)) == pytest.approx(shapely.length(expected).sum(), rel=0.004)


@pytest.mark.parametrize("seed", range(8))
def test_random_fills_on_a_grid_become_regions_of_the_top_colour(seed):
    random, body, cells = np.random.default_rng(seed), "", np.full((20, 20), "#ffffff")
    for _ in range(30):
        colour, rule = random.choice(["#ffffff", "#ff0000", "#0000ff"]), random.integers(2)
        turns, data = np.zeros((20, 20)), ""
        for x, y, width, height in random.integers(1, 10, (random.integers(1, 4), 4)):
            way = random.choice((1, -1))
            data += f"M{x} {y}" + (
                f"h{width}v{height}H{x}z" if way > 0 else f"v{height}h{width}V{y}z"
            )
            turns[x : x + width, y : y + height] += way
        cells[(turns % 2 if rule else turns) != 0] = colour
        body += f'<path d="{data}" fill="{colour}" fill-rule="{("nonzero", "evenodd")[rule]}"/>'
    regions = see(body, shaded=True).regions
    x, y = np.indices(cells.shape) + 0.5
    assert len(regions) == len(set(cells.flat) - {"#ffffff"})
    for region in regions:
        assert region.area.is_valid
        assert (shapely.contains_xy(region.area, x, -y) == (cells == region.colour)).all()
    changes = (cells[1:] != cells[:-1]).sum() + (cells[:, 1:] != cells[:, :-1]).sum()
    assert length_mm(see(body)) == pytest.approx(changes, abs=0.1)


@pytest.mark.parametrize(("rule", "area"), [("evenodd", 64 - 36 + 16 - 4), ("nonzero", 64 - 4)])
def test_nested_rings_follow_the_fill_rule(rule, area):
    rings = "M1 1h8v8H1zM2 2h6v6H2zM3 3v4h4V3zM4 4v2h2V4z"
    (region,) = see(f'<path d="{rings}" fill-rule="{rule}"/>', shaded=True).regions
    assert region.area.area == pytest.approx(area)


def test_a_crop_is_measured_and_can_be_undone():
    body = f'<path d="M-100 50H200" {PEN}/><path d="M90 0h30v9h-30z"/>'
    art = see(body)
    assert extent_of(art.layers[0].points_mm) == pytest.approx((0, -50, 100, 0))
    assert art.cropped_mm == pytest.approx(200 + 49, abs=0.6)
    assert art.cropped_share == pytest.approx(249 / (249 + 138), abs=0.01)
    assert length_mm(whole := see(body, crop=False)) == pytest.approx(378)
    assert not whole.cropped_mm


@pytest.mark.parametrize(
    ("page", "background"),
    [
        ('viewBox="0 0 99 99"', '<rect width="100%" height="100%"/>'),
        ('viewBox="0 0 99 99" style="background-color:#000"', ""),
        (
            'viewBox="0 0 99 99"',
            '<clipPath id="c"><rect width="99" height="99"/></clipPath><g clip-path="url(#c)">'
            '<rect width="99" height="99" fill="#fff"/><rect width="99" height="99"/></g>',
        ),
    ],
)
def test_on_a_black_page_white_is_ink_and_black_erases(page, background):
    body = background + LINE.replace("#000", "#fff") + '<path d="M50 0H99V99H50z"/>'
    art = visible(read(body, page).painting, shaded=True)
    assert (art.paper, art.regions, [one.colour for one in art.layers]) == (
        "#000000",
        (),
        ["#ffffff"],
    )
    assert length_mm(art) == pytest.approx(40 * 25.4 / 96, abs=0.01)


def test_a_wide_stroke_is_a_line_unless_its_width_is_asked_for():
    body = LINE + '<path d="M10 20H90" stroke="#000" stroke-width="5"/>'
    assert length_mm(see(body, shaded=True)) == pytest.approx(160)
    art = see(body, shaded=True, stroke_widths=True)
    assert (length_mm(art), art.regions[0].area.area) == pytest.approx((80, 400))


def test_a_grey_is_a_tone_of_the_black_pen_wherever_it_is_placed():
    body = '<linearGradient id="g"><stop/><stop offset="1" stop-color="#fff"/></linearGradient>'
    body += '<path d="M0 0h40v9H0z" fill="url(#g)"/><path d="M0 20h9v9H0z" fill="#ccc"/>'
    graded, flat = see(body, shaded=True).transformed((0, 2, -2, 0, 5, 0)).regions
    assert (graded.colour, flat.colour) == ("#000000", "#000000")
    assert graded.tone_at(np.array([[9, 20], [9, 60]])) == pytest.approx((0.75, 0.25))
    assert flat.tone_at(np.zeros((1, 2))) == pytest.approx(0.2)


def test_dots_are_kept_once_and_can_be_hidden():
    dots = (
        f'<path d="M9 9h0M9 9h0M20 20h0M50 50h0" {PEN}/><circle cx="50" cy="50" r="5" fill="#fff"/>'
    )
    assert [len(stroke) for stroke in strokes_of(see(dots))] == [1, 1]


def test_a_wireframe_has_every_path_once_and_no_tiles():
    body = '<rect width="100" height="100" fill="#fff"/><pattern id="p" width=".1" height=".1">'
    body += '<circle r="1"/></pattern><path d="M-9 0h20v20H-9z" fill="url(#p)" stroke="red"/>'
    body += LINE * 2
    assert length_mm(Visible(wireframe(read(body).painting))) == pytest.approx(400 + 80 + 160)


def test_a_drawing_whose_layers_are_replaced_is_drawn_as_those_layers():
    drawing = read(LINE + '<circle r="9" fill="red"/>')
    assert replace(drawing, name="other").painting
    assert not replace(drawing, layers=drawing.layers[:1]).painting


def test_variables_are_inherited_through_a_clone_and_have_fallbacks():
    body = (
        '<style>:root{--a:var(--b, blue);--loop:var(--loop)}</style><defs><path id="p" d="M0 1h9" '
    )
    body += 'style="stroke:var(--a)"/></defs><use href="#p"/><use href="#p" y="1" style="--a:red"/>'
    body += '<g stroke="lime"><path d="M0 5h9" style="stroke:var(--loop)"/></g>'
    assert [one.colour for one in see(body).layers] == ["#0000ff", "#ff0000", "#00ff00"]


def test_text_is_set_on_a_machine_with_no_fonts_of_its_own(monkeypatch):
    bundled = [entry for entry in fonts._installed() if "mpl-data" in entry.source]
    monkeypatch.setattr(fonts, "_installed", lambda: bundled)
    monkeypatch.setattr(fonts, "_family", fonts._family.__wrapped__)
    drawing = read('<text y="50" style="font: bold 20px Georgia">H</text>')
    assert drawing.notes == (
        "The font 'Georgia' is not installed, so its text is set in DejaVu Serif.",
    )
    assert np.ptp(drawing.layers[0].points_mm[:, 1]) == pytest.approx(20 * 0.729, abs=0.01)


def test_a_font_in_the_file_is_used():
    font = ttLib.TTFont(next(e.source for e in fonts._installed() if e.family == "cmr10"))
    (cutter := subset.Subsetter()).populate(text="I")
    cutter.subset(font)
    font.flavor = "woff2"
    font.save(packed := io.BytesIO())
    source = f"url(data:font/woff2;base64,{base64.b64encode(packed.getvalue()).decode()})"
    text = '<text y="50" font-family="{}">I</text>'
    own = read(f"<style>@font-face{{font-family:'Own';src:{source}}}</style>" + text.format("Own"))
    assert not own.notes
    assert length_mm(own) == pytest.approx(length_mm(read(text.format("cmr10"))))


def test_a_bitmap_is_named_when_only_outlines_are_drawn():
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "png")
    pixel = base64.b64encode(file.getvalue()).decode()
    art = see(f'{LINE}<image width="50" height="99" href="data:image/png;base64,{pixel}"/>')
    assert [type(note) for note in art.notes] == [LeftOut]


def nested(tag, inner):
    levels = (f'<{tag} id="m{i}">{inner.format(i + 1)}</{tag}>' for i in range(12))
    return "".join(levels) + inner.format(0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f'<path d="M0 0H1e8" stroke-dasharray="1" {PEN}/>', "dashes"),
        (
            f'<polygon points="{points(np.random.default_rng(0).uniform(0, 99, (5000, 2)))}"/>',
            "crossings",
        ),
        (nested("marker", f'<path d="M0 0{"h1" * 9}" marker-mid="url(#m{{}})"/>'), "every marker"),
        (nested("mask", '<rect width="9" height="9" mask="url(#m{0})"/>' * 9), "every marker"),
        (f"<text>{'a' * 100_001}</text>", "letters"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_past_a_limit_is_refused(body, message):
    with pytest.raises(DtndError, match=message):
        see(body)


@pytest.mark.parametrize("use", ['clip-path="url(#c)"', 'mask="url(#m)"', 'fill="url(#p)"'])
def test_a_definition_that_uses_itself_is_followed_once(use):
    shape = f'<rect width="20" height="20" stroke="red" {use}/>'
    shape += f'<circle r="9" {use}/>'
    body = f'<clipPath id="c">{shape}</clipPath><mask id="m">{shape}</mask>'
    assert length_mm(see(f'{body}<pattern id="p" width="1" height="1">{shape}</pattern>{shape}'))


def test_a_translucent_line_leaves_another_colour_under_it():
    art = see(LINE + LINE.replace('"#000"', '"red" stroke-opacity=".5"'))
    assert length_mm(art) == pytest.approx(160)


def test_a_cover_hides_only_where_its_mask_is_clear():
    mask = '<mask id="m"><path d="M0 0H50V99H0z" fill="#fff"/>'
    mask += '<path d="M50 0H99V99H50z" fill="#888"/>'
    cover = '</mask><path d="M30 40H70V60H30z" fill="#fff" mask="url(#m)"/>'
    assert length_mm(see(LINE + mask + cover)) == pytest.approx(60, abs=0.1)


def test_a_line_fades_out_under_enough_translucent_covers():
    cover = '<path d="M30 40H70V60H30z" fill="#fff" fill-opacity=".9"/>'
    assert length_mm(see(LINE + cover)) == pytest.approx(80)
    assert length_mm(see(LINE + 2 * cover)) == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize("opacity", [1, 0.1])
def test_a_pile_of_copies_is_one_shape(opacity):
    shape = f'<path d="M10 10L90 20L10 30z" fill-opacity="{opacity}"/>'
    art = see(shape * 2000, shaded=True)
    assert [(one.area.area, one.look) for one in art.regions] == [(pytest.approx(800), "#000000")]
    assert not art.notes


def test_copies_add_up_if_they_are_translucent_and_stay_if_they_are_clipped_apart():
    square = '<path d="M10 10h20v20h-20z" {}/>'
    assert see(square.format('fill-opacity=".5"') * 2, shaded=True).regions[0].look == "#404040"
    clip = '<clipPath id="c"><rect width="20" height="99"/></clipPath>'
    body = clip + square.format("") + square.format('clip-path="url(#c)"')
    assert length_mm(see(body)) == pytest.approx(80)


def seen_at(art, places):
    rgb = np.ones((len(places), 3))
    for region in (one for one in art.regions if not one.over):
        is_inside = shapely.contains_xy(region.area, *places.T)
        rgb[is_inside] = region.seen_at(places[is_inside])
    return rgb


CHANCE = np.random.default_rng(0)
DOTS = "".join(
    f'<circle cx="{x:.2f}" cy="{y:.2f}" r="5" fill="{fill}" fill-opacity="{opacity}"/>'
    for (x, y), (fill, opacity) in zip(
        CHANCE.normal(40, 9, (80, 2)),
        [("red", 0.3), ("blue", 0.3), ("#fff", 1), ("red", 1)] * 20,
        strict=True,
    )
)
TANGLE = points(CHANCE.uniform(5, 95, (40, 2)))


@pytest.mark.parametrize(
    "body",
    [
        DOTS + '<circle cx="90" cy="90" r="4"/>',
        f'<g opacity=".6">{DOTS}</g>',
        f'<polygon points="{TANGLE}"/>',
        f'<polygon points="{TANGLE}" fill-rule="evenodd"/>',
    ],
    ids=["dots", "veiled", "nonzero", "evenodd"],
)
def test_crowded_fills_look_on_a_grid_as_they_do_exactly(body, monkeypatch):
    exact = see(body, shaded=True)
    monkeypatch.setattr(areas, "MAX_CROSSINGS", 100)
    monkeypatch.setattr(crowds, "MAX_CROSSINGS", 100)
    gridded = see(body, shaded=True, pen_width_mm=0.2)
    assert not exact.notes
    assert "grid of 0.2 mm" in gridded.notes[0]
    shapes = [region.area for region in gridded.regions if not region.over]
    assert shapely.is_valid(shapes).all()
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum(), rel=1e-3)
    places = np.random.default_rng(0).uniform((0, -100), (100, 0), (20_000, 2))
    truth = seen_at(exact, places)
    assert abs(seen_at(gridded, places) - truth).sum() < 0.08 * (1 - truth).sum()


def test_a_fill_shows_behind_dashes_that_only_just_touch():
    dashes = 'stroke="#000" stroke-width="4" stroke-dasharray="4" stroke-linecap="round"'
    body = f'<rect x="20" y="20" width="60" height="50" fill="#aaa" {dashes}/>'
    fill, _ = see(body, shaded=True, stroke_widths=True).regions
    assert 56 * 46 < fill.area.area < 60 * 50


def test_hiding_can_be_cancelled():
    with pytest.raises(CancelledError):
        see(LINE, progress=Progress(cancelled=True))
