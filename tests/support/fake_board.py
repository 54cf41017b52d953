"""A stand-in for what the virtual board lacks: a REPL, and a firmware that can be made to lie.

The real MicroPython is in tests/emulator/test_commands.py.
"""

import binascii
import io
import json
import os
import socket
import struct
import threading
from contextlib import suppress
from types import SimpleNamespace

import msgspec
from click.testing import CliRunner

from dtnd.board.config import board_config
from dtnd.cli.main import dtnd
from dtnd.settings import Settings
from dtnd.simulation.virtual_board import VirtualBoard
from dtnd_firmware import path_header, protocol
from dtnd_firmware.transfer import Transfer

RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
PICO = "Raspberry Pi Pico with RP2040"
BUILD = "3.4.0; MicroPython v1.25.0 on 2025-04-15"


def run(*words, answers=None):
    """Run a command in this process. Anything but a plain failure is raised."""
    return CliRunner().invoke(dtnd, list(map(str, words)), answers, catch_exceptions=False)


def settings_of(**tables):
    return msgspec.convert(tables, Settings)


def path_bytes(body=b"body", settings=None, notes=None):
    """A file with a sound header and checksum. Only the board looks at the body."""
    text = json.dumps(notes or {}).encode()
    fields = dict.fromkeys(path_header.FIELDS, 0) | board_config(settings or Settings())
    fields |= {"notes_bytes": len(text), "body_bytes": len(body), "ticks": 1000}
    rest = struct.pack(path_header.LAYOUT, *map(fields.get, path_header.FIELDS)) + text + body
    return struct.pack(path_header.PREFIX, path_header.MAGIC, 1, binascii.crc32(rest)) + rest


