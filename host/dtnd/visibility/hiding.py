"""Which spans of lines lie behind a cover, or outside their clip.

Each segment looks for its covers in a tree, and stops as soon as it is wholly hidden. So a deep
pile of shapes costs little more for each segment than a shallow one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtnd.drawing.strokes import Floats, Indices
from dtnd.native.loader import kernel
from dtnd.visibility.lines import Lines
from dtnd.visibility.search import (
    LEAF,
    SLICE_STEPS,
    SPANS,
    STACK,
    STEPS,
    box_tree,
    find_spans,
    misses_line,
    z_order,
)

ANY_PEN, NO_AREA = -1, -1


class Levels(NamedTuple):
    """For each owner of lines: its place in the paint order, its pen and the area that crops it."""

    ranks: Indices
    pens: Indices
    crops: Indices


class Covers(NamedTuple):
    """For each area: it hides the ranks from its floor up to its own, except in its pen."""

    floors: Indices
    ranks: Indices
    pens: Indices


class _Index(NamedTuple):
    points: Floats  # of the areas' rings
    stroke_of_point: Indices
    edge_tree: Floats
    firsts: Indices  # each area's first point
    order: Indices  # the areas as `cover_tree` holds them
    boxes: Floats  # in that order, each with its area's rank
    cover_tree: Floats


class _Scratch(NamedTuple):
    cover_stack: Indices
    edge_stack: Indices
    crossings: Floats
    hidden: Floats  # starts and ends in turn, rising, from 0 to 1


class Hider:
    """`rings` are those of valid polygons, in the order of their owners, which are the areas."""

    def __init__(self, rings: Lines, covers: Covers, on_slice: Callable[[], None]) -> None:
        self._covers, self._on_slice = covers, on_slice
        if not len(rings):  # a tree needs an item, and this one hides nothing
            rings = Lines(np.zeros((2, 2)), np.array([0, 2]), np.array([len(covers.ranks)]))
            self._covers = covers = Covers(*(np.append(column, NO_AREA) for column in covers))
        points, areas = rings.points, np.arange(len(covers.ranks) + 1)
        following = np.roll(points, -1, axis=0)
        following[rings.bounds[1:] - 1] = points[rings.bounds[1:] - 1]
        edge_tree = box_tree(np.minimum(points, following), np.maximum(points, following))
        firsts = rings.bounds[np.searchsorted(rings.owners, areas)]
        filled = np.flatnonzero(np.diff(firsts))
        boxes = Lines(points, np.append(firsts[filled], len(points)), filled).boxes()
        order = z_order(boxes[:, :2] + boxes[:, 2:])
        boxes = np.column_stack((boxes, covers.ranks[filled].astype(float)))[order]
        cover_tree = box_tree(boxes[:, :2], boxes[:, 2:])
        self._index = _Index(
            points, rings.stroke_of_point, edge_tree, firsts, filled[order], boxes, cover_tree
        )

    def hidden(self, lines: Lines, levels: Levels, reach: float) -> Floats:
        """The spans that are hidden on both sides, `reach` away.

        So a line along the very edge of a cover or a clip shows, as half of its width does.
        """
        left = self.hidden_beside(lines, lines.segments, levels, reach)
        suspects = left[:, 0].astype(np.int64)
        suspects = suspects[np.diff(suspects, prepend=-1) > 0]
        right = self.hidden_beside(lines, suspects, levels, -reach)
        return lines.rest(np.concatenate((lines.rest(left), lines.rest(right))))

    def hidden_beside(
        self, lines: Lines, segments: Indices, levels: Levels, offset: float
    ) -> Floats:
        """The spans of these segments that are hidden at an offset to their left."""
        room = len(self._index.points) + 4
        stacks = np.empty((2, STACK), dtype=np.int64)
        scratch = _Scratch(stacks[0], stacks[1], np.empty(room), np.empty(2 * room))
        strokes = lines.points, lines.stroke_of_point, lines.owners, segments, float(offset)
        arguments = *strokes, levels, self._covers, self._index, scratch
        return find_spans(
            lambda *state: _hide(*arguments, *state), len(segments), room, self._on_slice
        )


@kernel
def _hide(
    points: Floats,
    stroke_of_point: Indices,
    owners: Indices,
    segments: Indices,
    offset: float,
    levels: Levels,
    covers: Covers,
    index: _Index,
    scratch: _Scratch,
    first: int,
    spans: Floats,
    counts: Indices,
) -> int:
    tree, stack, hidden = index.cover_tree, scratch.cover_stack, scratch.hidden
    leaves, latest = len(tree) // 2, 0
    for row in range(first, len(segments)):
        if counts[STEPS] > SLICE_STEPS or 2 * counts[SPANS] > len(spans):
            return row
        at = segments[row]
        dx, dy = points[at + 1, 0] - points[at, 0], points[at + 1, 1] - points[at, 1]
        if dx == 0 and dy == 0:  # a dot
            dx = offset * 1e-3
        aside = offset / math.sqrt(dx * dx + dy * dy)
        x, y = points[at, 0] - dy * aside, points[at, 1] + dx * aside
        owner = owners[stroke_of_point[at]]
        rank, pen, crop, size = levels.ranks[owner], levels.pens[owner], levels.crops[owner], 0
        if crop != NO_AREA:
            size = _hide_by(crop, 1, x, y, dx, dy, index, scratch, size, counts)
        # What hid the last segment is likely to hide this one.
        if _may_hide(latest, rank, pen, x, y, dx, dy, covers, index):
            size = _hide_by(index.order[latest], 0, x, y, dx, dy, index, scratch, size, counts)
        stack[0], depth = 1, 1
        while depth and not _is_all(hidden, size):
            depth -= 1
            node = stack[depth]
            counts[STEPS] += 1
            if not _may_cover(tree, node, rank, x, y, dx, dy):
                continue
            if node < leaves:
                higher = 2 * node + (tree[2 * node + 1, 4] > tree[2 * node, 4])
                stack[depth], stack[depth + 1] = higher ^ 1, higher
                depth += 2
                continue
            first_item = (node - leaves) * LEAF
            for item in range(first_item, min(first_item + LEAF, len(index.order))):
                counts[STEPS] += 1
                if _may_hide(item, rank, pen, x, y, dx, dy, covers, index):
                    area = index.order[item]
                    size = _hide_by(area, 0, x, y, dx, dy, index, scratch, size, counts)
                    if _is_all(hidden, size):
                        latest = item
                        break
        for i in range(0, size, 2):
            if at + hidden[i] < at + hidden[i + 1]:
                spans[counts[SPANS], 0] = at + hidden[i]
                spans[counts[SPANS], 1] = at + hidden[i + 1]
                counts[SPANS] += 1
    return len(segments)


def _is_all(ends: Floats, size: int) -> bool:
    return bool(size > 0 and ends[0] == 0 and ends[1] == 1)


def _may_hide(
    item: int,
    rank: int,
    pen: int,
    x: float,
    y: float,
    dx: float,
    dy: float,
    covers: Covers,
    index: _Index,
) -> bool:
    return bool(
        _may_cover(index.boxes, item, rank, x, y, dx, dy)
        and covers.floors[index.order[item]] <= rank
        and (pen == ANY_PEN or pen != covers.pens[index.order[item]])
    )


def _may_cover(
    boxes: Floats, row: int, rank: int, x: float, y: float, dx: float, dy: float
) -> bool:
    return bool(
        boxes[row, 4] > rank
        and boxes[row, 0] <= x + max(dx, 0.0)
        and boxes[row, 2] >= x + min(dx, 0.0)
        and boxes[row, 1] <= y + max(dy, 0.0)
        and boxes[row, 3] >= y + min(dy, 0.0)
        and misses_line(boxes, row, x, y, dx, dy) <= 0
    )


def _hide_by(
    area: int,
    outside: int,
    x: float,
    y: float,
    dx: float,
    dy: float,
    index: _Index,
    scratch: _Scratch,
    size: int,
    counts: Indices,
) -> int:
    """Add to `hidden` what is inside the area, or else what is outside. Returns its new size.

    The segment is followed on to infinity: an odd number of crossings means that it starts inside.
    """
    tree, points, stack = index.edge_tree, index.points, scratch.edge_stack
    crossings, leaves = scratch.crossings, len(tree) // 2
    first, last = index.firsts[area], index.firsts[area + 1] - 1
    low, high, depth = leaves + first // LEAF, leaves + last // LEAF + 1, 0
    while low < high:  # the fewest nodes that hold the area's edges
        if low & 1:
            stack[depth] = low
            depth += 1
        if high & 1:
            stack[depth] = high - 1
            depth += 1
        low, high = (low + 1) >> 1, high >> 1
    is_hidden, found, slack = outside, 0, 1e-9 * (abs(dx) + abs(dy))
    while depth:
        depth -= 1
        node = stack[depth]
        counts[STEPS] += 1
        ahead_x, ahead_y = tree[node, 2 if dx > 0 else 0] - x, tree[node, 3 if dy > 0 else 1] - y
        if ahead_x * dx + ahead_y * dy < -slack or misses_line(tree, node, x, y, dx, dy) > slack:
            continue
        if node < leaves:
            stack[depth], stack[depth + 1] = 2 * node, 2 * node + 1
            depth += 2
            continue
        counts[STEPS] += LEAF // 2
        for i in range(max(first, (node - leaves) * LEAF), min(last, (node - leaves + 1) * LEAF)):
            ax, ay = points[i, 0] - x, points[i, 1] - y
            bx, by = points[i + 1, 0] - x, points[i + 1, 1] - y
            side_a, side_b = ay * dx - ax * dy, by * dx - bx * dy
            is_edge = index.stroke_of_point[i] == index.stroke_of_point[i + 1]
            if (side_a > 0) != (side_b > 0) and is_edge:
                share = side_a / (side_a - side_b)
                along = (ax + share * (bx - ax)) * dx + (ay + share * (by - ay)) * dy
                along /= dx * dx + dy * dy
                is_hidden ^= along > 0
                if 0 < along < 1:
                    at = found
                    while at and crossings[at - 1] > along:
                        crossings[at] = crossings[at - 1]
                        at -= 1
                    crossings[at] = along
                    counts[STEPS] += (found - at) // 4
                    found += 1
    crossings[found], start = 1.0, 0.0
    for i in range(found + 1):
        if is_hidden:
            size = _add_span(scratch.hidden, size, start, crossings[i])
            counts[STEPS] += size // 4
        is_hidden, start = is_hidden ^ 1, crossings[i]
    return size


def _add_span(ends: Floats, size: int, start: float, end: float) -> int:
    after = size
    while after and ends[after - 2] > end:
        after -= 2
    first = after
    while first and ends[first - 1] >= start:
        first -= 2
        start, end = min(start, ends[first]), max(end, ends[first + 1])
    shift = first + 2 - after
    for i in range(size - after):
        source = size - 1 - i if shift > 0 else after + i
        ends[source + shift] = ends[source]
    ends[first], ends[first + 1] = start, end
    return size + shift
