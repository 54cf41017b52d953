"""Inking and planning, as a `Worker` runs them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from dtnd.drawing.examples import example
from dtnd.drawing.photo import Photo
from dtnd.drawing.strokes import concatenated
from dtnd.files.disk import NamedBytes
from dtnd.hardware.flash_room import estimated_room_bytes
from dtnd.planning import options as planning
from dtnd.planning.compose import compose
from dtnd.planning.errors import OutsideAreaError
from dtnd.planning.pens import Tagged, label
from dtnd.planning.placement import Room, extent_of, place
from dtnd.planning.plan import plan_job
from dtnd.planning.subject import Cropped, read, subject_of
from dtnd.progress import Progress
from dtnd.serve.composition import Folder, Item
from dtnd.serve.ink import drawable_of, packed
from dtnd.serve.problems import ProblemError, problem_of
from dtnd.serve.results import ItemInk, Placement, Planned
from dtnd.settings import Settings
from dtnd.visibility.model import Visible

_KEPT_FILES = 12
_MOST_LAYERS = 40
_PREVIEW_ENLARGEMENT = 8  # of a file's curves, which are read ten times finer than the tolerance


def fitted(
    folder: Path, item: Item, settings: Settings, progress: Progress
) -> tuple[Placement, Placement]:
    """Where an item fills the sheet, and where a new one goes: at its true size, if that fits."""
    fit = planning.SHEET if settings.sheet.area else None
    room = Room.of(planning.ItemOptions(fit=fit), settings)._replace(is_fitted=True)
    options = replace(item.options(), fit=room.size_mm, scale=None, at=None)
    source = _source(folder, item, settings, options)
    outline_mm = subject_of(source, settings, options, progress).outline_mm
    (matrix,) = place([outline_mm], [False], options, room)
    largest = _kept(folder, item.file, item.name).scale = math.hypot(*matrix[:2])
    filling = Placement(room.centre_mm, _rounded_down(largest), item.rotate)
    return filling, Placement(room.centre_mm, 1.0, item.rotate) if largest >= 1 else filling


def ink(folder: Path, item: Item, settings: Settings, progress: Progress) -> tuple[ItemInk, bytes]:
    source = _source(folder, item, settings, item.options(), is_preview=True)
    made = compose(planning.Item(source, item.options()), settings, progress=progress)
    (placed,) = made.items
    art = placed.subject.art
    parts: list[Tagged] = [*art.layers, *art.regions] if isinstance(art, Visible) else []
    key, data = packed(made.layers)
    has_shapes = getattr(source, "painting", None)
    facts = ItemInk(
        key=key,
        kind="photo" if isinstance(art, Photo) else "shapes" if has_shapes else "lines",
        made=Placement(item.at or (0, 0), placed.scale, item.rotate),
        frame=placed.frame,
        box=extent_of(concatenated(made.layers).points_mm),
        colours=list(dict.fromkeys(layer.colour for layer in made.layers)),
        layers=list(dict.fromkeys(label(one) or one.colour for one in parts))[:_MOST_LAYERS],
        is_shaded=any(layer.is_shading for layer in made.layers),
        is_cropped=any(isinstance(note, Cropped) for note in made.notes),
        paper=made.paper,
    )
    return facts, data


def plan(
    folder: Path,
    items: list[Item],
    options: planning.PlanOptions,
    settings: Settings,
    progress: Progress,
) -> Planned:
    """A drawing too large for the board comes in parts."""
    sources = [
        planning.Item(_source(folder, item, settings, item.options()), item.options())
        for item in items
    ]
    room_bytes = estimated_room_bytes(settings)
    try:
        made = plan_job(sources, settings, options, progress, max_bytes=room_bytes)
    except OutsideAreaError as error:
        item = items[error.item]
        raise ProblemError(problem_of(replace(error, name=item.name)).about(item.id)) from error
    progress.step("Tracing")
    left_out = [*map(str, made.left_out)]
    assumed = [str(note) for note in made.notes if note not in left_out]
    return Planned(drawable_of(made.parts), made.totals.shading_s, left_out, assumed)


@dataclass
class _Kept:
    """What was last read from a file."""

    source: Any = None
    read_with: object = None
    scale: float = 0.0  # that its curves are fine enough for


@lru_cache(_KEPT_FILES)
def _kept(folder: Path, file: str | None, name: str) -> _Kept:
    return _Kept()


def _source(
    folder: Path,
    item: Item,
    settings: Settings,
    options: planning.ItemOptions,
    is_preview: bool = False,
) -> Any:
    """A plan reads a file exactly as a command would. A preview makes do with what it has."""
    if not item.file and item.text is not None:
        return planning.Text(item.text, font=item.font)
    if not item.file:
        return example(item.example)
    kept, scale = _kept(folder, item.file, item.name), options.scale or math.inf
    read_with = options.pen, options.page, settings.limits.tolerance_mm
    is_fine = scale <= kept.scale * _PREVIEW_ENLARGEMENT if is_preview else scale == kept.scale
    if not (isinstance(kept.source, Photo) or (is_fine and read_with == kept.read_with)):
        data = NamedBytes(item.name, Folder(folder).upload(item.file))
        kept.source = read(data, settings, options)
        kept.read_with, kept.scale = read_with, options.scale or 0.0
    return kept.source


def _rounded_down(scale: float) -> float:
    unit = 10 ** (math.floor(math.log10(scale)) - 4)
    return float(f"{scale // unit * unit:.5g}")
