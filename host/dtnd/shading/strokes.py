"""Many polylines in two arrays, in whatever units the caller works in."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.links import follow
from dtnd.drawing.strokes import Layer, bounds_of, counted, end_indices, layer_of, spans
from dtnd.shading.raster import Floats, Ints


class Strokes(NamedTuple):
    """Stroke i is `points[bounds[i]:bounds[i + 1]]`."""

    points: Floats
    bounds: Ints

    @classmethod
    def of(cls, lines: Iterable[Floats]) -> "Strokes":
        lines = list(lines)
        return cls(np.concatenate([np.empty((0, 2)), *lines]), bounds_of([*map(len, lines)]))

    @classmethod
    def together(cls, parts: Iterable["Strokes"]) -> "Strokes":
        parts = [cls.of([]), *parts]
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.points for part in parts]), bounds_of(sizes))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def ends(self) -> Ints:
        """The points at which strokes start and stop: those of stroke i are 2i and 2i + 1."""
        return end_indices(self.bounds)

    @property
    def steps(self) -> Floats:
        """The move to each point from the one before, which is nothing at a stroke's start."""
        steps = np.diff(self.points, axis=0, prepend=self.points[:1])
        steps[self.bounds[:-1]] = 0
        return steps

    @property
    def lengths(self) -> Floats:
        return self.totals(np.hypot(*self.steps.T))

    def totals(self, values: Floats) -> Floats:
        """A value of each point, summed over each stroke."""
        return np.diff(np.concatenate(([0.0], np.cumsum(values)))[self.bounds])

    def select(self, strokes: Ints) -> "Strokes":
        return self.entered_at(2 * strokes)

    def entered_at(self, ends: Ints) -> "Strokes":
        """The strokes of these ends, in this order, each drawn from that end."""
        indices, bounds = spans(self.ends[ends], self.ends[ends ^ 1])
        return Strokes(self.points[indices], bounds)

    def where(self, kept: NDArray[np.bool_]) -> "Strokes":
        """The runs of these points."""
        starts = np.diff(kept, prepend=False)
        starts[self.bounds[:-1]] = True
        return Strokes(self.points[kept], np.flatnonzero(np.append(starts[kept], True)))

    def smoothed(self, passes: int) -> "Strokes":
        """Each pass averages every point with its neighbours. The ends stay."""
        points, ends = self.points.copy(), self.ends
        for _ in range(passes):
            points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
            points[ends] = self.points[ends]
        return Strokes(points, self.bounds)

    def divided(self, longest: float | Floats) -> "Strokes":
        """With points added, so that no step is longer than this."""
        steps = self.steps
        parts = np.maximum(np.ceil(np.hypot(*steps.T) / longest), 1).astype(np.int64)
        to_go = 1 - counted(parts, 1) / np.repeat(parts, parts)
        points = np.repeat(self.points, parts, 0) - to_go[:, None] * np.repeat(steps, parts, 0)
        return Strokes(points, bounds_of(parts)[self.bounds])

    def chained(self, partners: Ints) -> "Strokes":
        """Join each end to its partner, or to none for -1."""
        entries, chains = walked(partners)
        points, bounds = self.entered_at(entries)
        return Strokes(points, bounds[chains])

    def as_layer(self, name: str, colour: str) -> Layer:
        layer = layer_of(self.points, self.bounds[:-1])
        return replace(layer, name=name, colour=colour, is_shading=True)


def walked(partners: Ints) -> tuple[Ints, Ints]:
    """The end at which each stroke is entered, chain by chain, and the bounds of the chains."""
    entries, runs_on = follow(partners)
    return entries, np.union1d(np.flatnonzero(~runs_on) + 1, (0, len(entries)))


def near_pairs(points: Floats, reach: float) -> tuple[Ints, Ints]:
    """Every pair of points within reach of each other, once."""
    squares = np.floor(points / reach).astype(np.int64)
    keys = (squares[:, 0] << 32) + squares[:, 1]
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    ones, others = [], []
    for column in (0, 1 << 32):
        low = np.searchsorted(keys, keys + column - 1) if column else np.arange(len(keys)) + 1
        sizes = np.searchsorted(keys, keys + column + 1, "right") - low
        ones.append(np.repeat(order, sizes))
        others.append(order[counted(sizes, low)])
    one, other = np.concatenate(ones), np.concatenate(others)
    near = np.hypot(*(points[one] - points[other]).T) <= reach
    return one[near], other[near]
