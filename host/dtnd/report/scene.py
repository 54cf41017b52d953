"""What a path file puts on the wall: each pen's ink, and the paper under it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, NamedTuple, Self

import msgspec
import numpy as np

from dtnd.drawing.painting import BLACK, WHITE
from dtnd.drawing.strokes import Floats
from dtnd.errors import DtndError
from dtnd.files.units import PAPERS_MM
from dtnd.geometry import Area
from dtnd.pathfile import PathFile
from dtnd.planning.colours import hex_of
from dtnd.planning.pens import label
from dtnd.planning.placement import corners_of, extent_of
from dtnd.settings import Pen, Settings

_Edge = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class _Legend(msgspec.Struct):
    name: str = ""
    colour: str = BLACK
    pen: str = ""


class Notes(msgspec.Struct):
    name: str = "drawing"
    layers: list[_Legend] = []
    paper_mm: tuple[_Edge, _Edge, _Edge, _Edge] | None = None
    paper_colour: str = WHITE
    pen_width_mm: Annotated[float, msgspec.Meta(gt=0, le=100)] = Pen().width_mm
    pen_down_mm: float | None = None
    pen_up_mm: float | None = None
    pauses: int = 0


class DrawnLayer(NamedTuple):
    name: str
    colour: str  # #rrggbb
    pen: str  # in words
    strokes: list[Floats]


@dataclass(frozen=True)
class Scene:
    notes: Notes
    layers: list[DrawnLayer]
    travel: list[Floats]
    ink: Area
    paper: Area
    paper_colour: str
    pen_width_mm: float

    @classmethod
    def of(cls, path: PathFile, settings: Settings, paper_mm: tuple[float, float] | None) -> Self:
        """A sheet or a pen's width in the settings comes before that which the file remembers."""
        try:
            notes = msgspec.convert(path.notes, Notes)
        except msgspec.ValidationError as error:
            raise DtndError(
                f"The path file's notes are damaged ({error}). Plan it again."
            ) from error
        lines = path.polylines()
        layers: list[DrawnLayer] = []
        starts = np.flatnonzero(np.diff(lines.layer_of, prepend=-1, append=-1))
        for first, stop in pairwise(starts.tolist()):
            number = int(lines.layer_of[first])
            entry = notes.layers[number] if number < len(notes.layers) else _Legend()
            colour = hex_of(entry.colour) or BLACK
            layer = DrawnLayer(label(entry), colour, entry.pen, [])
            if not layers or layers[-1][:3] != layer[:3]:  # shading and lines are shown as one
                layers.append(layer)
            layers[-1].strokes.extend(lines.strokes[first:stop])
        ink = extent_of(np.concatenate(lines.strokes)) if lines.strokes else path.extent
        paper = settings.sheet.area or (Area(*notes.paper_mm) if notes.paper_mm else None)
        if paper_mm:
            paper = Area.around(paper.centre_mm if paper else (0, 0), paper_mm)
        width_mm = settings.pen.width_mm
        return cls(
            notes,
            layers,
            lines.travel,
            ink,
            paper or _paper_for(ink),
            hex_of(notes.paper_colour) or WHITE,
            notes.pen_width_mm if width_mm == Pen().width_mm else width_mm,
        )

    @property
    def page(self) -> Area:
        """The paper, and any ink that misses it."""
        return extent_of(np.concatenate((corners_of(self.paper), corners_of(self.ink))))


def _paper_for(ink: Area) -> Area:
    """The smallest from A4 up that holds the ink when it hangs around home."""
    sizes_mm = (PAPERS_MM[f"a{number}"][::way] for number in range(4, -1, -1) for way in (1, -1))
    papers = [Area.around((0, 0), (width_mm, height_mm)) for width_mm, height_mm in sizes_mm]
    return next((paper for paper in papers if paper.holds(ink.inset(0.1))), papers[-2])
