"""The drawing that a board has, and the copy that its owner keeps."""

import json
import struct
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtnd.board.files import Files
from dtnd.files.disk import write_bytes
from dtnd_firmware import path_header
from dtnd_firmware.protocol import PATH_FILE

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile

NO_NOTE = (struct.error, ValueError, TypeError, KeyError, AttributeError, RecursionError)
_MOST_NOTES_BYTES = 64_000
_MOST_NAME_LETTERS = 60


def duration_s(files: Files) -> float | None:
    """Of the board's drawing, if it has one."""
    with suppress(struct.error):
        header = _header(_start(files))
        return header["ticks"] * header["tick_us"] / 1e6
    return None


def notes_of(start: bytes) -> Any:
    """From a path file's first bytes, with no NumPy. `NO_NOTE` catches what is wrong with them."""
    end = path_header.HEADER_BYTES + _header(start)["notes_bytes"]
    return json.loads(start[start.index(b'{"', path_header.HEADER_BYTES) : end])


def pen_names(files: Files) -> list[str]:
    """The pen of each layer of the board's drawing. Empty if it does not say."""
    with suppress(*NO_NOTE):
        notes_bytes = min(_header(_start(files))["notes_bytes"], _MOST_NOTES_BYTES)
        return [_pen_name(layer) for layer in notes_of(_start(files, notes_bytes))["layers"]]
    return []


def keep(path: "PathFile", folder: Path, stem: str) -> Path:
    """Save a path file where its log's report will find it, replacing no other drawing."""
    file = folder / f"{stem}.path"
    if file.is_file() and file.stat().st_size == len(path.data) and file.read_bytes() == path.data:
        return file
    if file.exists():
        file = folder / f"{stem}-{path.header['crc']:08x}.path"
    write_bytes(file, path.data)
    return file


def _start(files: Files, notes_bytes: int = 0) -> bytes:
    return files.read(PATH_FILE, path_header.HEADER_BYTES + notes_bytes) or b""


def _header(start: bytes) -> dict[str, int]:
    numbers = struct.unpack_from(path_header.LAYOUT, start, path_header.PREFIX_BYTES)
    return dict(zip(path_header.FIELDS, numbers, strict=True))


def _pen_name(layer: dict[str, str]) -> str:
    text = layer.get("pen", layer["colour"])
    return "".join(filter(str.isprintable, text))[:_MOST_NAME_LETTERS]
