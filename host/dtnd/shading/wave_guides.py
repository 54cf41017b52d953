"""The unbroken line that a wave swings about. Its rows are linked along the picture's frame."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.shading.raster import Floats
from dtnd.shading.strokes import Strokes

_TURN_ROUNDING = 12  # square turns would put more ink on the frame than round ones


class Guide(NamedTuple):
    """Points about a cell apart."""

    points: Floats
    normals: Floats  # nothing where the line must not swing
    may_shift: NDArray[np.bool_]
    pitch: float  # cells between rows


def rows(frame: Floats, pitch: float) -> Guide:
    width, height = frame.max(axis=0)
    count = max(round(height / pitch), 1)
    along = np.arange(0.5, width)
    lines = Strokes.of(
        np.column_stack((along, np.full(len(along), (row + 0.5) * height / count)))
        for row in range(count)
    )
    points, is_row = _linked(lines, frame, frame, pitch)
    return Guide(points, is_row[:, None] * np.array([0.0, 1.0]), is_row, height / count)


def spiral(frame: Floats, pitch: float) -> Guide:
    """Beyond the nearest side it falls into arcs, which run to and fro.

    It ends with a lap round the frame, which hides the ways from one corner to the next.
    """
    middle = frame.mean(axis=0)
    reach = np.hypot(*(frame - middle).T).max()
    radii = np.sqrt(np.arange(0.5, math.pi * reach**2 / pitch + 1) * pitch / math.pi)
    angles = 2 * math.pi * radii / pitch
    line = middle + radii[:, None] * np.column_stack((np.cos(angles), np.sin(angles)))
    track = _inset(frame, pitch / 2)
    points, is_row = _linked(Strokes.of([line]), _inset(frame, 0.85 * pitch), track, pitch)
    outwards = is_row[:, None] * _units(points - middle)
    lap = _round(track, frame)
    lap = np.roll(lap, -_place_on(lap, points[-1]), axis=0)
    across = _units(np.gradient(lap, axis=0))[:, ::-1] * (1, -1)
    may_shift = np.append(is_row, np.zeros(len(lap), bool))
    return Guide(np.vstack((points, lap)), np.vstack((outwards, across)), may_shift, pitch)


def _linked(
    lines: Strokes, frame: Floats, track: Floats, pitch: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """From each piece's end, go round to the nearest that is left. A long way takes the track."""
    shares = (lines.points - frame[0]) @ np.linalg.inv(frame[[1, 3]] - frame[0])
    pieces = lines.where((np.abs(shares - 0.5) <= 0.5).all(axis=1))
    if not len(pieces.points):
        return frame[::2], np.ones(2, bool)
    border, bypass = _round(frame, frame), _round(track, frame)
    places = np.array([_place_on(border, end) for end in pieces.points[pieces.ends]])
    waiting, entry = np.ones(len(places), bool), 0
    parts: list[tuple[Floats, bool]] = []
    while True:
        first, stop = pieces.bounds[entry >> 1 :][:2]
        parts.append((pieces.points[first:stop][:: -1 if entry & 1 else 1], True))
        waiting[[entry, entry ^ 1]] = False
        if not waiting.any():
            break
        here = places[entry ^ 1]
        ways = (places - here + len(border) // 2) % len(border) - len(border) // 2
        entry = int(np.where(waiting, np.abs(ways), len(border)).argmin())
        sign, is_turn = 1 if ways[entry] > 0 else -1, abs(ways[entry]) < 5 * pitch
        passed = (here + np.arange(sign, ways[entry], sign)) % len(border)
        parts.append(((border if is_turn else bypass)[passed], is_turn))
    points = Strokes.of([np.concatenate([part for part, _ in parts])]).smoothed(_TURN_ROUNDING)
    return points.points, np.concatenate([np.full(len(part), is_row) for part, is_row in parts])


def _round(corners: Floats, like: Floats) -> Floats:
    """Points round a rectangle: one for each cell of the same side of `like`."""
    counts = np.ceil(np.hypot(*(np.roll(like, -1, axis=0) - like).T)).astype(int)
    sides = zip(corners, np.roll(corners, -1, axis=0), counts, strict=True)
    return np.concatenate([np.linspace(*side, endpoint=False) for side in sides])


def _place_on(border: Floats, point: Floats) -> int:
    return int(np.square(border - point).sum(axis=1).argmin())


def _inset(frame: Floats, distance: float) -> Floats:
    sides = (np.roll(frame, way, axis=0) - frame for way in (1, -1))
    return frame + sum(
        side * np.minimum(distance / np.hypot(*side.T), 0.3)[:, None] for side in sides
    )


def _units(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.hypot(*vectors.T), 1e-9)[:, None])
