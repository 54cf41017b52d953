"""A closed stroke may start anywhere: choose that point, and the loop's best place in the ring."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtnd.drawing.strokes import Floats, Indices, Layer, drawn_mm, spans, without_repeats
from dtnd.native.loader import kernel
from dtnd.planning.order.cost import X_MM, Y_MM, Costs, move_site, travel_cost
from dtnd.planning.order.merge import closed_strokes
from dtnd.planning.order.neighbours import nearest

_PROBE_SPACING_MM = 4.0
_MAX_PROBES_A_LOOP = 48
_MAX_PROBES = 100_000
_ENDS_A_PROBE = 6


class Loops(NamedTuple):
    """A layer's closed strokes. A probe is one of a few points that stand for a whole loop."""

    points_mm: Floats
    bounds: Indices
    strokes: Indices
    entries: Indices  # for each loop, the first point of the segment on which it starts
    probes_mm: Floats
    probe_bounds: Indices


def find_loops(layer: Layer) -> Loops:
    strokes = np.flatnonzero(closed_strokes(layer) & (np.diff(layer.bounds) > 1))
    along_mm = drawn_mm(layer.points_mm, layer.bounds)
    firsts = layer.bounds[strokes]
    lengths_mm = along_mm[layer.bounds[strokes + 1] - 1] - along_mm[firsts]
    spacing_mm = max(_PROBE_SPACING_MM, lengths_mm.sum() / _MAX_PROBES)
    counts = np.clip(lengths_mm // spacing_mm, 1, _MAX_PROBES_A_LOOP).astype(np.int64)
    ranks, probe_bounds = spans(np.zeros_like(counts), counts - 1)
    at_mm = np.repeat(along_mm[firsts], counts) + (ranks + 0.5) * np.repeat(
        lengths_mm / counts, counts
    )
    probes_mm = np.column_stack([np.interp(at_mm, along_mm, axis) for axis in layer.points_mm.T])
    return Loops(layer.points_mm, layer.bounds, strokes, firsts, probes_mm, probe_bounds)


def reinsert(loops: Loops, links: Indices, sites: Floats, costs: Costs) -> None:
    """Take each loop out of the ring and put it back where it costs least."""
    near = nearest(sites[:, :2], loops.probes_mm, _ENDS_A_PROBE)
    _reinsert(loops, near, links, sites, costs)


@kernel
def _reinsert(loops: Loops, near: Indices, links: Indices, sites: Floats, costs: Costs) -> None:
    for loop in range(len(loops.strokes)):
        end = 2 * loops.strokes[loop]
        before, after = links[end], links[end + 1]
        links[before], links[after] = after, before
        least = _enter_between(loops, loop, before, after, sites, costs)
        best = before
        for probe in range(loops.probe_bounds[loop], loops.probe_bounds[loop + 1]):
            move_site(sites, end + 1, loops.probes_mm[probe, 0], loops.probes_mm[probe, 1], costs)
            for other in near[probe]:
                if other >> 1 != end >> 1:
                    detour = _detour(sites, end + 1, other, links[other], costs) + costs.corner_mm
                    if detour < least:
                        least, best = detour, other
        if best != before:
            before, after = best, links[best]
            _enter_between(loops, loop, before, after, sites, costs)
        move_site(sites, end + 1, sites[end, X_MM], sites[end, Y_MM], costs)
        links[before], links[end], links[end + 1], links[after] = end, before, after, end + 1


def _detour(sites: Floats, by: int, before: int, after: int, costs: Costs) -> float:
    direct = travel_cost(sites, before, after, costs)
    return travel_cost(sites, before, by, costs) + travel_cost(sites, by, after, costs) - direct


def _enter_between(
    loops: Loops, loop: int, before: int, after: int, sites: Floats, costs: Costs
) -> float:
    """Move the loop's first site to its best point between two ends, and return the detour."""
    points, stroke = loops.points_mm, loops.strokes[loop]
    trial = 2 * stroke + 1
    least = np.inf
    for point in range(loops.bounds[stroke], loops.bounds[stroke + 1] - 1):
        x_mm, y_mm = points[point, 0], points[point, 1]
        across_mm, up_mm = points[point + 1, 0] - x_mm, points[point + 1, 1] - y_mm
        # The shortest way between two places that touches a line is a reflection in it.
        along_before, off_before = _project(sites, before, x_mm, y_mm, across_mm, up_mm)
        along_after, off_after = _project(sites, after, x_mm, y_mm, across_mm, up_mm)
        reflection = (along_before * off_after + along_after * off_before) / (
            off_before + off_after
        )
        for share in (0.0, reflection, along_before, along_after):
            if 0 <= share < 1:
                move_site(sites, trial, x_mm + share * across_mm, y_mm + share * up_mm, costs)
                # Starting in mid-segment leaves one more corner to slow down for.
                detour = _detour(sites, trial, before, after, costs)
                detour += costs.corner_mm if share else 0.0
                if detour < least:
                    least, loops.entries[loop] = detour, point
                    move_site(sites, trial - 1, sites[trial, X_MM], sites[trial, Y_MM], costs)
    return least


def _project(
    sites: Floats, site: int, x_mm: float, y_mm: float, across_mm: float, up_mm: float
) -> tuple[float, float]:
    """How far along a segment a site lies, as a share of it, and how far off it (never zero)."""
    right_mm, above_mm = sites[site, X_MM] - x_mm, sites[site, Y_MM] - y_mm
    along = (right_mm * across_mm + above_mm * up_mm) / (across_mm**2 + up_mm**2 + 1e-30)
    return along, abs(right_mm * up_mm - above_mm * across_mm) + 1e-30


def restarted(layer: Layer, loops: Loops, sites: Floats) -> Layer:
    """The layer with each loop starting and ending at its site."""
    firsts, lasts = layer.bounds[:-1], layer.bounds[1:] - 1
    starts_at = len(layer.points_mm) + np.arange(len(loops.strokes))
    points_mm = np.concatenate((layer.points_mm, sites[2 * loops.strokes, :2]))
    # A loop is four runs of points: its start, on to the old seam, round to the entry, its start.
    runs = np.zeros((len(firsts), 4, 2), dtype=np.int64)
    runs[:, 0, 0], runs[:, 0, 1] = firsts, lasts
    runs[:, 1:] = lasts[:, None, None]
    runs[loops.strokes, 0] = runs[loops.strokes, 3] = starts_at[:, None]
    runs[loops.strokes, 1, 0] = loops.entries + 1
    runs[loops.strokes, 2, 0], runs[loops.strokes, 2, 1] = firsts[loops.strokes], loops.entries
    indices, bounds = spans(runs[..., 0].ravel(), runs[..., 1].ravel())
    points_mm = points_mm.take(indices, axis=0)
    return without_repeats(replace(layer, points_mm=points_mm, bounds=bounds[::4]))
