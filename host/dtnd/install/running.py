"""Which MicroPython a board runs, and finding a board whose USB port comes and goes."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from dtnd.board import ports
from dtnd.board.errors import (
    BusyPortError,
    NoBoardError,
    NoFirmwareError,
    PortGoneError,
    SilenceError,
)
from dtnd.board.link import Link
from dtnd.board.remote import board_files
from dtnd.errors import DtndError
from dtnd.hardware.catalog import BoardSpec

Found = TypeVar("Found")

REAPPEAR_S = 30.0
BLINK_S = 3.0  # a blank C3 or S3 resets every few seconds, and its port is gone for up to this long
LOOK_S = 0.25
ATTEMPTS = 3
MPY_FORMAT, MPY_FORMAT_MASK = 6 | 3 << 8, 0x3FF  # version 6.3, which mpy-cross 1.29 writes


class Running(NamedTuple):
    machine: str
    build: str
    mpy: int

    def suits(self, board: BoardSpec) -> bool:
        is_loadable = self.mpy & MPY_FORMAT_MASK == MPY_FORMAT and "RISCV" not in self.machine
        return is_loadable and not board.is_too_old(self.build)


def probe(link: Link) -> Running | None:
    """This interrupts whatever runs. None if it is not MicroPython."""
    try:
        with board_files(link) as files:
            return Running(*files.identity())
    except SilenceError:
        return None


def wait_for(attempt: Callable[[], Found | None], patience_s: float) -> Found | None:
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline:
        time.sleep(LOOK_S)  # first, as a board that is leaving is still listed for a moment
        if found := attempt():
            return found
    return None


class Whereabouts:
    """One board among those plugged in. A chip with its own USB may come back under a new name."""

    def __init__(self, port: str | None) -> None:
        """Without a port, it is the next board to appear."""
        listed = ports.board_ports()
        device = os.path.realpath(port) if port and os.path.islink(port) else port
        self._fixed_port = None if device in listed else port
        self._others = set(listed) - {device}

    def ports(self) -> list[str]:
        if self._fixed_port:
            return [self._fixed_port]
        return [port for port in ports.board_ports() if port not in self._others]

    def attempt(self, work: Callable[[str], Found]) -> Found:
        """A blank chip may reset just as its port is opened, and an S3's port may change then."""
        failure = PortGoneError("The board's port is gone.")
        for _ in range(ATTEMPTS):
            for port in wait_for(self.ports, BLINK_S) or []:
                try:
                    return work(port)
                except PortGoneError as error:
                    failure = error
        raise failure

    def restarted(self) -> Link:
        """Wait for a port that stays. An S3's first one is the boot loader's, and soon ends."""

        def answering() -> Link | None:
            for port in self.ports():
                with Link(port) as link, suppress(NoBoardError, BusyPortError):
                    with suppress(NoFirmwareError, SilenceError):
                        link.status()
                    return link
            return None

        if link := wait_for(answering, REAPPEAR_S):
            return link
        raise DtndError(
            "MicroPython is written, but the board's serial port did not open. Unplug the board, "
            "plug it in with no button held, and flash again."
        )
