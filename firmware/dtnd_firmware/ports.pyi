"""What the firmware's logic needs from a board, real or simulated. For type checkers only."""

from typing import Any, BinaryIO, Protocol

from dtnd_firmware.step_queue import Channel
from dtnd_firmware.viper import ptr16

class Output(Protocol):
    """Plays the step queue's three rings at the pins: left motor, right motor, servo."""

    block_us: int  # the most path to compute in one go
    max_ring_words: int
    rides_flash_writes: bool  # whether it plays on while the processor is stalled

    def make_rings(self, motor_words: int, pen_words: int) -> list[ptr16]: ...
    def start(self, channels: list[Channel]) -> None:
        """Play from the start of each ring, until the word that is zero."""

    def poll(self) -> None:
        """Give an output that runs on the processor its turn."""

    def wait_ms(self, duration_ms: int) -> None: ...
    def played_us(self) -> int:
        """How much of the queue was played since the last call."""

    def tail(self, channel: int) -> int:
        """The index of the next word that will be read from a ring."""

    def is_done(self) -> bool: ...
    def stop(self) -> None:
        """Stop at once, leaving the coils as they are."""

    def release(self) -> None:
        """Switch the coils and the servo off. STEP/DIR drivers go on holding the gondola."""

class Board(Protocol):
    """Files, time, the serial line, the button and the LED."""

    poll_ms: int  # how often the button and the serial line are looked at

    def attach(self, config: dict[str, Any]) -> Output:
        """Set up the pins. Until then the button is never down, and the LED does nothing."""

    def open(self, name: str, mode: str) -> BinaryIO: ...
    def free_bytes(self) -> int: ...
    def now_ms(self) -> int:
        """A clock that wraps at 2 ** 30."""

    def sleep_ms(self, duration_ms: int) -> None: ...
    def read_byte(self) -> int:
        """The next byte from the host, or -1."""

    def write_line(self, line: str) -> None: ...
    def is_button_down(self) -> bool: ...
    def set_led(self, on: bool) -> None: ...
