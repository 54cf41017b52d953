"""What to do when a drawing is too intricate."""

from dtnd.cli.cures import cure
from dtnd.visibility.errors import TooIntricateError


@cure.register
def _too_intricate(error: TooIntricateError) -> str:
    return f"{error.problem} Simplify it, or add --render wireframe to draw every path as a line."
