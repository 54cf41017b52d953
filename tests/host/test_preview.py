import warnings
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib import rc_context
from matplotlib.image import imread

from dtnd.cli.main import dtnd
from dtnd.drawing.model import Drawing
from dtnd.planning.plan import plan
from dtnd.report.preview import write_preview
from dtnd.report.summary import duration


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
    assert np.ptp(rows) < 4
    assert dot_columns.mean() == pytest.approx(columns.max(), abs=3)
    assert dot_rows.mean() - rows.mean() == pytest.approx(np.ptp(columns) / 2, abs=3)


def test_names_stay_text_and_raise_no_warning(tmp_path):
    layers = (
        layer([[(0, 0), (9, 0)]], "nonsense", r"_$\oops{$"),
        layer([[(0, 5)]], "white", "兔\n"),
    )
    path = plan(Drawing(layers, name="$5 or $6"))
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.simplefilter("error")
        write_preview(path, tmp_path / "x.svg")
    picture = (tmp_path / "x.svg").read_text(encoding="utf-8")
    assert f">$5 or $6: {duration(path.duration_s)}" in picture
    assert r">1. _$\oops{$: 1 stroke<" in picture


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
