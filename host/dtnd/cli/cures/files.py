"""The errors of settings files, logs and path files, with their commands."""

from dtnd.cli.cures import cure
from dtnd.files.errors import BadLogError, NoRoomError
from dtnd.settings_file.errors import EmptySettingsError


@cure.register
def _empty_settings(error: EmptySettingsError) -> str:
    return f"{error.problem} Restore it from a copy, or write a new one with `dtnd init --force`."


@cure.register
def _bad_log(error: BadLogError) -> str:
    return f"{error.problem} Get one with `dtnd pull` or `dtnd simulate -o`."


@cure.register
def _no_room(error: NoRoomError) -> str:
    return (
        f"{error.problem} Plan it in parts with --split, raise limits.tolerance_mm, or remove "
        "other files from the board with `mpremote rm`."
    )
