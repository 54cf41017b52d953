"""Reads requests from the serial line, and passes over everything else."""

from dtnd_firmware import protocol
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dtnd_firmware.ports import Board

_LINE_BYTES = const(64)
_BYTES_A_POLL = const(128)  # so that a flood cannot starve the step queue
_QUIET_MS = const(250)
_CTRL_C = const(3)


class Link:
    """Ctrl-C counts at the start of a line or after a silence, which is how people and mpremote
    send it. In the middle of line noise it does not."""

    def __init__(
        self,
        board: "Board",
        obey: "Callable[[str, list[int]], str]",
        status: "Callable[[], tuple[object, ...]]",
    ) -> None:
        self._board = board
        self._obey = obey
        self._status = status
        self._line = bytearray(_LINE_BYTES)
        self._length = 0
        self._heard_ms = 0
        self._last_request = b""
        self._last_result = protocol.OK
        self.between_bytes: Callable[[], None] = lambda: None
        self.interrupted = False  # from then on, the input belongs to the REPL

    def poll(self, now_ms: int) -> None:
        """Read what has come, and answer at most one request."""
        for _ in range(_BYTES_A_POLL):
            byte = -1 if self.interrupted else self._board.read_byte()
            if byte < 0:
                return
            after_silence = elapsed_ms(now_ms, self._heard_ms) >= _QUIET_MS
            self._heard_ms = now_ms
            if byte == _CTRL_C and (self._length == 0 or after_silence):
                self.interrupted = True
            elif byte == 0x0D or byte == 0x0A:
                length, self._length = self._length, 0
                if 0 < length < _LINE_BYTES and self._line[0] == 0x23 and self._answer(length):
                    return
            elif byte == 0x23:  # a request can follow noise directly
                self._line[0], self._length = byte, 1
            elif self._length < _LINE_BYTES:
                self._line[self._length] = byte
                self._length += 1
            self.between_bytes()

    def _answer(self, length: int) -> bool:
        request = bytes(self._line[:length])
        try:
            words = request.decode().split()
            if words[0] != protocol.REQUEST:
                return False
            sequence, command = int(words[1]), words[2]
        except (ValueError, IndexError):
            return False
        self.between_bytes()
        # The host repeats a request that a flash write kept waiting.
        result = self._last_result if request == self._last_request else ""
        if not result:
            try:
                numbers = [int(word) for word in words[3:]]
            except ValueError:
                command, numbers = "", []
            result = self._obey(command, numbers)
            if command != protocol.STATUS:
                self._last_request, self._last_result = request, result
        self.between_bytes()
        fields = (protocol.REPLY, protocol.VERSION, sequence, result) + self._status()
        self.between_bytes()
        line = ("%s " * len(fields) % fields)[:-1]
        self.between_bytes()
        self._board.write_line(line)
        return True
