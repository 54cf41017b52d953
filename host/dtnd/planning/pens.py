"""Which layers are drawn, with which pen, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import Protocol

import numpy as np

from dtnd.drawing.strokes import Flags, Layer, concatenated, drawn_mm
from dtnd.planning.colours import SAME_PEN, differences, hex_of, lab_of, nearest, pen_colour
from dtnd.planning.errors import OptionError
from dtnd.planning.options import FILE_ORDER, ItemOptions, PlanOptions

_ANSWERS_TO = 30.0  # "blue" names the drawing's nearest colour, if it is this near
_LISTED_NAMES = 20


class Tagged(Protocol):
    """A layer, or a region that will become one."""

    @property
    def name(self) -> str: ...
    @property
    def colour(self) -> str: ...


def chosen(layers: Sequence[Tagged], options: ItemOptions) -> Flags:
    """Which of them `only` and `skip` leave to be drawn."""
    kept = np.full(len(layers), not options.only)
    for word in options.only:
        kept |= _named(layers, word, "only")
    for word in options.skip:
        kept &= ~_named(layers, word, "skip")
    if not kept.any():
        raise OptionError("`skip` leaves nothing to draw. Skip fewer layers.")
    return kept


def passes(layers: Sequence[Layer], options: PlanOptions, has_stops: bool) -> list[Layer]:
    """The layers in drawing order, each in its pen's colour.

    A program's colours only mark its stops, so they are neither merged nor sorted.
    """
    pens = _pens(layers, options, merge=not has_stops and options.render != "wireframe")
    names = ["" if options.one_pen else label(layer) for layer in layers]
    turns = _turns(layers) if options.pause_each_layer else [0] * len(layers)
    identities = list(zip(names, turns, strict=True))
    order = list(range(len(layers)))
    if options.pen_order != FILE_ORDER and (
        options.pen_order or not (has_stops or options.keep_order)
    ):
        order = _light_to_dark(layers, pens, identities, options.pen_order)
    keys = list(zip(pens, identities, (layer.is_shading for layer in layers), strict=True))
    runs = [list(run) for _, run in groupby(order, keys.__getitem__)]
    return [
        replace(
            concatenated([layers[i] for i in run]),
            name=layers[run[0]].name if len(run) == 1 else names[run[0]],
            colour=pens[run[0]],
        )
        for run in runs
    ]


def _turns(layers: Sequence[Layer]) -> list[int]:
    """Only their turn tells apart layers that have one name and one colour."""
    seen: defaultdict[object, Iterator[int]] = defaultdict(count)
    return [next(seen[label(layer), layer.colour, layer.is_shading]) for layer in layers]


def _pens(layers: Sequence[Layer], options: PlanOptions, merge: bool) -> list[str]:
    pens = [layer.colour for layer in layers]
    if options.one_pen:
        return [max(layers, key=lambda layer: layer.is_shading).colour] * len(layers)
    if options.pens:
        pens = nearest(pens, [pen_colour(word, "pens") for word in options.pens])
    elif merge and len(set(pens)) > 1:
        pens = _merged(layers)
    for word, pen in options.pen_map:
        for i in np.flatnonzero(_named(layers, word, "pen_map")):
            pens[i] = pen_colour(pen, "pen_map")
    return pens


def _merged(layers: Sequence[Layer]) -> list[str]:
    """Each colour joins the nearest one that has more ink, if they are nearly equal."""
    ink_mm: Counter[str] = Counter()
    for layer in layers:
        ink_mm[layer.colour] += round(drawn_mm(layer.points_mm, layer.bounds)[-1])
    colours = [colour for colour, _ in ink_mm.most_common()]
    labs, leaders, pen_of = lab_of(colours), [0], {}
    for i, colour in enumerate(colours):
        gaps = differences(labs[leaders], labs[i])
        if gaps.min() > SAME_PEN:
            leaders.append(i)
        pen_of[colour] = colour if gaps.min() > SAME_PEN else colours[leaders[gaps.argmin()]]
    return [pen_of[layer.colour] for layer in layers]


def _light_to_dark(
    layers: Sequence[Layer],
    pens: Sequence[str],
    identities: Sequence[Hashable],
    first: Sequence[str],
) -> list[int]:
    """So that no light pen is soiled by dark ink. Pens and layers that are named come first."""
    wishes = np.full(len(layers), len(first))
    inked = [replace(layer, colour=pen) for layer, pen in zip(layers, pens, strict=True)]
    for rank, word in reversed(list(enumerate(first))):
        wishes[_named([*layers, *inked], word, "pen_order").reshape(2, -1).any(axis=0)] = rank
    pen_wish: dict[str, int] = {}
    seen_at: dict[Hashable, int] = {}
    for i, (pen, identity) in enumerate(zip(pens, identities, strict=True)):
        pen_wish[pen] = min(wishes[i], pen_wish.get(pen, len(first)))
        seen_at.setdefault(identity, i)
    lightness = lab_of(pens)[:, 0]

    def rank_of(i: int) -> tuple[float, float, str, float, int, bool]:
        within_pen = wishes[i], seen_at[identities[i]], not layers[i].is_shading
        return pen_wish[pens[i]], -lightness[i], pens[i], *within_pen

    return sorted(range(len(layers)), key=rank_of)


def label(layer: Tagged) -> str:
    """A reader names each colour of a layer apart, as in "Sky #0000ff". This is the layer's own."""
    return layer.name.removesuffix(layer.colour).strip()


def _named(layers: Sequence[Tagged], word: str, option: str) -> Flags:
    """The layers with this name or, if there are none, of this colour."""
    wanted = word.strip().casefold()
    found = np.array([wanted in _aliases(layer) for layer in layers])
    if not found.any() and (colour := hex_of(word)):
        labs = lab_of([layer.colour for layer in layers])
        gaps = differences(labs, lab_of([colour])[0])
        if gaps.min() <= _ANSWERS_TO:
            found = differences(labs, labs[gaps.argmin()]) <= SAME_PEN
    if not found.any():
        known = dict.fromkeys(filter(None, [*map(label, layers), *(one.colour for one in layers)]))
        raise OptionError(
            f"{word!r} in `{option}` is no layer or colour of the drawing. Choose from: "
            f"{', '.join(list(known)[:_LISTED_NAMES])}{', ...' * (len(known) > _LISTED_NAMES)}."
        )
    return found


def _aliases(layer: Tagged) -> set[str]:
    """A list is typed with commas, so each part of a name with commas stands for it."""
    name = label(layer).casefold()
    return {name, *map(str.strip, name.split(","))} - {""}
