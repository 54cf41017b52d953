"""Plans timed samples: their own path and timing, with travel, a run-in and a run-out."""

import math
from typing import Any

import numpy as np

from dtnd.drawing.model import TimedPath
from dtnd.errors import DtndError
from dtnd.pathfile import UNCOMPENSATED, PathFile
from dtnd.planning.motion.curve import Curve
from dtnd.planning.motion.encode import DELAYED, Schedule, encode
from dtnd.planning.motion.limits import MAX_PEN_SPEED, Floats, Ints, Limits, limits_of, window_ticks
from dtnd.planning.motion.measure import RATE_MARGIN, check_duration, load_factors, package
from dtnd.planning.motion.pen import Servo
from dtnd.planning.motion.ramps import time_track
from dtnd.planning.motion.routes import check_inside
from dtnd.planning.motion.spline import Spline, fit, join
from dtnd.planning.motion.through import spline_through, unrounded
from dtnd.planning.motion.track import GRAVITY_MM_S2, local_limits, trace
from dtnd.settings import Settings
from dtnd_firmware.sampler import PEN_DOWN, PEN_UP

_FIT_MM = 0.0004
_DRIFT_MM = 0.0003
_MAPPED_PIECE_MM = 3.0
_RUN_IN_SHARE = 0.7  # of the acceleration limit
_MOST_SLACK = 0.9  # of a cable's pull at rest
_PACE_MARGIN = 1.002
_MOST_CHECKS_A_PIECE = 4096
_CHUNK_SAMPLES = 1 << 16
_MAX_RECHECK_TICKS = 20_000_000
_INSIDE_CURE = "A timed path keeps its coordinates, so move or shrink it in the file."


class _TooFastError(DtndError):
    """Stretching the times would cure it."""


def plan_timed(timed: TimedPath, settings: Settings, notes: dict[str, Any]) -> PathFile:
    """Plan a path that passes each sample at its own time, on a cubic spline through them."""
    try:
        return _plan(timed, settings, notes)
    except _TooFastError:
        if not (smooth := unrounded(timed, settings.limits.tolerance_mm)):
            raise
    return _plan(smooth, settings, notes)


def _plan(timed: TimedPath, settings: Settings, notes: dict[str, Any]) -> PathFile:
    if len(timed.times_s) < 2:
        raise DtndError(f"{timed.name} has one timed sample. Give it at least two.")
    check_inside(timed.points_mm, settings.safe_area, timed.name, _INSIDE_CURE)
    times = (timed.times_s - timed.times_s[0]) / settings.tick_s
    check_duration(times[-1], settings)
    cubic = spline_through(timed, settings.tick_s)
    if not settings.mapping.is_identity:
        cubic = _on_ideal_machine(cubic, timed.name, settings)
    limits, servo = limits_of(settings), Servo.of(settings)
    changes = _pen_changes(timed, times)
    for_servo = servo.lag / np.diff(changes).min(initial=servo.lag)
    for_motors = _slowing_for_motors(cubic, timed.name, settings)
    part = "the servo" if for_servo > for_motors else "the motors"
    _check_pace(timed.name, max(for_servo, for_motors), part)

    curve, run_in = _with_runs(cubic, settings, limits)
    start_mm, end_mm = (settings.mapping.to_wall(*curve.terms[at, 0]) for at in (0, -1))
    check_inside(
        np.array([start_mm, end_mm]),
        settings.safe_area,
        f"With the room to speed up and to stop, {timed.name}",
        _INSIDE_CURE,
    )
    events = _pen_events(np.round(changes).astype(np.int64) + run_in, servo)
    # Pieces that are no longer than the gaps between pen events hold one of them at most.
    piece_ticks = min(np.diff(events[:, 0]).min(initial=limits.piece_ticks), 256)
    exact = limits._replace(fit_mm=_FIT_MM, drift_mm=_DRIFT_MM, piece_ticks=int(piece_ticks))
    there, back = (
        _travel(np.array(ends), settings, limits) for ends in ([(0, 0), start_mm], [end_mm, (0, 0)])
    )
    spline = join([there, fit(curve, exact), back])

    # Rest at the start while the pen comes down, and at the end until it has gone up.
    waiting = max(0, -events[:, 0].min(initial=0))
    lifting = events[:, 0].max(initial=0) + servo.travel + servo.lag - curve.stops[-1]
    events[:, 0] += there.ticks.sum() + waiting
    schedule = Schedule(np.array([0, waiting, max(0, lifting), 0]), events)
    body = encode(spline, schedule, limits._replace(drift_mm=_DRIFT_MM))
    if settings.machine.backlash_mm:  # a take-up needs time, and the samples leave it none
        notes = {**notes, UNCOMPENSATED: True}
    path = package(body, settings, notes)
    speed, acceleration = load_factors(path, settings)
    if max(speed, acceleration) > RATE_MARGIN:
        _check_pace(timed.name, max(speed, math.sqrt(acceleration), RATE_MARGIN), "the motors")
    check_inside(np.reshape(path.ideal_extent, (2, 2)), limits.area, timed.name, _INSIDE_CURE)
    return path


