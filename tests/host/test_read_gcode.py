import math
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from dtnd.cli.cures import message_for
from dtnd.drawing.choices import PEN_CONVENTIONS
from dtnd.drawing.errors import PenConventionError
from dtnd.errors import DtndError
from support.drawings import assert_strokes, box_mm, length_mm, read_text, strokes_of


class Dialect(NamedTuple):
    """How a generator writes strokes."""

    named: str
    down: str
    up: str
    travel: str = "G0 X{} Y{}"
    draw: str = "G1 X{} Y{}"
    header: str = ""
    footer: str = ""

    def write(self, strokes):
        lines = [self.header, self.up]
        for first, *rest in strokes:
            lines += [self.travel.format(*first), self.down]
            lines += [*(self.draw.format(*point) for point in rest), self.up]
        return "\n".join([*lines, self.footer])


G1 = "G1 X{} Y{} F3000"
DIALECTS = {
    "walldraw": Dialect("Z", "G1Z-1", "G0Z5", "G0X{}Y{}", "X{}Y{}", "T1M6\nG0Z20\nG0X0Y0S12000M3"),
    "z0 draws": Dialect("Z0 down", "G01 Z0", "G01 Z1", footer="G0 X0 Y0 Z0"),
    "z positive": Dialect("Z40 down", "G0 Z40", "G0 Z90", header="M101 A0 T9 B-9\nD6 X0 Y-472"),
    "z negative": Dialect("Z-5 down", "G1 Z-5", "G1 Z-1", G1),
    "z inverted": Dialect("Z5 down", "G1 Z5", "G1 Z0.5"),
    "z inverted below zero": Dialect("Z0 down", "G1 Z0", "G1 Z-5"),
    "z by G1, parked": Dialect("Z1 down", "G1 Z1", "G1 Z3", G1, header="G0 X1 Y1 Z9"),
    "z on every line": Dialect("Z", "", "", "G1 X{} Y{} Z1", "G1 X{} Y{} Z0"),
    "z by G0 only": Dialect("Z", "G0 Z0", "G0 Z2", draw="G0 X{} Y{}"),
    "z and spindle": Dialect("Z", "M3\nG1 Z-1", "G0 Z1\nM5"),
    "fusion": Dialect(
        "Z",
        "G0 Z2\nG1 Z-1",
        "G0 Z15",
        header="%\nO1001\nG90 G94 G17 G49 G40 G80\n"
        "G28 G91 Z0\nG90\nT1 M6\nS5000 M3\nG54\nM8\nG0 G43 Z15 H1",
        footer="G53 G0 Z0\nM30\n%",
    ),
    "m3": Dialect("M3 down", "M03 S255\nG4 P0.2", "M05 S0", G1),
    "m3 against m4": Dialect("switch M3/M4 (on is down)", "M3", "M4", header="M4"),
    "m4 against m3": Dialect("switch M3/M4 (off is down)", "M4", "M3", header="M3"),
    "m3 at a focus height": Dialect("M3 down", "M4", "M5", header="G0 Z3", footer="G0 Z20"),
    "m5": Dialect("M5 down", "M5", "M3 S30", footer="M5"),
    "power": Dialect("S90 down", "S90", "S1", header="M3 S1", footer="M5 S0"),
    "power on moves": Dialect("S800 down", "", "", "G1 X{}Y{}S0", "G1 X{}Y{}S800", "M4", "M5"),
    "servo on the spindle": Dialect("S200 down", "M3 S200", "M3 S800", footer="M5"),
    "servo at zero": Dialect("S0 down", "M3 S0", "M3 S255"),
    "lightburn": Dialect(
        "G0 travels",
        "",
        "",
        draw="G1 X{}Y{}S700F500",
        header="G00 G17 G40 G21 G54\nM4\nM8",
        footer="M9\nG1S0\nM5\nG0 X0 Y0\nM2",
    ),
    "m280": Dialect(
        "S25 down", "M280 P0 S25 T50", "M280 P0 S90", header="G28 X Y\nM0 Ready (click"
    ),
    "m280 high": Dialect("S40 down", "M400\nM280 P0 S40", "M280 P0 S0", G1, footer="M84 X Y"),
    "unicorn": Dialect(
        "S30 down",
        "M300 S30.00 (pen down)\nG4 P150",
        "M300 S50.00",
        G1,
        header="G92 X0 Y0 Z0\nM300 S30\nM300 S50\nM18\nM01 (ok?)\nM17",
        footer="M300 S255\nG1 X0 Y0\nG1 Z0",
    ),
    "m340": Dialect("S1500 down", "M340 P0 S1500", "M340 P0 S1000", G1),
    "fan": Dialect("M106", "M106 S255", "M107", G1, header="M117 Go X5\nM92 X80 Y80\nM203 X9"),
    "klipper": Dialect(
        "S10 down",
        "SET_SERVO SERVO=p ANGLE=10",
        "SET_SERVO SERVO=p ANGLE=90",
        header="BED_MESH_CLEAR",
    ),
    "macros": Dialect("on is down", "PEN_DOWN", "pen up", G1),
    "slicer": Dialect("extrusion", "G1 E1", "G1 E-1", G1, "G1 X{} Y{} E0.1", "M83\nG1 Z0.2\nM106"),
    "z steps that drift": Dialect("Z+ down", "G91 Z10\nG90", "G91 Z-8\nG90", "X{} Y{}"),
    "z steps that sink": Dialect("Z- down", "G91 G1 Z-3\nG90", "G91 G0 Z2.9\nG90"),
    "coolant": Dialect("switch M8 (on is down)", "M8", "M9", G1),
    "air by layer": Dialect("Z", "G1 Z-1", "G0 Z2", header="M8", footer="M9"),
    "plain": Dialect("G0 travels", "", "", header="$H\nG21\nG90;svg > g"),
}
SQUARE = [(1, 1), (11, 1), (11, 11), (1, 11), (1, 1)]
TWO = [SQUARE, [(20, 0.5), (25.25, -3), (30, 0)]]
CLEAN = Dialect("Z", "G1 Z-1", "G0 Z5").write(TWO)


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_text(tmp_path, "a.nc", text, **options)


