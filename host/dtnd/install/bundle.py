"""The files that make a MicroPython board a plotter."""

import subprocess
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

import dtnd_firmware
from dtnd.board.stored_settings import config_bytes
from dtnd.errors import DtndError
from dtnd.files.disk import DATA_ROOT, cached_bytes
from dtnd.hardware.catalog import load_board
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
    name = f"bytecode/{source.stem}-{key.hexdigest()[:24]}.mpy"
    return cached_bytes(name, lambda: _run_compiler(source, architecture, options))


def _run_compiler(source: Path, architecture: str, options: list[str]) -> bytes:
    with TemporaryDirectory() as folder:
        output = Path(folder) / "module.mpy"
        process = mpy_cross.run(*options, "-o", output, source, stderr=subprocess.PIPE)
        complaint = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode:
            raise DtndError(f"{source} does not compile for {architecture}: {complaint}")
        return output.read_bytes()