def _on_ideal_machine(cubic: Any, name: str, settings: Settings) -> Any:
    """Map a spline in pieces that are short enough for the model to be smooth over each."""
    from scipy.interpolate import CubicHermiteSpline

    durations = np.diff(cubic.x)
    most_mm = sum(np.hypot(*cubic.c[3 - power].T) * durations**power for power in (1, 2, 3))
    firsts = np.append(0, np.cumsum(np.minimum(most_mm // _MAPPED_PIECE_MM, 4096) + 1))
    times = np.interp(np.arange(firsts[-1] + 1), firsts, cubic.x)
    points_mm, nudges_mm = cubic(times), cubic(times, 1) / 2
    check_inside(points_mm, settings.safe_area, f"Between its samples, {name}", _INSIDE_CURE)
    behind, at, ahead = (
        np.column_stack(settings.mapping.to_ideal(*(points_mm + way * nudges_mm).T))
        for way in (-1, 0, 1)
    )
    return CubicHermiteSpline(times, at, ahead - behind)


def _check_pace(name: str, slower: float, part: str) -> None:
    if slower > _PACE_MARGIN:
        raise _TooFastError(
            f"{name} is too fast for {part}. Slow it by a factor of "
            f"{math.ceil(round(slower * 100, 6)) / 100:g}: multiply its times by that."
        )


def _slowing_for_motors(cubic: Any, name: str, settings: Settings) -> float:
    """The factor by which the spline's times must stretch to keep the cable limits."""
    stretch = 1.0
    # Stretching reveals peaks that were briefer than the window, so look again until none does.
    while (more := _overload(cubic, stretch, name, settings)) > _PACE_MARGIN:
        stretch *= more
        if cubic.x[-1] * stretch > _MAX_RECHECK_TICKS:
            break
    return stretch


def _overload(cubic: Any, stretch: float, name: str, settings: Settings) -> float:
    end = cubic.x[-1]
    step = min(max(1 / stretch, np.diff(cubic.x).min() / _MOST_CHECKS_A_PIECE), end / 64)
    window = window_ticks(settings)
    speed = acceleration = axis_speed = slack = 0.0
    for first in range(0, max(1, int(end / step) - 2 * window), _CHUNK_SAMPLES):
        times = step * np.arange(first, min(first + _CHUNK_SAMPLES + 2 * window, end / step + 0.5))
        points_mm = cubic(times)
        check_inside(points_mm, settings.ideal_area, f"Between its samples, {name}", _INSIDE_CURE)
        apart = min(window, (len(times) - 1) // 2)
        lengths_mm = np.array(settings.geometry.lengths(*points_mm.T))
        speeds = (lengths_mm[:, apart:] - lengths_mm[:, :-apart]) / (apart * step)
        changes = (speeds[:, apart:] - speeds[:, :-apart]) / (apart * step)
        speed, acceleration = max(speed, abs(speeds).max()), max(acceleration, abs(changes).max())
        axis_speed = max(axis_speed, abs(np.diff(points_mm, axis=0)).max() / step)
        slack = max(slack, _slack(points_mm, apart, apart * step * settings.tick_s, settings))
    factors = (
        speed / (settings.cable_speed_mm_s * settings.tick_s),
        math.sqrt(acceleration / (settings.cable_acceleration_mm_s2 * settings.tick_s**2)),
        axis_speed / MAX_PEN_SPEED,
        math.sqrt(slack / _MOST_SLACK),
    )
    return max(factors) / stretch


def _slack(points_mm: Floats, apart: int, apart_s: float, settings: Settings) -> float:
    """The largest share of a cable's pull at rest that the gondola's acceleration takes away."""
    middle_mm = points_mm[apart:-apart]
    second_differences_mm = points_mm[2 * apart :] - 2 * middle_mm + points_mm[: -2 * apart]
    loads_g = second_differences_mm.T / (apart_s**2 * GRAVITY_MM_S2)
    moving, at_rest = (settings.geometry.tensions(*middle_mm.T, *load) for load in (loads_g, ()))
    return float((1 - np.divide(moving, at_rest)).max(initial=0))


def _with_runs(cubic: Any, settings: Settings, limits: Limits) -> tuple[Curve, int]:
    """The spline between straight runs from and to rest, and the tick at which it starts."""
    end = cubic.x[-1]
    places_mm, velocities = cubic([0, end]), cubic([0, end], 1)
    # Each cable accelerates no harder than the pen does.
    wall_mm = np.column_stack(settings.mapping.to_wall(*places_mm.T))
    track = trace(wall_mm, np.array([0, 1]), settings, limits)
    acceleration = _RUN_IN_SHARE * local_limits(track, limits).accelerations[[0, -1]]
    run_in, run_out = (np.hypot(*velocities.T) / acceleration).astype(int) + 2
    stop = math.ceil(run_in + end + run_out)
    braking = stop - run_in - end
    zero = np.zeros(2)
    before = [places_mm[0] - velocities[0] * run_in / 2, zero, velocities[0] / (2 * run_in), zero]
    after = [places_mm[1], velocities[1], -velocities[1] / (2 * braking), zero]
    rest = [places_mm[1] + velocities[1] * braking / 2, zero, zero, zero]
    curve = Curve(
        breaks=np.concatenate([[0], run_in + cubic.x, [stop, stop + 2]]),
        terms=np.ascontiguousarray(
            np.vstack([[before], cubic.c[::-1].swapaxes(0, 1), [after, rest]])
        ),
        stops=np.array([0, stop]),
        in_cable_space=0,
        cursor=np.zeros(1, np.int64),
    )
    return curve, int(run_in)


def _travel(ends_mm: Floats, settings: Settings, limits: Limits) -> Spline:
    return fit(time_track(trace(ends_mm, np.array([0, 1]), settings, limits), limits), limits)


def _pen_changes(timed: TimedPath, times: Floats) -> Floats:
    """The first tick with the pen down, the first with it up again, and so on."""
    states = np.concatenate([[False], timed.pen_down[: len(times) - 1], [False]])
    ticks = np.append(times[:-1], times[-1] + 1)  # the last sample is still drawn
    return ticks[np.flatnonzero(np.diff(states))]


def _pen_events(changes: Ints, servo: Servo) -> Ints:
    """Start each move of the servo so that its level crosses half at the wanted tick."""
    events = np.empty((len(changes), 3), np.int64)
    started, head_start = -(2**40), 0  # the last move's start, and the ticks of it already made
    for i, change in enumerate(changes.tolist()):
        crossing = servo.to_clear if i % 2 else servo.to_touch
        start = change - crossing
        if start - started + head_start < servo.travel:
            # It turns back on the way, and so has less far to go.
            start = (change + started - head_start + servo.travel - crossing) // 2
        head_start = max(0, servo.travel - (start - started + head_start))
        started = start
        events[i] = start, PEN_UP if i % 2 else PEN_DOWN, DELAYED
    return events
