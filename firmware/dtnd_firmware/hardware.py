"""The real board, as the firmware's logic sees it. MicroPython only."""

import os
import select
import sys

import utime
from machine import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from dtnd_firmware.ports import Output


class Hardware:
    poll_ms = 10

    def __init__(self) -> None:
        self._output: Any = None
        self._button: Pin | None = None
        self._led: Pin | None = None
        self._byte = bytearray(1)
        self._stdin: Any = sys.stdin.buffer
        self._readable: Any = select.poll()
        self._readable.register(sys.stdin, select.POLLIN)

    def attach(self, config: "dict[str, Any]") -> "Output":
        self._led = Pin(config["led_pin"], Pin.OUT)
        self._button = Pin(config["button_pin"], Pin.IN, Pin.PULL_UP)
        if config["output"] == "pio":
            from dtnd_firmware.pio_output import PioOutput

            self._output = PioOutput(config, self.poll_ms)
        else:
            from dtnd_firmware.polled_output import PolledOutput

            self._output = PolledOutput(config, self.poll_ms)
        output: Output = self._output
        return output

    def close(self) -> None:
        if self._output:
            self._output.close()
        self.set_led(False)

    def open(self, name: str, mode: str) -> "BinaryIO":
        return open("/" + name, mode)  # type: ignore[return-value]

    def free_bytes(self) -> int:
        sizes = os.statvfs("/")
        return sizes[1] * sizes[3]

    def now_ms(self) -> int:
        return utime.ticks_ms()

    def sleep_ms(self, duration_ms: int) -> None:
        utime.sleep_ms(duration_ms)

    def read_byte(self) -> int:
        for _ in self._readable.ipoll(0):
            self._stdin.readinto(self._byte)
            return self._byte[0]
        return -1

    def write_line(self, line: str) -> None:
        # One write: a host that does not read can block each for half a second.
        sys.stdout.buffer.write(line.encode() + b"\r\n")

    def is_button_down(self) -> bool:
        return self._button is not None and not self._button()

    def set_led(self, on: bool) -> None:
        if self._led:
            self._led(on)
