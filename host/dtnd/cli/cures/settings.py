"""The settings' errors, with their commands."""

from dtnd.cli.cures import cure
from dtnd.settings_file.errors import EmptySettingsError


@cure.register
def _(error: EmptySettingsError) -> str:
    return f"{error.problem} Restore it from a copy, or write a new one with `dtnd init --force`."
