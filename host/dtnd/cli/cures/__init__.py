"""Errors in the command line's words. Each module here registers those of one part."""

import pkgutil
from functools import singledispatch
from importlib import import_module


@singledispatch
def cure(error: Exception) -> str:
    """The whole message, with the flag or command that mends it."""
    return str(error)


for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
