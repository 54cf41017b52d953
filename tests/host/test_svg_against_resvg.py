"""Each kind of thing that editors write, beside resvg's picture of it."""

import base64
import io
import random
import re

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage

from benchmarks.likeness import compare, render
from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.visibility.visible import visible

HATCH = '<path d="' + "".join(f"M0 {y}L100 {y + 20}" for y in range(-20, 100, 9)) + '" class="l"/>'
STAR = "M50 8L75 88L8 38H92L25 88z"
ARROW = '<path d="M0 0L10 5L0 10z"/>'
BENT = 'd="M15 80L30 20C50 0 60 60 85 30" class="l"'


def png():
    pixels = np.zeros((30, 40, 4), dtype=np.uint8)
    pixels[..., 3], pixels[:15, :20, :3], pixels[20:, 30:, 3] = 255, 170, 0
    Image.fromarray(pixels.repeat(8, 0).repeat(8, 1)).save(file := io.BytesIO(), "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


LINES = {
    "clip of two shapes": '<clipPath id="c" transform="rotate(9)"><circle cx="40" cy="30" r="20"/>'
    f'<rect x="45" y="30" width="40" height="30"/></clipPath><g clip-path="url(#c)">{HATCH}</g>',
    "clip by use, even-odd": f'<defs><path id="s" d="{STAR}"/></defs><clipPath id="c"><use '
    f'xlink:href="#s" clip-rule="evenodd"/></clipPath><g style="clip-path:url(#c)">{HATCH}</g>',
    "clip within a clip": '<clipPath id="a"><circle cx="40" cy="50" r="30"/></clipPath>'
    '<clipPath id="b" clip-path="url(#a)"><circle cx="60" cy="50" r="30"/></clipPath>'
    f'<g clip-path="url(#b)">{HATCH}</g>',
    "clip in shares of the box": '<clipPath id="c" clipPathUnits="objectBoundingBox">'
    '<circle cx=".5" cy=".5" r=".3"/></clipPath>'
    f'<g transform="scale(.7)" clip-path="url(#c)">{HATCH}</g>',
    "clip by text": '<clipPath id="c"><text x="9" y="80" font-size="80" font-weight="bold">R</text>'
    f'</clipPath><g clip-path="url(#c)">{HATCH}</g>',
    "empty and missing clips": f'<clipPath id="c"/><g clip-path="url(#c)">{HATCH}</g>'
    '<circle cx="50" cy="50" r="9" clip-path="url(#gone)"/>',
    "mask with a hole": '<mask id="m"><rect width="90" height="90" fill="#fff"/><circle cx="50" '
    f'cy="50" r="20"/><path d="M0 9H99" stroke="#000" stroke-width="6"/></mask>'
    f'<g mask="url(#m)">{HATCH}</g>',
    "Figma's alpha mask": '<mask id="m" style="mask-type:alpha" maskUnits="userSpaceOnUse" x="20" '
    'y="20" width="50" height="60"><circle cx="50" cy="50" r="30" fill="#111"/></mask>'
    f'<g mask="url(#m)">{HATCH}<rect width="45" height="45" fill="red"/></g>',
    "Figma's inside stroke": f'<mask id="m" fill="white"><path d="{STAR}"/></mask>'
    f'<path d="{STAR}" fill="none" stroke="#000" mask="url(#m)"/>',
    "fill rules": f'<path d="{STAR}" transform="scale(.5)"/><path d="{STAR}" fill-rule="evenodd" '
    'transform="translate(50) scale(.5)"/><path d="M9 55h35v35h-35zM19 65h15v15h-15z"/>'
    '<path d="M55 55h35v35h-35zM65 65v15h15v-15z"/>',
    "erasers": f'{HATCH}<circle cx="30" cy="30" r="20" fill="#fff"/>'
    '<path d="M9 90L90 50" stroke="#fff" stroke-width="9" stroke-linecap="round"/>',
    "white on black": '<rect width="100" height="100"/><g stroke="#fff"><path d="M9 9L90 60"/>'
    '<circle cx="50" cy="40" r="20"/></g><rect x="9" y="70" width="20" height="20" fill="#fff"/>',
    "a translucent group hides only its own": f'{HATCH}<g opacity=".5" fill="#fff" stroke="red" '
    'stroke-width=".4"><circle cx="40" cy="50" r="20"/><circle cx="60" cy="50" r="20"/></g>',
    "a stroke under its fill": '<circle cx="50" cy="50" r="30" fill="#fff" stroke="#000" '
    'paint-order="stroke"/>',
    "a road with two sides": '<g fill="none"><path d="M0 9Q90 9 90 100" stroke="#000" '
    'stroke-width="8"/><path d="M0 9Q90 9 90 100" stroke="#fff" stroke-width="6.5" '
    'stroke-linecap="square"/></g>',
    "dashes": '<g class="l"><circle cx="30" cy="30" r="20" stroke-dasharray="7 3 2" '
    'stroke-dashoffset="-4"/><path d="M20 9V45H30M22 80H31" transform="scale(3 1)" '
    'stroke-dasharray="3"/><path d="M9 90H90" stroke-dasharray="0 6" stroke-linecap="round"/>'
    '<rect x="9" y="60" width="40" height="20" stroke-dasharray="8%,4%"/></g>',
    "markers": '<marker id="m" viewBox="0 0 10 10" refX="2" refY="5" markerWidth="20" '
    f'markerHeight="16" orient="auto">{ARROW}</marker><path {BENT} style="marker:url(#m)"/>',
    "markers of Inkscape": '<marker id="m" style="overflow:visible" orient="auto-start-reverse">'
    '<path d="M0 -9L18 0L0 9z" style="fill:context-stroke"/></marker>'
    f'<path {BENT} marker-start="url(#m)" marker-end="url(#m)"/>',
    "markers that are cropped": '<marker id="m" markerWidth="12" markerHeight="12" orient="30">'
    '<circle r="16"/></marker><polygon points="20,20 80,30 50,70" class="l" marker-mid="url(#m)"/>',
    "a turned pattern": '<pattern id="a" patternUnits="userSpaceOnUse" width="8" height="8">'
    '<path d="M-2 2l4 -4M0 8l8 -8M6 10l4 -4" class="l"/></pattern><pattern id="p" xlink:href="#a" '
    'patternTransform="rotate(20) scale(1.5)"/><circle cx="50" cy="50" r="40" fill="url(#p)"/>',
    "a pattern in shares": '<pattern id="p" width=".25" height=".5" viewBox="0 0 10 10"><circle '
    'cx="5" cy="5" r="4"/></pattern><rect x="9" y="9" width="80" height="50" fill="url(#p)"/>'
    '<path d="M9 80H90V70" fill="none" stroke="url(#p)" stroke-width="12"/>',
    "symbols": f'<symbol id="s" viewBox="20 20 40 40">{HATCH}</symbol><use xlink:href="#s" x="9" '
    'y="9" width="40" height="30"/><svg x="55" y="55" width="30" height="30" overflow="visible">'
    '<circle r="9"/></svg>',
    "text": '<g font-size="11"><text x="50" y="14" text-anchor="middle">AVA <tspan '
    'font-weight="bold" dy="3">fine</tspan> é€</text><text x="95" y="32" text-anchor="end" '
    'letter-spacing="2" word-spacing="4">a b c</text><text x="5 25 45" y="48" rotate="0 30">xyzw'
    '</text><text y="64">\n<tspan x="5">one</tspan>\n<tspan x="5" dy="1.2em" font-style="italic">'
    'two</tspan></text><text x="50" y="70" xml:space="preserve">a   b</text></g>',
    "text and its baseline": '<g font-size="12"><text x="5" y="20" dominant-baseline="middle">Mid'
    '</text><text x="50" y="20" dominant-baseline="central">Cen</text><text x="5" y="40" '
    'dominant-baseline="hanging">Hang</text><text x="5" y="75">x<tspan baseline-shift="40%" '
    'font-size="70%">2</tspan></text><text x="40" y="90" textLength="50" '
    'lengthAdjust="spacingAndGlyphs">wide</text></g>',
    "text that runs leftward": '<text x="5" y="40" font-size="16">سلام</text>'
    '<text x="5" y="70" font-size="14">ab שלום cd</text>',
    "text on a path": '<path id="p" d="M10 70A45 45 0 0 1 90 70" fill="none"/><text font-size="11" '
    'text-anchor="middle"><textPath xlink:href="#p" startOffset="50%">Round <tspan dy="-3">about'
    "</tspan></textPath></text>",
    "a transform about the shape": '<rect x="20" y="40" width="60" height="9" '
    'transform="rotate(30)" transform-origin="50 50"/>',
}
STOPS = '<stop stop-color="#000"/><stop offset="60%" stop-color="red" stop-opacity=".5"/>'
STOPS += '<stop offset="1" style="stop-color:#fff"/>'
PANEL = '<rect x="9" y="9" width="80" height="60" fill="url(#g)"/>'
TONES = {
    "greys and translucency": '<rect x="9" y="9" width="60" height="60" fill="#999"/><circle '
    'cx="60" cy="60" r="30" fill="#00f" opacity=".4"/><g opacity=".5"><rect x="5" y="60" '
    'width="40" height="30"/><rect x="20" y="70" width="60" height="25" fill="rgb(0 200 0)"/></g>',
    "linear": f'<linearGradient id="g" x2="1" y2="1">{STOPS}</linearGradient>{PANEL}',
    "reflected, from a template": f'<linearGradient id="t">{STOPS}</linearGradient>'
    '<linearGradient id="g" xlink:href="#t" gradientUnits="userSpaceOnUse" x1="20" x2="50" '
    f'spreadMethod="reflect" gradientTransform="skewX(20)"/>{PANEL}',
    "radial": f'<radialGradient id="g" fx=".3" fy=".7">{STOPS}</radialGradient>{PANEL}',
    "a graded mask": f'<linearGradient id="g">{STOPS}</linearGradient><mask id="m">{PANEL}</mask>'
    '<circle cx="50" cy="50" r="45" mask="url(#m)"/>',
    "a bitmap": f'<image x="9" y="9" width="80" height="80" xlink:href="{png()}"/>',
    "a sliced bitmap": '<image x="9" y="9" width="40" height="70" transform="rotate(-9)" '
    f'preserveAspectRatio="xMaxYMid slice" href="{png()}"/>',
    "Figma's bitmap": '<rect x="9" y="9" width="80" height="60" rx="9" fill="url(#p)"/><defs>'
    '<pattern id="p" patternContentUnits="objectBoundingBox" width="1" height="1"><use '
    'xlink:href="#i" transform="scale(.003125 .0041667)"/></pattern>'
    f'<image id="i" width="320" height="240" xlink:href="{png()}"/></defs>',
}


def page(body):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'width="400" height="400" viewBox="0 0 100 100">'
        f"<style>.l{{fill:none;stroke:#000;stroke-width:.4}}</style>{body}</svg>"
    ).encode()