def random_strokes(seed, fewest, most, count=6):
    random = np.random.default_rng(seed)
    sizes = random.integers(fewest, most + 1, count)
    return [random.uniform(-99, 99, (size, 2)).round(3).tolist() for size in sizes]


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize(("fewest", "most", "count"), [(2, 9, 7), (2, 2, 6), (5, 9, 2), (5, 5, 1)])
def test_each_generator_gives_back_its_strokes(read, name, fewest, most, count):
    dialect = DIALECTS[name]
    if name == "walldraw":
        dialect = dialect._replace(travel="G0X{}Y{}Z5")
    strokes = random_strokes(count, fewest, most, count)
    drawing = read(dialect.write(strokes))
    assert_strokes(drawing, strokes)
    assert len(drawing.layers) == 1
    assert count == 1 or dialect.named in drawing.notes[0]


@pytest.mark.parametrize(
    "name", ["z0 draws", "z by G1, parked", "m3", "power", "unicorn", "m280", "m280 high"]
)
@pytest.mark.parametrize("most", [1, 3])
def test_stippling_gives_dots(read, name, most):
    strokes = random_strokes(1, 1, most, 9)
    assert_strokes(read(DIALECTS[name].write(strokes)), strokes)


@pytest.mark.parametrize("travel", ["G0 X{} Y{}", G1])
@pytest.mark.parametrize(
    ("down", "up"), [("G1 Z-{}", "G1 Z2"), ("M3 S{}00", "M5"), ("S{}00", "S0")]
)
def test_several_depths_or_powers_all_draw(read, travel, down, up):
    hatch, outlines = random_strokes(2, 2, 2, 9), random_strokes(3, 5, 9, 3)
    text = Dialect("", down.format(2), up, travel).write(hatch)
    text += Dialect("", down.format(8), up, travel).write(outlines)
    assert_strokes(read(text), hatch + outlines)


