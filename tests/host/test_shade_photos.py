import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter
from skimage import data

from benchmarks.tone import score
from dtnd.cli.main import dtnd
from dtnd.drawing.photo import Photo
from dtnd.errors import CancelledError, DtndError
from dtnd.planning.plan import PlanOptions, plan, plan_job
from dtnd.progress import Progress
from dtnd.settings import Pen, Settings
from dtnd.shading.options import STYLES, ShadeOptions
from dtnd.shading.photos import shade_photo

PHOTOS = [Image.fromarray(one) for one in (data.astronaut(), data.camera(), data.chelsea())]
SMALL = PHOTOS[0].resize((160, 160))


def corners(width_mm, height_mm):
    return np.array([(-1, 1), (1, 1), (-1, -1)]) * (width_mm / 2, height_mm / 2)


def shaded(image, width_mm=60, machine=Settings(), paper="#ffffff", **options):  # noqa: B008
    frame = corners(width_mm, width_mm * image.height / image.width)
    return shade_photo(Photo(image), frame, machine, ShadeOptions(**options), paper=paper)


def planned(image, width_mm, **options):
    options = PlanOptions(fit=(width_mm, 300), shading=ShadeOptions(**options))
    return plan(Photo(image), options=options)


def ink_of(layer, pen_mm=0.5):
    lines = [shapely.LineString(np.vstack((one, one[-1]))) for one in layer.strokes()]
    return shapely.union_all(shapely.buffer(lines, pen_mm / 2, quad_segs=3))


@pytest.mark.parametrize(
    ("style", "rms", "ssim", "minutes"),
    [
        ("lines", 0.021, 0.85, 22),
        ("wave", 0.021, 0.85, 40),
        ("spiral", 0.024, 0.85, 40),
        ("crosshatch", 0.042, 0.8, 23),
        ("sketch", 0.08, 0.5, 30),
    ],
)
def test_each_style_gives_the_tone_in_its_time(style, rms, ssim, minutes):
    paths = [planned(photo, 180, style=style) for photo in PHOTOS]
    strokes = [path.polylines().strokes for path in paths]
    scores = [score(*pair, 180) for pair in zip(PHOTOS, strokes, strict=True)]
    assert np.mean([one.rms for one in scores]) <= rms
    assert np.mean([one.ssim for one in scores]) >= ssim
    assert np.mean([path.duration_s for path in paths]) <= 60 * minutes
    assert all(len(one) == 1 for one in strokes) == (style in ("wave", "spiral"))


def test_the_astronauts_irises_are_ink_and_her_teeth_are_paper():
    (layer,) = shaded(PHOTOS[0], 180)

    def inked_share(column, row, width, height):
        x_mm, y_mm = (column - 256) * 180 / 512, (256 - row) * 180 / 512
        box = shapely.box(x_mm - width / 2, y_mm - height / 2, x_mm + width / 2, y_mm + height / 2)
        lines = shapely.MultiLineString([one for one in layer.strokes() if len(one) > 1])
        near = shapely.clip_by_rect(lines, *box.buffer(1).bounds)
        return near.buffer(0.25).intersection(box).area / box.area

    assert min(inked_share(203.5, 101, 2, 2), inked_share(247, 103, 2, 2)) > 0.65
    assert inked_share(223, 146.5, 6, 0.8) < 0.2


@pytest.mark.parametrize("pen_mm", [0.3, 1.0])
@pytest.mark.parametrize("style", ["lines", "wave"])
def test_the_tone_is_right_for_the_pens_width(style, pen_mm):
    grey = Image.new("L", (50, 50), 110)
    (layer,) = shaded(grey, 50, Settings(pen=Pen(width_mm=pen_mm)), style=style)
    assert ink_of(layer, pen_mm).area / 50**2 == pytest.approx(1 - 110 / 255, abs=0.025)


@pytest.mark.parametrize(
    ("level", "options", "cover"),
    [
        (0, {"darkest": 0.6}, 0.6),
        (128, {"brightness": 0.5}, 0.33),
        (128, {"brightness": -0.5}, 0.70),
        (96, {"contrast": 0.5}, 0.75),
        (191, {"paper": "#000000"}, 0.75),
    ],
)
def test_the_options_set_the_tone(level, options, cover):
    (layer,) = shaded(Image.new("L", (8, 8), level), 30, **options)
    assert ink_of(layer).area / 30**2 == pytest.approx(cover, abs=0.03)


def test_what_is_transparent_stays_bare_however_dark_the_rest_is_made():
    image = Image.new("RGBA", (60, 60), (0, 0, 0, 0))
    image.paste((90, 90, 90, 255), (0, 0, 30, 60))
    (layer,) = shaded(image, contrast=-0.8, brightness=-0.5)
    assert -1 < layer.points_mm[:, 0].max() < 1


