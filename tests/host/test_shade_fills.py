import io
from itertools import pairwise

import numpy as np
import pytest
import resvg_py
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.shading import POSTER
from benchmarks.tone import score
from dtnd.drawing.examples import pen_width
from dtnd.drawing.model import Drawing, LeftOut
from dtnd.files.disk import NamedBytes
from dtnd.planning.plan import PlanOptions, plan
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.shading.fills import shade_regions
from dtnd.shading.options import ShadeOptions
from dtnd.visibility.model import Region

DISC = shapely.Point(0, 0).buffer(50, 128)


def grey(tone):
    return "#" + f"{round(255 * (1 - tone)):02x}" * 3


def ramp(points_mm):
    return np.repeat(np.clip(0.4 + points_mm[:, :1] / 60, 0, 1), 3, axis=1)


def shaded(*fills, progress=None, **options):
    regions = [Region(area, "#000000", "", look) for area, look in fills]
    return shade_regions(regions, Settings(), ShadeOptions(**options), progress=progress)


def lines_of(strokes):
    return [shapely.LineString(np.vstack((one, one[-1] + 1e-9))) for one in strokes]


def ink_of(strokes):
    return shapely.union_all(shapely.buffer(lines_of(strokes), 0.25))


def test_a_solid_disc_has_no_gap_no_spill_and_is_quick():
    path = plan(Drawing(tuple(shaded((DISC, grey(1))))), options=PlanOptions(as_is=True))
    strokes = path.polylines().strokes
    ink = ink_of(strokes)
    assert ink.covers(DISC.buffer(-0.08))
    assert DISC.buffer(0.01).covers(ink)
    assert len(strokes) <= 3
    top_speed_mm_s = 24 / np.sin(np.arctan2(507 / 2, 440))
    assert path.duration_s <= 1.3 * DISC.area / 0.5 / top_speed_mm_s


def test_a_poster_has_the_tones_that_resvg_shows():
    path = plan(NamedBytes("poster.svg", POSTER.encode()), options=PlanOptions(keep_page=True))
    shown = resvg_py.svg_to_bytes(POSTER, width=900, dpi=96, background="#ffffff")
    assert score(Image.open(io.BytesIO(shown)), path.polylines().strokes, 180).rms < 0.06


@pytest.mark.parametrize("tone", [0.1, 0.25, 0.5, 0.75, 0.9])
def test_a_grey_covers_its_share_of_the_paper_in_a_few_strokes(tone):
    (layer,) = shaded((DISC, grey(tone)))
    assert ink_of(layer.strokes()).area / DISC.area == pytest.approx(tone, abs=0.02)
    assert len(layer.strokes()) <= 4


@pytest.mark.parametrize(
    ("x_mm", "angle", "expected"), [(0, None, 0), (150, None, 14.6), (150, -45.0, -45)]
)
@pytest.mark.parametrize("tone", [0.3, 1])
def test_hatching_runs_the_fast_way_unless_given_an_angle(tone, x_mm, angle, expected):
    (layer,) = shaded((shapely.Point(x_mm, 0).buffer(20), grey(tone)), angle=angle)
    steps = np.concatenate([np.diff(one, axis=0) for one in layer.strokes()]) @ (1, 1j)
    assert np.degrees(np.angle((steps**2).sum())) / 2 == pytest.approx(expected, abs=1)


@st.composite
def blobs(draw):
    """Unions of thick lines less others, with holes and sharp corners but no narrow part."""
    random = np.random.default_rng(draw(st.integers(0, 9999)))
    added, taken = (
        shapely.LineString(random.uniform(-15, 15, (5, 2)).round()).buffer(width, cap_style="flat")
        for width in (5, random.uniform(0.05, 2))
    )
    return added.difference(taken).buffer(-0.8).buffer(0.8)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    area=blobs(),
    look=st.sampled_from([grey(1), grey(1), grey(0.7), grey(0.2), ramp]),
    angle=st.none() | st.sampled_from([0.0, 45.0, 90.0]),
)
def test_ink_keeps_inside_the_edge_and_out_of_holes(area, look, angle):
    (layer,) = shaded((area, look), angle=angle)
    assert area.buffer(-0.19).covers(shapely.multilinestrings(lines_of(layer.strokes())))
    if look == grey(1):
        assert area.buffer(-0.1).difference(ink_of(layer.strokes())).area < 0.01


