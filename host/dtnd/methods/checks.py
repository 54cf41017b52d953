"""The checks of arguments that every method shares."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.errors import DtndError

Array = NDArray[np.float64]
# curve(times, n) gives the nth derivative, one row for each time. SciPy's splines are curves.
Curve = Callable[[Array, int], ArrayLike]


class InfeasibleError(DtndError):
    """No solution keeps every limit."""


def checked(
    name: str, values: ArrayLike | None, *shape: int | None, allow_infinite: bool = False
) -> Array:
    """Return `values` as floats of the given shape, in which None stands for any size."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DtndError(f"{name} must be a rectangular array of numbers.") from error
    if array.shape != shape and (
        array.ndim != len(shape)
        or any(size not in (None, found) for size, found in zip(shape, array.shape, strict=True))
    ):
        wanted = str(shape).replace("None", "n")
        raise DtndError(f"{name} has the shape {array.shape}, but must have the shape {wanted}.")
    # Any NaN or infinity spoils the sum of squares, which is far quicker than a test of each.
    if not math.isfinite(np.vdot(array, array)):
        is_bad = np.isnan(array) if allow_infinite else ~np.isfinite(array)
        if is_bad.any():
            place = np.argwhere(is_bad)[0].tolist()
            raise DtndError(f"{name}{place or ''} is {array[tuple(place)]}. Give a finite number.")
    return array


def checked_each(
    name: str, values: ArrayLike | None, count: int, allow_infinite: bool = False
) -> Array:
    """Return `count` floats, from as many or from one that stands for all."""
    if isinstance(values, int | float | np.number):
        values = np.full(count, values)
    return checked(name, values, count, allow_infinite=allow_infinite)


def require_positive(**values: float | Array) -> None:
    for name, value in values.items():
        if not np.all(np.isfinite(value) & (np.asarray(value) > 0)):
            raise DtndError(f"{name} must be finite and above zero, but is {value}.")


def require_not_negative(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value < math.inf:
            raise DtndError(f"{name} must be finite and zero or more, but is {value}.")


def require_ordered(name: str, lower: float | Array, upper: float | Array) -> None:
    if not np.all(lower <= upper):
        raise InfeasibleError(
            f"Nothing lies within {name}: the lower limit {lower} must not pass the upper, {upper}."
        )


def tick_times(duration_s: float, tick_s: float) -> Array:
    """The times 0, tick, 2 ticks and so on, up to the duration."""
    require_positive(duration_s=duration_s, tick_s=tick_s)
    if not 1 <= duration_s / tick_s <= 1e8:
        raise DtndError(
            f"{duration_s:g} s in ticks of {tick_s:g} s is not between 1 and 100 million ticks. "
            "Change one of them."
        )
    return np.arange(round(duration_s / tick_s) + 1, dtype=np.float64) * tick_s


@contextmanager
def at_time(time_s: Callable[[], float]) -> Iterator[None]:
    """Say at what time of a run an error came."""
    try:
        yield
    except DtndError as error:
        raise type(error)(f"At t = {time_s():g} s: {error}") from error


def sampled(path: Curve, times_s: Array, derivative: int, dimensions: int) -> Array:
    """A user's curve, or one of its derivatives, checked."""
    name = "path" + "'" * derivative
    return np.ascontiguousarray(checked(name, path(times_s, derivative), len(times_s), dimensions))
