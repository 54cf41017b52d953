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

from dtnd.errors import DtndError
from dtnd.hardware.catalog import BoardSpec

ESPTOOL = (sys.executable, "-m", "esptool")  # a program, never an import: it is under the GPL
ESPTOOL_TIMEOUT_S = 600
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
        raise DtndError(
            f"Found {len(drives)} boards in BOOTSEL mode: {', '.join(map(str, drives))}. "
            "Choose one with --drive, or unplug the others."
        )
    return drives[0] if drives else None


def copy_uf2(drive: Path, board: BoardSpec, image: bytes) -> None:
    chip = drive_chip(drive)
    if chip is None:
        raise DtndError(f"{drive} is not a Pico's drive. Hold BOOTSEL while you plug the Pico in.")
    if chip != board.chip:
        raise DtndError(
            f"The board at {drive} has an {chip.upper()} chip, but the {board.title} has an "
            f"{board.chip.upper()}. Nothing was written."
        )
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
        file = Path(folder) / "micropython.bin"
        file.write_bytes(image)
        command = [*ESPTOOL, "--chip", board.chip, f"--port={port}", "--baud", "460800"]
        command += ["write-flash", *["--erase-all"] * erase, hex(board.esptool.offset), str(file)]
        try:
            run = subprocess.run(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=ESPTOOL_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired as error:
            raise DtndError(f"esptool got stuck at {port}. Plug the board in again.") from error
    if run.returncode:
        raise DtndError(_esptool_failure(" ".join(run.stdout.split()), port, board))


def _esptool_failure(output: str, port: str, board: BoardSpec) -> str:
    if chip := re.search(r"This chip is (.+?), not", output):
        return (
            f"The board at {port} is an {chip[1]}, not an {board.title}. Nothing was written. "
            "Name the right one with --board."
        )
    if "Could not open" in output:
        return f"{port} is busy or gone. Close the program that is using it, and check the cable."
    if "Failed to connect" in output:
        return (
            f"No {board.title} answers at {port}. Hold its BOOT button while you press and "
            "release its reset button, then try again."
        )
    return f"esptool failed: {output[-400:]}"


def _vanishes(drive: Path) -> bool:
    time.sleep(2)
    return drive_chip(drive) is None
