"""Nearest neighbours from a k-d tree. Importing SciPy's would double the time of a small plan."""

import numpy as np

from dtnd.drawing.strokes import Floats, Indices
from dtnd.native.loader import kernel

_LEAF_POINTS = 12
_MAX_DEPTH = 64


def nearest(points_mm: Floats, queries_mm: Floats, count: int) -> Indices:
    """For each query, its `count` nearest points, nearest first; all of them if there are fewer."""
    # A row of the tree is a point's x, y and number. Node n has the children 2n and 2n + 1.
    tree = np.column_stack((points_mm, np.arange(len(points_mm), dtype=np.float64)))
    leaves = 1 << (len(tree) // _LEAF_POINTS).bit_length()
    rows = np.zeros((2 * leaves, 2), dtype=np.int64)
    rows[1] = 0, len(tree)
    boxes = np.empty((2 * leaves, 4))
    _build(tree, rows, boxes)
    found = np.empty((len(queries_mm), min(count, len(tree))), dtype=np.int64)
    stack, box_squares = np.empty(_MAX_DEPTH, dtype=np.int64), np.empty(_MAX_DEPTH)
    queries_mm = np.ascontiguousarray(queries_mm)
    _search(tree, rows, boxes, queries_mm, found, np.empty(found.shape[1]), stack, box_squares)
    return found


@kernel
def _build(tree: Floats, rows: Indices, boxes: Floats) -> None:
    """Find each node's bounding box, and halve its rows across the box's longer side."""
    for node in range(1, len(rows)):
        low, high = rows[node, 0], rows[node, 1]
        left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
        for row in range(low, high):
            left, right = min(left, tree[row, 0]), max(right, tree[row, 0])
            bottom, top = min(bottom, tree[row, 1]), max(top, tree[row, 1])
        boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3] = left, bottom, right, top
        if 2 * node < len(rows):
            middle = (low + high) // 2
            _select(tree, low, high - 1, middle, 0 if right - left >= top - bottom else 1)
            rows[2 * node, 0], rows[2 * node, 1] = low, middle
            rows[2 * node + 1, 0], rows[2 * node + 1, 1] = middle, high


def _select(tree: Floats, first: int, last: int, middle: int, axis: int) -> None:
    """Hoare's selection. Scattered pivots keep sorted and mirrored input linear."""
    scatter = middle
    while first < last:
        scatter = (scatter * 48271 + 1) % 2147483647
        pivot = tree[first + scatter % (last - first + 1), axis]
        up, down = first, last
        while up <= down:
            while tree[up, axis] < pivot:
                up += 1
            while tree[down, axis] > pivot:
                down -= 1
            if up <= down:
                for column in range(3):
                    tree[up, column], tree[down, column] = tree[down, column], tree[up, column]
                up += 1
                down -= 1
        if down < middle:
            first = up
        if middle < up:
            last = down


@kernel
def _search(
    tree: Floats,
    rows: Indices,
    boxes: Floats,
    queries: Floats,
    found: Indices,
    squares: Floats,
    stack: Indices,
    box_squares: Floats,
) -> None:
    """Visit the nearer child first. `box_squares` has each waiting box's squared distance."""
    worst = len(squares) - 1
    for query in range(len(queries)):
        x, y = queries[query, 0], queries[query, 1]
        for rank in range(len(squares)):
            squares[rank] = np.inf
        stack[0], box_squares[0], waiting = 1, 0.0, 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if box_squares[waiting] >= squares[worst]:
                continue
            if 2 * node < len(rows):
                one = _box_square(boxes, 2 * node, x, y)
                other = _box_square(boxes, 2 * node + 1, x, y)
                nearer = 2 * node + int(other < one)
                stack[waiting], box_squares[waiting] = nearer ^ 1, max(one, other)
                stack[waiting + 1], box_squares[waiting + 1] = nearer, min(one, other)
                waiting += 2
                continue
            for row in range(rows[node, 0], rows[node, 1]):
                across, up = tree[row, 0] - x, tree[row, 1] - y
                square, rank = across * across + up * up, worst
                if square < squares[rank]:
                    while rank and square < squares[rank - 1]:
                        squares[rank] = squares[rank - 1]
                        found[query, rank] = found[query, rank - 1]
                        rank -= 1
                    squares[rank], found[query, rank] = square, int(tree[row, 2])


def _box_square(boxes: Floats, node: int, x: float, y: float) -> float:
    across = max(boxes[node, 0] - x, x - boxes[node, 2], 0.0)
    up = max(boxes[node, 1] - y, y - boxes[node, 3], 0.0)
    square: float = across * across + up * up
    return square
