"""What the firmware's logic needs from a board, real or simulated. For type checkers only."""

from typing import Any, BinaryIO, Protocol

from dtnd_firmware.plotter import Plotter
from dtnd_firmware.step_queue import Channel
from dtnd_firmware.viper import ptr16

class Output(Protocol):
    """Plays the step queue's three rings at the pins: left motor, right motor, servo."""

    block_us: int  # the most path to compute in one go
    max_ring_words: int
    rides_flash_writes: bool  # whether it plays on while the processor is stalled
    spare_bytes: float  # how much more garbage the heap can take before a collection stalls it

    def fits(self, motor_words: int, other_bytes: int) -> bool:
        """Whether the heap has room for the motors' rings, and so much more."""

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
    def halt(self) -> tuple[int, int]:
        """Take no further step. Returns the index of each motor's first unplayed word."""

    def stop(self) -> None:
        """End the playing, leaving the coils as they are."""

    def release(self) -> None:
        """Switch the coils and the servo off. STEP/DIR drivers go on holding the gondola."""

class Board(Protocol):
    """Files, time, the serial line, the button, the LED and the sensors."""

    poll_ms: int  # how often the button and the serial line are looked at
    identity: str  # MicroPython's name for the board

    def attach(self, config: dict[str, Any]) -> Output:
        """Set up the pins, again if need be. Until then there is no button and no LED."""

    def examine(self, topic: str, plotter: Plotter | None) -> dict[str, Any]:
        """Measure the board itself, on one of the topics of a report."""

    def restart(self) -> None: ...
    def open(self, name: str, mode: str) -> BinaryIO: ...
    def remove(self, name: str) -> None: ...
    def rename(self, name: str, new_name: str) -> None: ...
    def free_bytes(self) -> int: ...
    def now_ms(self) -> int:
        """A clock that wraps at 2 ** 30."""

    def sleep_ms(self, duration_ms: int) -> None:
        """It may end early, once the host has sent something."""

    def read_byte(self) -> int:
        """The next byte from the host, or -1."""

    def read_block(self, buffer: bytearray) -> None:
        """Fill the buffer from the host, or as much of it as comes soon."""

    def write_line(self, line: str) -> None: ...
    def is_button_down(self) -> bool: ...
    def has_button_fallen(self) -> bool:
        """Whether it went down since the last call, even while the processor was stalled."""

    def is_switch_tripped(self, side: int) -> bool: ...
    def has_supply(self) -> bool:
        """True also if the motors' supply is not sensed."""

    def set_led(self, on: bool) -> None: ...
