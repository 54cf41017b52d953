"""Plans a route: strokes and travel as fast as the cables allow, with the pen in step."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from dtnd.drawing.strokes import Flags, end_indices, norms
from dtnd.errors import DtndError
from dtnd.geometry import Area
from dtnd.pathfile import PathFile
from dtnd.planning.errors import OptionError
from dtnd.planning.motion import backlash
from dtnd.planning.motion.encode import Schedule, encode
from dtnd.planning.motion.limits import Floats, Ints, Limits, limits_of
from dtnd.planning.motion.measure import RATE_MARGIN, check_duration, load_factors, package
from dtnd.planning.motion.pen import Moves, Servo, schedule_pen, ticks_near_ends
from dtnd.planning.motion.ramps import time_track
from dtnd.planning.motion.simplify import simplify
from dtnd.planning.motion.spline import fit, join
from dtnd.planning.motion.track import Track, local_limits, trace
from dtnd.planning.route import Route
from dtnd.progress import Progress
from dtnd.settings import Settings

_BATCH_POINTS = 30_000  # or millimetres: bounds memory, and keeps the arrays in the cache
_LONGEST_STROKE = 150_000  # likewise; a longer one is planned in pieces, with a stop between
_JITTER_SHARE = 0.7  # of the reduced tolerance: smaller reversals are dropped, not taken up
_EDGE_CURE = "Leave a few millimetres between the drawing and the edge, with `fit` or `at`."
_HOME = np.zeros((1, 2))


def plan_route(
    route: Route,
    settings: Settings,
    notes: dict[str, Any],
    progress: Progress | None = None,
) -> PathFile:
    """Plan the quickest path that draws a route."""
    check_inside(route.points_mm, settings.safe_area, "The drawing", "Make it smaller with `fit`.")
    derating = 1.0
    while True:
        limits = limits_of(settings, derating)
        inner = settings.safe_area.inset(2 * limits.travel_mm)
        if not (settings.mapping.is_identity or _are_inside(route.points_mm, inner).all()):
            limits = limits._replace(travel_mm=0.0)
        path = _plan(route, settings, limits, notes, progress or Progress())
        # The limits hold by construction. If the samples still pass one, plan again more slowly.
        load = max(load_factors(path, settings))
        if load <= RATE_MARGIN:
            break
        derating /= load
        if derating < 0.1:
            raise DtndError(
                "These limits are too fine for a path file's resolution. "
                "Raise limits.acceleration_mm_s2, or lower limits.speed_mm_s."
            )
    check_inside(np.reshape(path.ideal_extent, (2, 2)), settings.ideal_area, "The path", _EDGE_CURE)
    return path


def _are_inside(points_mm: Floats, area: Area) -> Flags:
    return np.asarray(((points_mm >= area[:2]) & (points_mm <= area[2:])).all(axis=1))


def check_inside(points_mm: Floats, area: Area, subject: str, cure: str) -> None:
    if not len(points_mm):
        return
    x_mm, y_mm = points_mm.T
    needed = Area(x_mm.min(), y_mm.min(), x_mm.max(), y_mm.max())
    if not area.holds(Area(*np.round(needed, 6))):
        words = "x {0:g} to {2:g} mm and y {1:g} to {3:g} mm"
        raise OptionError(
            f"{subject} covers {words.format(*np.round(needed, 2))}, "
            f"but the safe area is {words.format(*area)}. {cure}"
        )


def _plan(
    route: Route,
    settings: Settings,
    limits: Limits,
    notes: dict[str, Any],
    progress: Progress,
) -> PathFile:
    points_mm, bounds, is_cut = _cut_long_strokes(route)
    splines, durations, total, done = [], [], 0, 0
    for track in _tracks(points_mm, bounds, settings, limits):
        curve = time_track(track, limits)
        total += curve.stops[-1]
        check_duration(total, settings)
        splines.append(fit(curve, limits))
        durations.append(np.diff(curve.stops))
        done += len(durations[-1]) // 2
        progress.step("Timing", done / max(len(is_cut), 1))
    # The moves on both sides of a cut are one stroke to the pen.
    starts = np.flatnonzero(np.append(np.repeat(~is_cut, 2), (True, True)))
    merged = np.add.reduceat(np.concatenate(durations), starts[:-1])
    spline = join(splines)
    del splines
    leaving, arriving = ticks_near_ends(spline, limits.end_mm)
    moves = Moves(merged, leaving[starts[:-1]], arriving[starts[1:] - 1])
    _keep_still_where_needed(moves, route, settings, limits)
    schedule = schedule_pen(route, moves, Servo.of(settings))
    check_duration(total + schedule.rests.sum(), settings)
    rests = np.zeros(starts[-1] + 1, np.int64)
    rests[starts] = schedule.rests
    return package(encode(spline, Schedule(rests, schedule.events), limits), settings, notes)


def _keep_still_where_needed(
    moves: Moves, route: Route, settings: Settings, limits: Limits
) -> None:
    """Forbid the servo to overlap motion at the ends that have no tolerance to spare."""
    ends = end_indices(route.bounds)
    # One on the area's edge has been moved inside.
    has_room = _are_inside(route.points_mm[ends], settings.safe_area.inset(2 * limits.margin_mm))
    moves.leaving[1:] *= has_room
    moves.arriving[:-1] *= has_room
    # A very short last edge may be a hook that was straightened away.
    last_edges_mm = route.points_mm[ends[1::2]] - route.points_mm[ends[1::2] - 1]
    moves.arriving[1::2] *= norms(last_edges_mm) > 2 * limits.end_mm


def _planning_cost(points_mm: Floats) -> Floats:
    """The points and millimetres up to each point, which is what planning costs."""
    return np.cumsum(1 + np.hypot(*np.diff(points_mm, axis=0, prepend=_HOME).T))


def _cut_long_strokes(route: Route) -> tuple[Floats, Ints, Flags]:
    """Points and bounds of pieces that are small enough to plan, and which follow a cut."""
    cost, firsts = _planning_cost(route.points_mm), route.bounds[:-1]
    share = (cost - np.repeat(cost[firsts], np.diff(route.bounds))) // _LONGEST_STROKE
    cuts = np.flatnonzero(np.diff(share) > 0)
    if not cuts.size:
        return route.points_mm, route.bounds, np.zeros(len(firsts), np.bool_)
    repeats = cuts + np.arange(1, len(cuts) + 1)
    bounds = np.union1d(route.bounds + np.searchsorted(cuts, route.bounds), repeats)
    points_mm = np.insert(route.points_mm, cuts, route.points_mm[cuts], axis=0)
    return points_mm, bounds, np.isin(bounds[:-1], repeats)


def _tracks(
    points_mm: Floats, stroke_bounds: Ints, settings: Settings, limits: Limits
) -> Iterator[Track]:
    """The motors' track from home to home, a batch of strokes at a time."""
    cost, strokes = _planning_cost(points_mm), len(stroke_bounds) - 1
    length_mm = cost.max(initial=0) - len(cost)
    check_duration(length_mm / limits.pen_speed, settings)  # before it costs any memory
    batch_of = cost[stroke_bounds[1:] - 1] // _BATCH_POINTS
    cuts = [0, *(np.flatnonzero(np.diff(batch_of)) + 1), strokes]
    backlash_mm, leads_mm = settings.machine.backlash_mm, np.zeros(2)
    for first, last in pairwise(cuts):
        begin, end = stroke_bounds[first], stroke_bounds[last]
        is_last = bool(last == strokes)
        before = points_mm[begin - 1 : begin] if first else _HOME
        batch_mm = np.vstack([before, points_mm[begin:end], *[_HOME] * is_last])
        starts = stroke_bounds[first : last + 1] - begin
        bounds = np.column_stack([starts, starts + 1]).ravel()[: None if is_last else -1]
        track = trace(batch_mm, bounds, settings, limits)
        if backlash_mm:
            outline = simplify(track, local_limits(track, limits), _JITTER_SHARE)
            track = backlash.compensate(Track(outline.feet_mm, track.bounds), leads_mm, backlash_mm)
            if is_last:
                track = backlash.centre(track, np.array(limits.geometry.lengths(0.0, 0.0)))
            motors_mm = np.column_stack(limits.geometry.position(*track.cables_mm.T))
            check_inside(motors_mm, limits.area, "With backlash compensation, the path", _EDGE_CURE)
        yield track
