"""A first set of lines, whose spacing follows the tone.

Down each column a phase advances by one turn for each cell of ink, and a line lies at every whole
turn. Neighbouring columns pull each other's phase together, which keeps the lines near level.
Where they differ too much the phase slips by a turn, and there a line ends.
"""

import numpy as np

from dtnd.shading.raster import Floats, Ints, Raster, gaussian
from dtnd.shading.strokes import Strokes

_STEPS_A_CELL = 2
_COUPLING = 1.5  # cells over which the phase is averaged at each step
_RECOVERY = 0.3  # how strongly a wave resists fading, which is how its phase slips
_MAX_SLOPE = 0.7


def seed_tracks(tone: Raster, effort: float) -> Strokes:
    columns, rows = tone.shape
    taps = gaussian(_COUPLING * 2 ** -min(max(effort / 2, -1.0), 1.0))
    padded = np.pad(np.arange(columns), len(taps) // 2, "symmetric")
    # A whole turn is at -1, so that the first line comes after half a turn.
    wave, phase = np.ones(columns, np.complex64), np.zeros(columns, np.float32)
    found = []
    for row, tones in enumerate(np.ascontiguousarray(tone.T)):
        advance = tones * np.float32(2 * np.pi / _STEPS_A_CELL)
        turn = np.cos(advance) + 1j * np.sin(advance)
        for step in range(_STEPS_A_CELL):
            wave = np.convolve((wave * turn)[padded], taps, "valid")
            wave *= 1 + _RECOVERY * tones * (1 / (np.abs(wave) + 1e-6) - 1)
            before, phase = phase, np.angle(wave)
            moved = (phase - before - advance + np.pi) % (2 * np.pi) - np.pi + advance
            column = np.flatnonzero((before + moved - phase > np.pi) & (tones > 0.02))
            share = (np.pi - before[column]) / moved[column]
            found.append(np.column_stack((column + 0.5, row + (step + share) / _STEPS_A_CELL)))
    return _linked(np.concatenate(found), rows)


def _linked(points: Floats, rows: int) -> Strokes:
    """Points of neighbouring columns are on one line if each is the other's nearest."""
    if not len(points):
        return Strokes.of([])
    stride = rows + 10
    points = points[np.argsort(points[:, 0], kind="stable")]
    keys = np.concatenate(([-np.inf], points[:, 0] * stride + points[:, 1], [np.inf]))
    inner = keys[1:-1]

    def nearest(wanted: Floats) -> Ints:
        after = np.searchsorted(keys, wanted)
        return after - 1 - (wanted - keys[after - 1] < keys[after] - wanted)

    ahead, behind, own = nearest(inner + stride), nearest(inner - stride), np.arange(len(inner))
    linked = (behind[ahead] == own) & (np.abs(inner[ahead] - inner - stride) < _MAX_SLOPE)
    last = np.where(linked, ahead, own)
    while not np.array_equal(further := last[last], last):
        last = further
    order = np.argsort(last, kind="stable")
    return Strokes(points[order], np.flatnonzero(np.diff(last[order], prepend=-1, append=-1)))
