"""Errors in the command line's words. Each module here registers those of one part."""

from functools import singledispatch
from importlib import import_module


@singledispatch
def cure(error: Exception) -> str:
    """The whole message, with the flag or command that mends it."""
    return str(error)


def message_for(error: Exception) -> str:
    """The cures are loaded only now, since they import the errors of every part."""
    import pkgutil

    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return cure(error)
