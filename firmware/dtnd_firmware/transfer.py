"""The board's files, over any transport. An upload is staged, checked, and only then put in place.

A request is `#dtnd SEQUENCE file VERB ...`. One that succeeds answers with the fields below in
place of the status. Data comes back in base64. It goes out escaped, which is a quarter shorter, so
that it holds no request, no Ctrl-C and no key that the REPL acts on, should it be read as such.
"""

from binascii import b2a_base64, crc32

from dtnd_firmware import protocol
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const, micropython, ptr8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from dtnd_firmware.app import App
    from dtnd_firmware.ports import Board

# -> free bytes, the size of each of LISTED or -1, the settings' SUM, and the board's own name
LIST = "list"
SUM = "sum"  # NAME -> its size and CRC-32
GET = "get"  # NAME OFFSET COUNT -> its size, a CRC-32 that starts from that size, and the data
# The CRC-32 is of the staged copy up to the end of this data. Offset 0 starts a new copy.
PUT = "put"  # NAME OFFSET CRC KEY LENGTH:DATA -> the size of the staged copy
REMOVE = "remove"  # NAME
COMMIT = "commit"  # FORCE NAME CRC [NAME CRC]: the staged copies replace these files

# Results, besides the protocol's.
DAMAGED = "damaged"  # a checksum failed
GAP = "gap"  # the staged copy does not end at that offset
NO_FILE = "no-file"
FULL = "full"

WRITABLE = (protocol.PATH_FILE, protocol.CONFIG_FILE)
LISTED = (protocol.PATH_FILE, protocol.LOG_FILE, protocol.PATH_FILE + protocol.STAGED_SUFFIX)
FILES = LISTED + (protocol.CONFIG_FILE, protocol.CONFIG_FILE + protocol.STAGED_SUFFIX)
RESERVED = b"\1\2\3\4\5\6\b\t\n\v\r\x0e\x10\x15\x17\x1b\x7f#"
FLIP = const(64)  # the bit that makes a reserved byte harmless
LONGEST_HOP = const(127)
# Of 256 bytes, the best key leaves at most as many to flip as are reserved. Long hops add under 3.
PUT_BYTES = protocol.MOST_DATA_BYTES * 256 // (256 + len(RESERVED) + 3)
GET_BYTES = const(3072)
_GET_IN_MOTION_BYTES = const(144)  # the reply then fits USB's buffer, and cannot block
SILENCE_S = const(3)
_ENOSPC = const(28)


@micropython.viper
def unescape(data: ptr8, index: int, end: int, key: int) -> int:
    """In place, returning the length. Give 0 for the index: arguments get the registers.

    The host XORs the data with the key's two bytes in turn, and flips any byte that is then
    RESERVED. It adds the hops from each of those to the next and on to the end, last first, so
    that no byte here needs testing or moving. The longest hop flips nothing.
    """
    while index < end:
        end -= 1
        hop = data[end] & LONGEST_HOP
        index += hop
        if hop < LONGEST_HOP and index < end:
            data[index] ^= FLIP
    even = key & 0xFF
    odd = key >> 8 & 0xFF
    index = end + 1 >> 1 << 1  # there is always a hop to spare after an odd length
    while index:
        index -= 1
        data[index] = data[index] ^ odd  # in viper, twice as fast as ^=
        index -= 1
        data[index] = data[index] ^ even
    return end


