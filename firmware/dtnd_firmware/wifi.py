"""The link over Wi-Fi. MicroPython only, and loaded only on a board that is set up for it.

It is UDP, so the board keeps nothing for a client and never waits for one. On a Pico W, even a
non-blocking TCP write can wait ten seconds for memory.
"""

import json
import os
import select
import socket
import struct
from binascii import unhexlify

import network
import utime

from dtnd_firmware import protocol, seal
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.app import App

ADDRESS = ("0.0.0.0", seal.UDP_PORT)
_TICKET_LIFE_MS = const(5000)  # so a request cannot be held back, and delivered later
_EPOCH_MS = const(1 << 28)  # a new one begins well before the clock wraps
_REMEMBERED_TICKETS = const(16)
_RADIO_CHECK_MS = const(1000)
_JOIN_PATIENCE_MS = const(20_000)
_LEAST_PAUSE_MS = const(20)  # in motion, between two datagrams
_PAUSE_FACTOR = const(4)  # and this many times what the last one took
_GARBAGE_BYTES = const(2400)  # of opening a short datagram, and sealing its reply


class Tickets:
    """Every reply carries a ticket, which is good for one request and for a few seconds.

    It is a random epoch, which ends with the power, and the time within that. Issuing one stores
    nothing, so replayed requests cannot push out the tickets that hosts hold.
    """

    _issued_ms: int

    def __init__(self, now_ms: int) -> None:
        self._begin_epoch(now_ms)

    def age(self, now_ms: int) -> None:
        if elapsed_ms(now_ms, self._born_ms) >= _EPOCH_MS:
            self._begin_epoch(now_ms)

    def issue(self, now_ms: int) -> bytes:
        self._issued_ms = max(self._issued_ms + 1, elapsed_ms(now_ms, self._born_ms))
        return self._epoch + struct.pack("<I", self._issued_ms)

    def redeem(self, ticket: bytes, now_ms: int) -> bool:
        (issued_ms,) = struct.unpack_from("<I", ticket, seal.EPOCH_BYTES)
        used = self._used_ms
        # The oldest that is remembered as used stands for all before it.
        oldest_ms = max(used[0], elapsed_ms(now_ms, self._born_ms) - _TICKET_LIFE_MS)
        is_current = ticket.startswith(self._epoch) and oldest_ms < issued_ms <= self._issued_ms
        if not is_current or issued_ms in used:
            return False
        used[0] = issued_ms
        used.sort()
        return True

    def _begin_epoch(self, now_ms: int) -> None:
        self._epoch = os.urandom(seal.EPOCH_BYTES)
        self._born_ms = now_ms
        self._issued_ms = 0
        self._used_ms = [0] * _REMEMBERED_TICKETS


class Wifi:
    """Joins the network that the settings name, stays on it, and answers sealed requests."""

    def __init__(self) -> None:
        with open(protocol.WIFI_FILE) as file:
            settings = json.load(file)
        if settings["version"] != protocol.WIFI_VERSION:
            raise ValueError("Wi-Fi settings of another version")
        self._credentials = settings["network"], settings["password"]
        self._seal = seal.Seal(unhexlify(settings["key"]))
        network.hostname(settings["name"])
        network.country(settings["country"])
        self._radio = radio = network.WLAN(network.STA_IF)
        radio.active(True)
        radio.config(pm=radio.PM_NONE)  # asleep, it would take 100 ms and more to answer
        if not radio.isconnected():  # it stays joined through a soft reset
            self._join()
        self._joined_ms = self._checked_ms = self._served_ms = utime.ticks_ms()
        self._pause_ms = 0
        self._tickets = Tickets(self._served_ms)  # an ESP32's randomness needs its radio on
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.setblocking(False)
        self._socket.bind(socket.getaddrinfo(*ADDRESS)[0][-1])
        self._readable: Any = select.poll()
        self._readable.register(self._socket, select.POLLIN)

    def close(self) -> None:
        self._socket.close()

    def poll(self, app: "App", now_ms: int) -> None:
        """Answer at most one datagram. In motion, the network gets at most a fifth of the time."""
        if app.is_busy() and elapsed_ms(now_ms, self._served_ms) < self._pause_ms:
            return
        began_ms = utime.ticks_ms()
        try:
            if elapsed_ms(now_ms, self._checked_ms) >= _RADIO_CHECK_MS:
                self._checked_ms = now_ms
                self._tickets.age(now_ms)
                self._stay_joined(app, now_ms)
            for _ in self._readable.ipoll(0):
                self._answer(app, now_ms)
        except Exception:
            pass  # a drawing never depends on the network, and the host asks again
        self._served_ms = now_ms
        spent_ms = elapsed_ms(utime.ticks_ms(), began_ms) if app.is_busy() else 0
        self._pause_ms = max(_LEAST_PAUSE_MS, (1 + _PAUSE_FACTOR) * spent_ms)

    def report(self) -> "dict[str, object]":
        radio = self._radio
        if radio.isconnected():
            return {"state": "joined", "address": radio.ifconfig()[0], "dbm": radio.status("rssi")}
        states = {
            network.STAT_WRONG_PASSWORD: "wrong-password",
            network.STAT_NO_AP_FOUND: "no-network",
        }
        return {"state": states.get(radio.status(), "joining")}

    def _answer(self, app: "App", now_ms: int) -> None:
        """A forged datagram gets no reply. One without a good ticket gets only a new ticket."""
        datagram, sender = self._socket.recvfrom(seal.MOST_BYTES + 1)
        app.link.count_garbage(_GARBAGE_BYTES + 2 * len(datagram))
        app.link.yield_to_output()
        if not (opened := self._seal.open(seal.REQUEST, datagram)):
            return
        nonce, ticket, body = opened
        reply = ""
        if body and self._tickets.redeem(ticket, now_ms):
            request, _, data = body.partition(b":")
            reply = app.link.answer(request, bytearray(data))
        ticket = self._tickets.issue(utime.ticks_ms())
        datagram = self._seal.close(seal.REPLY, nonce, ticket, reply.encode())
        app.link.yield_to_output()
        self._socket.sendto(datagram, sender)

    def _stay_joined(self, app: "App", now_ms: int) -> None:
        """Joining stalls the processor for a moment, which only a drawing's long queue hides.

        An ESP32, which has none, keeps trying by itself meanwhile.
        """
        if self._radio.isconnected():
            self._joined_ms = now_ms
        elif elapsed_ms(now_ms, self._joined_ms) >= _JOIN_PATIENCE_MS:
            is_queued = app.plotter and app.plotter.drive.rides_flash_writes
            if not app.is_busy() or (is_queued and app.state == protocol.DRAWING):
                self._joined_ms = now_ms
                self._join()

    def _join(self) -> None:
        try:
            self._radio.disconnect()  # an ESP32 refuses to connect while it is trying to
            self._radio.connect(*self._credentials)
        except OSError:
            pass  # it is tried again
