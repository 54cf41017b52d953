"""The board's settings file. It also records what the owner chose, so any computer can go on."""

import json
from pathlib import Path
from typing import Any

import msgspec

from dtnd.board.config import board_config
from dtnd.board.errors import NoSettingsError
from dtnd.errors import DtndError
from dtnd.settings import Settings
from dtnd.settings_file import load_settings, settings_from, update_settings

Tables = dict[str, dict[str, Any]]

_CHOICES = "settings"


def choices_of(settings: Settings) -> Tables:
    """The tables of those values that are not the defaults."""
    defaults = msgspec.to_builtins(Settings())
    return {
        section: {key: value for key, value in table.items() if value != defaults[section][key]}
        for section, table in msgspec.to_builtins(settings).items()
        if table != defaults[section]
    }


def config_bytes(settings: Settings) -> bytes:
    config = {**board_config(settings), _CHOICES: choices_of(settings)}
    return json.dumps(config, separators=(",", ":")).encode()


def stored_settings(config: bytes) -> Settings:
    """The settings that a board's file was made from."""
    try:
        stored = json.loads(config)
        if stored == board_config(Settings()):
            return Settings()
        return settings_from(stored[_CHOICES])
    except (ValueError, TypeError, KeyError, DtndError) as error:
        raise NoSettingsError("The board's settings cannot be read back.") from error


def with_changes(settings: Settings, changes: Tables) -> Settings:
    return settings_from(_merged(settings, changes))


def save_changes(file: Path, settings: Settings, changes: Tables) -> Settings:
    """Change the owner's file, keeping its comments, or start one from these settings."""
    if file.exists():
        update_settings(file, file, changes)
    else:
        update_settings(None, file, _merged(settings, changes))
    return load_settings(file)


def _merged(settings: Settings, changes: Tables) -> Tables:
    kept = choices_of(settings)
    return {name: kept.get(name, {}) | changes.get(name, {}) for name in kept | changes}