class Transfer:
    """A staged copy outlives a silent host, so that the next can go on from its end."""

    def __init__(self, board: "Board", app: "App") -> None:
        self._board = board
        self._app = app
        self._file: BinaryIO | None = None  # kept open, as each close costs an erase
        self._name = ""
        self._size = self._crc = self._heard_ms = 0

    def obey(
        self, words: "list[bytes]", data: "bytearray | None", can_read_in_motion: bool
    ) -> "tuple[str, tuple[object, ...]]":
        """The result, and any fields to answer with."""
        try:
            verb = words[0].decode()
            if self._app.is_busy() and not (verb == GET and can_read_in_motion):
                return protocol.BUSY, ()
            if verb == COMMIT:
                names = [name.decode() for name in words[2::2]]
                return self._commit(names, [int(crc) for crc in words[3::2]], words[1] == b"1"), ()
            name = "" if verb == LIST else words[1].decode()
            if verb == PUT and name in WRITABLE:
                if data is None:
                    return DAMAGED, ()
                length = unescape(data, 0, len(data), int(words[4]) & 0xFFFF)
                return self._put(name, int(words[2]), int(words[3]), memoryview(data)[:length])
            self.close()
            if verb == LIST:
                return protocol.OK, self._list()
            if name in FILES:
                if verb == SUM:
                    return protocol.OK, self._sum(name)
                if verb == GET:
                    return protocol.OK, self._get(name, int(words[2]), int(words[3]))
                if verb == REMOVE:
                    self._board.remove(name)
                    return protocol.OK, ()
        except (ValueError, IndexError, OverflowError):
            pass
        except MemoryError:
            return DAMAGED, ()  # the host then tries a smaller chunk
        except OSError as error:
            self.close()
            return FULL if error.args[:1] == (_ENOSPC,) else NO_FILE, ()
        return protocol.BAD_REQUEST, ()

    def give_up_if_silent(self) -> None:
        if self._file and elapsed_ms(self._board.now_ms(), self._heard_ms) >= 1000 * SILENCE_S:
            self.close()

    def close(self) -> bool:
        """True if a staged copy was open, and is now safely in the flash."""
        # A press that began before the upload may have started a drawing, which no write may stall.
        if not self._file or self._app.is_busy():
            return False
        file, self._file = self._file, None
        self._app.gestures.mute(0)
        try:
            file.close()
        except OSError:
            return False  # the copy is then shorter, which its checksum shows
        return True

    def _put(
        self, name: str, offset: int, crc: int, chunk: memoryview
    ) -> "tuple[str, tuple[int, ...]]":
        if not (self._file and offset and name == self._name):
            self.close()
            self._name, staged = name, name + protocol.STAGED_SUFFIX
            is_continued = offset and self._size_of(staged) > 0
            self._size, self._crc = self._sum(staged) if is_continued else (0, 0)
            self._file = self._board.open(staged, "ab" if is_continued else "wb")
        # A press must not start the old drawing while the new one arrives.
        self._app.gestures.mute(1000 * (SILENCE_S + 1))
        self._heard_ms = self._board.now_ms()
        if offset == self._size:
            if crc32(chunk, self._crc) != crc:
                return DAMAGED, ()
            self._size, self._crc = offset + self._file.write(chunk), crc
        is_there = self._size == offset + len(chunk) and self._crc == crc
        return (protocol.OK, (self._size,)) if is_there else (GAP, ())

    def _commit(self, names: "list[str]", crcs: "list[int]", force: bool) -> str:
        # littlefs reads back all that it writes, so the copy just made needs no second reading.
        just_written = self._name if self.close() else ""
        if not names or len(set(names)) != len(crcs) or not all(n in WRITABLE for n in names):
            return protocol.BAD_REQUEST
        for name, crc in zip(names, crcs):
            staged = name + protocol.STAGED_SUFFIX
            if crc != (self._crc if name == just_written else self._sum(staged)[1]):
                self._board.remove(staged)
                return DAMAGED
        return self._app.replace(names, force)

    def _list(self) -> "tuple[object, ...]":
        """All that an upload needs to know first, as each request costs milliseconds."""
        try:
            settings = self._sum(protocol.CONFIG_FILE)
        except OSError:
            settings = -1, 0
        sizes = tuple(self._size_of(name) for name in LISTED)
        return (self._board.free_bytes(),) + sizes + settings + (self._board.identity,)

    def _size_of(self, name: str) -> int:
        try:
            with self._board.open(name, "rb") as file:
                return file.seek(0, 2)
        except OSError:
            return -1

    def _sum(self, name: str) -> "tuple[int, int]":
        size = crc = 0
        with self._board.open(name, "rb") as file:
            while chunk := file.read(2048):
                size, crc = size + len(chunk), crc32(chunk, crc)
        return size, crc

    def _get(self, name: str, offset: int, count: int) -> "tuple[int, int, str]":
        most = _GET_IN_MOTION_BYTES if self._app.is_busy() else GET_BYTES
        with self._board.open(name, "rb") as file:
            size = file.seek(0, 2)
            file.seek(max(0, min(offset, size)))
            data = file.read(max(0, min(count, most)))
        return size, crc32(data, size), b2a_base64(data, newline=False).decode()
