"""`--render outline` against what resvg shows, for the SVG files under `--drawings`.

Each page is scaled to 100 mm. resvg renders it with and without its strokes, and the difference is
the visible strokes. Nothing but the page's size and its paper's colour comes from our reader.
All text is set in one font, since resvg and we choose differently for a font that is missing.
"""

import io
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
import resvg_py
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks.table import Options, Row
from dtnd.drawing.model import Drawing
from dtnd.drawing.pictures import rgb_of
from dtnd.drawing.read import read_drawing
from dtnd.drawing.svg.values import MM_PER_PX
from dtnd.errors import DtndError
from dtnd.files.disk import NamedBytes
from dtnd.visibility.visible import visible

PAGE_MM, PIXELS_PER_MM = 100, 2 / 0.3
_SEEN, _PLAIN = 5, 40  # levels of 255: what counts as visible, and as too plain to leave out
_NO_STROKES = "* {stroke: none !important}"
_ONE_FONT = b'<style>* {font-family: "DejaVu Sans" !important}</style>'
_DEFAULTS = {
    "background": "#ffffff",
    "dpi": 96,
    "skip_system_fonts": True,
    "font_dirs": [str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
}


class Likeness(NamedTuple):
    """Images of what is wrong."""

    shown: np.ndarray  # resvg's picture
    ink: np.ndarray
    stray: np.ndarray  # ink over 0.3 mm from all that is visible
    missing: np.ndarray  # strokes with no ink within their width and 0.3 mm
    off_edge: np.ndarray  # ink over 0.3 mm from any stroke or change of colour
    lost_edge: np.ndarray  # plain edges of fills with no ink near them

    @property
    def is_right(self) -> bool:
        return not (self.stray.any() or self.missing.any())

    @property
    def is_exact(self) -> bool:
        return self.is_right and not (self.off_edge.any() or self.lost_edge.any())


def run(options: Options) -> Iterator[Row]:
    files = sorted(options.drawings.rglob("*.svg")) if options.drawings else []
    files = random.Random(options.seed).sample(
        files, min(len(files), 20 if options.quick else 2100)
    )
    right = exact = count = 0
    for file in files:
        try:
            found = compare(file)
        except ValueError:
            print(f"resvg cannot read {file}")
            continue
        except DtndError as error:
            print(f"refused: {error}")
        else:
            right += found.is_right
            exact += found.is_exact
            if not found.is_right:
                print(f"{file}: {found.stray.sum()} stray, {found.missing.sum()} missing pixels")
        count += 1
    if count:
        label = f"Of {count:,} SVG files, those with no stray ink and no stroke missing, by resvg"
        yield Row("svg_right_percent", label, 100 * right / count, "%", "at least 99%")
        label = "… and with ink on all plain edges, and on nothing but edges and strokes"
        yield Row("svg_exact_percent", label, 100 * exact / count, "%")


def compare(source: Path) -> Likeness:
    start, end, rest = source.read_bytes().rpartition(b"</svg>")
    file = NamedBytes(source.name, start + _ONE_FONT * (b"<text" in start) + end + rest)
    try:
        page = read_drawing(file, flatness_mm=1e3).painting
    except DtndError:
        shown = render(file, width=500)
        if np.ptp(shown, axis=(0, 1)).max() >= _SEEN:
            raise
        return Likeness(shown, *np.zeros((5, *shown.shape[:2]), dtype=bool))  # rightly refused
    _, bottom, right, _ = page.page_mm or page.extent_mm
    scale = PAGE_MM / max(right, -bottom, 1e-3)
    drawing = read_drawing(file, scale_for=lambda *_: scale)
    assert isinstance(drawing, Drawing)
    art = visible(drawing.painting, shaded=False, scale=scale)

    zoom = scale * PIXELS_PER_MM * MM_PER_PX
    is_white = any("all white" in note for note in art.notes)
    paper = "#000000" if is_white else "#ffffff"
    options = {"zoom": zoom, "background": paper}
    shown, fills = render(file, **options), render(file, style_sheet=_NO_STROKES, **options)
    rows, columns = shown.shape[:2]
    to_pixels = np.array((zoom, -zoom)) / MM_PER_PX
    if page.page_mm:  # resvg rounds the page to whole pixels, before it zooms and after
        to_pixels = (columns, rows) / np.rint(np.array((right, bottom)) / MM_PER_PX) / MM_PER_PX
    canvas = Image.new("1", (columns, rows))
    for layer in art.layers:
        for stroke in layer.strokes():
            pixels = np.clip(stroke * to_pixels, 0, (columns - 1, rows - 1)).astype(int)
            ImageDraw.Draw(canvas).line(np.vstack((pixels, pixels[-1])).ravel().tolist(), 1)
    ink = np.asarray(canvas)

    is_seen = _most(shown - 255 * rgb_of(paper if is_white else art.paper)) >= _SEEN
    is_stroke = _most(shown - fills) >= _SEEN
    contrast = _most(ndimage.morphological_gradient(shown, (3, 3, 1)))
    contrast[[0, -1]], contrast[:, [0, -1]] = is_seen[[0, -1]] * _SEEN, is_seen[:, [0, -1]] * _SEEN
    from_ink = ndimage.distance_transform_edt(~ink)
    # A stroke is drawn along its middle, so it may reach its own width from the ink.
    radii = ndimage.distance_transform_edt(is_stroke) if is_stroke.any() else np.zeros(ink.shape)
    reach = np.zeros(ink.shape)
    for most in 2 ** np.arange(1, 2 + int(np.log2(radii.max() + 1))):
        reach = np.maximum(reach, 2 * ndimage.maximum_filter(radii * (radii <= most), 3 * most))
    is_far = (from_ink > reach + 0.3 * PIXELS_PER_MM + 1) | ~ink.any()
    is_plain_stroke = (_most(shown - fills) >= _PLAIN) & (
        _most(shown - 255 * rgb_of(art.paper)) >= _PLAIN
    )
    return Likeness(
        shown,
        ink,
        ink & ~_near(is_seen | is_stroke),
        _without_specks(is_plain_stroke & is_far & _near(contrast >= _PLAIN)),
        _without_specks(ink & ~_near(is_stroke | (contrast >= _SEEN))),
        _without_specks((contrast >= 2 * _PLAIN) & is_far),
    )


def render(file: NamedBytes, **options: object) -> np.ndarray:
    data = resvg_py.svg_to_bytes(file.data.decode(errors="replace"), **_DEFAULTS | options)
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(np.int16)


def _most(channels: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(abs(channels), 2, 0)
    return np.maximum(np.maximum(red, green), blue)


def _near(is_set: np.ndarray) -> np.ndarray:
    """Within 0.3 mm."""
    return ndimage.binary_dilation(is_set, iterations=2)


def _without_specks(is_set: np.ndarray) -> np.ndarray:
    """A mitre's tip or a seam of anti-aliasing is no line. What is kept is 1 mm long or more."""
    labels, _ = ndimage.label(is_set, np.ones((3, 3)))
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        if max(rows.stop - rows.start, columns.stop - columns.start) < PIXELS_PER_MM:
            is_set[rows, columns] &= labels[rows, columns] != number
    return is_set
