import io

import numpy as np
import pytest

from dtnd.errors import DtndError
from dtnd.files.tables import MILLIMETRES, Column, parse_table
from support.drawings import assert_strokes, read_text

CLEAN = "t,x,y,pen\n0,1.5,-2,1\n0.25,1234.5,4,0\n1,7,8.125,1\n"
LINE = [(0, 0), (1.5, 2), (3, 1), (4, 3)]


@pytest.fixture
def read(tmp_path):
    return lambda text: read_text(tmp_path, "a.csv", text)


def european(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(text):
    return "\n".join('"' + line.replace(";", '","') + '"' for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("-", "−").replace("1234.5", '"1,234.5"'),
        CLEAN.replace("1.5", "0.15 cm").replace(",1\n", ",TRUE\n").replace(",0\n", ",Up\n"),
        european(CLEAN),
        european(CLEAN).replace("1234", "1.234"),
        european(CLEAN).replace("1234", "1\u202f234"),
        quoted(european(CLEAN)),
        "sep=;\n" + european(CLEAN),
        ("Größe, in mm;;\n2024;7\n\n" + european(CLEAN)).encode("cp1252"),
        "Plot of x, y\nx y plot\n# " + CLEAN + "# the end\n",
        CLEAN.replace("t,x,y,pen", "Time (s),X [mm],y_mm,Pen Down"),
        CLEAN.replace("t,x,y,pen", "Timestamp,X position [millimetres],y in mm,pen_state"),
        "t;x;y;pen\n[ms];cm;(mm);-\n0;0,15;-2;1\n250;123,45;4;0\n1000;0,7;8,125;1",
        CLEAN.replace("pen\n", "pen\n-,mm,mm,\n"),
        CLEAN.replace("pen\n", "pen\n-,-,-,-\n"),
        CLEAN.replace("0.25,", "0.25,1234.5,4,1\n0.25,"),
        CLEAN.replace("\n1,", "\nt,x,y,pen\n1,"),
        ',pen,y (cm),x,t_ms,note\n0,1,-.2,1.5,500,a\n1,0,.4,1234.5,750\n2,1.0,.8125,7,1500,"b,\nc"',
    ],
)
def test_spreadsheet_habits_give_the_same_path(read, text):
    path = read(text)
    np.testing.assert_allclose(path.times_s, [0, 0.25, 1])
    np.testing.assert_allclose(path.points_mm, [(1.5, -2), (1234.5, 4), (7, 8.125)])
    assert path.pen_down.tolist() == [True, False, True]


@pytest.mark.parametrize("options", [{}, {"delimiter": ",", "header": "x,y"}, {"header": "x y"}])
def test_numpy_output_is_read_exactly(read, options):
    points = np.random.default_rng(0).normal(0, 50, (40, 2))
    np.savetxt(saved := io.BytesIO(), points, **options)
    assert_strokes(read(saved.getvalue()), [points], 0)


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n1.5,2\n3,1\n4,3",
        "A title\n0;0\n1,5;2\n3;1\n4;3",
        "x,y\n\n0,0\n1.5,2\n\n3,1\n4,3\n\n",
        "x,y\n0,0\n\n1.5,2\n\n3,1\n\n4,3",
        "id,x,y,z\n1,0,0,0\n2,1.5,2,0\n3,3,1,0\n4,4,3,0",
    ],
)
def test_plain_points_are_one_stroke(read, text):
    assert_strokes(read(text), [LINE])


