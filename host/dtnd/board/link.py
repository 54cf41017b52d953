"""Requests to the firmware. None of them disturbs the steps."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from mpremote.transport_serial import SerialTransport

from dtnd.board import errors
from dtnd.board.ports import close_port, find_port, open_port
from dtnd.board.status import Status
from dtnd.machine.explain import explain
from dtnd_firmware import protocol

PATIENCE_S = 10.0  # a flash write silences the board for 1.3 s, and a boot for about as long
# Behind a URL or a pseudo-terminal there may be an emulator, which is 20 to 100 times slower.
EMULATOR_PATIENCE_S = 50.0
LIVE_EMULATOR_PATIENCE_S = 180.0
# Retries thin out: a program that reads nothing must still have room in its buffer for a Ctrl-C.
FIRST_RETRY_S = 0.25
SOONEST_POLL_S, LATEST_POLL_S = 0.05, 1.0  # the longer a wait has lasted, the rarer the polls
SEQUENCES = 1_000_000

RESTART = b"\r\x02\x04"  # Ctrl-B leaves a raw REPL, and Ctrl-D then runs main.py
REBOOTED = b"soft reboot\r\n"
_LEAVE_RAW_REPL = b"\r\x02"
_PROMPT = b">>> "
_REPLY = re.compile(re.escape(protocol.REPLY.encode()) + rb" ([ -~]*)\r?\n")
_HEARD_BYTES = 2000

_REFUSALS: dict[str, tuple[type[errors.BoardError], str]] = {
    protocol.BUSY: (errors.BusyError, "The plotter is moving."),
    protocol.NOT_HOMED: (errors.PlaceUnknownError, "The board does not know where the gondola is."),
    protocol.NO_JOB: (errors.NoJobError, "No drawing is under way."),
    protocol.BAD_REQUEST: (errors.OtherVersionError, "The board did not accept the request."),
}


def refusal(result: str, status: Status) -> errors.BoardError:
    kind, problem = _REFUSALS.get(result) or (errors.JobFailedError, explain(status.outcome))
    return kind(problem, status)


class Link:
    """A board at a port, or the only one plugged in. The port is held only once it is needed."""

    def __init__(self, port: str | None = None) -> None:
        self._port = port
        self._lock = threading.RLock()
        self.heard = b""  # the latest output that was no reply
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
            self._transport = self._transport or open_port(self.port)
            try:
                self._transport.serial.timeout = read_timeout_s
                yield self._transport
            except OSError as error:
                self.release()
                raise errors.NoBoardError(
                    f"Lost the board at {self.port} ({error}). A drawing goes on for as long as "
                    "the board has power."
                ) from error

    def status(self) -> Status:
        return self._exchange(protocol.STATUS)

    def ask(self, command: str, *numbers: int) -> Status:
        """Send a command, and raise if the board refuses it."""
        status = self._exchange(" ".join([command, *map(str, numbers)]))
        if status.result != protocol.OK:
            raise refusal(status.result, status)
        return status

    def wait(self, is_over: Callable[[Status], bool]) -> Status:
        """Poll until the condition holds, leaving the port free in between."""
        start = time.monotonic()
        while True:
            try:
                if is_over(status := self.status()):
                    return status
            except errors.BusyPortError:
                pass  # another terminal has the board for now
            self.release()
            time.sleep(min(SOONEST_POLL_S + (time.monotonic() - start) / 8, LATEST_POLL_S))

    def _exchange(self, command: str) -> Status:
        with self.connection(read_timeout_s=0.05) as transport:
            self._sequence = (self._sequence + 1) % SEQUENCES
            request = f"\r{protocol.REQUEST} {self._sequence} {command}\r".encode()
            self.heard = b""
            if status := self._listen(transport, request, after=b""):
                return status
            self.heard = b""
            transport.serial.write(RESTART)
            if status := self._listen(transport, request, after=REBOOTED):
                return status
        crash = re.findall(rb"\n(\w*(?:Error|Exception)[ -~]*)\r", self.heard)
        reason = f" ({crash[-1].decode()})" if crash else ""
        raise errors.NoFirmwareError(
            f"The board at {self.port} runs MicroPython, but not the plotter firmware{reason}."
        )

    def _listen(self, transport: SerialTransport, request: bytes, after: bytes) -> Status | None:
        """Repeat a request until its reply comes, or a REPL prompt that follows `after`."""
        port, retry_s = transport.serial, FIRST_RETRY_S
        port.write(request)
        start = sent = time.monotonic()
        while (now := time.monotonic()) < start + self.patience_s:
            if now > sent + retry_s:
                port.write(_LEAVE_RAW_REPL + request)  # a raw REPL would stay silent
                sent, retry_s = now, 2 * retry_s
            fresh = port.read(max(port.in_waiting, 1))
            self.heard = self.heard[-_HEARD_BYTES:] + fresh
            if b"\n" in fresh:
                for line in _REPLY.findall(self.heard):
                    if status := self._parse(line.decode()):
                        self._has_spoken = self.runs_firmware = True
                        return status
            if after in self.heard and self.heard.rpartition(after or b"\n")[2].endswith(_PROMPT):
                self._has_spoken = True
                return None
        raise errors.SilenceError(f"The board at {self.port} does not answer.")

    def _parse(self, line: str) -> Status | None:
        """Noise, and late answers to earlier requests, give None."""
        words = line.split()
        if words[1:2] != [str(self._sequence)] or not words[0].isdigit():
            return None
        if int(words[0]) != protocol.VERSION:
            raise errors.OtherVersionError(
                f"The board's firmware speaks version {words[0]} of the protocol, and this dtnd "
                f"version {protocol.VERSION}."
            )
        try:
            reply = dict(zip(protocol.REPLY_FIELDS, words, strict=True))
            return Status(*(kind(reply[name]) for name, kind in Status.__annotations__.items()))
        except ValueError:
            return None
