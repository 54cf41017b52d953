"""Strokes in two arrays, and whole-array operations on them.

Stroke i has two ends, numbered 2i (its first point) and 2i + 1, so `end ^ 1` is the other end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Layer:
    """Strokes for one pen. Stroke i is `points_mm[bounds[i]:bounds[i + 1]]`; one point is a dot."""

    points_mm: Floats  # shape (points, 2)
    bounds: Indices  # shape (strokes + 1,)
    name: str = ""
    colour: str = "#000000"
    is_shading: bool = False  # it stands for a filled area

    def strokes(self) -> list[Floats]:
        """Each stroke's points, as views."""
        return np.split(self.points_mm, self.bounds[1:-1])

    def select(self, strokes: Indices, name: str, colour: str) -> Self:
        """A new layer of the strokes with these numbers."""
        firsts = self.bounds[strokes]
        sizes = self.bounds[strokes + 1] - firsts
        return type(self)(self.points_mm[counted(sizes, firsts)], bounds_of(sizes), name, colour)


def layer_of(points_mm: Floats, starts: Indices | Flags | list[int]) -> Layer:
    """Strokes from these points on, with no point repeated. One of no length becomes a dot."""
    is_start = np.zeros(len(points_mm), dtype=np.bool_)
    is_start[starts] = True
    keep = is_start.copy()
    keep[1:] |= (points_mm[1:, 0] != points_mm[:-1, 0]) | (points_mm[1:, 1] != points_mm[:-1, 1])
    return Layer(points_mm[keep], np.flatnonzero(np.append(is_start[keep], True)))


def stroke_count(layer: Layer) -> int:
    return len(layer.bounds) - 1


def norms(vectors: Floats) -> Floats:
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)


def bounds_of(sizes: ArrayLike) -> Indices:
    """Where each run starts, and where the last one stops."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


def counted(sizes: Indices, firsts: Indices | int = 0) -> Indices:
    """Runs of these sizes, end to end, that each count up from their first."""
    bounds = bounds_of(sizes)
    return np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], sizes)


def end_indices(bounds: Indices) -> Indices:
    """The point at each end."""
    return np.column_stack((bounds[:-1], bounds[1:] - 1)).ravel()


def travels_mm(points_mm: Floats, bounds: Indices) -> Floats:
    """The straight distance from each stroke to the next."""
    return norms(points_mm[bounds[1:-1]] - points_mm[bounds[1:-1] - 1])


def drawn_mm(points_mm: Floats, bounds: Indices) -> Floats:
    """How much has been drawn on reaching each point."""
    steps_mm = norms(np.diff(points_mm, axis=0, prepend=points_mm[:1]))
    steps_mm[bounds[:-1]] = 0
    return np.cumsum(steps_mm)


def spans(firsts: Indices, lasts: Indices) -> tuple[Indices, Indices]:
    """Count from each first to its last, up or down. Return the counts in a row, and bounds."""
    sizes = np.abs(lasts - firsts) + 1
    steps = counted(sizes) * np.repeat(np.sign(lasts - firsts), sizes)
    return np.repeat(firsts, sizes) + steps, bounds_of(sizes)


def entered_at(layer: Layer, ends: Indices) -> Layer:
    """The strokes of these ends, in this order, each drawn from that end."""
    points_at = end_indices(layer.bounds)
    indices, bounds = spans(points_at[ends], points_at[ends ^ 1])
    return replace(layer, points_mm=layer.points_mm.take(indices, axis=0), bounds=bounds)


def without_repeats(layer: Layer) -> Layer:
    """Drop each point that repeats the one before it in its stroke."""
    kept = layer_of(layer.points_mm, layer.bounds[:-1])
    return replace(layer, points_mm=kept.points_mm, bounds=kept.bounds)


def joined(layer: Layer, runs_on: Flags) -> Layer:
    """Keep the pen down from each stroke to the next, where `runs_on` says so."""
    bounds = np.delete(layer.bounds, np.flatnonzero(runs_on) + 1)
    return without_repeats(replace(layer, bounds=bounds))


def concatenated(layers: Sequence[Layer]) -> Layer:
    """All the strokes, with the first layer's name and colour."""
    return replace(
        layers[0],
        points_mm=np.concatenate([layer.points_mm for layer in layers]),
        bounds=bounds_of(np.concatenate([np.diff(layer.bounds) for layer in layers])),
    )
