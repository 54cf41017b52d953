"""The datagrams that carry the protocol over Wi-Fi, for both ends. See docs/wifi.md.

Each is a kind, the host's nonce, the board's ticket, a body, and a tag that seals them all.
"""

from hashlib import sha256

UDP_PORT = 38463

REQUEST = b"DTQ1"
REPLY = b"DTR1"
KEY_BYTES = 32
NONCE_BYTES = 8
EPOCH_BYTES = 12
TICKET_BYTES = EPOCH_BYTES + 4
TAG_BYTES = 16
MOST_BYTES = 1400  # one frame: an ESP32 does not put fragments together
_TICKET_AT = len(REQUEST) + NONCE_BYTES
_BODY_AT = _TICKET_AT + TICKET_BYTES


class Seal:
    """The tag is the first half of an HMAC-SHA-256, which MicroPython does not have built in."""

    def __init__(self, key: bytes) -> None:
        if len(key) != KEY_BYTES:
            raise ValueError("a key of another length")
        block = key + bytes(64 - KEY_BYTES)
        self._inner = bytes(byte ^ 0x36 for byte in block)
        self._outer = bytes(byte ^ 0x5C for byte in block)

    def close(self, kind: bytes, nonce: bytes, ticket: bytes, body: bytes) -> bytes:
        message = b"".join((kind, nonce, ticket, body))
        return message + self._tag(message)

    def open(self, kind: bytes, datagram: bytes) -> "tuple[bytes, bytes, bytes] | None":
        """The nonce, the ticket and the body, if this key sealed them."""
        end = len(datagram) - TAG_BYTES
        if not (end >= _BODY_AT and len(datagram) <= MOST_BYTES and datagram.startswith(kind)):
            return None
        # Comparing hashes, since the time taken to compare tags would tell how much was right.
        if (
            sha256(self._tag(memoryview(datagram)[:end])).digest()
            != sha256(datagram[end:]).digest()
        ):
            return None
        return (
            datagram[len(kind) : _TICKET_AT],
            datagram[_TICKET_AT:_BODY_AT],
            datagram[_BODY_AT:end],
        )

    def _tag(self, message: "bytes | memoryview") -> bytes:
        inner = sha256(self._inner)
        inner.update(message)
        return sha256(self._outer + inner.digest()).digest()[:TAG_BYTES]
