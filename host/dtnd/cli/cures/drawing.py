"""The readers' errors, with their flags."""

from dtnd.cli.cures import cure
from dtnd.drawing.errors import PenConventionError


@cure.register
def _(error: PenConventionError) -> str:
    flags = ", or ".join(f"--pen {name} for {meaning}" for name, meaning in error.choices.items())
    return f"{error.problem}. " + (f"Add {flags}." if flags else "Leave --pen out.")