@pytest.mark.parametrize(
    "text",
    [
        "stroke,x,y\na,0,0\na,1,0\nb,9,9\nb,9,8",
        "x,y,stroke\n0,0,1\n1,0\n9,9,2\n9,8,",
        "id,x,y\n1,0,0\n1,1,0\n2,9,9\n2,9,8",
        "x,y\n0,0\n1,0\n\n9,9\n9,8",
        "x,y,pen\n0,0,0\n1,0,1\n9,9,0\n9,8,1",
        "x,y,pen\n0,0,0\n1,0,1\n9,9,0\n9,8,1\n0,0,0",
        "x,y,pen\n0,0,1\n1,0,0\n9,9,1\n9,8,0",
        "x,y,pen\n0,0,1\n1,0,1\n9,9,0\n9,9,1\n9,8,1\n0,0,0",
        "x,y,pen\n5,5,0\n0,0,1\n1,0,1\n1,0,0\n9,9,1\n9,8,1",
    ],
)
def test_ways_of_lifting_the_pen_give_two_strokes(read, text):
    assert_strokes(read(text), [[(0, 0), (1, 0)], [(9, 9), (9, 8)]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\nnan,3", "line 4: 'nan' in the column x"),
        ("x,y\n1,2\n3,-inf", "line 3: '-inf' in the column y"),
        ("x,y\n1,2\n3,1e300", "line 3: y is beyond"),
        ("x,y\n1,2\n3", "line 3: the empty cell"),
        ("x,y\n1,2\n1_0,#REF!", "line 3: '1_0'"),
        ("x,y\n1,2\n#REF!,5\n3,4", "line 3: '#REF!'"),
        ("x,y\n1,2\n1,5,2,5", "line 3 has more numbers"),
        ("x,y,\n1,2,\n1,5,2,", "line 3 has more numbers"),
        ('x,y\n1,2\n"1,234",5', "line 3: '1,234' .* decimal or thousands"),
        ("x;y\n1;2\n1.234;5", "line 3: '1.234' .* decimal or thousands"),
        ('x,y,note\n1,2,a\n3,4,"b\n5,6,c', "line 3: a quotation mark"),
        ("t,x,y\n0,1,1\n0,2,2", "line 3: t is no later"),
        ("t,x,y\n0,1,1\n1e-300,2,2", "line 3: t is no later"),
        ("x_mm,y_mm\ncm,cm\n1,1\n2,2", "line 2: 'cm'"),
        ("x,y,pen\n1,1,1\n2,2,maybe", "line 3: pen is 'maybe'"),
        ("x,y,pen\n1,1,0\n2,2,0", "never down"),
        ("x,y,z\n1,1,0\n2,2,5", "line 3: z changes"),
        ("x (px),y (px)\n1,1\n2,2", "line 1: the unit"),
        ("x,y,X\n1,1,1\n2,2,2", "line 1: two columns"),
        ("lat,lon\n1,1\n2,2", "line 1: the header"),
        ("0,1,1\n1,2,2", "no header"),
        ("1,5\n2,5,3,5", "line 2 has more numbers"),
        ("0,1,1\n1,2\n3,4", "no header"),
        ("x,y\n", "no rows"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_line(read, text, message):
    with pytest.raises(DtndError, match=rf"a\.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize("header", ["Measured on Monday\nFrom;To;MM\n", "\n\n"])
def test_text_columns_come_with_their_lines(header):
    data = (header + "A; B ;100,5\n;;\nB;C;20\n").encode()
    names = [Column(name, is_text=True) for name in ("from", "to")]
    table = parse_table(data, [*names, Column("mm", units=MILLIMETRES)])
    assert table.texts == {"from": ["A", "B"], "to": ["B", "C"]}
    assert table.numbers["mm"].tolist() == [100.5, 20]
    assert table.lines.tolist() == [3, 5]


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0, 0), (20, 0)], [(0, 1), (20, 1)], [(0, 2), (20, 2)]],
        [[(0, 0), (1, 0), (2, 0)], [(2, 1), (1, 1)], [(9, 9)], [(20, 9), (20, 8)]],
        [[(0, 0), (50, 0), (50, 1)], [(40, 5), (41, 5)], [(30, 5), (31, 5)]],
    ],
    ids=["hatching", "a near stroke and a dot", "one long edge"],
)
def test_empty_rows_part_strokes_though_some_gaps_are_short(read, strokes):
    text = "\n\n".join("\n".join(f"{x},{y}" for x, y in stroke) for stroke in strokes)
    assert_strokes(read("x,y\n" + text), strokes)
