"""CSV files as people and spreadsheets save them."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.limits import MAX_FILE_BYTES, MAX_POINTS
from dtnd.errors import DtndError
from dtnd.files import read_bytes
from dtnd.plain_text import open_text

MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "inch": 25.4, "inches": 25.4}
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0}

_SEPARATORS = ";\t,| "
_MAX_TITLE_LINES = 100
_BATCH_CELLS = 200_000
_JOINT = "\0"  # between the cells of a column; no text file holds one
_NUMBER_CELL = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*+(?:e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?"
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u202f'’](?=\d{3})")


@dataclass(frozen=True)
class Column:
    """A column to look for. `units` maps each unit that a header may name to its factor."""

    name: str
    aliases: tuple[str, ...] = ()
    units: Mapping[str, float] = field(default_factory=dict)
    is_text: bool = False
    is_required: bool = True


@dataclass(frozen=True)
class Table:
    """The columns that were found, by name. Numbers are finite, and in the unit of factor 1."""

    numbers: dict[str, NDArray[np.float64]]
    texts: dict[str, list[str]]
    lines: NDArray[np.int64]  # each row's line in the file
    unused: tuple[str, ...]  # headers of the other columns


class _Layout(NamedTuple):
    separator: str
    lines_before: int  # titles and the header
    header: list[str]
    places: dict[str, tuple[int, str]]  # each column's position and unit


def read_table(source: Path, columns: Sequence[Column]) -> Table:
    """Read a file's rows under its header. With no header, it holds the required columns."""
    data = read_bytes(source, MAX_FILE_BYTES)
    try:
        return parse_table(data, columns)
    except DtndError as error:
        raise DtndError(f"{source}: {error}") from error


