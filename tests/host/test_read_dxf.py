import io
import math
import random
import sys

import ezdxf
import numpy as np
import pytest

from dtnd.drawing import dxf
from dtnd.drawing.curves import Flatness
from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from support.drawings import box_mm, length_mm, strokes_of, visible_lines

PI = math.pi
SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


def saved(build, version="R2010", units=4, kind="asc"):
    document = ezdxf.new(version, units=units)
    build(document.modelspace())
    document.write(file := io.StringIO() if kind == "asc" else io.BytesIO(), fmt=kind)
    return document.encode(file.getvalue()) if kind == "asc" else file.getvalue()


def read(data):
    """In this process, which is quicker than a worker."""
    canvas, page, notes = dxf.paint(data)
    return canvas.drawing(Flatness(0.002), page, "auto", notes)


def hatch(space, pattern=False):
    entity = space.add_hatch(color=7)
    entity.paths.add_polyline_path(SQUARE)
    if pattern:
        entity.set_pattern_fill("ROWS", definition=[[0, (0, 0.5), (0, pattern), []]])
    else:
        entity.paths.add_polyline_path([(2, 2), (4, 2), (4, 4), (2, 4)], flags=0)


def nested(space):
    inner, outer = (space.doc.blocks.new(name, base_point=(1, 0)) for name in "ab")
    inner.add_circle((1, 0), 1)
    outer.add_blockref("a", (3, 0), {"xscale": -2})
    space.add_blockref("b", (0, 0), {"rotation": 90}).grid(size=(1, 2), spacing=(0, 10))


def dashed(space):
    space.doc.linetypes.add("D", [10, 5, -5])
    space.add_line((0, 0), (35, 0), {"linetype": "D"})


def quarter_circle(space):
    space.add_rational_spline([(10, 0), (10, 10), (0, 10)], [1, 0.5**0.5, 1], degree=2)


@pytest.mark.parametrize(
    ("build", "box", "length"),
    [
        (lambda m: m.add_circle((0, 0), 500), (-500, -500, 500, 500), 1000 * PI),
        (lambda m: m.add_arc((0, 0), 10, 270, 90), (0, -10, 10, 10), 10 * PI),
        (lambda m: m.add_arc((5, 0), 10, 0, 90, dxfattribs={"extrusion": (0, 0, -1)}),
         (-15, 0, -5, 10), 5 * PI),
        (lambda m: m.add_ellipse((0, 0), (20, 0), 0.5), (-20, -10, 20, 10), 96.88),
        (lambda m: m.add_lwpolyline([(0, 0, 1), (900, 0, 0)], "xyb", close=True),
         (0, -450, 900, 0), 900 + 450 * PI),
        (lambda m: m.add_lwpolyline(SQUARE, dxfattribs={"const_width": 2}), (0, 0, 10, 10), 30),
        (lambda m: m.add_polyline2d(SQUARE, close=True), (0, 0, 10, 10), 40),
        (lambda m: m.add_open_spline([(0, 0), (0, 9), (30, 9), (30, 0)]), (0, 0, 30, 6.75), 35.685),
        (lambda m: m.add_open_spline(SQUARE, degree=1), (0, 0, 10, 10), 30),
        (quarter_circle, (0, 0, 10, 10), 5 * PI),
        (hatch, (0, 0, 10, 10), 48),
        (lambda m: hatch(m, pattern=1), (0, 0.5, 10, 9.5), 100),
        (nested, (-1, 0, 1, 14), 2 * 9.688),
        (dashed, (0, 0, 35, 0), 20),
        (lambda m: m.doc.paperspace().add_line((0, 0), (3, 4)), (0, 0, 3, 4), 5),
    ],
)  # fmt: skip
def test_entities_have_their_true_size(build, box, length):
    drawing = visible_lines(read(saved(build)))
    assert box_mm(drawing) == pytest.approx(box, abs=0.02)
    assert length_mm(drawing) == pytest.approx(length, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "length"),
    [
        ({"units": 1}, 25.4),
        ({"units": 6}, 1000),
        ({"units": 0}, 1),
        ({"version": "R12", "units": 0}, 1),
        ({"units": 5, "kind": "bin"}, 10),
    ],
)
def test_units(options, length):
    assert length_mm(read(saved(lambda m: m.add_line((0, 0), (1, 0)), **options))) == length


