"""What is visible of a painting. Millimetres, with y up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from dtnd.drawing.painting import WHITE, Matrix
from dtnd.drawing.pictures import LUMA, inverse, is_dark, moved, rgb_of
from dtnd.drawing.strokes import Floats, Layer

if TYPE_CHECKING:
    from shapely import MultiPolygon, Polygon


def tones_of(seen: Floats, pen: str, paper: str) -> Floats:
    """The share of the paper that a pen must cover, to come nearest to each RGB."""
    bare = rgb_of(paper)
    ink = rgb_of(pen) - bare
    if not ink.any():  # a pen of the page's colour is meant for other paper
        ink = is_dark(bare) - bare
    return np.asarray(np.clip((seen - bare) @ (LUMA * ink) / (LUMA @ ink**2), 0, 1))


@dataclass(frozen=True)
class Region:
    """An area to shade. No two regions of a painting overlap, unless one is the other's shadow."""

    area: "Polygon | MultiPolygon"  # valid, and not empty
    colour: str  # of the pen that suits it: black for greys on white paper
    name: str  # of its layer
    look: str | Callable[[Floats], Floats]  # as seen: #rrggbb, or rows of RGB for rows of points
    paper: str = WHITE
    over: str = ""  # if it is a shadow: the pen whose ink it darkens

    @property
    def is_flat(self) -> bool:
        return isinstance(self.look, str)

    def seen_at(self, points_mm: Floats) -> Floats:
        """Rows of RGB: only one, if it is flat."""
        return rgb_of(self.look)[None] if isinstance(self.look, str) else self.look(points_mm)

    def tone_at(self, points_mm: Floats, pen: str | None = None) -> Floats:
        """The share of the paper, from 0 to 1, that the pen must cover at each point.

        For a black pen on white paper, it is 1 less the luma of what a browser shows.
        """
        tones = tones_of(self.seen_at(points_mm), pen or self.colour, self.paper)
        return np.broadcast_to(tones, len(points_mm))

    def transformed(self, matrix: Matrix) -> Self:
        import shapely

        area = shapely.transform(self.area, lambda points: moved(points, matrix))
        look, back = self.look, inverse(matrix)
        if isinstance(look, str):
            return replace(self, area=area)
        return replace(self, area=area, look=lambda points: look(moved(points, back)))


@dataclass(frozen=True)
class Visible:
    """Lines by layer and colour, in order of first appearance, and the regions to shade."""

    layers: tuple[Layer, ...]
    regions: tuple[Region, ...] = ()
    paper: str = WHITE
    notes: tuple[str, ...] = ()
    cropped_mm: float = 0.0  # lines and edges beyond the page, at the file's size
    cropped_share: float = 0.0  # of the length of all lines and edges

    def transformed(self, matrix: Matrix) -> Self:
        """The same picture, turned, scaled and moved to its place on the wall."""
        layers = (replace(one, points_mm=moved(one.points_mm, matrix)) for one in self.layers)
        regions = (region.transformed(matrix) for region in self.regions)
        return replace(self, layers=tuple(layers), regions=tuple(regions))
