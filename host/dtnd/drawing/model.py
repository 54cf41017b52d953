"""What every reader returns. Millimetres, with y up."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.drawing.painting import Painting
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_COORDINATE_MM


class LeftOut(str):
    """A note that tells of something that will not be drawn. Other notes tell of assumptions."""


@dataclass(frozen=True)
class Layer:
    """Strokes for one pen. Stroke i is `points_mm[bounds[i]:bounds[i + 1]]`; one point is a dot."""

    points_mm: NDArray[np.float64]  # shape (points, 2)
    bounds: NDArray[np.int64]  # shape (strokes + 1,)
    name: str = ""
    colour: str = "#000000"
    is_shading: bool = False  # it stands for a filled area

    def strokes(self) -> list[NDArray[np.float64]]:
        """Each stroke's points, as views."""
        return np.split(self.points_mm, self.bounds[1:-1])

    def select(self, strokes: NDArray[np.int64], name: str, colour: str) -> Self:
        """A new layer of the strokes with these numbers."""
        firsts = self.bounds[strokes]
        counts = self.bounds[strokes + 1] - firsts
        bounds = np.concatenate(([0], np.cumsum(counts)))
        points = np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], counts)
        return type(self)(self.points_mm[points], bounds, name, colour)


def layer_of(points_mm: NDArray[np.float64], starts_stroke: NDArray[np.bool_]) -> Layer:
    """Strokes without repeated points, so that a stroke of no length becomes a dot."""
    keep = starts_stroke.copy()
    keep[1:] |= (points_mm[1:, 0] != points_mm[:-1, 0]) | (points_mm[1:, 1] != points_mm[:-1, 1])
    return Layer(points_mm[keep], np.flatnonzero(np.append(starts_stroke[keep], True)))


@dataclass(frozen=True)
class Drawing:
    """Layers in drawing order, and what the owner should know about how the file was read."""

    layers: tuple[Layer, ...]
    name: str = "drawing"
    notes: tuple[str, ...] = ()
    is_program: bool = False  # the layers are steps, as in G-code: their order and stops are kept
    painting: Painting | None = None  # if there is one, the layers are only its paths as lines
    paths: tuple[Layer, ...] = field(default=(), repr=False)  # those layers, as they were read

    def __post_init__(self) -> None:
        if self.layers is not self.paths:  # a caller who replaces the layers means those
            object.__setattr__(self, "painting", None)

    @classmethod
    def from_strokes(cls, strokes: Iterable[ArrayLike], name: str = "drawing") -> Self:
        """A one-pen drawing from arrays of shape (points, 2), in millimetres with y up."""
        arrays = [_points(stroke, f"{name}, stroke {i}") for i, stroke in enumerate(strokes)]
        if not arrays:
            raise DtndError(f"{name} has no strokes. Give at least one array of points.")
        starts_stroke = np.concatenate([np.arange(len(array)) == 0 for array in arrays])
        return cls((layer_of(np.concatenate(arrays), starts_stroke),), name)


@dataclass(frozen=True)
class TimedPath:
    """Samples that keep their own coordinates and timing."""

    times_s: NDArray[np.float64]  # strictly increasing
    points_mm: NDArray[np.float64]
    pen_down: NDArray[np.bool_]  # from each sample to the next
    name: str = "drawing"
    notes: tuple[str, ...] = ()

    @classmethod
    def from_arrays(
        cls,
        times_s: ArrayLike,
        points_mm: ArrayLike,
        pen_down: ArrayLike = True,
        name: str = "drawing",
    ) -> Self:
        """Check samples: n times, points of shape (n, 2), and one pen state or n of them."""
        points = _points(points_mm, name)
        times, pen = _numbers(times_s, f"{name}, times"), _numbers(pen_down, f"{name}, pen")
        if len(points) < 2 or times.shape != (len(points),) or pen.shape not in ((), times.shape):
            raise DtndError(
                f"{name} has {times.size} times and {pen.size} pen states for {len(points)} "
                "points. Give two points or more, and one time for each."
            )
        if (late := np.flatnonzero(np.diff(times) <= 0)).size:
            raise DtndError(f"{name}: times must rise, but sample {late[0] + 1} is no later.")
        return cls(times, points, np.broadcast_to(pen != 0, times.shape).copy(), name)


def _numbers(values: ArrayLike, place: str) -> NDArray[np.float64]:
    try:
        array = np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise DtndError(f"{place} must be an array of real numbers.") from error
    if not (np.abs(array) <= MAX_COORDINATE_MM).all():
        raise DtndError(
            f"{place} holds a value that is NaN, infinite or beyond {MAX_COORDINATE_MM:g}. "
            "Remove it."
        )
    return array


def _points(values: ArrayLike, place: str) -> NDArray[np.float64]:
    points = _numbers(values, place)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise DtndError(f"{place} has the shape {points.shape}. Give rows of x and y: (n, 2).")
    return points
