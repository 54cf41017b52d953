import math

import numpy as np
import pytest

from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from support.drawings import assert_strokes, box_mm, length_mm, strokes_of, visible_lines

PI = math.pi
CORNER = "IN;SP1;PU400,400;PD800,400,800,800;PU;SP0;"


def read(text, name="a.plt", **options):
    return read_drawing(NamedBytes(name, text.encode("latin-1")), **options)


@pytest.mark.parametrize(
    "text",
    [
        CORNER.lower(),
        CORNER.replace(";", ""),
        CORNER.replace(",", " ").replace(";", " ;\r\n"),
        "PA400,400;PD;PA800,400;PA800.0,+800;PU;",
        "SP0;PU400,400;PR;PD400,0,0,400;",
        "\x1b.(;\x1b.I81;;17:\x1b.N;19:" + CORNER + "\x1b.)\x1a",
        '\x1b%-12345X@PJL JOB\r\n\x1bE\x1b&l1O\x1b%1BBP1,"PD1,1;";' + CORNER + "\x1b%0Atext\x1bE",
        'CO"a comment, PD9,9";VS20;!MC0;RO90;RO;' + CORNER + "PG;",
        "IP0,0,4000,4000;SC0,100,0,100;PU10,10;PD20,10,20,20;",
        "IP0,0,8000,4000;SC50,150,0,100,1;PU10,10;PD20,10,20,20;",
        "IP400,400,800,800;SC1,0,0,1;PU1,0;PD0,0,0,1;",
        "IP0,0;SC0,40,0,40,2;PU10,10;PD20,10,20,20;",
    ],
)
def test_ways_of_writing_give_the_same_drawing(text):
    assert_strokes(read(text), [[(10, 10), (20, 10), (20, 20)]])


def test_it_is_known_by_its_content():
    assert length_mm(read(CORNER, "plot.txt")) == pytest.approx(20)


@pytest.mark.parametrize(
    ("text", "box", "length"),
    [
        ("PA400,400;CI400", (0, 0, 20, 20), 20 * PI),
        ("CI400,60", (-10, -8.66, 10, 8.66), 60),
        ("PA400,0;PD;AA0,0,90", (0, 0, 10, 10), 5 * PI),
        ("PA400,0;PD;AR-400,0,-270", (-10, -10, 10, 10), 15 * PI),
        ("PA400,0;AA0,0,90;PD0,0", (0, 0, 0, 10), 10),
        ("PD;AT400,400,800,0", (0, 0, 20, 10), 10 * PI),
        ("PA400,0;PD;RT-800,0,-400,400", (-10, -10, 10, 10), 15 * PI),
        ("PD;BR0,360,1200,360,1200,0", (0, 0, 30, 6.75), 35.685),
        ("PA40,40;ER400,200", (1, 1, 11, 6), 30),
        ("EW400,0,90", (0, 0, 10, 10), 20 + 5 * PI),
        ("PM0;PD400,0,400,300;PM2;PU;EP", (0, 0, 10, 7.5), 30),
        ("IP0,0,800,400;SC0,1,0,1;CI1", (-20, -10, 20, 10), 96.88),
        ("IW0,0,400,400;PU-400,200;PD800,200;IW;PD800,600", (0, 5, 20, 15), 20),
        ("LT2,10,1;PD1600,0", (0, 0, 35, 0), 20),
        ("PA0,20;FT3,40,0;RR400,400", (0, 1, 10, 10), 100),
        ("PA0,0;RA400,400", (0, 0, 10, 10), 40),
        ("SI1,2;LBI\3", (5, 0, 5, 20), 20),
        ("SI1,2;DI0,1;DT*;LB I\r\nI*", (-20, 5, 40, 20), 40),
        ("SI1,2;LO5;LBI\3", (0, -10, 0, 10), 20),
    ],
)
def test_shapes_have_their_true_size(text, box, length):
    drawing = visible_lines(read(f"IN;SP1;{text};"))
    assert box_mm(drawing) == pytest.approx(box, abs=0.02)
    assert length_mm(drawing) == pytest.approx(length, rel=2e-3)


