"""One UF2 for a Pico: MicroPython, the firmware, the settings and a drawing."""

from pathlib import Path
from typing import TYPE_CHECKING

from dtnd.board import admission
from dtnd.board.releases import load_image
from dtnd.errors import DtndError
from dtnd.hardware import flash_room, uf2
from dtnd.hardware.catalog import load_board
from dtnd.hardware.littlefs_image import build_filesystem
from dtnd.install.bundle import firmware_files
from dtnd.settings import Settings
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.pathfile import PathFile

_FOLDER_BLOCKS = 6  # the root and the package, with the small files that they hold inline


def pico_image(
    settings: Settings, micropython: Path | None = None, path: "PathFile | None" = None
) -> bytes:
    """The image holds a whole filesystem, so it replaces every file that the board had."""
    board = load_board(settings.board.name)
    if not (layout := board.uf2):
        raise DtndError(f"The {board.title} takes no UF2 file. Flash it over USB.")
    files = firmware_files(settings)
    if path is not None:
        used = _FOLDER_BLOCKS + sum(flash_room.blocks_for(len(data)) for data in files.values())
        admission.check_path(path.data, "The drawing", settings)
        flash_room.check_room(len(path.data), "The drawing", layout.filesystem_blocks - used)
        files[protocol.PATH_FILE] = path.data
    release = load_image(board, micropython)
    program = uf2.decode(release, board.chip).ljust(layout.filesystem_offset, uf2.ERASED)
    filesystem = build_filesystem(files, layout.filesystem_blocks)
    return uf2.preamble(release) + uf2.encode(program + filesystem, board.chip)
