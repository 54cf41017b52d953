import gzip
import random
import sys

import numpy as np
import pytest

from dtnd.drawing.model import TimedPath
from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files import limits
from dtnd.settings import Settings
from dtnd.settings_file import load_settings, render_settings
from support.drawings import length_mm, read_text, strokes_of

LINE = '<line id="g0" x2="96"/>'
SAMPLES = {
    "a.svg": """<svg width="9cm" height="50%" viewBox="0 0 90 90"
preserveAspectRatio="xMinYMax slice">
<style>g > .a, #b[r] {stroke: rgb(1, 2, 3); font-size: 2em} @media print {* {opacity: 1}}</style>
<rect width="100%" height="100%" fill="hsl(9, 5%, 5%)"/><symbol id="s" viewBox="0 0 1 1">
<circle id="b" r="1"/></symbol><g transform="rotate(9 1 2) skewX(3) matrix(1 0 0 1 2 2)">
<path class="a" d="M1 1c1 2 3 4 5 6s1 1 2 2q1 2 3 4t1 1a3 4 5 1 0 6 7h1v2z" fill="#fff"/>
<use href="#s" x="1" width="5" height="5" transform="scale(2)" transform-origin="1 2"/>
<rect width="5" height="6" rx="1"/><polygon points="1,2 3,4 5,1"/></g></svg>""",
    "a.nc": """G21 G90 (set up)\n#1=2\nT1 M6\nM3 S90\nG0 X1 Y1 Z5\nG1 Z-1\nG2 X3 Y1 I1 J0 ; arc
G3 X[#1*2] Y2 R3\nG0 Z5\nM280 P0 S9\nM0 red\nG92 X0\nG91\nX1\nG1 Z-6\nG5 X1 Y1 I1 P1\nZ6\nM5\nM2""",
    "a.csv": 'title\nt (ms);x;y;pen;stroke\n0;1,5;2;1;a\n\n1;"3";4 cm;0;a\n2;1.234,5;6;1;b\n',
    "a.thr": "# a track\n0 0\n\n6.2832 0.5\n7,5; 1\n-1e1 0.25 // end\n",
    "a.hpgl": """\x1b.(IN;IP0,0,4000,4000;SC0,100,0,100,1;SP1;PU1,1;PD9,9,20,5;AR5,0,90;PR;CI5,30;
LT2,4,1;BR1,1,2,2,3,0;PU;PA50,50;FT4,2,45;WG9,0,90;ER5,5;PC2,0,0,255;SP2;SI.2,.3;DI1,1;LO5;LBa\3
IW0,0,90,90;PM0;PD60,60;AT65,65,70,60;PM2;FT10,50;FP;EP;PE7<=__ac;PG;PD1,1;""",
    "b.csv": "x,y\n1,2\n3.5,4\n\n50,60\n51,61\n",
    "plotter.toml": render_settings(Settings()) + "left_pins = [1, 2, 3, 4]\n",
}
ROUNDS = 400
SPLINTERS = [
    *"0-.,;#[](){}\"'<>&%=eEzMG\\\n\r\t\0²٣é",
    *("nan", "inf", "1e999", "-1e999", "1e308", "1e-320", "9" * 400, " ", "", "true"),
]


def mutate(text, chance):
    for _ in range(chance.choice((1, 1, 2, 4))):
        digits = [i for i, character in enumerate(text) if character.isdigit()]
        at = (
            chance.choice(digits)
            if digits and chance.random() < 0.6
            else chance.randrange(len(text))
        )
        other = chance.randrange(len(text))
        piece = chance.choice(SPLINTERS) if chance.random() < 0.8 else text[other : other + 12]
        text = text[:at] + piece + text[at + chance.choice((0, 1, 1, 3)) :]
    return text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_are_read_soundly_or_refused(tmp_path, name):
    chance, source, refused = random.Random(name), tmp_path / name, 0
    for _ in range(ROUNDS):
        source.write_bytes(mutate(SAMPLES[name], chance).encode())
        try:
            result = (load_settings if name.endswith("toml") else read_drawing)(source)
        except DtndError:
            refused += 1
            continue
        if isinstance(result, TimedPath):
            assert np.isfinite(result.points_mm).all()
            assert (np.diff(result.times_s) > 0).all()
        elif not isinstance(result, Settings):
            assert strokes_of(result)
            assert all(len(stroke) and np.isfinite(stroke).all() for stroke in strokes_of(result))
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("name", ["a.svg", "a.svgz", "a.gcode", "a.csv", "a"])
def test_empty_binary_missing_and_folder_each_name_their_cause(tmp_path, name):
    with pytest.raises(DtndError, match="Cannot read"):
        read_drawing(tmp_path / name)
    with pytest.raises(DtndError, match="empty"):
        read_text(tmp_path, name, "\ufeff \n")
    with pytest.raises(DtndError, match=r"binary|damaged"):
        read_text(tmp_path, name, bytes(range(256)))
    (folder := tmp_path / "folder" / name).mkdir(parents=True)
    with pytest.raises(DtndError, match="Cannot read"):
        read_drawing(folder)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.xlsx", b"anything", "a workbook. Save the sheet as CSV"),
        ("a.csv", b"PK\x03\x04....xl/workbook.xml", "a workbook"),
        ("a.ai", b"%!PS-Adobe-3.0", "PostScript"),
        ("a.dxf", b"AC1032\0\0", "DWG drawing. Save it as DXF"),
        ("a.jpg", b"\0\0\0\x18ftypheic", "HEIC"),
        ("a.svg", b"<!DOCTYPE html><html>", "a web page"),
        ("a.gbr", b"G04 top*\n%FSLAX46Y46*%\nG01X100Y100D01*", "Gerber"),
        ("a.txt", b'{"x": [1, 2]}', "JSON"),
        ("a.txt", b"DTND-LOG\1", "log"),
        ("plotter.toml", b"[machine]\n", "settings"),
        ("a.txt", b"Dear Sir,\nthank you", "text, but no drawing"),
        ("a.bin", bytes(range(256)), "not known"),
    ],
)
def test_a_file_of_another_kind_is_named_as_such(tmp_path, name, content, named):
    with pytest.raises(DtndError, match=named) as refusal:
        read_text(tmp_path, name, content)
    assert "header" not in str(refusal.value)


