"""A researcher's robot and path: a TOML file of numbers, and a CSV file of timed points."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dtnd.errors import DtndError, blaming
from dtnd.files.disk import read_bytes
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.files.tables import MILLIMETRES, SECONDS, Column, parse_table
from dtnd.files.toml_text import lower_keys, parse_toml, pop_version, read_toml_text, suggest
from dtnd.methods.checks import Array

_VERSION = 1
_METRES = {unit: millimetres / 1000 for unit, millimetres in MILLIMETRES.items()}


def read_robot(source: Path, types: dict[str, Any], required: tuple[str, ...]) -> dict[str, Any]:
    """The file's values, each of the type given for its name."""
    values = parse_toml(read_toml_text(source), source)
    with blaming(source):
        values = lower_keys(values, "")
        pop_version(values, _VERSION)
        for name, value in values.items():
            if name not in types:
                raise DtndError(f"{name[:40]} is not known. {suggest(name, types)}")
            try:
                word_or_value = value.strip().lower() if isinstance(value, str) else value
                values[name] = msgspec.convert(word_or_value, types[name])
            except msgspec.ValidationError as error:
                raise DtndError(f"{name} is wrong: {error}. Correct it.") from error
        if missing := [name for name in required if name not in values]:
            raise DtndError(f"it lacks {', '.join(missing)}. Add `{missing[0]} = ...`.")
    return values


def read_timed_points(source: Path, axes: str) -> tuple[Array, Array]:
    """Times from zero in seconds, and points in metres."""
    columns = [Column("t", ("time",), SECONDS), *(Column(axis, units=_METRES) for axis in axes)]
    data = read_bytes(source, MAX_FILE_BYTES)
    with blaming(source):
        table = parse_table(data, columns)
        times_s = table.numbers["t"] - table.numbers["t"][0]
        if len(times_s) < 2:
            raise DtndError("it has only one point. Add more rows.")
        if (late := np.flatnonzero(np.diff(times_s) < 1e-9)).size:
            line = table.lines[late[0] + 1]
            raise DtndError(f"line {line}: t is no later than in the row before. Times must rise.")
    return times_s, np.column_stack([table.numbers[axis] for axis in axes])
