"""Requests to the firmware. None of them disturbs the steps."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from mpremote.transport_serial import SerialTransport

from dtnd.board import errors
from dtnd.board.ports import WIFI_SCHEME, close_port, find_port, full_name, open_port
from dtnd.board.status import Status
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.board.datagrams import Datagrams

PATIENCE_S = 10.0  # a flash write silences the board for 1.3 s, and a boot for about as long
# Behind a URL or a pseudo-terminal there may be an emulator, which is 20 to 100 times slower.
EMULATOR_PATIENCE_S = 50.0
LIVE_EMULATOR_PATIENCE_S = 180.0
# Retries thin out: a program that reads nothing must still have room in its buffer for a Ctrl-C.
FIRST_RETRY_S = 0.25
SOONEST_POLL_S, LATEST_POLL_S = 0.05, 1.0  # the longer a wait has lasted, the rarer the polls
SEQUENCES = 1_000_000
OUTAGE_S = 300.0  # for how long a wait outlasts a Wi-Fi network that is down

RESTART = b"\r\x02\x04"  # Ctrl-B leaves a raw REPL, and Ctrl-D then runs main.py
REBOOTED = b"soft reboot\r\n"
# A raw REPL stays silent until Ctrl-B. One that a killed program left in the middle of a paste
# needs Ctrl-D first. The firmware passes over both, whereas Ctrl-C would pause its drawing.
_LEAVE_RAW_REPL = b"\r\x02"
_END_PASTE = b"\x04"
_PROMPT = b">>> "
_HEARD_BYTES = 8192
_READ_S = 0.05
_SLOW_COMMANDS = (protocol.FILE, protocol.REPORT)  # they answer with fields of their own


class Reply(NamedTuple):
    result: str
    fields: list[str]

    def status(self) -> Status:
        return Status.parse(self.result, self.fields)

    def numbers(self, count: int) -> list[int]:
        """The first fields of an answer about files."""
        try:
            return [int(self.fields[index]) for index in range(count)]
        except (ValueError, IndexError) as error:
            raise errors.DamagedError("The board's answer was damaged on its way.") from error

    def refusal(self) -> errors.BoardError:
        return errors.refusal(self.result, self.status())


class Link:
    """A board at a port, or else the only one plugged in, or else the only one on Wi-Fi.

    The port is held only once it is needed.
    """

    def __init__(self, port: str | None = None) -> None:
        self._port = self._named_port = port and full_name(port)
        self._datagrams: Datagrams | None = None
        self._lock = threading.RLock()
        self.heard = b""  # the latest output
        self.runs_firmware = False  # as far as we know
        self._has_spoken = False
        self._transport: SerialTransport | None = None
        self._sequence = int.from_bytes(os.urandom(4)) % SEQUENCES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    def port(self) -> str:
        self._port = self._port or find_port()
        return self._port

    @property
    def is_wifi(self) -> bool:
        return self.port.startswith(WIFI_SCHEME)

    @property
    def patience_s(self) -> float:
        """How long the board may stay silent."""
        if "://" in self.port or (self._transport and self._transport.is_pty):
            return LIVE_EMULATOR_PATIENCE_S if self._has_spoken else EMULATOR_PATIENCE_S
        return PATIENCE_S

    def release(self) -> None:
        """Let other programs have the port until the next request."""
        with self._lock:
            if self._transport:
                transport, self._transport = self._transport, None
                close_port(transport)

    @contextmanager
    def connection(self, read_timeout_s: float) -> Iterator[SerialTransport]:
        with self._lock:
            port = self.port
            if self.is_wifi:
                raise errors.NeedsUsbError(f"This cannot be done over Wi-Fi, with {port}.")
            try:
                self._transport = self._transport or open_port(port)
                self._transport.serial.timeout = read_timeout_s
                yield self._transport
            except (OSError, errors.NoBoardError) as error:
                self.release()
                self._port = self._named_port  # it may come back under another name
                if isinstance(error, errors.NoBoardError):
                    raise
                raise errors.LostBoardError(f"Lost the board at {port} ({error}).") from error

    def status(self) -> Status:
        return self.exchange(protocol.STATUS).status()

    def ask(self, command: str, *numbers: int) -> Status:
        """Send a command, and raise if the board refuses it."""
        reply = self.exchange(command, *numbers)
        if reply.result != protocol.OK:
            raise reply.refusal()
        return reply.status()

    def report(self, topic: str) -> dict[str, Any]:
        """What the board measures of itself, on one of the protocol's topics."""
        reply = self.exchange(protocol.REPORT, topic)
        if reply.result != protocol.OK:
            raise reply.refusal()
        try:
            return dict(json.loads(" ".join(reply.fields)))
        except (ValueError, TypeError) as error:
            raise errors.DamagedError("The board's answer was damaged on its way.") from error

    def wait(self, is_over: Callable[[Status], bool]) -> Status:
        """Poll until the condition holds, leaving the port free in between."""
        start = heard = time.monotonic()
        while True:
            try:
                if is_over(status := self.status()):
                    return status
                heard = time.monotonic()
            except errors.UnreachableError:
                if not self._has_spoken or time.monotonic() > heard + OUTAGE_S:
                    raise
            except errors.BusyPortError:
                pass  # another terminal has the board for now
            self.release()
            time.sleep(min(SOONEST_POLL_S + (time.monotonic() - start) / 8, LATEST_POLL_S))

    def exchange(self, command: str, *words: object) -> Reply:
        """Send one request until it is answered, starting the firmware if it meets the REPL."""
        with self._lock:
            self._sequence = (self._sequence + 1) % SEQUENCES
            line = " ".join(map(str, (protocol.REQUEST, self._sequence, command, *words)))
            return (self._over_wifi if self.is_wifi else self._over_serial)(command, line)

    def _over_wifi(self, command: str, line: str) -> Reply:
        from dtnd.board.datagrams import Datagrams

        self._datagrams = self._datagrams or Datagrams(self.port.removeprefix(WIFI_SCHEME))
        self.heard = self._datagrams.ask(command, line.encode("latin-1")) + b"\n"
        self._has_spoken = True
        if reply := self._find_reply(command):
            return reply
        raise errors.OtherVersionError("The board's answer was not understood.")

    def _over_serial(self, command: str, line: str) -> Reply:
        with self.connection(_READ_S) as transport:
            if reply := self._listen(transport, command, line, after=b""):
                return reply
            transport.serial.write(RESTART)
            if reply := self._listen(transport, command, line, after=REBOOTED):
                return reply
        crash = re.findall(rb"\n(\w*(?:Error|Exception)[ -~]*)\r", self.heard)
        reason = f" ({crash[-1].decode()})" if crash else ""
        raise errors.NoFirmwareError(
            f"The board at {self.port} runs MicroPython, but not the plotter firmware{reason}."
        )

    def _listen(
        self, transport: SerialTransport, command: str, line: str, after: bytes
    ) -> Reply | None:
        """Repeat a request until its reply comes, or a REPL prompt that follows `after`."""
        request, retries, self.heard = f"\r{line}\r".encode("latin-1"), 0, b""
        # A request about files may be long, and wait for several erases.
        retry_s = self.patience_s / 3 if command in _SLOW_COMMANDS else FIRST_RETRY_S
        transport.serial.write(request)
        start = sent = time.monotonic()
        while (now := time.monotonic()) < start + self.patience_s:
            if now > sent + retry_s * 1.5**retries:
                transport.serial.write(_END_PASTE * (retries == 1) + _LEAVE_RAW_REPL + request)
                sent, retries = now, retries + 1
            fresh = _read(transport)
            self.heard = self.heard[-_HEARD_BYTES:] + fresh
            if b"\n" in fresh and (reply := self._find_reply(command)):
                self._has_spoken = self.runs_firmware = True
                return reply
            if after in self.heard and self.heard.rpartition(after or b"\n")[2].endswith(_PROMPT):
                self._has_spoken = True
                return None
        raise errors.SilenceError(f"The board at {self.port} does not answer.")

    def _find_reply(self, command: str) -> Reply | None:
        """Noise, and late answers to earlier requests, are passed over."""
        pattern = rf"{protocol.REPLY} (\d{{1,9}}) {self._sequence} ([a-z-]+) ([ -~]*)\r?\n"
        for version, result, rest in re.findall(pattern, self.heard.decode("latin-1")):
            # An older board can still be watched, paused and stopped, and refuses the rest.
            if int(version) > protocol.VERSION:
                raise errors.BoardError(
                    f"The board's firmware speaks version {version} of the protocol, and this "
                    f"program version {protocol.VERSION}. Update dtnd-plotter."
                )
            reply = Reply(result, rest.split())
            if command in _SLOW_COMMANDS and result == protocol.OK:
                return reply
            if Status.is_whole(int(version), reply.fields):
                return reply
        return None


def _read(transport: SerialTransport) -> bytes:
    """Whatever has come, waiting a moment for the first byte."""
    port = transport.serial
    data: bytes = port.read(max(port.in_waiting, 1))
    if data and transport.device_name.startswith("socket://"):
        port.timeout = 0  # a socket's `in_waiting` is never more than one
        data += port.read(_HEARD_BYTES)
        port.timeout = _READ_S
    return data
