"""Reads a known number of bytes from the serial line, unless the host falls silent.

MicroPython's standard input has no timeout, and asking before each byte would make an upload four
times as slow. MicroPython only.
"""

import io
import os
import sys

import micropython
import utime
from machine import Timer

from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PATIENCE_MS = const(250)
_LEAST_BYTES_A_MS = const(64)  # half of what a Pico takes from USB
_INTERRUPT = const(0x1B)  # no data holds it


class _Interrupter(io.IOBase):
    """A second terminal, which a blocked read consults. After a while, it interrupts the read."""

    def __init__(self, patience_ms: int) -> None:
        self._deadline_ms = utime.ticks_add(utime.ticks_ms(), patience_ms)

    def readinto(self, buffer: bytearray) -> "int | None":
        if utime.ticks_diff(utime.ticks_ms(), self._deadline_ms) < 0:
            return None
        micropython.kbd_intr(_INTERRUPT)
        buffer[0] = _INTERRUPT
        return 1


def read_block(buffer: bytearray, read_byte: "Callable[[], int]") -> None:
    """Whatever does not come stays as it was."""
    if sys.platform == "rp2":
        _read_at_once(buffer)
        return
    # An ESP32's read does not consult other terminals.
    for index in range(len(buffer)):
        asked_ms = utime.ticks_ms()
        while (byte := read_byte()) < 0:
            if utime.ticks_diff(utime.ticks_ms(), asked_ms) >= _PATIENCE_MS:
                return
        buffer[index] = byte


def _read_at_once(buffer: bytearray) -> None:
    interrupter = _Interrupter(_PATIENCE_MS + len(buffer) // _LEAST_BYTES_A_MS)
    timer = Timer(period=50, callback=lambda _: None)  # wakes the read, which then asks again
    terminal = os.dupterm(interrupter)  # type: ignore[attr-defined]
    try:
        sys.stdin.buffer.readinto(buffer)  # type: ignore[union-attr]
    except KeyboardInterrupt:
        pass
    finally:
        micropython.kbd_intr(-1)
        os.dupterm(terminal)  # type: ignore[attr-defined]
        timer.deinit()
