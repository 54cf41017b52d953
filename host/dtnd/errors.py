"""The errors that owners see."""

from collections.abc import Iterator
from contextlib import contextmanager

NO_MEMORY = "There is not enough memory. Simplify or split the drawing, or close other programs."


class DtndError(Exception):
    """A failure whose message names the file, the place and the cure.

    Where the cure is an action of the front end, a subclass carries the data for it, and each
    front end words it in its own terms.
    """


class CancelledError(DtndError):
    """The caller cancelled a long call through its `Progress`."""


@contextmanager
def blaming(*sources: object) -> Iterator[None]:
    """Put the files' names before an error's message."""
    try:
        yield
    except DtndError as error:
        error.args = (f"{' with '.join(map(str, sources))}: {error}",)
        raise
