"""How a long call tells its caller what it is doing, and how the caller cancels it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

from dtnd.errors import CancelledError

T = TypeVar("T")


@dataclass
class Progress:
    """Give it to a long call. `cancel` may come from a callback or from another thread."""

    on_step: Callable[[str, float], object] | None = None  # the stage, and its share from 0 to 1
    on_note: Callable[[str], object] | None = None
    cancelled: bool = False

    def cancel(self) -> None:
        """Make the call raise `CancelledError` at its next step."""
        self.cancelled = True

    def step(self, stage: str, share: float = 0.0) -> None:
        if self.on_step:
            self.on_step(stage, share)
        if self.cancelled:
            raise CancelledError("Cancelled.")

    def each(self, stage: str, items: Collection[T]) -> Iterator[T]:
        """The items, with a step before each."""
        for number, item in enumerate(items):
            self.step(stage, number / len(items))
            yield item

    def note(self, text: str) -> None:
        if self.on_note:
            self.on_note(text)
