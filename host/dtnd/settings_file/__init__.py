"""Reading `plotter.toml` as people type it, and the ways to write it."""

import re
from pathlib import Path
from typing import Any

import msgspec

from dtnd.errors import DtndError
from dtnd.files.disk import write_bytes
from dtnd.files.toml_text import lower_keys, parse_toml, pop_version, read_toml_text, suggest
from dtnd.machine.model import Model
from dtnd.settings import Settings
from dtnd.settings_file.errors import EmptySettingsError, SettingError
from dtnd.settings_file.text import VERSION, allowed, edit, settings_in
from dtnd.settings_file.text import render_settings as render_settings

DEFAULT_FILE = Path("plotter.toml")
PRESETS: dict[str, dict[str, Any]] = {
    "kit": {},
    # GT2 belts on 20-tooth pulleys, with 1.8° motors at 16 microsteps, for A1 either way round.
    "belts": {
        "machine": {"span_mm": 1500, "home_drop_mm": 950, "cord_length_mm": 2000},
        "motors": {
            "driver": "step_dir",
            "steps_per_turn": 200,
            "microsteps": 16,
            "pulley_teeth": 20,
        },
        "limits": {"speed_mm_s": 100, "acceleration_mm_s2": 800},
    },
}

_SECTIONS = {
    name: type(getattr(Settings(), name)).__struct_fields__ for name in Settings.__struct_fields__
}


def load_settings(source: Path | None = None) -> Settings:
    """Read the file given, or else `plotter.toml` if there is one, or else the kit's defaults."""
    if source is None and not DEFAULT_FILE.exists():
        return Settings()
    source = source or DEFAULT_FILE
    return _parse(read_toml_text(source), source)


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
        message = f"{source}: {error}"
        if key := re.search(rf"\b({'|'.join(_SECTIONS)})\.\w+", str(error)):
            raise SettingError(message, key[0]) from error
        raise DtndError(message) from error
    return settings


def changed(settings: Settings, changes: dict[str, dict[str, object]], source: str) -> Settings:
    """The same settings with some values changed, and checked."""
    tables = msgspec.to_builtins(settings)
    for section, values in changes.items():
        tables.setdefault(section, {}).update(values)
    return settings_from(tables, source)


def update_settings(
    source: Path | None, target: Path, changes: dict[str, dict[str, object]]
) -> Settings:
    """Write `source` (or the defaults, if None) to `target` with some values changed.

    The owner's comments and layout stay. Nothing is written unless the result is valid.
    """
    if source is None:
        text = render_settings(settings_from(changes, str(target)))
    else:
        text = read_toml_text(source)
        before = _parse(text, source)
        text = edit(text, changes, before, changed(before, changes, str(target)))
    settings = _parse(text, target)
    write_bytes(target, text.encode())
    return settings


def forget_calibration(file: Path) -> Settings:
    """Go back to an ideal gondola and to spools of the nominal size. The machine's sizes stay."""
    scales: dict[str, object] = {"left_scale": 1.0, "right_scale": 1.0}
    return update_settings(file, file, {"model": msgspec.to_builtins(Model()), "motors": scales})


def _parse(text: str, source: Path) -> Settings:
    tables = parse_toml(text, source)
    settings = settings_from(tables, str(source))
    if not any(table for table in tables.values() if isinstance(table, dict)):
        raise EmptySettingsError(str(source))
    return settings


def _checked_names(tables: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Lower the case of names and words, and refuse unknown ones with the nearest known."""
    tables = lower_keys(tables, "")
    pop_version(tables, VERSION)
    sections = {}
    for section, table in tables.items():
        if section not in _SECTIONS:
            if not isinstance(table, dict):
                raise _unknown_key(section, "")
            raise DtndError(f"[{section[:40]}] is not a section. {suggest(section, _SECTIONS)}")
        if not isinstance(table, dict):
            raise DtndError(f"{section} is a section. Write [{section}] on a line of its own.")
        values = sections[section] = lower_keys(table, f"{section}.")
        for key, value in values.items():
            if key not in _SECTIONS[section]:
                raise _unknown_key(key, section)
            if isinstance(value, str):
                values[key] = value.strip().lower()
            elif isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
                values[key] = int(value)  # 2.0 microsteps are 2, and a float field takes an int
    return sections


def _unknown_key(key: str, section: str) -> DtndError:
    for home, keys in _SECTIONS.items():
        if key in keys:
            return DtndError(f"{key} belongs under [{home}]. Move it there.")
    known = _SECTIONS.get(section) or [key for keys in _SECTIONS.values() for key in keys]
    name = f"{section}.{key[:40]}".lstrip(".")
    return DtndError(f"{name} is not a setting. {suggest(key, known)}")


def _explain(error: msgspec.ValidationError, sections: dict[str, dict[str, Any]]) -> str:
    place = re.search(r"at `\$\.(\w+)\.(\w+)", str(error))
    if not place:
        return str(error)
    section, key = place.groups()
    value, kind = repr(sections[section][key])[:40], settings_in(section)[key].kind
    quotes = ", without quotes" if "got `str`" in str(error) else ""
    return f"{section}.{key} is {value}, but must be {allowed(kind)}{quotes}."
