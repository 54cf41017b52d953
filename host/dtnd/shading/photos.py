"""A photo at its place on the wall becomes strokes for each pen."""

import math
from functools import partial

import numpy as np
from PIL import Image

from dtnd.drawing.painting import WHITE
from dtnd.drawing.photo import Photo
from dtnd.drawing.pictures import LUMA, pen_for, rgb_of
from dtnd.drawing.strokes import Layer
from dtnd.errors import DtndError
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.shading.budget import TimeOf, shaded_in_time
from dtnd.shading.colour import adjusted, separated, tone_of
from dtnd.shading.options import ShadeOptions
from dtnd.shading.pace import fast_angle
from dtnd.shading.picture import MIN_CELLS_A_SIDE, Grid, Picture, Steps
from dtnd.shading.raster import Floats, Raster, has_flat_colours
from dtnd.shading.strokes import Strokes
from dtnd.shading.styles import shade_in

_SQUARE_WITHIN = math.radians(12)  # lines this near to a side of the frame are made parallel to it
# Each pen's lines cross the others', darkest pen first. Parallel ones would beat as moiré.
_PEN_TURNS = (0, 20, -20, 40, -40, 60, -60, 80)  # degrees
_MAX_PIXELS_A_CELL = 4  # the finest that any style looks


def shade_photo(
    photo: Photo,
    corners_mm: Floats,
    settings: Settings,
    options: ShadeOptions = ShadeOptions(),  # noqa: B008 (it is frozen)
    *,
    paper: str = WHITE,
    time_of: TimeOf | None = None,
    progress: Progress | None = None,
) -> list[Layer]:
    """A layer for each pen that has ink, from light to dark.

    `corners_mm` are the photo's top left, top right and bottom left corners. Crop it first.
    """
    progress, corners_mm = progress or Progress(), np.asarray(corners_mm, float)
    pen_mm, sides_mm = settings.pen.width_mm, np.hypot(*(corners_mm[1:] - corners_mm[0]).T)
    if sides_mm.min() < MIN_CELLS_A_SIDE * pen_mm:
        raise DtndError(
            f"{photo.name} would be {sides_mm[0]:.3g} x {sides_mm[1]:.3g} mm, which is too small "
            f"for a {pen_mm:g} mm pen. Draw it larger."
        )
    progress.step("Shading")
    excess = int(photo.image.width * pen_mm / sides_mm[0] / _MAX_PIXELS_A_CELL)
    image = adjusted(photo.image.reduce(excess) if excess > 1 else photo.image, options, paper)
    named = dict.fromkeys(pen.lower() for pen in options.pens)
    pens = sorted(named, key=lambda pen: -float(LUMA @ rgb_of(pen))) or [pen_for(paper)]
    pictures = []
    for number, cover in enumerate(reversed(separated(image, pens, paper))):
        progress.step("Shading")
        # The darkest pen traces the edges of the whole photo.
        is_own = number > 0 or options.style == "trace" or len(pens) == 1
        images = cover, cover if is_own else tone_of(image, paper)
        turn = _angle(corners_mm, settings, options, number)
        pictures.append(_picture(*images, corners_mm, turn, settings, options, number == 0))

    def shade(effort: float, steps: Steps) -> list[Layer]:
        layers = []
        for number, (pen, picture) in enumerate(zip(pens, reversed(pictures), strict=True)):
            if picture.tone.max() > 0.02:
                strokes = shade_in(options.style, picture, effort, steps.part(number, len(pens)))
                strokes = _in_frame(strokes, picture.grid, corners_mm, pen_mm)
                layers.append(strokes.as_layer("", pen))
        return [layer for layer in layers if len(layer.points_mm)]

    return shaded_in_time(shade, options.time_s, time_of, progress)


def _angle(corners_mm: Floats, settings: Settings, options: ShadeOptions, pen: int) -> float:
    top_x_mm, top_y_mm = corners_mm[1] - corners_mm[0]
    top, turn = math.atan2(top_y_mm, top_x_mm), math.radians(_PEN_TURNS[pen])
    if options.style == "trace":
        return top
    if options.angle is not None:
        return math.radians(options.angle) + turn
    fast = float(fast_angle(settings, corners_mm[1:].mean(axis=0)))
    skew = math.remainder(fast - top, math.pi / 2)
    return turn + (fast - skew if abs(skew) < _SQUARE_WITHIN else fast)


def _picture(
    cover: Image.Image,
    detail: Image.Image,
    corners_mm: Floats,
    angle: float,
    settings: Settings,
    options: ShadeOptions,
    has_edges: bool,
) -> Picture:
    top_left, top_right, bottom_left = corners_mm
    frame_mm = np.array([top_left, top_right, top_right + bottom_left - top_left, bottom_left])
    grid = Grid.around(frame_mm, angle, settings.pen.width_mm)
    frame = grid.in_cells(frame_mm)
    tone = _sampled(cover, frame, grid.shape, grid.shape, fades=True)
    detail_at = partial(_sampled, detail, frame, grid.shape)
    pixels_a_cell = cover.width / math.dist(frame[0], frame[1])
    contrast = _edge_contrast(detail) if has_edges else 0.0
    return Picture(
        grid, grid.pace(settings), frame, tone, detail_at, options.darkest, pixels_a_cell, contrast
    )


def _edge_contrast(detail: Image.Image) -> float:
    """Pale flat colours get all their outlines. In a pale photo, that would trace the grain."""
    tones = np.array(detail.resize((120, 120), Image.Resampling.NEAREST), np.float32)
    tones /= 255
    return max(0.6 / max(float(np.ptp(tones)), 0.15), 1.0) if has_flat_colours(tones) else 1.0


def _sampled(
    image: Image.Image,
    frame: Floats,
    cells: tuple[int, int],
    shape: tuple[int, int],
    *,
    fades: bool = False,
) -> Raster:
    """The image in the frame. Beyond it is nothing if it `fades`, or else no edge to trace."""
    corners = frame * shape / cells
    sides = corners[[1, 3]] - corners[0]
    width, height = (max(round(side), 1) for side in np.hypot(*sides.T))
    levels = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
    margin = 0 if fades else 12
    to_image = np.linalg.inv(sides) * (width, height)
    x, y = margin - corners[0] @ to_image
    (xu, yu), (xv, yv) = to_image
    padded = Image.fromarray(np.pad(levels, margin, "edge"))
    # Pillow's rows are the grid's columns.
    turned = padded.transform(
        shape[::-1], Image.Transform.AFFINE, (xv, xu, x, yv, yu, y), Image.Resampling.BILINEAR
    )
    return np.asarray(np.asarray(turned) / np.float32(255), np.float32)


def _in_frame(strokes: Strokes, grid: Grid, corners_mm: Floats, pen_mm: float) -> Strokes:
    """On the wall. Ink that laps over the frame is moved in, and whatever is far out is dropped."""
    sides_mm = corners_mm[1:] - corners_mm[0]
    pen = pen_mm / np.hypot(*sides_mm.T)
    shares = (grid.on_wall(strokes.points) - corners_mm[0]) @ np.linalg.inv(sides_mm)
    inside = np.clip(shares, pen / 2, 1 - pen / 2)
    is_near = (np.abs(inside - shares) < 4 * pen).all(axis=1) | (len(strokes.sizes) == 1)
    return Strokes(inside @ sides_mm + corners_mm[0], strokes.bounds).where(is_near)
