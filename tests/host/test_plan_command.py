import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from dtnd.cli.main import dtnd
from dtnd.hardware import flash_room
from dtnd.pathfile import read_path

TWO_PENS = """<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm"
  viewBox="0 0 200 200" fill="none">
  <path d="M10,10 H110" stroke="red"/><path d="M110,50 V10" stroke="red"/>
  <path d="M80,50 H10" stroke="blue"/>
</svg>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("art.svg").write_text(TWO_PENS)
    return tmp_path


def run(*words):
    return CliRunner().invoke(dtnd, words, catch_exceptions=False)


def facts(*words):
    result = run("plan", *words, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def ink(file):
    x, y, down, _ = read_path(file).samples()
    return np.column_stack((x, y))[down]


def test_the_json_describes_the_file_that_is_written():
    found = facts("art.svg", "-o", "x.path", "--one-pen")
    assert found["strokes"] == 2
    assert found["pen_down_mm"] == pytest.approx(210)
    assert found["pen_up_mm"] == pytest.approx(30)
    assert (found["width_mm"], found["height_mm"]) == pytest.approx((100, 40))
    assert found["bytes"] == Path("x.path").stat().st_size
    assert found["duration_s"] == pytest.approx(len(read_path("x.path").samples().x_mm) / 1000)
    assert [*ink("x.path").min(0), *ink("x.path").max(0)] == pytest.approx(
        [-50, -20, 50, 20], abs=0.05
    )


def test_the_lighter_pen_comes_first_and_the_owner_is_told_of_the_pen_change():
    result = run("plan", "art.svg")
    assert "1 pause;" in result.stdout
    assert "red (#ff0000), blue (#0000ff)" in result.stdout
    _, y, down, layer = read_path("art.path").samples()
    assert y[down & (layer == 1)] == pytest.approx(-20, abs=0.05)
    assert np.all(np.diff(layer) >= 0)


def test_placement_options_reach_the_samples():
    facts("art.svg", "--fit", "a5", "--margin", "0.5cm", "--rotate", "90", "--at", "-20,10")
    assert [*ink("art.path").min(0), *ink("art.path").max(0)] == pytest.approx(
        [-60, -90, 20, 110], abs=0.05
    )


def test_a_tiny_circle_is_still_round_when_fitted():
    Path("o.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"><circle r="0.5"/></svg>')
    facts("o.svg", "--fit", "100x100mm", "--rotate", "20", "--render", "outline")
    assert np.linalg.norm(ink("o.path"), axis=1) == pytest.approx(50, abs=0.05)


def test_keep_order_and_as_is_draw_g_code_as_it_is_written():
    Path("a.nc").write_text("G0 X50 Y0\nG1 X60\nG0 X9 Y0\nG1 X1\n")
    assert facts("a.nc", "--as-is", "--keep-order", "--pen", "g0")["pen_up_mm"] == 51
    assert ink("a.path")[[0, -1], 0] == pytest.approx([50, 1], abs=0.05)


def test_timed_samples_keep_their_place_and_count_only_their_ink():
    rows = [f"{t},{20 + 2 * t},30,{int(t % 10 < 5)}" for t in range(16)]
    Path("t.csv").write_text("\n".join(["t,x,y,pen", *rows]))
    found = facts("t.csv")
    assert (found["strokes"], found["pen_down_mm"], found["pen_up_mm"]) == (2, 20, 10)
    assert ink("t.path")[[0, -1]] == pytest.approx(np.array([(20, 30), (50, 30)]), abs=0.1)


def test_text_and_examples_need_no_file():
    assert facts("--text", "HI", "--text-height", "3cm")["height_mm"] == pytest.approx(30)
    assert facts("--example", "lissajous")["width_mm"] == pytest.approx(200, abs=0.01)
    assert facts("--example", "rabbit", "--pause-every", "0.3m")["pauses"] in (1, 2)
    assert {file.stem for file in Path().glob("*.path")} == {"text", "lissajous", "rabbit"}


def test_each_item_has_its_own_place_and_the_jobs_options_may_come_anywhere():
    first = ("art.svg", "--fit", "50x50mm", "--at", "0,40", "--colour", "black")
    found = facts(*first, "--and", "--text", "HI", "--at", "0,-30", "--pen-map", "black=lime")
    assert (found["file"], found["pens"]) == ("art.path", ["#00ff00"])
    assert [*ink("art.path").min(0), *ink("art.path").max(0)] == pytest.approx(
        [-25, -40, 25, 50], abs=0.05
    )


def test_a_file_keeps_its_layout_on_the_page():
    facts("art.svg", "--keep-page")
    assert [*ink("art.path").min(0), *ink("art.path").max(0)] == pytest.approx(
        [-90, 50, 10, 90], abs=0.05
    )


def svg(body):
    Path("a.svg").write_text(TWO_PENS[: TWO_PENS.index(">") + 1] + body + "</svg>")
    return "a.svg"


def test_a_crop_is_told_with_the_way_to_undo_it():
    file = svg('<path d="M150,10 H250" stroke="black"/>')
    found = facts(file)
    assert found["pen_down_mm"] == pytest.approx(50)
    assert found["left_out"] == found["notes"]
    assert re.fullmatch(r".* 50 mm .* 50% .* --no-crop keeps it.", found["notes"][0])
    for undone in (facts(file, "--no-crop"), facts(file, "--render", "wireframe")):
        assert (undone["pen_down_mm"], undone["notes"]) == (pytest.approx(100), [])


def test_what_is_visible_is_fitted_and_its_curves_are_fine_enough():
    file = svg(
        '<circle cx="20" cy="20" r="0.5" stroke="black"/><path d="M90,90 H190" stroke="black"/>'
        '<rect x="80" y="80" width="119" height="20" fill="white"/>'
    )
    facts(file, "--fit", "100x100mm")
    assert np.linalg.norm(ink("a.path"), axis=1) == pytest.approx(50, abs=0.05)


def test_the_time_of_shading_is_told_with_the_way_to_leave_it_out():
    file = svg('<rect width="20" height="20" fill="black"/><path d="M0,30 H190" stroke="black"/>')
    shaded, outline = facts(file), facts(file, "--render", "outline")
    assert (outline["pen_down_mm"], outline["shading_s"]) == (pytest.approx(270), 0)
    assert shaded["pen_down_mm"] > 190 + 20 * 20 / 0.5 * 0.9
    assert shaded["duration_s"] - shaded["shading_s"] == pytest.approx(8, abs=4)
    assert "--render outline" in run("plan", file).stdout
    assert facts(file, "--pen-width", "1")["shading_s"] < 0.7 * shaded["shading_s"]


def test_a_wide_stroke_is_one_line_unless_its_width_is_asked_for():
    file = svg('<path d="M10,30 H50" stroke="black" stroke-width="6"/>')
    assert facts(file)["height_mm"] == 0
    assert facts(file, "--stroke-widths")["height_mm"] == pytest.approx(6 - 0.5, abs=0.1)


def test_a_photos_frame_is_fitted_and_not_its_ink():
    pixels = np.full((40, 80), 255, np.uint8)
    pixels[:20, :40] = 0
    Image.fromarray(pixels).save("a.png")
    for words, right in (((), 0), (("--crop", "0,0,75,75"), 6.7)):
        facts("a.png", "--fit", "40x40mm", *words)
        assert ink("a.path")[:, 0].min() == pytest.approx(-20, abs=0.6)
        assert ink("a.path")[:, 0].max() == pytest.approx(right, abs=1)


def test_a_time_counts_the_caption_too():
    Image.linear_gradient("L").save("a.png")
    words = ("a.png", "--text", "A long caption", "--fit", "80x80mm")
    time_s = round(0.7 * facts(*words)["duration_s"])
    found = facts(*words, "--time", f"{time_s}s")
    assert (found["duration_s"], found["shading_s"]) == (pytest.approx(time_s, rel=0.05), 0)
    assert "The lines alone" in run("plan", *words, "--time", "5s").stderr


def test_the_drawing_speed_slows_the_ink_and_not_the_travel():
    facts("art.svg", "--draw-speed", "10")
    x, y, down, _ = read_path("art.path").samples()
    speeds = np.hypot(np.diff(x), np.diff(y)) * 1000
    assert speeds[down[1:]].max() == pytest.approx(10, rel=0.05)
    assert speeds.max() > 25


def test_parts_are_numbered_and_add_up_to_the_whole():
    text = ("--text", "The quick brown fox\njumps over the dog", "--fit", "a4")
    whole, found = facts(*text, "--split"), facts(*text, "--part-size", "3", "-o", "x.path")
    files = sorted(Path().glob("x*.path"))
    assert len(files) > 1
    assert [part["file"] for part in found["parts"]] == list(map(str, files))
    assert max(file.stat().st_size for file in files) <= 3000
    assert "parts" not in whole
    for key in ("pen_down_mm", "width_mm", "height_mm"):
        assert found[key] == pytest.approx(whole[key], abs=0.01)


def test_a_file_too_large_for_the_board_gets_the_cure(monkeypatch):
    assert "--split" not in run("plan", "art.svg").stderr
    monkeypatch.setattr(flash_room, "estimated_room_bytes", lambda settings: 100)
    assert "--split" in run("plan", "art.svg").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["art.svg", "--fit", "a0"], "--fit a4-landscape"),
        (["art.svg", "--at", "300,0"], "--at=140,0"),
        (["art.svg", "--fit", "big"], "200x150mm"),
        (["art.svg", "--margin", "5"], "inside --fit"),
        (["missing.svg"], "missing.svg"),
        ([], "something to draw"),
        (["art.svg", "--and", "--at", "5,5"], "Each --and"),
        (["art.svg", "--fit", "sheet"], "sheet.size"),
        (["art.svg", "--only", "green"], "'green' in --only"),
        (["art.svg", "--pen-map", "red"], "Sky=blue"),
        (["art.svg", "--crop", "0,0,50,50"], "--crop is only for photos"),
        (["art.svg", "--time", "30"], "10min"),
        (["art.svg", "--text-height", "5"], "--text"),
    ],
)
def test_a_failure_names_the_cure_and_leaves_the_old_file(folder, words, message):
    Path("x.path").write_text("old")
    result = run("plan", *words, "-o", "x.path")
    assert result.exit_code == 1
    assert message in result.stderr
    assert Path("x.path").read_text() == "old"
    assert len(list(folder.iterdir())) == 2


def test_the_drawing_is_never_overwritten():
    assert run("plan", "art.svg", "-o", "art.svg").exit_code == 1
    assert Path("art.svg").read_text() == TWO_PENS


def test_a_preview_replaces_an_earlier_one_but_never_the_drawing():
    facts("art.svg")
    for _ in range(2):
        assert run("preview", "art.path", "-o", "view.svg").exit_code == 0
    assert (
        "art.svg exists and is an SVG drawing" in run("preview", "art.path", "-o", "art.svg").stderr
    )
    assert Path("art.svg").read_text() == TWO_PENS
