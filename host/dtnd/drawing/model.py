"""What every reader returns. Millimetres, with y up."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dtnd.drawing.painting import Painting
from dtnd.drawing.strokes import Flags, Floats, Layer, bounds_of, layer_of
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_COORDINATE_MM


class LeftOut(str):
    """A note that tells of something that will not be drawn. Other notes tell of assumptions."""


def page_notes(page: int, count: int) -> tuple[str, ...]:
    """What to tell the owner about the other pages. Refuses a page that is not there."""
    if not 1 <= page <= count:
        raise DtndError(f"it has {count} page(s), and no page {page}. Choose another.")
    return (LeftOut(f"Only page {page} of {count} is drawn."),) if count > 1 else ()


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
        starts = bounds_of([len(array) for array in arrays])[:-1]
        return cls((layer_of(np.concatenate(arrays), starts),), name)


@dataclass(frozen=True)
class TimedPath:
    """Samples that keep their own coordinates and timing."""

    times_s: Floats  # strictly increasing
    points_mm: Floats
    pen_down: Flags  # from each sample to the next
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


def _numbers(values: ArrayLike, place: str) -> Floats:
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


def _points(values: ArrayLike, place: str) -> Floats:
    points = _numbers(values, place)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise DtndError(f"{place} has the shape {points.shape}. Give rows of x and y: (n, 2).")
    return points
