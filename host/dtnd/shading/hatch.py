"""Evenly spaced lines in polygons, linked along the edges into long serpentines."""

from typing import NamedTuple

import numpy as np
import shapely

from dtnd.drawing.strokes import bounds_of, counted
from dtnd.shading.outlines import Drawn, Shapes, outlines
from dtnd.shading.raster import Floats, Ints
from dtnd.shading.strokes import Strokes, walked

_SAG = 0.01  # of a bent row's chords, as a share of the spacing


class Rows(NamedTuple):
    """For each shape, rows that are parabolas about its middle."""

    middles: Floats
    angles: Floats
    curvatures: Floats  # 0 for straight rows
    spacings: Floats
    longest_links: Floats

    def levelled(self, points: Floats, shape: Ints) -> Floats:
        """As the distance along the rows, and the number of the row."""
        turned = ((points - self.middles[shape]) @ (1, 1j)) * np.exp(-1j * self.angles[shape])
        across = turned.imag - self.curvatures[shape] / 2 * turned.real**2
        return np.column_stack((turned.real, across / self.spacings[shape]))

    def restored(self, points: Floats, shape: Ints) -> Floats:
        along, row = points.T
        across = row * self.spacings[shape] + self.curvatures[shape] / 2 * along**2
        turned = (along + 1j * across) * np.exp(1j * self.angles[shape])
        return np.asarray(np.column_stack((turned.real, turned.imag)) + self.middles[shape])


def hatched(shapes: Shapes, rows: Rows) -> Drawn:
    """The middle of the pen stays within the shapes."""
    chords = np.sqrt(8 * _SAG * rows.spacings / np.maximum(np.abs(rows.curvatures), 1e-12))
    rings, shape_of_ring = outlines(shapely.segmentize(shapes, chords))
    shape_of = np.repeat(shape_of_ring, rings.sizes)
    levelled = rows.levelled(rings.points, shape_of)
    levelled[:, 1] += _centring(levelled[:, 1], shape_of, len(shapes))[shape_of]

    # Crossings, in order round each ring.
    above = np.floor(levelled[:, 1]).astype(np.int64)
    rises = np.diff(above, append=0)
    rises[rings.bounds[1:] - 1] = 0
    edge, nth = np.repeat(np.arange(len(rises)), np.abs(rises)), counted(np.abs(rises))
    if not len(edge):
        return Drawn.together([])
    row = above[edge] + np.where(rises[edge] > 0, 1 + nth, -nth)
    share = (row - levelled[edge, 1]) / (levelled[edge + 1, 1] - levelled[edge, 1])
    crossings = rings.points[edge] + share[:, None] * (rings.points[edge + 1] - rings.points[edge])
    shape = shape_of[edge]
    places = rows.levelled(crossings, shape)

    # Sorted along each row, they are the two ends of each run in turn.
    order = np.lexsort((places[:, 0], row, shape))
    end_of = np.argsort(order)
    run_shape = shape[order[::2]]
    scale = np.column_stack((1 / chords[shape], np.ones(len(shape))))[order]
    runs = Strokes(places[order] * scale, np.arange(0, len(order) + 1, 2)).divided(1.0)
    owner = np.repeat(run_shape, runs.sizes)
    runs.points[:, 0] *= chords[owner]
    runs = Strokes(rows.restored(runs.points, owner), runs.bounds)

    # The pen climbs from even rows at their far end, and from odd rows at their near end.
    one = np.flatnonzero((np.abs(np.diff(row)) == 1) & (np.diff(end_of & 1) == 0))
    ring = np.searchsorted(rings.bounds, edge, "right")
    climbs = (np.minimum(row[one], row[one + 1]) + end_of[one]) & 1 == 1
    one = one[climbs & (ring[one] == ring[one + 1])]
    links = _links(rings.points, crossings, edge, one)
    is_short = links.lengths <= rows.longest_links[shape[one]]
    one, links = one[is_short], links.select(np.flatnonzero(is_short))
    link_ends = len(order) + np.arange(2 * len(one))
    run_ends = end_of[np.column_stack((one, one + 1)).ravel()]
    partners = np.full(len(order) + len(link_ends), -1)
    partners[run_ends], partners[link_ends] = link_ends, run_ends
    entries, chains = walked(partners)
    points, bounds = Strokes.together([runs, links]).entered_at(entries)
    return Drawn(Strokes(points, bounds[chains]), run_shape[entries[chains[:-1]] >> 1])


def _centring(rows: Floats, shape_of: Ints, count: int) -> Floats:
    """The shift that leaves equal room beyond each shape's first and last rows."""
    low, high = np.full(count, 1e300), np.full(count, -1e300)
    np.minimum.at(low, shape_of, rows)
    np.maximum.at(high, shape_of, rows)
    return np.asarray((np.ceil(high - low) - 1) % 2 / 2 - (low + high) / 2)


def _links(ring_points: Floats, crossings: Floats, edge: Ints, one: Ints) -> Strokes:
    """The way along the ring from each of these crossings to the next."""
    sizes = edge[one + 1] - edge[one] + 2
    links = Strokes(ring_points[counted(sizes, edge[one])], bounds_of(sizes))
    links.points[links.ends] = crossings[np.column_stack((one, one + 1)).ravel()]
    return links
