"""Visibility's errors that a front end can act on."""

from dataclasses import dataclass

from dtnd.errors import DtndError


@dataclass
class TooIntricateError(DtndError):
    """What is visible cannot be found within the limits. A wireframe needs none of that work."""

    limit: str

    @property
    def problem(self) -> str:
        return f"The drawing is over the limit of {self.limit}."

    def __str__(self) -> str:
        return f"{self.problem} Simplify it, or draw it as a wireframe."
