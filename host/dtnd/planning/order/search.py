"""Shorten a ring of strokes: Lin and Kernighan's search on neighbour lists, with kicks.

A move cuts up to `_MAX_CUTS` links and joins the loose ends anew. Two cuts are 2-opt, which also
turns a single stroke round; three are Or-opt. `joins` lists a move's new links as pairs of ends.
Effort is counted in steps, not seconds, so that the result is the same on every run.
"""

from typing import NamedTuple

import numpy as np

from dtnd.drawing.links import follow
from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.native.loader import kernel
from dtnd.planning.order.cost import Costs, travel_cost

_BREADTHS = (12, 3, 1, 1, 1)  # how many neighbours to try for each further cut
_MAX_CUTS = len(_BREADTHS) + 1
_MAX_SHIFTED_ENDS = 30_000  # bounds the work of one move, which keeps the whole search linear
_SHIFTS_A_STEP = 16
_JOURNAL_MOVES = 64
_KICK_CUTS = 4
_KICK_HOPS = 2
_LEAST_GAIN_MM = 1e-7

# The slots of `_Search.counters`.
_STEPS, _WAITING, _JOURNALLED, _RANDOM = range(4)


class _Search(NamedTuple):
    links: Indices
    ring: Indices  # every end, in drawing order: a stroke is entered at an even place
    places: Indices  # where each end is in the ring
    spare: Indices
    waiting: Indices  # a stack of the ends whose links may be improved
    is_waiting: Flags
    joins: Indices
    across: Indices  # for each of `joins`, the one at the other end of its piece of the ring
    ranks: Indices  # at each depth, the next neighbour to try
    tries: Indices
    gains: Floats
    journal: Indices  # the links that each move since the kick has cut; last, how many
    counters: Indices


def shorten(
    links: Indices, sites: Floats, neighbours: Indices, costs: Costs, kick_steps: int
) -> None:
    """Improve `links` until no move helps, then kick them for about `kick_steps` steps more."""
    entries, _ = follow(links)
    ring = np.column_stack((entries, entries ^ 1)).ravel()

    def integers(*shape: int) -> Indices:
        return np.zeros(shape, dtype=np.int64)

    search = _Search(
        links,
        ring,
        places=np.argsort(ring),
        spare=integers(len(ring)),
        waiting=ring.copy(),
        is_waiting=np.ones(len(ring), dtype=np.bool_),
        joins=integers(2 * _MAX_CUTS),
        across=integers(2 * _MAX_CUTS),
        ranks=integers(_MAX_CUTS),
        tries=integers(_MAX_CUTS),
        gains=np.zeros(_MAX_CUTS),
        journal=integers(_JOURNAL_MOVES, 2 * _MAX_CUTS + 1),
        counters=np.array([0, len(ring), 0, 1]),
    )
    _shorten(search, sites, neighbours, costs, kick_steps if len(entries) >= _KICK_CUTS else 0)


@kernel
def _shorten(
    search: _Search, sites: Floats, neighbours: Indices, costs: Costs, kick_steps: int
) -> None:
    counters = search.counters
    gain, is_kicked = 0.0, False
    while True:
        while counters[_WAITING]:
            counters[_WAITING] -= 1
            end = search.waiting[counters[_WAITING]]
            search.is_waiting[end] = False
            if not is_kicked or counters[_JOURNALLED] < _JOURNAL_MOVES:
                gain += _improve(search, end, sites, neighbours, costs)
        if not is_kicked:
            counters[_STEPS], is_kicked = 0, True
        elif gain < 0:
            _undo(search)
        if counters[_STEPS] >= kick_steps:
            return
        counters[_JOURNALLED] = 0
        gain = _kick(search, sites, neighbours, costs)


def _improve(search: _Search, base: int, sites: Floats, neighbours: Indices, costs: Costs) -> float:
    """Make the first move found that cuts the link at `base` and gains. Return the gain."""
    links, joins, gains = search.links, search.joins, search.gains
    ranks, tries = search.ranks, search.tries
    joins[0], joins[2] = base, links[base]
    gains[0], ranks[0], tries[0] = travel_cost(sites, base, links[base], costs), 0, 0
    depth = 0
    while depth >= 0:
        if ranks[depth] == neighbours.shape[1] or tries[depth] == _BREADTHS[depth]:
            depth -= 1
            continue
        loose = joins[2 * depth + 2]
        taken = neighbours[loose, ranks[depth]]
        ranks[depth] += 1
        search.counters[_STEPS] += 1
        gain = gains[depth] - travel_cost(sites, loose, taken, costs)
        if gain <= 0 or taken == base or _is_among(taken, joins[2 : 2 * depth + 3]):
            continue
        tries[depth] += 1
        freed = links[taken]
        joins[2 * depth + 3], joins[1] = taken, freed
        gain += travel_cost(sites, taken, freed, costs)
        closed_gain: float = gain - travel_cost(sites, freed, base, costs)
        if closed_gain > _LEAST_GAIN_MM and _move(search, depth + 2):
            return closed_gain
        if depth + 1 < len(_BREADTHS):
            depth += 1
            joins[2 * depth + 2] = freed
            gains[depth], ranks[depth], tries[depth] = gain, 0, 0
    return 0.0


