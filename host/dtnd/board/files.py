"""The board's files, through the firmware's own protocol. The firmware runs on throughout."""

import binascii
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from dtnd.board.errors import BoardError, DamagedError
from dtnd.board.link import Link, Reply
from dtnd.progress import Progress
from dtnd_firmware import protocol, transfer

_LEAST_CHUNK_BYTES = 96  # fits the smallest input buffer, however late the board reads it
_DATAGRAM_CHUNK_BYTES = 960  # with its line, it fits one datagram in base64 or escaped
_SURE_CHUNK_BYTES = 3000  # a longer one that failed may be more than the heap has room for
_ATTEMPTS = 12
_RESERVED = re.compile(b"[" + re.escape(transfer.RESERVED) + b"]")


def escaped(chunk: bytes) -> str:
    """The end of a request to put: `KEY LENGTH:DATA`, with a letter for each byte.

    `transfer.unescape` describes it.
    """
    data, key = bytearray(chunk), 0
    for lane in (0, 1):
        mask = _best_mask(chunk[lane::2])
        data[lane::2] = chunk[lane::2].translate(bytes(byte ^ mask for byte in range(256)))
        key |= mask << 8 * lane
    stops = [found.start() for found in _RESERVED.finditer(data)]
    for stop in stops:
        data[stop] ^= transfer.FLIP
    hops = []
    for start, stop in pairwise([0, *stops, len(data)]):
        idle, last = divmod(stop - start, transfer.LONGEST_HOP)
        hops += [transfer.LONGEST_HOP] * idle + [last]
    data += bytes(0x80 | hop for hop in reversed(hops))  # no byte with this bit is reserved
    return f"{key} {len(data)}:{data.decode('latin-1')}"


def _best_mask(data: bytes) -> int:
    """The byte to XOR with that leaves the fewest reserved."""
    counts = Counter(data)
    return min(range(256), key=lambda mask: sum(counts[key ^ mask] for key in transfer.RESERVED))


class Listing(NamedTuple):
    free_bytes: int
    sizes: dict[str, int]  # of those files that the board has
    machine: str  # as MicroPython names it
    config_sum: tuple[int, int]  # the size and CRC-32 of its settings


class Files:
    """A write that breaks off changes nothing, and the next goes on from where it stopped."""

    def __init__(self, link: Link, progress: Progress | None = None) -> None:
        self._link, self._progress = link, progress or Progress()
        self._listed: Listing | None = None  # it spares further requests

    def listing(self) -> Listing:
        reply = self._ask(transfer.LIST)
        numbers = reply.numbers(len(transfer.LISTED) + 3)
        free, *sizes, config_size, config_crc = numbers
        present = {
            name: size for name, size in zip(transfer.LISTED, sizes, strict=True) if size >= 0
        }
        machine = " ".join(reply.fields[len(numbers) :])
        self._listed = Listing(free, present, machine, (config_size, config_crc))
        return self._listed

    def holds(self, name: str, data: bytes) -> bool:
        return self._checksum(name) == (len(data), binascii.crc32(data))

    def remove(self, name: str) -> None:
        self._ask(transfer.REMOVE, name, allow=(transfer.NO_FILE,))

    def read(self, name: str, most_bytes: int = 1 << 30) -> bytes | None:
        """The file or its start, or None if there is none. A Pico can do this while it draws."""
        data, size, failures = bytearray(), most_bytes, 0
        while len(data) < size:
            count = min(size - len(data), self._most_bytes(transfer.GET_BYTES))
            reply = self._ask(transfer.GET, name, len(data), count, allow=(transfer.NO_FILE,))
            if reply.result == transfer.NO_FILE:
                return None
            failures += 1
            with suppress(ValueError):
                whole, crc, *text = reply.fields
                chunk = binascii.a2b_base64("".join(text))
                if binascii.crc32(chunk, int(whole)) == int(crc):
                    data += chunk
                    size, failures = min(int(whole), most_bytes), 0
            if failures == _ATTEMPTS:
                raise DamagedError(f"{name} was damaged on its way.")
            self._progress.step("Fetching", len(data) / max(size, 1))
        return bytes(data)

    def _staged_bytes(self, name: str, data: bytes) -> int:
        """How much of this data an earlier write left on the board."""
        size, crc = self._checksum(name + protocol.STAGED_SUFFIX) or (0, 0)
        return size if size <= len(data) and binascii.crc32(data[:size]) == crc else 0

    def write(self, files: Mapping[str, bytes], force: bool = False) -> None:
        """Copy each file beside its namesake. The board verifies them, then replaces them all."""
        for name, data in files.items():
            self._stage(name, data)
        if files:
            sums = [f"{name} {binascii.crc32(data)}" for name, data in files.items()]
            self._listed = None
            self._ask(transfer.COMMIT, int(force), *sums)

    def _stage(self, name: str, data: bytes) -> None:
        is_new = self._listed and name + protocol.STAGED_SUFFIX not in self._listed.sizes
        done = 0 if is_new else self._staged_bytes(name, data)
        chunk_bytes = most_bytes = self._most_bytes(transfer.PUT_BYTES)
        failures = 0
        while done < len(data):
            self._progress.step("Uploading", done / len(data))
            chunk = data[done : done + chunk_bytes]
            crc = binascii.crc32(memoryview(data)[: done + len(chunk)])
            reply = self._ask(
                *(transfer.PUT, name, done, crc, escaped(chunk)),
                allow=(transfer.DAMAGED, transfer.GAP, protocol.BAD_REQUEST),
            )
            if reply.result == protocol.OK:
                done += len(chunk)
                chunk_bytes, failures = min(2 * chunk_bytes, most_bytes), 0
                continue
            if (failures := failures + 1) == _ATTEMPTS:
                raise DamagedError(f"{name} was damaged on its way, so nothing was replaced.")
            chunk_bytes = max(chunk_bytes // 2, _LEAST_CHUNK_BYTES)
            most_bytes = min(most_bytes, max(chunk_bytes, _SURE_CHUNK_BYTES))
            if reply.result == transfer.GAP:  # the board restarted, or another host wrote
                done = self._staged_bytes(name, data)

    def _most_bytes(self, over_serial: int) -> int:
        return _DATAGRAM_CHUNK_BYTES if self._link.is_wifi else over_serial

    def _checksum(self, name: str) -> tuple[int, ...] | None:
        if self._listed and name == protocol.CONFIG_FILE:
            return self._listed.config_sum
        reply = self._ask(transfer.SUM, name, allow=(transfer.NO_FILE,))
        return tuple(reply.numbers(2)) if reply.result == protocol.OK else None

    def _ask(self, *words: object, allow: tuple[str, ...] = ()) -> Reply:
        reply = self._link.exchange(protocol.FILE, *words)
        if reply.result == protocol.OK or reply.result in allow:
            return reply
        if reply.result in (transfer.DAMAGED, transfer.NO_FILE):
            raise DamagedError("The copy was damaged on its way, so nothing was replaced.")
        if reply.result == transfer.FULL:
            raise BoardError("The board's flash is full. Remove files with `mpremote rm`.")
        raise reply.refusal()
