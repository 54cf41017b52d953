"""A Wi-Fi plotter on real MicroPython, and the air between it and the host. All on loopback."""

import json
import select
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import dtnd_firmware
from dtnd.board.stored_settings import config_bytes
from dtnd_firmware import protocol, seal
from support.fake_board import settings_of

GUEST = Path(__file__).with_name("micropython")
KEY = bytes(range(32))
MOST_BODY_BYTES = seal.MOST_BYTES - len(
    seal.Seal(KEY).close(seal.REQUEST, bytes(8), bytes(16), b"")
)
PASSWORD = "correct horse \u00e9\U0001f40e"
SETTINGS = settings_of(board={"name": "pico-w"})
WIFI = {"version": 1, "network": "attic", "password": PASSWORD, "name": "wall", "country": "XX"}
WIFI_FILE = json.dumps(WIFI | {"key": KEY.hex()}, ensure_ascii=False).encode()


def loopback(address="127.0.0.1", port=0):
    channel = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    channel.bind((address, port))
    return channel


class UnixBoard:
    def __init__(self, program, folder):
        self._program, self.folder = program, folder
        package = folder / dtnd_firmware.__name__
        package.mkdir(parents=True)
        # Viper's integers have 64 bits here, so the kernels run as bytecode.
        for source in Path(dtnd_firmware.__file__).parent.glob("*.py"):
            code = source.read_bytes().replace(b"@micropython.viper", b"")
            (package / source.name).write_bytes(code)
        for name in ("network.py", "unix_main.py"):
            shutil.copy(GUEST / name, folder)
        (folder / protocol.CONFIG_FILE).write_bytes(config_bytes(SETTINGS))
        (folder / protocol.WIFI_FILE).write_bytes(WIFI_FILE)
        with loopback() as free:
            self.address = free.getsockname()
        self._start()

    def _start(self):
        command = [self._program, "unix_main.py", str(self.address[1])]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self._child = subprocess.Popen(command, cwd=self.folder, text=True, **pipes)
        assert self.eval("app.plotter is not None")

    def eval(self, code):
        print(code, file=self._child.stdin, flush=True)
        return json.loads(self._child.stdout.readline())

    def skip_ms(self, duration_ms):
        self.eval(f"setattr(board, 'skipped_ms', board.skipped_ms + {duration_ms})")
        self.eval("0")  # by now it has been round its loop

    def motion(self):
        """Each motor's count, and a checksum of every step that it has taken."""
        return self.eval("motors.steps + motors.crcs")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def power_cycle(self):
        self.close()
        self._start()

    def close(self):
        with self._child:
            self._child.kill()


class Air:
    """Passes datagrams both ways. `fate` gives what becomes of each: a list of those delivered."""

    def __init__(self, board):
        self._board = board
        self.fate = lambda datagram: [datagram]
        self.heard = []
        self.hosts = {}
        self._near, self._far = loopback(), loopback()
        self.port = self._near.getsockname()[1]
        self._is_open = True
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def _relay(self):
        while self._is_open:
            for channel in select.select([self._near, self._far], [], [], 0.02)[0]:
                datagram, sender = channel.recvfrom(65536)
                self.heard.append(datagram)
                if channel is self._near:
                    self.hosts[datagram[4:12]] = sender
                for each in self.fate(datagram):
                    if each.startswith(seal.REQUEST):
                        self._far.sendto(each, self._board.address)
                    elif host := self.hosts.get(each[4:12]):
                        self._near.sendto(each, host)

    def close(self):
        self._is_open = False
        self._thread.join()
        self._near.close()
        self._far.close()
