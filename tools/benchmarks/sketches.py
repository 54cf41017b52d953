"""Seeded drawings of the kinds that people plot, as arrays of strokes within 200 mm of paper."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from dtnd.drawing.strokes import Floats

_STROKE_POINTS = 10


def scribbles(rng: Generator, count: int) -> Floats:
    """Short curved strokes, evenly scattered."""
    headings = rng.uniform(0, 7, (count, 1)) + rng.normal(0, 0.3, (count, _STROKE_POINTS)).cumsum(1)
    steps_mm = 0.5 * np.stack((np.cos(headings), np.sin(headings)), axis=2)
    return rng.uniform(5, 195, (count, 1, 2)) + steps_mm.cumsum(axis=1)


def clusters(rng: Generator, count: int) -> Floats:
    strokes = scribbles(rng, count)
    centres_mm = rng.uniform(10, 190, (30, 1, 2))[rng.integers(30, size=count)]
    return strokes - strokes[:, :1] + centres_mm + rng.normal(0, 1.5, (count, 1, 2))


def duplicates(rng: Generator, count: int) -> Floats:
    return scribbles(rng, 100)[rng.integers(100, size=count)]


def collinear(rng: Generator, count: int) -> Floats:
    return scribbles(rng, count) * (1, 0)


def bubbles(rng: Generator, count: int) -> Floats:
    angles = np.arange(61) % 60 * np.pi / 30
    circle = np.column_stack((np.cos(angles), np.sin(angles)))
    return rng.uniform(10, 190, (count, 1, 2)) + rng.uniform(1, 8, (count, 1, 1)) * circle


def hatching(rng: Generator, patches: int) -> Floats:
    """Patches of parallel lines, each line drawn from the same side."""
    rows_mm = np.arange(-12, 12, 0.8)
    strokes = []
    for angle, phase in rng.uniform(0, 7, (patches, 2)):
        ends_mm = np.column_stack(
            (-9 - 2 * np.sin(rows_mm / 3 + phase), 9 + 2 * np.sin(rows_mm / 4))
        )
        lines = (ends_mm + 1j * rows_mm[:, None]) * np.exp(1j * angle)
        strokes.append(np.stack((lines.real, lines.imag), axis=2) + rng.uniform(20, 180, 2))
    return np.concatenate(strokes)


def maze(rng: Generator, side: int) -> Floats:
    """A random diagonal in each square of a grid, so that many ends meet."""
    corners = np.indices((side, side)).reshape(2, -1).T[:, None]
    diagonals = np.array([[(0, 0), (1, 1)], [(0, 1), (1, 0)]])
    return (corners + diagonals[rng.integers(2, size=side * side)]) * 200 / side


def write_svg(strokes: Iterable[Floats], target: Path) -> Path:
    lines = (
        '<polyline points="' + " ".join(f"{x:.3f},{y:.3f}" for x, y in stroke.tolist()) + '"/>\n'
        for stroke in strokes
    )
    target.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm" '
        f'viewBox="0 0 200 200">\n<g fill="none" stroke="black">\n{"".join(lines)}</g></svg>\n'
    )
    return target
