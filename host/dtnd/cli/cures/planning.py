"""The refusals and notes of reading and planning, with their flags."""

import re

from dtnd.cli.cures import cure
from dtnd.drawing.errors import PenConventionError
from dtnd.planning.errors import OptionError, OutsideAreaError
from dtnd.visibility.errors import TooIntricateError


def with_flags(text: str) -> str:
    return re.sub(r"`([a-z_]+)`", lambda name: f"--{name[1].replace('_', '-')}", text)


def worded(note: str) -> str:
    """A note, with the flag that undoes it if there is one."""
    undo = getattr(note, "undo", None)
    return type(note)(f"{note} {with_flags(f'`{undo}`')} keeps it.") if undo else note


@cure.register
def _option(error: OptionError) -> str:
    return with_flags(str(error))


@cure.register
def _outside(error: OutsideAreaError) -> str:
    if error.at:
        return f"{error.problem} Use --at={error.at[0]:.10g},{error.at[1]:.10g} to move it inside."
    size = error.paper or "{:g}x{:g}mm".format(*error.fit)
    without = " and ".join(with_flags(f"`{name}`") for name in error.clashes)
    return f"{error.problem} Use --fit {size}{without and ', without '}{without}."


@cure.register
def _pen_convention(error: PenConventionError) -> str:
    flags = ", or ".join(f"--pen {name} for {meaning}" for name, meaning in error.choices.items())
    return f"{error.problem}. " + (f"Add {flags}." if flags else "Leave --pen out.")


@cure.register
def _too_intricate(error: TooIntricateError) -> str:
    return f"{error.problem} Simplify it, or add --render wireframe to draw every path as a line."
