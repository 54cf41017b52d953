"""Images of the littlefs that MicroPython keeps in a Pico's flash."""

from littlefs import LittleFS, LittleFSError, UserContext

from dtnd.errors import DtndError
from dtnd.hardware.flash_room import BLOCK_BYTES

PICO_BLOCKS = 352
_PAGE_BYTES = 256
# The oldest layout of littlefs 2, which every MicroPython release mounts.
_DISK_VERSION = 0x00020000


def build_filesystem(files: dict[str, bytes], blocks: int = PICO_BLOCKS) -> bytes:
    """An image that holds the files, whose names may include folders."""
    context = UserContext(buffsize=BLOCK_BYTES * blocks)
    filesystem = LittleFS(
        context=context,
        block_size=BLOCK_BYTES,
        block_count=blocks,
        prog_size=_PAGE_BYTES,
        disk_version=_DISK_VERSION,
    )
    for name, data in files.items():
        try:
            if folder := name.rpartition("/")[0]:
                filesystem.makedirs(folder, exist_ok=True)
            with filesystem.open(name, "wb") as file:
                file.write(data)
        except LittleFSError as error:
            if error.code != LittleFSError.Error.LFS_ERR_NOSPC:
                raise
            raise DtndError(
                f"{name} ({len(data) / 1000:,.0f} kB) does not fit in what is left of the board's "
                f"{BLOCK_BYTES * blocks / 1000:,.0f} kB. Simplify the drawing, or split it."
            ) from error
    filesystem.unmount()
    return bytes(context.buffer)


def read_filesystem(image: bytes) -> dict[str, bytes]:
    """Every file of an image, by its name with folders and no leading slash."""
    filesystem = LittleFS(
        context=UserContext(buffer=bytearray(image)),
        mount=False,
        block_size=BLOCK_BYTES,
        block_count=len(image) // BLOCK_BYTES,
        prog_size=_PAGE_BYTES,
    )
    files = {}
    try:
        filesystem.mount()
        for folder, _, names in filesystem.walk("/"):
            for name in names:
                path = f"{folder}/{name}".lstrip("/")
                with filesystem.open(path, "rb") as file:
                    files[path] = file.read()
    except LittleFSError as error:
        raise DtndError(
            f"The board's filesystem cannot be read ({error}). Flash the board again."
        ) from error
    return files
