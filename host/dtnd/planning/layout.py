"""Several drawings on one sheet: pictures in a grid, and each text in a row beneath."""

from collections.abc import Sequence
from typing import NamedTuple

Size = tuple[float, float]

_GAP_MM = 10.0
_CAPTION_SHARE = 1 / 3  # the most of the height that texts take from pictures


class Slot(NamedTuple):
    centre_mm: tuple[float, float]  # from the centre of all
    scale: float


def fitting_scale(size_mm: Size, room_mm: Size) -> float:
    return min(
        (room / size for room, size in zip(room_mm, size_mm, strict=True) if size), default=1
    )


def lay_out(
    sizes_mm: Sequence[Size], captions: Sequence[bool], room_mm: Size, is_fitted: bool
) -> list[Slot]:
    """In reading order, with as many columns as suit the room best.

    When fitted, every picture gets an equal cell, and captions keep their size if they can.
    """
    pictures = [i for i, is_caption in enumerate(captions) if not is_caption]
    texts = [i for i, is_caption in enumerate(captions) if is_caption]
    gap_mm = min(_GAP_MM, min(room_mm) / (4 * len(sizes_mm))) if is_fitted else _GAP_MM
    scales = [1.0] * len(sizes_mm)
    width_mm, height_mm = room_mm
    if is_fitted and texts:
        block_mm = max(sizes_mm[i][0] for i in texts), sum(sizes_mm[i][1] for i in texts)
        height_mm -= gap_mm * (len(texts) - (not pictures))
        scale = fitting_scale(block_mm, (width_mm, height_mm * (_CAPTION_SHARE if pictures else 1)))
        scales = [min(scale, 1.0) if pictures else scale] * len(sizes_mm)
        height_mm -= block_mm[1] * scales[0]

    def with_columns(columns: int) -> tuple[float, list[Slot]]:
        rows = [pictures[i : i + columns] for i in range(0, len(pictures), columns)]
        cell_mm = (
            (width_mm + gap_mm) / columns - gap_mm,
            (height_mm + gap_mm) / max(len(rows), 1) - gap_mm,
        )
        for i in pictures if is_fitted else ():
            scales[i] = fitting_scale(sizes_mm[i], cell_mm)
        slots, whole_mm = _in_rows([*rows, *([i] for i in texts)], sizes_mm, scales, gap_mm)
        if is_fitted:
            return sum(scales[i] * sum(sizes_mm[i]) for i in pictures), slots
        return fitting_scale(whole_mm, room_mm), slots

    return max(map(with_columns, range(1, max(len(pictures), 1) + 1)), key=lambda one: one[0])[1]


def _in_rows(
    rows: Sequence[Sequence[int]], sizes_mm: Sequence[Size], scales: Sequence[float], gap_mm: float
) -> tuple[list[Slot], Size]:
    """Centre each row, and all of them. Return the size of the whole too."""
    widths_mm = [sum(sizes_mm[i][0] * scales[i] + gap_mm for i in row) - gap_mm for row in rows]
    heights_mm = [max(sizes_mm[i][1] * scales[i] for i in row) for row in rows]
    whole_mm = max(widths_mm), sum(heights_mm) + gap_mm * (len(rows) - 1)
    slots, top_mm = {}, whole_mm[1] / 2
    for row, width_mm, height_mm in zip(rows, widths_mm, heights_mm, strict=True):
        left_mm = -width_mm / 2
        for i in row:
            own_mm = sizes_mm[i][0] * scales[i]
            slots[i] = Slot((left_mm + own_mm / 2, top_mm - height_mm / 2), scales[i])
            left_mm += own_mm + gap_mm
        top_mm -= height_mm + gap_mm
    return [slots[i] for i in sorted(slots)], whole_mm
