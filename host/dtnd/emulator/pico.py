"""A Pico on the bench: a button to press, pins to record, a serial port and a plug to pull.

Everything runs in emulated time and only when asked to, so two runs give the same edges.
"""

import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dtnd.emulator import ports
from dtnd.emulator.chip import Chip, FlashOp
from dtnd.emulator.decode import Edge
from dtnd.hardware.flash_room import BLOCK_BYTES
from dtnd.hardware.littlefs_image import PICO_BLOCKS, build_filesystem, read_filesystem

_FLASH_BYTES = 2 * 1024 * 1024
_FILESYSTEM = slice(_FLASH_BYTES - PICO_BLOCKS * BLOCK_BYTES, _FLASH_BYTES)
_RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"


class BoardError(Exception):
    """Code given to `Pico.exec` raised. The message is the board's traceback."""


class Pico:
    """A board that has just been powered.

    Its filesystem holds `files`, or is the image `filesystem`, or else is whatever the UF2 holds.
    Each flash erase stops the CPU for `erase_ms`, and each page program for `program_ms`.
    """

    def __init__(
        self,
        uf2: Path,
        files: dict[str, bytes] | None = None,
        *,
        filesystem: bytes | None = None,
        erase_ms: float = 0,
        program_ms: float = 0,
    ) -> None:
        if files is not None:
            if filesystem is not None:
                raise ValueError("Give files or a filesystem, not both.")
            filesystem = build_filesystem(files)
        self._chip = Chip(uf2, erase_ms, program_ms)
        self._chip.on_serial = self._on_serial
        self._chip.on_reset = self._drop_outputs
        self.mcu: Any = self._chip.mcu
        if filesystem is not None:
            self.mcu.flash[_FILESYSTEM] = filesystem
        self.console = bytearray()  # what the board has printed, less what `read_until` took
        self.edges: list[Edge] = []
        self.flash_ops: list[FlashOp] = self._chip.flash_ops
        self._levels: dict[int, int] = {}
        self._ports: list[ports.Port] = []
        self._turn = threading.RLock()  # `serve` runs the board from a second thread

    @property
    def now_us(self) -> float:
        """Emulated time since power-on."""
        return self._chip.now_us

    def run(self, ms: float) -> None:
        """Let emulated time pass."""
        with self._turn:
            self._chip.run(ms)
            if not self.powered:
                self._drop_outputs()

    def run_until(self, predicate: Callable[[], object], max_ms: float, step_ms: float = 1) -> None:
        """Run until the predicate holds, asking every `step_ms`, or raise TimeoutError."""
        end_us = self.now_us + max_ms * 1000
        while not predicate():
            if self.now_us >= end_us:
                raise TimeoutError(
                    f"Still waiting after {max_ms:g} emulated ms. "
                    f"The console ends with {bytes(self.console[-600:])!r}"
                )
            self.run(step_ms)

    # Pins

    def watch(self, *pins: int) -> None:
        """Record these pins in `edges` from now on. A pin that is not driven counts as low."""
        for pin in sorted(set(pins) - self._levels.keys()):
            self._levels[pin] = 0
            gpio = self.mcu.gpio[pin]
            gpio.add_listener(lambda state, _, pin=pin: self._record(pin, state.name == "HIGH"))
            self._record(pin, gpio.value.name == "HIGH")

    def level(self, pin: int) -> int:
        """The present level of a watched pin."""
        return self._levels[pin]

    def drive(self, pin: int, level: bool | None) -> None:
        """Drive an input high or low, or with None leave it to its pull resistor."""
        with self._turn:
            self._chip.drive(pin, level)

    def apply_volts(self, pin: int, volts: float) -> None:
        """Give one of the analog inputs, GPIO 26 to 29, a voltage."""
        self.mcu.adc.channel_values[pin - 26] = min(4095, round(volts / 3.3 * 4096))

    def press(self, pin: int, ms: float) -> None:
        """Hold a pin to ground for a while, as a button does."""
        self.drive(pin, False)
        self.run(ms)
        self.drive(pin, None)

    def _record(self, pin: int, high: bool) -> None:
        if self._levels[pin] != high:
            self._levels[pin] = int(high)
            self.edges.append(Edge(self._chip.now_us, pin, int(high)))

    def _drop_outputs(self) -> None:
        for pin in self._levels:
            self._record(pin, False)

    # The serial port

    def write(self, data: bytes) -> None:
        """Send bytes to the board, which reads them as it runs."""
        with self._turn:
            self._chip.send(data)

    def read_until(self, text: bytes, max_ms: float = 5000) -> bytes:
        """Run until the board has printed the text, and take the console up to its end."""
        self.run_until(lambda: text in self.console, max_ms)
        end = self.console.index(text) + len(text)
        taken = bytes(self.console[:end])
        del self.console[:end]
        return taken

    def exec(self, code: str, max_ms: float = 5000) -> str:
        """Interrupt the board, run code in its raw REPL and return what that printed."""
        self.console.clear()
        end_us = self.now_us + max_ms * 1000
        # A program that is starting or winding down may swallow the first request.
        while _RAW_PROMPT not in self.console and self.now_us < end_us:
            self.write(b"\r\x03")
            self.run(20)
            self.write(b"\r\x01")
            self.run(20)
        self.read_until(_RAW_PROMPT, 0)
        self.write(code.encode() + b"\x04")
        self.read_until(b"OK", max_ms)
        reply = self.read_until(b"\x04>", max_ms).decode(errors="replace").replace("\r\n", "\n")
        printed, traceback, _ = reply.rsplit("\x04", 2)
        if traceback:
            raise BoardError(printed + traceback)
        return printed

    def host(
        self, *argv: str | Path, socket: bool = False, timeout_s: float = 120, **popen: Any
    ) -> subprocess.CompletedProcess[str]:
        """Run a program on this computer while the board runs. An argument "PORT" names its port.

        The port is a pseudo-terminal, or with `socket` a pyserial URL. `popen` may give `cwd`,
        `env` or `stdin`. The program is killed after `timeout_s` of real time.
        """
        with self._attached(ports.SocketPort() if socket else ports.TerminalPort()) as port:
            command = [port.name if word == "PORT" else str(word) for word in argv]
            return ports.run_program(command, lambda: self._exchange(port), timeout_s, **popen)

    @contextmanager
    def serve(self) -> Iterator[str]:
        """Keep the board running in the background, and yield a `socket://` URL on loopback."""
        with (
            self._attached(ports.SocketPort()) as port,
            ports.repeating(lambda: self._exchange(port)),
        ):
            yield port.name

    @contextmanager
    def _attached(self, port: ports.Port) -> Iterator[ports.Port]:
        self._ports.append(port)
        try:
            yield port
        finally:
            self._ports.remove(port)
            port.close()

    def _exchange(self, port: ports.Port) -> None:
        """Pass bytes both ways, and run for a millisecond."""
        if not self.powered:
            port.close()
        # Waiting as long as the board will sleep keeps it from outrunning the computer.
        asleep = self.mcu.core.waiting or not self.powered
        self.write(port.receive(0.001 if asleep else 0))
        with self._turn:
            self.run(1)
            port.flush()

    def _on_serial(self, data: bytes) -> None:
        self.console += data
        for port in self._ports:
            port.outgoing += data

    # Flash and power

    def filesystem(self) -> bytes:
        """The filesystem as a power cut would leave it now. Give it to a new Pico to boot again."""
        with self._turn:
            return bytes(self.mcu.flash[_FILESYSTEM])

    def files(self) -> dict[str, bytes]:
        """Every file in flash."""
        return read_filesystem(self.filesystem())

    def read_file(self, name: str) -> bytes:
        """One file in flash. Raises KeyError if there is none."""
        return self.files()[name]

    @property
    def powered(self) -> bool:
        """False after a planned power cut. Time still passes then, but nothing happens."""
        return self._chip.powered

    def cut_power_at_flash_op(self, count: int, done: float = 0.5) -> None:
        """Cut the power in the `count`-th flash operation from now, the next being 1.

        The fraction `done` of its bytes is erased or programmed, so the write is torn.
        """
        self._chip.failure = len(self.flash_ops) + count - 1, done
