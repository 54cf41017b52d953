"""Reading path files, and the pictures taken from them."""

from dataclasses import replace

import numpy as np
import pytest

from dtnd.errors import DtndError
from dtnd.pathfile import PathFile, read_path
from dtnd.planning.motion import plan_route
from dtnd.planning.route import Route
from dtnd.settings import Machine, Settings
from support.motion_checks import awkward_strokes, from_home, gap_mm

STROKES = awkward_strokes(np.random.default_rng(3), (-40, -40, 40, 40), 12, 60)
ROUTE = replace(Route.from_strokes(STROKES), layer_of=np.arange(12) // 5)
NOTES = {"name": "Häschen $1", "strokes": 12}


@pytest.fixture(scope="module")
def path():
    return plan_route(ROUTE, Settings(), NOTES)


def test_a_saved_path_reads_back(path, tmp_path):
    path.save(tmp_path / "a.path")
    read = read_path(tmp_path / "a.path")
    assert (read.data, read.notes, read.geometry) == (path.data, NOTES, Settings().geometry)
    assert read.duration_s == len(read.samples().x_mm) / 1000


def test_blocks_of_any_size_hold_the_same_samples(path):
    blocks = list(path.blocks(777))
    assert max(len(block.x_mm) for block in blocks) == 777
    for whole, parts in zip(path.samples(), zip(*blocks, strict=True), strict=True):
        assert np.array_equal(whole, np.concatenate(parts))


@pytest.mark.parametrize("backlash_mm", [0, 1])
def test_polylines_show_the_wanted_drawing_in_few_points(backlash_mm):
    path = plan_route(ROUTE, Settings(machine=Machine(backlash_mm=backlash_mm)), {})
    strokes, layer_of, travel = path.polylines()
    assert list(layer_of) == list(ROUTE.layer_of)
    assert max(gap_mm(*pair, 0.02) for pair in zip(strokes, STROKES, strict=True)) < 0.09
    assert len(travel) == 13
    assert sum(map(len, strokes + travel)) < len(from_home(path)[0]) / 10


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"<svg/>" * 50, "not a path file"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-2], "truncated"),
        (lambda data: data + b"\0", "corrupt"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "corrupt"),
        (lambda data: data[:8] + b"\x63" + data[9:], "too new"),
        (lambda data: PathFile.pack(PathFile(data).header, [], b"\0\x70").data, "corrupt"),
    ],
)
def test_a_damaged_file_is_refused_by_name(path, tmp_path, damage, words):
    (tmp_path / "a.path").write_bytes(damage(path.data))
    with pytest.raises(DtndError, match=rf"a\.path: .*{words}"):
        read_path(tmp_path / "a.path")


def test_a_body_that_disagrees_with_its_header_is_an_error(path):
    rng = np.random.default_rng(0)
    body = path.data[-path.header["body_bytes"] :]
    for words in (body[:-2], body[-2:], b"\xff\x1f" * 99 + body, *map(rng.bytes, range(2, 200, 9))):
        with pytest.raises(DtndError, match="corrupt"):
            PathFile.pack(path.header, {}, words).polylines()