@pytest.mark.parametrize(("angle", "expected"), [(None, 0), (60.0, 60)])
def test_lines_run_the_fast_way_unless_given_an_angle(angle, expected):
    (layer,) = shaded(Image.new("L", (8, 8), 170), angle=angle)
    steps = np.concatenate([np.diff(one, axis=0) for one in layer.strokes()]) @ (1, 1j)
    assert np.degrees(np.angle((steps**2).sum())) / 2 == pytest.approx(expected, abs=3)


def headings(layer):
    """The share of its length that runs at each angle, in bands of 15 degrees around 0, 15..."""
    steps = np.concatenate([np.diff(one, axis=0) for one in layer.strokes()]) @ (1, 1j)
    bands = np.round(np.degrees(np.angle(steps)) / 15).astype(int) % 12
    return np.bincount(bands, abs(steps), 12) / abs(steps).sum()


def test_crosshatch_crosses():
    (layer,) = shaded(Image.new("L", (8, 8), 155), 40, style="crosshatch")
    assert min(headings(layer)[[2, -2]]) > 0.35


def test_a_sketch_follows_the_forms():
    upright_folds = 128 + 50 * np.sin(np.arange(120) / 5) * np.ones((120, 1))
    (layer,) = shaded(Image.fromarray(upright_folds.astype("u1")), style="sketch")
    assert headings(layer)[4:9].sum() > 0.85


def test_the_lines_of_two_pens_are_not_parallel():
    layers = shaded(Image.new("RGB", (8, 8), "#b06060"), 30, pens=("#000000", "#ff0000"))
    assert [headings(layer).argmax() for layer in layers] == [1, 0]


def test_each_pen_draws_its_own_colour_from_light_to_dark():
    image = Image.new("RGB", (80, 20), "white")
    for number, colour in enumerate(("#ffff00", "#ff0000", "#808080")):
        image.paste(colour, (20 * number, 0, 20 * number + 20, 20))
    layers = shaded(image, 80, pens=("#000000", "#FF0000", "#ffff00", "#0000ff"))
    assert [layer.colour for layer in layers] == ["#ffff00", "#ff0000", "#000000"]
    patches = [shapely.box(left + 3, -7, left + 17, 7) for left in (-40, -20, 0, 20)]
    covers = [shapely.area(shapely.intersection(ink_of(one), patches)) / 14**2 for one in layers]
    np.testing.assert_allclose(covers, [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.5, 0]], atol=0.08)


def test_a_scan_is_traced_along_the_middle_of_its_strokes():
    turns = np.linspace(0, 12, 300)
    loops = np.column_stack((100 + 50 * turns + 90 * np.sin(turns), 200 + 110 * np.cos(turns)))
    lines = [loops, np.array([(60, 380), (740, 420)])]
    image = Image.new("L", (800, 480), 255)
    for line, width, grey in zip(lines, (9, 3), (30, 140), strict=True):
        ImageDraw.Draw(image).line(line.ravel().tolist(), grey, width, "curve")
    lit = np.asarray(image.filter(ImageFilter.GaussianBlur(1))) * np.linspace(0.55, 0.95, 800)
    scan = lit + np.random.default_rng(0).normal(0, 4, lit.shape)
    (layer,) = shaded(Image.fromarray(scan.clip(0, 255).astype("u1")), 160, style="trace")
    true = shapely.MultiLineString([((one + 0.5) / 5 - (80, 48)) * (1, -1) for one in lines])
    traced = shapely.MultiLineString(layer.strokes())
    assert shapely.hausdorff_distance(*shapely.segmentize([true, traced], 0.3)) < 1
    assert traced.length == pytest.approx(true.length, rel=0.03)


@pytest.mark.parametrize(
    ("style", "minutes"),
    [("lines", 2), ("lines", 6), ("wave", 5), ("crosshatch", 4), ("sketch", 4)],
)
def test_the_time_is_met(style, minutes):
    path = planned(PHOTOS[1], 100, style=style, time_s=60 * minutes)
    assert path.duration_s == pytest.approx(60 * minutes, rel=0.05)


def test_more_time_gives_a_truer_picture():
    paths = [planned(PHOTOS[1], 100, time_s=60 * minutes) for minutes in (2, 4, 7)]
    errors = [score(PHOTOS[1], path.polylines().strokes, 100).rms for path in paths]
    assert errors[0] > 1.5 * errors[1] > 3 * errors[2]


@pytest.mark.parametrize("style", ["lines", "crosshatch", "sketch"])
def test_twice_the_usual_time_is_used_for_a_truer_picture(style):
    usual = planned(PHOTOS[0], 90, style=style)
    longer = planned(PHOTOS[0], 90, style=style, time_s=1.9 * usual.duration_s)
    assert longer.duration_s == pytest.approx(1.9 * usual.duration_s, rel=0.05)
    before, after = (score(PHOTOS[0], path.polylines().strokes, 90) for path in (usual, longer))
    assert after.rms < 0.85 * before.rms
    assert after.ssim > before.ssim


