"""Drawings and settings to the board, and logs back."""

import re
from contextlib import suppress
from typing import NamedTuple

from dtnd.board import admission
from dtnd.board.control import bring_to_rest, refuse_to_drop
from dtnd.board.drawings import NO_NOTE, notes_of
from dtnd.board.errors import NoFirmwareError, OtherVersionError, SilenceError, WouldDropLogError
from dtnd.board.files import Files, Listing
from dtnd.board.link import Link
from dtnd.board.remote import board_files
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.errors import DtndError
from dtnd.geometry import Area
from dtnd.hardware.catalog import identify, load_board
from dtnd.hardware.flash_room import (
    BLOCK_BYTES,
    FULL_LOG_BYTES,
    SPARE_BLOCKS,
    blocks_for,
    check_room,
)
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd_firmware.protocol import CONFIG_FILE, LOG_FILE, PATH_FILE, STAGED_SUFFIX

_SHEET_SLACK_MM = 0.1
VIRTUAL_MACHINE = "virtual board"  # its name for itself. It stands in for any kind


class Upload(NamedTuple):
    bytes: int
    skipped: bool
    settings_changed: bool


def _check_board(settings: Settings, machine: str) -> None:
    """Another chip's pins and registers must never reach a board."""
    board = load_board(settings.board.name)
    if machine != VIRTUAL_MACHINE and not re.search(board.machine_pattern, machine):
        found = identify(machine)
        cure = f'Set name = "{found.name}" under [board].' if found else "Check the port."
        raise DtndError(f"The settings are for the {board.title}, but this is a {machine}. {cure}")


def board_settings(link: Link) -> Settings:
    return stored_settings(Files(link).read(CONFIG_FILE) or b"")


def send_settings(link: Link, settings: Settings, force: bool = False) -> bool:
    """The board keeps its place and any unfinished drawing, or refuses. True if they were new."""
    bring_to_rest(link, force)
    files = Files(link)
    files.write(changes := _changed_settings(files, settings), force)
    return bool(changes)


def upload(
    link: Link,
    data: bytes,
    name: str,
    settings: Settings | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Upload:
    """Make a path file the board's drawing. Without `settings`, the board keeps its own."""
    admission.check_path(data, name, settings)
    status, files = bring_to_rest(link, force), Files(link, progress)
    listing = files.listing()
    if not (in_force := settings):
        has_defaults = files.holds(CONFIG_FILE, config_bytes(Settings()))
        in_force = Settings() if has_defaults else board_settings(link)
        admission.check_path(data, name, in_force)
    _check_sheet(data, name, in_force)
    changes = _changed_settings(files, settings) if settings else {}
    skipped = listing.sizes.get(PATH_FILE) == len(data) and files.holds(PATH_FILE, data)
    if not skipped:
        refuse_to_drop(status, force, name)
        _make_room(files, listing, len(data), name, force, progress or Progress())
        changes[PATH_FILE] = data
    files.write(changes, force)
    return Upload(len(data), skipped, CONFIG_FILE in changes)


def pull(link: Link, force: bool = False, progress: Progress | None = None) -> bytes:
    """The last job's log."""
    try:
        bring_to_rest(link, force)
        log = Files(link, progress).read(LOG_FILE)
    except (NoFirmwareError, OtherVersionError, SilenceError) as error:
        if isinstance(error, SilenceError) and not force:
            raise
        # A firmware that is broken, old or hung may have left a log too.
        with board_files(link) as files:
            log = files.read(LOG_FILE, progress)
    if log is None:
        raise DtndError(f"The board has no {LOG_FILE} yet. Draw something first.")
    return log


def _check_sheet(data: bytes, name: str, settings: Settings) -> None:
    """The path may have been planned before the sheet was moved."""
    with suppress(*NO_NOTE):
        sheet = settings.sheet.area
        if sheet and not sheet.inset(-_SHEET_SLACK_MM).holds(Area(*notes_of(data)["ink_mm"])):
            raise DtndError(
                f"{name} would put ink beside the sheet. Plan it again, or change [sheet] to "
                "where the paper hangs."
            )


def _changed_settings(files: Files, settings: Settings) -> dict[str, bytes]:
    """The settings file to write, unless the board has it already."""
    config = config_bytes(settings)
    if files.holds(CONFIG_FILE, config):
        return {}
    _check_board(settings, files.listing().machine)
    return {CONFIG_FILE: config}


def _make_room(
    files: Files, listing: Listing, size_bytes: int, name: str, force: bool, progress: Progress
) -> None:
    free_bytes, sizes, *_ = listing
    old_path, old_log, staged = (
        blocks_for(sizes.get(file, 0)) for file in (PATH_FILE, LOG_FILE, PATH_FILE + STAGED_SUFFIX)
    )
    free = free_bytes // BLOCK_BYTES + staged  # which is either continued or started again
    check_room(size_bytes, name, free + old_path + old_log)
    needed = blocks_for(size_bytes) + SPARE_BLOCKS
    if needed > free + old_path:
        if not force:
            raise WouldDropLogError(f"{name} fits only in place of the last job's log.")
        progress.note("Removing the last job's log to make room.")
        files.remove(LOG_FILE)
    if needed > free and old_path:
        progress.note("The old and the new drawing do not both fit, so the old one goes first.")
        files.remove(PATH_FILE)
    if free + old_path + old_log < needed + blocks_for(FULL_LOG_BYTES):
        progress.note("The flash will be nearly full, so this drawing's log will be coarser.")
