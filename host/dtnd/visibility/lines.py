"""Strokes in bulk, and the spans of them that stages keep or remove.

A place on the strokes is one number: 7.25 is a quarter of the way from point 7 to point 8.
Spans are rows of two such places.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtnd.drawing.painting import Painting
from dtnd.drawing.strokes import Flags, Floats, Indices, Layer, bounds_of, counted, end_indices

_MAX_SAMPLES, _SAMPLES_AT_ONCE = 500_000, 50_000


def grouped(keys: Indices, values: Indices) -> Iterator[tuple[int, Indices]]:
    """Each key, lowest first, with its values."""
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return zip(keys[order[firsts]].tolist(), np.split(values[order], firsts[1:]), strict=False)


def merged(spans: Floats) -> Floats:
    """In order, with those that touch made one."""
    if not len(spans):
        return spans
    starts, ends = spans[np.argsort(spans[:, 0], kind="stable")].T
    ends = np.maximum.accumulate(ends)
    is_apart = starts[1:] > ends[:-1] + 1e-8
    return np.column_stack((starts[np.append(True, is_apart)], ends[np.append(is_apart, True)]))


@dataclass(frozen=True)
class Lines:
    """Stroke i is `points[bounds[i]:bounds[i + 1]]`. A dot has its point twice."""

    points: Floats
    bounds: Indices
    owners: Indices  # what each stroke comes from, such as a shape

    @classmethod
    def of_shapes(cls, painting: Painting, is_wanted: Flags, closed: bool = False) -> "Lines":
        subpaths = np.flatnonzero(is_wanted[painting.shape_of_subpath])
        lines = cls(painting.points_mm, painting.bounds, painting.shape_of_subpath)
        if len(subpaths) < len(lines):
            lines = lines.take(subpaths)
        firsts, afters = lines.points[lines.bounds[:-1]], lines.bounds[1:]
        is_open = (firsts != lines.points[afters - 1]).any(axis=1)
        grows = (is_open & closed) | (np.diff(lines.bounds) == 1)
        if not grows.any():
            return lines
        points = np.insert(lines.points, afters[grows], firsts[grows], axis=0)
        return cls(points, np.append(0, afters + np.cumsum(grows)), lines.owners)

    @classmethod
    def joined(cls, parts: Sequence["Lines"]) -> "Lines":
        if len(parts) == 1:
            return parts[0]
        counts = np.concatenate([np.diff(part.bounds) for part in parts])
        return cls(
            np.concatenate([part.points for part in parts]),
            bounds_of(counts),
            np.concatenate([part.owners for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def stroke_of_point(self) -> np.ndarray:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.bounds))

    @cached_property
    def segments(self) -> Indices:
        """The points from which a line runs to the next."""
        return np.flatnonzero(self.stroke_of_point[:-1] == self.stroke_of_point[1:])

    @cached_property
    def distances(self) -> Floats:
        """How far along the strokes each point is. The way between strokes counts as nothing."""
        steps = np.append(0.0, np.hypot(*np.diff(self.points, axis=0).T))[: len(self.points)]
        steps[self.bounds[:-1]] = 0
        return np.cumsum(steps)

    @property
    def whole(self) -> Floats:
        return end_indices(self.bounds).reshape(-1, 2).astype(float)

    def boxes(self) -> Floats:
        """Rows of left, bottom, right and top."""
        firsts = self.bounds[:-1]
        return np.hstack([way.reduceat(self.points, firsts) for way in (np.minimum, np.maximum)])

    def lengths(self, spans: Floats) -> Floats:
        start, end = _between(self.distances, spans).T
        return np.asarray(end - start)

    def is_whole(self, spans: Floats) -> Flags:
        strokes = self.stroke_of_point[spans[:, 0].astype(int)]
        whole = np.column_stack((self.bounds[strokes], self.bounds[strokes + 1] - 1))
        return np.asarray((abs(spans - whole) < 1e-8).all(axis=1))

    def rest(self, spans: Floats) -> Floats:
        """The spans that these leave."""
        between = np.column_stack((self.bounds - 1, self.bounds))
        return merged(np.concatenate((between, spans))).ravel()[1:-1].reshape(-1, 2)

    def select(self, is_wanted: Flags) -> "Lines":
        return self if is_wanted.all() else self.take(np.flatnonzero(is_wanted))

    def take(self, strokes: Indices) -> "Lines":
        taken = Layer(self.points, self.bounds).select(strokes, "", "")
        return Lines(taken.points_mm, taken.bounds, self.owners[strokes])

    def cut(self, spans: Floats) -> "Lines":
        """A stroke for each span."""
        firsts = np.floor(spans[:, 0]).astype(np.int64)
        counts = np.maximum(np.ceil(spans[:, 1]).astype(np.int64) - firsts + 1, 2)
        bounds = bounds_of(counts)
        points = self.points.take(counted(counts, firsts), axis=0, mode="clip")
        points[bounds[:-1]], points[bounds[1:] - 1] = self.at(spans[:, 0]), self.at(spans[:, 1])
        return Lines(points, bounds, self.owners[self.stroke_of_point[firsts]])

    def without(self, spans: Floats, shortest: float) -> "Lines":
        """What the spans leave, less any stubs that the cuts make."""
        if not len(spans):
            return self
        rest = self.rest(spans)
        return self.cut(rest[(self.lengths(rest) > shortest) | self.is_whole(rest)])

    def at(self, places: Floats) -> Floats:
        return _between(self.points, places)

    def normals(self, segments: Indices) -> Floats:
        """Unit vectors to the left. A dot counts as running along x."""
        x, y = (self.points[segments + 1] - self.points[segments]).T
        length = np.hypot(x, y)
        is_dot = length == 0
        return np.asarray(np.column_stack((-y, x + is_dot)) / (length + is_dot)[:, None])

    def without_where(
        self, test: Callable[[Floats, Floats, Indices], Flags], shortest: float, stub: float
    ) -> "Lines":
        """Less the spans, of at least `shortest`, that pass `test(points, normals, owners)`.

        Each stroke is tried at that spacing first, and only one that passes somewhere in detail.
        """
        starts, lengths = self.distances[self.bounds[:-1]], self.lengths(self.whole)
        step = max(shortest, lengths.sum() / _MAX_SAMPLES)
        counts = (lengths / step).astype(np.int64) + 2
        stroke = np.repeat(np.arange(len(self)), counts)
        along = starts[stroke] + (counted(counts) + 0.5) / counts[stroke] * lengths[stroke]
        places = np.interp(along, self.distances, np.arange(len(self.points)))
        places = np.clip(places, self.bounds[stroke], self.bounds[stroke + 1] - 1.001)
        is_doubtful = np.bincount(stroke, self._tested(test, places), len(self)) > 0
        if not is_doubtful.any():
            return self
        lines = self.select(is_doubtful)
        counts = (2 * np.diff(lines.distances)[lines.segments] / step).astype(np.int64) + 1
        shares = (counted(counts)[:, None] + np.arange(2.0)) / counts.repeat(counts)[:, None]
        spans = lines.segments.repeat(counts)[:, None] + shares
        runs = merged(spans[lines._tested(test, spans.mean(axis=1))].astype(float))
        runs = runs[(lines.lengths(runs) > shortest) | lines.is_whole(runs)]
        return Lines.joined((self.select(~is_doubtful), lines.without(runs, stub)))

    def _tested(self, test: Callable[[Floats, Floats, Indices], Flags], places: Floats) -> Flags:
        found = []
        for part in np.array_split(places, len(places) // _SAMPLES_AT_ONCE + 1):
            segments = part.astype(np.int64)
            owners = self.owners[self.stroke_of_point[segments]]
            found.append(test(self.at(part), self.normals(segments), owners))
        return np.concatenate(found)


def _between(rows: Floats, places: Floats) -> Floats:
    before = places.astype(np.int64)
    start, end = rows[before], rows.take(before + 1, axis=0, mode="clip")
    return np.asarray(start + ((places - before).T * (end - start).T).T)
