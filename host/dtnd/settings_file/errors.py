"""Refusals of settings that a front end can act on."""

from dtnd.errors import DtndError


class SettingError(DtndError):
    """One value is wrong. `key` names it, as in "machine.span_mm"."""

    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key


class EmptySettingsError(DtndError):
    """A settings file sets nothing, as after a failed save. The kit's values would be a guess."""

    def __init__(self, source: str) -> None:
        self.source, self.problem = source, f"{source} holds no settings."
        super().__init__(f"{self.problem} Restore it from a copy, or describe the machine again.")
