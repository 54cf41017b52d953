"""From a blank board to a ready plotter, and updates that keep the owner's files."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from dtnd.board import ports
from dtnd.board.control import status_at_rest
from dtnd.board.errors import (
    BusyError,
    NoFirmwareError,
    NoSettingsError,
    OtherVersionError,
    SilenceError,
)
from dtnd.board.files import Files
from dtnd.board.link import Link
from dtnd.board.releases import load_image
from dtnd.board.remote import BoardFiles, board_files
from dtnd.board.stored_settings import stored_settings
from dtnd.board.transfer import VIRTUAL_MACHINE, board_settings, identify, send_settings
from dtnd.errors import DtndError
from dtnd.hardware import uf2
from dtnd.hardware.catalog import BoardSpec, load_board, with_board
from dtnd.install import bootloaders
from dtnd.install.bundle import PACKAGE, firmware_files
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd_firmware import outcomes, protocol

Found = TypeVar("Found")

REAPPEAR_S = 30.0
OLDEST_MICROPYTHON = (1, 25)
MPY_FORMAT, MPY_FORMAT_MASK = 6 | 3 << 8, 0x3FF  # version 6.3, which mpy-cross 1.29 writes
_NO_FILESYSTEM = b"filesystem appears to be corrupted"


class Flashed(NamedTuple):
    settings: Settings
    port: str
    wrote_micropython: bool
    files: list[str]  # those that changed


class Running(NamedTuple):
    """The MicroPython that a board has."""

    machine: str
    build: str
    mpy: int

    @property
    def is_usable(self) -> bool:
        version = re.search(r"MicroPython v(\d+)\.(\d+)", self.build)
        is_recent = version and tuple(map(int, version.groups())) >= OLDEST_MICROPYTHON
        return bool(is_recent) and self.mpy & MPY_FORMAT_MASK == MPY_FORMAT


def flash(
    board_name: str | None = None,
    settings: Settings | None = None,
    *,
    port: str | None = None,
    drive: Path | None = None,
    micropython: Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Flashed:
    """Install what is missing or out of date. Without `settings`, the board keeps its own."""
    progress = progress or Progress()
    if settings:
        settings = with_board(settings, board_name)
        board_name = settings.board.name
    board = load_board(board_name) if board_name else None
    if not (port or drive or (board and board.esptool)):
        drive = bootloaders.find_drive()
    if drive:
        board = _named(board)
        link = _write_uf2(drive, board, load_image(board, micropython), port, progress)
        with link:
            return _install(link, board, settings, force, progress, wrote_micropython=True)
    if board and micropython:
        load_image(board, micropython)  # refuse a wrong file before touching the board
    with Link(port) as link:
        if _is_virtual(link, force):  # it runs this very firmware
            send_settings(link, settings := settings or board_settings(link), force)
            return Flashed(settings, link.port, False, [])
        running = _probe(link)
        board = _named(board or (identify(running.machine) if running else None))
        if running and not re.search(board.machine_pattern, running.machine):
            found = identify(running.machine)
            cure = f"Use --board {found.name}." if found else "The firmware does not support it."
            raise DtndError(
                f"The board at {link.port} is a {running.machine}, not a {board.title}. {cure}"
            )
        if running and running.is_usable and not _is_other_build(running, board, micropython):
            return _install(link, board, settings, force, progress, wrote_micropython=False)
        image = load_image(board, micropython)
        if board.uf2:
            drive = _enter_bootsel(link, running)
    if drive:
        link = _write_uf2(drive, board, image, port, progress)
    else:
        link = _write_esp(link.port, board, image, running is None, progress)
    with link:
        return _install(link, board, settings, force, progress, wrote_micropython=True)


def _named(board: BoardSpec | None) -> BoardSpec:
    if board is None:
        raise DtndError("Say which board this is with --board. `dtnd flash --help` lists them.")
    return board


def _is_virtual(link: Link, force: bool) -> bool:
    """This also refuses to interrupt a drawing."""
    with suppress(NoFirmwareError, SilenceError, OtherVersionError):
        if status_at_rest(link, force):
            with suppress(BusyError):
                return Files(link).listing().machine == VIRTUAL_MACHINE
    return False


def _probe(link: Link) -> Running | None:
    try:
        with board_files(link) as files:
            return Running(*files.identity())
    except SilenceError:
        return None


def _is_other_build(running: Running, board: BoardSpec, micropython: Path | None) -> bool:
    if micropython is None:
        return False
    image = load_image(board, micropython)
    return running.build.encode() not in (uf2.decode(image) if board.uf2 else image)


def _enter_bootsel(link: Link, running: Running | None) -> Path:
    if running and not bootloaders.find_drive():  # a drive that is there now is another board's
        with board_files(link) as files:
            files.leave_for_bootloader()
        link.release()
        if drive := _wait_for(bootloaders.find_drive):
            return drive
    raise DtndError(
        f"The board at {link.port} needs another MicroPython. Hold BOOTSEL while you plug it in, "
        "mount its drive, and run `dtnd flash` again without --port."
    )


def _write_uf2(
    drive: Path, board: BoardSpec, image: bytes, port: str | None, progress: Progress
) -> Link:
    others = [] if port else ports.board_ports()
    progress.note(f"Copying MicroPython to {drive}.")
    bootloaders.copy_uf2(drive, board, image)
    return _reconnect(port, others)


def _write_esp(port: str, board: BoardSpec, image: bytes, is_new: bool, progress: Progress) -> Link:
    listed = ports.board_ports()
    # A chip with its own USB may come back under another name.
    fixed_port = None if port in listed else port
    others = [other for other in listed if other != port]
    progress.note("Writing MicroPython with esptool. This takes about a minute.")
    bootloaders.run_esptool(port, board, image)
    with _reconnect(fixed_port, others) as link, suppress(DtndError):
        link.status()
    if _NO_FILESYSTEM in link.heard:
        if not is_new:
            raise DtndError(
                "This MicroPython cannot read the board's files. Go back to the one that it had, "
                f"or give them up with `esptool --port {link.port} erase-flash`."
            )
        progress.note("The flash holds another program's data. Erasing it, and writing again.")
        bootloaders.run_esptool(link.port, board, image, erase=True)
        return _reconnect(fixed_port, others)
    return link


def _reconnect(port: str | None, others: list[str]) -> Link:
    """Wait for the restarted board: at its port, or else at the first that is not another's."""

    def attempt() -> Link | None:
        for name in [port] if port else set(ports.board_ports()) - set(others):
            link = Link(name)
            with suppress(DtndError), link.connection(read_timeout_s=1):
                return link
        return None

    if link := _wait_for(attempt):
        return link
    raise DtndError(
        "MicroPython is written, but the board's serial port did not open. Unplug the board, plug "
        "it in with no button held, and run `dtnd flash` again."
    )


