"""How much of a drawing: a time, or a share of the whole."""

from dataclasses import dataclass

from dtnd.errors import DtndError
from dtnd.files.units import parse_duration

MOST_S = 1_000_000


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
        number, percent, rest = text.strip().partition("%")
        try:
            is_share = percent and not rest
            seconds, share = (
                (0.0, float(number.replace(",", "."))) if is_share else (parse_duration(text), 0.0)
            )
        except (ValueError, DtndError) as error:
            raise DtndError(
                f"{text!r} is no time or share. Write it like 10min, 90s, 1:30:00 or 40%."
            ) from error
        return cls(seconds, share / 100)

    @property
    def numbers(self) -> tuple[int, int]:
        """As the firmware takes it: milliseconds and millionths."""
        return round(self.seconds * 1e3), round(self.share * 1e6)
