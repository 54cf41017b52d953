"""The virtual plotter on a loopback port, with its time tied to the clock on the wall."""

import heapq
import itertools
import select
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from dtnd.board.transfer import VIRTUAL_MACHINE
from dtnd.errors import DtndError
from dtnd.settings import Settings
from dtnd.virtual.board import VirtualPlotter
from dtnd_firmware import protocol

Result = TypeVar("Result")

MOST_SPEED = 10_000
_MOST_LINE_BYTES = 2 * protocol.MOST_DATA_BYTES
_MOST_LAG_S = 0.1  # a computer that falls further behind does not rush to make it up
_SERVICE_S = 0.002  # between looks at the sockets, when there is no time to wait
_PRESS_S = 0.1


@dataclass
class _Client:
    unfinished: bytes = b""
    sequence: bytes = b""  # of its latest request


class VirtualServer(VirtualPlotter):
    """Programs share it at `url`. It takes their requests in turn, and has no REPL.

    Motion runs `speed` times as fast as a real plotter's, or as fast as the computer can.
    Waiting for the owner, and a jog that the owner holds, stay in real time.
    """

    identity = VIRTUAL_MACHINE

    def __init__(self, settings: Settings, speed: float = 1.0, **options: Any) -> None:
        self._listener: socket.socket | None = None  # until then, time costs nothing
        self._clients: dict[socket.socket, _Client] = {}
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._alarms: list[tuple[int, int, Callable[[], None]]] = []
        self._alarm_numbers = itertools.count()
        self._is_closing = self._is_idling = False
        self.is_plugged_in = True
        self.set_speed(speed)
        super().__init__(settings, **options)
        self._paced_us, self._due_s, self._serviced_s = self.now_us, time.monotonic(), 0.0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def run(self) -> None:
        """Serve until `close`."""
        assert self._listener
        with self._listener:
            try:
                while not self._is_closing:
                    self.serve()
            finally:
                self.unplug()
                self._listener = None

    def call(self, action: Callable[[], Result]) -> "Future[Result]":
        """From another thread, have something done between two steps of the board's time."""
        future: Future[Result] = Future()

        def carry_out() -> None:
            try:
                future.set_result(action())
            except Exception as error:
                future.set_exception(error)

        self._calls.put(carry_out)
        return future

    def close(self) -> None:
        """Make `run` return, from any thread."""
        self._is_closing = True
        self.call(self.power_cycle)

    def set_speed(self, speed: float) -> None:
        if not 0 < speed <= MOST_SPEED:
            raise DtndError(f"The speed must be above 0, and at most {MOST_SPEED:,}.")
        self._speed = speed

    def press(self, times: int = 1, held_s: float = _PRESS_S) -> None:
        for number in range(times):
            start_s = number * (held_s + 2 * _PRESS_S)
            self.after(start_s, lambda: setattr(self, "button_down", True))
            self.after(start_s + held_s, lambda: setattr(self, "button_down", False))

    def after(self, delay_s: float, action: Callable[[], None]) -> None:
        """Do this once so much of the board's time has passed."""
        due_us = self.now_us + round(delay_s * 1e6)
        heapq.heappush(self._alarms, (due_us, next(self._alarm_numbers), action))

    def unplug(self) -> None:
        """Pull the USB cable of a board that has its own supply."""
        self.is_plugged_in = False
        for connection in list(self._clients):
            self._drop(connection)

    # The board, as the firmware sees it.

    def sleep_ms(self, duration_ms: int) -> None:
        self._is_idling = self._listener is not None and not self.app.is_busy()
        try:
            super().sleep_ms(duration_ms)
        finally:
            self._is_idling = False

    def write_line(self, line: str) -> None:
        sequence = line.split(maxsplit=3)[2].encode()
        for connection, client in list(self._clients.items()):
            if client.sequence == sequence:
                try:
                    connection.sendall(line.encode() + b"\r\n")
                except OSError:  # gone, or it never reads
                    self._drop(connection)

    def on_time(self) -> None:
        if not self._listener:
            return
        while self._alarms and self._alarms[0][0] <= self.now_us:
            heapq.heappop(self._alarms)[2]()
        is_real_time = self._is_idling or self.app.held_ms is not None
        passed_s, self._paced_us = (self.now_us - self._paced_us) / 1e6, self.now_us
        now_s = time.monotonic()
        self._due_s = max(self._due_s, now_s - _MOST_LAG_S)
        self._due_s += passed_s if is_real_time else passed_s / self._speed
        while now_s < self._due_s - _SERVICE_S or now_s > self._serviced_s + _SERVICE_S:
            self._service(0 if self._is_idling and self.incoming else max(self._due_s - now_s, 0))
            now_s = self._serviced_s = time.monotonic()
            if self._is_idling and self.incoming:  # at rest, a request need not wait
                self._due_s = now_s

    def _service(self, wait_s: float) -> None:
        assert self._listener
        listening = [self._listener, *self._clients] if len(self.incoming) < 65536 else []
        for ready in select.select(listening or [self._listener], [], [], wait_s)[0]:
            if ready is self._listener:
                self._accept(ready)
            else:
                self._receive(ready)
        while not self._calls.empty():
            self._calls.get()()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            connection = listener.accept()[0]
            self._clients[connection] = _Client()
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not self.is_plugged_in:
                self._drop(connection)

    def _receive(self, connection: socket.socket) -> None:
        """Pass on whole requests only, so that those of two programs cannot mix."""
        client, data = self._clients[connection], b""
        with suppress(OSError):
            data = connection.recv(_MOST_LINE_BYTES)
        *lines, client.unfinished = (client.unfinished + data).replace(b"\n", b"\r").split(b"\r")
        for line in lines:
            words = line.split(maxsplit=2)
            if len(words) == 3 and words[0] == protocol.REQUEST.encode() and b"\x03" not in line:
                client.sequence = words[1]
                self.incoming.extend(line + b"\r")
        if not data or len(client.unfinished) > _MOST_LINE_BYTES:
            self._drop(connection)

    def _drop(self, connection: socket.socket) -> None:
        del self._clients[connection]
        connection.close()