def _wait_for(attempt: Callable[[], Found | None]) -> Found | None:
    deadline = time.monotonic() + REAPPEAR_S
    while time.monotonic() < deadline:
        time.sleep(0.5)  # first, as a board that is leaving is still listed for a moment
        if found := attempt():
            return found
    return None


def _install(
    link: Link,
    board: BoardSpec,
    settings: Settings | None,
    force: bool,
    progress: Progress,
    wrote_micropython: bool,
) -> Flashed:
    with board_files(link) as files:
        running = Running(*files.identity())
        if not running.is_usable:
            raise DtndError(
                f"The firmware cannot run on {running.build.rpartition('; ')[2]}. "
                f"Use {board.release}, by leaving out --micropython."
            )
        # The new firmware starts with the board's own settings, and then judges any change.
        kept = settings or Settings()
        if config := files.read(protocol.CONFIG_FILE):
            with suppress(*[NoSettingsError] if settings else []):
                kept = stored_settings(config)
        settings = settings or with_board(kept, board.name)
        wanted = firmware_files(kept if kept.board.name == board.name else settings)
        changes = {name: data for name, data in wanted.items() if not files.holds(name, data)}
        _keep_other_programs(files, changes, progress)
        files.make_folder(PACKAGE)
        files.write(changes, progress)
        # A module left by an older version, or a .py that would shadow its .mpy.
        for name in (f"{PACKAGE}/{name}" for name in files.names(PACKAGE)):
            if name not in wanted:
                files.remove(name)
    if send_settings(link, settings, force):
        changes[protocol.CONFIG_FILE] = b""
    status = link.status()
    if status.outcome in (outcomes.SELF_TEST, outcomes.BAD_SETTINGS):
        raise DtndError(f"The firmware is installed, but cannot work. {status.describe()}")
    return Flashed(settings, link.port, wrote_micropython, list(changes))


def _keep_other_programs(files: BoardFiles, changes: dict[str, bytes], progress: Progress) -> None:
    for name in ("boot.py", "main.py"):
        if name in changes and (old := files.read(name)) and PACKAGE.encode() not in old:
            taken, backup = files.names(), f"{name}.old"
            while backup in taken:
                backup += ".old"
            files.rename({name: backup})
            progress.note(f"The board's own {name} is kept as {backup}.")
