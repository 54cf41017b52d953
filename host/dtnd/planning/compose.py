"""From sources to ink on the wall: read, place, hide, shade, and sort by pen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any, NamedTuple, cast

import numpy as np

from dtnd.drawing.model import Layer, TimedPath
from dtnd.drawing.painting import WHITE, Matrix
from dtnd.drawing.pictures import moved
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.geometry import MAX_SIZE_MM, Area
from dtnd.planning.errors import OptionError
from dtnd.planning.inking import inked
from dtnd.planning.options import Item, ItemOptions, PlanOptions, Source
from dtnd.planning.pens import passes
from dtnd.planning.placement import Room, check_inside, corners_of, extent_of, overlap, place
from dtnd.planning.strokes import Floats
from dtnd.planning.subject import Subject, subject_of
from dtnd.planning.timing import ink_of
from dtnd.progress import Progress
from dtnd.settings import Settings

MAX_SOURCES = 200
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


def compose(
    sources: "Source | Item | Sequence[Source | Item]",
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
    options: PlanOptions = PlanOptions(),  # noqa: B008
    progress: Progress | None = None,
    *,
    refuse_outside: bool = False,
) -> Ink:
    """An `Item` has its own options. All other sources share `options`, side by side."""
    progress, settings = progress or Progress(), options.applied_to(settings)
    is_many = isinstance(sources, list | tuple) and not isinstance(sources, NamedBytes)
    listed = cast("list[Any]", sources if is_many else [sources])
    if not 1 <= len(listed) <= MAX_SOURCES:
        raise DtndError(f"Give 1 to {MAX_SOURCES} things to draw.")
    bare = [i for i, one in enumerate(listed) if not isinstance(one, Item)]
    groups = [([i], one.options) for i, one in enumerate(listed) if isinstance(one, Item)]
    groups = sorted([*groups, *[(bare, options)] * bool(bare)], key=lambda group: group[0])

    placed: dict[int, Placed] = {}
    notes: list[str] = []

    def tell(note: str) -> None:
        notes.append(note)
        progress.note(note)

    for numbers, chosen in groups:
        group = [getattr(listed[i], "source", listed[i]) for i in numbers]
        placed.update(zip(numbers, _placed(group, settings, chosen, progress), strict=True))
        for subject in (placed[i].subject for i in numbers):
            for note in subject.notes:
                tell(type(note)(f"{subject.name}: {note}") if listed[1:] else note)
        ink = extent_of(np.concatenate([corners_of(placed[i].ink) for i in numbers]))
        # Shading for a time asks the planner, and shading far beyond any wall would take hours.
        is_huge = max(ink.width_mm, ink.height_mm) > MAX_SIZE_MM
        if refuse_outside or chosen.shading.time_s or is_huge:
            name = placed[numbers[0]].subject.name if len(numbers) == 1 else "The composition"
            check_inside(ink, name, chosen, settings, numbers[0])
    items = tuple(placed[i] for i in range(len(listed)))

    for subject, matrix, *_ in items:
        if isinstance(subject.art, TimedPath):
            if listed[1:]:
                raise DtndError(f"{subject.name} keeps its own timing. Plan it by itself.")
            timed = replace(subject.art, points_mm=moved(subject.art.points_mm, matrix))
            return Ink((ink_of(timed),), items, tuple(notes), timed=timed)

    layers: list[Layer] = []
    for numbers, chosen in groups:
        pieces = [(placed[i].subject, placed[i].matrix) for i in numbers]
        layers += inked(pieces, settings, chosen, options, progress)
    for note in islice(_overlaps([(placed[i], own) for group, own in groups for i in group]), 3):
        tell(note)
    is_program = any(item.subject.is_program for item in items)
    paper = items[0].subject.paper
    if paper != WHITE:
        tell(f"The page's background, {paper}, is taken for the paper and is not drawn.")
    return Ink(tuple(passes(layers, options, is_program)), items, tuple(notes), paper)


def _placed(
    sources: Sequence[Source], settings: Settings, options: ItemOptions, progress: Progress
) -> list[Placed]:
    subjects = [subject_of(source, settings, options, progress) for source in sources]
    if isinstance(subjects[0].art, TimedPath) and not (options.fit or options.keep_page):
        options = replace(options, as_is=True)
    placed = _arranged(subjects, settings, options)
    slack = _SCALE_SLACK_FOR_WIDTHS if options.stroke_widths else _SCALE_SLACK
    misjudged = [
        i
        for i, one in enumerate(placed)
        if not 1 / slack <= one.scale / (one.subject.assumed_scale or one.scale) <= slack
    ]
    for i in misjudged:
        subjects[i] = subject_of(sources[i], settings, options, progress, placed[i].scale)
    return _arranged(subjects, settings, options) if misjudged else placed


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


def _overlaps(items: Sequence[tuple[Placed, ItemOptions]]) -> Iterator[str]:
    """Items that were given no place all go to the middle, which is seldom what was meant."""
    for (one, own), (other, others) in combinations(items, 2):
        shared = overlap(one.ink, other.ink)
        is_meant = any(each.at or each.as_is or each.keep_page for each in (own, others))
        if min(shared.width_mm, shared.height_mm) > 0 and not is_meant:
            yield f"{one.subject.name} and {other.subject.name} lie over one another."
