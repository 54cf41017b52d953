"""Listening, on loopback and, if asked, on the home network."""

import secrets
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address
from pathlib import Path

import uvicorn

from dtnd.errors import DtndError
from dtnd.serve.app import MAX_REQUEST_BYTES, make_app
from dtnd.serve.guard import Guard
from dtnd.serve.session import Session

LOOPBACK = "127.0.0.1"
_HOME_NETWORKS = (192, 10, 172)  # likeliest first: 172 is mostly that of containers


class PageServer:
    """It listens from the moment that it is made, so that its addresses can be opened at once."""

    def __init__(
        self,
        settings_file: Path,
        *,
        port: str | None = None,
        is_virtual: bool = False,
        lan: Sequence[str] = (),
    ) -> None:
        """`port` is the board's. `lan` has addresses of this computer to listen on as well."""
        self._session = Session(settings_file, port, is_virtual)
        self.settings_file = self._session.machine.file
        self._sockets = [socket.create_server((address, 0)) for address in (LOOPBACK, *lan)]
        hosts = ["{}:{}".format(*listener.getsockname()) for listener in self._sockets]
        token = secrets.token_urlsafe(24)
        self.url, *self.lan_urls = (f"http://{host}/?token={token}" for host in hosts)
        hosts.append(hosts[0].replace(LOOPBACK, "localhost"))
        self._app = Guard(make_app(self._session), token, hosts)
        self._session.hub.publish("phone", _qr_code(self.lan_urls[0]) if lan else None)

    def run(self) -> None:
        """Serve until interrupted."""
        config = uvicorn.Config(
            self._app,
            log_config=None,
            access_log=False,  # a socket's address holds the token
            server_header=False,
            proxy_headers=False,
            ws="websockets-sansio",
            ws_max_size=MAX_REQUEST_BYTES,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run(self._sockets)


def lan_addresses() -> list[str]:
    """This computer's addresses on private networks. The page is never offered on a public one."""
    import ifaddr

    found = [IPv4Address(ip.ip) for one in ifaddr.get_adapters() for ip in one.ips if ip.is_IPv4]
    addresses = [
        str(address)
        for first in _HOME_NETWORKS
        for address in found
        if address.is_private and address.packed[0] == first
    ]
    if not addresses:
        raise DtndError("This computer is on no home network. Join the Wi-Fi that the phone uses.")
    return addresses


def _qr_code(url: str) -> list[str]:
    """Rows of 0 and 1."""
    import segno

    return ["".join(map(str, row)) for row in segno.make(url).matrix]
