"""What to draw and how: the options that `dtnd plan` and `dtnd draw` share."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from dtnd.cli.common import FILE
from dtnd.drawing.choices import LAYER_MODES, PEN_CONVENTIONS
from dtnd.errors import DtndError
from dtnd.files.units import parse_length, parse_place, parse_size
from dtnd.planning.options import PlanOptions, Text


def _typed(name: str, parse: Callable[[str], object]) -> "click.ParamType[object]":
    kind = click.types.FuncParamType(parse)
    kind.name = name
    return kind


LENGTH, SIZE = _typed("length", parse_length), _typed("size", parse_size)
PLACE = _typed("x,y", parse_place)
_choice = partial(click.Choice, case_sensitive=False)
_flag = partial(click.option, is_flag=True)

_OPTIONS = (
    click.argument("file", metavar="[IN]", type=FILE, required=False),
    click.option("--text", help="Draw this text in a single-stroke font, in place of IN."),
    click.option("--text-height", type=LENGTH, help="Of a capital.  [default: 20mm]"),
    click.option("--example", type=_choice(("rabbit", "lissajous")), help="A built-in figure."),
    click.option("--fit", type=SIZE, help="Scale to fit 200x150mm, a4, a4-landscape and so on."),
    click.option("--margin", type=LENGTH, help="Keep this clear on each side of --fit."),
    click.option("--at", type=PLACE, help="Centre the drawing here, in mm from home; y is up."),
    click.option("--rotate", type=float, metavar="DEGREES", help="Turn anticlockwise."),
    _flag("--as-is", help="Keep the file's coordinates, with 0,0 at home."),
    _flag("--one-pen", help="Join all layers, and never ask for another pen."),
    _flag("--keep-order", help="Keep the strokes' order and direction."),
    _flag("--pause-each-layer", help="Pause between layers of one colour too."),
    click.option("--pause-every", type=LENGTH, help="Pause after drawing this far, as in 50m."),
    click.option(
        "--pen",
        type=_choice(PEN_CONVENTIONS),
        metavar="KIND",
        help=f"What lowers the pen in G-code: {', '.join(PEN_CONVENTIONS)}.  "
        "[default: told from the file]",
    ),
    click.option("--layers", type=_choice(LAYER_MODES), help="What divides an SVG into layers."),
)


def planning_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command these options. It gets them as a list of `sources`, and `options`."""

    @wraps(command)
    def gathered(
        file: Path | None, text: str | None, text_height: float | None, example: str, **rest: Any
    ) -> Any:
        sources: list[object] = [file] if file else []
        if text is not None:
            sources.append(Text(text) if text_height is None else Text(text, text_height))
        elif text_height is not None:
            raise DtndError("--text-height is only for --text. Use --fit to scale a drawing.")
        if example:
            from dtnd.drawing import examples

            sources.append(getattr(examples, example)())
        values = {field.name: rest.pop(field.name) for field in fields(PlanOptions)}
        options = PlanOptions(**{name: one for name, one in values.items() if one is not None})
        return command(sources=sources, options=options, **rest)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered
