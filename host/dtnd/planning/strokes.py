"""Whole-array operations on a layer's strokes.

Stroke i has two ends, numbered 2i (its first point) and 2i + 1, so `end ^ 1` is the other end.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.model import Layer, layer_of

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


def stroke_count(layer: Layer) -> int:
    return len(layer.bounds) - 1


def norms(vectors: Floats) -> Floats:
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)


def bounds_of(sizes: Indices) -> Indices:
    """Where each run starts, and where the last one stops."""
    return np.concatenate(([0], np.cumsum(sizes)))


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
    bounds = bounds_of(sizes)
    within = np.arange(bounds[-1]) - np.repeat(bounds[:-1], sizes)
    return np.repeat(firsts, sizes) + within * np.repeat(np.sign(lasts - firsts), sizes), bounds


def entered_at(layer: Layer, ends: Indices) -> Layer:
    """The strokes of these ends, in this order, each drawn from that end."""
    points_at = end_indices(layer.bounds)
    indices, bounds = spans(points_at[ends], points_at[ends ^ 1])
    return replace(layer, points_mm=layer.points_mm.take(indices, axis=0), bounds=bounds)


def without_repeats(layer: Layer) -> Layer:
    """Drop each point that repeats the one before it in its stroke."""
    starts_stroke = np.zeros(len(layer.points_mm), dtype=np.bool_)
    starts_stroke[layer.bounds[:-1]] = True
    kept = layer_of(layer.points_mm, starts_stroke)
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
