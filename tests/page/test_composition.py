"""The stored composition, and changes to it."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtnd.errors import DtndError
from dtnd.planning.options import ItemOptions
from dtnd.serve.composition import Composition, Folder, Item, JobChoices, changed
from dtnd.serve.problems import problem_of
from dtnd.shading.options import ShadeOptions
from dtnd.visibility.errors import TooIntricateError

VERSION_1 = """{"version": 1, "items": [{"id": "0123abcd", "name": "Hi", "file": null, "text": "Hi",
"font": "script", "example": "rabbit", "at": [10.0, -5.0], "scale": 1.5, "rotate": 30.0,
"render": "outline", "stroke_widths": false, "no_crop": true, "skip": [], "colour": "#ff0000",
"pen": null, "page": 1, "shading": {"style": "wave", "crop": null, "brightness": 0.2,
"contrast": 0.0, "darkest": 1.0, "angle": null, "time_s": null, "pens": []}}],
"job": {"one_pen": false, "pen_map": {"#ff0000": "#0000ff", "#00ff00": "#000000"},
"pen_order": ["#0000ff", "#00ff00"], "keep_order": false, "pause_every": null, "draw_speed": 9}}"""
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
NAMES = st.sampled_from([*Item.__struct_fields__, *ShadeOptions.__dataclass_fields__])
VALUES = PLAIN | st.lists(PLAIN, max_size=4) | st.dictionaries(NAMES, PLAIN, max_size=2)


def test_a_version_1_file_gives_its_options(tmp_path):
    (tmp_path / "composition.json").write_text(VERSION_1)
    composition = Folder(tmp_path).load("composition.json", Composition)
    assert composition.items[0].options() == ItemOptions(
        at=(10, -5),
        scale=1.5,
        rotate=30,
        render="outline",
        no_crop=True,
        colour="#ff0000",
        shading=ShadeOptions(style="wave", brightness=0.2),
    )
    job = composition.job.options({"#ff0000"})  # nothing on the sheet is green
    assert (job.pen_map, job.pen_order) == ((("#ff0000", "#0000ff"),), ("#0000ff",))


def test_a_stored_composition_that_cannot_be_read_is_refused_and_kept(tmp_path):
    item = {"id": "0123abcd", "name": "x", "file": "../../plotter.toml"}
    for stored, why in [
        (json.dumps({"version": 2, "sheets": []}), "version 2"),
        ('{"version": 1, "items": [', "truncated"),
        (json.dumps({"version": 1, "items": [item]}), "file"),
    ]:
        (tmp_path / "composition.json").write_text(stored)
        with pytest.raises(DtndError, match=f"composition.json: .*{why}"):
            Folder(tmp_path).load("composition.json", Composition)
        assert (tmp_path / "composition.json").read_text() == stored


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_any_change_is_refused_or_can_be_stored_and_read_back(data):
    old = data.draw(st.sampled_from([Item(id="0123abcd", name="x"), JobChoices()]))
    changes = data.draw(st.dictionaries(st.sampled_from(old.__struct_fields__), VALUES, max_size=2))
    try:
        new = changed(old, changes)
    except DtndError:
        return
    assert msgspec.json.decode(msgspec.json.encode(new), type=type(old)) == new


def test_a_drawing_that_is_too_intricate_comes_with_a_button():
    (cure,) = problem_of(TooIntricateError("9 dashes")).cures
    assert changed(Item(id="0" * 8, name=""), cure.arguments["changes"]).render == "wireframe"
