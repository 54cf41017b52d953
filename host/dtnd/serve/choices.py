"""What the page may offer, taken from where the library defines it."""

from typing import Any

from msgspec import inspect

from dtnd.drawing.choices import FONTS
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.files.units import PAPERS_MM
from dtnd.hardware.catalog import board_names, load_board
from dtnd.settings import Settings
from dtnd.settings_file.text import settings_in
from dtnd.shading.options import MAX_PENS, STYLES

_UNITS = {"_mm_s2": "mm/s²", "_mm_s": "mm/s", "_mm": "mm", "_us": "µs", "_ms": "ms"}
_KINDS: dict[type, str] = {
    inspect.BoolType: "switch",
    inspect.FloatType: "number",
    inspect.IntType: "number",
    inspect.LiteralType: "choice",
    inspect.VarTupleType: "pins",
}


def choices() -> dict[str, object]:
    settings = {
        f"{section}.{name}": _setting(name, *setting)
        for section in Settings.__struct_fields__
        if section != "model"  # only calibration writes it
        for name, setting in settings_in(section).items()
    }
    boards = [(name, load_board(name).title) for name in board_names()]
    settings["board.name"] |= {"kind": "choice", "choices": boards, "description": ""}
    return {
        "settings": settings,
        "radio_boards": [name for name in board_names() if load_board(name).has_radio],
        "papers": PAPERS_MM,
        "styles": STYLES,
        "fonts": list(FONTS),
        "most_pens": MAX_PENS,
        "upload_bytes": MAX_FILE_BYTES,
    }


def _setting(name: str, kind: Any, description: str, is_optional: bool) -> dict[str, object]:
    suffix = next((suffix for suffix in _UNITS if name.endswith(suffix)), "")
    return {
        "label": name.removesuffix(suffix).replace("_", " ").capitalize(),
        "description": description,
        "unit": _UNITS.get(suffix, ""),
        "kind": _KINDS.get(type(kind), "text"),
        "is_optional": is_optional,
        "choices": [(value, value) for value in getattr(kind, "values", ())],
        "min": getattr(kind, "ge", None),
        "max": getattr(kind, "le", None),
    }
