"""Drawings and settings to the board, and logs back."""

import json
import re
import struct
from contextlib import suppress
from typing import NamedTuple

from dtnd.board import admission
from dtnd.board.config import board_config
from dtnd.board.control import refuse_to_drop, status_at_rest
from dtnd.board.errors import NoFirmwareError, WouldDropLogError
from dtnd.board.link import Link
from dtnd.board.remote import STAGED_SUFFIX, BoardFiles, board_files
from dtnd.board.status import Status
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.errors import DtndError
from dtnd.hardware.catalog import BoardSpec, board_names, load_board
from dtnd.hardware.flash_room import (
    BLOCK_BYTES,
    FULL_LOG_BYTES,
    SPARE_BLOCKS,
    blocks_for,
    check_room,
)
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd_firmware.checkpoint import machine_crc
from dtnd_firmware.protocol import CONFIG_FILE, LOG_FILE, PATH_FILE


class Upload(NamedTuple):
    bytes: int
    skipped: bool
    settings_changed: bool


def identify(machine: str) -> BoardSpec | None:
    """The board that MicroPython's own name for it stands for."""
    boards = map(load_board, board_names())
    return next((board for board in boards if re.search(board.machine_pattern, machine)), None)


def board_settings(files: BoardFiles) -> Settings:
    return stored_settings(files.read(CONFIG_FILE) or b"")


def changed_settings(
    files: BoardFiles, settings: Settings, status: Status | None, force: bool
) -> dict[str, bytes]:
    """The settings file to write, unless the board has it already."""
    config = config_bytes(settings)
    if files.holds(CONFIG_FILE, config):
        return {}
    board, machine = load_board(settings.board.name), files.identity()[0]
    if not re.search(board.machine_pattern, machine):
        found = identify(machine)
        cure = f'Set name = "{found.name}" under [board].' if found else "Check the port."
        raise DtndError(f"The settings are for the {board.title}, but this is a {machine}. {cure}")
    if status and status.has_job:
        new = board_config(settings)
        with suppress(ValueError, TypeError, LookupError, struct.error):  # damaged: any is better
            old = json.loads(files.read(CONFIG_FILE) or b"")
            if machine_crc(old) != machine_crc(new):
                refuse_to_drop(status, force, "These settings")
    return {CONFIG_FILE: config}


def sync_settings(link: Link, settings: Settings | None, force: bool = False) -> Settings:
    """Give the board the owner's settings. Without any, return those that it has."""
    status = status_at_rest(link, force)
    with board_files(link) as files:
        if settings is None:
            return board_settings(files)
        files.write(changed_settings(files, settings, status, force))
    return settings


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
    status = status_at_rest(link, force)
    with board_files(link) as files:
        if settings is None:
            admission.check_path(data, name, board_settings(files))
        changes = changed_settings(files, settings, status, force) if settings else {}
        skipped = files.holds(PATH_FILE, data)
        if not skipped:
            refuse_to_drop(status, force, name)
            _make_room(files, len(data), name, force, progress or Progress())
            changes[PATH_FILE] = data
        files.write(changes, progress)
    return Upload(len(data), skipped, CONFIG_FILE in changes)


def pull(link: Link, force: bool = False, progress: Progress | None = None) -> bytes:
    """The last job's log."""
    with suppress(NoFirmwareError):  # a firmware that cannot start may still have left a log
        status_at_rest(link, force)
    with board_files(link) as files:
        log = files.read(LOG_FILE, progress)
    if log is None:
        raise DtndError(f"The board has no {LOG_FILE} yet. Draw something first.")
    return log


def _make_room(
    files: BoardFiles, size_bytes: int, name: str, force: bool, progress: Progress
) -> None:
    files.remove(PATH_FILE + STAGED_SUFFIX)
    free = files.free_bytes() // BLOCK_BYTES
    old_path, old_log = map(blocks_for, files.sizes(PATH_FILE, LOG_FILE))
    check_room(size_bytes, name, free + old_path + old_log)
    needed = blocks_for(size_bytes) + SPARE_BLOCKS
    if needed > free + old_path:
        if not force:
            raise WouldDropLogError(f"{name} fits only in place of the last job's log.")
        progress.note("Removing the last job's log to make room.")
        files.remove(LOG_FILE)
    if needed > free and old_path:
        progress.note(
            "The old and the new drawing do not both fit, so the old one is removed first."
        )
        files.remove(PATH_FILE)
    if free + old_path + old_log < needed + blocks_for(FULL_LOG_BYTES):
        progress.note("The flash will be nearly full, so this drawing's log will be coarser.")
