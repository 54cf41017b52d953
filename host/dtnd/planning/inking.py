"""From what is visible, and where it goes, to strokes: lines as they are, and the rest shaded."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from dtnd.drawing.model import Layer
from dtnd.drawing.painting import BLACK, WHITE, Matrix
from dtnd.drawing.photo import Photo
from dtnd.drawing.pictures import LUMA, moved, rgb_of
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
from dtnd.shading.options import ShadeOptions
from dtnd.visibility.model import Region, Visible


class _Unshaded(NamedTuple):
    """A photo and its corners on the wall, or else regions and their outline."""

    art: Photo | list[Region]
    outline_mm: Floats

    @property
    def area_mm2(self) -> float:
        box = extent_of(self.outline_mm)
        return box.width_mm * box.height_mm


def inked(
    pieces: Sequence[tuple[Subject, Matrix]],
    settings: Settings,
    options: ItemOptions,
    job: PlanOptions,
    progress: Progress,
) -> list[Layer]:
    """The layers of sources that share their options, and so any time that is set for them."""
    pens = tuple(pen_colour(word, "pens") for word in job.pens or options.shading.pens)
    colour = options.colour and pen_colour(options.colour, "colour")
    is_one_pen = bool(colour or job.one_pen)
    shading = replace(options.shading, pens=() if is_one_pen else pens)
    lines, unshaded = _chosen_parts(pieces, options, shading.pens)

    def time_of(layers: list[Layer]) -> float:
        layers = passes(list(filter(stroke_count, layers)), PlanOptions(one_pen=job.one_pen), False)
        quiet = Progress(lambda *_: progress.step("Shading"))
        return plan_layers(layers, settings, job, quiet, {})[0].duration_s if layers else 0.0

    spare_s = shading.time_s and shading.time_s - time_of(lines)
    if shading.time_s and spare_s is not None and spare_s <= 0:
        raise OptionError(
            f"The lines alone take {(shading.time_s - spare_s) / 60:.1f} min. "
            "Give more `time`, or draw it smaller."
        )
    shaded: list[Layer] = []
    for art, outline_mm in unshaded:
        progress.step("Shading")
        share = _Unshaded(art, outline_mm).area_mm2 / sum(one.area_mm2 for one in unshaded)
        own = replace(shading, time_s=spare_s and spare_s * share)
        if isinstance(art, Photo):
            from dtnd.shading.photos import shade_photo  # type: ignore

            layers = shade_photo(
                art, outline_mm[:3], settings, own, time_of=time_of, progress=progress
            )
            shaded += compress(layers, chosen(layers, options)) if own.pens else layers
        else:
            from dtnd.shading.fills import shade_regions  # type: ignore

            regions = _for_pens(art, own, is_one_pen)
            layers = shade_regions(regions, settings, own, time_of=time_of, progress=progress)
            shaded += (replace(layer, is_shading=True) for layer in layers)
    layers = list(filter(stroke_count, [*shaded, *lines]))
    if not layers:
        name = pieces[0][0].name
        raise OptionError(f"{name} is too pale or too small to need any ink. Lower `brightness`.")
    return [replace(layer, colour=colour) for layer in layers] if colour else layers


def _chosen_parts(
    pieces: Sequence[tuple[Subject, Matrix]], options: ItemOptions, pens: Sequence[str]
) -> tuple[list[Layer], list[_Unshaded]]:
    """Layers are chosen after placing, so that those drawn on another day are in register."""
    arts = [subject.art for subject, _ in pieces if isinstance(subject.art, Visible)]
    parts: list[Tagged] = []
    for art in arts:
        parts += (*art.layers, *art.regions)
    kept = iter(chosen(parts, options) if parts else ())
    lines: list[Layer] = []
    unshaded = []
    for subject, matrix in pieces:
        if isinstance(subject.art, Photo):
            unshaded.append(_Unshaded(subject.art, moved(subject.outline_mm, matrix)))
        elif isinstance(subject.art, Visible):
            art = subject.art.transformed(matrix)
            lines += compress(art.layers, kept)
            if regions := list(compress(art.regions, kept)):
                unshaded.append(_Unshaded(regions, moved(subject.outline_mm, matrix)))
    return lines, unshaded


def _for_pens(regions: list[Region], options: ShadeOptions, is_one_pen: bool) -> list[Region]:
    """A region's tone depends on its pen. One pen shades several colours as their greys."""
    colours = [region.colour for region in regions]
    if options.pens:
        colours = nearest(colours, options.pens)
    elif is_one_pen and len(set(colours)) > 1:
        colours = [BLACK if LUMA @ rgb_of(regions[0].paper) >= 0.5 else WHITE] * len(regions)
    return [replace(one, colour=colour) for one, colour in zip(regions, colours, strict=True)]
