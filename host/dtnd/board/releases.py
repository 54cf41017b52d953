"""MicroPython images: the pinned downloads, and whether an image suits a board."""

import struct
from contextlib import suppress
from pathlib import Path

from dtnd.board.errors import DownloadError
from dtnd.errors import DtndError
from dtnd.files.disk import cache_folder, read_bytes, write_bytes
from dtnd.hardware import uf2
from dtnd.hardware.catalog import BoardSpec, EsptoolLayout, Uf2Layout, load_board

RELEASES_URL = "https://micropython.org/resources/firmware/"
MAX_IMAGE_BYTES = 34_000_000
DOWNLOAD_TIMEOUT_S = 30

# Magic, segment count, chip and whether a SHA-256 follows the segments.
_ESP_HEADER = struct.Struct("<BB10xH9xB")
_ESP_SEGMENT = struct.Struct("<4xI")
_ESP_MAGIC = 0xE9
_ESP_APPLICATION_OFFSET = 0x10000


def fetch(board_name: str) -> Path:
    """The board's MicroPython: `NAME.uf2` or `NAME.bin` in the cache, or the pinned release."""
    board = load_board(board_name)
    target = cache_folder() / "micropython" / board.release
    for cached in (target.with_stem(board_name), target):
        with suppress(DtndError):  # absent or damaged
            load_image(board, cached)
            return cached
    url = RELEASES_URL + board.release
    data = _download(url)
    check_image(data, board, url)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(target, data)
    return target


def load_image(board: BoardSpec, source: Path | None) -> bytes:
    """The file given, or else the pinned release, checked against the board."""
    source = source or fetch(board.name)
    data = read_bytes(source, MAX_IMAGE_BYTES)
    check_image(data, board, str(source))
    return data


def check_image(data: bytes, board: BoardSpec, source: str) -> None:
    try:
        if board.esptool:
            _check_esp(data, board.esptool)
        elif board.uf2:
            _check_uf2(program_of(data, board), board.uf2)
        if board.is_too_old(program_of(data, board).decode("latin-1")):
            raise ValueError(f"is older than MicroPython {board.oldest_release}")
    except ValueError as error:
        raise DtndError(
            f"{source} {error}. The {board.title} needs a file like {board.release}, "
            "from micropython.org/download."
        ) from error


def program_of(image: bytes, board: BoardSpec) -> bytes:
    """The image as it will lie in the flash."""
    return uf2.decode(image, board.chip) if board.uf2 else image


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=DOWNLOAD_TIMEOUT_S) as response:
            data: bytes = response.read(MAX_IMAGE_BYTES)
    except (OSError, HTTPException) as error:
        raise DownloadError(f"Cannot download {url}: {getattr(error, 'reason', error)}.") from error
    return data


def _check_uf2(flash: bytes, layout: Uf2Layout) -> None:
    if layout.banner.encode() not in flash:
        raise ValueError("is another program, or MicroPython for another board")
    if len(flash) > layout.filesystem_offset:
        raise ValueError("is not plain MicroPython: it would replace the board's files")


def _check_esp(data: bytes, layout: EsptoolLayout) -> None:
    """A full image has a boot loader and then an application, each with its own digest."""
    from hashlib import sha256

    for start in (0, _ESP_APPLICATION_OFFSET - layout.offset):
        try:
            magic, segments, chip_id, has_digest = _ESP_HEADER.unpack_from(data, start)
            if magic != _ESP_MAGIC:
                raise ValueError("is not a full ESP32 image")
            if chip_id != layout.image_chip_id:
                raise ValueError("is for another chip")
            end = start + _ESP_HEADER.size
            for _ in range(segments):
                end += _ESP_SEGMENT.size + _ESP_SEGMENT.unpack_from(data, end)[0]
        except struct.error as error:
            raise ValueError("is cut short") from error
        end += 16 - end % 16  # padding, whose last byte is a checksum
        digest = sha256(data[start:end]).digest() if has_digest else b""
        if len(data) < end or not data.startswith(digest, end):
            raise ValueError("is damaged or cut short")
    if b"MicroPython" not in data:
        raise ValueError("is not MicroPython")
