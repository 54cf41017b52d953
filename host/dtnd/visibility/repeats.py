"""A line that the file has twice is drawn once.

Where two segments run together, an end of one lies on the other. So each segment searches a tree
of points, which stays quick even among long lines whose boxes all overlap.
"""

import math
from collections.abc import Callable

import numpy as np

from dtnd.drawing.strokes import Flags, Floats, Indices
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

_MOST_FOR_ONE = 200_000  # repeats found along one segment
_EXACT_SHARE = 0.1  # of the tolerance
_TANGENT_PEN_WIDTHS = 20  # curves that merely touch are within the tolerance for less than this


def once(
    lines: Lines, inks: Indices, tolerance: float, pen_width: float, on_slice: Callable[[], None]
) -> Lines:
    """Earlier strokes win over later ones of the same ink, and over all if their ink is negative.

    `inks` has an item for each owner, and 0 loses to all. A short overlap stays, since a gap
    would cost a lift.
    """
    if not len(lines):
        return lines
    found, removed = _repeated(lines, inks, tolerance, on_slice), []
    for spans, shortest in (
        (np.sort(found), _TANGENT_PEN_WIDTHS * pen_width),
        (found[found[:, 0] < found[:, 1]], pen_width),
    ):
        gaps = lines.rest(spans)  # tiny ones lie outside bends
        runs = lines.rest(gaps[(lines.lengths(gaps) > 2 * tolerance) | lines.is_whole(gaps)])
        removed.append(runs[(lines.lengths(runs) > shortest) | lines.is_whole(runs)])
    del found, spans, gaps, runs  # a dense drawing has millions
    return lines.without(np.concatenate(removed), tolerance)


def _repeated(lines: Lines, inks: Indices, reach: float, on_slice: Callable[[], None]) -> Floats:
    order = z_order(lines.points)
    sorted_points = lines.points.take(order, axis=0)
    is_live = np.ones(len(order), dtype=bool)
    is_live[lines.bounds[1:] - 1] = False
    ink_of_point = np.repeat(inks[lines.owners], np.diff(lines.bounds))
    tree, stack = box_tree(sorted_points, sorted_points), np.empty(STACK, dtype=np.int64)
    arguments = lines.points, ink_of_point, is_live, sorted_points, order, tree, stack, reach
    return find_spans(
        lambda *state: _find_repeats(*arguments, *state), len(order), _MOST_FOR_ONE, on_slice
    )


@kernel
def _find_repeats(
    points: Floats,
    inks: Indices,
    is_live: Flags,
    sorted_points: Floats,
    order: Indices,
    tree: Floats,
    stack: Indices,
    reach: float,
    first: int,
    spans: Floats,
    counts: Indices,
) -> int:
    """A segment is live until all of it is found repeated, so many copies cost little each."""
    leaves = len(tree) // 2
    for own in range(first, len(points)):
        if counts[STEPS] > SLICE_STEPS or 2 * counts[SPANS] > len(spans):
            return own
        if not is_live[own]:
            continue
        x, y = points[own, 0], points[own, 1]
        dx, dy = points[own + 1, 0] - x, points[own + 1, 1] - y
        left, right = x + min(dx, 0.0) - reach, x + max(dx, 0.0) + reach
        bottom, top = y + min(dy, 0.0) - reach, y + max(dy, 0.0) + reach
        width = reach * math.sqrt(dx * dx + dy * dy)
        stack[0], depth = 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            counts[STEPS] += 1
            if tree[node, 0] > right or tree[node, 2] < left:
                continue
            if tree[node, 1] > top or tree[node, 3] < bottom:
                continue
            if misses_line(tree, node, x, y, dx, dy) > width:
                continue
            if node < leaves:
                stack[depth], stack[depth + 1] = 2 * node, 2 * node + 1
                depth += 2
                continue
            counts[STEPS] += LEAF // 2
            for i in range((node - leaves) * LEAF, min(len(order), (node - leaves + 1) * LEAF)):
                near_x, near_y = sorted_points[i, 0], sorted_points[i, 1]
                if abs((near_y - y) * dx - (near_x - x) * dy) > width:
                    continue
                if not (left <= near_x <= right and bottom <= near_y <= top):
                    continue
                counts[STEPS] += 2
                for other in range(max(0, order[i] - 1), order[i] + 1):
                    upper, lower = min(own, other), max(own, other)
                    is_rival = inks[upper] < 0 or not inks[lower] or inks[upper] == abs(inks[lower])
                    if upper < lower and is_live[upper] and is_live[lower] and is_rival:
                        _compare(points, upper, lower, reach, is_live, spans, counts)
    return len(points)


def _compare(
    points: Floats,
    upper: int,
    lower: int,
    reach: float,
    is_live: Flags,
    spans: Floats,
    counts: Indices,
) -> None:
    """Write the span of the lower segment that runs along the upper: backwards, if not exactly."""
    x, y = points[upper, 0], points[upper, 1]
    dx, dy = points[upper + 1, 0] - x, points[upper + 1, 1] - y
    ax, ay = points[lower, 0] - x, points[lower, 1] - y
    bx, by = points[lower + 1, 0] - x, points[lower + 1, 1] - y
    length, start, end = math.sqrt(dx * dx + dy * dy), 0.0, 1.0
    dx, dy = (dx / length, dy / length) if length else (1.0, 0.0)
    along_a, along_b = ax * dx + ay * dy, bx * dx + by * dy
    lowest, highest = min(along_a, along_b), max(along_a, along_b)
    if lowest < highest and (lowest < -reach or highest > length + reach):
        one, other = -along_a / (along_b - along_a), (length - along_a) / (along_b - along_a)
        start, end = max(0.0, min(one, other)), min(1.0, max(one, other))
    elif not -reach <= along_a <= length + reach:
        return
    across_a, across_b = ay * dx - ax * dy, by * dx - bx * dy
    strays = max(
        abs(across_a + start * (across_b - across_a)), abs(across_a + end * (across_b - across_a))
    )
    # A stroke's next segment starts where this one ends, and repeats it only if it turns back.
    runs_on = lower == upper + 1 and along_b >= along_a
    crosses = abs(across_b - across_a) > reach + (highest - lowest) / 4
    if start < end and strays <= reach and not (runs_on or crosses) and counts[SPANS] < len(spans):
        first = 0 if strays <= _EXACT_SHARE * reach else 1
        spans[counts[SPANS], first], spans[counts[SPANS], 1 - first] = lower + start, lower + end
        counts[SPANS] += 1
        is_live[lower] = start > 0 or end < 1
