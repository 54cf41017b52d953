"""The unbroken line that a wave swings about. Its rows are linked along the picture's frame."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.shading.raster import Floats
from dtnd.shading.strokes import Strokes


class Guide(NamedTuple):
    """Points about a cell apart."""

    points: Floats
    normals: Floats
    is_row: NDArray[np.bool_]  # and not a long link, which stays straight
    pitch: float  # cells between rows


def rows(frame: Floats, pitch: float) -> Guide:
    width, height = frame.max(axis=0)
    count = max(round(height / pitch), 1)
    along = np.arange(0.5, width)
    lines = Strokes.of(
        np.column_stack((along, np.full(len(along), (row + 0.5) * height / count)))
        for row in range(count)
    )
    points, is_row = _linked(lines, frame, pitch)
    return Guide(points, np.broadcast_to((0.0, 1.0), points.shape), is_row, height / count)


def spiral(frame: Floats, pitch: float) -> Guide:
    """Beyond the nearest side it falls into arcs, which run to and fro."""
    middle = frame.mean(axis=0)
    reach = np.hypot(*(frame - middle).T).max()
    radii = np.sqrt(np.arange(0.5, math.pi * reach**2 / pitch + 1) * pitch / math.pi)
    angles = 2 * math.pi * radii / pitch
    line = middle + radii[:, None] * np.column_stack((np.cos(angles), np.sin(angles)))
    points, is_row = _linked(Strokes.of([line]), frame, pitch)
    outwards = points - middle
    return Guide(points, outwards / np.hypot(*outwards.T).clip(1e-9)[:, None], is_row, pitch)


def is_inside(points: Floats, frame: Floats) -> NDArray[np.bool_]:
    shares = (points - frame[0]) @ np.linalg.inv(frame[[1, 3]] - frame[0])
    return np.asarray((np.abs(shares - 0.5) <= 0.5).all(axis=1))


def _linked(lines: Strokes, frame: Floats, pitch: float) -> tuple[Floats, NDArray[np.bool_]]:
    """From each piece's end, go round the frame to the nearest piece that is left."""
    pieces = lines.where(is_inside(lines.points, frame))
    if not len(pieces.points):
        return frame[::2], np.zeros(2, bool)
    border = Strokes.of([frame[[0, 1, 2, 3, 0]]]).divided(1.0).points[:-1]
    places = np.array(
        [np.abs(border - end).sum(axis=1).argmin() for end in pieces.points[pieces.ends]]
    )
    waiting, parts, entry = np.ones(len(places), bool), [], 0
    while True:
        parts.append(pieces.select(np.array([entry >> 1]), entry & 1 == 1).points)
        waiting[[entry, entry ^ 1]] = False
        if not waiting.any():
            break
        here = places[entry ^ 1]
        ways = (places - here + len(border) // 2) % len(border) - len(border) // 2
        entry = int(np.where(waiting, np.abs(ways), len(border)).argmin())
        way = 1 if ways[entry] > 0 else -1
        parts.append(border[(here + np.arange(way, ways[entry], way)) % len(border)])
    sizes = np.array([len(part) for part in parts])
    is_row = (np.arange(len(parts)) % 2 == 0) | (sizes < 2 * pitch)
    # Square turns would put more ink on the frame than round ones.
    return Strokes.of([np.concatenate(parts)]).smoothed(12).points, np.repeat(is_row, sizes)
