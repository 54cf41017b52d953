"""A board for the firmware in CPython: files in memory, and a clock that never waits."""

import errno
import io
from array import array
from typing import Any, BinaryIO

from dtnd_firmware.step_queue import Channel
from dtnd_firmware.viper import ptr16

FLASH_BYTES = 1408 * 1024


class _SavedOnClose(io.BytesIO):
    """As in littlefs, what is written appears only when the file is closed."""

    def __init__(self, files: dict[str, bytes], name: str, start: bytes) -> None:
        super().__init__()
        self._files, self._name = files, name
        self.write(start)

    def close(self) -> None:
        if not self.closed:
            self._files[self._name] = self.getvalue()
        super().close()


class VirtualOutput:
    """Keeps the queue's time, and drops its words."""

    block_us = 2_048_000  # long blocks make light of Python's cost for each
    max_ring_words = 1 << 20
    rides_flash_writes = True
    spare_bytes = float("inf")

    def __init__(self, board: "VirtualBoard") -> None:
        self.board = board
        self.channels: list[Channel] = []  # while playing
        self._asked_us = 0

    def fits(self, motor_words: int, other_bytes: int) -> bool:
        return True

    def make_rings(self, motor_words: int, pen_words: int) -> list[ptr16]:
        return [array("H", bytes(2 * words)) for words in (motor_words, motor_words, pen_words)]

    def start(self, channels: list[Channel]) -> None:
        self.channels, self._asked_us = channels, self.board.now_us

    def poll(self) -> None:
        pass

    def wait_ms(self, duration_ms: int) -> None:
        self.board.sleep_ms(min(duration_ms, self.board.poll_ms))

    def played_us(self) -> int:
        asked_us, self._asked_us = self._asked_us, self.board.now_us
        return self._asked_us - asked_us

    def tail(self, channel: int) -> int:
        return self.channels[channel].head if self.channels else 0

    def is_done(self) -> bool:
        return True

    def halt(self) -> tuple[int, int]:
        return self.tail(0), self.tail(1)

    def stop(self) -> None:
        self.channels = []

    def release(self) -> None:
        pass


class VirtualBoard:
    poll_ms = 10_000  # nobody presses anything during a simulation
    identity = "simulation"

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self.now_us = 0

    def attach(self, config: dict[str, Any]) -> VirtualOutput:
        return VirtualOutput(self)

    def examine(self, topic: str, plotter: object) -> dict[str, Any]:
        return {}

    def restart(self) -> None:
        pass

    def open(self, name: str, mode: str) -> BinaryIO:
        if mode != "rb":
            return _SavedOnClose(self.files, name, self.files.get(name, b"") * (mode == "ab"))
        if name not in self.files:
            raise FileNotFoundError(errno.ENOENT, name)
        return io.BytesIO(self.files[name])

    def remove(self, name: str) -> None:
        self.files.pop(name, None)

    def rename(self, name: str, new_name: str) -> None:
        self.files[new_name] = self.files.pop(name)

    def free_bytes(self) -> int:
        """Always enough: a simulation is also for paths that have yet to be split."""
        return FLASH_BYTES

    def now_ms(self) -> int:
        return self.now_us // 1000 % 2**30

    def sleep_ms(self, duration_ms: int) -> None:
        self.now_us += 1000 * duration_ms

    def read_byte(self) -> int:
        return -1

    def read_block(self, buffer: bytearray) -> None:
        pass

    def write_line(self, line: str) -> None:
        pass

    def is_button_down(self) -> bool:
        return False

    def has_button_fallen(self) -> bool:
        return False

    def is_switch_tripped(self, side: int) -> bool:
        return False

    def has_supply(self) -> bool:
        return True

    def set_led(self, on: bool) -> None:
        pass
