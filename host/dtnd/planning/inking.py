"""From what is visible, and where it goes, to strokes: lines as they are, and the rest shaded."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from dtnd.drawing.model import Layer
from dtnd.drawing.painting import BLACK, WHITE, Matrix
from dtnd.drawing.photo import Photo
from dtnd.drawing.pictures import LUMA, moved, rgb_of
from dtnd.errors import DtndError
from dtnd.planning.colours import nearest, pen_colour
from dtnd.planning.errors import OptionError
from dtnd.planning.options import ItemOptions, PlanOptions
from dtnd.planning.pens import Tagged, chosen, passes
from dtnd.planning.placement import extent_of
from dtnd.planning.strokes import Floats, stroke_count
from dtnd.planning.subject import Subject
from dtnd.planning.timing import plan_layers
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.visibility.model import Region, Visible


class _Pen(NamedTuple):
    """Stands for a layer of a photo that is not shaded yet."""

    colour: str
    name: str = ""


class _Unshaded(NamedTuple):
    art: Photo | list[Region]
    outline_mm: Floats  # on the wall; a photo's corners
    skipped_pens: Collection[str] = ()

    @property
    def area_mm2(self) -> float:
        box = extent_of(self.outline_mm)
        return box.width_mm * box.height_mm


def inked(
    pieces: Sequence[tuple[Subject, Matrix]],
    settings: Settings,
    options: ItemOptions,
    job: PlanOptions,
    paper: str,
    progress: Progress,
) -> list[Layer]:
    """The layers of sources that share their options, and so any time that is set for them."""
    pens = tuple(pen_colour(word, "pens") for word in job.pens or options.shading.pens)
    colour = options.colour and pen_colour(options.colour, "colour")
    is_one_pen = bool(colour or job.one_pen)
    pens = () if is_one_pen else pens
    layers, unshaded = _chosen_parts(pieces, options, pens or [_pen_for(paper)], paper)

    def time_with(shading: list[Layer]) -> float:
        strokes = list(filter(stroke_count, [*shading, *layers]))
        if not strokes:
            return 0.0
        quiet = Progress(lambda *_: progress.step("Shading"))
        in_order = passes(strokes, PlanOptions(one_pen=is_one_pen), has_stops=False)
        return plan_layers(in_order, settings, job, quiet, {})[0].duration_s

    time_s = options.shading.time_s
    spare_s = time_s - time_with([]) if time_s else 0.0
    if time_s and spare_s <= 0:
        raise OptionError(
            f"The lines alone take {(time_s - spare_s) / 60:.3g} min. "
            "Give more `time`, or draw it smaller."
        )
    areas_mm2 = [one.area_mm2 for one in unshaded]
    for number, (art, outline_mm, skipped_pens) in enumerate(unshaded, 1):
        # Each may use all the time that is not kept for those after it.
        kept_s = spare_s * sum(areas_mm2[number:]) / sum(areas_mm2)
        own = replace(options.shading, time_s=time_s and time_s - kept_s)
        if isinstance(art, Photo):
            from dtnd.shading.photos import shade_photo

            own = replace(own, pens=pens)
            shaded = shade_photo(
                art,
                outline_mm[:3],
                settings,
                own,
                paper=paper,
                time_of=time_with,
                progress=progress,
            )
            drawn = (layer for layer in shaded if layer.colour not in skipped_pens)
            layers += (replace(layer, is_shading=False) for layer in drawn)
        else:
            from dtnd.shading.fills import shade_regions

            regions = _for_pens(art, pens, is_one_pen)
            shaded = shade_regions(
                regions,
                settings,
                own,
                time_of=time_with,
                progress=progress,
            )
            layers[:0] = _moved_to(paper, art[0].paper, shaded)
    layers = list(filter(stroke_count, layers))
    if not layers:
        raise DtndError(f"{pieces[0][0].name} is too pale to need any ink. Make it darker.")
    return [replace(layer, colour=colour) for layer in layers] if colour else layers


def _chosen_parts(
    pieces: Sequence[tuple[Subject, Matrix]],
    options: ItemOptions,
    photo_pens: Sequence[str],
    paper: str,
) -> tuple[list[Layer], list[_Unshaded]]:
    """Layers are chosen after placing, so that those drawn on another day are in register."""
    parts: list[Tagged] = []
    for art in (subject.art for subject, _ in pieces):
        parts += (*art.layers, *art.regions) if isinstance(art, Visible) else map(_Pen, photo_pens)
    kept = iter(chosen(parts, options))
    lines: list[Layer] = []
    unshaded = []
    for subject, matrix in pieces:
        if isinstance(subject.art, Visible):
            art = subject.art.transformed(matrix)
            lines += _moved_to(paper, art.paper, list(compress(art.layers, kept)))
            if regions := list(compress(art.regions, kept)):
                unshaded.append(_Unshaded(regions, moved(subject.outline_mm, matrix)))
        elif isinstance(subject.art, Photo):
            skipped = {*photo_pens} - {*compress(photo_pens, kept)}
            unshaded.append(_Unshaded(subject.art, moved(subject.outline_mm, matrix), skipped))
    # Fills have little use for spare time, so photos come last and get it.
    return lines, sorted(unshaded, key=lambda one: isinstance(one.art, Photo))


def _moved_to(paper: str, own_paper: str, layers: list[Layer]) -> list[Layer]:
    """Black ink that was meant for light paper becomes white on dark, and the other way round."""
    old, new = _pen_for(own_paper), _pen_for(paper)
    return [replace(layer, colour=new) if layer.colour == old else layer for layer in layers]


def _pen_for(paper: str) -> str:
    return BLACK if LUMA @ rgb_of(paper) >= 0.5 else WHITE


def _for_pens(regions: list[Region], pens: Sequence[str], is_one_pen: bool) -> list[Region]:
    """A region's tone depends on its pen. One pen shades several colours as their greys."""
    colours = [region.colour for region in regions]
    if pens:
        colours = nearest(colours, pens)
    elif is_one_pen and len(set(colours)) > 1:
        colours = [_pen_for(regions[0].paper)] * len(regions)
    return [replace(one, colour=colour) for one, colour in zip(regions, colours, strict=True)]
