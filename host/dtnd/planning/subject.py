"""One source, read and reduced to what is visible of it. It is still in the file's millimetres."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtnd.drawing.model import Drawing, LeftOut, TimedPath
from dtnd.drawing.painting import WHITE
from dtnd.drawing.photo import Photo
from dtnd.drawing.read import read_drawing
from dtnd.drawing.strokes import Floats, stroke_count
from dtnd.drawing.wireframe import wireframe
from dtnd.errors import DtndError
from dtnd.geometry import Area
from dtnd.planning.errors import OptionError
from dtnd.planning.options import ItemOptions, Source, Text
from dtnd.planning.placement import Room, corners_of, extent_of, largest_scale
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.visibility.model import Visible


class Cropped(LeftOut):
    """A note that the page's edge cut the drawing."""

    undo = "no_crop"  # the option that keeps it


@dataclass(frozen=True)
class Subject:
    name: str
    art: Visible | Photo | TimedPath
    outline_mm: Floats  # points whose extent, at any turn, is that of the ink
    notes: tuple[str, ...] = ()
    page: Area | None = None
    is_text: bool = False
    layer_names: tuple[str, ...] = ()  # in the file's order
    has_stops: bool = False  # its layers are a program's steps
    assumed_scale: float | None = None  # if what is visible depends on it

    @property
    def paper(self) -> str:
        return self.art.paper if isinstance(self.art, Visible) else WHITE


def read(
    source: Source,
    settings: Settings,
    options: ItemOptions,
    scale: float | None = None,
) -> Drawing | Photo | TimedPath:
    """Read a source, with its curves as fine as their size on the wall needs.

    The result is a source too, for a caller that will compose it again and again.
    """
    if isinstance(source, Drawing | Photo | TimedPath):
        return source
    if isinstance(source, Text):
        from dtnd.drawing.text import text_drawing

        return text_drawing(source.text, source.height_mm, source.font)
    room = Room.of(options, settings)
    return read_drawing(
        Path(source) if isinstance(source, str) else source,
        flatness_mm=settings.limits.tolerance_mm / 10,
        scale_for=lambda *size_mm: scale or largest_scale(options, room, *size_mm),
        pen=options.pen,
        layers=options.layers,
        page=options.page,
    )


def subject_of(
    source: Source,
    settings: Settings,
    options: ItemOptions,
    progress: Progress,
    scale: float | None = None,
) -> Subject:
    """`scale` is how placement will enlarge it. Without that, it is estimated."""
    progress.step("Reading")
    drawing = read(source, settings, options, scale)
    if isinstance(drawing, Photo):
        photo = drawing.cropped(options.shading.crop)
        frame = Area.around((0, 0), photo.size_mm)
        return Subject(photo.name, photo, corners_of(frame), photo.notes, frame)
    if isinstance(drawing, TimedPath):
        if not drawing.pen_down[:-1].any():
            raise DtndError(f"{drawing.name} never puts the pen down. Set its pen column to 1.")
        return Subject(drawing.name, drawing, drawing.points_mm, drawing.notes)

    painting = drawing.painting
    page = Area(*painting.page_mm) if painting and painting.page_mm else None
    if painting and options.render != "wireframe":
        from dtnd.visibility.visible import visible

        frame = page if page and options.keep_page else Area(*painting.extent_mm)
        room = Room.of(options, settings)
        scale = scale or largest_scale(options, room, frame.width_mm, frame.height_mm)
        progress.step("Hiding")
        art = visible(
            painting,
            shaded=options.render == "shaded",
            pen_width_mm=settings.pen.width_mm,
            scale=scale,
            crop=not options.no_crop,
            stroke_widths=options.stroke_widths,
            progress=progress,
        )
        if options.fit and not options.keep_page and not all(one.is_flat for one in art.regions):
            from dtnd.planning.fading import without_faded_margins

            art = without_faded_margins(art, settings.pen.width_mm / scale)
    else:
        layers = wireframe(painting) if painting else drawing.layers
        art, scale = Visible(tuple(filter(stroke_count, layers))), None
    notes = (*drawing.notes, *art.notes, *_crop_notes(art))
    if not (art.layers or art.regions):
        for note in notes:
            progress.note(note)
        raise _nothing_to_draw(drawing, art)
    outline_mm = _outline(art)
    if not np.isfinite(outline_mm).all():
        raise DtndError(f"{drawing.name} has coordinates that are not finite. Remove those points.")
    is_text = isinstance(source, Text)
    page = extent_of(outline_mm) if is_text else page
    names = tuple(group.name for group in painting.groups) if painting else ()
    has_stops = drawing.is_program and len(drawing.layers) > 1
    return Subject(drawing.name, art, outline_mm, notes, page, is_text, names, has_stops, scale)


def _outline(art: Visible) -> Floats:
    points_mm = [layer.points_mm for layer in art.layers]
    if art.regions:
        import shapely

        points_mm.append(shapely.get_coordinates([region.area for region in art.regions]))
    return np.concatenate(points_mm, dtype=np.float64)


def _crop_notes(art: Visible) -> list[Cropped]:
    if not art.cropped_mm:
        return []
    percent = round(100 * art.cropped_share)
    share = {0: "under 1%", 100: "over 99%"}.get(percent, f"{percent}%")
    length = f"{art.cropped_mm:,.{0 if art.cropped_mm >= 10 else 1}f} mm"
    return [Cropped(f"The page's edge crops {length} of line, {share} of the drawing.")]


def _nothing_to_draw(drawing: Drawing, art: Visible) -> DtndError:
    if art.cropped_mm:
        return OptionError(f"All of {drawing.name} lies off its page. Give `no_crop` to draw it.")
    if any(map(stroke_count, drawing.layers)):
        return OptionError(
            f"{drawing.name} shows nothing: its shapes are hidden, or have the paper's colour. "
            "`render` wireframe draws every path."
        )
    return DtndError(f"{drawing.name} has nothing to draw. Add at least one stroke.")
