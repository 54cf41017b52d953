"""Join strokes that touch, so that the pen lifts as seldom as it can.

Pairing the ends at each junction leaves one free end where an odd number meet, which no order
can avoid, and some closed loops. Each loop is then spliced into a stroke that it touches.
"""

import math
from dataclasses import replace

import numpy as np

from dtnd.drawing.links import FREE, follow
from dtnd.drawing.strokes import (
    Flags,
    Floats,
    Indices,
    Layer,
    bounds_of,
    end_indices,
    entered_at,
    joined,
    norms,
    stroke_count,
    without_repeats,
)
from dtnd.native.loader import kernel
from dtnd.planning.order.links import link_nearest

_SAME_POINT_MM = 1e-6
_NEAR_MM = 2.0
_JUNCTION_ENDS = 16  # compared with each other at a time; even, so that no end is left over
_GRID_SHIFTS = (0, 1 / 3, 2 / 3)  # close points share a cell in one of these grids


def merge(layer: Layer, gap_mm: float) -> Layer:
    """The same ink in the fewest strokes, bridging gaps up to `gap_mm`."""
    layer = without_repeats(layer)
    # With neighbours on the wall near each other in memory, a large drawing sorts twice as fast.
    by_place = np.argsort(_cells(layer.points_mm[layer.bounds[:-1]], _NEAR_MM, 0), kind="stable")
    layer = entered_at(layer, 2 * by_place)
    layer = _chained(layer, _link_junctions(layer))
    free = np.flatnonzero(~closed_strokes(layer).repeat(2))
    layer = _chained(layer, link_nearest(layer.points_mm[end_indices(layer.bounds)], free, gap_mm))
    return _with_loops_spliced(_with_loops_closed(layer, gap_mm), gap_mm)


def closed_strokes(layer: Layer) -> Flags:
    """Which strokes end exactly where they start. Dots do."""
    return np.asarray(_openings_mm(layer) == 0)


def _openings_mm(layer: Layer) -> Floats:
    return norms(layer.points_mm[layer.bounds[:-1]] - layer.points_mm[layer.bounds[1:] - 1])


def _chained(layer: Layer, links: Indices) -> Layer:
    if (links == FREE).all():
        return layer
    entries, runs_on = follow(links)
    return joined(entered_at(layer, entries), runs_on)


def _cells(points_mm: Floats, size_mm: float, shift: float) -> Indices:
    """One number for each square of a grid."""
    cells = np.floor(points_mm / size_mm + shift).astype(np.int64)
    numbers: Indices = (cells[:, 0] << 32) + cells[:, 1]
    return numbers


def _link_junctions(layer: Layer) -> Indices:
    at = end_indices(layer.bounds)
    inwards = layer.points_mm[at + np.sign(at[np.arange(len(at)) ^ 1] - at)] - layer.points_mm[at]
    cells = _cells(layer.points_mm[at], _SAME_POINT_MM, 0.5)
    links = np.full(len(at), FREE, dtype=np.int64)
    headings = np.arctan2(inwards[:, 1], inwards[:, 0])
    _pair_straightest(np.argsort(cells, kind="stable"), cells, headings, links)
    return links


@kernel
def _pair_straightest(ends: Indices, cells: Indices, headings: Floats, links: Indices) -> None:
    """Among the ends in each cell, link first the two through which the pen turns least."""
    first = 0
    while first < len(ends):
        stop = first + 1
        while stop < min(len(ends), first + _JUNCTION_ENDS):
            if cells[ends[stop]] != cells[ends[first]]:
                break
            stop += 1
        for _ in range((stop - first) // 2):
            least_turn, one, other = np.inf, 0, 0
            for i in range(first, stop):
                for j in range(i + 1, stop):
                    turn = abs(abs(headings[ends[i]] - headings[ends[j]]) - math.pi)
                    if turn < least_turn and links[ends[i]] == FREE and links[ends[j]] == FREE:
                        least_turn, one, other = turn, ends[i], ends[j]
            links[one], links[other] = other, one
        first = stop


def _with_loops_closed(layer: Layer, gap_mm: float) -> Layer:
    openings_mm = _openings_mm(layer)
    nearly_closed = (openings_mm > 0) & (openings_mm <= gap_mm)
    firsts_mm = layer.points_mm[layer.bounds[:-1][nearly_closed]]
    return replace(
        layer,
        points_mm=np.insert(layer.points_mm, layer.bounds[1:][nearly_closed], firsts_mm, axis=0),
        bounds=layer.bounds + bounds_of(nearly_closed.astype(np.int64)),
    )


def _with_loops_spliced(layer: Layer, gap_mm: float) -> Layer:
    closed, strokes, points = closed_strokes(layer), stroke_count(layer), len(layer.points_mm)
    if strokes == 1 or not closed.any():
        return layer
    stroke_of = np.repeat(np.arange(strokes), np.diff(layer.bounds))
    contacts = []
    for shift in _GRID_SHIFTS:
        cells = _cells(layer.points_mm, gap_mm / math.sqrt(2), shift)
        by_cell = np.argsort(cells, kind="stable")
        shared = np.flatnonzero((np.diff(cells[by_cell]) == 0) & (np.diff(stroke_of[by_cell]) != 0))
        contacts.append(np.column_stack((by_cell[shared], by_cell[shared + 1])))

    # Each stroke is a linked list of nodes, and a splice adds a copy of the two that touch.
    point_of = np.arange(points + 2 * strokes)
    successors = point_of + 1
    successors[layer.bounds[1:] - 1] = np.where(closed, layer.bounds[:-1], FREE)
    hosts = np.arange(strokes)
    _splice(np.concatenate(contacts), stroke_of, closed, hosts, point_of, successors)
    heads = layer.bounds[:-1][hosts == np.arange(strokes)]
    nodes, bounds = np.empty_like(point_of), np.zeros(len(heads) + 1, dtype=np.int64)
    _unroll(heads, successors, nodes, bounds)
    points_mm = layer.points_mm.take(point_of[nodes[: bounds[-1]]], axis=0)
    return without_repeats(replace(layer, points_mm=points_mm, bounds=bounds))


@kernel
def _splice(
    contacts: Indices,
    stroke_of: Indices,
    closed: Flags,
    hosts: Indices,
    point_of: Indices,
    successors: Indices,
) -> None:
    spare = len(stroke_of)
    for contact in range(len(contacts)):
        here, there = contacts[contact, 0], contacts[contact, 1]
        host, guest = _host(hosts, stroke_of[here]), _host(hosts, stroke_of[there])
        if not closed[guest]:
            host, guest = guest, host
        if host != guest and closed[guest]:
            hosts[guest] = host
            point_of[spare], successors[spare] = there, successors[there]
            point_of[spare + 1], successors[spare + 1] = here, successors[here]
            successors[here], successors[there] = spare, spare + 1
            spare += 2


def _host(hosts: Indices, stroke: int) -> int:
    """The stroke that this one has become part of."""
    while hosts[stroke] != stroke:
        hosts[stroke] = hosts[hosts[stroke]]
        stroke = hosts[stroke]
    return stroke


@kernel
def _unroll(heads: Indices, successors: Indices, nodes: Indices, bounds: Indices) -> None:
    count = 0
    for stroke in range(len(heads)):
        node = heads[stroke]
        while node != FREE:
            nodes[count] = node
            count += 1
            node = FREE if successors[node] == heads[stroke] else successors[node]
        bounds[stroke + 1] = count
