"""Values as people type them after an option."""

from collections.abc import Callable

import click

from dtnd.errors import DtndError
from dtnd.files.units import is_paper, parse_duration, parse_length, parse_place, parse_size
from dtnd.planning.options import SHEET


def _typed(name: str, parse: Callable[[str], object]) -> "click.ParamType[object]":
    kind = click.types.FuncParamType(parse)
    kind.name = name
    return kind


def _fit(text: str) -> str | tuple[float, float]:
    """A paper keeps its name, for that brings a margin."""
    name = text.strip().lower()
    return name if name == SHEET or is_paper(name) else parse_size(text)


def _number(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise DtndError(f"{text!r} is not a number. Write it like 20 or 12.5%.") from None


def _share(text: str) -> float:
    return _number(text) / 100


def _factor(text: str) -> float:
    return _share(text) if "%" in text else _number(text)


def _box(text: str) -> tuple[float, ...]:
    if text.count(",") != 3:
        raise DtndError(f"{text!r} is not four percentages. Write left,top,right,bottom.")
    return tuple(map(_share, text.split(",")))


def _words(text: str) -> tuple[str, ...]:
    if not (words := tuple(filter(None, map(str.strip, text.split(","))))):
        raise DtndError("A list of layers or colours is empty. Write it like black,red.")
    return words


def _pairs(text: str) -> tuple[tuple[str, str], ...]:
    pairs = [word.rpartition("=")[::2] for word in _words(text)]
    if not all(map(all, pairs)):
        raise DtndError(f"{text!r} maps nothing to a pen. Write it like Sky=blue,orange=red.")
    return tuple(pairs)


LENGTH = _typed("length", parse_length)
SIZE = _typed("size", parse_size)
FIT = _typed("size", _fit)
PLACE = _typed("x,y", parse_place)
DURATION = _typed("time", parse_duration)
PERCENT = _typed("percent", _share)
FACTOR = _typed("factor", _factor)
BOX = _typed("l,t,r,b", _box)
WORDS = _typed("a,b", _words)
PAIRS = _typed("a=pen", _pairs)
