"""Reads a known number of bytes from the serial line, unless the host falls silent.

MicroPython's standard input has no timeout, and asking before each byte costs 30 µs, twelve times
as much as the read. MicroPython only.
"""

import io
import os
import sys

import utime
from machine import Timer

from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PATIENCE_MS = const(200)  # and 1 ms for every 8 bytes: 115200 baud carries 11


class _Filler(io.IOBase):
    """A second terminal, which a blocked read consults. It has zeros to give after a deadline."""

    def __init__(self, deadline_ms: int) -> None:
        self._deadline_ms = deadline_ms

    def readinto(self, buffer: bytearray) -> "int | None":
        if utime.ticks_diff(utime.ticks_ms(), self._deadline_ms) < 0:
            return None
        buffer[0] = 0
        return 1


def read_block(buffer: bytearray, read_byte: "Callable[[], int]") -> None:
    """Whatever does not come stays zero."""
    deadline_ms = utime.ticks_add(utime.ticks_ms(), _PATIENCE_MS + len(buffer) // 8)
    if sys.platform == "rp2":
        # The timer only wakes the processor, so that the read asks the filler again.
        timer = Timer(period=50, callback=lambda _: None)
        terminal = os.dupterm(_Filler(deadline_ms))  # type: ignore[attr-defined]
        try:
            sys.stdin.buffer.readinto(buffer)  # type: ignore[attr-defined]
        finally:
            os.dupterm(terminal)  # type: ignore[attr-defined]
            timer.deinit()
        return
    # An ESP32's read does not consult other terminals.
    for index in range(len(buffer)):
        while (byte := read_byte()) < 0:
            if utime.ticks_diff(utime.ticks_ms(), deadline_ms) >= 0:
                return
        buffer[index] = byte
