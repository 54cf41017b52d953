"""Make one line of two that continue each other."""

import numpy as np

from dtnd.drawing.links import Chains, link_cheapest
from dtnd.drawing.strokes import bounds_of, counted
from dtnd.shading.raster import Ints
from dtnd.shading.strokes import Strokes, near_pairs

_MAX_RISE = 1.3  # cells


def spliced(tracks: Strokes, reach: float) -> Strokes:
    """Where one line stops within reach of where another starts, make them one."""
    if not len(tracks.points):
        return tracks
    ends = tracks.points[tracks.ends]
    one, other = near_pairs(ends, reach)
    stop, start = np.where(one & 1, one, other), np.where(one & 1, other, one)
    gap, rise = (ends[start] - ends[stop]).T
    sizes = np.minimum(tracks.sizes[stop >> 1], tracks.sizes[start >> 1])
    fits = ((one ^ other) & 1 == 1) & (np.abs(rise) < _MAX_RISE) & (gap > 1 - sizes)
    costs = np.abs(gap - 1) / 3 + np.abs(rise)
    partners = link_cheapest(Chains.unlinked(len(ends)), stop[fits], start[fits], costs[fits])
    return _by_column(tracks.chained(partners))


def _by_column(chains: Strokes) -> Strokes:
    """One point in each column again: the mean where pieces overlap, and a ramp across gaps."""
    starts, stops = chains.points[chains.ends, 0].reshape(-1, 2).T
    sizes = (stops - starts + 1).astype(np.int64)
    bounds = bounds_of(sizes)
    slots: Ints = (chains.points[:, 0] + np.repeat(bounds[:-1] - starts, chains.sizes)).astype(int)
    counts = np.bincount(slots)
    filled = np.flatnonzero(counts)
    means = np.bincount(slots, chains.points[:, 1])[filled] / counts[filled]
    v = np.interp(np.arange(bounds[-1]), filled, means)
    return Strokes(np.column_stack((np.repeat(starts, sizes) + counted(sizes), v)), bounds)
