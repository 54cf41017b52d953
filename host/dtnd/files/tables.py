"""CSV files as people and spreadsheets save them."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.files.limits import MAX_POINTS
from dtnd.files.plain_text import open_text
from dtnd.files.table_layout import NUMBER_CELL, Layout, find_layout, split_rows, unit_symbol
from dtnd.files.table_layout import Column as Column

MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "inch": 25.4}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0}

_MAX_TITLE_LINES = 100
_BATCH_CELLS = 200_000
_CELL_END = "\0"  # between the cells of a column; no text file holds one
_COMMENT = re.compile(r"#(?!##|N/|[A-Z/0]+[!?])")  # but not a spreadsheet's #REF! or #N/A
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?"
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u202f'’](?=\d{3})")


@dataclass(frozen=True)
class Table:
    """The columns that were found, by name. Numbers are finite, and in the unit of factor 1."""

    numbers: dict[str, NDArray[np.float64]]
    texts: dict[str, list[str]]
    lines: NDArray[np.int64]  # each row's line in the file
    unused: tuple[str, ...]  # headers of the other columns


def parse_table(data: bytes, columns: Sequence[Column]) -> Table:
    """Read the rows under the header. With no header, they hold the required columns."""
    text = open_text(data, MAX_POINTS)
    layout = find_layout(list(islice(text, _MAX_TITLE_LINES)), columns)
    text.seek(0)
    row_lines = array("q")
    # A column is kept as a few long strings, which take a tenth of the memory of its cells.
    batches: dict[str, list[str]] = {name: [] for name in layout.places}
    rows = _data_rows(islice(text, layout.lines_before, None), layout, row_lines)
    while batch := list(islice(rows, max(1, _BATCH_CELLS // len(layout.header)))):
        for name, (place, _) in layout.places.items():
            batches[name].append(_CELL_END.join([row[place] for row in batch]))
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


def _data_rows(
    lines: Iterable[str], layout: Layout, row_lines: "array[int]"
) -> Iterator[list[str]]:
    """Rows as wide as the header, without empty rows, comments and repeats of the header."""
    reader = split_rows(lines, layout.separator, strict=True)
    header = layout.header
    # A comma that ends the header must not hide a row that is split at its decimal commas.
    width = 1 + max(i for i, cell in enumerate(header) if cell.strip() or not any(header))
    try:
        for row in reader:
            joined = "".join(row).lstrip()
            if not joined or _COMMENT.match(joined) or row == header:
                continue
            line = layout.lines_before + reader.line_num
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and any(
                NUMBER_CELL.fullmatch(cell.strip()) for cell in filter(None, row[width:])
            ):
                raise DtndError(
                    f"line {line} has more numbers than there are columns. If it has decimal "
                    "commas, separate the columns with semicolons."
                )
            row_lines.append(line)
            yield row[:width]
    except csv.Error as error:
        line = row_lines[-1] + 1 if row_lines else layout.lines_before + 1
        raise DtndError(f"line {line}: a quotation mark is out of place. Remove it.") from error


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
                mark not in cell for batch in batches for cell in batch.split(_CELL_END)
            ):
                return "?" + mark
    return ""


def _texts(batches: list[str]) -> list[str]:
    shared: dict[str, str] = {}  # a million rows have few different words
    cells = (cell.strip() for batch in batches for cell in batch.split(_CELL_END))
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
        cells = plain.replace(",", ".").replace("_", "?").split(_CELL_END)
        first = len(values)
        try:
            values.fromlist([float(cell) * factor for cell in cells])
        except ValueError:
            values.fromlist([_with_unit(cell, column, factor) for cell in cells])
        is_bad = ~np.isfinite(values[first:])
        cure = "is not a finite number. Correct it, or delete the row."
        if grouping[:1] == "?" and not is_bad.any():
            is_bad = np.array([grouping[1] in cell for cell in batch.split(_CELL_END)])
            cure = "could be a decimal or thousands. Add a decimal place, or remove the mark."
        if is_bad.any():
            row = int(is_bad.argmax())
            cell = batch.split(_CELL_END)[row].strip()[:40]
            raise DtndError(
                f"line {lines[first + row]}: {repr(cell) if cell else 'the empty cell'} in the "
                f"column {column.name} {cure}"
            )
    return np.array(values)


def _with_unit(cell: str, column: Column, factor: float) -> float:
    """A cell such as "12.5 cm", or NaN."""
    cell = cell.strip().lower()
    number = cell.rstrip("abcdefghijklmnopqrstuvwxyz")
    unit = unit_symbol(cell[len(number) :])
    try:
        return float(number) * (column.units[unit] if unit else factor)
    except (ValueError, KeyError):
        return float("nan")
