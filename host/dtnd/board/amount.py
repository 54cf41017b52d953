"""How much of a drawing: a time, or a share of the whole."""

import re
from dataclasses import dataclass

from dtnd.errors import DtndError

MOST_S = 1_000_000
_NUMBER = r"(\d{1,9}(?:[.,]\d*)?|[.,]\d+)"
_UNITS = (r"h|hrs?|hours?", r"m|mins?|minutes?", r"s|secs?|seconds?")
_TIME = "".join(rf"(?:{_NUMBER}(?:{unit}))?" for unit in _UNITS)
_CLOCK = r"(\d{1,9}):([0-5]\d):([0-5]\d)"


@dataclass(frozen=True)
class Amount:
    """The two add up. A time is the drawing's own, without its pauses."""

    seconds: float = 0.0
    share: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.seconds <= MOST_S and 0 <= self.share <= 1):
            raise DtndError(f"Give a share from 0 to 100%, or a time of at most {MOST_S:,} s.")

    @classmethod
    def parse(cls, text: str) -> "Amount":
        """From `40%`, `90s`, `10min`, `1h30min` or `1:30:00`."""
        packed = "".join(text.lower().split())
        if share := re.fullmatch(f"{_NUMBER}%", packed):
            return cls(share=_value(share[1]) / 100)
        if packed and (time := re.fullmatch(_TIME, packed) or re.fullmatch(_CLOCK, packed)):
            hours, minutes, seconds = map(_value, time.groups("0"))
            return cls(seconds=3600 * hours + 60 * minutes + seconds)
        raise DtndError(f"{text!r} is no time or share. Write it like 10min, 90s, 1:30:00 or 40%.")

    @property
    def numbers(self) -> tuple[int, int]:
        """As the firmware takes it: milliseconds and millionths."""
        return round(self.seconds * 1e3), round(self.share * 1e6)


def _value(number: str) -> float:
    return float(number.replace(",", "."))