def parse_table(data: bytes, columns: Sequence[Column]) -> Table:
    """As `read_table`, but errors name only the line."""
    text = open_text(data, MAX_POINTS)
    layout = _find_layout(list(islice(text, _MAX_TITLE_LINES)), columns)
    text.seek(0)
    row_lines = array("q")
    # A column is kept as a few long strings, which take a tenth of the memory of its cells.
    batches: dict[str, list[str]] = {name: [] for name in layout.places}
    rows = _data_rows(islice(text, layout.lines_before, None), layout, row_lines)
    while batch := list(islice(rows, max(1, _BATCH_CELLS // len(layout.header)))):
        for name, (place, _) in layout.places.items():
            batches[name].append(_JOINT.join([row[place] for row in batch]))
    if not row_lines:
        raise DtndError("there are no rows under the header. Fill them in.")
    lines = np.array(row_lines)
    found = [column for column in columns if column.name in layout.places]
    numeric = [batch for column in found if not column.is_text for batch in batches[column.name]]
    grouping = _grouping_mark(numeric, layout.separator)
    numbers, texts = {}, {}
    for column in found:
        if column.is_text:
            texts[column.name] = _texts(batches[column.name])
        else:
            unit = layout.places[column.name][1]
            numbers[column.name] = _numbers(batches[column.name], column, unit, grouping, lines)
    used = {place for place, _ in layout.places.values()}
    unused = [cell.strip() for place, cell in enumerate(layout.header) if place not in used]
    return Table(numbers, texts, lines, tuple(filter(None, unused)))


def _split(lines: Iterable[str], separator: str) -> "csv._reader":
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_layout(lines: list[str], columns: Sequence[Column]) -> _Layout:
    """The first line that names the required columns fixes the separator, too."""
    required = [column for column in columns if column.is_required]
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE) if lines else None
    separators = declared[1] if declared and declared[1] in _SEPARATORS else _SEPARATORS
    wanted = ",".join(column.name for column in required)
    unknown_header = None
    for index, line in enumerate(lines):
        for separator in separators:
            cells = next(_split([line], separator), []) if len(line) < 100_000 else []
            places = _find_columns(cells, columns, index + 1)
            if all(column.name in places for column in required):
                below = next((later for later in lines[index + 1 :] if later.strip()), "")
                if separator != " " or not re.search(r"[;|]|, |^\S*,\S*$", below.strip()):
                    return _Layout(separator, index + 1, cells, places)
            filled = [cell.strip() for cell in cells if cell.strip()]
            if len(filled) != len(required) or line.startswith("#"):
                continue
            pairs = zip(filled, required, strict=True)
            if not all(column.is_text or _NUMBER_CELL.fullmatch(cell) for cell, column in pairs):
                unknown_header = index if separator != " " else unknown_header
            elif unknown_header != index - 1 and not _has_header(lines[index + 1 :], required):
                indices = (place for place, cell in enumerate(cells) if cell.strip())
                places = {c.name: (place, "") for c, place in zip(required, indices, strict=True)}
                return _Layout(separator, index, [""] * len(cells), places)
            elif unknown_header == index - 1:
                raise DtndError(
                    f"line {index}: the header {lines[index - 1].strip()[:60]!r} does not name "
                    f"the columns. Make it {wanted}."
                )
    raise DtndError(
        f"no header names the columns {wanted}. Add one above the numbers, with any of: "
        f"{', '.join(column.name for column in columns)}."
    )


def _has_header(lines: list[str], required: Sequence[Column]) -> bool:
    """Whether a header is still to come, so that what looks like data is part of the title."""
    return any(
        len(_find_columns(line.split(separator), required, 0)) == len(required)
        for line in lines[:10]
        for separator in _SEPARATORS[:-1]
    )


def _find_columns(
    cells: list[str], columns: Sequence[Column], line: int
) -> dict[str, tuple[int, str]]:
    """Match headers such as "X", "x_mm" and "Time (ms)". A column's own name beats an alias."""
    matches: dict[str, list[tuple[int, int, str]]] = {}
    for place, cell in enumerate(cells[:1000]):
        words = re.findall(r"[^\W_]+", cell.lower().replace("µ", "u"))
        for column in columns:
            for rank, name in enumerate((column.name, *column.aliases)):
                count = name.count(" ") + 1
                unit = " ".join(words[count:])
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
            if line and others and others[0][0] == rank:
                raise DtndError(f"line {line}: two columns are called {column.name}. Rename one.")
            if line and unit and unit not in column.units:
                raise DtndError(
                    f"line {line}: the unit in {cells[place].strip()[:40]!r} is not known. "
                    f"Use one of: {', '.join(column.units)}."
                )
            places[column.name] = place, unit
    return places


def _data_rows(
    lines: Iterable[str], layout: _Layout, row_lines: "array[int]"
) -> Iterator[list[str]]:
    """Rows as wide as the header, without empty rows, comments and repeats of the header."""
    reader = _split(lines, layout.separator)
    header = layout.header
    # A comma that ends the header must not hide a row that is split at its decimal commas.
    width = 1 + max(i for i, cell in enumerate(header) if cell.strip() or not any(header))
    try:
        for row in reader:
            joined = "".join(row).lstrip()
            if not joined or joined[0] == "#" or row == header:
                continue
            line = layout.lines_before + reader.line_num
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and any(_NUMBER_CELL.fullmatch(c.strip()) for c in row[width:]):
                raise DtndError(
                    f"line {line} has more numbers than there are columns. If it has decimal "
                    "commas, separate the columns with semicolons."
                )
            row_lines.append(line)
            yield row
    except csv.Error as error:
        line = row_lines[-1] + 1 if row_lines else layout.lines_before + 1
        raise DtndError(f"line {line}: a quotation mark is never closed. Remove it.") from error


def _grouping_mark(batches: list[str], separator: str) -> str:
    """The mark between thousands, if any; "?" and the mark if the file does not show which it is.

    One cell such as 0,5 or 12.25 proves its mark to be the decimal one.
    """
    proven, seen = set(), set()
    for mark, other in (",.", ".,"):
        grouped = _GROUPED.format(mark, other)
        decimal = re.compile(rf"(?:^|\0)(?!\s*{grouped}[^\d.,\0]*(?:\0|$))[^\0{mark}]*+[{mark}]")
        for batch in batches:
            if mark in batch:
                seen.add(mark)
                if decimal.search(batch):
                    proven.add(mark)
                    break
    if doubtful := seen - proven:
        if proven:
            return doubtful.pop()
        # Unproven, a mark is decimal where spreadsheets with this separator make it so.
        if unusual := doubtful - {"," if separator == ";" else "."}:
            mark = unusual.pop()
            if len(seen) > 1 or any(
                mark not in cell for batch in batches for cell in batch.split(_JOINT)
            ):
                return "?" + mark
    return ""


def _texts(batches: list[str]) -> list[str]:
    shared: dict[str, str] = {}  # a million rows have few different words
    cells = (cell.strip() for batch in batches for cell in batch.split(_JOINT))
    return [shared.setdefault(cell, cell) for cell in cells]


def _numbers(
    batches: list[str], column: Column, unit: str, grouping: str, lines: NDArray[np.int64]
) -> NDArray[np.float64]:
    factor = column.units.get(unit, 1.0)
    values = array("d")
    for batch in batches:
        plain = batch.replace(grouping, "") if len(grouping) == 1 else batch
        if "'" in plain or not plain.isascii():
            plain = _GROUPING_SPACE.sub("", plain).replace("−", "-")
        cells = plain.replace(",", ".").replace("_", "?").split(_JOINT)
        first = len(values)
        try:
            values.fromlist([float(cell) * factor for cell in cells])
        except ValueError:
            values.fromlist([_with_unit(cell, column, factor) for cell in cells])
        is_bad = ~np.isfinite(values[first:])
        cure = "is not a finite number. Correct it, or delete the row."
        if grouping[:1] == "?" and not is_bad.any():
            is_bad = np.array([grouping[1] in cell for cell in batch.split(_JOINT)])
            cure = "could be a decimal or thousands. Add a decimal place, or remove the mark."
        if is_bad.any():
            row = int(is_bad.argmax())
            cell = batch.split(_JOINT)[row].strip()[:40]
            raise DtndError(
                f"line {lines[first + row]}: {repr(cell) if cell else 'the empty cell'} in the "
                f"column {column.name} {cure}"
            )
    return np.array(values)


def _with_unit(cell: str, column: Column, factor: float) -> float:
    """A cell such as "12.5 cm", or NaN."""
    cell = cell.strip().lower()
    number = cell.rstrip("abcdefghijklmnopqrstuvwxyz")
    try:
        return float(number) * (column.units[cell[len(number) :]] if number != cell else factor)
    except (ValueError, KeyError):
        return float("nan")
