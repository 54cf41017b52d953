"""Small helpers for the readers' tests."""

import numpy as np

from dtnd.drawing.read import read_drawing
from dtnd.visibility.visible import visible


def read_text(folder, name, content, **options):
    source = folder / name
    source.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_drawing(source, **options)


def strokes_of(drawing):
    return [stroke for layer in drawing.layers for stroke in layer.strokes()]


def length_mm(drawing):
    return sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes_of(drawing))


def box_mm(drawing):
    """Left, bottom, right and top."""
    points = np.concatenate(strokes_of(drawing))
    return [*points.min(axis=0), *points.max(axis=0)]


def assert_strokes(drawing, expected, tolerance_mm=1e-6):
    strokes = strokes_of(drawing)
    assert [len(stroke) for stroke in strokes] == [len(stroke) for stroke in expected]
    np.testing.assert_allclose(np.concatenate(strokes), np.concatenate(expected), atol=tolerance_mm)


def distances_mm(points, stroke):
    """From each point to the nearest chord of a stroke."""
    starts, chords = stroke[:-1], np.diff(stroke, axis=0)
    offsets = np.asarray(points)[:, None] - starts
    along = np.clip((offsets * chords).sum(axis=2) / (chords**2).sum(axis=1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * chords, axis=2).min(axis=1)


def visible_lines(drawing):
    """What `--render outline` keeps of a painted drawing."""
    return visible(drawing.painting, shaded=False)
