"""The styles `wave` and `spiral`: one line, which swings wider and faster where it is dark."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from dtnd.shading.ink import TONE_SIGMA, cover_of, inked
from dtnd.shading.picture import Picture, Steps, fineness
from dtnd.shading.raster import Floats, blurred, values_at
from dtnd.shading.strokes import Strokes
from dtnd.shading.wave_guides import Guide

_CORRECTIONS = 6
_POINTS_A_HALF_WAVE = 4
_DEPTHS = np.linspace(0, 1, 17)  # from a straight line to solid ink


def shade_waves(
    guide_in: Callable[[Floats, float], Guide], picture: Picture, effort: float, steps: Steps
) -> Strokes:
    """Draw it, see how it differs from the picture, and correct each place's depth and middle."""
    tone, fine = picture.tone_for(effort), fineness(effort)
    guide = guide_in(picture.frame, _best_pitch(picture, fine) * (1 - min(effort, 0.0) / 4))
    covers, quarter = _covers(guide.pitch, fine), guide.normals * guide.pitch / 4
    wanted = values_at(blurred(tone, 1.0), guide.points)
    shift = np.zeros(len(wanted))
    for correction in range(_CORRECTIONS + 1):
        steps.done(correction / (_CORRECTIONS + 1))
        depth = np.interp(wanted, covers, _DEPTHS)
        middles = guide.points + shift[:, None] * guide.normals
        line = _waved(middles, guide.normals, depth, guide.pitch, fine)
        if correction < _CORRECTIONS:
            error = blurred(cover_of(inked(tone.shape, line)) - tone, TONE_SIGMA * (1 - fine / 3))
            before, after = values_at(error, middles - quarter), values_at(error, middles + quarter)
            wanted = np.clip(wanted - (before + after) / 2, covers[0], covers[-1])
            shift = np.clip(shift + 2 * (before - after), -guide.pitch / 4, guide.pitch / 4)
            shift *= guide.may_shift
    # The planner will cut every crest, which would make the whole picture paler.
    bends = line.points - line.smoothed(1).points
    sizes = np.maximum(np.hypot(*bends.T) / picture.pace.corner_cut, 1)
    return Strokes(line.points + bends / sizes[:, None], line.bounds)


def _best_pitch(picture: Picture, fine: float) -> float:
    """Close rows cannot be light, and distant ones show as stripes and lose detail."""
    tones = np.quantile(picture.tone[::3, ::3], np.linspace(0.005, 0.995, 100))
    sigma, spread = TONE_SIGMA * (1 - fine / 5), 2 - fine  # a row's swing, over its ink

    def squared_error(pitch: float) -> float:
        too_dark = np.maximum(1 / pitch - tones, 0)
        seen = math.exp(-2 * (math.pi * sigma / pitch) ** 2)
        stripes = (
            2 * (tones + too_dark) * np.sinc(np.minimum(spread * (tones + too_dark), 1)) * seen
        )
        return float(np.mean(too_dark**2 + stripes**2 / 2)) + 4e-7 * pitch**4

    return float(min(np.arange(4.5 - 1.7 * fine, 8.01, 0.1), key=squared_error))


def _waved(middles: Floats, normals: Floats, depth: Floats, pitch: float, fine: float) -> Strokes:
    """A sine at first. Near solid its flanks stand upright, and lie side by side.

    A fine one has short, low waves, so that it follows small detail like a line that swells.
    """
    swing = (pitch / 2 + 0.2) * np.interp(depth, (0, 0.4, 0.8, 1), (0, 0.62, 0.85, 1))
    half_wave = np.interp(depth, (0, 0.4, 0.8, 1), (0.6 * pitch, 0.48 * pitch, 1.25, 0.9))
    half_wave = half_wave ** (1 - fine) * 0.9**fine
    spans = np.hypot(*np.diff(middles, axis=0, prepend=middles[:1]).T)
    phases = np.cumsum(np.pi * spans / half_wave)
    phase = np.arange(0.5, phases[-1] / np.pi * _POINTS_A_HALF_WAVE) * np.pi / _POINTS_A_HALF_WAVE
    lean = np.interp(phase, phases, np.clip(2 * depth - 0.8, 0, 1)) * np.sin(2 * phase) / 2
    across = np.interp(phase, phases, swing) * np.sin(phase)
    points = [
        np.interp(phase - lean, phases, middles[:, axis])
        + across * np.interp(phase, phases, normals[:, axis])
        for axis in range(2)
    ]
    return Strokes.of([np.vstack((middles[0], np.column_stack(points), middles[-1]))])


@lru_cache(maxsize=16)
def _covers(pitch: float, fine: float) -> Floats:
    """The share of the paper that rows of each depth ink, measured by drawing some."""
    shape = 64, round(4 * pitch)
    along = np.arange(-4.0, shape[0] + 5)
    guide = np.array([(u, row * pitch) for row in range(-1, 6) for u in along[:: 1 - row % 2 * 2]])
    normals = np.broadcast_to((0.0, 1.0), guide.shape)
    lines = (_waved(guide, normals, np.full(len(guide), depth), pitch, fine) for depth in _DEPTHS)
    covers = [cover_of(inked(shape, line)).mean() for line in lines]
    return np.maximum.accumulate(covers) + 1e-4 * _DEPTHS