@pytest.mark.parametrize("style", ["wave", "spiral"])
def test_more_time_makes_the_one_line_finer(style):
    usual = planned(PHOTOS[0], 90, style=style)
    longer = planned(PHOTOS[0], 90, style=style, time_s=1.2 * usual.duration_s)
    assert longer.duration_s == pytest.approx(1.2 * usual.duration_s, rel=0.05)
    before, after = (score(PHOTOS[0], path.polylines().strokes, 90) for path in (usual, longer))
    assert after.ssim > before.ssim
    assert len(longer.polylines().strokes) == 1


def test_the_time_counts_only_the_pens_that_are_drawn():
    options = PlanOptions(
        fit=(60, 60), pens=("black", "red"), only=("red",), shading=ShadeOptions(time_s=60)
    )
    assert plan(Photo(SMALL), options=options).duration_s == pytest.approx(60, rel=0.05)


@pytest.mark.parametrize("style", ["trace", "lines"])
def test_pale_flat_colours_are_traced_along_their_edges(style):
    image = Image.new("RGB", (600, 400), "#fdf6e3")
    ImageDraw.Draw(image).ellipse((50, 100, 249, 299), "#ffe066")
    ImageDraw.Draw(image).rectangle((350, 100, 549, 299), "#a8d8ea")
    (layer,) = shaded(image, 120, style=style)
    true = shapely.Point(-30, 0).buffer(20).union(shapely.box(10, -20, 50, 20)).boundary
    assert (true - ink_of(layer, 1.6)).length < 0.02 * true.length
    assert style == "lines" or ink_of(layer).area < 1.1 * 0.5 * true.length


def test_what_would_not_show_is_refused_or_told():
    with pytest.raises(DtndError, match="only a speck"):
        ShadeOptions(crop=(0.001, 0.001, 0.009, 0.009))
    for white in ({"pens": ("white",)}, {"colour": "white"}):
        with pytest.raises(DtndError, match="paper's colour"):
            plan(Photo(SMALL), options=PlanOptions(fit=(30, 30), **white))
    blank = Photo(Image.new("L", (9, 9), 255), "blank")
    job = plan_job([blank, Photo(SMALL)], options=PlanOptions(fit=(60, 30)))
    assert job.left_out == ["blank is too pale to need any ink."]


def test_a_time_that_cannot_be_met_or_used_is_told():
    with pytest.raises(DtndError, match="the quickest takes about"):
        planned(SMALL, 100, style="wave", time_s=5)
    options = PlanOptions(fit=(30, 30), shading=ShadeOptions(time_s=3600))
    assert "of the 60 min allowed" in plan_job(Photo(SMALL), options=options).notes[0]


@pytest.mark.parametrize("style", STYLES)
def test_a_style_repeats_itself_and_can_be_cancelled(style):
    assert planned(SMALL, 40, style=style).data == planned(SMALL, 40, style=style).data
    progress = Progress(lambda _, share: share > 0 and progress.cancel())
    with pytest.raises(CancelledError):
        shade_photo(
            Photo(SMALL), corners(40, 40), Settings(), ShadeOptions(style=style), progress=progress
        )


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    style=st.sampled_from(list(STYLES)),
    seed=st.integers(0, 99),
    pixels=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    size_mm=st.tuples(st.floats(2.01, 30), st.floats(2.01, 30)),
    levels=st.sampled_from([(0,), (255,), (240,), (0, 255), (0, 255, 255, 255, 255), range(256)]),
    turn=st.floats(0, 7),
    angle=st.none() | st.floats(-180, 180),
)
def test_ink_stays_in_any_frame(style, seed, pixels, size_mm, levels, turn, angle):
    image = Image.fromarray(np.random.default_rng(seed).choice(levels, pixels).astype("u1"))
    turning = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    options = ShadeOptions(style=style, angle=angle)
    for layer in shade_photo(Photo(image), corners(*size_mm) @ turning, Settings(), options):
        assert (np.abs(layer.points_mm @ turning.T) <= np.divide(size_mm, 2) - 0.249).all()
        assert len(layer.bounds) == 2 or style not in ("wave", "spiral")


@pytest.mark.parametrize(("width_mm", "cure"), [(1, "Draw it larger"), (3000, "wider pen")])
def test_a_size_that_the_pen_cannot_shade_is_refused(width_mm, cure):
    with pytest.raises(DtndError, match=cure):
        shaded(SMALL, width_mm)


def test_the_command_goes_by_a_files_content_and_names_a_bad_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SMALL.save("me.JPG", "PNG")
    words = "plan me.JPG --fit 60x60mm --crop 0,0,100,50 --style crosshatch --json"
    facts = json.loads(CliRunner().invoke(dtnd, words).stdout)
    assert (facts["width_mm"], facts["height_mm"]) == pytest.approx((59.5, 29.5), abs=0.3)
    Path("cut.png").write_bytes(Path("me.JPG").read_bytes()[:5000])
    Path("words.jpg").write_text("This is no picture.")
    for name, problem in (("cut.png", "cut short"), ("words.jpg", "not a JPEG")):
        result = CliRunner().invoke(dtnd, ["plan", name])
        assert result.exit_code == 1
        assert name in result.stderr
        assert problem in result.stderr
