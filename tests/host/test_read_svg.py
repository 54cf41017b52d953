import gzip
import io
import math

import numpy as np
import pytest
import svgelements

from dtnd.errors import DtndError
from support.drawings import (
    assert_strokes,
    box_mm,
    distances_mm,
    length_mm,
    read_text,
    strokes_of,
)

PAGE = 'width="100mm" height="100mm" viewBox="0 0 100 100"'
LINE = '<line x2="10" stroke="black"/>'
OTHER = 'x1="50" x2="60" y2="50"'
LAYER = '<g inkscape:groupmode="layer" inkscape:label="{}">{}</g>'


def svg(body, page=PAGE):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" {page}>\n{body}\n</svg>'
    )


@pytest.fixture
def read(tmp_path):
    return lambda body, page=PAGE, **options: read_text(
        tmp_path, "a.svg", svg(body, page), **options
    )


def line(colour, y=0):
    return f'<line x2="10" y1="{y}" y2="{y}" stroke="{colour}"/>'


@pytest.mark.parametrize(
    ("page", "expected_mm"),
    [
        (PAGE, 10),
        ('width="2in" height="2in" viewBox="0 0 20 20"', 25.4),
        ('width="5CM" height="5cm" viewBox="0,0,100,100"', 5),
        ('width="72pt" height="6pc" viewBox="0 0 10 10"', 25.4),
        ('width="100mm" height="100mm"', 254 / 96),
        ('viewBox="0 0 50 50"', 254 / 96),
        ('width="100%" height="100%" viewBox="0 0 50 50"', 254 / 96),
        ("", 254 / 96),
        ('width="40mm" viewBox="0 0 20 90"', 20),
        ('height="180mm" viewBox="0 0 20 90"', 20),
        ('width="200mm" height="100mm" viewBox="0 0 100 100"', 10),
        ('width="200mm" height="100mm" viewBox="0 0 100 100" preserveAspectRatio="none"', 20),
        ('width="3cm" height="1cm" viewBox="0 0 10 10" preserveAspectRatio="xMinYMin slice"', 30),
        (PAGE + ' style="width:100%;height:auto"', 10),
    ],
)
def test_units_and_view_box_give_the_true_size(read, page, expected_mm):
    assert length_mm(read(LINE, page)) == pytest.approx(expected_mm, rel=1e-9)