@pytest.mark.parametrize("width_mm", [0.02, 0.3, 0.55])
def test_a_shape_thinner_than_the_pen_is_drawn_once_along_its_middle(width_mm):
    middle = shapely.MultiLineString([[(0, 0), (0, 9)], [(0, 4), (5, 4), (8, 9)]])
    (layer,) = shaded((middle.buffer(width_mm / 2), grey(1)))
    drawn = shapely.multilinestrings(lines_of(layer.strokes()))
    assert shapely.hausdorff_distance(drawn, middle, 0.1) < 0.3
    assert drawn.length == pytest.approx(middle.length, rel=0.05)


def test_a_speck_is_a_dot_and_a_tail_is_not_lost():
    tailed = shapely.box(0, 0, 5, 5).union(shapely.box(5, 2, 15, 2.2))
    (layer,) = shaded((tailed.union(shapely.box(20, 0, 20.1, 0.1)), grey(1)))
    ink = ink_of(layer.strokes())
    assert ink.covers(shapely.LineString([(1, 2.1), (14.8, 2.1)]))
    assert ink.covers(shapely.Point(20.05, 0.05))


def test_small_tiles_keep_their_tone():
    tiles = [
        (shapely.box(2 * i, 2 * j, 2 * i + 2, 2 * j + 2), grey(0.2 + (i + j) / 200))
        for i in range(20)
        for j in range(20)
    ]
    (layer,) = shaded(*tiles)
    assert ink_of(layer.strokes()).area / 40**2 == pytest.approx(0.295, abs=0.03)


@pytest.mark.parametrize("bands", [12, 100])
def test_the_bands_of_a_blend_keep_their_tone(bands):
    discs = [shapely.Point(0, 0).buffer(20 * (i + 1) / bands) for i in range(bands)]
    rings = [outer - inner for inner, outer in pairwise(discs)]
    (layer,) = shaded(*((ring, grey(0.3 + i % 2 / 50)) for i, ring in enumerate(rings)))
    assert ink_of(layer.strokes()).area / discs[-1].area == pytest.approx(0.31, abs=0.04)


def test_a_thin_line_made_of_several_greys_is_not_lost():
    bands = [(shapely.box(0, i / 10, 30, (i + 1) / 10), grey(0.5 + i / 10)) for i in range(4)]
    (layer,) = shaded(*bands)
    assert ink_of(layer.strokes()).covers(shapely.LineString([(1, 0.2), (29, 0.2)]))


def test_a_fill_too_pale_to_shade_is_told():
    notes = []
    assert not shaded((DISC, grey(0.04)), progress=Progress(on_note=notes.append))
    assert isinstance(notes[0], LeftOut)
    assert "7,854 mm²" in notes[0]


def test_fills_are_made_lighter_to_meet_a_time():
    options = PlanOptions(shading=ShadeOptions(time_s=360))
    path = plan(NamedBytes("poster.svg", POSTER.encode()), options=options)
    assert path.duration_s == pytest.approx(360, rel=0.05)


@pytest.mark.parametrize(("pen_mm", "solid_patches"), [(0.32, 2), (0.52, 4), (1.1, 8)])
def test_the_cards_patches_are_solid_up_to_the_pens_width(pen_mm, solid_patches):
    patches = [one for one in pen_width().layers[0].strokes() if np.ptp(one[:, 0]) == 12]
    is_solid = [
        line.buffer(pen_mm / 2).covers(line.envelope.buffer(-1)) for line in lines_of(patches)
    ]
    assert is_solid == [True] * solid_patches + [False] * (12 - solid_patches)


def test_a_gradient_that_fades_to_nothing_is_fitted_by_its_ink():
    glow = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">
      <radialGradient id="a"><stop offset="0.45"/><stop offset="0.5" stop-opacity="0"/>
      </radialGradient><circle cx="50" cy="50" r="50" fill="url(#a)"/></svg>"""
    path = plan(NamedBytes("glow.svg", glow), options=PlanOptions(fit=(40, 40)))
    size_mm = np.ptp(np.concatenate(path.polylines().strokes), axis=0)
    assert 37 < size_mm.min() <= size_mm.max() <= 40


@pytest.mark.parametrize("look", [grey(1), lambda points_mm: np.zeros((len(points_mm), 3))])
def test_the_darkest_tone_holds_for_even_and_graded_fills(look):
    (layer,) = shaded((shapely.box(0, 0, 40, 40), look), darkest=0.5)
    assert ink_of(layer.strokes()).area / 40**2 == pytest.approx(0.5, abs=0.04)


def test_a_gradient_is_shaded_in_the_style():
    def steep_share(style):
        strokes = shaded((shapely.box(0, 0, 40, 40), ramp), style=style)[0].strokes()
        steps = np.abs(np.concatenate([np.diff(one, axis=0) for one in strokes])).sum(axis=0)
        return steps[1] / steps.sum()

    assert steep_share("lines") < 0.2 < 0.4 < steep_share("wave")
