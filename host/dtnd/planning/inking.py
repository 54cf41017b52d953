"""From what is visible, and where it goes, to strokes: lines as they are, and the rest shaded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

from dtnd.drawing.model import LeftOut
from dtnd.drawing.painting import Matrix
from dtnd.drawing.photo import Photo
from dtnd.drawing.pictures import moved, pen_for
from dtnd.drawing.strokes import Floats, Layer, stroke_count
from dtnd.errors import DtndError
from dtnd.planning.colours import is_alike, nearest, pen_colour
from dtnd.planning.errors import OptionError
from dtnd.planning.options import ItemOptions, PlanOptions
from dtnd.planning.pens import Tagged, chosen, label, passes
from dtnd.planning.placement import extent_of
from dtnd.planning.subject import Subject
from dtnd.planning.timing import plan_layers
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.visibility.model import Region, Visible


class _Pen(NamedTuple):
    """Stands for a layer of a photo that is not shaded yet."""

    colour: str
    name: str = ""


@dataclass
class _Piece:
    """A source on the wall. Its shading joins its `layers` once it is made."""

    subject: Subject
    outline_mm: Floats  # a photo's corners
    layers: list[Layer]
    regions: list[Region]
    photo_pens: list[str]  # those that are to be drawn

    @property
    def shaded_mm2(self) -> float:
        box = extent_of(self.outline_mm)
        return box.width_mm * box.height_mm if self.regions or self.photo_pens else 0.0

    def chosen(self, photo_layers: list[Layer]) -> list[Layer]:
        return [layer for layer in photo_layers if layer.colour in self.photo_pens]


def inked(
    placed: Sequence[tuple[Subject, Matrix]],
    settings: Settings,
    options: ItemOptions,
    job: PlanOptions,
    paper: str,
    progress: Progress,
) -> list[Layer]:
    """The layers of sources that share their options, and so any time that is set for them."""
    colour = options.colour and pen_colour(options.colour, "colour")
    is_one_pen = bool(colour or job.one_pen)
    owned = () if is_one_pen else job.pens or options.shading.pens
    pens = tuple(pen_colour(word, "pens") for word in owned)
    pieces = _chosen_pieces(placed, options, pens or [pen_for(paper)], paper)

    def so_far(*more: Layer) -> list[Layer]:
        return list(filter(stroke_count, chain(more, *(piece.layers for piece in pieces))))

    def time_with(shading: list[Layer], piece: _Piece | None = None) -> float:
        if not (layers := so_far(*(piece.chosen(shading) if piece else shading))):
            return 0.0
        quiet = Progress(lambda *_: progress.step("Shading"))
        layers = passes(layers, PlanOptions(one_pen=is_one_pen), has_stops=False)
        return plan_layers(layers, settings, job, quiet, {})[0].duration_s

    time_s = options.shading.time_s
    spare_s = time_s - time_with([]) if time_s else 0.0
    if time_s and spare_s <= 0:
        raise OptionError(
            f"The lines alone take {(time_s - spare_s) / 60:.3g} min. "
            "Give more `time`, or draw it smaller."
        )
    # Each may use the time that is not kept for later ones. Photos have most use for what is left.
    waiting = [one for one in pieces if one.regions] + [one for one in pieces if one.photo_pens]
    for number, piece in enumerate(waiting, 1):
        later_mm2 = sum(one.shaded_mm2 for one in waiting[number:])
        kept_s = spare_s * later_mm2 / sum(one.shaded_mm2 for one in waiting)
        own = replace(options.shading, time_s=time_s and time_s - kept_s)
        told = _only_losses(progress) if kept_s else progress
        if isinstance(photo := piece.subject.art, Photo):
            from dtnd.shading.photos import shade_photo

            if all(is_alike(pen, paper) for pen in ([colour] if colour else piece.photo_pens)):
                raise OptionError("The pen has the paper's colour. Give `paper_colour` too.")
            corners_mm, own = piece.outline_mm[:3], replace(own, pens=pens)
            time_of = partial(time_with, piece=piece)
            shaded = shade_photo(
                photo, corners_mm, settings, own, paper=paper, time_of=time_of, progress=told
            )
            piece.layers = [replace(layer, is_shading=False) for layer in piece.chosen(shaded)]
        else:
            from dtnd.shading.fills import shade_regions

            regions = _for_pens(piece.regions, pens, is_one_pen)
            shaded = shade_regions(regions, settings, own, time_of=time_with, progress=told)
            shaded = _moved_to(paper, piece.subject.paper, shaded)
            piece.layers = _in_file_order([*shaded, *piece.layers], piece.subject.layer_names)
    if not (layers := so_far()):
        raise DtndError(f"{pieces[0].subject.name} is too pale to need any ink. Make it darker.")
    for piece in waiting:
        if not any(map(stroke_count, piece.layers)):
            progress.note(LeftOut(f"{piece.subject.name} is too pale to need any ink."))
    return [replace(layer, colour=colour) for layer in layers] if colour else layers


def _chosen_pieces(
    placed: Sequence[tuple[Subject, Matrix]], options: ItemOptions, pens: Sequence[str], paper: str
) -> list[_Piece]:
    """Layers are chosen after placing, so that those drawn on another day are in register."""
    placed = [(_unshadowed_on(paper, subject), matrix) for subject, matrix in placed]
    parts: list[Tagged] = []
    for art in (subject.art for subject, _ in placed):
        parts += (*art.layers, *art.regions) if isinstance(art, Visible) else map(_Pen, pens)
    kept, pieces = iter(chosen(parts, options)), []
    for subject, matrix in placed:
        outline_mm = moved(subject.outline_mm, matrix)
        if isinstance(subject.art, Visible):
            art = subject.art.transformed(matrix)
            lines = _moved_to(paper, art.paper, list(compress(art.layers, kept)))
            pieces.append(_Piece(subject, outline_mm, lines, list(compress(art.regions, kept)), []))
        else:
            pieces.append(_Piece(subject, outline_mm, [], [], list(compress(pens, kept))))
    return pieces


def _unshadowed_on(paper: str, subject: Subject) -> Subject:
    """On dark paper, black ink becomes white, and that is no shadow."""
    art = subject.art
    if not isinstance(art, Visible) or pen_for(paper) == pen_for(art.paper):
        return subject
    regions = tuple(region for region in art.regions if not region.over)
    return replace(subject, art=replace(art, regions=regions))


def _only_losses(progress: Progress) -> Progress:
    """How much of its share of the time one source took is of no interest."""

    def tell(note: str) -> None:
        if isinstance(note, LeftOut):
            progress.note(note)

    return Progress(progress.step, tell)


def _in_file_order(layers: list[Layer], names: Sequence[str]) -> list[Layer]:
    """By the file's layers, and within one, each colour's shading and then its lines."""
    rank = {name: number for number, name in reversed(list(enumerate(names)))}
    first = {(label(one), one.colour): i for i, one in reversed(list(enumerate(layers)))}
    return sorted(layers, key=lambda one: (rank.get(label(one), 0), first[label(one), one.colour]))


def _moved_to(paper: str, own_paper: str, layers: list[Layer]) -> list[Layer]:
    """Black ink that was meant for light paper becomes white on dark, and the other way round."""
    old, new = pen_for(own_paper), pen_for(paper)
    if old == new:
        return layers
    return [replace(one, colour=new) if is_alike(one.colour, old) else one for one in layers]


def _for_pens(regions: list[Region], pens: Sequence[str], is_one_pen: bool) -> list[Region]:
    """A region's tone depends on its pen. One pen shades several colours as their greys."""
    colours = list({one.colour for one in regions} | {one.over for one in regions if one.over})
    taken = colours
    if pens:
        taken = nearest(colours, pens)
    elif is_one_pen and len({one.colour for one in regions}) > 1:
        taken = [pen_for(regions[0].paper)] * len(colours)
    pen_of = dict(zip(colours, taken, strict=True))
    # A pen that draws both a colour and its shadow gives the whole tone at once.
    kept = [one for one in regions if pen_of[one.colour] != pen_of.get(one.over)]
    return [replace(one, colour=pen_of[one.colour]) for one in kept]
