"""The text of `plotter.toml`: generated from the settings' descriptions, and edited in place."""

import json
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

from dtnd.settings import GONDOLA_BELOW_PEN_MM, Settings

VERSION = 1


class Setting(NamedTuple):
    kind: Any  # one of the types of `msgspec.inspect`
    description: str
    is_optional: bool


@cache
def settings_in(section: str) -> dict[str, Setting]:
    info: Any = inspect.type_info(type(getattr(Settings(), section)))
    return {field.name: _unwrapped(field.type) for field in info.fields}


def _unwrapped(kind: Any) -> Setting:
    description, is_optional = "", False
    while isinstance(kind, inspect.Metadata | inspect.UnionType):
        if isinstance(kind, inspect.Metadata):
            description, kind = (kind.extra_json_schema or {}).get("description", ""), kind.type
        else:
            is_optional, kind = kind.includes_none, kind.types[0]
    return Setting(kind, description, is_optional)


def allowed(kind: inspect.Type) -> str:
    """The values that a setting takes, in words."""
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        whole = "whole " if isinstance(kind, inspect.IntType) else ""
        return f"a {whole}number from {kind.ge:g} to {kind.le:g}"
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(map(json.dumps, kind.values))
    if isinstance(kind, inspect.VarTupleType):
        count = f" of {kind.min_length}" if kind.min_length else ""
        return f"a list{count} in square brackets, each {allowed(_unwrapped(kind.item_type).kind)}"
    return "true or false" if isinstance(kind, inspect.BoolType) else "a word in quotes"


def _derived(settings: Settings) -> list[str]:
    area = settings.safe_area
    left_mm, right_mm = settings.geometry.lengths(0.0, 0.0)
    longest_mm = max(settings.geometry.lengths(area.right_mm, area.bottom_mm))
    height_mm = settings.machine.home_drop_mm - area.bottom_mm + GONDOLA_BELOW_PEN_MM
    return [
        f"# At home, the left cord is {left_mm:.1f} mm long and the right one {right_mm:.1f} mm.",
        f"# The safe area is {area.width_mm:g} x {area.height_mm:g} mm: x {area.left_mm:g} to "
        f"{area.right_mm:g} and y {area.bottom_mm:g} to {area.top_mm:g} from home, with y up.",
        f"# For all of it, each cord must pay out to {longest_mm:.0f} mm, and the floor must be "
        f"{height_mm:.0f} mm below the anchors or more.",
    ]


def render_settings(settings: Settings) -> str:
    """A whole file, with each value's meaning and range beside it."""
    lines = [
        "# Settings for dtnd. A setting that is left out keeps its default.",
        "# With the values as they were written here:",
        *_derived(settings),
        "",
        f"version = {VERSION}",
    ]
    for section in Settings.__struct_fields__:
        table = getattr(settings, section)
        if section == "model" and settings.mapping.is_identity:
            continue
        lines += ["", f"# {type(table).__doc__}", f"[{section}]"]
        for key, (kind, description, _) in settings_in(section).items():
            value = getattr(table, key)
            lines.append(f"# {description} ({allowed(kind)})")
            # JSON spells these numbers, words and lists as TOML does.
            lines.append(f"# {key} =" if value is None else f"{key} = {json.dumps(value)}")
    return "\n".join(lines) + "\n"


def edit(
    text: str, changes: dict[str, dict[str, object]], before: Settings, after: Settings
) -> str:
    """Change values, however their names are spelt, and the comments derived from them."""
    import tomlkit

    def spelt(name: str, table: Any) -> str:
        return next((str(key) for key in table if key.lower() == name), name)

    document = tomlkit.parse(text)
    for section, values in changes.items():
        name = spelt(section, document)
        if name not in document:
            document[name] = tomlkit.table().add(tomlkit.comment(getattr(after, section).__doc__))
        for key in values:
            table: Any = document[name]
            if (value := getattr(getattr(after, section), key)) is None:
                table.pop(spelt(key, table), None)
            else:
                table[spelt(key, table)] = value
    if after.mapping.is_identity:
        document.pop(spelt("model", document), None)
    text = document.as_string()
    for old, new in zip(_derived(before), _derived(after), strict=True):
        text = text.replace(old, new)
    return text
