"""Pictures on the shader's grid, whose cells are one pen wide.

Arrays are indexed [u, v], where u runs along the hatching. Cell [i, j] has its middle at
(i + 0.5, j + 0.5).
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.native.loader import kernel

Raster = NDArray[np.float32]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def blurred(raster: ArrayLike, sigma: float) -> Raster:
    """A Gaussian blur, mirrored at the sides. SciPy's takes four times as long, and must load."""
    source = np.ascontiguousarray(raster, np.float32)
    taps, result = gaussian(sigma), np.zeros_like(source)
    _convolve(source, taps, np.empty(source.shape[1] + len(taps) - 1, np.float32), result)
    return result


def gaussian(sigma: float, reach: int | None = None) -> Raster:
    reach = reach or math.ceil(3 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


def mirrored(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= 2 * size
    return min(index, 2 * size - 1 - index)


@kernel
def _convolve(source: Raster, taps: Raster, line: Raster, result: Raster) -> None:
    columns, rows = source.shape
    reach = len(taps) // 2
    middle = line[reach : reach + rows]
    for u in range(columns):
        for v in range(rows):
            middle[v] = taps[reach] * source[u, v]
        for tap in range(reach):
            one = source[mirrored(u - reach + tap, columns)]
            _add_pair(middle, taps[tap], one, source[mirrored(u + reach - tap, columns)])
        for v in range(reach):
            line[v] = middle[mirrored(v - reach, rows)]
            line[reach + rows + v] = middle[mirrored(rows + v, rows)]
        for v in range(rows):
            result[u, v] = taps[reach] * middle[v]
        for tap in range(reach):
            _add_pair(result[u], taps[tap], line[tap:], line[2 * reach - tap :])


def _add_pair(total: Raster, weight: float, one: Raster, other: Raster) -> None:
    for v in range(len(total)):
        total[v] += weight * (one[v] + other[v])


def opened(raster: Raster, radius: int) -> Raster:
    """Without the peaks and ridges that a square of this radius does not fit under."""
    for extreme in (np.minimum, np.maximum):
        for _ in range(2):
            raster, covered = np.pad(raster, ((radius, radius), (0, 0)), "edge"), 1
            while shift := min(covered, 2 * radius + 1 - covered):
                raster, covered = extreme(raster[shift:], raster[:-shift]), covered + shift
            raster = raster.T
    return raster


def has_flat_colours(raster: Raster) -> bool:
    """Whether it is mostly areas of exactly one colour, with no grain and no shadows."""
    stride = max(min(raster.shape) // 30, 1)
    samples = raster[::stride, ::stride]
    steps = np.abs(np.diff(samples, axis=0))[:, 1:] + np.abs(np.diff(samples, axis=1))[1:]
    return bool(np.mean(steps < 0.002) > 0.6)


def value_at(raster: Raster, u: float, v: float) -> float:
    """Bilinear, for kernels. Places outside take the nearest cell's value."""
    columns, rows = raster.shape
    u, v = min(max(u - 0.5, 0.0), columns - 1.001), min(max(v - 0.5, 0.0), rows - 1.001)
    i, j = int(u), int(v)
    near = raster[i, j] + (v - j) * (raster[i, j + 1] - raster[i, j])
    far = raster[i + 1, j] + (v - j) * (raster[i + 1, j + 1] - raster[i + 1, j])
    return float(near + (u - i) * (far - near))


def values_at(raster: Raster, points: Floats) -> Floats:
    values = np.empty(len(points))
    _sample(np.ascontiguousarray(raster, np.float32), np.ascontiguousarray(points), values)
    return values


@kernel
def _sample(raster: Raster, points: Floats, values: Floats) -> None:
    for i in range(len(points)):
        values[i] = value_at(raster, points[i, 0], points[i, 1])
