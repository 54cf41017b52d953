"""Judges a planned path by its samples alone, with none of the planner's code."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree


def from_home(path):
    """The samples as points and pen states, with home as row 0."""
    samples = path.samples()
    points = np.column_stack([samples.x_mm, samples.y_mm])
    return np.vstack([[0, 0], points]), np.append(False, samples.pen_down)


def cables_of(points, settings):
    left_x, right_x, anchor_y = settings.geometry
    return np.hypot(points[:, :1] - (left_x, right_x), points[:, 1:] - anchor_y)


def loads(points, settings):
    """Peak cable speed and acceleration over 10 ms, as shares of their limits."""
    window = max(1, round(0.01 / settings.tick_s))
    cables = np.pad(cables_of(points, settings), ((2 * window, 2 * window), (0, 0)), "edge")
    speeds = (cables[window:] - cables[:-window]) / (window * settings.tick_s)
    accelerations = (speeds[window:] - speeds[:-window]) / (window * settings.tick_s)
    return (
        abs(speeds).max() / settings.cable_speed_mm_s,
        abs(accelerations).max() / settings.cable_acceleration_mm_s2,
    )


def inked(points, pen_down):
    return np.split(points, np.flatnonzero(np.diff(pen_down)) + 1)[1::2]


def gap_mm(line, other, step_mm):
    """The two-sided Hausdorff distance between two polylines, to about half a step."""
    line, other = _filled(line, step_mm), _filled(other, step_mm)
    return max(KDTree(a).query(b)[0].max() for a, b in ((line, other), (other, line)))


def worst_gap(route, points, pen_down, settings):
    """The furthest that any stroke and its ink are apart, as a share of the tolerance."""
    tolerance = settings.limits.tolerance_mm
    wanted = [route.points_mm[a:b] for a, b in pairwise(route.bounds)]
    pairs = zip(wanted, inked(points, pen_down), strict=True)
    return max(gap_mm(stroke, ink, tolerance / 4) for stroke, ink in pairs) / tolerance


def through_play(points, settings, backlash_mm):
    """Where the pen goes when each cable follows its motor with play."""
    cables = cables_of(points, settings).T.tolist()
    for cable in cables:
        for i in range(1, len(cable)):
            cable[i] = min(
                max(cable[i - 1], cable[i] - backlash_mm / 2), cable[i] + backlash_mm / 2
            )
    return np.column_stack(settings.geometry.position(*np.array(cables)))


def _filled(line, step_mm):
    along = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
    places = np.union1d(np.arange(0, along[-1], step_mm), along)
    return np.column_stack([np.interp(places, along, column) for column in line.T])


def awkward_strokes(rng, area, count, size_mm):
    """Dots, repeats, reversals, jitter, hairpins and curls, some against the area's edge."""
    low, high = np.array(area[:2]), np.array(area[2:])
    strokes = []
    for _ in range(count):
        n, step_mm = rng.integers(1, 60), size_mm * 10 ** rng.uniform(-3.5, -0.7)
        turns = [
            rng.normal(0, 10 ** rng.uniform(-3, 0.5), n),
            np.full(n, rng.uniform(-1, 1)),
            rng.choice([0, np.pi], n),
            rng.choice([0, 0, np.pi / 2, -np.pi / 2], n),
            np.pi + rng.normal(0, 0.05, n),
        ][rng.integers(5)]
        lengths = step_mm * [1, rng.exponential(1, n), rng.choice([0, 0.01, 1], n)][rng.integers(3)]
        heading = rng.choice([0, rng.uniform(0, 7)])
        line = np.cumsum(lengths * np.exp(1j * (heading + np.cumsum(turns))))
        near_last = strokes and rng.random() < 0.6
        start = strokes[-1][-1] if near_last else rng.uniform(1.1 * low, 1.1 * high)
        strokes.append(np.clip(start + np.column_stack([line.real, line.imag]), low, high))
    return strokes
