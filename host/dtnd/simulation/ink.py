"""Collects the ink that a machine as it was really built would leave."""

import numpy as np
from numpy.typing import NDArray

from dtnd.calibration.machine import VirtualMachine
from dtnd.settings import Settings
from dtnd.simulation.simulate import Trace

_SPACING_MM = 0.1  # thinner than a pen's line


class InkCollector:
    """Give it each piece of a trace, then read `strokes`."""

    def __init__(self, true_settings: Settings) -> None:
        self._machine = VirtualMachine(true_settings)
        self._pieces: list[NDArray[np.float64]] = []  # rows of x, y, pen

    def __call__(self, piece: Trace) -> None:
        x_mm, y_mm = self._machine.ink(piece.left_steps, piece.right_steps)
        rows = np.column_stack((x_mm, y_mm, piece.pen.astype(np.float64)))
        # Keep a row where the pen enters another cell, and both rows around a pen change.
        cells = np.floor(rows[:, :2] / _SPACING_MM)
        changes = np.diff(piece.pen, prepend=~piece.pen[0], append=~piece.pen[-1])
        moved = np.diff(cells, axis=0, prepend=cells[:1]).any(axis=1) & piece.pen
        self._pieces.append(rows[moved | changes[:-1] | changes[1:]])

    @property
    def strokes(self) -> list[NDArray[np.float64]]:
        rows = np.concatenate(self._pieces)
        bounds = np.flatnonzero(np.diff(rows[:, 2], prepend=0, append=0)).reshape(-1, 2)
        return [rows[start:end, :2] for start, end in bounds]
