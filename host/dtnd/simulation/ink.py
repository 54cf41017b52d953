"""Collects the ink that a machine as it was really built would leave."""

from typing import NamedTuple

import numpy as np

from dtnd.calibration.accuracy import worst_mm
from dtnd.calibration.machine import Floats, VirtualMachine
from dtnd.settings import Settings
from dtnd.simulation.simulate import Trace

_SPACING_MM = 0.1  # thinner than a pen's line


class InkError(NamedTuple):
    """How far ink lies from where it was meant to, at worst."""

    ink_error_mm: float  # once the whole drawing is shifted to fit, but not turned
    ink_error_unshifted_mm: float

    def __str__(self) -> str:
        return (
            f"The ink's worst error is {self.ink_error_mm:.2f} mm after a shift of the whole "
            f"drawing, and {self.ink_error_unshifted_mm:.2f} mm with none."
        )


class InkCollector:
    """Give it each piece of a trace, then read `strokes` and `error`."""

    def __init__(self, true_settings: Settings, compensated: Settings | None = None) -> None:
        """`compensated` are the path's settings, if its samples make up for their backlash."""
        self._machine, self._compensated = VirtualMachine(true_settings), compensated
        self._meant = VirtualMachine(compensated or true_settings)
        self._pieces: list[Floats] = []  # rows of the ink's x and y, the pen, and the error

    def __call__(self, piece: Trace) -> None:
        x_mm, y_mm = self._machine.ink(piece.left_steps, piece.right_steps)
        meant_mm = piece.x_mm, piece.y_mm
        if self._compensated:
            meant_mm = self._meant.ink(*self._compensated.steps_at(*meant_mm))
        rows: Floats = np.column_stack(
            (x_mm, y_mm, piece.pen, x_mm - meant_mm[0], y_mm - meant_mm[1])
        )
        # Keep a row where the pen enters another cell, and both rows around a pen change.
        cells = np.floor(rows[:, :2] / _SPACING_MM)
        changes = np.diff(piece.pen, prepend=~piece.pen[0], append=~piece.pen[-1])
        moved = np.diff(cells, axis=0, prepend=cells[:1]).any(axis=1) & piece.pen
        self._pieces.append(rows[moved | changes[:-1] | changes[1:]])

    @property
    def strokes(self) -> list[Floats]:
        rows = np.concatenate(self._pieces)
        bounds = np.flatnonzero(np.diff(rows[:, 2], prepend=0, append=0)).reshape(-1, 2)
        return [rows[start:end, :2] for start, end in bounds]

    @property
    def error(self) -> InkError:
        errors_mm = np.concatenate([rows[rows[:, 2] > 0, 3:] for rows in self._pieces])
        if not len(errors_mm):
            return InkError(0.0, 0.0)
        worst = float(worst_mm(errors_mm)), float(np.hypot(*errors_mm.T).max())
        return InkError(*(round(error_mm, 4) for error_mm in worst))
