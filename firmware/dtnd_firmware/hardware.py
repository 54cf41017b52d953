"""The real board, as the firmware's logic sees it. MicroPython only."""

import gc
import os
import select
import sys

import machine
import utime
from machine import ADC, Pin

from dtnd_firmware.stdin_block import read_block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from dtnd_firmware.plotter import Plotter
    from dtnd_firmware.ports import Output


class Hardware:
    poll_ms = 10
    identity = os.uname().machine

    def __init__(self) -> None:
        self._output: Any = None
        self._button: Pin | None = None
        self._led: Pin | None = None
        self._has_fallen: bool | None = None  # None until the button's interrupt is ours
        self._switches: list[Pin] = []
        self._tripped_level = self._least_supply_uv = 0
        self._supply: Any = None
        self._byte = bytearray(1)
        self._stdin: Any = sys.stdin.buffer
        self._readable: Any = select.poll()
        self._readable.register(sys.stdin, select.POLLIN)

    def attach(self, config: "dict[str, Any]") -> "Output":
        self.close()
        gc.collect()
        self._led = Pin(config["led_pin"], Pin.OUT)
        self._button = Pin(config["button_pin"], Pin.IN, Pin.PULL_UP)
        if switches := config.get("switches"):
            self._switches = [Pin(pin, Pin.IN, Pin.PULL_UP) for pin in switches["pins"]]
            self._tripped_level = switches["tripped_level"]
        if supply := config.get("supply"):
            self._supply, self._least_supply_uv = ADC(Pin(supply["pin"])), 1000 * supply["least_mv"]
            if sys.platform != "rp2":
                self._supply.atten(ADC.ATTN_11DB)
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
        if self._button and self._has_fallen is not None:
            self._button.irq(None)
        self.set_led(False)
        self._output = self._supply = self._has_fallen = None

    def examine(self, topic: str, plotter: "Plotter | None") -> "dict[str, Any]":
        from dtnd_firmware.doctor import examine

        return examine(topic, plotter)

    def restart(self) -> None:
        machine.reset()

    def open(self, name: str, mode: str) -> "BinaryIO":
        return open("/" + name, mode)  # type: ignore[return-value]

    def remove(self, name: str) -> None:
        os.remove("/" + name)

    def rename(self, name: str, new_name: str) -> None:
        os.rename("/" + name, "/" + new_name)

    def free_bytes(self) -> int:
        sizes = os.statvfs("/")
        return sizes[1] * sizes[3]

    def now_ms(self) -> int:
        return utime.ticks_ms()

    def sleep_ms(self, duration_ms: int) -> None:
        self._readable.ipoll(duration_ms)

    def read_byte(self) -> int:
        for _ in self._readable.ipoll(0):
            self._stdin.readinto(self._byte)
            return self._byte[0]
        return -1

    def read_block(self, buffer: bytearray) -> None:
        read_block(buffer, self.read_byte)

    def write_line(self, line: str) -> None:
        # One write: a host that does not read can block each for half a second.
        sys.stdout.buffer.write(line.encode() + b"\r\n")

    def is_button_down(self) -> bool:
        return self._button is not None and not self._button()

    def has_button_fallen(self) -> bool:
        has_fallen = self._has_fallen
        if has_fallen is None and self._button:
            # A soft interrupt would never run while `wake` has the firmware inside one.
            options = {"hard": True} if sys.platform == "rp2" else {}
            self._button.irq(self._on_fall, Pin.IRQ_FALLING, **options)
        if has_fallen is not False and self._button:
            self._has_fallen = False
        return bool(has_fallen)

    def _on_fall(self, _: Pin) -> None:
        self._has_fallen = True

    def is_switch_tripped(self, side: int) -> bool:
        return self._switches[side]() == self._tripped_level

    def has_supply(self) -> bool:
        if not self._supply:
            return True
        # 3.3 V over 16 bits is 50 µV a count.
        uv: int = 50 * self._supply.read_u16() if sys.platform == "rp2" else self._supply.read_uv()
        return uv >= self._least_supply_uv

    def set_led(self, on: bool) -> None:
        if self._led:
            self._led(on)