@pytest.mark.parametrize(
    "save",
    [
        str.lower,
        lambda text: text.replace(" ", ""),
        lambda text: text.replace("X", "X ").replace(" Y", ",\tY"),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " (größe; X9 (a)) ; Y9 (\n").encode("cp1252"),
        lambda text: text.replace("\nG", "\nN10 G").replace("1\n", "1*57\n"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("Y0.5", "Y5e-01").replace("X11", "X+11."),
        lambda text: text.replace("G1 X", "X"),
        lambda text: text.replace("\nG1 X", " G1 X"),
        lambda text: "My drawing, second try\n# by hand\n" + text + "\nM2\nG1 X5 Y5 Z-1\n\x1a",
        lambda text: "#1=5.5 #<up> = 5\n" + text.replace("X11", "X[#1*2]").replace("Z5", "Z#<UP>"),
        lambda text: "#07=-3\n" + text.replace("Y-3", "Y-[SQRT[#7**2]*COS[0]]"),
    ],
)
def test_ways_of_writing_give_the_same_drawing(read, save):
    assert_strokes(read(save(CLEAN)), TWO)


@pytest.mark.parametrize(
    ("text", "box", "length"),
    [
        ("G0 X10\nG3 X0 Y10 I-10", (0, 0, 10, 10), 5 * math.pi),
        ("G0 X10\nG2 X0 Y10 I-10", (-10, -10, 10, 10), 15 * math.pi),
        ("G0 X10\nG3 X0 Y10 R10", (0, 0, 10, 10), 5 * math.pi),
        ("G0 X10\nG2 X0 Y10 R-10", (-10, -10, 10, 10), 15 * math.pi),
        ("G0 X10\nG2 X0 Y10 R10", (0, 0, 10, 10), 5 * math.pi),
        ("G2 X10 R4.999", (0, 0, 10, 5), 5 * math.pi),
        ("G2 J5", (-5, 0, 5, 10), 10 * math.pi),
        ("G90.1\nG0 X11 Y1\nG3 X1 Y11 I1 J1", (1, 1, 11, 11), 5 * math.pi),
        ("G20 G91\nG0 X1\nG3 X-2 I-1\nX2 I1", (-25.4, -25.4, 25.4, 25.4), 50.8 * math.pi),
        ("G5 X30 I10 J0 P-10 Q0", (0, 0, 30, 0), 30),
        ("G5 X30 I0 J9 P0 Q9\nX60 P0 Q-9", (0, -6.75, 60, 6.75), 71.37),
        ("G5.1 I20 J40 X40 Y0", (0, 0, 40, 20), 59.16),
        ("G1 X10\nG92 X0 Y5\nX10\nY10\nG92.1\nX0", (0, 0, 20, 5), 45),
        ("G92 X5 Y5\nG1 X8", (5, 5, 8, 5), 3),
        ("G1 X10\nG4 X99\nG28\nG91\nY5", (0, 0, 10, 5), 15),
        ("G91\nZ2\nG0 X-1\nG1 Z-5\nY20\nZ5\nX9\nZ-5\nY-9\nZ5", (-1, 0, 8, 20), 29),
    ],
)
def test_arcs_units_and_origins(read, text, box, length):
    drawing = read(text)
    assert box_mm(drawing) == pytest.approx(box, abs=0.006)
    assert length_mm(drawing) == pytest.approx(length, rel=1e-3)


def test_an_arc_of_travel_leaves_no_mark(read):
    text = "G0 Z1\nG2 X10 I5\nG1 Z0\nY5\nZ1\nG0 X0\nG1 Z0\nY9\nZ1"
    assert_strokes(read(text), [[(10, 0), (10, 5)], [(0, 5), (0, 9)]])


@pytest.mark.parametrize(
    "text",
    [
        "M280 S10\nG1 X1\nY1\nM280 S90\nX2\nY2\nM280 S10\nX3\nY3\nM280 S90\nX4\nY4",
        "G1 Z0\nX1\nM3\nZ1\nX2\nM5\nZ0\nX3\nM3\nZ1\nX4\nM5",
        "G0 Z0\nG1 X1\nG0 X2\nG1 X3\nG0 Z5",
        "G1 X1\nM71\nX2\nM72\nX3\nM71\nX4\nM72",
        "G1 X1\nA9\nX2\nA0\nX3",
        "G1 X1\nlower\nX2\nraise\nX3\nlower\nX4",
    ],
)
def test_an_ambiguous_file_is_refused_until_the_pen_is_named(read, text):
    with pytest.raises(PenConventionError, match=r"a\.nc: .*ambiguous") as refusal:
        read(text)
    for pen in refusal.value.choices:
        assert f"--pen {pen} for" in message_for(refusal.value)
        assert strokes_of(read(text, pen=pen))
    assert strokes_of(read(text, pen="g0"))


