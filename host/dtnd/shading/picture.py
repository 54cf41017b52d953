"""What a style is given: one pen's share of a picture, on a grid of pen-wide cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.shading.edges import Edges, find_edges
from dtnd.shading.ink import cover_of, inked
from dtnd.shading.pace import Pace
from dtnd.shading.raster import Floats, Raster, blurred
from dtnd.shading.strokes import Strokes

Tone = TypeVar("Tone", np.float32, np.float64)

LEAST_EFFORT, MOST_EFFORT = -12.0, 5.0
MAX_CELLS = 12_000_000  # A0 with a 0.3 mm pen
MIN_CELLS_A_SIDE = 4
_EDGE_PIXELS_A_CELL, _MAX_EDGE_PIXELS = 2.0, 1_200_000
_STRESS = 1.4
_HALO_SHARE = 0.02  # of the picture; beyond it, haloes grow fainter


class Grid(NamedTuple):
    """Cells on the wall. u runs along the hatching, and v a quarter turn clockwise from it."""

    origin_mm: Floats
    axes_mm: Floats  # the step for one cell of u, then of v
    shape: tuple[int, int]

    @classmethod
    def around(cls, points_mm: Floats, angle: float, pen_mm: float) -> "Grid":
        """The smallest that holds the points. Its cells stretch a little to fit them exactly."""
        cosine, sine = math.cos(angle), math.sin(angle)
        units = np.array([[cosine, sine], [sine, -cosine]])
        turned = points_mm @ units.T
        low_mm, size_mm = turned.min(axis=0), np.ptp(turned, axis=0)
        cells = np.maximum(np.round(size_mm / pen_mm), MIN_CELLS_A_SIDE)
        if cells.prod() > MAX_CELLS:
            raise DtndError(
                f"{size_mm[0]:.0f} x {size_mm[1]:.0f} mm is too much to shade with a {pen_mm:g} mm "
                f"pen: the limit is {MAX_CELLS * pen_mm**2 / 1e6:.2g} square metres. "
                "Draw it smaller, or with a wider pen."
            )
        cell_mm = np.maximum(size_mm / cells, 0.8 * pen_mm)
        return cls(low_mm @ units, units * cell_mm[:, None], (int(cells[0]), int(cells[1])))

    def on_wall(self, points: Floats) -> Floats:
        return np.asarray(points @ self.axes_mm + self.origin_mm)

    def in_cells(self, points_mm: Floats) -> Floats:
        return np.asarray((points_mm - self.origin_mm) @ np.linalg.inv(self.axes_mm))

    def pace(self, settings: Settings) -> Pace:
        return Pace.of(settings, self.on_wall(np.divide(self.shape, 2)), self.axes_mm)

    def pixels(self, per_cell: float) -> tuple[int, int]:
        """The shape of a raster of the same area with about this many pixels along a cell."""
        columns, rows = (max(round(side * per_cell), MIN_CELLS_A_SIDE) for side in self.shape)
        return columns, rows


@dataclass(frozen=True)
class Picture:
    """Tones run from 0 for bare paper to 1 for solid ink."""

    grid: Grid
    pace: Pace
    frame: Floats  # the corners of the picture in cells, in order round it
    tone: Raster  # of each cell, and 0 outside the frame
    detail_at: Callable[[tuple[int, int]], Raster]  # the same area, in a raster of any shape
    darkest: float  # what is drawn for a tone of 1
    source_pixels_a_cell: float = math.inf
    edge_contrast: float = 1.0  # multiplies the contrast at which edges are found; 0 for none

    def detail(self, pixels_a_cell: float, max_pixels: int) -> Raster:
        """As fine as is asked, unless that is too large, or much finer than the source."""
        affordable = math.sqrt(max_pixels / self.tone.size)
        finest = min(pixels_a_cell, affordable, 0.75 * pixels_a_cell * self.source_pixels_a_cell)
        return self.detail_at(self.grid.pixels(finest))

    @cached_property
    def edges(self) -> Edges:
        if not self.edge_contrast:
            return Edges(Strokes.of([]), np.empty(0), np.empty(0, bool))
        return self.edges_at(self.edge_contrast)

    def edges_at(self, contrast: float) -> Edges:
        """Those of the picture with its contrast multiplied."""
        detail = self.detail(_EDGE_PIXELS_A_CELL, _MAX_EDGE_PIXELS) * np.float32(contrast)
        # In a large picture the shading is fine enough to show small features by itself.
        is_small = self.tone.size * _EDGE_PIXELS_A_CELL**2 < 2 * _MAX_EDGE_PIXELS
        accented = self.detail_at(self.grid.pixels(_EDGE_PIXELS_A_CELL)) if is_small else None
        return find_edges(detail, self.grid.shape, accented)

    @property
    def lightness(self) -> Raster:
        """From 0 to 1, how much one line stands out against the tone."""
        return np.clip((0.6 - self.tone) / 0.3, 0, 1)

    def tone_for(self, effort: float, halo: float = 0.0) -> Raster:
        """`halo` is how much lighter it is around accents, so that shading does not hide them."""
        tone = lightened(self.tone, effort)
        # Fine marks can show more than the eye's blur lets through, so small detail is stressed.
        if stress := _STRESS * fineness(effort) ** 2:
            tone = np.clip(tone + stress * (tone - blurred(tone, 1.0)), 0, 1)
        tone = tone * np.float32(self.darkest)
        if not halo:
            return tone
        accents = cover_of(inked(tone.shape, self.edges.worth(effort, accents_only=True)))
        lighter = self.lightness * np.minimum(14 * blurred(accents, 5), 1)
        # A busy picture gets less, so that its tone stays true.
        halo *= 1 - fineness(effort) / 2
        halo *= min(1, _HALO_SHARE / max(float(np.mean(lighter**2)), 1e-9)) ** 0.5
        return np.asarray(np.maximum(tone - halo * lighter, 0))


def fineness(effort: float) -> float:
    """From 0 at the usual effort or less, to 1 at the most that still improves a picture."""
    return max(effort, 0.0) / MOST_EFFORT


def lightened(tones: NDArray[Tone], effort: float) -> NDArray[Tone]:
    """Less effort takes less ink, though at first the styles save their time elsewhere.

    The lightest tones go first, which keeps the contrast.
    """
    haste = max(-effort, 0.0)
    share = 2 ** -(haste**2 / (haste + 3))
    return np.asarray(np.maximum(tones - 0.3 * (1 - share), 0) * share**0.7, tones.dtype)


class Steps(NamedTuple):
    """A part of the shading, which reports its own share done."""

    progress: Progress
    start: float = 0.0
    size: float = 1.0

    def done(self, share: float) -> None:
        self.progress.step("Shading", self.start + share * self.size)

    def part(self, number: int, count: int) -> "Steps":
        return Steps(self.progress, self.start + self.size * number / count, self.size / count)
