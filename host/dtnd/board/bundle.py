"""The files that make a MicroPython board a plotter."""

import subprocess
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

import dtnd_firmware
from dtnd.board.catalog import load_board
from dtnd.board.stored_settings import config_bytes
from dtnd.errors import DtndError
from dtnd.files import DATA_ROOT, cache_folder, write_bytes
from dtnd.settings import Settings
from dtnd_firmware import protocol

PACKAGE = dtnd_firmware.__name__


def firmware_files(settings: Settings) -> dict[str, bytes]:
    """Every file by its name on the board. Those that start the firmware come last."""
    return {
        protocol.CONFIG_FILE: config_bytes(settings),
        **compiled_package(load_board(settings.board.name).architecture),
        **{name: (DATA_ROOT / "firmware" / name).read_bytes() for name in ("boot.py", "main.py")},
    }


def compiled_package(architecture: str) -> dict[str, bytes]:
    sources = sorted(Path(dtnd_firmware.__file__).parent.glob("*.py"))
    return {f"{PACKAGE}/{source.stem}.mpy": _compile(source, architecture) for source in sources}


def _compile(source: Path, architecture: str) -> bytes:
    options = [f"-march={architecture}", "-s", f"{PACKAGE}/{source.name}"]
    # The compiler's size and date stand in for its version, which is slow to ask for.
    compiler = Path(mpy_cross.mpy_cross).stat()
    key = sha256(
        repr((options, compiler.st_size, compiler.st_mtime)).encode() + source.read_bytes()
    )
    cached = cache_folder() / "firmware" / f"{source.stem}-{key.hexdigest()[:24]}.mpy"
    with suppress(OSError):
        return cached.read_bytes()
    with TemporaryDirectory() as folder:
        output = Path(folder) / "module.mpy"
        process = mpy_cross.run(*options, "-o", output, source, stderr=subprocess.PIPE)
        complaint = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode:
            raise DtndError(f"{source} does not compile for {architecture}: {complaint}")
        code = output.read_bytes()
    with suppress(OSError, DtndError):  # a read-only cache only costs time
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(cached, code)
    return code
