"""How long the kit's stock firmware, Walldraw, takes to draw. A model: the firmware was not run.

Its two motors share about 447 steps a second, so the cables' movements add up to 24 mm/s. It
loses nothing to acceleration, draws strokes as they come, and waits 300 ms at each pen down.
"""

from collections.abc import Sequence

import numpy as np

from dtnd.drawing.strokes import Floats
from dtnd.geometry import Geometry

_SHARED_SPEED_MM_S = 24.0
_PEN_DOWN_S = 0.3
_PIECE_MM = 1.0  # a cable can turn round along a straight line


def stock_duration_s(strokes: Sequence[Floats], geometry: Geometry) -> float:
    """From home through every stroke and back, along straight lines."""
    moved_mm = cable_moves_mm(np.vstack([(0, 0), *strokes, (0, 0)]), geometry).sum()
    return float(moved_mm / _SHARED_SPEED_MM_S + len(strokes) * _PEN_DOWN_S)


def cable_moves_mm(corners_mm: Floats, geometry: Geometry) -> Floats:
    """How far each cable moves in each short piece of a line."""
    along_mm = np.append(0, np.linalg.norm(np.diff(corners_mm, axis=0), axis=1).cumsum())
    stops_mm = np.union1d(along_mm, np.arange(0, along_mm[-1], _PIECE_MM))
    cables_mm = geometry.lengths(*(np.interp(stops_mm, along_mm, axis) for axis in corners_mm.T))
    return np.abs(np.diff(cables_mm))
