"""Ink as it will look: at the pen's width, and darker where two pens cross."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image, ImageChops

from dtnd.drawing.pictures import is_dark, rgb_of
from dtnd.files.figures import in_chunks, with_breaks
from dtnd.geometry import Area
from dtnd.report.scene import Scene

# Lines that touch must leave no seam of antialiasing, so they are drawn large and reduced.
_OVERSAMPLING = 3
_FAINTEST_INK = 0.08  # in luma from the paper; anything fainter is shown this much


def ink_image(scene: Scene, view: Area, width_px: int, wall: str) -> Image.Image:
    """The part of the wall that is in `view`."""
    px_per_mm = width_px / view.width_mm
    size = width_px, max(1, round(view.height_mm * px_per_mm))
    left, top = view.left_mm, view.top_mm
    image, paper = Image.new("RGB", size, wall), scene.paper
    corners_mm = [(paper.left_mm, paper.top_mm), (paper.right_mm, paper.bottom_mm)]
    corners = np.subtract(corners_mm, (left, top)) * (px_per_mm, -px_per_mm)
    image.paste(scene.paper_colour, tuple(np.rint(corners.clip(0, size)).astype(int).flat))

    fine_per_mm = px_per_mm * _OVERSAMPLING
    to_pixels = Affine2D().translate(-left, -view.bottom_mm).scale(fine_per_mm)
    fine_size = size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING
    renderer: Any = RendererAgg(*fine_size, 72)  # type: ignore[no-untyped-call]
    pen = renderer.new_gc()
    pen.set_linewidth(scene.pen_width_mm * fine_per_mm)
    pen.set_capstyle("round")
    pen.set_snap(False)
    is_paint = is_dark(rgb_of(scene.paper_colour))  # pens for dark paper are opaque
    for colour in dict.fromkeys(layer.colour for layer in scene.layers):
        renderer.clear()
        strokes = [one for layer in scene.layers if layer.colour == colour for one in layer.strokes]
        for chunk in in_chunks(with_breaks(strokes)):
            renderer.draw_path(pen, Path(chunk), to_pixels)
        cover = Image.fromarray(np.asarray(renderer.buffer_rgba())[..., 3]).reduce(_OVERSAMPLING)
        ink = Image.new("RGB", size, shown_colour(colour, scene.paper_colour))
        image.paste(ink if is_paint else ImageChops.multiply(image, ink), mask=cover)
    return image


def shown_colour(colour: str, paper: str) -> str:
    """Ink of the paper's own colour would not show."""
    if np.abs(rgb_of(colour) - rgb_of(paper)).max() >= _FAINTEST_INK:
        return colour
    return "#555555" if is_dark(rgb_of(paper)) else "#cccccc"
