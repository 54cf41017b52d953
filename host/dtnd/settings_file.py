"""Reading `plotter.toml`."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from dtnd.errors import DtndError
from dtnd.files import read_bytes
from dtnd.settings import Settings

DEFAULT_FILE = Path("plotter.toml")


def load_settings(source: Path | None = None) -> Settings:
    """Read the file given, or else `plotter.toml` if there is one, or else the kit's defaults."""
    if source is None and not DEFAULT_FILE.exists():
        return Settings()
    source = source or DEFAULT_FILE
    try:
        tables = tomllib.loads(read_bytes(source, 100_000).decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise DtndError(f"{source}: {error}") from error
    return settings_from(tables, str(source))


def settings_from(tables: dict[str, Any], source: str = "settings") -> Settings:
    """Check tables of values, such as `{"limits": {"speed_mm_s": 20}}`, and fill in defaults."""
    try:
        settings = msgspec.convert(tables, Settings)
        settings.check()
    except (msgspec.ValidationError, DtndError) as error:
        raise DtndError(f"{source}: {error}") from error
    return settings
