"""The error that owners see."""


class DtndError(Exception):
    """A failure whose message names the file, the place and the cure."""
