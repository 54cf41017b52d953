"""Where a table's header is, which separator it uses and which columns it names."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from dtnd.errors import DtndError

_SEPARATORS = ";\t,| "
NUMBER_CELL = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*+(?:e[-+]?\d+)?", re.IGNORECASE)
_FILLERS = ("position", "pos", "coordinate", "coord", "value", "state", "status")
_SPELLED_UNITS = {
    "millimet(?:re|er)": "mm",
    "centimet(?:re|er)": "cm",
    "met(?:re|er)": "m",
    "inche": "in",
    "sec(?:ond)?": "s",
    "millisecond": "ms",
    "microsecond": "us",
    "minute": "min",
}


class NotATableError(DtndError):
    """The text has neither a header nor a row of numbers."""


@dataclass(frozen=True)
class Column:
    """A column to look for. `units` maps each unit that a header may name to its factor."""

    name: str
    aliases: tuple[str, ...] = ()
    units: Mapping[str, float] = field(default_factory=dict)
    is_text: bool = False
    is_required: bool = True


class Layout(NamedTuple):
    separator: str
    lines_before: int  # titles and the header
    header: list[str]
    places: dict[str, tuple[int, str]]  # each column's position and unit


def split_rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def unit_symbol(word: str) -> str:
    """The symbol of a unit that is spelled out, or else the word itself."""
    spelled = (unit for name, unit in _SPELLED_UNITS.items() if re.fullmatch(f"{name}s?", word))
    return next(spelled, word)


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", cell.lower().replace("µ", "u"))


def _cells(line: str, separator: str) -> list[str]:
    return next(split_rows([line[:100_000].removeprefix("# ")], separator), [])


def find_layout(lines: list[str], columns: Sequence[Column]) -> Layout:
    """The header fixes the separator, too. A title may also name the columns, but has no data."""
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE) if lines else None
    separators = declared[1] if declared and declared[1] in _SEPARATORS else _SEPARATORS
    filled = [(index, line) for index, line in enumerate(lines) if line.strip(_SEPARATORS + "\n")]
    numeric = [column.name for column in columns if column.is_required and not column.is_text]
    doubtful = None
    for (index, line), (next_index, below) in pairwise([*filled, (0, "")]):
        for separator in separators:
            cells = _cells(line, separator)
            if places := _find_columns(cells, columns, index + 1):
                layout = Layout(separator, index + 1, cells, places)
                row = _cells(below, separator) + [""] * len(cells)
                if with_units := _with_units_row(places, row, columns):
                    return layout._replace(lines_before=next_index + 1, places=with_units)
                if all(NUMBER_CELL.match(row[places[name][0]].strip()) for name in numeric):
                    return layout
                if doubtful is None or separator != " ":
                    doubtful = layout
        if doubtful and _is_all_numbers(below):
            break
    return doubtful or _layout_without_header(filled, columns, separators)


def _with_units_row(
    places: dict[str, tuple[int, str]], row: list[str], columns: Sequence[Column]
) -> dict[str, tuple[int, str]]:
    """The places with their units, if this row under the header holds units and nothing else."""
    found = {}
    for column in columns:
        place, named = places.get(column.name, (0, ""))
        unit = unit_symbol(" ".join(_words(row[place]))) if column.name in places else ""
        if unit and (column.units or column.is_required):
            if unit not in (column.units or (column.name,)) or named not in ("", unit):
                return {}
            found[column.name] = place, unit
    return places | found if found or "-" in row else {}


def _is_all_numbers(line: str) -> bool:
    cells = re.findall(r'[^\s;,|"]+', line)
    return len(cells) > 1 and all(map(NUMBER_CELL.fullmatch, cells))


def _layout_without_header(
    lines: list[tuple[int, str]], columns: Sequence[Column], separators: str
) -> Layout:
    """The first row that has just the required columns starts the data."""
    required = [column for column in columns if column.is_required]
    wanted = ",".join(column.name for column in required)
    for (_, above), (index, line) in pairwise([(0, ""), *lines]):
        for separator in "" if line.startswith("#") else separators:
            cells = _cells(line, separator)
            used = {place: cell.strip() for place, cell in enumerate(cells) if cell.strip()}
            if len(used) != len(required) or not all(
                column.is_text or NUMBER_CELL.fullmatch(cell)
                for cell, column in zip(used.values(), required, strict=True)
            ):
                continue
            if separator != " " and sum(map(bool, _cells(above, separator))) == len(required):
                raise DtndError(
                    f"line {index}: the header {above.strip()[:60]!r} does not name the columns. "
                    f"Make it {wanted}."
                )
            places = {c.name: (place, "") for c, place in zip(required, used, strict=True)}
            return Layout(separator, index, [""] * len(cells), places)
        if _is_all_numbers(line):
            break
    is_table = any(_is_all_numbers(line) for _, line in lines)
    raise (DtndError if is_table else NotATableError)(
        f"no header names the columns {wanted}. Add one above the numbers, with any of: "
        f"{', '.join(column.name for column in columns)}."
    )


def _find_columns(
    cells: list[str], columns: Sequence[Column], line: int
) -> dict[str, tuple[int, str]]:
    """Match headers such as "X", "x_mm" and "Time in ms". A column's own name beats an alias."""
    matches: dict[str, list[tuple[int, int, str]]] = {}
    for place, cell in enumerate(cells[:1000]):
        words = [word for word in _words(cell) if word not in _FILLERS]
        for column in columns:
            for rank, name in enumerate((column.name, *column.aliases)):
                count = name.count(" ") + 1
                unit = unit_symbol(" ".join(words[count:]).removeprefix("in "))
                is_unit = column.units and (unit in column.units or cell.rstrip()[-1:] in ")]")
                if " ".join(words[:count]) == name and (not unit or is_unit):
                    unit = unit or (name if name in column.units else "")
                    matches.setdefault(column.name, []).append((rank, place, unit))
    if any(column.is_required and column.name not in matches for column in columns):
        return {}
    places = {}
    for column in columns:
        if column.name in matches:
            (rank, place, unit), *others = sorted(matches[column.name])
            if others and others[0][0] == rank:
                raise DtndError(f"line {line}: two columns are called {column.name}. Rename one.")
            if unit and unit not in column.units:
                raise DtndError(
                    f"line {line}: the unit in {cells[place].strip()[:40]!r} is not known. "
                    f"Use one of: {', '.join(column.units)}."
                )
            places[column.name] = place, unit
    return places