OWN_CODES = [
    ("M1 90", "M1 130"),
    ("M1 S130", "M1 S0"),
    ("G1 E5", "G1 E0"),
    ("G1 E-2", "G1 E3"),
    ("G91 G1 E4\nG90", "G91 G1 E-4\nG90"),
    ("G1 A0", "G1 A45"),
    ("M101", "M103"),
    ("M72\nM555", "M71\nM555"),
    ("M700 P1 S20", "M700 P1 S70"),
    ("M106 S40", "M106 S200"),
    ("G11", "G10"),
    ("M300 S30 P150", "M300 S50 P150"),
    ("lower", "raise"),
    ("SET_PIN PIN=pen VALUE=1", "SET_PIN PIN=pen VALUE=0"),
]


@pytest.mark.parametrize(
    ("down", "up"),
    [
        ("M9", "M8"),
        ("M5", "M3"),
        ("G1 Z-1", "G1 Z1"),
        ("G1 Z5", "G1 Z0"),
        ("G91 Z10\nG90", "G91 Z-8\nG90"),
        ("G91 Z-8\nG90", "G91 Z10\nG90"),
        ("M280 P0 S90", "M280 P0 S10"),
        ("M300 S50", "M300 S30"),
        ("M3 S20", "M3 S90"),
    ],
)
def test_a_file_without_its_first_or_last_lift_is_right_or_is_asked_about(read, down, up):
    ends = [[], [up], [up, "G1 X0 Y0"]]
    for start, end, most, count in product([[], [up]], ends, (2, 5), (1, 2, 5)):
        strokes = random_strokes(count, most, most, count)
        middle = Dialect("", down, up, G1).write(strokes).strip().removeprefix(up).removesuffix(up)
        with suppress(PenConventionError):
            assert_strokes(read("\n".join([*start, middle, *end])), strokes)


@pytest.mark.parametrize(("down", "up"), OWN_CODES)
@pytest.mark.parametrize("travel", ["G0 X{} Y{}", G1])
@pytest.mark.parametrize("header", ["", "M3 S1000\nG0 Z0"])
def test_an_unknown_code_that_alternates_is_the_pen_or_is_asked_about(
    read, down, up, travel, header
):
    dialect = Dialect("", down, up, travel, header=header, footer=travel.format(0, 0))
    for count in (1, 2, 5):
        strokes = random_strokes(count, 3, 6, count)
        assert_strokes(drawing := read(dialect.write(strokes)), strokes)
        assert len(drawing.layers) == 1
    hatch = random_strokes(0, 2, 2)
    if travel != G1:
        assert_strokes(read(dialect.write(hatch)), hatch)
        return
    with pytest.raises(PenConventionError) as refusal:
        read(dialect.write(hatch))
    readings = [read(dialect.write(hatch), pen=pen) for pen in refusal.value.choices]
    assert hatch in [[stroke.tolist() for stroke in strokes_of(each)] for each in readings]


def test_an_axis_that_never_moves_does_not_matter(read):
    dialect = Dialect("", "M1 90", "M1 130", "G1 X{} Y{} A0", "G1 X{} Y{} A0", "M10", "G28")
    assert_strokes(read(dialect.write(TWO)), TWO)


def test_e_on_every_move_is_a_pen_if_it_has_two_values(read):
    strokes = random_strokes(0, 3, 6)
    dialect = Dialect("", "", "", "G1 X{} Y{} E0", "G1 X{} Y{} E1", footer="G1 E0")
    assert_strokes(read(dialect.write(strokes)), strokes)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("on", "off"), [("M8", "M9"), ("M71", "M72")])
def test_air_that_is_switched_layer_by_layer_is_not_the_pen(read, on, off, count):
    layers = [random_strokes(seed, 2, 4, count) for seed in range(4)]
    texts = [
        Dialect("", "", "", header=air).write(each)
        for air, each in zip([on, off] * 2, layers, strict=True)
    ]
    assert_strokes(read("\n".join(texts)), [stroke for layer in layers for stroke in layer])


