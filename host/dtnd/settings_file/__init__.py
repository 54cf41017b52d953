"""Reading `plotter.toml` as people type it, and the ways to write it."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes, write_bytes
from dtnd.files.plain_text import open_text
from dtnd.settings import Settings

DEFAULT_FILE = Path("plotter.toml")
VERSION = 1

_MAX_BYTES = 100_000
_MAX_LINE_CHARACTERS = 1000
_SECTIONS = {
    name: type(getattr(Settings(), name)).__struct_fields__ for name in Settings.__struct_fields__
}
_CAPITAL_FLAG = re.compile(r"^([^#\n=]*=[ \t]*)(true|false)\b", re.IGNORECASE | re.MULTILINE)


def load_settings(source: Path | None = None) -> Settings:
    """Read the file given, or else `plotter.toml` if there is one, or else the kit's defaults."""
    if source is None and not DEFAULT_FILE.exists():
        return Settings()
    source = source or DEFAULT_FILE
    return _parse(_read_text(source), source)


def settings_from(tables: dict[str, Any], source: str = "settings") -> Settings:
    """Check tables of values, such as `{"limits": {"speed_mm_s": 20}}`, and fill in defaults."""
    try:
        sections = _checked_names(tables)
        try:
            settings = msgspec.convert(sections, Settings)
        except msgspec.ValidationError as error:
            raise DtndError(_explain(error, sections)) from error
        settings.check()
    except DtndError as error:
        raise DtndError(f"{source}: {error}") from error
    return settings


def render_settings(settings: Settings) -> str:
    """A whole file, with each value's meaning and range beside it."""
    from dtnd.settings_file import text as settings_text

    return settings_text.render(settings, VERSION)


def update_settings(
    source: Path | None, target: Path, changes: dict[str, dict[str, object]]
) -> Settings:
    """Write `source` (or the defaults, if None) to `target` with some values changed.

    The owner's comments and layout stay. Nothing is written unless the result is valid.
    """
    from dtnd.settings_file import text as settings_text

    if source is None:
        text = render_settings(settings_from(changes, str(target)))
    else:
        text = _read_text(source)
        before = _parse(text, source)
        tables = msgspec.to_builtins(before)
        for section, values in changes.items():
            tables.setdefault(section, {}).update(values)
        after = settings_from(tables, str(target))
        text = settings_text.edit(text, changes, before, after)
    settings = _parse(text, target)
    write_bytes(target, text.encode())
    return settings


def _read_text(source: Path) -> str:
    data = read_bytes(source, _MAX_BYTES)
    try:
        text = open_text(data, _MAX_BYTES).read()
    except DtndError as error:
        raise DtndError(f"{source}: {error}") from error
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    return _CAPITAL_FLAG.sub(lambda flag: flag[1] + flag[2].lower(), text)


def _parse(text: str, source: Path) -> Settings:
    lines = text.split("\n")
    # Together with the file's size, this bounds the parser's work on dotted keys.
    if (longest := max(map(len, lines))) > _MAX_LINE_CHARACTERS:
        raise DtndError(
            f"{source}: line {[len(line) for line in lines].index(longest) + 1} is over the limit "
            f"of {_MAX_LINE_CHARACTERS} characters. Check that this is the settings file."
        )
    try:
        return settings_from(tomllib.loads(text), str(source))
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


def _checked_names(tables: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Lower the case of names and words, and refuse unknown ones with the nearest known."""
    tables = _lower_keys(tables, "")
    version = tables.pop("version", VERSION)
    if type(version) is not int or version < 1:
        raise DtndError(f"version must be a whole number. Write `version = {VERSION}`.")
    if version > VERSION:
        raise DtndError(
            f"it has version {version}, but this dtnd reads up to {VERSION}. Upgrade dtnd-plotter."
        )
    sections = {}
    for section, table in tables.items():
        if section not in _SECTIONS:
            if not isinstance(table, dict):
                raise _unknown_key(section, "")
            raise DtndError(f"[{section[:40]}] is not a section. {_nearest(section, _SECTIONS)}")
        if not isinstance(table, dict):
            raise DtndError(f"{section} is a section. Write [{section}] on a line of its own.")
        values = sections[section] = _lower_keys(table, f"{section}.")
        for key, value in values.items():
            if key not in _SECTIONS[section]:
                raise _unknown_key(key, section)
            if isinstance(value, str):
                values[key] = value.strip().lower()
            elif isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
                values[key] = int(value)  # 2.0 microsteps are 2, and a float field takes an int
    return sections


def _lower_keys(table: dict[str, Any], prefix: str) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise DtndError(f"{prefix}{key.lower()[:40]} is given twice; keep one.")
        lowered[key.lower()] = value
    return lowered


def _unknown_key(key: str, section: str) -> DtndError:
    for home, keys in _SECTIONS.items():
        if key in keys:
            return DtndError(f"{key} belongs under [{home}]. Move it there.")
    known = _SECTIONS.get(section) or [key for keys in _SECTIONS.values() for key in keys]
    name = f"{section}.{key[:40]}".lstrip(".")
    return DtndError(f"{name} is not a setting. {_nearest(key, known)}")


def _nearest(name: str, known: Iterable[str]) -> str:
    import difflib

    known = list(known)
    close = [other for other in known if other.startswith(f"{name}_")]
    close += difflib.get_close_matches(name, known, 1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def _explain(error: msgspec.ValidationError, sections: dict[str, dict[str, Any]]) -> str:
    from dtnd.settings_file import text as settings_text

    place = re.search(r"at `\$\.(\w+)\.(\w+)", str(error))
    if not place:
        return str(error)
    section, key = place.groups()
    value = repr(sections[section][key])[:40]
    quotes = ", without quotes" if "got `str`" in str(error) else ""
    return f"{section}.{key} is {value}, but must be {settings_text.allowed(section, key)}{quotes}."
