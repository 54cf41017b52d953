"""The style `sketch`: the pen scribbles to and fro along the forms, wherever ink is lacking."""

import math
from typing import NamedTuple

import numpy as np

from dtnd.native.loader import kernel
from dtnd.shading.edges import direction_at
from dtnd.shading.ink import SAMPLES, Ink, bit_count, cover_of, draw, inked
from dtnd.shading.lines.style import engraved, stippled_tone
from dtnd.shading.pace import Pace, move_s
from dtnd.shading.picture import Picture, Steps, fineness
from dtnd.shading.raster import Floats, Ints, Raster, blurred, gaussian, mirrored, value_at
from dtnd.shading.strokes import Strokes

_SIGMA = 1.8  # cells over which ink makes up for its lack
_STEP = 2.0
_MAX_STEPS = 22  # of one sweep of the hand
_TRIES = 32
_SPREAD = 0.4  # radians either side of the form's direction
_SLANT = math.radians(-22)  # where there is no form to follow
_START_LACKS = (0.6, 0.4, 0.25, 0.16, 0.11)  # darkest first, so that scribbles run on outwards
_LEAST_LACK = 0.09  # what a step must find, to be worth its time
_LEFT_FOR_DOTS = 0.12
_HALO = 0.08
_COLUMNS_A_CALL = 64


class _Page(NamedTuple):
    ink: Ink
    lack: Raster  # blurred
    cosine: Raster  # of twice the direction of the forms
    sine: Raster
    taps: Raster
    pace: Pace
    thrift: float  # scales what a turn and a lift cost; less makes shorter sweeps
    sweeps: Floats  # the one being tried, and the best
    counters: Ints  # of strokes, and the random state


def shade_sketch(picture: Picture, effort: float, steps: Steps) -> Strokes:
    """Given time, the scribble is finer and lighter, and stipple makes up the tone."""
    tone, fine = picture.tone_for(effort, _HALO), fineness(effort)
    if not fine:
        return _scribbled(tone, picture, effort, steps)
    lighter = np.asarray(tone - _LEFT_FOR_DOTS * fine * np.minimum(3 * tone, 1), np.float32)
    drawn = _scribbled(lighter, picture, effort, steps.part(0, 2))
    dots = engraved(stippled_tone(tone, drawn, effort), drawn, picture, effort, steps.part(1, 2))
    return Strokes.together([drawn, dots])


def _scribbled(tone: Raster, picture: Picture, effort: float, steps: Steps) -> Strokes:
    edges = picture.edges.worth(effort)
    # A scribble strays over edges and leaves specks bare, so it aims at a crisper, darker picture.
    tone = np.clip(1.05 * tone + 0.6 * (tone - blurred(tone, 4)), 0, 1.02)
    ink, thrift = inked(tone.shape, edges), 3 ** -max(effort, -1.0)
    page = _Page(
        ink,
        blurred(tone - cover_of(ink), _SIGMA),
        *_forms(picture.tone),
        gaussian(_SIGMA, 4),
        picture.pace,
        thrift,
        np.empty((2, _MAX_STEPS, 2)),
        np.array([0, 1]),
    )
    scribbles = Strokes(np.empty((tone.size + 100, 2)), np.zeros(tone.size + 100, np.int64))
    bands = range(0, len(tone), _COLUMNS_A_CALL)
    for number, lack in enumerate(_START_LACKS):
        for first in bands:
            steps.part(number, len(_START_LACKS)).done(first / len(tone))
            _scribble_from(page, first, lack, scribbles)
    bounds = scribbles.bounds[: page.counters[0] + 1]
    return Strokes.together([edges, Strokes(scribbles.points[: bounds[-1]], bounds)])


def _forms(tone: Raster) -> tuple[Raster, Raster]:
    """The direction along which the tone changes least, as a doubled angle."""
    across_u, across_v = np.gradient(blurred(tone, 1.5))
    size = np.sqrt(across_u**2 + across_v**2) + 0.01
    parts = (across_v**2 - across_u**2) / size, -2 * across_u * across_v / size
    cosine, sine = (blurred(part, 3) + 3 * blurred(part, 12) for part in parts)
    return cosine + 0.004 * math.cos(2 * _SLANT), sine + 0.004 * math.sin(2 * _SLANT)


