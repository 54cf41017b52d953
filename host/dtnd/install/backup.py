"""A copy of the owner's files, kept on this computer while MicroPython is replaced.

From 1.26, an ESP32's filesystem fills its flash, and an older one of another size cannot be
mounted. On a Pico 2, the block that a UF2 begins with can land on the filesystem's last sector.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from dtnd.board.pairing import private_folder, write_private
from dtnd.board.remote import BoardFiles
from dtnd.errors import DtndError
from dtnd.install.bundle import PACKAGE
from dtnd.progress import Progress
from dtnd_firmware import protocol


class _Backup(msgspec.Struct):
    version: Literal[1]
    files: dict[str, bytes]


def back_up(files: BoardFiles, progress: Progress) -> None:
    """All but the firmware and broken uploads. It is private: it may hold the Wi-Fi settings."""
    names = [
        name
        for name in files.tree()
        if not (name.startswith(f"{PACKAGE}/") or name.endswith(protocol.STAGED_SUFFIX))
    ]
    file = _file(files)
    if protocol.CONFIG_FILE in names or not file.exists():  # or else that one is still needed
        contents = {name: files.read(name, progress) or b"" for name in names}
        write_private(file, msgspec.msgpack.encode(_Backup(1, contents)))


def is_waiting() -> bool:
    return any(private_folder().glob("*.backup"))


def restore(files: BoardFiles, is_fresh: bool, progress: Progress) -> bool:
    """Put back what was lost, and drop the copy. True if it was from an earlier attempt.

    Such a copy is used only on a board that has lost its settings: any other has gone on since.
    """
    if not (file := _file(files)).exists():
        return False
    has_settings = files.size(protocol.CONFIG_FILE) is not None
    lost = {}
    if is_fresh or not has_settings:
        try:
            kept = msgspec.msgpack.decode(file.read_bytes(), type=_Backup).files
        except msgspec.DecodeError as error:
            raise DtndError(f"{file} is damaged. Remove it to go on without it.") from error
        lost = {name: data for name, data in kept.items() if not files.holds(name, data)}
    if lost:
        progress.note("Putting the board's files back.")
        for folder in sorted({parent for name in lost for parent in Path(name).parents[:-1]}):
            files.make_folder(folder.as_posix())
        # The settings come last, since they are the sign that all is there.
        files.write(dict(sorted(lost.items(), key=_is_settings)), progress)
    with suppress(OSError):
        file.unlink()
    return bool(lost) and not is_fresh


def _is_settings(item: tuple[str, bytes]) -> bool:
    return item[0] == protocol.CONFIG_FILE


def _file(files: BoardFiles) -> Path:
    return private_folder() / f"{files.unique_id()}.backup"
