"""What to draw and how: the options that `dtnd plan` and `dtnd draw` share."""

from dataclasses import fields
from functools import partial
from itertools import chain, pairwise
from typing import Any

import click
from click.core import ParameterSource

from dtnd.cli.common import FILE
from dtnd.cli.option_types import BOX, DURATION, FACTOR, FIT, LENGTH, PAIRS, PERCENT, PLACE, WORDS
from dtnd.drawing.choices import FONTS, LAYER_MODES, PEN_CONVENTIONS
from dtnd.errors import DtndError
from dtnd.planning.options import RENDER_MODES, Item, ItemOptions, PlanOptions, Source, Text
from dtnd.shading.options import STYLES, ShadeOptions

_AND = "--and"
_choice = partial(click.Choice, case_sensitive=False)


def _option(names: str, kind: Any, text: str, **more: Any) -> click.Option:
    return click.Option(names.split(), type=kind, help=text, **more)


_flag = partial(_option, kind=None, is_flag=True)
_list = partial(_option, multiple=True)

_SECTIONS = {
    "What to draw, beside IN": (
        _list("--text", str, r"Words in a single-stroke font. \n starts a line."),
        _option("--text-height height_mm", LENGTH, "Of a capital.  [default: 20mm]"),
        _option("--font", _choice(FONTS), f"{', '.join(FONTS)}.", metavar="NAME"),
        _list(
            "--example",
            _choice(("rabbit", "lissajous", "pen-width")),
            "rabbit, lissajous, or pen-width: a card that finds your pen's width.",
            metavar="NAME",
        ),
        _flag(_AND, text="Start another item, with its own place and look.", expose_value=False),
    ),
    "Place and size": (
        _option("--fit", FIT, "Scale to fit 200x150mm, a4, a4-landscape, or your sheet."),
        _option("--margin", LENGTH, "Kept clear inside --fit.  [default: 10mm for a paper]"),
        _option("--scale", FACTOR, "Enlarge by 2, or reduce to 50%."),
        _option("--at", PLACE, "Centre it here, in mm from home; y is up."),
        _option("--rotate", float, "Turn anticlockwise.", metavar="DEGREES"),
        _flag("--keep-page", text="Place the file's page, and keep the layout on it."),
        _flag("--as-is", text="Keep the file's coordinates, with 0,0 at home."),
    ),
    "Reading": (
        _option(
            "--render",
            _choice(RENDER_MODES),
            "shaded (the default); outline: only visible lines and edges; wireframe: every path.",
            metavar="MODE",
        ),
        _flag("--stroke-widths", text="Draw wide strokes at their width."),
        _flag("--no-crop", text="Also draw what lies off the file's page."),
        _option("--layers", _choice(LAYER_MODES), "What divides a file into layers."),
        _option("--page", click.IntRange(min=1), "Of a PDF file.", metavar="N"),
        _option(
            "--pen",
            _choice(PEN_CONVENTIONS),
            f"What lowers the pen in G-code, if that is unclear: {', '.join(PEN_CONVENTIONS)}.",
            metavar="KIND",
        ),
    ),
    "Photos and shading": (
        _option("--style", _choice(STYLES), f"{', '.join(STYLES)}.", metavar="NAME"),
        _option("--crop", BOX, "The part of a photo to keep, in percent: 10,0,90,60."),
        _option("--brightness", PERCENT, "From -100 to 100."),
        _option("--contrast", PERCENT, "From -100 to 100."),
        _option("--darkest", PERCENT, "How much of the paper black covers.  [default: 100]"),
        _option("--angle", float, "Of the shading.  [default: the quickest]", metavar="DEGREES"),
        _option("--paper-colour", str, "A dark one gets white ink.", metavar="COLOUR"),
        _option("--time time_s", DURATION, "Shade as well as this time allows, as in 30min."),
    ),
    "Pens and order": (
        _list("--only", WORDS, "Draw only these layers or colours."),
        _list("--skip", WORDS, "Leave out these layers or colours."),
        _option("--colour", str, "Draw this item with the pen of this colour.", metavar="COLOUR"),
        _list("--pens", WORDS, "The colours that you have. Photos are separated into them."),
        _list("--pen-map", PAIRS, "Give a layer or a colour this pen: Sky=blue."),
        _list("--pen-order", WORDS, "Layers or colours to draw first, or `file` for its order."),
        _flag("--one-pen", text="Join all layers, and never ask for another pen."),
        _option("--pen-width", LENGTH, "In place of the setting pen.width_mm."),
        _option("--draw-speed", float, "The most with the pen down.", metavar="MM/S"),
        _flag("--keep-order", text="Keep the order of layers and strokes, and their direction."),
        _flag("--pause-each-layer", text="Pause between layers of one colour too."),
        _option("--pause-every", LENGTH, "Pause after drawing this far, as in 50m."),
    ),
}
_FILES = click.Argument(["files"], metavar="[IN]...", type=FILE, nargs=-1)
_OPTIONS = list(chain(*_SECTIONS.values()))
_LISTS = ("only", "skip", "pens", "pen_map", "pen_order")


