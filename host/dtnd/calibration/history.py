"""The sheets behind a settings file, kept beside it.

They let a second round build on the first, and stop one sheet from being applied twice.
"""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from dtnd.calibration.machine import Build
from dtnd.calibration.sheet import EDGES, Sheet
from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes

_MOST_SHEETS = 5
_REPEATABLE_MM = 0.5  # two readings of one distance usually agree this well
_CLEARLY = 3.0  # how many times nearer one explanation must be than the other


class _Record(msgspec.Struct):
    version: Literal[1, 2]  # 2 adds each build's model, more marks, and the paper's edges
    result: Build
    sheets: tuple[Sheet, ...]


def history_file(settings_file: Path) -> Path:
    return settings_file.with_suffix(".calibration.json")


def encode_history(result: Build, sheets: tuple[Sheet, ...]) -> bytes:
    return msgspec.json.encode(_Record(2, result, sheets[-_MOST_SHEETS:])) + b"\n"


def read_history(settings_file: Path, present: Build) -> tuple[Sheet, ...]:
    """The sheets that gave the present build; none if the owner has edited it since."""
    source = history_file(settings_file)
    if not (settings_file.is_file() and source.is_file()):
        return ()
    try:
        record = msgspec.json.decode(read_bytes(source, 100_000), type=_Record)
        if not all(_is_whole(sheet) for sheet in record.sheets):
            raise msgspec.ValidationError("a sheet is impossible")
    except msgspec.DecodeError as error:
        raise DtndError(
            f"{source} is damaged or too new ({error}). Delete it: it only holds earlier readings."
        ) from error
    return record.sheets if record.result.is_same(present) else ()


def _is_whole(sheet: Sheet) -> bool:
    if not (sheet.readings and sheet.is_possible):
        return False
    ends = {*sheet.marks, *EDGES}
    return all(start in sheet.marks and end in ends - {start} for start, end in sheet.pairs)


def recognise(sheet: Sheet, history: tuple[Sheet, ...]) -> Sheet:
    """Give readings that came without settings those of an earlier sheet that they repeat."""
    for earlier in reversed(history):
        from_earlier_mm, from_plan_mm = _gaps_mm(sheet, earlier)
        if from_earlier_mm <= min(_REPEATABLE_MM, from_plan_mm / _CLEARLY):
            return earlier._replace(readings=sheet.readings)
    return sheet


def check_not_stale(sheet: Sheet, history: tuple[Sheet, ...]) -> None:
    """Refuse a new sheet's readings typed over an old file, which would undo the calibration."""
    for earlier in history:
        if earlier.is_like(sheet):
            from_earlier_mm, from_plan_mm = _gaps_mm(sheet, earlier)
            if from_earlier_mm > max(_REPEATABLE_MM, from_plan_mm * _CLEARLY):
                raise DtndError(
                    "The header names a sheet that is already fitted, but the distances look like "
                    "those of a new one. If you have drawn the pattern again, use the table that "
                    "came with it, or delete the header cell 'drawn with ...'."
                )


def _gaps_mm(sheet: Sheet, earlier: Sheet) -> tuple[float, float]:
    """How far readings typically are from an earlier sheet's, and from the planned distances."""
    sheet = sheet.between_marks
    before = {frozenset(reading[:2]): reading.mm for reading in earlier.readings}
    gaps = [
        abs(mm - before[key]) for *pair, mm in sheet.readings if (key := frozenset(pair)) in before
    ]
    if not (gaps and set().union(*sheet.pairs) <= set(sheet.marks)):
        return np.nan, np.nan  # which no comparison accepts
    from_plan_mm = np.abs(sheet.measured_mm - sheet.planned_mm(sheet.pairs))
    return float(np.median(gaps)), float(np.median(from_plan_mm))
