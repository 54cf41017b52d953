import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib import rc_context
from matplotlib.image import imread

from dtnd.cli.main import dtnd
from dtnd.drawing.model import Drawing
from dtnd.pathfile import read_path
from dtnd.planning.plan import PlanOptions, plan
from dtnd.report.preview import write_preview
from dtnd.report.summary import duration
from dtnd.settings_file import settings_from


def layer(strokes, colour, name=""):
    return replace(Drawing.from_strokes(strokes).layers[0], colour=colour, name=name)


def pixels_of(file, channel):
    """The rows and columns, in the right-hand panel, where one primary colour stands out."""
    image = imread(file)[:, 530:, :3]
    return np.nonzero(image[..., channel] - np.delete(image, channel, axis=2).max(axis=2) > 0.5)


def test_each_layer_shows_in_its_colour_and_place_and_dots_show_too(tmp_path):
    line, dot = layer([[(0, 50), (100, 50)]], "#0000ff"), layer([[(100, 0)]], "#00ff00")
    write_preview(plan(Drawing((line, dot))), tmp_path / "x.png")
    rows, columns = pixels_of(tmp_path / "x.png", 2)
    dot_rows, dot_columns = pixels_of(tmp_path / "x.png", 1)
    assert np.ptp(rows) < 6
    assert dot_columns.mean() == pytest.approx(columns.max(), abs=3)
    assert dot_rows.mean() - rows.mean() == pytest.approx(np.ptp(columns) / 2, abs=3)


def test_names_stay_text_and_raise_no_warning(tmp_path):
    layers = (
        layer([[(0, 0), (9, 0)]], "nonsense", r"_$\oops{$"),
        layer([[(0, 5)]], "white", "兔\n"),
    )
    path = plan(Drawing(layers, name="$5 or $6"), options=PlanOptions(keep_order=True))
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.simplefilter("error")
        write_preview(path, tmp_path / "x.svg")
    picture = (tmp_path / "x.svg").read_text(encoding="utf-8")
    assert f">$5 or $6: {duration(path.duration_s)}" in picture
    assert r">1. _$\oops{$: 1 stroke<" in picture


def plain_picture(path, tmp_path, settings=None):
    write_preview(path, tmp_path / "x.png", settings, plain=True)
    return imread(tmp_path / "x.png")[..., :3]


@pytest.mark.parametrize("width_mm", [0.3, 2.0])
def test_ink_has_the_pens_width_and_lies_where_it_will_on_the_taped_sheet(tmp_path, width_mm):
    sheet = {"size": "200x100mm", "x_mm": 40, "y_mm": 10}
    settings = settings_from({"sheet": sheet, "pen": {"width_mm": width_mm}})
    path = plan(Drawing.from_strokes([[(0, 0), (50, 0)]]), settings, PlanOptions(at=(0, 30)))
    for given in (settings, None):  # the file remembers both
        cover = 1 - plain_picture(path, tmp_path, given)[..., 0]
        assert cover.shape == (1000, 2000)
        assert cover[:, 600].sum() / 10 == pytest.approx(width_mm, abs=0.02)
        rows, columns = np.nonzero(cover > 0.5)
        assert (columns.mean() / 10, rows.mean() / 10) == pytest.approx((60, 30), abs=0.15)


def test_the_paper_does_not_follow_the_drawing():
    options = PlanOptions(fit="a5", margin=50, at=(20, 30))
    path = plan(Drawing.from_strokes([[(0, 0), (9, 9)]]), options=options)
    assert path.notes["paper_mm"] == [-74, -105, 74, 105]


def test_crossing_inks_mix(tmp_path):
    cross = layer([[(-9, 0), (9, 0)]], "#ffff00"), layer([[(0, -9), (0, 9)]], "#00ffff")
    image = plain_picture(plan(Drawing(cross)), tmp_path)
    assert image[image.shape[0] // 2, image.shape[1] // 2] == pytest.approx((0, 1, 0), abs=0.02)


def test_travel_is_shown_only_when_asked(tmp_path):
    path = plan(Drawing.from_strokes([[(0, 50), (9, 50)], [(50, 0), (59, 0)]]))
    orange = []
    for travel in (False, True):
        write_preview(path, tmp_path / "x.png", travel=travel)
        red, green, blue = np.moveaxis(imread(tmp_path / "x.png")[:, 530:, :3], 2, 0)
        orange.append(np.count_nonzero((red - green > 0.1) & (green - blue > 0.1)))
    assert orange[0] == 0 < orange[1]


def test_the_plain_svg_plans_to_the_same_ink_in_the_same_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layers = layer([[(0, 0), (30, 0), (30, 20)]], "#ff0000", '<b a="&">'), layer([[(5, 5)]], "blue")
    path = plan(Drawing(layers), options=PlanOptions(at=(20, -30)))
    path.save("x.path")
    for _ in range(2):
        assert CliRunner().invoke(dtnd, "preview x.path --plain -o x.svg").exit_code == 0
    again = json.loads(CliRunner().invoke(dtnd, "plan x.svg --keep-page -o y.path --json").stdout)
    assert (again["strokes"], again["pens"]) == (2, ["#ff0000", "#0000ff"])
    assert again["layers"][0]["name"] == '<b a="&">'
    assert read_path("y.path").notes["ink_mm"] == pytest.approx(path.notes["ink_mm"], abs=0.1)


@pytest.mark.parametrize(
    ("name", "start"), [("x.PNG", b"\x89PNG"), ("x.svg", b"<?xml"), ("x.pdf", b"%PDF")]
)
def test_the_name_chooses_the_format(tmp_path, name, start):
    plan(Drawing.from_strokes([[(0, 0), (9, 9)]])).save(tmp_path / "x.path")
    words = ["preview", str(tmp_path / "x.path"), "-o", str(tmp_path / name), "--paper", "a5"]
    assert CliRunner().invoke(dtnd, words).exit_code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("cut", "name", "message"), [(None, "x.doc", ".png"), (-2, "x.png", "x.path")]
)
def test_a_bad_name_or_file_leaves_no_picture(tmp_path, cut, name, message):
    (tmp_path / "x.path").write_bytes(plan(Drawing.from_strokes([[(0, 0), (9, 9)]])).data[:cut])
    words = ["preview", str(tmp_path / "x.path"), "-o", str(tmp_path / name)]
    result = CliRunner().invoke(dtnd, words)
    assert result.exit_code == 1
    assert message in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["x.path"]


@pytest.mark.parametrize(
    ("time_s", "words"), [(59.4, "59 s"), (59.6, "1 min 0 s"), (3599.7, "1 h 0 min")]
)
def test_durations_round_up_into_the_next_unit(time_s, words):
    assert duration(time_s) == words


@pytest.mark.parametrize(
    ("fields", "notes"), [({"span_q16": 0}, {}), ({}, {"paper_mm": [float("nan")] * 4})]
)
def test_nonsense_under_a_right_checksum_is_refused(tmp_path, fields, notes):
    good = plan(Drawing.from_strokes([[(0, 0), (1, 0)]]))
    body = good.data[-good.header["body_bytes"] :]
    good.pack(good.header | fields, notes, body).save(tmp_path / "x.path")
    result = CliRunner().invoke(dtnd, ["preview", str(tmp_path / "x.path")], catch_exceptions=False)
    assert "plan it again" in result.stderr.lower()