@pytest.mark.parametrize(
    ("body", "box", "length"),
    [
        ('<rect x="1" y="2" width="30" height="20"/>', (1, -22, 31, -2), 100),
        ('<rect width="30" height="20" ry="5"/>', (0, -20, 30, 0), 60 + 10 * math.pi),
        ('<rect width="20" height="20" rx="99"/>', (0, -20, 20, 0), 20 * math.pi),
        ('<rect x="10%" width="50%" height="1em"/>', (10, -16, 60, 0), 132),
        ('<circle cx="5" cy="5" r="10"/>', (-5, -15, 15, 5), 20 * math.pi),
        ('<circle style="r:10px"/>', (-10, -10, 10, 10), 20 * math.pi),
        ('<ellipse rx="20" ry="10"/>', (-20, -10, 20, 10), 96.884),
        ('<polygon points="0,0 3,0 3,4"/>', (0, -4, 3, 0), 12),
        ('<polyline points="0,0 3,0 3,4" fill="none" stroke="red"/>', (0, -4, 3, 0), 7),
        ('<path d="M0 0H3V4" fill="red"/>', (0, -4, 3, 0), 12),
        ('<path d="M0 0h3v4zl-3-4"/>', (-3, -4, 3, 4), 17),
        ('<path d="M.5.5 1e1.5l1.-0"/>', (0.5, -0.5, 11, -0.5), 10.5),
        ('<path d="M0 0a5 5 0 0110 0"/>', (0, 0, 10, 5), 5 * math.pi),
        ('<path d="M0 0A1 1 0 0 0 10 0"/>', (0, -5, 10, 0), 5 * math.pi),
        ('<path d="M0 0A0 5 0 0 0 10 0"/>', (0, 0, 10, 0), 10),
        ('<line x1="-500" x2="500"/>', (-500, 0, 500, 0), 1000),
        ('<circle r="30" transform="skewX(30)"/>', (-34.641, -30, 34.641, 30), 200.01),
        (
            f'<g transform="translate(5) rotate(90)"><g transform="scale(2)">{LINE}</g></g>',
            (5, -20, 5, 0),
            20,
        ),
        ('<line x2="10" transform="rotate(180 10 0)"/>', (10, 0, 20, 0), 10),
        ('<line x2="10" transform="matrix(0,1,-1,0,3,4)"/>', (3, -14, 3, -4), 10),
        (
            '<line x2="10" style="transform:rotate(.5turn);transform-origin:center"/>',
            (90, -100, 100, -100),
            10,
        ),
        (f'<svg x="5" y="7">{LINE}</svg>', (5, -7, 15, -7), 10),
        (f'<svg x="5" width="50%" height="50" viewBox="0 0 10 10">{LINE}</svg>', (5, 0, 55, 0), 50),
        ('<svg width="9" height="9"/><line x2="50%"/>', (0, 0, 50, 0), 50),
        (
            f'<symbol id="s" viewBox="0 0 10 10">{LINE}</symbol>'
            '<use href="#s" x="1" width="20" height="20"/>',
            (1, 0, 21, 0),
            20,
        ),
        (
            f'<use xlink:href="#a" x="1" transform="scale(2)"/><defs><g id="a">{LINE}</g></defs>',
            (2, 0, 22, 0),
            20,
        ),
        (f"<a>{LINE}</a>", (0, 0, 10, 0), 10),
        (f'<g visibility="hidden"><g visibility="visible">{LINE}</g></g>', (0, 0, 10, 0), 10),
        (
            f'<switch><foreignObject requiredExtensions="x"/>'
            f'<line systemLanguage="xx" {OTHER}/>{LINE}<line {OTHER}/></switch>',
            (0, 0, 10, 0),
            10,
        ),
    ],
)
def test_shapes_have_their_size_and_length_with_y_up(read, body, box, length):
    drawing = read(body)
    assert box_mm(drawing) == pytest.approx(box, abs=0.006)
    assert length_mm(drawing) == pytest.approx(length, rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_random_paths_stay_within_the_flatness_of_svgelements(read, seed):
    random = np.random.default_rng(seed)
    counts = {"l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7}
    data, previous = "M1 2", ""
    for letter in random.choice(list(counts), 12):
        if previous + letter in ("qs", "ts", "ct", "st"):  # svgelements reflects across kinds
            continue
        data += letter.upper() if random.random() < 0.5 else letter
        for _ in range(random.integers(1, 3)):
            values = random.uniform(-30, 30, counts[letter]).round(2)
            if letter == "a":
                values[:2], values[3:5] = abs(values[:2]) + 8, random.integers(0, 2, 2)
            data += " ".join(f"{value:g}" for value in values) + " "
        previous = letter
    (stroke,) = strokes_of(read(f'<path d="{data}" transform="matrix(1 .3 -.5 .7 2 3)"/>'))
    segments = list(svgelements.Path(data))[1:]
    exact = np.concatenate([segment.npoint(np.linspace(0, 1, 23)) for segment in segments])
    exact = (exact @ [[1, 0.3], [-0.5, 0.7]] + (2, 3)) * (1, -1)
    assert distances_mm(exact, stroke).max() <= 0.00501
    assert stroke[-1] == pytest.approx(exact[-1])


def test_a_smooth_curve_reflects_only_its_own_kind(read):
    drawing = read('<path d="M0 0Q5 -9 10 0S20 0 20 0"/>')
    assert box_mm(drawing)[1] == 0


def test_curves_are_cut_for_the_size_that_they_will_have(read):
    asked = []
    body = '<rect width="100" height="100" fill="white"/><circle cx="9" cy="5" r="1"/>'
    drawing = read(body, scale_for=lambda *size: asked.append(size) or 100)
    (circle,) = strokes_of(drawing)
    sag = 1 - np.linalg.norm((circle[1:] + circle[:-1]) / 2 - (9, -5), axis=1)
    assert asked == [pytest.approx((2, 2))]
    assert 0.004 < 100 * sag.max() <= 0.005


def test_strokes_of_no_length_are_dots_and_bare_moves_are_nothing(read):
    drawing = read('<path d="M9 9M1 1zM2 2h0M3 3c0 0 0 0 0 0M8 8"/><path d=""/><circle r="0"/>')
    assert_strokes(drawing, [[(1, -1)], [(2, -2)], [(3, -3)]])


@pytest.mark.parametrize(
    "hidden",
    [
        *(f"<{tag}><line {OTHER}/></{tag}>" for tag in ("defs", "symbol", "clipPath", "mask")),
        *(f"<{tag}><line {OTHER}/></{tag}>" for tag in ("marker", "pattern", "metadata", "font")),
        f'<g display="none"><line display="inline" {OTHER}/></g>',
        f'<g style="OPACITY: 0.0"><line {OTHER}/></g>',
        f'<g visibility="collapse"><line {OTHER}/></g>',
        f'<line fill="none" {OTHER}/>',
        f'<line fill-opacity="0" stroke="red" stroke-opacity="0" {OTHER}/>',
        f'<line fill="transparent" stroke="rgba(1,2,3,0)" {OTHER}/>',
        f'<line transform="scale(0)" {OTHER}/>',
        f'<line class="a b" {OTHER}/><style><![CDATA[/* }} */ .x, .b.a {{display:none}}]]></style>',
        f'<style>#g line{{display:none}}</style><g id="g"><g><line {OTHER}/></g></g>',
        f"<style>@media print{{g>*{{display:none}}}}</style><g><line {OTHER}/></g>",
        f'<style>[k="v"]{{display:none!important}}</style><line k="v" style="display:x" {OTHER}/>',
        f'<x:line xmlns:x="urn:x" {OTHER}/>',
        '<rect width="100%" height="100%" fill="#eee"/>',
        '<path d="M-5 -5H80V80H-5z" fill="#fff"/>',
    ],
)
def test_what_a_viewer_does_not_show_is_left_out(read, hidden):
    assert_strokes(read(hidden + LINE), [[(0, 0), (10, 0)]])


@pytest.mark.parametrize(
    "shape",
    [
        '<circle cx="50" cy="50" r="50" fill="gold"/>',
        '<path d="M0 0H100V100z" fill="gold"/>',
        '<rect width="100" height="100" fill="white" stroke="black"/>',
    ],
)
def test_a_shape_as_large_as_the_page_is_not_always_a_background(read, shape):
    assert len(strokes_of(read(shape + LINE))) == 2


def test_an_all_white_icon_is_drawn_in_black(read):
    assert [layer.colour for layer in read('<circle r="3" fill="white"/>').layers] == ["#000000"]


@pytest.mark.parametrize("x", [0, 50])
def test_a_white_fill_over_or_beside_ink_is_outlined_with_that_pen(read, x):
    drawing = read(f'<circle r="9" fill="red"/><circle cx="{x}" r="3" fill="white"/>')
    assert [(layer.colour, len(layer.strokes())) for layer in drawing.layers] == [("#ff0000", 2)]


@pytest.mark.parametrize(
    "body",
    [
        '<style>#i{stroke:red} .c{stroke:blue} line{stroke:lime}</style><line id="i" class="c"/>',
        '<style>.c{stroke:blue} .d{stroke:red}</style><line class="d c" stroke="lime"/>',
        '<style>line{stroke:blue}</style><line style="stroke:#F00"/>',
        "<style>line{stroke:red} svg>line,line:hover{stroke:blue}</style><g><line/></g>",
        '<style>@media (min-width:9px){line{stroke:blue}}</style><line stroke="red"/>',
        '<g color="red" stroke="currentColor"><line stroke="inherit"/></g>',
        '<defs><line id="a"/></defs><use href="#a" stroke="rgb(100%, 0%, 0%)"/>',
        '<line fill="RGB(255 0 0)"/>',
        '<line stroke="red" style="stroke:no-such(1)"/>',
        '<line style="stroke:light-dark(rgb(255, 0, 0), blue)"/>',
        '<line stroke="oklch(62.8% 0.2577 29.23)"/>',
        "<style>g ~ :not(g):last-of-type{stroke:hsl(0 100% 50%)}</style><g/><line/>",
        '<style>g:has(>line:nth-child(1))+*{stroke:red}</style><g><line fill="none"/></g><line/>',
    ],
)
def test_the_cascade_chooses_the_colour(read, body):
    assert [layer.colour for layer in read(body).layers] == ["#ff0000"]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (
            "auto",
            [("sky #ff0000", "#ff0000", 1), ("sky #0000ff", "#0000ff", 2), ("海 $", "#ff0000", 1)],
        ),
        ("layer", [("sky", "#0000ff", 3), ("海 $", "#ff0000", 1)]),
        ("colour", [("#ff0000", "#ff0000", 2), ("#0000ff", "#0000ff", 2)]),
    ],
)
def test_layers_follow_inkscape_or_colour(read, mode, expected):
    sky = LAYER.format("sky", line("red") + line("blue", 1) + line("blue", 2))
    layers = read(sky + LAYER.format("海 $", line("red", 3)), layers=mode).layers
    assert [(layer.name, layer.colour, len(layer.strokes())) for layer in layers] == expected


