"""First links between the ends of strokes, from what is near."""

import math

import numpy as np

from dtnd.drawing.links import FREE, Chains, link_cheapest, try_link
from dtnd.drawing.strokes import Floats, Indices, norms
from dtnd.native.loader import kernel
from dtnd.planning.order.neighbours import nearest

_CANDIDATES = 5


def link_nearest(ends_mm: Floats, free: Indices, reach_mm: float = math.inf) -> Indices:
    """Link these ends, nearest first, for as long as any are in reach and close no ring."""
    return _link_in_rounds(Chains.unlinked(len(ends_mm)), ends_mm, free, reach_mm)


def first_ring(ends_mm: Floats, neighbours: Indices) -> Indices:
    """Grow chains from stroke to near stroke, then link them into one ring, nearest first.

    Growing takes hatching back and forth in order, which no local move could restore later.
    """
    chains = Chains.unlinked(len(ends_mm))
    _grow_chains(chains, np.ascontiguousarray(neighbours[:, :_CANDIDATES]))
    links = _link_in_rounds(chains, ends_mm, np.flatnonzero(chains.links == FREE), math.inf)
    head, tail = np.flatnonzero(links == FREE)
    links[head], links[tail] = tail, head
    return links


def _link_in_rounds(chains: Chains, ends_mm: Floats, free: Indices, reach_mm: float) -> Indices:
    links, far_ends = chains
    while len(free) > 1:
        free_mm = ends_mm[free]
        near = nearest(free_mm, free_mm, _CANDIDATES)
        offsets_mm = free_mm.take(near, axis=0) - free_mm[:, None]
        gaps_mm, near = norms(offsets_mm.reshape(-1, 2)).reshape(near.shape), free[near]
        usable = (gaps_mm <= reach_mm) & (near != free[:, None]) & (near != far_ends[free, None])
        link_cheapest(chains, free[usable.nonzero()[0]], near[usable], gaps_mm[usable])
        free = free[(links[free] == FREE) & usable.any(axis=1)]
    return links


@kernel
def _grow_chains(chains: Chains, neighbours: Indices) -> None:
    for seed in range(len(chains.links)):
        end, rank = seed, 0
        while chains.links[end] == FREE and rank < neighbours.shape[1]:
            far_end = chains.far_ends[neighbours[end, rank]]
            if try_link(chains, end, neighbours[end, rank]):
                end, rank = far_end, 0
            else:
                rank += 1
