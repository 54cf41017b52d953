"""The figures of a planned drawing, from its path files."""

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
    pens: list[str]  # the colours, in the order that the owner puts them in
    pen_names: list[str]  # the same in words
    duration_s: float
    shading_s: float
    bytes: int

    @classmethod
    def of(cls, parts: Sequence[PathFile]) -> "Totals":
        def total(key: str) -> float:
            return float(round(sum(part.notes[key] for part in parts), 3))

        left, bottom, right, top = zip(*(part.notes["ink_mm"] for part in parts), strict=True)
        layers = parts[0].notes["layers"]
        firsts = [next(run) for _, run in groupby(layers, lambda layer: layer["colour"])]
        return cls(
            strokes=int(total("strokes")),
            pauses=int(total("pauses")),
            pen_down_mm=total("pen_down_mm"),
            pen_up_mm=total("pen_up_mm"),
            width_mm=round(max(right) - min(left), 3),
            height_mm=round(max(top) - min(bottom), 3),
            layers=[{"name": layer["name"], "colour": layer["colour"]} for layer in layers],
            pens=[layer["colour"] for layer in firsts],
            pen_names=[layer.get("pen", layer["colour"]) for layer in firsts],
            duration_s=round(sum(part.duration_s for part in parts), 6),
            shading_s=round(sum(map(_shading_s, parts)), 3),
            bytes=sum(len(part.data) for part in parts),
        )


def _shading_s(path: PathFile) -> float:
    if not (numbers := path.notes.get("shading_layers")):
        return 0.0
    return float(sum(time_s for i, time_s in enumerate(path.layer_seconds()) if i in numbers))
