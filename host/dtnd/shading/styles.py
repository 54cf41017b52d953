"""Every style, by its name."""

from importlib import import_module
from typing import cast

from dtnd.shading.picture import Picture, Steps
from dtnd.shading.strokes import Strokes

_MODULES = {"lines": "lines.style", "spiral": "wave"}


def shade_in(style: str, picture: Picture, effort: float, steps: Steps) -> Strokes:
    """Strokes in cells. An effort of 0 is the default; more takes longer and less is quicker."""
    module = import_module(f"dtnd.shading.{_MODULES.get(style, style)}")
    return cast(Strokes, getattr(module, f"shade_{style}")(picture, effort, steps))
