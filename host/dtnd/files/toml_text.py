"""TOML as people type it, with errors that name the line and the cure."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dtnd.errors import DtndError, blaming
from dtnd.files.disk import read_bytes
from dtnd.files.plain_text import open_text

_MAX_BYTES = 100_000
_MAX_LINE_CHARACTERS = 1000
_CAPITAL_FLAG = re.compile(r"^([^#\n=]*=[ \t]*)(true|false)\b", re.IGNORECASE | re.MULTILINE)


def read_toml_text(source: Path) -> str:
    data = read_bytes(source, _MAX_BYTES)
    with blaming(source):
        text = open_text(data, _MAX_BYTES).read()
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    return _CAPITAL_FLAG.sub(lambda flag: flag[1] + flag[2].lower(), text)


def parse_toml(text: str, source: Path) -> dict[str, Any]:
    lines = text.split("\n")
    # Together with the file's size, this bounds the parser's work on dotted keys.
    if (longest := max(map(len, lines))) > _MAX_LINE_CHARACTERS:
        raise DtndError(
            f"{source}: line {[len(line) for line in lines].index(longest) + 1} is over the limit "
            f"of {_MAX_LINE_CHARACTERS} characters. Check that this is the right file."
        )
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise DtndError(f"{source}: brackets are nested too deeply. Remove them.") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r" \(at (?:line (\d+).*|end of document)\)$", str(error))
        number = int(place[1]) if place and place[1] else len(text.rstrip().split("\n"))
        reason = str(error)[: place.start() if place else None]
        line = lines[number - 1].strip()
        raise DtndError(
            f"{source}: line {number}: cannot read {line[:60]!r}. {_syntax_cure(line, reason)}"
        ) from error


def _syntax_cure(line: str, reason: str) -> str:
    value = line.partition("#")[0].partition("=")[2].strip()
    if "twice" in reason or "overwrite" in reason:
        return "It is given twice; keep one."
    if re.fullmatch(r"[-+]?\d+,\d+", value):
        return "Write decimals with a point, and no mark between thousands."
    if re.match(r"[-+]?[\d.]+\s*[^\W\d]", value):
        return "Leave the unit out; the name gives it."
    if re.match(r"[^\W\d]|[“”„‘]", value):
        return 'Put a word in straight quotes, like "pico"; a switch is true or false.'
    return f"{reason}. Write `name = value` or `[section]`, and start other text with #."


def lower_keys(table: dict[str, Any], prefix: str) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise DtndError(f"{prefix}{key.lower()[:40]} is given twice; keep one.")
        lowered[key.lower()] = value
    return lowered


def suggest(name: str, known: Iterable[str]) -> str:
    import difflib

    known = list(known)
    close = [other for other in known if other.startswith(f"{name}_")]
    close += difflib.get_close_matches(name, known, 1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def pop_version(tables: dict[str, Any], newest: int) -> int:
    """Take out the optional `version`, and refuse one that is too new."""
    version = tables.pop("version", newest)
    if type(version) is not int or version < 1:
        raise DtndError(f"version must be a whole number. Write `version = {newest}`.")
    if version > newest:
        raise DtndError(
            f"it has version {version}, but this dtnd reads up to {newest}. Upgrade dtnd-plotter."
        )
    return version