def test_one_code_that_both_lifts_and_lowers_is_not_passed_over(read):
    with pytest.raises(PenConventionError, match="M77 may be lifting"):
        read(Dialect("", "M77", "M77", G1, header="M3").write(TWO))


def test_the_option_overrides_the_convention(read):
    text = "M280 S10\nG1 X1\nM280 S90\nX3\nM280 S10\nX7"
    assert length_mm(read(text, pen="servo-low")) == 5
    assert length_mm(read(text, pen="servo-high")) == 2
    assert length_mm(read(text, pen="g0")) == 7
    for pen in PEN_CONVENTIONS:
        if not pen.startswith(("servo", "g0")):
            with pytest.raises(DtndError, match=f"convention {pen}"):
                read(text, pen=pen)


@pytest.mark.parametrize("change", ["T2 M6", "M0 Ready red and click", "M0"])
def test_a_pen_change_starts_a_layer_of_another_colour(read, change):
    first, second = read(f"T1 M6\n{CLEAN}\n{change}\n{CLEAN}\nM0").layers
    assert first.colour != second.colour
    assert len(first.strokes()) == len(second.strokes()) == 2


@pytest.mark.parametrize(
    "line",
    [
        "G1 Xnan",
        "Xinf",
        "G1 X1e300",
        "G1 X1.2.3",
        "G1 X5 Y",
        "G1 X1 X2",
        "G1 X#9",
        "G1 X[1/0]",
        "G1 X[9**9**9]",
        "G2 X50 Y0",
        "G2 X50 I1",
        "G2 X50 R1",
        "G68 R45",
        "G81 X1 Y1 Z-1",
        "G55",
        "M98 P1",
        "o100 while [1]",
    ],
)
def test_what_could_change_the_drawing_is_refused_with_its_line(read, line):
    with pytest.raises(DtndError, match=r"a\.nc: line 3: "):
        read(f"G0 X1\nG1 X2\n{line}\nG1 X3 Y3")


def test_a_file_that_only_travels_is_refused(read):
    with pytest.raises(DtndError, match="nothing to draw"):
        read("G21\nG0 X5 Y5\nM2")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_travel_by_g1_is_told_apart_between_a_starting_and_a_parking_height(tmp_path, count):
    lines = [[(5, y), (25, y)] for y in range(5, 5 + count)]
    text = Dialect("", "G0 Z2", "G0 Z5", G1, footer="G0 Z50").write(lines)
    assert_strokes(read_text(tmp_path, "a.nc", text.replace("Z5", "Z15", 1)), lines)


@pytest.mark.parametrize(("down", "up"), [("G1 Z5", "G1 Z0"), ("M5", "M3")])
def test_single_lines_that_start_and_end_on_the_usual_drawing_side_are_ambiguous(
    tmp_path, down, up
):
    text = Dialect("", down, up, G1).write([[(5, y), (25, y)] for y in (5, 6, 7)])
    with pytest.raises(DtndError, match="ambiguous"):
        read_text(tmp_path, "a.nc", text)


def test_an_arc_with_whole_turns_draws_its_whole_circle(tmp_path):
    drawing = read_text(tmp_path, "a.nc", "G0 X10 Y0\nG3 X0 Y10 I-10 P2")
    assert box_mm(drawing) == pytest.approx([-10, -10, 10, 10], abs=0.01)


def test_a_stippled_drawing_keeps_its_dot_at_the_origin_but_not_a_test_of_the_pen(tmp_path):
    dots = [[(0, 0)], [(5, 1)], [(9, 2)]]
    dialect = Dialect("", "G1 Z0", "G0 Z5", header="G0 Z5\nG1 Z0")
    assert_strokes(read_text(tmp_path, "a.nc", dialect.write(dots)), dots)
    assert_strokes(read_text(tmp_path, "a.nc", dialect.write(dots[1:])), dots[1:])


def test_marlins_inline_laser_flag_is_read(tmp_path):
    lines = [[(5, y), (25, y)] for y in (5, 6)]
    text = Dialect("", "M3 I S200", "M5 I", header="M3 I").write(lines)
    assert_strokes(read_text(tmp_path, "a.nc", text), lines)