@pytest.mark.parametrize("name", LINES)
def test_outlines_are_what_resvg_shows(tmp_path, name):
    (tmp_path / "a.svg").write_bytes(page(LINES[name]))
    found = compare(tmp_path / "a.svg")
    assert found.ink.any()
    assert found.is_exact


@pytest.mark.parametrize("text_as", ["path", "none"])
def test_a_matplotlib_figure_is_what_resvg_shows(tmp_path, text_as):
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4, 3))
    axes = figure.add_subplot(xlim=(0, 4), ylim=(-1, 2), title="Waves")
    axes.plot(x := np.linspace(-1, 5, 25), 2 * np.sin(x), "o--", label="sine")
    axes.bar([1, 3], [1, 1.5], hatch="//", facecolor="white", edgecolor="black", zorder=3)
    axes.legend(framealpha=1)
    with matplotlib.rc_context({"svg.fonttype": text_as}):
        figure.savefig(tmp_path / "a.svg")
    assert compare(tmp_path / "a.svg").is_exact


@pytest.mark.parametrize("name", TONES)
def test_regions_have_the_tones_that_resvg_shows(name):
    file = NamedBytes("a.svg", page(TONES[name]))
    expected = 1 - render(file, width=200) @ (0.299, 0.587, 0.114) / 255
    points = (np.indices((200, 200)).T.reshape(-1, 2) + 0.5) * (1, -1) * 2 * 25.4 / 96
    tones = np.zeros(len(points))
    for region in visible(read_drawing(file).painting, shaded=True).regions:
        inside = shapely.contains_xy(region.area, *points.T) & (not region.over)
        tones[inside] += region.tone_at(points[inside], "#000000")
    is_smooth = ndimage.morphological_gradient(expected, 3) < 0.08
    assert expected[is_smooth].max() > 0.1
    assert abs(tones.reshape(200, 200) - expected)[is_smooth].max() < 0.04


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounds", [5, pytest.param(100, marks=pytest.mark.long)])
def test_any_of_these_with_a_number_spoilt_is_drawn_soundly_or_refused(rounds):
    chance, drawn = random.Random(rounds), 0
    for body in (LINES | TONES).values():
        text = page(body).decode()
        numbers = list(re.finditer(r"(?<=[ \",(])[\d.]+", text))
        for number in chance.choices(numbers, k=rounds):
            spoilt = chance.choice(("0", "-1", "1e999", "1e-300", "1e300", "NaN", "", "1e5", "9%"))
            file = NamedBytes(
                "a.svg", (text[: number.start()] + spoilt + text[number.end() :]).encode()
            )
            try:
                art = visible(read_drawing(file).painting, shaded=chance.random() < 0.5)
            except DtndError:
                continue
            drawn += 1
            assert all(np.isfinite(layer.points_mm).all() for layer in art.layers)
            for region in art.regions:
                assert region.area.is_valid
                assert np.isfinite(region.tone_at(shapely.get_coordinates(region.area))).all()
    assert drawn > 20 * rounds
