"""Painted shapes: what an SVG or PDF page holds, before anything is hidden or shaded.

Points are millimetres with y up. Widths, dashes and pictures are in each shape's own units, which
its matrix turns into millimetres, so that thousands of shapes can share one `Style`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from dtnd.drawing.strokes import Flags, Floats, Indices

Matrix = tuple[float, float, float, float, float, float]  # as in SVG and PDF: a, b, c, d, e, f
Box = tuple[float, float, float, float]  # left, bottom, right, top

WHITE, BLACK = "#ffffff", "#000000"
NO_CLIP = -1


class Picture(Protocol):
    """Paint that varies from place to place. See `dtnd.drawing.pictures`."""

    @property
    def is_opaque(self) -> bool: ...

    def rgba_at(self, points: Floats) -> Floats:
        """Rows of red, green, blue and opacity, from 0 to 1, for points in the shape's units."""


class Paint(NamedTuple):
    """A colour as #rrggbb. With a picture, it is the picture's mean colour."""

    colour: str
    opacity: float = 1.0
    picture: Picture | None = None


class Style(NamedTuple):
    """How a shape is painted: first its fill, then its stroke."""

    fill: Paint | None = None
    stroke: Paint | None = None
    even_odd: bool = False  # otherwise the non-zero rule
    width: float = 0.0  # 0 is a hairline
    cap: str = "butt"  # or "round" or "square"
    join: str = "miter"  # or "round" or "bevel"
    miter_limit: float = 4.0
    dashes: tuple[float, ...] = ()  # on, off, on, off
    dash_offset: float = 0.0
    in_wireframe: bool = True  # not so for a bitmap's frame or a pattern's tiles


class Clip(NamedTuple):
    """An area outside which shapes do not show.

    A `path` is the union of its shapes' fills. A mask lets through as much as its shapes are
    bright, or opaque.
    """

    shapes: range  # of these, the ones whose `stencil_of` is this clip
    within: int = NO_CLIP  # an earlier clip that applies too
    kind: Literal["path", "luminance", "alpha"] = "path"


class Group(NamedTuple):
    """A layer that the author named, or else an outermost group."""

    name: str = ""
    is_layer: bool = False


class Veil(NamedTuple):
    """Shapes that are painted together, and then laid on the page with one opacity."""

    shapes: range
    opacity: float
    stencil: int  # of those shapes, the ones that have this `stencil_of`


@dataclass(frozen=True)
class Painting:
    """Shapes in paint order, as arrays. Make one with `dtnd.drawing.canvas.Canvas`.

    Subpath i is `points_mm[bounds[i]:bounds[i + 1]]`. It is closed if it ends where it starts.
    """

    points_mm: Floats  # shape (points, 2)
    bounds: Indices  # shape (subpaths + 1,)
    shape_of_subpath: Indices  # never falls
    # One row for each shape:
    style_of: Indices
    clip_of: Indices  # the clip that crops it, or NO_CLIP
    stencil_of: Indices  # the clip that it is a part of, or NO_CLIP if it is painted
    group_of: Indices
    matrices: Floats  # shape (shapes, 6)
    boxes_mm: Floats  # shape (shapes, 4), as in `Box`
    covers_page: Flags
    # What those rows refer to:
    styles: tuple[Style, ...]
    clips: tuple[Clip, ...]
    groups: tuple[Group, ...]
    veils: tuple[Veil, ...]
    page_mm: Box | None  # None: nothing is cropped, and no shape is a background
    paper: str
    background: int  # the shape whose fill is the paper and hides all before it, or else -1
    extent_mm: Box  # holds all that can be visible
    flatness_mm: float  # how far the points stray from the curves, at this size
    layer_mode: str = "auto"  # one of `choices.LAYER_MODES`

    @cached_property
    def scales(self) -> Floats:
        """Millimetres to each shape's unit, as a mean over all directions."""
        a, b, c, d = self.matrices[:, :4].T
        return np.asarray(np.sqrt(abs(a * d - b * c)))

    @cached_property
    def layer_of(self) -> Indices:
        """Each shape's group if that is drawn apart from the rest, and otherwise 0."""
        mode = self.layer_mode
        is_apart = [mode == "layer" or (mode == "auto" and one.is_layer) for one in self.groups]
        return np.where(np.array(is_apart)[self.group_of], self.group_of, 0)
