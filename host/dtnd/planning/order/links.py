"""Links between the ends of strokes: `links[end]` is the end that the pen goes on to, or FREE."""

import math

import numpy as np

from dtnd.drawing.strokes import Flags, Floats, Indices, norms
from dtnd.native.loader import kernel
from dtnd.planning.order.neighbours import nearest

FREE = -1
_CANDIDATES = 5


def link_nearest(ends_mm: Floats, free: Indices, reach_mm: float = math.inf) -> Indices:
    """Link these ends, nearest first, for as long as any are in reach and close no ring."""
    links, far_ends = _unlinked(len(ends_mm))
    _link_in_rounds(ends_mm, free, reach_mm, links, far_ends)
    return links


def first_ring(ends_mm: Floats, neighbours: Indices) -> Indices:
    """Grow chains from stroke to near stroke, then link them into one ring, nearest first.

    Growing takes hatching back and forth in order, which no local move could restore later.
    """
    links, far_ends = _unlinked(len(ends_mm))
    _grow_chains(np.ascontiguousarray(neighbours[:, :_CANDIDATES]), links, far_ends)
    _link_in_rounds(ends_mm, np.flatnonzero(links == FREE), math.inf, links, far_ends)
    head, tail = np.flatnonzero(links == FREE)
    links[head], links[tail] = tail, head
    return links


def _unlinked(ends: int) -> tuple[Indices, Indices]:
    """No links, and for each free end the far end of its chain."""
    return np.full(ends, FREE, dtype=np.int64), np.arange(ends) ^ 1


def _link_in_rounds(
    ends_mm: Floats, free: Indices, reach_mm: float, links: Indices, far_ends: Indices
) -> None:
    while len(free) > 1:
        free_mm = ends_mm[free]
        near = nearest(free_mm, free_mm, _CANDIDATES)
        offsets_mm = free_mm.take(near, axis=0) - free_mm[:, None]
        gaps_mm, near = norms(offsets_mm.reshape(-1, 2)).reshape(near.shape), free[near]
        usable = (gaps_mm <= reach_mm) & (near != free[:, None]) & (near != far_ends[free, None])
        pairs = np.column_stack((free[usable.nonzero()[0]], near[usable]))
        _link_in_turn(pairs[np.argsort(gaps_mm[usable], kind="stable")], links, far_ends)
        free = free[(links[free] == FREE) & usable.any(axis=1)]


@kernel
def _link_in_turn(pairs: Indices, links: Indices, far_ends: Indices) -> None:
    for pair in range(len(pairs)):
        _try_link(pairs[pair, 0], pairs[pair, 1], links, far_ends)


@kernel
def _grow_chains(neighbours: Indices, links: Indices, far_ends: Indices) -> None:
    for seed in range(len(links)):
        end, rank = seed, 0
        while links[end] == FREE and rank < neighbours.shape[1]:
            far_end = far_ends[neighbours[end, rank]]
            if _try_link(end, neighbours[end, rank], links, far_ends):
                end, rank = far_end, 0
            else:
                rank += 1


def _try_link(one: int, other: int, links: Indices, far_ends: Indices) -> bool:
    if links[one] != FREE or links[other] != FREE or other in (one, far_ends[one]):
        return False
    links[one], links[other] = other, one
    head, tail = far_ends[one], far_ends[other]
    far_ends[head], far_ends[tail] = tail, head
    return True


def follow(links: Indices) -> tuple[Indices, Flags]:
    """Walk the open chains, then the rings. Return the end at which each stroke is entered, in
    order, and whether each stroke but the last runs on into the next.
    """
    entries = np.empty(len(links) // 2, dtype=np.int64)
    _follow(links, np.zeros(len(entries), dtype=np.bool_), entries)
    return entries, links[entries[:-1] ^ 1] == entries[1:]


@kernel
def _follow(links: Indices, seen: Flags, entries: Indices) -> None:
    count = 0
    for rings in range(2):
        for start in range(len(links)):
            end = start if rings or links[start] == FREE else FREE
            while end != FREE and not seen[end >> 1]:
                seen[end >> 1] = True
                entries[count] = end
                count += 1
                end = links[end ^ 1]