@pytest.mark.parametrize(
    ("body", "remark"),
    [
        ("<flowRoot><flowPara>Hi</flowPara></flowRoot>", "Convert to Text"),
        ('<image href="a.png"/>', "Embed them"),
        ('<use href="#gone"/>', "missing"),
        ('<g clip-path="circle(9px)"/>', "no <clipPath>"),
        ('<g filter="url(#f)"/>', "filter"),
        ("<text>\U000f0123</text>", "No installed font has"),
        ('<text font-family="Nonesuch">a</text>', "'Nonesuch' is not installed"),
        ('<line x2="1" fill="none"/>', "no visible stroke"),
        ('<hatch id="h"/><g style="fill: url(\'#h\') red"><circle r="1"/></g>', "1 pattern"),
        ("<style>g:unheard-of {display:none}</style>", "not applied"),
    ],
)
def test_what_cannot_be_drawn_is_named(read, body, remark):
    assert read(LINE).notes == ()
    assert remark in " ".join(read(LINE + body).notes)


def test_a_gradient_or_an_unused_pattern_is_not_named_as_a_pattern_fill(read):
    paints = '<pattern id="dots"/><linearGradient id="sky"/>'
    assert read(paints + '<circle r="1" fill="url(#sky)" stroke="red"/>').notes == ()