def test_a_bare_file_is_known_by_its_content_and_read_in_millimetres():
    text = "999\nby hand\n0\nSECTION\n2\nENTITIES\n0\nLINE\n10\n0\n20\n0\n11\n6\n21\n0\n0\nENDSEC\n"
    drawing = read_drawing(NamedBytes("a.txt", text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert length_mm(drawing) == 6
    assert "no unit" in drawing.notes[0]


def test_layers_give_pens_and_hidden_ones_are_left_out():
    def build(space):
        layers = space.doc.layers
        layers.add("Grün", color=3)
        layers.add("ice").freeze()
        layers.add("dark").off()
        layers.add("guide", plot=False)
        for y, layer in enumerate(["0", "Grün", "ice", "dark", "guide"]):
            space.add_line((0, y), (1, y), {"layer": layer})
        space.doc.blocks.new("b").add_line((0, 9), (1, 9), {"color": 0})
        space.add_blockref("b", (0, 0), {"color": 1})

    drawing = read(saved(build, "R2000"))
    pens = {(layer.name.split()[0], layer.colour) for layer in drawing.layers}
    assert pens == {("0", "#000000"), ("Grün", "#00ff00"), ("0", "#ff0000")}
    assert "'ice', 'dark', 'guide'" in drawing.notes[0]


def test_text_in_a_stroke_font_is_single_lines_of_its_height():
    drawing = read(saved(lambda m: m.add_text("H", height=10).set_placement((50, 20))))
    assert len(strokes_of(drawing)) == 3
    assert box_mm(drawing)[1::2] == pytest.approx([20, 30])
    assert 50 <= box_mm(drawing)[0] < 53
    assert len(strokes_of(read(saved(lambda m: m.add_mtext("H\\PH"))))) == 6


def test_no_other_file_is_opened(tmp_path):
    def build(space):
        other = str(tmp_path / "neighbour")
        space.add_line((0, 0), (1, 0))
        space.add_image(space.doc.add_image_def(f"{other}.png", (9, 9)), (0, 0), (9, 9))
        space.doc.add_xref_def(f"{other}.dxf", "x")
        space.add_blockref("x", (0, 0))
        space.doc.styles.add("s", font=f"{other}.ttf")
        space.add_text("a", dxfattribs={"style": "s"})

    for suffix in ("png", "dxf", "ttf"):
        (tmp_path / f"neighbour.{suffix}").touch()
    data, opened = saved(build), []
    sys.addaudithook(
        lambda event, args: event == "open" and "neighbour" in str(args[0]) and opened.append(args)
    )
    assert "1 IMAGE, 1 reference to another file" in read(data).notes[0]
    assert not opened


def blocks(levels, copies, loop=False):
    def build(space):
        first = space.doc.blocks.new("0")
        first.add_blockref(str(levels), (0, 0)) if loop else first.add_line((0, 0), (1, 0))
        for level in range(levels):
            block = space.doc.blocks.new(str(level + 1))
            for _ in range(copies):
                block.add_blockref(str(level), (0, 0))
        space.add_blockref(str(levels), (0, 0))

    return saved(build)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: blocks(30, 10), "200,000 entities"),
        (lambda: blocks(60, 1), "50 blocks"),
        (lambda: blocks(2, 1, loop=True), "contains itself"),
        (lambda: saved(lambda m: hatch(m, pattern=1e-6)), "one hatch"),
        (lambda: saved(nested)[:9000], "cut short"),
        (lambda: saved(lambda m: m.add_circle((0, 0), 12.5)).replace(b"12.5", b"1x2"), "line"),
        (lambda: saved(lambda m: None), "nothing to draw"),
    ],
)
def test_bombs_and_damage_are_refused(make, message):
    with pytest.raises(DtndError, match=message):
        read(make())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_files_are_read_soundly_or_refused():
    def build(space):
        for add in (nested, quarter_circle, hatch, lambda m: m.add_text("a")):
            add(space)

    chance, refused = random.Random(1), 0
    lines = saved(build).splitlines()
    for _ in range(60):
        damaged = list(lines)
        at = chance.randrange(lines.index(b"BLOCKS"), lines.index(b"OBJECTS"))
        damaged[at] = chance.choice([b"", b"nan", b"1e300", b"-1", b"0", b"x", b"1\n1"])
        try:
            assert np.isfinite(np.concatenate(strokes_of(read(b"\n".join(damaged))))).all()
        except DtndError:
            refused += 1
    assert 0 < refused < 60