class PlanningCommand(click.Command):
    """A command with these options. Its function gets them as `sources` and `options`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [_FILES, *_OPTIONS]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Each part between two --and is parsed apart. Options of the whole job may be in any."""
        cuts = [-1, *(i for i, word in enumerate(args) if word == _AND), len(args)]
        items: list[tuple[list[Source], dict[str, Any]]] = []
        job: dict[str, Any] = {}
        for start, stop in pairwise(cuts):
            part = self.context_class(self, ctx.parent, ctx.info_name) if items else ctx
            super().parse_args(part, args[start + 1 : stop])
            given = {
                name: tuple(chain(*value)) if name in _LISTS else value
                for name, value in part.params.items()
                if part.get_parameter_source(name) == ParameterSource.COMMANDLINE
            }
            items.append((_sources(given), _item_values(given)))
            job |= _take(given, PlanOptions)
            ctx.params.update(given)
        for param in (_FILES, *_OPTIONS):
            ctx.params.pop(param.name, None)

        (sources, values), *others = items
        if others and not (sources and all(len(one) == 1 for one, _ in others)):
            raise DtndError("Each --and needs one file, --text or --example on either side of it.")
        more = [Item(source, ItemOptions(**own)) for (source,), own in others]
        ctx.params.update(sources=[*sources, *more], options=PlanOptions(**values, **job))
        return []

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [param for param in self.get_params(ctx) if param not in (_FILES, *_OPTIONS)]
        for title, params in {"Options": own, **_SECTIONS}.items():
            with formatter.section(title):
                records = (param.get_help_record(ctx) for param in params)
                formatter.write_dl(list(filter(None, records)))


def _take(given: dict[str, Any], kind: type) -> dict[str, Any]:
    """Remove the values that are fields of a dataclass."""
    return {field.name: given.pop(field.name) for field in fields(kind) if field.name in given}


def _item_values(given: dict[str, Any]) -> dict[str, Any]:
    pens = {"pens": given.pop("pens")} if "pens" in given else {}  # of the job, not of the item
    values = {"shading": ShadeOptions(**_take(given, ShadeOptions)), **_take(given, ItemOptions)}
    given |= pens
    return values


def _sources(given: dict[str, Any]) -> "list[Source]":
    sources: list[Source] = list(given.pop("files", ()))
    for name in given.pop("example", ()):
        from dtnd.drawing.examples import example

        sources.append(example(name))
    texts, lettering = given.pop("text", ()), _take(given, Text)
    if lettering and not texts:
        raise DtndError("--text-height and --font are only for --text. --fit scales a drawing.")
    return [*sources, *(Text(text, **lettering) for text in texts)]
