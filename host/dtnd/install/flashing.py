"""From a blank board to a ready plotter, and updates that keep the owner's files."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dtnd.board import errors, ports
from dtnd.board.control import status_at_rest
from dtnd.board.files import Files
from dtnd.board.link import Link
from dtnd.board.releases import load_image, program_of
from dtnd.board.remote import BoardFiles, board_files
from dtnd.board.stored_settings import stored_settings
from dtnd.board.transfer import VIRTUAL_MACHINE, board_settings, send_settings
from dtnd.errors import DtndError
from dtnd.hardware.catalog import BoardSpec, board_names, identify, load_board, with_board
from dtnd.hardware.flash_room import BLOCK_BYTES, SPARE_BLOCKS, blocks_for
from dtnd.install import backup, bootloaders, running
from dtnd.install.bundle import PACKAGE, firmware_files
from dtnd.install.running import Running, Whereabouts, probe, wait_for
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd_firmware import outcomes, protocol

_NO_FILESYSTEM = b"filesystem appears to be corrupted"


class Flashed(NamedTuple):
    settings: Settings
    port: str
    wrote_micropython: bool
    files: list[str]  # those that changed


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
    progress.step("Looking for the board")
    if not (port or drive or (board and board.esptool)):
        drive = bootloaders.find_drive()
    if drive:
        board = _named(board, bootloaders.boards_with(bootloaders.drive_chip(drive) or ""))
        with _write_uf2(drive, board, _image(board, micropython, progress), port, progress) as link:
            done = _install(link, board, settings, force, progress, has_fresh_backup=False)
        return done._replace(wrote_micropython=True)
    if board and micropython:
        load_image(board, micropython)  # refuse a wrong file before touching the board
    link, found = _meet(port, board, force)
    with link:
        if found and found.machine == VIRTUAL_MACHINE:  # it runs this very firmware
            send_settings(link, settings := settings or board_settings(link), force)
            return Flashed(settings, link.port, False, [])
        board = _named(board or (identify(found.machine) if found else None), [])
        if found:
            _check_machine(link, found.machine, board)
            if found.suits(board) and not _is_other_build(found, board, micropython):
                return _install(link, board, settings, force, progress, has_fresh_backup=False)
        link = _replace_micropython(link, board, found, micropython, port, force, progress)
    with link:
        done = _install(link, board, settings, force, progress, has_fresh_backup=bool(found))
    return done._replace(wrote_micropython=True)


def _named(board: BoardSpec | None, likely: list[str]) -> BoardSpec:
    if board is None:
        raise errors.WhichBoardError("The kind of board is not known.", likely or board_names())
    return board


def _check_machine(link: Link, machine: str, board: BoardSpec) -> None:
    if not re.search(board.machine_pattern, machine):
        problem = f"The board at {link.port} is a {machine}, not a {board.title}."
        if other := identify(machine):
            raise errors.WhichBoardError(problem, [other.name])
        raise DtndError(f"{problem} The firmware does not support it.")


def _meet(port: str | None, board: BoardSpec | None, force: bool) -> tuple[Link, Running | None]:
    """A port that is lost again and again is a blank C3's or S3's. One loss may be a loose plug."""
    for attempt in range(1, running.ATTEMPTS + 1):
        try:
            with Link(port or ports.find_port(usb_only=True)) as link:
                return link, _ask_what_runs(link, force)
        except errors.NoBoardError as error:
            if (board and board.uf2) or not wait_for(lambda: _is_listed(port), running.BLINK_S):
                raise
            if attempt == running.ATTEMPTS and not isinstance(error, errors.LostBoardError):
                raise
    return Link(port or ports.find_port(usb_only=True)), None


def _is_listed(port: str | None) -> bool:
    listed = ports.board_ports()
    return port in listed or Path(port).exists() if port else bool(listed)


def _ask_what_runs(link: Link, force: bool) -> Running | None:
    """This also refuses to interrupt a drawing."""
    if link.is_wifi:
        raise errors.NeedsUsbError("A board cannot be flashed over Wi-Fi.")
    with suppress(
        errors.NoFirmwareError, errors.SilenceError, errors.OtherVersionError, errors.BusyError
    ):
        if status_at_rest(link, force) and Files(link).listing().machine == VIRTUAL_MACHINE:
            return Running(VIRTUAL_MACHINE, "", 0)
    return probe(link)


def _is_other_build(found: Running, board: BoardSpec, micropython: Path | None) -> bool:
    if micropython is None:
        return False
    return found.build.encode() not in program_of(load_image(board, micropython), board)


def _image(board: BoardSpec, micropython: Path | None, progress: Progress) -> bytes:
    progress.step("Getting MicroPython")
    return load_image(board, micropython)


def _replace_micropython(
    link: Link,
    board: BoardSpec,
    found: Running | None,
    micropython: Path | None,
    port: str | None,
    force: bool,
    progress: Progress,
) -> Link:
    where, image = Whereabouts(link.port), _image(board, micropython, progress)
    needs_bootsel = errors.NeedsBootselError(f"The board at {link.port} needs another MicroPython.")
    # A drive that is there already is another board's.
    if board.uf2 and (not found or bootloaders.find_drive()):
        raise needs_bootsel
    if found:
        with board_files(link) as files:
            backup.back_up(files, progress)
            if board.uf2 or ports.is_micropythons_own_usb(link.port):
                files.leave_for_bootloader()
    link.release()
    if board.esptool:
        return _write_esp(where, board, image, force or backup.is_waiting(), progress)
    if drive := wait_for(bootloaders.find_drive, running.REAPPEAR_S):
        return _write_uf2(drive, board, image, port, progress)
    raise needs_bootsel


def _write_uf2(
    drive: Path, board: BoardSpec, image: bytes, port: str | None, progress: Progress
) -> Link:
    where = Whereabouts(port)
    progress.step("Writing MicroPython")
    progress.note(f"Copying MicroPython to {drive}.")
    bootloaders.copy_uf2(drive, board, image)
    return where.restarted()


def _write_esp(
    where: Whereabouts, board: BoardSpec, image: bytes, may_lose_files: bool, progress: Progress
) -> Link:
    progress.step("Writing MicroPython")
    progress.note("Writing MicroPython with esptool. This takes about a minute.")
    where.attempt(lambda port: bootloaders.run_esptool(port, board, image))
    if _NO_FILESYSTEM in (link := where.restarted()).heard:
        if not may_lose_files and where.attempt(lambda port: bootloaders.holds_files(port, board)):
            raise errors.WouldEraseError(
                "The flash holds the files of an earlier MicroPython, which this one cannot read."
            )
        progress.note("This MicroPython cannot use what the flash holds. Erasing it first.")
        where.attempt(lambda port: bootloaders.run_esptool(port, board, image, erase=True))
        return where.restarted()
    return link


def _install(
    link: Link,
    board: BoardSpec,
    settings: Settings | None,
    force: bool,
    progress: Progress,
    has_fresh_backup: bool,
) -> Flashed:
    progress.step("Checking the board's files")
    with board_files(link) as files:
        found = Running(*files.identity())
        if not found.suits(board):
            raise DtndError(
                f"The firmware cannot run on {found.build.rpartition('; ')[2]}. "
                f"Use {board.release}, which is the default."
            )
        may_have_moved = backup.restore(files, has_fresh_backup, progress)
        # The new firmware starts with the board's own settings, and then judges any change.
        kept = settings or Settings()
        if config := files.read(protocol.CONFIG_FILE):
            with suppress(*[errors.NoSettingsError] if settings else []):
                kept = stored_settings(config)
        settings = settings or with_board(kept, board.name)
        wanted = firmware_files(kept if kept.board.name == board.name else settings)
        changes = {name: data for name, data in wanted.items() if not files.holds(name, data)}
        _keep_other_programs(files, changes, progress)
        files.make_folder(PACKAGE)
        _make_room(files, changes, progress)
        files.write(changes, progress)
        # A module left by an older version, or a .py that would shadow its .mpy.
        for name in (f"{PACKAGE}/{name}" for name in files.names(PACKAGE)):
            if name not in wanted:
                files.remove(name)
    if may_have_moved and any(link.status().steps):
        link.ask(protocol.LOSE_PLACE)
        progress.note("Those files are from an earlier attempt, so set home again.")
    if send_settings(link, settings, force):
        changes[protocol.CONFIG_FILE] = b""
    status = link.status()
    if status.outcome in outcomes.CANNOT_START:
        raise DtndError(f"The firmware is installed, but cannot work. {status.describe()}")
    return Flashed(settings, link.port, False, list(changes))


def _make_room(files: BoardFiles, changes: dict[str, bytes], progress: Progress) -> None:
    """Beside a large drawing, the old modules go first. What is left of them cannot start."""
    needed = SPARE_BLOCKS + sum(blocks_for(len(data)) for data in changes.values())
    if changes and needed * BLOCK_BYTES > files.free_bytes():
        progress.note("The flash is nearly full, so the old firmware is removed first.")
        for name in changes:
            if name.startswith(f"{PACKAGE}/"):
                files.remove(name)


def _keep_other_programs(files: BoardFiles, changes: dict[str, bytes], progress: Progress) -> None:
    for name in ("boot.py", "main.py"):
        if name in changes and (old := files.read(name)) and PACKAGE.encode() not in old:
            taken, kept_as = files.names(), f"{name}.old"
            while kept_as in taken:
                kept_as += ".old"
            files.rename({name: kept_as})
            progress.note(f"The board's own {name} is kept as {kept_as}.")