def clones(levels, copies, first=LINE):
    groups = (
        f'<g id="g{i + 1}">' + f'<use href="#g{i}"/>' * copies + "</g>" for i in range(levels)
    )
    return f'<svg><defs>{first}{"".join(groups)}</defs><use href="#g{levels}"/></svg>'


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: '<!DOCTYPE svg [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><svg>&b;</svg>', "entity"),
        (
            lambda: f'<!DOCTYPE svg [<!ENTITY a "{"x" * 20000}">]><svg>{"&a;" * 20000}</svg>',
            "100 MB",
        ),
        (lambda: '<svg><g id="a"><use href="#a"/></g></svg>', "contains itself"),
        (lambda: '<svg><use id="a" href="#b"/><use id="b" href="#a"/></svg>', "contains itself"),
        (lambda: clones(30, 10), "400,000 elements"),
        (lambda: clones(3, 20, f'<path id="g0" d="M0 0{" 1" * 9000}"/>'), "coordinates"),
        (lambda: clones(500, 1), "nested deeper"),
        (lambda: "<svg>" + "<g>" * 100_000, "nested deeper"),
        (lambda: "<svg>" + '<circle r="9000"/>' * 4000 + "</svg>", "4,000,000 points"),
        (lambda: f"<svg><style>{'*' * 3_000_000}</style></svg>", "style sheets"),
        (lambda: f"<svg><style>a{' g' * 20}{{x:0}}</style>{'<g>' * 60}{'</g>' * 60}</svg>", "work"),
        (lambda: gzip.compress(b" " * 10_000_000) * 200, "when unpacked"),
        (lambda: gzip.compress(b"<svg/>")[:-9], "damaged"),
        (lambda: f'<svg><path d="M0 0{"h1" * 4_100_000}"/></svg>', "commands"),
        (lambda: "<note/>", "not SVG"),
    ],
)
def test_svg_past_a_limit_is_refused(tmp_path, make, message):
    with pytest.raises(DtndError, match=message):
        read_text(tmp_path, "a.svg", make())


def test_nesting_up_to_the_limit_is_read_whatever_the_selectors(tmp_path):
    depth = limits.MAX_SVG_DEPTH - 2
    style = f"<style>{'g ' * 50} line {{stroke: red}}</style>"
    drawing = read_text(
        tmp_path, "a.svg", f"<svg>{style}{'<g>' * depth}{LINE}{'</g>' * depth}</svg>"
    )
    assert drawing.layers[0].colour == "#ff0000"


@pytest.mark.parametrize("name", ["a.nc", "a.csv"])
def test_text_past_a_limit_is_refused(tmp_path, name):
    with pytest.raises(DtndError, match="4,000,000 lines"):
        read_text(tmp_path, name, "1\n" * (limits.MAX_POINTS + 1))
    with pytest.raises(DtndError, match="line 2 is over the limit"):
        read_text(tmp_path, name, "\n" + "1" * 300_000)
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(DtndError, match="100 MB"):
        read_drawing(tmp_path / name)


def test_an_svg_never_opens_another_file(tmp_path):
    other = tmp_path / "neighbour.svg"
    other.write_text(f"<svg>{LINE}</svg>")
    link, opened = other.as_uri(), []
    sys.addaudithook(
        lambda event, args: event == "open" and "neighbour" in str(args[0]) and opened.append(args)
    )
    drawing = read_text(
        tmp_path,
        "a.svg",
        f'<?xml-stylesheet href="{link}"?><!DOCTYPE svg SYSTEM "{link}"><svg>{LINE}'
        f'<style>@import url({link});</style><image href="{link}"/><use href="{link}#g0"/>'
        f'<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="{link}"/></svg>',
    )
    with pytest.raises(DtndError, match="another file"):
        read_text(tmp_path, "b.svg", f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{link}">]><svg>&e;</svg>')
    assert length_mm(drawing) == pytest.approx(25.4)
    assert not opened