def test_a_file_with_no_shapes_is_not_blamed_on_its_size(read):
    with pytest.raises(DtndError, match=r"nothing to draw\. It has no shapes") as refusal:
        read("<g/>", page='width="60" height="60"')
    assert "--fit" not in str(refusal.value)


def test_a_file_of_only_a_linked_image_is_refused_with_the_cure(read):
    with pytest.raises(DtndError, match=r"nothing to draw.*Embed them"):
        read('<image href="a.png"/>')


@pytest.mark.parametrize(
    ("body", "drawn_mm"),
    [
        ('<path d="M0 0L3 4L7"/>', 5),
        ('<path d="M0 0L3 4 X 7 7"/>', 5),
        ('<path d="M0 0L3 4 5 NaN L9 9"/>', 5),
        ('<path d="M0 0L3 4 Infinity 1"/>', 5),
        ('<path d="M0 0L3 4z 1 1"/>', 10),
        ('<path d="L5 5"/>', 0),
        ('<path d="M0 0A1 1 0 2 0 5 5"/>', 0),
        ('<path d="M0 0L3 4 1e999 0L9 9"/>', 5),
        ('<path d="M0 0L3 4A1e999 1 0 0 0 9 9"/>', 5),
        ('<polyline points="0 0 3 4 -1e999 1 9 9"/>', 5),
        ('<line x2="1e999" y2="5"/>', 5),
        ('<path d="M0 0C1e300 0 0 0 1 1"/>', 0),
        ('<polyline points="0 0 3 4 1"/>', 5),
        ('<polyline points="0,0 3,4 undefined,1"/>', 5),
        ('<circle r="nan"/>', 0),
        ('<rect width="-1" height="1"/>', 0),
        ('<line x2="3furlongs" y2="5"/>', 5),
        ('<line x2="5" transform="rotate(1,2)"/>', 5),
        ('<line x2="5" transform="scale(2"/>', 5),
        ('<line x2="5" stroke-width="-1"/>', 5),
        ('<line x2="5" stroke="#12"/>', 5),
        ('<svg viewBox="0 0 0"><line x2="5"/></svg>', 5),
    ],
)
def test_a_mistake_loses_only_what_a_browser_loses_and_its_line_is_named(read, body, drawn_mm):
    drawing = read(f'{LINE}<g stroke="black">\n{body}</g>')
    assert length_mm(drawing) == pytest.approx(10 + drawn_mm)
    (note,) = drawing.notes
    assert "line 3: " in note


def test_damaged_xml_is_refused_with_its_line(read):
    with pytest.raises(DtndError, match=r"a\.svg: line 3: "):
        read(f"{LINE}\n<line x2=3/>")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.svgz", lambda text: gzip.compress(text.encode())),
        ("A.SVG", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.svg", lambda text: text.encode("utf-16")),
        ("a.txt", lambda text: '\n<?xml version="1.0"?>' + text),
        ("a.svg", lambda text: text.replace('xmlns="http://www.w3.org/2000/svg"', "")),
        ("a.svg", lambda text: '<!DOCTYPE svg [<!ENTITY s "red">]>' + text.replace("black", "&s;")),
    ],
)
def test_ways_of_saving_give_the_same_drawing(tmp_path, name, save):
    assert_strokes(read_text(tmp_path, name, save(svg(LINE))), [[(0, 0), (10, 0)]])


def test_a_matplotlib_figure_gives_its_lines_without_its_backgrounds(tmp_path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4, 2))
    for left in (0, 0.5):
        axes = figure.add_axes((left, 0, 0.5, 1), xlim=(0, 2), ylim=(0, 2), xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        axes.plot([0.5, 1.5], [0.5, 1], color="red")
    figure.savefig(saved := io.BytesIO(), format="svg")
    inches = np.array([[(0.5, -1.5), (1.5, -1)], [(2.5, -1.5), (3.5, -1)]])
    assert_strokes(read_text(tmp_path, "a.svg", saved.getvalue()), 25.4 * inches)


def test_a_white_panel_with_a_white_edge_is_paper(tmp_path):
    panel = '<rect width="100" height="100" fill="white" stroke="#fff"/>'
    assert_strokes(read_text(tmp_path, "a.svg", svg(panel + LINE)), [[(0, 0), (10, 0)]])
