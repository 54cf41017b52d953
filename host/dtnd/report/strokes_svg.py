"""A path file's strokes as a plain SVG at true size, for an editor or another plotter."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

import numpy as np
import shapely

from dtnd.drawing.strokes import Floats
from dtnd.files.outputs import CREATOR
from dtnd.geometry import Area
from dtnd.report.scene import Scene

_ERROR_MM = 0.01  # a straight line comes back from the board's samples in many pieces


def strokes_svg(scene: Scene) -> bytes:
    """The page is the sheet, and each layer is an Inkscape layer."""
    page = scene.page
    size = f"{page.width_mm:.3f}", f"{page.height_mm:.3f}"
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:dc="http://purl.org/dc/elements/1.1/"',
        '  xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"',
        '  width="{0}mm" height="{1}mm" viewBox="0 0 {0} {1}" fill="none"'.format(*size),
        f'  stroke-width="{scene.pen_width_mm:g}" stroke-linecap="round" stroke-linejoin="round">',
        f"<metadata><dc:title>{CREATOR}</dc:title></metadata>",
    ]
    for layer in scene.layers:
        label = quoteattr("".join(filter(str.isprintable, layer.name)) or layer.colour)
        lines.append(
            f'<g inkscape:groupmode="layer" inkscape:label={label} stroke="{layer.colour}">'
        )
        lines += [*_paths(layer.strokes, page), "</g>"]
    return "\n".join([*lines, "</svg>\n"]).encode()


def _paths(strokes: Sequence[Floats], page: Area) -> Iterator[str]:
    for stroke in strokes:
        points_mm = (np.vstack((stroke, stroke[-1])) - (page.left_mm, page.top_mm)) * (1, -1)
        line = shapely.simplify(shapely.linestrings(points_mm), _ERROR_MM, preserve_topology=False)
        points_mm = shapely.get_coordinates(line) if line.length else points_mm[[0, 0]]
        yield '<path d="M' + " ".join(f"{x:.3f},{y:.3f}" for x, y in points_mm.tolist()) + '"/>'
