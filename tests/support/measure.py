"""Comparing what was drawn with what was wanted."""

import numpy as np
from scipy.spatial import KDTree


def furthest_mm(points, others):
    """How far the furthest of `points` lies from `others`."""
    return KDTree(others).query(points)[0].max()


def ink(recording):
    return recording.points_mm[recording.pen_down]


def assert_same_drawing(recording, reference, within_mm=0.035):
    """The same steps in the same order, and the same ink: two steps at once may swap."""
    assert np.array_equal(recording.left.count, reference.left.count)
    assert np.array_equal(recording.right.count, reference.right.count)
    assert furthest_mm(ink(recording), ink(reference)) < within_mm
    assert furthest_mm(ink(reference), ink(recording)) < within_mm


def densely(strokes, spacing_mm=0.005):
    """Points all along the strokes."""
    pieces = []
    for stroke in strokes:
        along = np.append(0, np.hypot(*np.diff(stroke, axis=0).T).cumsum())
        at = np.linspace(0, along[-1], int(along[-1] / spacing_mm) + 2)
        pieces.append(np.column_stack([np.interp(at, along, axis) for axis in stroke.T]))
    return np.concatenate(pieces)
