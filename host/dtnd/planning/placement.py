"""Put drawings on the wall, or say where or at what size they would fit."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from dtnd.drawing.painting import Matrix
from dtnd.drawing.strokes import Floats
from dtnd.files.units import PAPERS_MM, parse_size
from dtnd.geometry import Area
from dtnd.planning.errors import OptionError, OutsideAreaError
from dtnd.planning.layout import Size, fitting_scale, lay_out
from dtnd.planning.options import PAPER_MARGIN_MM, SHEET, ItemOptions
from dtnd.settings import Settings

_ROUNDING_MM = 1e-9
_EDGE_MM = 2.0  # inside the safe area: the path strays a little from the drawing


class Room(NamedTuple):
    """Where a drawing goes."""

    centre_mm: tuple[float, float]
    size_mm: Size  # to fill, or if `is_fitted` is false, to lay several drawings out in
    is_fitted: bool

    @classmethod
    def of(cls, options: ItemOptions, settings: Settings) -> Self:
        sheet, fit = settings.sheet.area, options.fit
        centre_mm = options.at or (sheet.centre_mm if sheet and not options.as_is else (0.0, 0.0))
        if fit == SHEET and not sheet:
            raise OptionError("`fit` names the sheet, but the settings have none. Set sheet.size.")
        if fit is None or fit == SHEET:
            size_mm = _largest_size(settings, options.margin_mm)
        else:
            width_mm, height_mm = parse_size(fit) if isinstance(fit, str) else fit
            size_mm = width_mm - 2 * options.margin_mm, height_mm - 2 * options.margin_mm
        if fit and min(size_mm) <= 0:
            raise OptionError("The sheet has no room left to draw. Give less `margin`.")
        return cls(centre_mm, size_mm, fit is not None)


def extent_of(points_mm: Floats) -> Area:
    x_mm, y_mm = points_mm.T
    return Area(float(x_mm.min()), float(y_mm.min()), float(x_mm.max()), float(y_mm.max()))


def corners_of(area: Area) -> Floats:
    """Top left, top right, bottom left and bottom right."""
    left, bottom, right, top = area
    return np.array([(left, top), (right, top), (left, bottom), (right, bottom)], dtype=np.float64)


def largest_scale(options: ItemOptions, room: Room, width_mm: float, height_mm: float) -> float:
    """The most that `place` can enlarge a drawing of this size, whatever its shape."""
    if not room.is_fitted:
        return options.scale or 1.0
    if options.rotate % 90:
        return math.hypot(*room.size_mm) / (max(width_mm, height_mm) or 1.0)
    size_mm = (height_mm, width_mm) if options.rotate % 180 else (width_mm, height_mm)
    return fitting_scale(size_mm, room.size_mm)


def place(
    frames_mm: Sequence[Floats], captions: Sequence[bool], options: ItemOptions, room: Room
) -> list[Matrix]:
    """How to turn, scale and move each set of points, so that they share the room.

    Those that keep their page or their coordinates lie over one another, in register.
    """
    angle = math.radians(options.rotate % 360)
    # Rounded, so that a quarter turn is exact.
    cosine, sine = round(math.cos(angle), 15), round(math.sin(angle), 15)
    turn = np.array([[cosine, sine], [-sine, cosine]])
    boxes = [extent_of(points_mm @ turn if angle else points_mm) for points_mm in frames_mm]
    scale = options.scale or 1.0
    sizes_mm = [(box.width_mm * scale, box.height_mm * scale) for box in boxes]
    if options.as_is or options.keep_page:
        slots = [lay_out([size], [False], room.size_mm, room.is_fitted)[0] for size in sizes_mm]
    else:
        slots = lay_out(sizes_mm, captions, room.size_mm, room.is_fitted)
    matrices = []
    for box, slot in zip(boxes, slots, strict=True):
        factor = scale * slot.scale
        middle_mm = np.zeros(2) if options.as_is else np.multiply(box.centre_mm, factor)
        shift_mm = np.add(room.centre_mm, slot.centre_mm) - middle_mm
        matrices.append((*(turn * factor).ravel().tolist(), *shift_mm.tolist()))
    return matrices


def check_inside(
    ink: Area, name: str, options: ItemOptions, settings: Settings, item: int = 0
) -> None:
    """Refuse ink that leaves the sheet or the safe area."""
    sheet, safe = settings.sheet.area, settings.safe_area
    area = overlap(sheet, safe) if sheet else safe
    if area.holds(ink.inset(_ROUNDING_MM)):
        return
    at = None
    if ink.width_mm <= area.width_mm and ink.height_mm <= area.height_mm:
        x_mm, y_mm = Room.of(options, settings).centre_mm
        x_mm += _nudge(area.left_mm - ink.left_mm, area.right_mm - ink.right_mm)
        at = x_mm, y_mm + _nudge(area.bottom_mm - ink.bottom_mm, area.top_mm - ink.top_mm)
    area_name = {sheet: "the sheet", safe: "the safe area"}.get(area, "the sheet's safe part")
    size_mm = _largest_size(settings, PAPER_MARGIN_MM)
    paper = SHEET if sheet else _largest_paper(ink, size_mm)
    clashes = tuple(option for option in ("as_is", "scale", "at") if getattr(options, option))
    raise OutsideAreaError(name, ink, area, area_name, at, size_mm, paper, clashes, item)


def overlap(one: Area, other: Area) -> Area:
    return Area(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))


def _largest_size(settings: Settings, margin_mm: float) -> Size:
    """The most that is safe around the sheet's centre, within its margin, or else around home."""
    sheet, safe = settings.sheet.area, settings.safe_area
    x_mm, y_mm = sheet.centre_mm if sheet else (0.0, 0.0)
    edge_mm = _EDGE_MM + settings.machine.backlash_mm
    width_mm = 2 * (min(x_mm - safe.left_mm, safe.right_mm - x_mm) - edge_mm)
    height_mm = 2 * (min(y_mm - safe.bottom_mm, safe.top_mm - y_mm) - edge_mm)
    if sheet:
        width_mm = min(width_mm, sheet.width_mm - 2 * margin_mm)
        height_mm = min(height_mm, sheet.height_mm - 2 * margin_mm)
    return width_mm, height_mm


def _nudge(least_mm: float, most_mm: float) -> float:
    """The smallest move in a range, in whole millimetres if there is room."""
    if math.ceil(least_mm) <= most_mm:
        least_mm, most_mm = math.ceil(least_mm), math.floor(most_mm)
    return min(max(0.0, least_mm), most_mm)


def _largest_paper(ink: Area, room_mm: Size) -> str | None:
    """The paper of the A series that fits the room and draws this ink largest."""
    scales = {}
    for paper, size_mm in PAPERS_MM.items():
        for name, sheet_mm in ((paper, size_mm), (f"{paper}-landscape", size_mm[::-1])):
            if paper.startswith("a") and sheet_mm[0] <= room_mm[0] and sheet_mm[1] <= room_mm[1]:
                scales[name] = fitting_scale((ink.width_mm, ink.height_mm), sheet_mm)
    return max(scales, key=scales.__getitem__, default=None)