class FakeBoard:
    """`mode` is "firmware", "repl", "raw" or "silent"."""

    def __init__(self, files=None, machine=PICO):
        self.files, self.machine, self.build = dict(files or {}), machine, BUILD
        self.status = dict.fromkeys(protocol.REPLY_FIELDS, 0)
        self.status |= {
            "version": protocol.VERSION,
            "result": "ok",
            "state": "ready",
            "outcome": "none",
            "homed": 1,
            "supply": 1,
        }
        self.status["tick_us"] = 1000
        self.requests = []  # every line that the firmware heard, as words
        self.interruptions = 0
        self.flash_bytes = 2_000_000
        self.unique_id = os.urandom(8)
        self.reports = {protocol.RADIO: {"state": "off"}}
        self.on_bootloader = lambda: None
        self.mangle = lambda reply: reply
        self.mode = "firmware" if "main.py" in self.files else "repl"
        self._line = b""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def commands(self):
        """What the firmware was asked to do, without repeats and polls."""
        distinct = dict.fromkeys(map(tuple, self.requests))
        return [" ".join(words[2:]) for words in distinct if words[2] != "status"]

    def _serve(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with client, suppress(ConnectionError):
                    while data := client.recv(65536):
                        for byte in struct.unpack(f"{len(data)}c", data):
                            if answer := getattr(self, f"_hear_{self.mode}")(byte):
                                client.sendall(answer)

    def _hear_silent(self, byte):
        return b""

    def _hear_firmware(self, byte):
        if byte == b"\x03":
            self.interruptions += 1
            self.mode, self._line = "repl", b""
            return b"\r\n>>> "
        if byte != b"\r":
            self._line += byte
            return b""
        line, self._line = self._line.decode("latin-1"), b""
        head, _, data = line.partition(":")
        words = head.split()
        if words[:1] != [protocol.REQUEST]:
            return b""
        self.requests.append(words)
        reply = list({**self.status, "sequence": words[1]}.values())
        if words[2] == protocol.FILE:
            reply[2], fields = self._transfer(head.encode().split()[3:], data)
            reply[3:] = fields or reply[3:]
        if words[2] == protocol.REPORT:
            reply[3:] = [json.dumps(self.reports[words[3]])]
        return self.mangle(" ".join(map(str, [protocol.REPLY, *reply])).encode() + b"\r\n")

    def _transfer(self, words, data):
        def replace(names, force):
            for name in names:
                board.rename(name + protocol.STAGED_SUFFIX, name)
            return protocol.OK

        board = VirtualBoard(self.files)
        board.identity = self.machine
        app = SimpleNamespace(is_busy=bool, gestures=SimpleNamespace(mute=bool), replace=replace)
        transfer = Transfer(board, app)
        answer = transfer.obey(words, bytearray(data, "latin-1"), False)
        transfer.close()
        return answer

    def _hear_repl(self, byte):
        if byte == b"\x01":
            self.mode, self._names = "raw", self._fresh_names()
            return RAW_BANNER
        if byte == b"\x04":
            self.mode = "firmware" if b"dtnd_firmware" in self.files.get("main.py", b"") else "repl"
            return b"\r\nMPY: soft reboot\r\n" + b">>> " * (self.mode == "repl")
        return b"\r\n>>> " if byte in b"\r\x02\x03" else byte

    def _hear_raw(self, byte):
        line, self._line = self._line, b""
        if line == b"\x05A":
            self.mode = "paste"
            return b"R\x01\xff\xff"
        if byte == b"\x01":
            return RAW_BANNER
        if byte == b"\x02":
            self.mode = "repl"
            return b"\r\n>>> "
        if byte == b"\x04":
            self._names = self._fresh_names()
            return b"OK\r\nMPY: soft reboot\r\n" + RAW_BANNER
        self._line = b"" if byte == b"\x03" else line + byte
        return b""

    def _hear_paste(self, byte):
        if byte not in b"\x03\x04":
            self._line += byte
            return b""
        code, self._line, self.mode = self._line, b"", "raw"
        self._printed, traceback = bytearray(), ""
        try:
            exec(code if byte == b"\x04" else "", self._names)
        except (OSError, SyntaxError) as error:
            traceback = f"Traceback (most recent call last):\r\n{error!r}\r\n"
        return b"\x04" + self._printed + b"\x04" + traceback.encode() + b"\x04>"

    def _fresh_names(self):
        files = self.files

        def existing(name):
            if name not in files:
                raise OSError("[Errno 2] ENOENT")
            return files[name]

        def free_bytes():
            return self.flash_bytes - sum(map(len, files.values()))

        def append(name, data):
            if len(data) > free_bytes():
                raise OSError("[Errno 28] ENOSPC")
            files[name] += data

        def open_file(name, mode):
            if mode == "rb":
                return io.BytesIO(existing(name))
            files[name] = b""
            return SimpleNamespace(write=lambda data: append(name, data), close=lambda: None)

        def listdir(folder):
            prefix = "" if folder == "." else folder + "/"
            return [name.removeprefix(prefix) for name in files if name.startswith(prefix)]

        def ilistdir(folder):
            names = listdir(folder.strip("/") or ".")
            return {(name.split("/")[0], 0x4000 if "/" in name else 0x8000) for name in names}

        def show(data):
            self._printed += data

        modules = {
            "binascii": binascii,
            "time": SimpleNamespace(sleep=lambda seconds: None),
            "machine": SimpleNamespace(
                bootloader=lambda: self.on_bootloader(), unique_id=lambda: self.unique_id
            ),
            "network": SimpleNamespace(STA_IF=0, WLAN=lambda _: SimpleNamespace(active=bool)),
            "os": SimpleNamespace(
                stat=lambda name: [len(existing(name))] * 7,
                uname=lambda: [self.machine] * 5,
                statvfs=lambda folder: [1, 1, 0, free_bytes()],
                listdir=listdir,
                ilistdir=ilistdir,
                mkdir=lambda name: None,
                remove=files.pop,
                rename=lambda old, new: files.update({new: files.pop(old)}),
            ),
            "sys": SimpleNamespace(
                modules={},
                version=self.build,
                implementation=SimpleNamespace(_mpy=0x1306),
                stdout=SimpleNamespace(write=show),
            ),
        }
        builtins = {
            **__builtins__,
            "__import__": lambda name, *_: modules[name],
            "open": open_file,
            "print": lambda text: show(text.encode() + b"\r\n"),
        }
        return {"__builtins__": builtins}