@kernel
def _scribble_from(page: _Page, first: int, start_lack: float, result: Strokes) -> None:
    """Start a scribble wherever these columns lack this much."""
    columns, rows = page.lack.shape
    for column in range(first, min(first + _COLUMNS_A_CALL, columns), 2):
        for row in range(0, rows, 2):
            start = stop = result.bounds[page.counters[0]]
            if page.lack[column, row] < start_lack or start + _MAX_STEPS >= len(result.points):
                continue
            u, v = column + 0.5, row + 0.5
            while stop + _MAX_STEPS + 1 < len(result.points):
                size = _best_sweep(page, u, v, page.thrift * (0.25 if stop > start else 0.8))
                if size == 0:
                    break
                if stop == start:
                    result.points[stop, 0], result.points[stop, 1] = u, v
                    stop += 1
                for step in range(size):
                    next_u, next_v = page.sweeps[1, step, 0], page.sweeps[1, step, 1]
                    _mark(page, u, v, next_u, next_v)
                    u, v = next_u, next_v
                    result.points[stop, 0], result.points[stop, 1] = u, v
                    stop += 1
            if stop > start:
                page.counters[0] += 1
                result.bounds[page.counters[0]] = stop


def _best_sweep(page: _Page, from_u: float, from_v: float, least_gain: float) -> int:
    """Try some sweeps at angles to the form, and keep the one with most gain for its time."""
    columns, rows = page.lack.shape
    best_rate, best_size = 0.0, 0
    for attempt in range(_TRIES):
        turn, curl = _SPREAD * _random(page), 0.03 * _random(page)
        u, v, gain, seconds, size = from_u, from_v, 0.0, 4 * page.thrift * page.pace.stop_s, 0
        along_u, along_v = direction_at(page.cosine, page.sine, u, v, 1.0, 0.0)
        if attempt % 2:
            along_u, along_v = -along_u, -along_v
        for step in range(_MAX_STEPS):
            scale = _STEP / math.sqrt(1 + turn * turn)
            step_u, step_v = scale * (along_u - turn * along_v), scale * (along_v + turn * along_u)
            u, v, turn = u + step_u, v + step_v, turn + curl
            if not (0.5 <= u <= columns - 0.5 and 0.5 <= v <= rows - 0.5) or gain < -0.5:
                break
            page.sweeps[0, step, 0], page.sweeps[0, step, 1] = u, v
            bare = 1 - bit_count(int(page.ink[int(u), int(v)])) / SAMPLES
            gain += _STEP * (bare * (value_at(page.lack, u, v) - _LEAST_LACK) - 0.01)
            seconds += move_s(page.pace, step_u, step_v)
            if gain > least_gain and gain > best_rate * seconds:
                best_rate, size = gain / seconds, step + 1
            next_u, next_v = direction_at(page.cosine, page.sine, u, v, along_u, along_v)
            if next_u * along_u + next_v * along_v < 0.85:
                break
            along_u, along_v = next_u, next_v
        for step in range(size):
            for axis in range(2):
                page.sweeps[1, step, axis] = page.sweeps[0, step, axis]
        best_size = size if size else best_size
    return best_size


def _mark(page: _Page, u0: float, v0: float, u1: float, v1: float) -> None:
    fresh = draw(page.ink, u0, v0, u1, v1) / SAMPLES
    columns, rows = page.lack.shape
    reach = len(page.taps) // 2
    first_u, first_v = int((u0 + u1) / 2) - reach, int((v0 + v1) / 2) - reach
    for i in range(len(page.taps)):
        for j in range(len(page.taps)):
            cell = mirrored(first_u + i, columns), mirrored(first_v + j, rows)
            page.lack[cell] -= fresh * page.taps[i] * page.taps[j]


def _random(page: _Page) -> float:
    """From -1 to 1, and the same on every run."""
    page.counters[1] = page.counters[1] * 48271 % 0x7FFFFFFF
    return float(page.counters[1] / 0x40000000 - 1)
