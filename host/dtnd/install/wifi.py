"""Putting a board on a Wi-Fi network, and pairing this computer with it. It all goes over USB."""

import itertools
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from dtnd.board import errors, pairing, ports
from dtnd.board.control import status_at_rest
from dtnd.board.files import Files
from dtnd.board.link import Link
from dtnd.board.remote import BoardFiles, board_files
from dtnd.errors import DtndError
from dtnd.hardware.catalog import identify
from dtnd.install.running import wait_for
from dtnd.progress import Progress
from dtnd_firmware import protocol, seal

JOIN_S = 30.0
_ANY_COUNTRY = "XX"
# The radio stays joined through a soft reset, so it would not take up new settings.
_RADIO_OFF = "import network;network.WLAN(network.STA_IF).active(False)"
_NOT_JOINED = {
    "wrong-password": "The network refuses the password.",
    "no-network": "The board cannot see that network.",
    "joining": "The board has not joined the network yet.",
}


class Paired(NamedTuple):
    name: str
    network: str
    address: str
    dbm: int
    is_reachable: bool  # from this computer, just now

    @property
    def port(self) -> str:
        return ports.WIFI_SCHEME + self.name


class NoNetworkError(errors.BoardError):
    cure = "Name a network for it."


def set_up(
    network: str | None = None,
    password: str = "",
    *,
    name: str | None = None,
    country: str | None = None,
    new_key: bool = False,
    port: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Paired:
    """Change what is given, keep the rest, and pair this computer. A first call needs a `network`.

    After `new_key`, any other computer must pair again.
    """
    progress = progress or Progress()
    changes = _checked(network, password, name, country)
    if new_key:
        changes["key"] = secrets.token_hex(seal.KEY_BYTES)
    progress.step("Setting up the board")
    with _over_usb(port, force) as link:
        with board_files(link) as files:
            board_id, stored = files.unique_id(), _stored(files)
            if not (stored or network):
                raise NoNetworkError("The board has no Wi-Fi settings yet.")
            ours, taken = _paired_names(board_id)
            settings = (stored or _first_settings(ours, taken)) | changes
            if (name := settings["name"]) in taken:
                raise DtndError(
                    f"This computer knows another plotter as {name!r}. Rename this one."
                )
            if settings != stored:
                files.write({protocol.WIFI_FILE: json.dumps(settings, ensure_ascii=False).encode()})
                files.run(_RADIO_OFF)
        key = bytes.fromhex(settings["key"])
        pairing.save(name, pairing.Pairing(1, key, board_id))
        for old_name in set(ours) - {name}:
            pairing.forget(old_name)
        progress.step("Joining the network")
        radio = _joined(link, progress)
    pairing.save(name, pairing.Pairing(1, key, board_id, radio["address"]))
    progress.step("Trying the network")
    return Paired(name, settings["network"], radio["address"], radio["dbm"], _is_reachable(name))


def switch_off(port: str | None = None, force: bool = False) -> None:
    """Remove the network's password and the key from the board, and the key from this computer."""
    with _over_usb(port, force) as link, board_files(link) as files:
        files.remove(protocol.WIFI_FILE)
        files.remove(protocol.WIFI_FILE + protocol.STAGED_SUFFIX)
        files.run(_RADIO_OFF)
        for name in _paired_names(files.unique_id())[0]:
            pairing.forget(name)


def _checked(
    network: str | None, password: str, name: str | None, country: str | None
) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if network is not None:
        if not (network.isprintable() and 0 < len(network.encode()) <= 32):
            raise DtndError("A network's name is 1 to 32 bytes of text. Check it.")
        is_phrase = password.isprintable() and 8 <= len(password.encode()) <= 63
        if password and not (is_phrase or re.fullmatch("[0-9a-fA-F]{64}", password)):
            raise DtndError("A network's password is 8 to 63 characters, or none. Check it.")
        changes |= {"network": network, "password": password}
    if name is not None:
        changes["name"] = pairing.check_name(name)
    if country is not None:
        if not re.fullmatch("[A-Za-z]{2}", country):
            raise DtndError(f"{country!r} is not a country's two letters, such as DE or US.")
        changes["country"] = country.upper()
    return changes


@contextmanager
def _over_usb(port: str | None, force: bool) -> Iterator[Link]:
    """A board at rest that has a radio, and a firmware that can use it."""
    with Link(port or ports.find_port(usb_only=True)) as link:
        if link.is_wifi:
            raise errors.NeedsUsbError("Wi-Fi is set up over USB, so that no secret is broadcast.")
        status_at_rest(link, force)
        link.report(protocol.RADIO)
        with suppress(errors.BusyError):  # forced
            board = identify(machine := Files(link).listing().machine)
            if not (board and board.has_radio):
                raise DtndError(
                    f"This {machine} has no radio. Wi-Fi needs a Pico W, a Pico 2 W or an ESP32, "
                    "flashed as such."
                )
        yield link


def _stored(files: BoardFiles) -> dict[str, Any]:
    """Damaged settings count as none."""
    with suppress(ValueError, TypeError, KeyError):
        stored: dict[str, Any] = json.loads(files.read(protocol.WIFI_FILE) or b"")
        seal.Seal(bytes.fromhex(stored["key"]))
        if stored["version"] == protocol.WIFI_VERSION and {"name", "network"} <= stored.keys():
            return stored
    return {}


def _paired_names(board_id: str) -> tuple[list[str], list[str]]:
    """This board's names on this computer, and those of other boards."""
    ids = {}
    for name in pairing.paired_names():
        with suppress(DtndError):
            ids[name] = pairing.load(name).board_id
    ours = [name for name in ids if ids[name] == board_id]
    return ours, [name for name in ids if name not in ours]


def _first_settings(ours: list[str], taken: list[str]) -> dict[str, Any]:
    names = itertools.chain(ours, ["plotter"], (f"plotter-{n}" for n in itertools.count(2)))
    return {
        "version": protocol.WIFI_VERSION,
        "name": next(name for name in names if name not in taken),
        "key": secrets.token_hex(seal.KEY_BYTES),
        "country": _ANY_COUNTRY,
    }


def _joined(link: Link, progress: Progress) -> dict[str, Any]:
    """A radio also reports failures on its way to success, so only the last word counts."""
    radio: dict[str, Any] = {}

    def is_settled() -> bool:
        progress.step("Joining the network")
        radio.update(link.report(protocol.RADIO))
        return radio.get("state") not in _NOT_JOINED

    if not wait_for(is_settled, JOIN_S):
        raise errors.NotJoinedError(_NOT_JOINED[radio["state"]])
    if radio.get("state") != "joined":
        raise DtndError("The board's radio did not start. Unplug the board and plug it in again.")
    return radio


def _is_reachable(name: str) -> bool:
    with suppress(errors.UnreachableError):
        return bool(Link(ports.WIFI_SCHEME + name).status())
    return False
