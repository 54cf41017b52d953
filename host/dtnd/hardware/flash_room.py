"""How much of a board's flash a drawing may take."""

from dtnd.files.errors import NoRoomError
from dtnd.hardware.catalog import load_board
from dtnd.settings import Settings

BLOCK_BYTES = 4096
_BLOCK_LINK_BYTES = 8  # littlefs keeps two pointers in a block, on average
LEAST_LOG_BYTES = 48 * 1024
FULL_LOG_BYTES = 280 * 1024
SPARE_BLOCKS = 4  # littlefs copies a block to change it
_OWN_BYTES = 280_000  # of a board's flash: the firmware, the settings and a short log


def blocks_for(size_bytes: int) -> int:
    return -(-size_bytes // (BLOCK_BYTES - _BLOCK_LINK_BYTES))


def estimated_room_bytes(settings: Settings) -> int:
    """How large a drawing a board of this kind takes, when there is none to ask."""
    layout = load_board(settings.board.name).uf2
    # MicroPython leaves 2 MB for files on the smallest ESP32 modules.
    return (layout.filesystem_blocks * BLOCK_BYTES if layout else 2 << 20) - _OWN_BYTES


def check_room(size_bytes: int, name: str, blocks: int) -> None:
    """Refuse a drawing that would not leave room for its log in so many blocks."""
    usable = blocks - blocks_for(LEAST_LOG_BYTES) - SPARE_BLOCKS
    if blocks_for(size_bytes) > usable:
        raise NoRoomError(name, size_bytes, max(usable, 0) * (BLOCK_BYTES - _BLOCK_LINK_BYTES))
