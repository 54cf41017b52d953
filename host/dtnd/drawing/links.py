"""Links between the ends of strokes: `links[end]` is the end that the pen goes on to, or FREE.

Stroke i has the ends 2i and 2i + 1.
"""

from typing import NamedTuple

import numpy as np

from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.native.loader import kernel

FREE = -1


class Chains(NamedTuple):
    """Links that close no ring."""

    links: Indices
    far_ends: Indices  # for each free end, the other end of its chain

    @classmethod
    def unlinked(cls, ends: int) -> "Chains":
        return cls(np.full(ends, FREE, dtype=np.int64), np.arange(ends) ^ 1)


def link_cheapest(chains: Chains, ones: Indices, others: Indices, costs: Floats) -> Indices:
    """Make those of these links that can be made, the cheapest first. Returns all the links."""
    _link_in_turn(chains, np.column_stack((ones, others))[np.argsort(costs, kind="stable")])
    return chains.links


@kernel
def _link_in_turn(chains: Chains, pairs: Indices) -> None:
    for pair in range(len(pairs)):
        try_link(chains, pairs[pair, 0], pairs[pair, 1])


def try_link(chains: Chains, one: int, other: int) -> bool:
    links, far_ends = chains.links, chains.far_ends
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
    entries, free = np.empty(len(links) // 2, dtype=np.int64), np.flatnonzero(links == FREE)
    # Free starts come first, so that strokes that agree keep their direction.
    starts = np.concatenate((free[free & 1 == 0], free, np.arange(0, len(links), 2)))
    _follow(links, starts, np.zeros(len(entries), dtype=np.bool_), entries)
    return entries, links[entries[:-1] ^ 1] == entries[1:]


@kernel
def _follow(links: Indices, starts: Indices, seen: Flags, entries: Indices) -> None:
    count = 0
    for start in range(len(starts)):
        end = starts[start]
        while end != FREE and not seen[end >> 1]:
            seen[end >> 1] = True
            entries[count] = end
            count += 1
            end = links[end ^ 1]
