"""Put a drawing on the wall, or say where or at what size it would fit."""

import math

import numpy as np

from dtnd.errors import DtndError
from dtnd.files.units import PAPERS_MM
from dtnd.geometry import Area
from dtnd.planning.errors import OutsideAreaError
from dtnd.planning.options import PlanOptions
from dtnd.planning.strokes import Floats

_ROUNDING_MM = 1e-9


def extent_of(points_mm: Floats) -> Area:
    x_mm, y_mm = points_mm.T
    return Area(float(x_mm.min()), float(y_mm.min()), float(x_mm.max()), float(y_mm.max()))


def largest_scale(options: PlanOptions, width_mm: float, height_mm: float) -> float:
    """The most that `place` can enlarge a drawing of this size, whatever its shape."""
    if options.fit and options.rotate % 90:
        return math.hypot(*options.fit) / (max(width_mm, height_mm) or 1.0)
    if options.rotate % 180:
        width_mm, height_mm = height_mm, width_mm
    return _scale(options, width_mm, height_mm)


def paper_of(options: PlanOptions) -> Area | None:
    """Where the sheet that `--fit` names must hang."""
    return Area.around(options.at or (0, 0), options.fit) if options.fit else None


def place(points_mm: Floats, name: str, options: PlanOptions, safe: Area) -> Floats:
    """Turn, scale and move the points. None may leave the safe area."""
    if not np.isfinite(points_mm).all():
        raise DtndError(f"{name} has coordinates that are not finite numbers. Remove those points.")
    if options.rotate % 360:
        angle = math.radians(options.rotate % 360)
        # Rounded, so that a quarter turn is exact.
        cosine, sine = round(math.cos(angle), 15), round(math.sin(angle), 15)
        points_mm = points_mm @ np.array([[cosine, sine], [-sine, cosine]])
    if not options.as_is:
        box = extent_of(points_mm)
        points_mm = (points_mm - box.centre_mm) * _scale(options, box.width_mm, box.height_mm)
    points_mm = points_mm + (options.at or (0.0, 0.0))
    box = extent_of(points_mm)
    if not _holds(safe, box):
        raise _refusal(name, box, options, safe)
    return points_mm


def _scale(options: PlanOptions, width_mm: float, height_mm: float) -> float:
    sides = zip(options.fit or (), (width_mm, height_mm), strict=False)
    return min(((room - 2 * options.margin) / size for room, size in sides if size), default=1.0)


def _holds(safe: Area, box: Area) -> bool:
    low, high = np.add(box[:2], _ROUNDING_MM), np.subtract(box[2:], _ROUNDING_MM)
    return safe.holds(Area(*low, *high))


def _refusal(name: str, box: Area, options: PlanOptions, safe: Area) -> OutsideAreaError:
    at = None
    if box.width_mm <= safe.width_mm and box.height_mm <= safe.height_mm:
        x_mm, y_mm = options.at or (0.0, 0.0)
        x_mm += _nudge(safe.left_mm - box.left_mm, safe.right_mm - box.right_mm)
        at = x_mm, y_mm + _nudge(safe.bottom_mm - box.bottom_mm, safe.top_mm - box.top_mm)
    clashes = tuple(option for option in ("as_is", "at") if getattr(options, option))
    return OutsideAreaError(name, box, safe, at, *_largest_sheet(box, safe), clashes)


def _nudge(least_mm: float, most_mm: float) -> float:
    """The smallest move in a range, in whole millimetres if there is room."""
    if math.ceil(least_mm) <= most_mm:
        least_mm, most_mm = math.ceil(least_mm), math.floor(most_mm)
    return min(max(0.0, least_mm), most_mm)


def _largest_sheet(box: Area, safe: Area) -> tuple[tuple[float, float], str | None]:
    """The size that draws largest around home, and its name if any paper would do."""
    room_mm = 2 * min(-safe.left_mm, safe.right_mm), 2 * min(-safe.bottom_mm, safe.top_mm)
    scales: dict[tuple[tuple[float, float], str | None], float] = {}
    for paper, size_mm in PAPERS_MM.items():
        for sheet, fit in ((paper, size_mm), (f"{paper}-landscape", size_mm[::-1])):
            if paper.startswith("a") and fit[0] <= room_mm[0] and fit[1] <= room_mm[1]:
                scales[fit, sheet] = _scale(PlanOptions(fit=fit), box.width_mm, box.height_mm)
    return max(scales, key=scales.__getitem__, default=(room_mm, None))
