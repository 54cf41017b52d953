"""The order and direction in which to draw one layer.

The strokes form a ring with one stand-in, the last, for everything outside the layer: the pen
leaves the stand-in where the layer starts, and reaches it where the layer must finish.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dtnd.drawing.links import follow
from dtnd.drawing.strokes import (
    Floats,
    Indices,
    Layer,
    end_indices,
    entered_at,
    joined,
    norms,
    stroke_count,
    travels_mm,
)
from dtnd.planning.order.cost import DISTANCE_SHARE, TIME_SHARE, Costs, sites_at
from dtnd.planning.order.links import first_ring
from dtnd.planning.order.loops import find_loops, reinsert, restarted
from dtnd.planning.order.merge import merge
from dtnd.planning.order.neighbours import nearest
from dtnd.planning.order.search import shorten
from dtnd.progress import Progress
from dtnd.settings import Settings

_NEIGHBOURS = 10
_JUMP_NEIGHBOURS = 5
_KICK_STEPS_A_STROKE = 1500
_MAX_KICK_STEPS = 2_000_000  # for a whole drawing
_MAX_ROUNDS = 4  # of moving the loops' starts, choosing candidates and searching
_ROUNDS_TIMES_STROKES = 10_000  # but a large layer gets fewer
_HOME_MM = np.zeros(2)


def order_layers(
    layers: Sequence[Layer],
    settings: Settings,
    *,
    sort: bool = True,
    progress: Progress | None = None,
) -> list[Layer]:
    """Join and sort the strokes of each layer, from home and back to it.

    Without `sort`, a stroke only joins the one before it, if it starts where that one ends.
    """
    costs, step = Costs.of(settings), (progress or Progress()).step
    if sort:
        merged = [merge(layer, costs.gap_mm) for layer in layers]
        steps = min(_KICK_STEPS_A_STROKE, _MAX_KICK_STEPS // sum(map(stroke_count, merged)))
        layers = []
        for layer in merged:
            start_mm = layers[-1].points_mm[-1] if layers else None
            is_last = layer is merged[-1]
            on_round = partial(step, "Ordering", len(layers) / len(merged))
            kick_steps = steps * stroke_count(layer)
            layers.append(_sorted(layer, start_mm, is_last, costs, kick_steps, on_round))
    return [joined(one, travels_mm(one.points_mm, one.bounds) <= costs.gap_mm) for one in layers]


def _sorted(
    layer: Layer,
    start_mm: Floats | None,
    ends_at_home: bool,
    costs: Costs,
    kick_steps: int,
    on_round: Callable[[], None],
) -> Layer:
    outside_mm = (_HOME_MM, _HOME_MM if start_mm is None else start_mm)
    ends_mm = np.vstack((layer.points_mm[end_indices(layer.bounds)], *outside_mm))
    sites = sites_at(ends_mm, costs)
    finish, start = len(sites) - 2, len(sites) - 1
    # The way from and to home takes time, but it is not travel between strokes.
    sites[finish, [TIME_SHARE, DISTANCE_SHARE]] = ends_at_home, 0
    if start_mm is None:
        sites[start, DISTANCE_SHARE] = 0

    on_round()
    near = _near_ends(ends_mm)
    links = first_ring(ends_mm, near)
    loops = find_loops(layer)
    rounds = min(1 + _ROUNDS_TIMES_STROKES // stroke_count(layer), _MAX_ROUNDS)
    for _ in range(rounds):
        on_round()
        if len(loops.strokes):
            reinsert(loops, links, sites, costs)
            near = _near_ends(sites[:, :2])
        shorten(links, sites, _candidates(sites[:, :2], near, links), costs, kick_steps // rounds)
    if len(loops.strokes):
        reinsert(loops, links, sites, costs)
        layer = restarted(layer, loops, sites)

    entries, _ = follow(links)
    if start in entries:
        entries = entries[::-1] ^ 1
    return entered_at(layer, np.roll(entries, -np.flatnonzero(entries == finish)[0])[1:])


def _near_ends(ends_mm: Floats) -> Indices:
    """For each end, the nearest on other strokes."""
    near = nearest(ends_mm, ends_mm, _NEIGHBOURS + 2)
    own_last = np.argsort(near >> 1 == np.arange(len(near))[:, None] >> 1, axis=1, kind="stable")
    return np.take_along_axis(near, own_last[:, :-2], axis=1)


def _candidates(ends_mm: Floats, near: Indices, links: Indices) -> Indices:
    """The ends that each end might be linked to: those near it, and the outside.

    Where the pen jumps between patches, the ends of other jumps come first. They are the ones to
    swap with, and the patch's own ends would crowd them out.
    """
    outside = np.arange(len(links) - 2, len(links))
    candidates = np.column_stack((near, np.broadcast_to(outside, (len(links), 2))))
    jumps = np.flatnonzero(norms(ends_mm[links] - ends_mm) > norms(ends_mm[near[:, -1]] - ends_mm))
    if len(jumps) > _JUMP_NEIGHBOURS and near.shape[1] == _NEIGHBOURS:
        others = jumps[nearest(ends_mm[jumps], ends_mm[jumps], _JUMP_NEIGHBOURS + 1)[:, 1:]]
        candidates[jumps, :-2] = np.column_stack((others, near[jumps, :-_JUMP_NEIGHBOURS]))
    return candidates
