"""The board's files, over any transport. An upload is staged, checked, and only then put in place.

A request is `#dtnd SEQUENCE file VERB ...`. One that reads answers with the fields below in place
of the status. Data is base64, so that a request stays a comment if it meets the REPL.
"""

from binascii import a2b_base64, b2a_base64, crc32

from dtnd_firmware import protocol
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from dtnd_firmware.app import App
    from dtnd_firmware.ports import Board

LIST = "list"  # -> free bytes, the size of each of FILES or -1, and the board's own name
SUM = "sum"  # NAME -> its size and CRC-32
GET = "get"  # NAME OFFSET COUNT -> its size, and the CRC-32 and data of at most so many bytes
PUT = "put"  # NAME OFFSET CRC LENGTH:DATA adds to the staged copy; offset 0 starts it again
REMOVE = "remove"  # NAME
COMMIT = "commit"  # FORCE NAME CRC [NAME CRC]: the staged copies replace these files

# Results, besides the protocol's.
DAMAGED = "damaged"  # a checksum failed
GAP = "gap"  # the staged copy does not end at that offset
NO_FILE = "no-file"
FULL = "full"

WRITABLE = (protocol.PATH_FILE, protocol.CONFIG_FILE)
FILES = WRITABLE + (protocol.LOG_FILE,) + tuple(name + protocol.STAGED_SUFFIX for name in WRITABLE)
CHUNK_BYTES = protocol.MOST_DATA_BYTES // 4 * 3
_CHUNK_IN_MOTION_BYTES = const(144)  # the reply then fits USB's buffer, and cannot block
SILENCE_S = const(3)
_ENOSPC = const(28)


class Transfer:
    """A staged copy outlives a silent host, so that the next can go on from its end."""

    def __init__(self, board: "Board", app: "App") -> None:
        self._board = board
        self._app = app
        self._file: BinaryIO | None = None  # kept open, as each close costs an erase
        self._name = ""
        self._size = self._heard_ms = 0

    def obey(
        self, words: "list[str]", data: "bytes | bytearray", can_read_in_motion: bool
    ) -> "tuple[str, tuple[object, ...]]":
        """The result, and any fields to answer with."""
        try:
            verb = words[0]
            if self._app.is_busy() and not (verb == GET and can_read_in_motion):
                return protocol.BUSY, ()
            if verb == PUT and words[1] in WRITABLE:
                return self._put(words[1], int(words[2]), int(words[3]), data), ()
            self.close()
            if verb == COMMIT:
                return self._commit(words[2::2], [int(crc) for crc in words[3::2]], words[1]), ()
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

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            self._app.obey(protocol.LISTEN, [0])
            try:
                file.close()
            except OSError:
                pass  # the copy is then shorter, which its checksum shows

    def _put(self, name: str, offset: int, crc: int, text: "bytes | bytearray") -> str:
        try:
            data = a2b_base64(text)
        except ValueError:
            return DAMAGED
        if crc32(data) != crc:
            return DAMAGED
        if not (self._file and offset and name == self._name):
            self.close()
            self._name, staged = name, name + protocol.STAGED_SUFFIX
            self._size = max(self._size_of(staged), 0) if offset else 0
            self._file = self._board.open(staged, "ab" if offset else "wb")
        result = protocol.OK if offset == self._size else GAP
        if offset == self._size:
            self._size += self._file.write(data)
        # A press must not start the old drawing while the new one arrives.
        self._app.obey(protocol.LISTEN, [SILENCE_S + 1])
        self._heard_ms = self._board.now_ms()
        return result

    def _commit(self, names: "list[str]", crcs: "list[int]", force: str) -> str:
        if not names or len(set(names)) != len(crcs) or not all(n in WRITABLE for n in names):
            return protocol.BAD_REQUEST
        for name, crc in zip(names, crcs):
            if self._sum(name + protocol.STAGED_SUFFIX)[1] != crc:
                self._board.remove(name + protocol.STAGED_SUFFIX)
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
        most = _CHUNK_IN_MOTION_BYTES if self._app.is_busy() else CHUNK_BYTES
        with self._board.open(name, "rb") as file:
            size = file.seek(0, 2)
            file.seek(max(0, min(offset, size)))
            data = file.read(max(0, min(count, most)))
        return size, crc32(data), b2a_base64(data, newline=False).decode()
