"""Colours, gradients and bitmaps, and the matrices that place them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.painting import BLACK, WHITE, Matrix, Paint
from dtnd.drawing.strokes import Floats

IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
LUMA = np.array([0.299, 0.587, 0.114])
_HUES = np.eye(3) - LUMA
# Of the squared error in RGB. Hue counts half, since lightness must be right even where it is not.
LOOK_WEIGHTS = np.outer(LUMA, LUMA) + 0.5 * _HUES.T @ _HUES / 3
FAINT = 0.03  # a smaller difference in red, green and blue is not seen
SOLID = 0.95  # paint that is this opaque hides what is under it


def rgb_of(colour: str) -> Floats:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255


def colour_of(rgb: Floats) -> str:
    return "#" + np.rint(np.clip(rgb, 0, 1) * 255).astype(np.uint8).tobytes().hex()


def is_dark(rgb: Floats) -> bool:
    return bool(LUMA @ rgb < 0.5)


def pen_for(paper: str) -> str:
    return WHITE if is_dark(rgb_of(paper)) else BLACK


def multiply(outer: Matrix, inner: Matrix) -> Matrix:
    a, b, c, d, e, f = outer
    g, h, i, j, k, m = inner
    return (
        a * g + c * h,
        b * g + d * h,
        a * i + c * j,
        b * i + d * j,
        a * k + c * m + e,
        b * k + d * m + f,
    )


def inverse(matrix: Matrix) -> Matrix:
    """All zeros for a matrix that has none."""
    a, b, c, d, e, f = matrix
    determinant = a * d - b * c or np.inf
    a, b, c, d = d / determinant, -b / determinant, -c / determinant, a / determinant
    return a, b, c, d, -a * e - c * f, -b * e - d * f


def moved(points: Floats, matrix: Matrix) -> Floats:
    rows = np.array(matrix, dtype=float).reshape(3, 2)
    return np.asarray(points @ rows[:2] + rows[2])


@dataclass(frozen=True, eq=False)
class Gradient:
    """Runs along x from 0 to 1 or, with a focus, from that circle to the unit circle."""

    to_gradient: Matrix  # from the shape's units
    offsets: Floats  # rising, from 0 to 1
    stops: Floats  # rows of RGBA
    spread: str = "pad"  # or "reflect" or "repeat"
    focus: tuple[float, float, float] | None = None  # x, y and radius

    @property
    def is_opaque(self) -> bool:
        x, y, radius = self.focus or (0, 0, 0)
        return bool(self.stops[:, 3].min() >= SOLID and np.hypot(x, y) <= 1 - radius)

    def paint(self, opacity: float = 1.0) -> Paint:
        return Paint(_mean_colour(self._along(np.linspace(0, 1, 33))), opacity, self)

    def rgba_at(self, points: Floats) -> Floats:
        points = moved(points, self.to_gradient)
        share, is_reached = points[:, 0], np.ones(len(points), dtype=bool)
        if self.focus:  # the larger root of |point - centre(share)| = radius(share)
            centre, radius = np.array(self.focus[:2]), self.focus[2]
            points = points - centre
            a = (1 - radius) ** 2 - centre @ centre or 1e-9
            b = radius * (1 - radius) - points @ centre
            square = b * b + a * ((points**2).sum(axis=1) - radius**2)
            share = np.sqrt(np.maximum(square, 0)) / abs(a) - b / a
            is_reached = (a > 0) | ((square >= 0) & (radius + share * (1 - radius) >= 0))
        if self.spread == "repeat":
            share = share % 1
        elif self.spread == "reflect":
            share = 1 - abs(share % 2 - 1)
        rgba = self._along(share)
        rgba[~is_reached, 3] = 0  # a focus outside the circle paints only a cone
        return rgba

    def _along(self, share: Floats) -> Floats:
        return np.column_stack([np.interp(share, self.offsets, part) for part in self.stops.T])


@dataclass(frozen=True, eq=False)
class Bitmap:
    """Pixels that fill the unit square, with their first row at y = 0."""

    to_square: Matrix  # from the shape's units
    pixels: NDArray[np.uint8]  # shape (rows, columns, 4): RGBA

    @cached_property
    def is_opaque(self) -> bool:
        return bool(self.pixels[..., 3].min() >= 255 * SOLID)

    def paint(self, opacity: float = 1.0) -> Paint:
        step = max(1, min(self.pixels.shape[:2]) // 64)
        return Paint(_mean_colour(self.pixels[::step, ::step].reshape(-1, 4) / 255), opacity, self)

    def rgba_at(self, points: Floats) -> Floats:
        size = np.array(self.pixels.shape[1::-1])
        column, row = np.clip(moved(points, self.to_square) * size, 0, size - 1).astype(int).T
        return np.asarray(self.pixels[row, column] / 255)


def _mean_colour(rgba: Floats) -> str:
    return colour_of(np.average(rgba[:, :3], axis=0, weights=rgba[:, 3] + 1e-9))
