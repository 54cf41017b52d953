"""The board's files, over any transport. An upload is staged, checked, and only then put in place.

A request is `#dtnd SEQUENCE file VERB ...`. One that succeeds answers with the fields below in
place of the status. Data comes back in base64. It goes out escaped, which is a quarter shorter: the
host adds a SHIFT to each byte, and sends any that is then RESERVED as ESCAPE and that byte XOR 64.
So data holds no request, no Ctrl-C and no key that the REPL acts on, should it be read as such.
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

LIST = "list"  # -> free bytes, the size of each of FILES or -1, and the board's own name
SUM = "sum"  # NAME -> its size and CRC-32
GET = "get"  # NAME OFFSET COUNT -> its size, a CRC-32 that starts from that size, and the data
# The CRC-32 is of the staged copy up to the end of this data. Offset 0 starts a new copy.
PUT = "put"  # NAME OFFSET CRC SHIFT LENGTH:DATA -> the size of the staged copy
REMOVE = "remove"  # NAME
COMMIT = "commit"  # FORCE NAME CRC [NAME CRC]: the staged copies replace these files

# Results, besides the protocol's.
DAMAGED = "damaged"  # a checksum failed
GAP = "gap"  # the staged copy does not end at that offset
NO_FILE = "no-file"
FULL = "full"

WRITABLE = (protocol.PATH_FILE, protocol.CONFIG_FILE)
FILES = WRITABLE + (protocol.LOG_FILE,) + tuple(name + protocol.STAGED_SUFFIX for name in WRITABLE)
ESCAPE = const(0x3D)
RESERVED = b"\1\2\3\4\5\6\b\t\n\v\r\x0e\x10\x15\x17\x1b\x7f#="
PUT_BYTES = protocol.MOST_DATA_BYTES * 256 // (256 + len(RESERVED))  # with the best shift
GET_BYTES = const(3072)
_GET_IN_MOTION_BYTES = const(144)  # the reply then fits USB's buffer, and cannot block
SILENCE_S = const(3)
_ENOSPC = const(28)


@micropython.viper
def unescape(data: ptr8, index: int, count: int, length: int, shift: int) -> int:
    """In place, returning the length. Give 0 for the counters: arguments get the registers."""
    while index < length:
        if data[index] == ESCAPE:
            index += 1
            if index == length:
                break
            data[index] ^= 64
        data[count] = (data[index] - shift) & 0xFF
        index += 1
        count += 1
    return count


class Transfer:
    """A staged copy outlives a silent host, so that the next can go on from its end."""

    def __init__(self, board: "Board", app: "App") -> None:
        self._board = board
        self._app = app
        self._file: BinaryIO | None = None  # kept open, as each close costs an erase
        self._name = ""
        self._size = self._crc = self._heard_ms = 0

    def obey(
        self, words: "list[str]", data: bytearray, can_read_in_motion: bool
    ) -> "tuple[str, tuple[object, ...]]":
        """The result, and any fields to answer with."""
        try:
            verb = words[0]
            if self._app.is_busy() and not (verb == GET and can_read_in_motion):
                return protocol.BUSY, ()
            if verb == PUT and words[1] in WRITABLE:
                offset, crc, shift = int(words[2]), int(words[3]), int(words[4]) & 0xFF
                chunk = memoryview(data)[: unescape(data, 0, 0, len(data), shift)]
                return self._put(words[1], offset, crc, chunk)
            if verb == COMMIT:
                return self._commit(words[2::2], [int(crc) for crc in words[3::2]], words[1]), ()
            self.close()
            if verb == LIST:
                sizes = tuple(self._size_of(name) for name in FILES)
                return protocol.OK, (self._board.free_bytes(),) + sizes + (self._board.identity,)
            if words[1] in FILES:
                if verb == SUM:
                    return protocol.OK, self._sum(words[1])
                if verb == GET:
                    return protocol.OK, self._get(words[1], int(words[2]), int(words[3]))
                if verb == REMOVE:
                    self._board.remove(words[1])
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

    def _commit(self, names: "list[str]", crcs: "list[int]", force: str) -> str:
        # littlefs reads back all that it writes, so the copy just made needs no second reading.
        just_written = self._name if self.close() else ""
        if not names or len(set(names)) != len(crcs) or not all(n in WRITABLE for n in names):
            return protocol.BAD_REQUEST
        for name, crc in zip(names, crcs):
            staged = name + protocol.STAGED_SUFFIX
            if crc != (self._crc if name == just_written else self._sum(staged)[1]):
                self._board.remove(staged)
                return DAMAGED
        return self._app.replace(names, force == "1")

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
