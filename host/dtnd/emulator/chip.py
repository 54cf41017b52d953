"""rp2040py's RP2040 with its timing mended: a quiet USB host, a paced PIO and slow flash."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dtnd.emulator.pio import PacedPio
from dtnd.errors import DtndError
from dtnd.hardware.uf2 import FLASH_ADDRESS

try:
    from rp2040py.device.bootrom import BOOTROM_B1
    from rp2040py.device.load_flash import load_uf2
    from rp2040py.execute_batch import execute_batch
    from rp2040py.simulator import Simulator
    from rp2040py.usb.cdc import USBCDC
    from rp2040py.utils.logging import ConsoleLogger, LogLevel
except ModuleNotFoundError as error:
    raise DtndError(
        'The emulator is not installed. Run: pip install ".[emulator]" in the checkout'
    ) from error

_PIO_BUS_KEYS = (0x50200, 0x50300)
_FlashKind = Literal["erase", "program"]
_FLASH_COMMANDS: dict[int, tuple[_FlashKind, int]] = {
    0x20: ("erase", 4096),
    0xD8: ("erase", 65536),
    0x02: ("program", 256),
}


class FlashOp(NamedTuple):
    """An erase or a page program, during which the CPU stands still."""

    time_us: float
    kind: _FlashKind
    address: int


class _HiddenPios:
    """A false `stopped` flag that keeps the PIO blocks out of one batch of instructions.

    The batch takes the list of blocks once, before its first look at the flag, and then polls
    each block after every instruction. That is a sixth of its time, and `PacedPio` needs none.
    """

    def __init__(self, simulator: Any) -> None:
        self._simulator = simulator
        self._pios, simulator.rp2040.pio = simulator.rp2040.pio, []

    def __bool__(self) -> bool:
        self._simulator.rp2040.pio = self._pios
        self._simulator.stopped = False
        return False


class Chip:
    """The RP2040, its flash and the computer's end of its USB serial port."""

    def __init__(self, uf2: Path, erase_ms: float, program_ms: float) -> None:
        self._simulator: Any = Simulator()
        self.mcu: Any = self._simulator.rp2040
        self.mcu.logger = ConsoleLogger(LogLevel.ERROR)
        self.mcu.load_bootrom(BOOTROM_B1)
        self._load(uf2)
        self.mcu.core.pc = FLASH_ADDRESS
        self.flash_ops: list[FlashOp] = []
        self.powered = True
        # The index in flash_ops at which the power fails, and the part of it that gets done.
        self.failure: tuple[int, float] | None = None
        self.on_serial: Callable[[bytes], None] = lambda data: None
        self.on_reset: Callable[[], None] = lambda: None

        self._clock = self.mcu.clock
        self._pause = self._clock.create_alarm(self._stop_cpu)
        self._stall_ms = {"erase": erase_ms, "program": program_ms}
        self._stalled_until_ns = 0.0
        self._unpowered_ns = 0.0
        self._unsent = bytearray()
        self._request: tuple[int, int] | None = None
        self._pios = [PacedPio(pio, self._clock) for pio in self.mcu.pio]
        bus: dict[int, Any] = self.mcu.peripherals
        bus.update(zip(_PIO_BUS_KEYS, self._pios, strict=True))
        self._quieten_usb()
        self._slow_flash()

    @property
    def now_us(self) -> float:
        return float(self._clock.nanos + self._unpowered_ns) / 1000

    def run(self, ms: float) -> None:
        """Let emulated time pass."""
        clock = self._clock
        end_ns = clock.nanos + round(ms * 1e6)
        while (left_ns := end_ns - clock.nanos) > 0:
            if not self.powered:
                self._unpowered_ns += left_ns
                return
            if (stall_ns := self._stalled_until_ns - clock.nanos) > 0:
                clock.tick(min(stall_ns, left_ns))
            else:
                self._simulator.stopped = _HiddenPios(self._simulator)
                self._pause.schedule(left_ns)
                execute_batch(self._simulator, 1)

    def send(self, data: bytes) -> None:
        """Queue bytes for the serial port. The board takes them at its own pace."""
        self._unsent += data
        self._answer_request()

    def drive(self, pin: int, level: bool | None) -> None:
        """Drive a pin from outside, or leave it to its pull resistor."""
        for pio in self._pios:
            pio.catch_up()
        if level is None:
            self.mcu.gpio[pin].release_input()
        else:
            self.mcu.gpio[pin].set_input_value(level)
        for pio in self._pios:
            pio.plan()

    def _load(self, uf2: Path) -> None:
        try:
            load_uf2(uf2, self.mcu)
        except OSError as error:
            raise DtndError(f"Cannot read {uf2}: {error.strerror}. Check the name.") from error
        except ValueError as error:
            raise DtndError(f"{uf2} is not a UF2 image for the Pico. Name one that is.") from error
        if self.mcu.flash[:4] == b"\xff" * 4:
            raise DtndError(f"{uf2} holds no program for the Pico. Name a MicroPython UF2.")

    def _stop_cpu(self) -> None:
        self._simulator.stopped = True

    def _quieten_usb(self) -> None:
        """The stock host answers each request with an empty packet: a storm of interrupts."""
        usb = self.mcu.usb_ctrl
        serial = USBCDC(usb)
        serial.on_serial_data = lambda data: self.on_serial(bytes(data))
        stock_read, stock_reset = usb.on_endpoint_read, usb.on_reset

        def on_read(endpoint: int, size: int) -> None:
            if endpoint == serial._out_endpoint:
                self._request = endpoint, size
                self._answer_request()
            else:
                stock_read(endpoint, size)

        def on_reset() -> None:
            stock_reset()
            self._request = None
            for pio in self._pios:
                pio.reset()
            for channel in self.mcu.dma.channels:
                channel.abort()  # rp2040py leaves a channel busy through a reset
            self.on_reset()

        usb.on_endpoint_read, usb.on_reset = on_read, on_reset

    def _answer_request(self) -> None:
        if self._request and self._unsent:
            (endpoint, size), self._request = self._request, None
            packet, self._unsent = self._unsent[:size], self._unsent[size:]
            self.mcu.usb_ctrl.endpoint_read_done(endpoint, bytes(packet))

    def _slow_flash(self) -> None:
        """The stock flash is done at once. The real one stops the CPU, but not PIO, DMA or PWM."""
        ssi, flash = self.mcu.ssi, self.mcu.flash
        stock_apply = ssi._apply_command

        def apply() -> None:
            command = ssi._tx_buffer
            if len(command) < 4 or command[0] not in _FLASH_COMMANDS:
                stock_apply()
                return
            kind, size = _FLASH_COMMANDS[command[0]]
            address = int.from_bytes(command[1:4], "big")
            before = bytes(flash[address : address + size])
            stock_apply()
            if self.failure and self.failure[0] == len(self.flash_ops):
                done = round(size * self.failure[1])
                flash[address + done : address + size] = before[done:]
                self.powered = False
            self.flash_ops.append(FlashOp(self.now_us, kind, address))
            self._stalled_until_ns = self._clock.nanos + round(self._stall_ms[kind] * 1e6)
            self._stop_cpu()

        ssi._apply_command = apply
