"""The board and the machine round it. Time passes only when the firmware waits."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dtnd.board.stored_settings import config_bytes
from dtnd.native.firmware import compile_kernels
from dtnd.settings import Settings
from dtnd.simulation.virtual_board import VirtualBoard
from dtnd.virtual.flash import File, Flash, os_errors
from dtnd.virtual.pins import Motor, Player
from dtnd_firmware import protocol
from dtnd_firmware.app import App

_SLICE_US = 10_000


class _PowerCutError(BaseException):
    """Ends the firmware, which catches every ordinary exception."""


class VirtualPlotter(VirtualBoard):
    """It is built as `settings` say, and hangs at home.

    Its flash is `image`, or else a new one that holds those settings. `files` are added to either.
    """

    poll_ms = 10
    identity = "Raspberry Pi Pico with RP2040"

    def __init__(
        self,
        settings: Settings,
        image: bytes | None = None,
        files: Mapping[str, bytes] | None = None,
        blocks: int = 352,
        erase_ms: int = 45,
    ) -> None:
        super().__init__({})
        compile_kernels()
        self.settings = settings
        self.motors = Motor(settings, 0), Motor(settings, 1)
        self.levels = 0  # of the pins
        self.incoming: deque[int] = deque()  # from the host
        self.supply_on = True
        self.output: Player | None = None
        self._button_down = self._has_fallen = self._senses_supply = False
        self._image_at_cut: bytes | None = None
        self._erase_ms = erase_ms
        self.flash = Flash(image, blocks, erase_ms, self.pass_us)
        given = {} if image else {protocol.CONFIG_FILE: config_bytes(settings)}
        for name, data in {**given, **(files or {})}.items():
            self.store(name, data)
        self.app = App(self, was_off=True)

    def serve(self) -> None:
        """One turn of the firmware's main loop: a moment at rest, or a whole motion."""
        with suppress(_PowerCutError):
            self.app.serve()
        if self._image_at_cut:
            image, self._image_at_cut, self.output = self._image_at_cut, None, None
            on_write = self.flash.on_write
            self.flash = Flash(image, 0, self._erase_ms, self.pass_us)
            self.flash.on_write = on_write
            self.incoming.clear()
            self.app = App(self, was_off=True)

    def power_cycle(self, image: bytes | None = None) -> None:
        """Cut the power now. `serve` then boots from the flash as it is, or from this image."""
        if not self._image_at_cut:
            self.set_pins(self.now_us, self.levels, 0)
            self._image_at_cut = image or bytes(self.flash.buffer)

    def pass_us(self, duration_us: int) -> None:
        """Let time pass. Whatever is to happen meanwhile can be done from `on_time`."""
        end_us = self.now_us + duration_us
        while self.now_us < end_us:
            self.now_us = min(self.now_us + _SLICE_US, end_us)
            if self.output and self.output.channels:
                self.output.play(self.now_us)
            self.on_time()

    def on_time(self) -> None:
        """Called at least every 10 ms of the board's time."""

    def set_pins(self, time_us: int, mask: int, levels: int) -> None:
        before, after = self.levels, self.levels & ~mask | levels & mask
        if after != before and not self._image_at_cut:
            self.levels = after
            self.on_pins(time_us, before, after)

    def on_pins(self, time_us: int, before: int, levels: int) -> None:
        for motor in self.motors:
            if (before ^ levels) & motor.mask and self.has_motor_power():
                motor.follow(before, levels)

    def has_motor_power(self) -> bool:
        """With no sensing, there is no capacitor either."""
        return self.supply_on or self._senses_supply

    @property
    def true_steps(self) -> tuple[int, int]:
        return self.motors[0].steps, self.motors[1].steps

    def cord_mm(self, side: int) -> float:
        home_mm: float = self.settings.pen_geometry.lengths(0.0, 0.0)[side]
        return home_mm + self.motors[side].steps * self.settings.step_mm[side]

    @property
    def button_down(self) -> bool:
        return self._button_down

    @button_down.setter
    def button_down(self, is_down: bool) -> None:
        self._has_fallen |= is_down and not self._button_down
        self._button_down = is_down

    def store(self, name: str, data: bytes) -> None:
        with self.open(name, "wb") as file:
            file.write(data)

    def read(self, name: str) -> bytes:
        with self.open(name, "rb") as file:
            data: bytes = file.read()
        return data

    # The board, as the firmware sees it.

    def attach(self, config: dict[str, Any]) -> Player:
        self._senses_supply = bool(config.get("supply"))
        self.output = Player(self, config)
        return self.output

    def restart(self) -> None:
        self.power_cycle()

    def open(self, name: str, mode: str) -> Any:
        return File(self.flash, name, mode)

    def remove(self, name: str) -> None:
        with os_errors():
            self.flash.files.remove(name)

    def rename(self, name: str, new_name: str) -> None:
        with os_errors():
            self.flash.files.rename(name, new_name)

    def free_bytes(self) -> int:
        return self.flash.free_bytes()

    def sleep_ms(self, duration_ms: int) -> None:
        self.pass_us(1000 * duration_ms)
        if self._image_at_cut:
            raise _PowerCutError

    def read_byte(self) -> int:
        return self.incoming.popleft() if self.incoming and not self._image_at_cut else -1

    def read_block(self, buffer: bytearray) -> None:
        for index in range(min(len(buffer), len(self.incoming))):
            buffer[index] = self.incoming.popleft()

    def is_button_down(self) -> bool:
        return self._button_down

    def has_button_fallen(self) -> bool:
        has_fallen, self._has_fallen = self._has_fallen, False
        return has_fallen

    def is_switch_tripped(self, side: int) -> bool:
        board = self.settings.board
        beyond_mm = self.cord_mm(side) - (board.switch_cord_mm or 0)
        return beyond_mm <= 0 if board.switches == "beads" else beyond_mm >= 0

    def has_supply(self) -> bool:
        return self.supply_on or not self._senses_supply
