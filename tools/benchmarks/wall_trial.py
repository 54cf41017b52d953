"""An owner with a true machine and a ruler: what the planner's and the tracker's steps draw."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.true_machine import Array, TrueMachine
from dtnd.calibration.errors import Pair
from dtnd.calibration.pattern import Pattern
from dtnd.calibration.sheet import Reading, Sheet
from dtnd.drawing.model import Drawing
from dtnd.geometry import Area
from dtnd.pathfile import PathFile
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd.simulation.simulate import trace

_AS_GIVEN = PlanOptions(as_is=True, keep_order=True)
_OFF_CENTRE_MM = 3.0  # how well the paper is hung


class Steps(NamedTuple):
    """The motors' counts where the pen was meant to pass some points, and which way it moved."""

    wanted: Array
    left: Array
    right: Array
    heading: Array

    @classmethod
    def of(cls, path: PathFile, settings: Settings, points: Array) -> "Steps":
        ticks = trace(path, settings)
        places = ticks.x_mm + 1j * ticks.y_mm
        down = np.flatnonzero(ticks.pen)
        inked = places[down]
        at = down[[abs(inked - point).argmin() for point in points]]
        return cls(
            places[at], ticks.left_steps[at], ticks.right_steps[at], places[at] - places[at - 9]
        )

    def ink(self, true: TrueMachine) -> Array:
        return true.ink(self.left, self.right, self.heading)

    def error_mm(self, true: TrueMachine) -> float:
        """The worst, after a shift alone."""
        errors = self.ink(true) - self.wanted
        return float(abs(errors - errors.mean()).max())


def pattern_steps(pattern: Pattern, settings: Settings) -> Steps:
    return Steps.of(pattern.path, settings, [complex(*at) for at in pattern.sheet.marks.values()])


def sheet_steps(paper: Area, settings: Settings) -> Steps:
    """Nine lines from edge to edge of the paper, judged at nine points each."""
    rows = np.linspace(*paper[::2], 9) + 1j * np.linspace(*paper[1::2], 9)[:, None]
    rows[1::2] = rows[1::2, ::-1]
    line = rows.ravel()
    path = plan(
        Drawing.from_strokes([np.column_stack([line.real, line.imag])]), settings, _AS_GIVEN
    )
    return Steps.of(path, settings, line)


def measured(
    sheet: Sheet, ink: Array, rng: Generator, ruler_mm: float, pairs: Iterable[Pair] | None = None
) -> Sheet:
    """The sheet with its readings, for the marks' true places."""
    centre = complex(*rng.uniform(-_OFF_CENTRE_MM, _OFF_CENTRE_MM, 2))
    marks, half = dict(zip(sheet.marks, ink - centre, strict=True)), complex(*sheet.paper_mm) / 2

    def distance_mm(start: str, end: str) -> float:
        low, high = half + marks[start], half - marks[start]
        edges = {"left": low.real, "bottom": low.imag, "right": high.real, "top": high.imag}
        return float(edges[end] if end in edges else abs(marks[start] - marks[end]))

    pairs = sheet.best_pairs() if pairs is None else pairs
    readings = (Reading(a, b, distance_mm(a, b) + rng.normal(0, ruler_mm)) for a, b in pairs)
    return sheet._replace(readings=tuple(readings))
