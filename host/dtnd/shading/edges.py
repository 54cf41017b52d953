"""The lines that keep a picture sharp: thin dark features, the dark side of edges, and accents."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.shading.accents import filled, find_accents
from dtnd.shading.outlines import outlines
from dtnd.shading.raster import Floats, Ints, Raster, blurred, value_at, values_at
from dtnd.shading.strokes import Strokes

_SIGMA = 1.5  # in pixels of the detail, which are about half a pen wide
_FAINTEST = 0.021  # a line ends where its ridge is weaker than this
_SEED = 0.04
_MAX_TURN_COSINE = 0.75
_LEAST_CONTRAST = 0.4


class Ridges(NamedTuple):
    """How sharply the tone peaks across each pixel, and twice the angle along the peak."""

    strength: Raster
    cosine: Raster
    sine: Raster


class Edges(NamedTuple):
    """Strokes in cells, and for each the contrast that it adds up to along its length."""

    strokes: Strokes
    contrast: Floats
    is_accent: NDArray[np.bool_]

    def worth(self, effort: float, *, accents_only: bool = False) -> Strokes:
        least = _LEAST_CONTRAST * ((1 - effort / 2) ** 2 if effort < 0 else 1 - effort / 8)
        kept = self.contrast >= least
        return self.strokes.select(np.flatnonzero(kept & (self.is_accent | (not accents_only))))


def find_edges(detail: Raster, shape: tuple[int, int], accented: Raster | None) -> Edges:
    """Follow the ridges of the tone. An edge has one too, just inside its dark side.

    `accented` is the same picture at two pixels a cell, if accents are wanted.
    """
    ridges, cell = _ridges(detail), np.divide(detail.shape, shape)
    seeds = np.flatnonzero(ridges.strength > _SEED)
    seeds = seeds[np.argsort(-ridges.strength.ravel()[seeds], kind="stable")]
    points, bounds = np.empty((detail.size // 2, 2)), np.zeros(len(seeds) + 1, np.int64)
    count = _follow_all(ridges, seeds, np.zeros(detail.shape, np.int32), points, bounds)
    lines = Strokes(points[: bounds[count]], bounds[: count + 1]).smoothed(4)
    parts = [(Strokes(lines.points / cell, lines.bounds), _contrast(ridges, lines))]
    if accented is not None:
        accents = shapely.transform(find_accents(accented), lambda at: at * shape / accented.shape)
        strokes, owners = filled(accents)
        rings, accent_of = outlines(accents)
        points, bounds = rings.divided(0.4)
        sharpness = np.bincount(
            accent_of, _contrast(ridges, Strokes(points * cell, bounds)).clip(0)
        )
        parts.append((strokes, _LEAST_CONTRAST + 4 * sharpness[owners].astype(np.float64)))
    contrast = np.concatenate([part[1] for part in parts])
    is_accent = np.arange(len(contrast)) >= count
    return Edges(Strokes.together(part[0] for part in parts), contrast, is_accent)


def _contrast(ridges: Ridges, strokes: Strokes) -> Floats:
    return strokes.totals(values_at(ridges.strength, strokes.points) - _FAINTEST)


def _ridges(detail: Raster) -> Ridges:
    smooth = np.pad(blurred(detail, _SIGMA), 1, "edge")
    twice = 2 * smooth[1:-1, 1:-1]
    uu = smooth[2:, 1:-1] + smooth[:-2, 1:-1] - twice
    vv = smooth[1:-1, 2:] + smooth[1:-1, :-2] - twice
    uv = (smooth[2:, 2:] + smooth[:-2, :-2] - smooth[2:, :-2] - smooth[:-2, 2:]) / 4
    cosine, sine = (uu - vv) / 2, uv
    strength = (np.sqrt(cosine**2 + sine**2) - (uu + vv) / 2) * np.float32(_SIGMA**2)
    return Ridges(strength, blurred(cosine, _SIGMA), blurred(sine, _SIGMA))


@kernel
def _follow_all(
    ridges: Ridges, seeds: Ints, taken: NDArray[np.int32], points: Floats, bounds: Ints
) -> int:
    count, rows = 0, taken.shape[1]
    for seed in seeds:
        if taken[seed // rows, seed % rows]:
            continue
        first = stop = bounds[count]
        for sign in (1.0, -1.0):
            # The first half is turned round, so that the second carries on from the seed.
            for i in range((stop - first) // 2):
                for axis in range(2):
                    one, other = points[first + i, axis], points[stop - 1 - i, axis]
                    points[first + i, axis], points[stop - 1 - i, axis] = other, one
            stop = _follow(ridges, seed, sign, taken, points, max(stop - 1, first))
        for i in range(first, stop):
            u, v = int(points[i, 0]), int(points[i, 1])
            for near_u in range(max(u - 1, 0), min(u + 2, len(taken))):
                for near_v in range(max(v - 1, 0), min(v + 2, rows)):
                    taken[near_u, near_v] = -1
        if stop - first > 2:
            count += 1
            bounds[count] = stop
    return count


def _follow(
    ridges: Ridges, seed: int, sign: float, taken: NDArray[np.int32], points: Floats, stop: int
) -> int:
    """Walk one way from the seed, a pixel at a time, keeping to the top of the ridge."""
    columns, rows = taken.shape
    u, v, first = seed // rows + 0.5, seed % rows + 0.5, stop
    along_u, along_v = direction_at(ridges.cosine, ridges.sine, u, v, sign, 0.0)
    while stop < len(points):
        here = value_at(ridges.strength, u, v)
        left = value_at(ridges.strength, u - along_v, v + along_u)
        right = value_at(ridges.strength, u + along_v, v - along_u)
        aside = min(max((left - right) / max(4 * here - 2 * (left + right), 1e-6), -0.5), 0.5)
        u, v = u - aside * along_v, v + aside * along_u
        if here < _FAINTEST or not (0 <= u < columns and 0 <= v < rows):
            break
        # A pixel holds -1 beside an earlier line, or the step at which this one passed it.
        mark = taken[int(u), int(v)]
        if mark < 0 or (0 < mark < stop - 3 and stop > first + 3):
            break
        taken[int(u), int(v)] = stop + 1
        points[stop, 0], points[stop, 1] = u, v
        stop += 1
        next_u, next_v = direction_at(ridges.cosine, ridges.sine, u, v, along_u, along_v)
        if next_u * along_u + next_v * along_v < _MAX_TURN_COSINE:
            break
        along_u, along_v = next_u, next_v
        u, v = u + along_u, v + along_v
    return stop


def direction_at(
    cosine: Raster, sine: Raster, u: float, v: float, towards_u: float, towards_v: float
) -> tuple[float, float]:
    """The unit vector of a field of doubled angles, the way round that is nearer `towards`."""
    x, y = value_at(cosine, u, v), value_at(sine, u, v)
    doubled = x / max(math.sqrt(x * x + y * y), 1e-30)
    along_u = math.sqrt(max(1 + doubled, 0.0) / 2)
    along_v = math.copysign(math.sqrt(max(1 - doubled, 0.0) / 2), y)
    if along_u * towards_u + along_v * towards_v < 0:
        return -along_u, -along_v
    return along_u, along_v
