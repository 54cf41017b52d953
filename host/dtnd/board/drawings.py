"""The drawing that a board has, and the copy that its owner keeps."""

import json
import struct
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dtnd.board.files import Files
from dtnd.files.disk import write_bytes
from dtnd_firmware import path_header
from dtnd_firmware.protocol import PATH_FILE

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile

_MOST_NOTES_BYTES = 64_000
_MOST_NAME_LETTERS = 60


def duration_s(files: Files) -> float | None:
    """Of the board's drawing, if it has one."""
    with suppress(struct.error):
        header = _header(files)
        return header["ticks"] * header["tick_us"] / 1e6
    return None


def pen_names(files: Files) -> list[str]:
    """The pen of each layer, from the start of the board's path file. Empty if it does not say."""
    with suppress(struct.error, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        end = path_header.HEADER_BYTES + min(_header(files)["notes_bytes"], _MOST_NOTES_BYTES)
        start = files.read(PATH_FILE, end) or b""
        notes = json.loads(start[start.index(b'{"', path_header.HEADER_BYTES) :])
        return [_pen_name(layer) for layer in notes["layers"]]
    return []


def keep(path: "PathFile", folder: Path, stem: str) -> Path:
    """Save a path file where its log's report will find it, replacing no other drawing."""
    file = folder / f"{stem}.path"
    if file.exists() and not (file.is_file() and file.read_bytes() == path.data):
        file = folder / f"{stem}-{path.header['crc']:08x}.path"
    write_bytes(file, path.data)
    return file


def _header(files: Files) -> dict[str, int]:
    head = files.read(PATH_FILE, path_header.HEADER_BYTES) or b""
    numbers = struct.unpack_from(path_header.LAYOUT, head, path_header.PREFIX_BYTES)
    return dict(zip(path_header.FIELDS, numbers, strict=True))


def _pen_name(layer: dict[str, str]) -> str:
    text = layer.get("pen", layer["colour"])
    return "".join(filter(str.isprintable, text))[:_MOST_NAME_LETTERS]
