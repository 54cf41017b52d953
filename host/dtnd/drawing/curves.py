"""Lines, cubics and elliptical arcs, gathered one by one and then flattened in bulk."""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_COORDINATE_MM, MAX_CURVES, MAX_POINTS, too_much
from dtnd.geometry import MAX_SIZE_MM

Points = NDArray[np.complex128]  # x + iy

_BATCH_POINTS = 100_000  # bounds the temporary arrays


class Flatness(NamedTuple):
    """How far chords may stray on the wall, and how placement will scale a given ink size."""

    wall_mm: float
    scale_for: Callable[[float, float], float] | None = None

    def at_true_size(self, width_mm: float, height_mm: float) -> float:
        size_mm = max(width_mm, height_mm)
        if size_mm == 0:
            return self.wall_mm
        scale = self.scale_for(width_mm, height_mm) if self.scale_for else 1.0
        # What no wall can hold is refused later, so it need not be cut finely first.
        return self.wall_mm / min(scale if scale > 0 else 1.0, 2 * MAX_SIZE_MM / size_mm)


class Sketch:
    """A chain of nodes. Each is reached from the one before by a line, or else by a curve."""

    def __init__(self) -> None:
        self.xy = array("d")
        self._cubics = array("d")
        self._arcs = array("d")
        self._curve_count = 0

    def __len__(self) -> int:
        return len(self.xy) // 2

    def cubic_to(self, x1: float, y1: float, x2: float, y2: float, x: float, y: float) -> None:
        self._cubics.fromlist([len(self.xy) // 2, x1, y1, x2, y2])
        self._end_curve(x, y)

    def arc_to(
        self, radius: complex, quarter_on: complex, sweep: float, x: float, y: float
    ) -> None:
        """Add the arc `centre + radius cos a + quarter_on sin a`, for a from 0 to `sweep`.

        Unlike radii and a tilt, this form survives any affine transform.
        """
        self._arcs.fromlist(
            [len(self), radius.real, radius.imag, quarter_on.real, quarter_on.imag, sweep]
        )
        self._end_curve(x, y)

    def _end_curve(self, x: float, y: float) -> None:
        self.xy.fromlist([x, y])
        self._curve_count += 1
        if self._curve_count > MAX_CURVES:
            raise too_much(f"{MAX_CURVES:,} curves")

    def ends_in_curve(self) -> bool:
        return len(self) - 1 in (*self._cubics[-5:-4], *self._arcs[-6:-5])

    def curves(self) -> "Curves":
        cubics = np.array(self._cubics).reshape(-1, 5)
        arcs = np.array(self._arcs).reshape(-1, 6)
        return Curves(
            np.array(self.xy).view(np.complex128),
            cubics[:, 0].astype(np.int64),
            cubics[:, 1:].copy().view(np.complex128),
            arcs[:, 0].astype(np.int64),
            arcs[:, 1:5].copy().view(np.complex128),
            arcs[:, 5].copy(),
        )


@dataclass
class Curves:
    """A sketch as arrays."""

    nodes: Points
    cubic_ends: Indices
    cubic_controls: Points  # shape (cubics, 2)
    arc_ends: Indices
    arc_radii: Points  # shape (arcs, 2)
    arc_sweeps: Floats

    def transform(self, matrices: Floats, matrix_of_node: Indices) -> None:
        """Apply to each node, and the curve that leads to it, its own row (a, b, c, d, e, f)."""
        x_axis, y_axis, origin = matrices.view(np.complex128).T

        def linear(vectors: Points, rows: Indices) -> Points:
            return np.asarray(vectors.real * x_axis[rows] + vectors.imag * y_axis[rows])

        cubic_rows = matrix_of_node[self.cubic_ends, None]
        self.nodes = linear(self.nodes, matrix_of_node) + origin[matrix_of_node]
        self.cubic_controls = linear(self.cubic_controls, cubic_rows) + origin[cubic_rows]
        self.arc_radii = linear(self.arc_radii, matrix_of_node[self.arc_ends, None])

    def boxes(self, line_of_node: Callable[[int], int] | None = None) -> tuple[Floats, Floats]:
        """The lowest and highest (x, y) of each node and its curve; a little small, if anything.

        Given a way to name their line, refuses coordinates that are out of range.
        """
        low, high = _as_xy(self.nodes).copy(), _as_xy(self.nodes).copy()
        for ends, evaluate in self._kinds():
            for eighth in range(8 if len(ends) else 0):
                points = _as_xy(evaluate(np.arange(len(ends)), np.full(len(ends), eighth / 8)))
                low[ends] = np.minimum(low[ends], points)
                high[ends] = np.maximum(high[ends], points)
        is_in_range = np.maximum(-low, high) <= MAX_COORDINATE_MM
        if line_of_node and not is_in_range.all():
            raise DtndError(
                f"line {line_of_node(int(is_in_range.argmin()) // 2)}: a coordinate is infinite or "
                f"beyond {MAX_COORDINATE_MM:g} mm. Correct or delete it."
            )
        return low, high

    def flatten(self, flatness_mm: float, wanted: Flags) -> tuple[Floats, Indices]:
        """Cut the curves to the wanted nodes into chords. Returns points, and each node's row."""
        pieces = np.ones(len(self.nodes))
        start, end = self.nodes[self.cubic_ends - 1], self.nodes[self.cubic_ends]
        first, second = self.cubic_controls.T
        # A chord over a step h strays by at most h² / 8 times the largest second derivative.
        second_derivative = 6 * np.maximum(
            abs(start - 2 * first + second), abs(first - 2 * second + end)
        )
        pieces[self.cubic_ends] = np.sqrt(second_derivative / (8 * flatness_mm))
        radius, quarter_on = self.arc_radii.T
        major_mm = (abs(radius + 1j * quarter_on) + abs(radius - 1j * quarter_on)) / 2
        per_radian = np.maximum(np.sqrt(major_mm / (8 * flatness_mm)), 4 / math.pi)
        pieces[self.arc_ends] = abs(self.arc_sweeps) * per_radian
        pieces = np.where(wanted, np.maximum(np.ceil(pieces), 1), 1)
        if not pieces.sum() <= MAX_POINTS:
            raise too_much(f"{MAX_POINTS:,} points, once its curves are cut into lines")
        counts = pieces.astype(np.int64)
        rows = np.cumsum(counts) - 1
        points = np.repeat(self.nodes, counts)
        for ends, evaluate in self._kinds():
            for curve, steps_back in pairs_in_batches(counts[ends] - 1):
                node = ends[curve]
                points[rows[node] - steps_back] = evaluate(curve, 1 - steps_back / counts[node])
        return _as_xy(points), rows

    def directions(self) -> tuple[list[complex], list[complex]]:
        """The way in which the line or curve to each node sets out, and in which it arrives."""
        leaving = np.diff(self.nodes, prepend=self.nodes[:1])
        arriving = leaving.copy()
        for ends, evaluate in self._kinds():
            every, step = np.arange(len(ends)), np.full(len(ends), 1e-4)
            leaving[ends] = evaluate(every, step) - self.nodes[ends - 1]
            arriving[ends] = self.nodes[ends] - evaluate(every, 1 - step)
        return leaving.tolist(), arriving.tolist()

    def _kinds(self) -> list[tuple[Indices, Callable[[Indices, Floats], Points]]]:
        return [(self.cubic_ends, self._on_cubics), (self.arc_ends, self._on_arcs)]

    def _on_cubics(self, which: Indices, t: Floats) -> Points:
        ends, s = self.cubic_ends[which], 1 - t
        start = self.nodes[ends - 1]
        first, second = self.cubic_controls[which].T - start
        # Measured from the start, so that a curve of no length gives exactly one point.
        offset = 3 * s * t * (s * first + t * second) + t * t * t * (self.nodes[ends] - start)
        return np.asarray(start + offset)

    def _on_arcs(self, which: Indices, t: Floats) -> Points:
        ends, sweep = self.arc_ends[which], self.arc_sweeps[which]
        radius, quarter_on = self.arc_radii[which].T
        start = self.nodes[ends - 1]

        def offset(angle: Floats) -> Points:
            return np.asarray(quarter_on * np.sin(angle) - 2 * radius * np.sin(angle / 2) ** 2)

        # Rounded G-code ends a little off its circle; spread that along the arc.
        gap = self.nodes[ends] - start - offset(sweep)
        return np.asarray(start + offset(t * sweep) + t * gap)


def pairs_in_batches(counts: Indices) -> Iterator[tuple[Indices, Indices]]:
    """In batches, the pairs (i, k) for k from 1 to `counts[i]`."""
    totals = np.cumsum(counts)
    total = int(counts.sum())
    for first in range(0, total, _BATCH_POINTS):
        serial = np.arange(first, min(first + _BATCH_POINTS, total))
        owner = np.searchsorted(totals, serial, side="right")
        yield owner, totals[owner] - serial


def _as_xy(points: Points) -> Floats:
    return points.view(np.float64).reshape(-1, 2)
