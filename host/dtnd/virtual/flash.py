"""littlefs on a flash chip in memory, with files that behave as MicroPython's do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from littlefs import LittleFS, LittleFSError, UserContext, lfs

from dtnd.hardware.flash_room import BLOCK_BYTES

_PROGRAM_US = 400


class Flash(UserContext):
    """A write takes time, which `stall` is to let pass. With no image, it is newly formatted."""

    def __init__(
        self, image: bytes | None, blocks: int, erase_ms: int, stall: Callable[[int], None]
    ) -> None:
        super().__init__(buffer=bytearray(image or b"\xff" * (blocks * BLOCK_BYTES)))
        self._erase_us, self._stall = 1000 * erase_ms, stall
        self.erases: list[int] = []
        self.open_files: set[Any] = set()  # littlefs points to these, so they must not be freed
        # Told before each write: its address, and what a power cut half way would leave there.
        self.on_write: Callable[[int, bytes], None] = lambda address, torn: None
        self.files = LittleFS(
            context=self, block_size=BLOCK_BYTES, block_count=len(self.buffer) // BLOCK_BYTES,
            mount=False, read_size=32, prog_size=256, cache_size=1024, block_cycles=100,
        )  # fmt: skip
        if image is None:
            self.files.format()
        self.files.mount()

    def prog(self, cfg: Any, block: int, off: int, data: bytes) -> int:
        self.on_write(block * BLOCK_BYTES + off, bytes(data[: len(data) // 2]))
        self._stall(_PROGRAM_US)
        return super().prog(cfg, block, off, data)

    def erase(self, cfg: Any, block: int) -> int:
        self.on_write(block * BLOCK_BYTES, b"\xff" * (BLOCK_BYTES // 2))
        self.erases.append(block)
        self._stall(self._erase_us)
        return super().erase(cfg, block)

    def free_bytes(self) -> int:
        return (self.files.block_count - self.files.used_block_count) * BLOCK_BYTES


@contextmanager
def os_errors() -> Iterator[None]:
    try:
        yield
    except LittleFSError as error:
        raise OSError(-error.code) from error


class File:
    """Unlike the library's own, one that a power cut leaves open is not closed when collected."""

    def __init__(self, flash: Flash, name: str, mode: str) -> None:
        self._flash, self._fs = flash, flash.files.fs
        with os_errors():
            self._file = lfs.file_open(self._fs, name, mode)
        flash.open_files.add(self._file)

    def read(self, size: int = -1) -> bytes:
        size = lfs.file_size(self._fs, self._file) if size < 0 else size
        return lfs.file_read(self._fs, self._file, size)

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        with os_errors():
            return lfs.file_seek(self._fs, self._file, offset, whence)

    def tell(self) -> int:
        return lfs.file_tell(self._fs, self._file)

    def write(self, data: Any) -> int:
        with os_errors():
            return lfs.file_write(self._fs, self._file, bytes(data))

    def close(self) -> None:
        if self._file in self._flash.open_files:
            self._flash.open_files.remove(self._file)
            with os_errors():
                lfs.file_close(self._fs, self._file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
