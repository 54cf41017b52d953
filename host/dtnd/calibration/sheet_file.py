"""The table of distances that the owner fills in.

Its last header cell holds the settings that drew the sheet, so the readings keep their meaning
when the settings change. A table of only `from,to,mm` is read too.
"""

import re
from itertools import count
from pathlib import Path

from dtnd.calibration.errors import Pair
from dtnd.calibration.machine import MODEL, Build
from dtnd.calibration.sheet import EDGES, NAMES, Reading, Sheet
from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes
from dtnd.files.tables import Column, parse_table
from dtnd.files.units import parse_length
from dtnd.machine.model import Model

MOST_READINGS = 60
_LIMIT_BYTES = 100_000
_LONGEST_MM = 1e6
_STAMP = "drawn with"
# The distances are read as text because an empty cell is allowed: it was not measured.
_COLUMNS = (
    Column("from", is_text=True),
    Column("to", is_text=True),
    Column("mm", aliases=("distance", "distance mm", "measured mm", "cm"), is_text=True),
    Column("note", is_text=True, is_required=False),
)


def blank_table(sheet: Sheet, pairs: list[Pair]) -> bytes:
    numbers = (*sheet.drawn_with[:MODEL], sheet.backlash_mm, *sheet.paper_mm)
    model = sheet.drawn_with.model.text  # which is all that version 2 adds
    words = [_STAMP, "v2" if model else "v1", *(f"{number:.9g}" for number in numbers), model]
    stamp = " ".join(words).rstrip()
    rows = [f"from,to,mm,note,{stamp}", *(f"{start},{end}," for start, end in pairs)]
    return "\n".join([*rows, ""]).encode()


def free_table_name(wanted: Path) -> Path:
    """The name for a new table: this one, or a numbered one if that would lose the owner's work."""

    def is_free(name: Path) -> bool:
        try:
            return not name.exists() or not read_readings(name)[1]
        except DtndError:
            return False

    names = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
    return next(filter(is_free, names))


def read_readings(source: Path) -> tuple[Sheet | None, tuple[Reading, ...]]:
    """The sheet, if the table says what drew it, and the rows that are filled in."""
    data = read_bytes(source, _LIMIT_BYTES)
    try:
        table = parse_table(data, _COLUMNS)
        cells = [table.texts.get(column.name, [""] * len(table.lines)) for column in _COLUMNS]
        rows = zip(table.lines.tolist(), *cells, strict=True)
        readings = tuple(filter(None, (_reading(*row) for row in rows)))
        if len(readings) > MOST_READINGS:
            raise DtndError(f"it has over {MOST_READINGS} distances. Average those that repeat.")
        stamps = [cell.lower() for cell in table.unused if cell.lower().startswith(_STAMP)]
        return _stamped(stamps[0])._replace(readings=readings) if stamps else None, readings
    except DtndError as error:
        raise DtndError(f"{source}: {error}") from error


def parse_distance(text: str) -> float:
    """Millimetres from `210.5`, `210,5` or `21.05 cm`."""
    try:
        number = text.replace(",", ".")
        distance_mm = parse_length(number) if number[-1:].isalpha() else float(number)
    except (DtndError, ValueError):
        distance_mm = 0.0
    if not 0 < distance_mm < _LONGEST_MM:
        raise DtndError(
            f"{text[:40]!r} is not a distance. Give millimetres, such as 210.5, or nothing at all."
        )
    return distance_mm


def _reading(line: int, start: str, end: str, distance: str, note: str) -> Reading | None:
    try:
        if re.fullmatch(r"[\d.]+", note):
            raise DtndError(
                f"the number {note[:40]} stands after the column mm. Write one number there, "
                "with a decimal point."
            )
        if not distance:
            return None
        first, second = sorted((_end(start), _end(end)), key=lambda name: name in EDGES)
        if first == second or first in EDGES:
            kind = "edges" if first in EDGES else start
            raise DtndError(f"both ends are {kind}. Name two marks, or a mark and an edge.")
        return Reading(first, second, parse_distance(distance))
    except DtndError as error:
        raise DtndError(f"line {line}: {error}") from error


def _end(text: str) -> str:
    if text.upper() in NAMES:
        return text.upper()
    if (edge := text.lower().removesuffix(" edge")) in EDGES:
        return edge
    raise DtndError(
        f"{text[:40]!r} is not a mark. They are {' '.join(NAMES)}, "
        f"and the edges are {', '.join(EDGES)}."
    )


def _stamped(stamp: str) -> Sheet:
    words = stamp.removeprefix(_STAMP).split()
    try:
        *build, backlash_mm, width, height = map(float, words[1:9])
        sheet = Sheet(
            Build._make([*build, Model.from_text(" ".join(words[9:]))]),
            backlash_mm,
            (width, height),
        )
    except (TypeError, ValueError):
        sheet = None
    if not (sheet and words[0] in ("v1", "v2") and sheet.is_possible):
        raise DtndError(
            f"the header cell '{_STAMP} ...' is damaged, or from a newer dtnd. Delete that cell "
            "if the present settings drew the pattern."
        )
    return sheet
