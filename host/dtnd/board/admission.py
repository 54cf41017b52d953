"""Whether a path file suits a board's settings."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from dtnd.board.config import board_config
from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes
from dtnd.machine.explain import explain
from dtnd.settings import Settings
from dtnd_firmware import path_header
from dtnd_firmware.outcomes import JobError

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile

MAX_PATH_BYTES = 64_000_000


def planned_already(source: object) -> "PathFile | None":
    """The path file that a source is, if it is one."""
    from dtnd.pathfile import PathFile, read_path

    if isinstance(source, list) and len(source) == 1:
        source = source[0]
    if isinstance(source, Path | str) and Path(source).suffix.lower() == ".path":
        return read_path(Path(source))
    return source if isinstance(source, PathFile) else None


def contents(path: "PathFile | Path") -> tuple[bytes, str]:
    """The bytes, and a name for messages."""
    if isinstance(path, Path):
        return read_bytes(path, MAX_PATH_BYTES), str(path)
    return path.data, str(path.notes.get("name", "The drawing"))


def check_path(data: bytes, name: str, settings: Settings | None) -> None:
    """Make the checks that the board will make."""
    file = BytesIO(data)
    try:
        header = path_header.read_header(file)
        path_header.check_crc(file, header, lambda: None)
        if settings:
            path_header.check_fit(header, board_config(settings))
    except JobError as error:
        raise DtndError(f"{name}: {explain(error.args[0])}") from error
