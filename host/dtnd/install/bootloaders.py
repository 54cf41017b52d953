"""Putting MicroPython on a chip: the Pico's BOOTSEL drive, and esptool."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from glob import glob
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory

from dtnd.board.errors import ManyDrivesError, NeedsBootselError, PortGoneError, WhichBoardError
from dtnd.errors import DtndError
from dtnd.hardware.catalog import BoardSpec, board_names, load_board

ESPTOOL = (sys.executable, "-m", "esptool")  # a program, never an import: it is under the GPL
ESPTOOL_TIMEOUT_S = 600
_ESP_FILES_OFFSET = 0x200000
MOUNT_PATTERNS = (
    [f"{letter}:/" for letter in ascii_uppercase[3:]]
    if os.name == "nt"
    else ["/Volumes/*", "/media/*", "/media/*/*", "/run/media/*/*", "/mnt/*"]
)


def drive_chip(drive: Path) -> str | None:
    """The chip behind a BOOTSEL drive, or None for any other folder."""
    with suppress(OSError):
        found = re.search(rb"Board-ID: *(RP[\w-]+)", (drive / "INFO_UF2.TXT").read_bytes())
        if found:
            return "rp2040" if found[1] == b"RPI-RP2" else found[1].decode().lower()
    return None


def find_drive() -> Path | None:
    folders = [Path(folder) for pattern in MOUNT_PATTERNS for folder in sorted(glob(pattern))]
    drives = [folder for folder in folders if drive_chip(folder)]
    if len(drives) > 1:
        raise ManyDrivesError(
            f"Found {len(drives)} boards in BOOTSEL mode: {', '.join(map(str, drives))}."
        )
    return drives[0] if drives else None


def copy_uf2(drive: Path, board: BoardSpec, image: bytes) -> None:
    chip = drive_chip(drive)
    if chip is None:
        raise NeedsBootselError(f"{drive} is not a Pico's drive.")
    if chip != board.chip:
        raise _wrong_chip(f"{drive} has an {chip.upper()} chip", chip, board)
    try:
        with (drive / "micropython.uf2").open("wb") as file:
            file.write(image)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # The drive vanishes as the last block arrives, which some systems report as a failure.
        if drive_chip(drive) and not _vanishes(drive):
            raise DtndError(
                f"Cannot write to {drive}: {error.strerror}. Check that you may, and try again."
            ) from error


def run_esptool(port: str, board: BoardSpec, image: bytes, erase: bool = False) -> None:
    """Without `erase`, the board's files stay: they lie above the image."""
    assert board.esptool
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "micropython.bin").write_bytes(image)
        offset = hex(board.esptool.offset)
        _esptool(port, board, "write-flash", *["--erase-all"] * erase, offset, str(file))


def holds_files(port: str, board: BoardSpec) -> bool:
    """Whether a littlefs begins where MicroPython keeps an ESP32's files."""
    with TemporaryDirectory() as folder:
        file = Path(folder) / "superblocks.bin"
        _esptool(port, board, "read-flash", hex(_ESP_FILES_OFFSET), "8192", str(file))
        return b"littlefs" in file.read_bytes()


def _esptool(port: str, board: BoardSpec, *words: str) -> None:
    assert board.esptool
    options = ["--chip", board.chip, f"--port={port}", "--baud", "460800"]
    try:
        run = subprocess.run(
            [*ESPTOOL, *options, "--after", board.esptool.reset, *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=ESPTOOL_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired as error:
        raise DtndError(f"esptool got stuck at {port}. Plug the board in again.") from error
    if run.returncode:
        raise _esptool_failure(" ".join(run.stdout.split()), port, board)


def boards_with(chip: str) -> list[str]:
    return [name for name in board_names() if load_board(name).chip == chip]


def _wrong_chip(finding: str, chip: str, board: BoardSpec) -> DtndError:
    problem = f"The board at {finding}, not an {board.chip.upper()}. Nothing was written."
    if boards := boards_with(chip):
        return WhichBoardError(problem, boards)
    return DtndError(f"{problem} The firmware does not support that chip.")


def _esptool_failure(output: str, port: str, board: BoardSpec) -> DtndError:
    if chip := re.search(r"This chip is (.+?), not", output):
        return _wrong_chip(f"{port} is an {chip[1]}", chip[1].lower().replace("-", ""), board)
    if "Could not open" in output or "serial exception" in output:
        return PortGoneError(f"{port} is busy or gone.")
    if "Failed to connect" in output:
        return DtndError(
            f"No {board.title} answers at {port}. Hold its BOOT button while you press and "
            "release its reset button, then try again."
        )
    return DtndError(f"esptool failed: {output[-400:]}")


def _vanishes(drive: Path) -> bool:
    time.sleep(2)
    return drive_chip(drive) is None
