"""Readers' errors that a front end can act on."""

from collections.abc import Mapping
from dataclasses import dataclass

from dtnd.errors import DtndError


@dataclass
class PenConventionError(DtndError):
    """A G-code file must be read again with one of `choices`, or with none if there are none."""

    problem: str  # names the file, once it has left `read_drawing`
    choices: Mapping[str, str]  # a value for `pen`, and what it means in this file

    def __str__(self) -> str:
        listed = ", or ".join(f"{name}: {meaning}" for name, meaning in self.choices.items())
        cure = f"Choose the convention {listed}" if listed else "Let the file show its convention"
        return f"{self.problem}. {cure}."
