"""What the kernels share: a tree of boxes, and the loop that runs a search in slices."""

from collections.abc import Callable

import numpy as np

from dtnd.drawing.strokes import Floats, Indices
from dtnd.files.limits import MAX_POINTS
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.limits import MAX_HIDING_STEPS

LEAF = 8  # items in a leaf
SLICE_STEPS = 20_000_000  # a kernel returns after about so many, so that it can be cancelled
SPANS, STEPS = 0, 1  # the places in a kernel's `counts`
STACK = 160  # twice the depth of any tree, and more
# Each step moves the bits of a number further apart, until every other bit is free.
_SPREADS = [(bits, (2**64 - 1) // (2**bits + 1)) for bits in (16, 8, 4, 2, 1)]


def box_tree(low: Floats, high: Floats) -> Floats:
    """Rows of the lowest and then the highest values. Node n has the children 2n and 2n + 1.

    The second half are the leaves, each of `LEAF` items in their given order.
    """
    firsts, width = np.arange(0, len(low), LEAF), low.shape[1]
    size = 1 << (len(firsts) - 1).bit_length()
    tree = np.empty((2 * size, low.shape[1] + high.shape[1]))
    for part, values, pick, empty in (
        (tree[:, :width], low, np.minimum, 1e30),
        (tree[:, width:], high, np.maximum, -1e30),
    ):
        part[:] = empty
        part[size : size + len(firsts)] = pick.reduceat(values, firsts)
        for level in size >> np.arange(1, size.bit_length()):
            children = part[2 * level : 4 * level]
            part[level : 2 * level] = pick(children[::2], children[1::2])
    return tree


def z_order(points: Floats) -> Indices:
    """An order in which neighbours mostly stay together."""
    low, codes = points.min(), np.zeros(len(points), dtype=np.int64)
    scale = 0xFFFFFF / (points.max() - low or 1)
    for axis in (0, 1):
        cells = ((points[:, axis] - low) * scale).astype(np.int64)
        for shift, mask in _SPREADS:
            cells |= cells << shift
            cells &= mask
        codes |= cells << axis
    return np.argsort(codes)


def misses_line(tree: Floats, node: int, x: float, y: float, dx: float, dy: float) -> float:
    """How far a node's box lies to one side of a line, times the length of (dx, dy)."""
    centre_x, centre_y = tree[node, 0] + tree[node, 2], tree[node, 1] + tree[node, 3]
    across = abs((centre_y - 2 * y) * dx - (centre_x - 2 * x) * dy)
    reach = (tree[node, 3] - tree[node, 1]) * abs(dx) + (tree[node, 2] - tree[node, 0]) * abs(dy)
    return (across - reach) / 2  # type: ignore[no-any-return]


def find_spans(
    search: Callable[[int, Floats, Indices], int],
    total: int,
    room: int,
    on_slice: Callable[[], None],
) -> Floats:
    """Call `search(first, spans, counts)`, which returns how far it got, until all is done.

    One item may write `room` spans, and a kernel stops once half of the array is full.
    """
    spans, found = np.empty((2 * max(room, 100_000), 2)), [np.empty((0, 2))]
    done = steps = count = 0
    while done < total:
        on_slice()
        counts = np.zeros(2, dtype=np.int64)
        done = search(done, spans, counts)
        found.append(spans[: counts[SPANS]].copy())
        steps, count = steps + counts[STEPS], count + counts[SPANS]
        if steps > MAX_HIDING_STEPS or count > MAX_POINTS:
            raise TooIntricateError("work in finding which of its lines overlap")
    return np.concatenate(found)