def _is_among(end: int, ends: Indices) -> bool:
    is_found = False
    for index in range(len(ends)):
        is_found |= ends[index] == end
    return is_found


def _kick(search: _Search, sites: Floats, neighbours: Indices, costs: Costs) -> float:
    """Cut four links near each other and make a double bridge, which no single move undoes."""
    links, joins, counters = search.links, search.joins, search.counters
    counters[_STEPS] += _KICK_CUTS * _KICK_HOPS
    end = _random(counters, len(links))
    exits = search.ranks[:_KICK_CUTS]  # free between searches
    for cut in range(_KICK_CUTS):
        for _ in range(_KICK_HOPS):
            end = links[neighbours[end, _random(counters, neighbours.shape[1])]]
        end ^= _random(counters, len(links)) & 1  # half the time, on to the stroke's other end
        place = search.places[end] if search.places[end] & 1 else search.places[links[end]]
        if _is_among(place, exits[:cut]):
            return 0.0
        rank = cut
        while rank and exits[rank - 1] > place:
            exits[rank] = exits[rank - 1]
            rank -= 1
        exits[rank] = place
    gain = 0.0
    for cut in range(_KICK_CUTS):
        end, other = search.ring[exits[cut]], links[search.ring[exits[cut ^ 2]]]
        joins[2 * cut], joins[2 * cut + 1] = end, other
        gain += travel_cost(sites, end, links[end], costs) - travel_cost(sites, end, other, costs)
    return gain if _move(search, len(exits)) else 0.0


def _random(counters: Indices, stop: int) -> int:
    counters[_RANDOM] = counters[_RANDOM] * 48271 % 2147483647
    number: int = counters[_RANDOM] % stop
    return number


def _move(search: _Search, cuts: int) -> bool:
    """Make the move in `joins` if it leaves one ring; journal it, and look at its ends again."""
    links, joins, counters = search.links, search.joins, search.counters
    if not _reorder(search, cuts):
        return False
    record = search.journal[min(counters[_JOURNALLED], _JOURNAL_MOVES - 1)]
    record[-1] = 0
    counters[_JOURNALLED] += 1
    for index in range(2 * cuts):
        end = joins[index]
        if end < links[end]:
            record[2 * record[-1]], record[2 * record[-1] + 1] = end, links[end]
            record[-1] += 1
        links[end] = joins[index ^ 1]
        if not search.is_waiting[end]:
            search.is_waiting[end] = True
            search.waiting[counters[_WAITING]] = end
            counters[_WAITING] += 1
    return True


def _undo(search: _Search) -> None:
    for move in range(search.counters[_JOURNALLED] - 1, -1, -1):
        record = search.journal[move]
        for index in range(2 * record[-1]):
            search.joins[index] = record[index]
            search.links[record[index]] = record[index ^ 1]
        _reorder(search, record[-1])


def _reorder(search: _Search, cuts: int) -> bool:
    """Lay the ring's pieces out as `joins` links them, leaving the longest where it is."""
    ring, places, joins, across = search.ring, search.places, search.joins, search.across
    size = len(ring)
    search.counters[_STEPS] += cuts
    longest, kept = 0, 0
    for first in range(2 * cuts):
        if not places[joins[first]] & 1:
            span, last = size, 0
            for index in range(2 * cuts):
                ahead = places[joins[index]] - places[joins[first]]
                ahead += size if ahead < 0 else 0
                if 0 < ahead < span:
                    span, last = ahead, index
            across[first], across[last] = last, first
            if span > longest:
                longest, kept = span, last
    pieces, index = 1, across[kept ^ 1]
    while index != kept:
        pieces, index = pieces + 1, across[index ^ 1]
    if pieces < cuts or size - longest > _MAX_SHIFTED_ENDS:
        return False

    shifted, index = 0, kept ^ 1
    while across[index] != kept:
        place, last_place = places[joins[index]], places[joins[across[index]]]
        step = -1 if place & 1 else 1
        for _ in range((last_place - place) * step % size + 1):
            search.spare[shifted] = ring[place]
            shifted += 1
            place += step
            place = 0 if place == size else size - 1 if place < 0 else place
        index = across[index] ^ 1
    place = places[joins[kept]]
    for index in range(shifted):
        place = 0 if place + 1 == size else place + 1
        ring[place] = search.spare[index]
        places[ring[place]] = place
    search.counters[_STEPS] += shifted // _SHIFTS_A_STEP
    return True
