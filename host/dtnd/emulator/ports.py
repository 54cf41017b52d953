"""The computer's side of the emulated serial port: a pseudo-terminal or a loopback socket."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

_CHUNK_BYTES = 4096


class Port(ABC):
    """A port that programs open by its `name`."""

    name: str

    def __init__(self) -> None:
        self.outgoing = bytearray()
        self._closed = False

    def receive(self, wait_s: float) -> bytes:
        """What the program has sent, waiting for it only if there is nothing to pass back."""
        if self._closed:
            time.sleep(wait_s)
            return b""
        return self._read(0 if self.outgoing else wait_s)

    def flush(self) -> None:
        """Pass on as much of `outgoing` as the program has room for."""
        if self.outgoing and not self._closed:
            with suppress(BlockingIOError):
                del self.outgoing[: self._write(self.outgoing)]

    def close(self) -> None:
        """Pull the cable."""
        if not self._closed:
            self._closed = True
            self._release()

    @abstractmethod
    def _read(self, wait_s: float) -> bytes: ...

    @abstractmethod
    def _write(self, data: bytearray) -> int: ...

    @abstractmethod
    def _release(self) -> None: ...


class TerminalPort(Port):
    """A pseudo-terminal, which programs take for a serial device."""

    def __init__(self) -> None:
        super().__init__()
        if sys.platform == "win32":
            raise OSError("Windows has no pseudo-terminals. Pass socket=True.")
        import tty

        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.name = os.ttyname(self._far)

    def _read(self, wait_s: float) -> bytes:
        ready = select.select([self._near], [], [], wait_s)[0]
        return os.read(self._near, _CHUNK_BYTES) if ready else b""

    def _write(self, data: bytearray) -> int:
        return os.write(self._near, data)

    def _release(self) -> None:
        os.close(self._near)
        os.close(self._far)


class SocketPort(Port):
    """A TCP port on loopback, for one program at a time. With none, output is dropped."""

    def __init__(self) -> None:
        super().__init__()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._client: socket.socket | None = None
        self.name = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def _read(self, wait_s: float) -> bytes:
        if not select.select([self._client or self._listener], [], [], wait_s)[0]:
            return b""
        if self._client is None:
            self._client = self._listener.accept()[0]
            self._client.setblocking(False)
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return b""
        with suppress(ConnectionError):
            if data := self._client.recv(_CHUNK_BYTES):
                return data
        self._client.close()
        self._client = None
        return b""

    def _write(self, data: bytearray) -> int:
        with suppress(ConnectionError):
            if self._client:
                return self._client.send(data)
        return len(data)

    def _release(self) -> None:
        if self._client:
            self._client.close()
        self._listener.close()


def run_program(
    command: list[str], meanwhile: Callable[[], None], timeout_s: float, **popen: Any
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, calling `meanwhile` over and over."""
    deadline = time.monotonic() + timeout_s
    popen.setdefault("stdin", subprocess.DEVNULL)
    # Files, because a full pipe would block the program.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with subprocess.Popen(command, stdout=stdout, stderr=stderr, **popen) as child:
            try:
                while child.poll() is None and time.monotonic() < deadline:
                    meanwhile()
                timed_out = child.poll() is None
                meanwhile()  # its last bytes
            finally:
                child.kill()
        stdout.seek(0)
        stderr.seek(0)
        out, err = (file.read().decode(errors="replace") for file in (stdout, stderr))
    if timed_out:
        raise TimeoutError(f"{command} still ran after {timeout_s:g} s. It printed:\n{out}{err}")
    return subprocess.CompletedProcess(command, child.returncode, out, err)


@contextmanager
def repeating(action: Callable[[], None]) -> Iterator[None]:
    """Call the action over and over in a thread. Its exception, if any, is raised on leaving."""
    finished = threading.Event()

    def repeat() -> None:
        while not finished.is_set():
            action()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            finished.set()
            future.result()
