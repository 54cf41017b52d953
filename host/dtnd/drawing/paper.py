"""The paper is the page's background: the colour of the fills that cover the whole page."""

from collections.abc import Callable

import numpy as np

from dtnd.drawing.painting import Box, Paint
from dtnd.drawing.pictures import SOLID, Bitmap, colour_of, rgb_of
from dtnd.drawing.strokes import Flags, Floats, Indices

_SLACK = 0.005  # of the page's size


def fills_page(corners_mm: Floats, page_mm: Box) -> bool:
    """Whether a polygon goes round the page without entering it."""
    low, size = np.array(page_mm[:2]), np.subtract(page_mm[2:], page_mm[:2])
    shares = (corners_mm - low) / size - 0.5
    x, y = np.clip(shares, -0.5, 0.5).T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    middles = (shares + np.roll(shares, 1, axis=0)) / 2
    is_outside = abs(np.concatenate((shares, middles))).max(axis=1) > 0.5 - _SLACK
    return bool(is_outside.all() and abs(area - 1) < 4 * _SLACK)


def find_paper(
    paper: str, painted: Indices, fill_of: Callable[[int], Paint | None], covers_page: Flags
) -> tuple[str, int]:
    """The paper's colour, and the shape that gives it, which hides all before it.

    A translucent fill tints the paper only if nothing lies under it. The last shape is never the
    paper, since then there would be no picture.
    """
    background = -1
    for index in np.flatnonzero(covers_page[painted[:-1]]):
        fill = fill_of(shape := int(painted[index]))
        if not fill or isinstance(fill.picture, Bitmap):
            continue
        is_lowest = not index or painted[index - 1] == background
        if (fill.opacity >= SOLID or is_lowest) and (not fill.picture or fill.picture.is_opaque):
            under = rgb_of(paper)
            paper = colour_of(under + fill.opacity * (rgb_of(fill.colour) - under))
            background = shape
    return paper, background


def may_fill_page(boxes_mm: Floats, page_mm: Box) -> Flags:
    slack = _SLACK * np.subtract(page_mm[2:], page_mm[:2])
    reaches = (boxes_mm[:, :2] <= page_mm[:2] + slack) & (boxes_mm[:, 2:] >= page_mm[2:] - slack)
    return np.asarray(reaches.all(axis=1) & slack.all())
