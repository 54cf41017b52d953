"""From sources to ink on the wall: read, place, hide, shade, and sort by pen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import NamedTuple, cast

import numpy as np

from dtnd.drawing.model import TimedPath
from dtnd.drawing.painting import WHITE, Matrix
from dtnd.drawing.photo import Photo
from dtnd.drawing.pictures import moved
from dtnd.drawing.strokes import Floats, Layer
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.geometry import MAX_SIZE_MM, Area
from dtnd.planning.colours import pen_colour
from dtnd.planning.errors import OptionError
from dtnd.planning.inking import inked
from dtnd.planning.options import Item, ItemOptions, PlanOptions, Source, Sources
from dtnd.planning.pens import passes
from dtnd.planning.placement import Room, check_inside, corners_of, extent_of, overlap, place
from dtnd.planning.subject import Subject, subject_of
from dtnd.planning.timing import ink_of
from dtnd.progress import Progress
from dtnd.settings import Settings

MAX_SOURCES = 200
_LISTED_OVERLAPS = 3
# What is visible was worked out for a guess at the scale. It is redone if that is this far out.
_SCALE_SLACK, _SCALE_SLACK_FOR_WIDTHS = 1.5, 1.05


class Placed(NamedTuple):
    """Where one source went."""

    subject: Subject
    matrix: Matrix  # from the file to the wall
    frame: Area  # of what was fitted and centred: the ink, the photo or the page
    ink: Area

    @property
    def scale(self) -> float:
        return math.hypot(*self.matrix[:2])


@dataclass(frozen=True)
class Ink:
    """A pass for each pen, in order. The strokes within a layer are not yet in order."""

    layers: tuple[Layer, ...]
    items: tuple[Placed, ...]  # one for each source
    notes: tuple[str, ...]
    paper: str = WHITE  # the colour that the drawings are meant for
    timed: TimedPath | None = None  # samples that keep their own timing


class _Group(NamedTuple):
    """Sources that share their options."""

    items: dict[int, Placed]  # by their numbers among all
    options: ItemOptions


def compose(
    sources: Sources,
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
    options: PlanOptions = PlanOptions(),  # noqa: B008
    progress: Progress | None = None,
    *,
    refuse_outside: bool = False,
) -> Ink:
    """An `Item` has its own options. All other sources share `options`, side by side."""
    caller, settings = progress or Progress(), options.applied_to(settings)
    notes: list[str] = []

    def keep(note: str) -> None:
        notes.append(note)
        caller.note(note)

    progress = Progress(caller.step, keep)
    groups = [_placed(*group, settings, progress) for group in _grouped(sources, options)]
    placed = {number: item for group in groups for number, item in group.items.items()}
    items = tuple(placed[number] for number in sorted(placed))
    for subject, *_ in items:
        for note in subject.notes:
            progress.note(type(note)(f"{subject.name}: {note}") if items[1:] else note)
    for group in groups:
        _check_place(group, settings, refuse_outside)
    for note in islice(_overlaps(groups), _LISTED_OVERLAPS):
        progress.note(note)

    paper = next((one.subject.paper for one in items if one.subject.paper != WHITE), WHITE)
    if paper != WHITE:
        progress.note(f"The page's background, {paper}, is taken for the paper and is not drawn.")
    if options.paper_colour:
        paper = pen_colour(options.paper_colour, "paper_colour")
    for subject, matrix, *_ in items:
        if isinstance(subject.art, TimedPath):
            if items[1:]:
                raise DtndError(f"{subject.name} keeps its own timing. Plan it by itself.")
            timed = replace(subject.art, points_mm=moved(subject.art.points_mm, matrix))
            return Ink((ink_of(timed),), items, tuple(notes), paper, timed)

    layers: list[Layer] = []
    for group in groups:
        pieces = [(item.subject, item.matrix) for item in group.items.values()]
        layers += inked(pieces, settings, group.options, options, paper, progress)
    if options.pens:  # a pen that an item names is one that the owner has
        named = (group.options.colour for group in groups if group.options.colour)
        options = replace(options, pens=(*options.pens, *named))
    has_stops = any(item.subject.has_stops for item in items)
    return Ink(tuple(passes(layers, options, has_stops)), items, tuple(notes), paper)


def _grouped(sources: Sources, options: ItemOptions) -> list[tuple[dict[int, Source], ItemOptions]]:
    is_many = isinstance(sources, list | tuple) and not isinstance(sources, NamedBytes)
    listed = cast("Sequence[Source | Item]", sources if is_many else [sources])
    if not 1 <= len(listed) <= MAX_SOURCES:
        raise DtndError(f"Give 1 to {MAX_SOURCES} things to draw.")
    groups = [
        ({i: one.source}, one.options) for i, one in enumerate(listed) if isinstance(one, Item)
    ]
    if bare := {i: one for i, one in enumerate(listed) if not isinstance(one, Item)}:
        groups.append((bare, options))
    return sorted(groups, key=lambda group: min(group[0]))


def _placed(
    sources: dict[int, Source], options: ItemOptions, settings: Settings, progress: Progress
) -> _Group:
    subjects = {i: subject_of(source, settings, options, progress) for i, source in sources.items()}
    kinds = {type(subject.art) for subject in subjects.values()}
    for option in ("crop", "brightness", "contrast"):
        if getattr(options.shading, option) and Photo not in kinds:
            raise OptionError(f"`{option}` is only for photos. Leave it out.")
    if TimedPath in kinds and not (options.fit or options.keep_page):
        options = replace(options, as_is=True)
    placed = _arranged([*subjects.values()], settings, options)
    slack = _SCALE_SLACK_FOR_WIDTHS if options.stroke_widths else _SCALE_SLACK
    misjudged = {
        i: subject_of(sources[i], settings, options, progress, one.scale)
        for i, one in zip(sources, placed, strict=True)
        if not 1 / slack <= one.scale / (one.subject.assumed_scale or one.scale) <= slack
    }
    if misjudged:
        placed = _arranged([*(subjects | misjudged).values()], settings, options)
    return _Group(dict(zip(sources, placed, strict=True)), options)


def _arranged(
    subjects: Sequence[Subject], settings: Settings, options: ItemOptions
) -> list[Placed]:
    frames_mm = [_frame(subject, settings, options) for subject in subjects]
    captions = [subject.is_text for subject in subjects]
    matrices = place(frames_mm, captions, options, Room.of(options, settings))
    placed = []
    for subject, frame_mm, matrix in zip(subjects, frames_mm, matrices, strict=True):
        ink = extent_of(moved(subject.outline_mm, matrix))
        frame = ink if frame_mm is subject.outline_mm else extent_of(moved(frame_mm, matrix))
        if isinstance(subject.art, TimedPath):  # its travel need not keep to the sheet
            ink = extent_of(moved(subject.art.points_mm[subject.art.pen_down], matrix))
        placed.append(Placed(subject, matrix, frame, ink))
    return placed


def _frame(subject: Subject, settings: Settings, options: ItemOptions) -> Floats:
    """A file with no page, such as G-code, has its origin at the paper's bottom left corner."""
    if not options.keep_page:
        return subject.outline_mm
    if subject.page:
        return corners_of(subject.page)
    if paper := options.paper(settings):
        return corners_of(Area(0, 0, paper.width_mm, paper.height_mm))
    raise OptionError(
        f"{subject.name} has no page for `keep_page`. Name its paper with `fit`, or use `as_is`."
    )


def _check_place(group: _Group, settings: Settings, refuse_outside: bool) -> None:
    """Shading for a time must ask the planner, and shading far beyond any wall would take hours."""
    ink = extent_of(np.concatenate([corners_of(item.ink) for item in group.items.values()]))
    is_huge = max(ink.width_mm, ink.height_mm) > MAX_SIZE_MM
    if refuse_outside or is_huge or group.options.shading.time_s:
        first, *others = group.items
        name = "The composition" if others else group.items[first].subject.name
        check_inside(ink, name, group.options, settings, first)


def _overlaps(groups: Sequence[_Group]) -> Iterator[str]:
    """Items that were given no place all go to the middle, which is seldom what was meant."""
    unplaced = [
        item
        for items, options in groups
        if not (options.at or options.as_is or options.keep_page)
        for item in items.values()
    ]
    for one, other in combinations(unplaced, 2):
        shared = overlap(one.ink, other.ink)
        if min(shared.width_mm, shared.height_mm) > 0:
            yield f"{one.subject.name} and {other.subject.name} lie over one another."
