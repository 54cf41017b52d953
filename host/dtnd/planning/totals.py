"""The figures of a planned drawing, from the notes in its path files."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from dtnd.pathfile import PathFile


class Totals(NamedTuple):
    """docs/planning.md defines each figure."""

    strokes: int
    pauses: int
    pen_down_mm: float
    pen_up_mm: float
    width_mm: float
    height_mm: float
    layers: list[dict[str, str]]  # the name and the colour of each
    duration_s: float
    bytes: int

    @classmethod
    def of(cls, parts: Sequence[PathFile]) -> "Totals":
        left, bottom, right, top = zip(*(part.notes["ink_mm"] for part in parts), strict=True)
        return cls._make(
            [round(sum(part.notes[key] for part in parts), 3) for key in cls._fields[:4]]
            + [round(max(right) - min(left), 3), round(max(top) - min(bottom), 3)]
            + [parts[0].notes["layers"], sum(part.duration_s for part in parts)]
            + [sum(len(part.data) for part in parts)]
        )

    @property
    def pens(self) -> list[str]:
        """The colours, in the order that the owner puts them in."""
        return [colour for colour, _ in groupby(layer["colour"] for layer in self.layers)]
