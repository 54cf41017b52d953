"""The lines along the middle of narrow shapes: their medial axis, without its spurs."""

from typing import NamedTuple

import numpy as np
import shapely

from dtnd.drawing.strokes import counted
from dtnd.native.loader import kernel
from dtnd.shading.outlines import Drawn, Shapes, outlines
from dtnd.shading.raster import Floats, Ints
from dtnd.shading.strokes import Strokes, walked

# A branch must reach this many radii beyond the shape's own radius. A square corner's reaches 0.41.
_SPUR = 0.75
_POINTS_A_BATCH = 60_000  # the triangulation needs a kilobyte for each


class _Axis(NamedTuple):
    """The middles of the circles that touch the outline three times, as a graph."""

    centres: Floats
    radii: Floats
    neighbours: Ints  # three for each, or -1


def centre_lines(pieces: Shapes, spacing: float) -> Drawn:
    """Every piece gets a line, or at least a dot. `spacing` should be under its width."""
    batch_of = np.cumsum(shapely.length(pieces)) // (spacing * _POINTS_A_BATCH)
    batches = (np.flatnonzero(batch_of == batch) for batch in np.unique(batch_of))
    lines = Drawn.together([_lines(pieces[one], spacing).owned_by(one) for one in batches])
    bare = np.setdiff1d(np.arange(len(pieces)), lines.owners)
    dots = shapely.get_coordinates(shapely.point_on_surface(pieces[bare]))
    return Drawn.together([lines, Drawn(Strokes(dots, np.arange(len(bare) + 1)), bare)])


def _lines(pieces: Shapes, spacing: float) -> Drawn:
    axis, owners = _axis(pieces, spacing)
    kept = np.ones(len(owners), np.int64)
    _prune(axis, kept, axis.radii.copy(), np.full((2, len(owners)), -1))
    one, side = np.nonzero(axis.neighbours > np.arange(len(owners))[:, None])
    ends = np.column_stack((one, axis.neighbours[one, side]))
    ends = ends[kept[ends].all(axis=1)].ravel()
    degrees = np.bincount(ends, minlength=len(owners))
    through = np.flatnonzero(degrees[ends] == 2)
    pairs = through[np.argsort(ends[through], kind="stable")].reshape(-1, 2)
    partners = np.full(len(ends), -1)
    partners[pairs] = pairs[:, ::-1]
    entries, chains = walked(partners)
    nodes = np.insert(ends[entries ^ 1], chains[:-1], ends[entries[chains[:-1]]])
    bounds = chains + np.arange(len(chains))
    lines = _uncrossed(Strokes(axis.centres[nodes], bounds), nodes, axis.radii, degrees)
    return Drawn(lines.strokes.smoothed(6), owners[nodes[bounds[lines.owners]]])


def _axis(pieces: Shapes, spacing: float) -> tuple[_Axis, Ints]:
    from scipy.spatial import Delaunay

    rings, piece_of_ring = outlines(pieces)
    ring_of = np.repeat(np.arange(len(rings.sizes)), rings.sizes)
    lengths = np.cumsum(np.hypot(*rings.steps.T)) + ring_of
    starts, stops = lengths[rings.ends].reshape(-1, 2).T
    counts = np.maximum(np.ceil((stops - starts) / spacing), 6).astype(np.int64)
    along = starts.repeat(counts) + counted(counts) * ((stops - starts) / counts).repeat(counts)
    points = np.column_stack([np.interp(along, lengths, part) for part in rings.points.T])
    # Points exactly in line or on a circle make the triangulation slow.
    points += np.random.default_rng(0).uniform(-1, 1, points.shape) * spacing / 500
    # Pieces may touch or overlap, so they are triangulated side by side.
    piece_of, boxes = np.repeat(piece_of_ring, counts), shapely.bounds(pieces)
    rights = np.cumsum(boxes[:, 2] - boxes[:, 0] + 4 * spacing)
    shifts = np.column_stack((rights - rights[-1] / 2 - boxes[:, 2], -boxes[:, 3]))
    mesh = Delaunay(points + shifts[piece_of])
    a, b, c = (points @ (1, 1j))[mesh.simplices.T]
    b, c = b - a, c - a
    offsets = (abs(b) ** 2 * c - abs(c) ** 2 * b) / (2j * (b.conj() * c).imag + 1e-300)
    centres = np.column_stack(((a + offsets).real, (a + offsets).imag))
    owners = piece_of[mesh.simplices[:, 0]]
    shapely.prepare(pieces)
    is_whole = (piece_of[mesh.simplices] == owners[:, None]).all(axis=1)
    inside = is_whole & shapely.contains_xy(pieces[owners], *centres.T)
    number = np.append(np.where(inside, np.cumsum(inside) - 1, -1), -1)
    axis = _Axis(centres[inside], abs(offsets[inside]), number[mesh.neighbors[inside]])
    return axis, owners[inside]


@kernel
def _prune(axis: _Axis, kept: Ints, reach: Floats, scratch: Ints) -> None:
    """Peel leaves that reach little further than their own circle, then mend the true ends."""
    farthest, is_end = scratch[0], scratch[1]
    for start in range(len(kept)):
        node = start
        while kept[node] and reach[node] < (1 + _SPUR) * axis.radii[node]:
            parent = _only_neighbour(axis, kept, node)
            if parent < 0:
                break
            kept[node] = 0
            x = axis.centres[node, 0] - axis.centres[parent, 0]
            y = axis.centres[node, 1] - axis.centres[parent, 1]
            further = reach[node] + (x * x + y * y) ** 0.5
            if further > reach[parent]:
                reach[parent], farthest[parent] = further, node
            node = parent
    for node in range(len(kept)):
        is_end[node] = kept[node] and _only_neighbour(axis, kept, node) >= 0
    for end in range(len(kept)):
        node = farthest[end] if is_end[end] else -1
        while node >= 0 and axis.radii[node] > 0.85 * axis.radii[end]:
            kept[node], node = 1, farthest[node]


def _only_neighbour(axis: _Axis, kept: Ints, node: int) -> int:
    """Or -1, if there are several or none."""
    found, count = -1, 0
    for other in axis.neighbours[node]:
        if other >= 0 and kept[other]:
            found, count = other, count + 1
    return found if count == 1 else -1


def _uncrossed(lines: Strokes, nodes: Ints, radii: Floats, degrees: Ints) -> Drawn:
    """Where two lines cross, the axis has two forks and a short bar. Make that one point."""
    ends = nodes[lines.ends].reshape(-1, 2)
    lengths = lines.lengths
    is_bar = (degrees[ends] == 3).all(axis=1) & (lengths < radii[ends].sum(axis=1))
    is_bar &= (np.bincount(ends[is_bar].ravel(), minlength=len(radii))[ends] == 1).all(axis=1)
    places = np.empty((len(radii), 2))
    places[nodes] = lines.points
    places[ends[is_bar]] = places[ends[is_bar]].mean(axis=1, keepdims=True)
    others = np.flatnonzero(~is_bar)
    return Drawn(Strokes(places[nodes], lines.bounds).select(others), others)
