"""How a long call tells its caller what it is doing, and how the caller cancels it."""

from collections.abc import Callable
from dataclasses import dataclass

from dtnd.errors import CancelledError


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

    def note(self, text: str) -> None:
        if self.on_note:
            self.on_note(text)
