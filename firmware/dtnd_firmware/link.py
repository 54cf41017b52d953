"""Answers requests, and picks them out of the serial line's other traffic."""

import json

from dtnd_firmware import protocol
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.transfer import Transfer
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dtnd_firmware.app import App
    from dtnd_firmware.ports import Board, Output
    from dtnd_firmware.wifi import Wifi

_LINE_BYTES = const(96)
_BYTES_A_POLL = const(128)  # so that a flood cannot starve the step queue
_QUIET_MS = const(250)
_HOSTS = const(8)
_SEQUENCES_A_HOST = const(1000)  # each host counts up from a random number, which tells them apart
_STATUS_GARBAGE_BYTES = const(700)
_COMMAND_GARBAGE_BYTES = const(700)  # on top of that
_CTRL_C = const(3)
_HASH = const(0x23)
_COLON = const(0x3A)
_REQUEST = protocol.REQUEST.encode()
_HEAD = "%s %d %%d %%s" % (protocol.REPLY, protocol.VERSION)
_STATUS = _HEAD + " %s %s" + " %d" * (len(protocol.REPLY_FIELDS) - 5)


class Link:
    """`answer` serves any transport, and `poll` is the serial line's.

    Ctrl-C counts at the start of a line or after a silence, which is how people and mpremote send
    it. In the middle of line noise it does not.
    """

    def __init__(self, board: "Board", app: "App") -> None:
        self._board = board
        self._app = app
        self._line = bytearray(_LINE_BYTES)
        self._length = 0
        self._heard_ms = 0
        self._obeyed: list[tuple[int, bytes, str]] = []  # each host's last request, and its result
        self._transfer = Transfer(board, app)
        self.output: Output | None = None  # gets its turn between the parts of a request
        self.wifi: Wifi | None = None
        self.interrupted = False  # from then on, the input belongs to the REPL

    def poll(self, now_ms: int) -> None:
        """Read what has come, and answer at most one request on each transport."""
        if self.wifi:
            self.wifi.poll(self._app, now_ms)
        self._transfer.give_up_if_silent()
        byte = -1 if self.interrupted else self._board.read_byte()
        if byte >= 0:
            if byte == _CTRL_C and elapsed_ms(now_ms, self._heard_ms) >= _QUIET_MS:
                self._length = 0
            self._heard_ms = now_ms
            self._read_line(byte)

    def _read_line(self, byte: int) -> None:
        """From this byte on. It is apart from `poll`, to keep that one's frame off the heap."""
        board, line, length = self._board, self._line, self._length
        output = self.output if self._app.is_busy() else None
        spare = _BYTES_A_POLL
        while byte >= 0:
            if byte == _CTRL_C and not length:
                self.interrupted = True
                self._transfer.close()
                break
            if byte == 0x0D or byte == 0x0A or byte == _COLON:
                if self._answer_line(length, byte == _COLON):
                    return
                length = self._length
            elif byte == _HASH:  # a request can follow noise directly
                line[0], length = byte, 1
            elif length < _LINE_BYTES:
                line[length] = byte
                length += 1
            if output:
                output.poll()
            spare -= 1
            byte = board.read_byte() if spare else -1
        self._length = length

    def answer(self, request: bytes, data: "bytearray | None" = None) -> str:
        """The reply to a request, or "" if it is none. The data after its colon is used up."""
        # Numbers are never made text: MicroPython seeks each new string among all its names.
        words = request.split()
        try:
            if words[0] != _REQUEST:
                return ""
            sequence, command = int(words[1]), words[2].decode()
        except (ValueError, IndexError):
            return ""
        self.count_garbage(_STATUS_GARBAGE_BYTES)
        self.yield_to_output()
        fields: tuple[object, ...] = ()
        if command == protocol.STATUS and len(words) == 3:
            result = protocol.OK
        elif not (result := self._earlier_result(request)):  # if its reply was lost or is late
            self.count_garbage(_COMMAND_GARBAGE_BYTES)
            result, fields = self._obey(command, words[3:], data)
            if not fields:
                self._remember(sequence // _SEQUENCES_A_HOST, request, result)
            self.yield_to_output()
        layout = _HEAD + " %s" * len(fields) if fields else _STATUS
        fields = fields or self._app.status()
        self.yield_to_output()
        return layout % ((sequence, result) + fields)

    def _remember(self, host: int, request: bytes, result: str) -> None:
        others = [each for each in self._obeyed[1 - _HOSTS :] if each[0] != host]
        self._obeyed = others + [(host, request, result)]

    def _earlier_result(self, request: bytes) -> str:
        for _, earlier, result in self._obeyed:
            if earlier == request:
                return result
        return ""

    def _answer_line(self, length: int, has_data: bool) -> bool:
        self._length = _LINE_BYTES if has_data else 0
        if not (0 < length < _LINE_BYTES and self._line[0] == _HASH):
            return False
        request, data = bytes(memoryview(self._line)[:length]), None
        # In motion there is no time for the data, which then passes as noise.
        if has_data and not self._app.is_busy():
            try:
                data = bytearray(min(int(request.rsplit(b" ", 1)[-1]), protocol.MOST_DATA_BYTES))
                self._board.read_block(data)
            except (ValueError, OverflowError, MemoryError):
                pass  # the checksum fails, and the host sends less
        reply = self.answer(request, data)
        if reply:
            self.yield_to_output()
            self._board.write_line(reply)
        return bool(reply)

    def _obey(
        self, command: str, words: "list[bytes]", data: "bytearray | None"
    ) -> "tuple[str, tuple[object, ...]]":
        """The result, and any fields to answer with in place of the status."""
        if command == protocol.FILE:
            is_buffered = bool(self.output and self.output.rides_flash_writes)
            return self._transfer.obey(words, data, is_buffered)
        try:
            if command == protocol.REPORT and len(words) == 1:
                return self._report(words[0].decode())
            numbers = [int(word) for word in words]
        except ValueError:
            return protocol.BAD_REQUEST, ()
        self._transfer.close()  # that writes to the flash, so not once something moves
        return self._app.obey(command, numbers), ()

    def _report(self, topic: str) -> "tuple[str, tuple[str, ...]]":
        if topic != protocol.RADIO and self._app.is_busy():
            return protocol.BUSY, ()
        try:
            if topic == protocol.RADIO:
                facts = self.wifi.report() if self.wifi else {"state": "off"}
            else:
                facts = self._board.examine(topic, self._app.plotter)
        except Exception as error:
            facts = {"error": repr(error)}
        return protocol.OK, (json.dumps(facts),)

    def count_garbage(self, size_bytes: int) -> None:
        """By estimate: asking the heap would take as long as a step."""
        if self.output:
            self.output.spare_bytes -= size_bytes

    def yield_to_output(self) -> None:
        if self.output:
            self.output.poll()
