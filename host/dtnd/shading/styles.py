"""Every style, by its name."""

from collections.abc import Callable
from functools import partial

from dtnd.shading.crosshatch import shade_crosshatch
from dtnd.shading.lines.style import shade_lines
from dtnd.shading.picture import Picture, Steps
from dtnd.shading.sketch import shade_sketch
from dtnd.shading.strokes import Strokes
from dtnd.shading.trace import shade_trace
from dtnd.shading.wave import shade_waves
from dtnd.shading.wave_guides import rows, spiral

_STYLES: dict[str, Callable[[Picture, float, Steps], Strokes]] = {
    "lines": shade_lines,
    "wave": partial(shade_waves, rows),
    "spiral": partial(shade_waves, spiral),
    "crosshatch": shade_crosshatch,
    "sketch": shade_sketch,
    "trace": shade_trace,
}


def shade_in(style: str, picture: Picture, effort: float, steps: Steps) -> Strokes:
    """Strokes in cells. An effort of 0 is the default; more takes longer and less is quicker."""
    return _STYLES[style](picture, effort, steps)
