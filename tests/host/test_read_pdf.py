import io
import random
import zlib

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath

from dtnd.drawing.curves import Flatness
from dtnd.drawing.pdf import reader
from dtnd.drawing.read import read_drawing
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.visibility.visible import visible
from support.drawings import box_mm, length_mm, strokes_of, visible_lines

POINT = 25.4 / 72
LINE = "10 50 m 90 50 l S "
GREY_RAMP = (
    "<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 100 0]"
    "/Function<</FunctionType 2/Domain[0 1]/N 1/C0[0]/C1[1]>>>>"
)


def stream(content, keys=""):
    return f"<<{keys}/Length {len(content)}>>stream\n{content}\nendstream"


def form(content, keys=""):
    return stream(content, f"/Subtype/Form/BBox[0 0 100 100]{keys}")


def pdf(content, resources="", *others, page="", catalog="", keys="", pages=1):
    """A page 100 points square. The other objects are numbered from 5."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{'3 0 R ' * pages}]/Count {pages}/MediaBox[0 0 100 100]>>",
        f"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<<{resources}>>{page}>>",
        stream(content, keys),
        *others,
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.6\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def read(data, page=1):
    """In this process, which is quicker than a worker."""
    canvas, page_mm, notes = reader.paint(data, page)
    return canvas.drawing(Flatness(0.002), page_mm, "auto", notes)


def box_points(drawing):
    return np.array(box_mm(drawing)) / POINT + (0, 100, 0, 100)


X = "/XObject<</X 5 0 R>>"
RING = "0 0 100 100 re 30 30 40 40 re"
MASK = "/ExtGState<</M<</SMask<</S/Luminosity/G 5 0 R>>>>>>"
CASES = {
    "line": (pdf(LINE), (10, 50, 90, 50), 80),
    "curve": (pdf("0 0 m 0 9 30 9 30 0 c S"), (0, 0, 30, 6.75), 35.685),
    "matrix": (pdf("0 2 -1 0 50 0 cm 5 5 10 20 re S"), (25, 10, 45, 30), 80),
    "dashes": (pdf("[10] 0 d " + LINE), (10, 50, 80, 50), 40),
    "eraser": (pdf(LINE + "1 g 40 0 20 100 re f"), (10, 50, 90, 50), 60),
    "page's edge": (pdf("-50 50 m 50 50 l S"), (0, 50, 50, 50), 50),
    "clips": (pdf("0 0 60 100 re W n 20 0 m 99 0 l 20 99 l W n " + LINE), (20, 50, 59.1, 50), 39.1),
    "clip with a hole": (pdf(f"{RING} W* n {LINE}"), (10, 50, 90, 50), 40),
    "clip of two": (pdf("0 0 50 99 re 30 9 40 99 re W n " + LINE), (10, 50, 70, 50), 60),
    "even-odd": (pdf("10 10 80 80 re 30 30 40 40 re f*"), (10, 10, 90, 90), 480),
    "non-zero": (pdf("10 10 80 80 re 30 30 40 40 re f"), (10, 10, 90, 90), 320),
    "form": (
        pdf("1 0 0 1 20 5 cm /X Do", X, form("0 50 m 300 50 l S", "/Matrix[.5 0 0 .5 5 0]")),
        (25, 30, 75, 30),
        50,
    ),
    "soft mask": (
        pdf("/M gs " + LINE, MASK, form("1 g 30 0 40 99 re f", "/Group<</S/Transparency>>")),
        (30, 50, 70, 50),
        40,
    ),
    "turned page": (pdf("10 20 m 40 20 l S", page="/Rotate 90"), (20, 60, 20, 90), 30),
    "crop box": (pdf(LINE, page="/CropBox[20 10 70 80]"), (0, 70, 50, 70), 50),
    "large unit": (pdf(LINE, page="/UserUnit 2"), (20, 0, 180, 0), 160),
    "annotation": (
        pdf("", "", form(LINE), page="/Annots[<</Subtype/Ink/Rect[0 0 100 100]/AP<</N 5 0 R>>>>]"),
        (10, 50, 90, 50),
        80,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_a_viewer_shows_is_drawn_at_its_true_size(name):
    data, box, length = CASES[name]
    drawing, slack = visible_lines(read(data)), 1 if name == "soft mask" else 0.03
    assert box_points(drawing) == pytest.approx(box, abs=slack)
    assert length_mm(drawing) / POINT == pytest.approx(length, abs=2 * slack)


def test_layers_and_colours_are_pens_and_a_layer_that_is_off_is_left_out():
    content = f"/OC /A BDC 1 0 0 RG {LINE} EMC /OC /B BDC 0 0 m 9 9 l S EMC"
    layers = [f"<</Type/OCG/Name({name})>>" for name in ("Ink", "Sketch")]
    catalog = "/OCProperties<</OCGs[5 0 R 6 0 R]/D<</OFF[6 0 R]>>>>"
    drawing = read(pdf(content, "/Properties<</A 5 0 R/B 6 0 R>>", *layers, catalog=catalog))
    assert [(layer.name, layer.colour) for layer in drawing.layers] == [("Ink", "#ff0000")]
    assert "'Sketch'" in drawing.notes[0]


@pytest.mark.parametrize("font_type", [3, 42])
def test_text_is_its_outline_whatever_the_kind_of_font(font_type):
    figure = Figure((4, 2))
    figure.text(0.25, 0.5, "Dog é", size=50)
    with rc_context({"pdf.fonttype": font_type}):
        figure.savefig(file := io.BytesIO(), format="pdf")
    drawing, exact = visible_lines(read(file.getvalue())), TextPath((72, -72), "Dog é", size=50)
    assert np.array(box_mm(drawing)) / POINT == pytest.approx(exact.get_extents().extents, abs=0.7)
    assert len(strokes_of(drawing)) == 9


@pytest.mark.parametrize(
    "data",
    [
        pdf("10 10 80 80 re W n /S sh", f"/Shading<</S {GREY_RAMP}>>"),
        pdf(
            "/Pattern cs/P scn 10 10 80 80 re f",
            f"/Pattern<</P<</PatternType 2/Shading{GREY_RAMP}>>>>",
        ),
        pdf(
            "0 80 -80 0 90 10 cm /X Do",
            X,
            stream("\xbf\x80\x40", "/Subtype/Image/Width 1/Height 3/BitsPerComponent 8"
                   "/ColorSpace/DeviceGray/Decode[1 0]"),
        ),
    ],
    ids=["shading", "shading as a pattern", "image"],
)  # fmt: skip
def test_shadings_and_images_keep_their_tones(data):
    (region,) = visible(read(data).painting, shaded=True).regions
    assert region.area.area / POINT**2 == pytest.approx(6400, rel=0.03)
    tones = region.tone_at(np.array([(25, -50), (75, -50)]) * POINT)
    assert tones == pytest.approx([0.75, 0.25], abs=0.03)


@pytest.mark.parametrize("group", ["", "/Group<</S/Transparency>>"])
def test_a_forms_opacity_counts_once(group):
    data = pdf("/H gs /X Do", X + "/ExtGState<</H<</ca 0.5>>>>", form("9 9 50 50 re f", group))
    (region,) = visible(read(data).painting, shaded=True).regions
    assert region.tone_at(np.array([(30, -70)]) * POINT) == pytest.approx([0.5], abs=0.02)


def test_a_hatch_pattern_stays_lines():
    keys = "/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 20 20]/XStep 20/YStep 20/Resources<<>>"
    tile = stream("0 0 1 RG 0 10 m 20 10 l S", keys)
    drawing = read(pdf("/Pattern cs/P scn 20 20 60 60 re f", "/Pattern<</P 5 0 R>>", tile))
    assert [layer.colour for layer in drawing.layers] == ["#0000ff"]
    assert len(strokes_of(drawing)) == 3
    assert box_points(drawing) == pytest.approx([20, 29.5, 80, 70.5], abs=0.2)


def test_pages_and_illustrator_files():
    drawing = read_drawing(NamedBytes("a.ai", pdf(LINE, pages=3)), page=2)
    assert drawing.notes == ("Only page 2 of 3 is drawn.",)
    with pytest.raises(DtndError, match=r"a\.pdf: it has 1 page\(s\), and no page 2"):
        read_drawing(NamedBytes("a.pdf", pdf(LINE)), page=2)
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    with pytest.raises(DtndError, match="PDF Compatible"):
        read(pdf("BT/F 4 Tf(File that was saved without PDF Content.)Tj ET", font))


def test_a_stream_that_refers_to_another_file_is_not_followed(tmp_path):
    (other := tmp_path / "neighbour").write_text("0 0 m 50 0 l S")
    data = pdf(LINE + "/X Do", X, form("", f"/F({other})/Ref<</F({other})/Page 0>>"))
    assert length_mm(read(data)) == pytest.approx(80 * POINT)


def form_bomb():
    forms = [form("/X Do " * 10, f"/Resources<</XObject<</X {n + 6} 0 R>>>>") for n in range(12)]
    return pdf("/X Do", X, *forms, form(LINE))


def flate_bomb():
    packer = zlib.compressobj(1)
    once = b"".join(packer.compress(b" " * 2**24) for _ in range(64)) + packer.flush()
    return pdf(zlib.compress(once).decode("latin-1"), keys="/Filter[/FlateDecode/FlateDecode]")


@pytest.mark.parametrize("make", [form_bomb, flate_bomb])
def test_a_bomb_costs_only_an_error(make):
    with pytest.raises(DtndError, match="over the limit"):
        read_drawing(NamedBytes("a.pdf", make()))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_files_are_read_soundly_or_refused():
    chance, refused = random.Random(1), 0
    for data, _, _ in list(CASES.values()) * 15:
        at = chance.randrange(len(data))
        piece = chance.choice([b"", b"0", b"-", b"99999999999", b" ", b"/", b">>", b" Q "])
        try:
            drawing = read(data[:at] + piece + data[at + chance.randrange(3) :])
        except DtndError:
            refused += 1
        else:
            assert np.isfinite(drawing.painting.points_mm).all()
    assert 0 < refused < 15 * len(CASES)
