"""Refusals of a calibration that a front end can act on."""

from collections.abc import Iterable

from dtnd.errors import DtndError

Pair = tuple[str, str]  # the two ends of a distance


class ReadingsError(DtndError):
    """The fit needs the `suspects` measured again, or the `missing` ones added."""

    def __init__(self, problem: str, missing: Iterable[Pair], suspects: Iterable[Pair] = ()):
        self.missing, self.suspects = tuple(missing), tuple(suspects)
        super().__init__(problem + f" Also measure {named(self.missing)}." * bool(self.missing))


def named(pairs: Iterable[Pair]) -> str:
    return ", ".join(map("-".join, pairs))