def encoded(number, base):
    value, text = 2 * abs(number) + (number < 0), ""
    while value >= base:
        value, digit = divmod(value, base)
        text += chr(63 + digit)
    return text + chr(value + (191 if base == 64 else 95))


@pytest.mark.parametrize("seed", range(12))
def test_any_strokes_come_back_however_they_are_written(seed):
    random = np.random.default_rng(seed)
    strokes = [random.integers(-9000, 9000, (n, 2)) for n in random.integers(2, 7, 5)]
    text, base = "IN;SP1;", (32, 64)[seed % 2]
    for stroke, form in zip(strokes, random.integers(0, 3, 5), strict=True):
        steps, (x, y) = np.diff(stroke, axis=0), stroke[0]
        if form == 2:
            numbers = "".join(encoded(n, base) for n in (x, y, *steps.flat))
            text += f"PE{'7' * (base == 32)}>{encoded(0, base)}<={numbers};"
        else:
            numbers = ",".join(map(str, (steps if form else stroke[1:]).flat))
            text += f"PA;PU{x},{y};{'PR;' * form}PD{numbers};"
    assert_strokes(read(text), [stroke / 40 for stroke in strokes])


def test_pens_are_layers_with_their_colours_and_no_pen_draws_nothing():
    drawing = read("SP1;PD40,0;SP2;PD80,0;SP0;PD120,0;PC3,16,32,48;SP3;PD160,0;")
    pens = [(layer.name, layer.colour) for layer in drawing.layers]
    assert pens == [("pen 1", "#000000"), ("pen 2", "#ff0000"), ("pen 3", "#102030")]
    assert length_mm(drawing) == pytest.approx(3)


def test_a_pen_that_only_touches_draws_a_dot():
    assert [len(s) for s in strokes_of(read("PU40,40;PD;PU;PU80,0;PD;PD120,0;PU;"))] == [1, 2]


def test_one_page_is_drawn_and_the_others_are_told():
    text = "PG;PD40,0;PG;PU0,0;PD80,0;PG;"
    assert "page 1 of 2" in read(text).notes[0]
    assert length_mm(read(text, page=2)) == pytest.approx(2)
    with pytest.raises(DtndError, match="no page 3"):
        read(text, page=3)


@pytest.mark.parametrize("bad", ["PD1", "PD1.2.3,4", "PD1e9,1", "LBnever", "SC0,0,0,0", "CI", "?"])
def test_damage_is_refused_with_its_place(bad):
    with pytest.raises(DtndError, match=r"a\.plt: line 2, character \d"):
        read(f"{CORNER}\n{bad};")


@pytest.mark.parametrize(
    "make",
    [
        lambda: "PU;" * 2_000_001,
        lambda: "PD" + "1," * 8_000_001,
        lambda: "FT3,0.001;RA99999,99999;",
        lambda: "LB" + "a" * 100_001 + "\3",
    ],
)
def test_what_is_past_a_limit_is_refused(make):
    with pytest.raises(DtndError, match="over the limit"):
        read(make())


@pytest.mark.parametrize(
    ("degrees", "corner"),
    [
        (90, [(190, 10), (190, 20), (180, 20)]),
        (180, [(190, 90), (180, 90), (180, 80)]),
        (270, [(10, 90), (10, 80), (20, 80)]),
    ],
)
def test_turned_axes_start_from_another_corner_of_the_paper(degrees, corner):
    drawing = read(f"IN;PS8000,4000;SP1;PU0,0;PD400,0;PU;RO{degrees};PU400,400;PD800,400,800,800;")
    assert_strokes(drawing, [[(0, 0), (10, 0)], corner])
    assert f"by {degrees}°" in drawing.notes[0]


def test_turned_axes_scale_to_the_upright_paper():
    drawing = read("IN;PS8000,4000;RO90;IP;SC0,1,0,1;SP1;PU0,0;PD1,0,1,1;")
    assert_strokes(drawing, [[(200, 0), (200, 100), (0, 100)]])
