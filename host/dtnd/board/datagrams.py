"""Requests to a paired plotter over Wi-Fi. docs/wifi.md describes the exchange."""

import os
import socket
import threading
import time
from contextlib import suppress

from msgspec.structs import replace

from dtnd.board import pairing
from dtnd.board.errors import LostBoardError, NotPairedError, UnreachableError
from dtnd_firmware import protocol, seal

BROADCAST = "255.255.255.255"
FIRST_PATIENCE_S = 5.0
PATIENCE_S = 10.0  # a move that is asked for must not begin much later than this
TRANSFER_PATIENCE_S = 60.0  # long enough for the board to join the network again
FIRST_RETRY_S, LATEST_RETRY_S = 0.15, 1.0

_REPEATABLE = (protocol.STATUS, protocol.FILE, protocol.REPORT)
_NO_TICKET = bytes(seal.TICKET_BYTES)


class Datagrams:
    """The plotter is whatever holds the key. Its address is only where it was last heard."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._pairing = pairing.load(name)
        self._ticket = b""
        self._named_addresses: list[str] = []
        self._looking_up: threading.Thread | None = None

    def ask(self, command: str, request: bytes) -> bytes:
        """Send a request until it is answered. Only one ticket for it is ever in use."""
        patience_s = TRANSFER_PATIENCE_S if command == protocol.FILE else PATIENCE_S
        deadline = time.monotonic() + (patience_s if self._ticket else FIRST_PATIENCE_S)
        sealer, greeting = seal.Seal(self._pairing.key), os.urandom(seal.NONCE_BYTES)
        nonce, tries, due = os.urandom(seal.NONCE_BYTES), 0, 0.0
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
            channel.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            while (now := time.monotonic()) < deadline:
                if now >= due:
                    if self._ticket:
                        datagram = sealer.close(seal.REQUEST, nonce, self._ticket, request)
                        _send(channel, datagram, [self._pairing.address])
                    if not self._ticket or tries > 2:  # it may have a new address
                        datagram = sealer.close(seal.REQUEST, greeting, _NO_TICKET, b"")
                        _send(channel, datagram, self._places(tries))
                    due, tries = now + min(FIRST_RETRY_S * 1.5**tries, LATEST_RETRY_S), tries + 1
                datagram, address = _receive(channel, due - now)
                echo, ticket, reply = sealer.open(seal.REPLY, datagram) or (b"", b"", b"")
                if echo not in (nonce, greeting):
                    continue
                self._remember(address)
                if echo == greeting and self._ticket:
                    continue
                old_ticket, self._ticket = self._ticket, ticket
                if reply:
                    return reply
                has_restarted = old_ticket and not ticket.startswith(old_ticket[: seal.EPOCH_BYTES])
                if has_restarted and tries > 1 and command not in _REPEATABLE:
                    raise LostBoardError(
                        f"{self._name} has restarted, and may not have carried out the request."
                    )
                nonce, tries, due = os.urandom(seal.NONCE_BYTES), 0, 0.0
        with suppress(NotPairedError):  # another terminal may have changed the key
            self._pairing = pairing.load(self._name)
        raise UnreachableError(f"The plotter {self._name!r} does not answer over Wi-Fi.")

    def _places(self, tries: int) -> list[str]:
        """Where it was, then the whole network, then wherever its name leads."""
        if tries > 2 and not (self._looking_up and self._looking_up.is_alive()):
            # A look-up can take seconds, and cannot be cut short.
            self._looking_up = threading.Thread(target=self._look_up, daemon=True)
            self._looking_up.start()
        last = [self._pairing.address] if self._pairing.address else []
        return last if last and not tries else [*last, BROADCAST, *self._named_addresses]

    def _look_up(self) -> None:
        with suppress(OSError):
            self._named_addresses = [socket.gethostbyname(f"{self._name}.local")]

    def _remember(self, address: str) -> None:
        if address != self._pairing.address:
            old, self._pairing = self._pairing, replace(self._pairing, address=address)
            with suppress(OSError, NotPairedError):
                if pairing.load(self._name).key == old.key:
                    pairing.save(self._name, self._pairing)


def _send(channel: socket.socket, datagram: bytes, addresses: list[str]) -> None:
    for address in addresses:
        with suppress(OSError):  # this computer may be off the network for now
            channel.sendto(datagram, (address, seal.UDP_PORT))


def _receive(channel: socket.socket, timeout_s: float) -> tuple[bytes, str]:
    channel.settimeout(max(timeout_s, 0.001))
    try:
        datagram, (address, _) = channel.recvfrom(seal.MOST_BYTES)
    except OSError:  # on Windows, also a closed port at the other end
        return b"", ""
    return datagram, address
