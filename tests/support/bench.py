"""The firmware in CPython on a bench: real littlefs, a flash that stalls, and pins to record.

It shows what the firmware's logic does. Only the emulator shows its timing.
"""

import json
from collections import deque

from littlefs import LittleFS, LittleFSError, UserContext

from dtnd.board.config import board_config
from dtnd.emulator.decode import Edge, decode
from dtnd.logfile import parse_log
from dtnd.native.firmware import compile_kernels
from dtnd.settings import Settings
from dtnd.simulation.virtual_board import VirtualBoard, VirtualOutput
from dtnd_firmware import protocol
from dtnd_firmware.app import App

BLOCK_BYTES = 4096
AT_REST = (protocol.READY, protocol.PAUSED, protocol.INTERRUPTED)


class Flash(UserContext):
    """Takes time to write, and tells `on_write` what a power cut half way would leave."""

    def __init__(self, board, image):
        super().__init__(buffer=bytearray(image))
        self.board, self.erases = board, []

    def prog(self, cfg, block, off, data):
        self.board.on_write(self, block * BLOCK_BYTES + off, bytes(data[: len(data) // 2]))
        self.board.pass_us(400)
        return super().prog(cfg, block, off, data)

    def erase(self, cfg, block):
        self.board.on_write(self, block * BLOCK_BYTES, b"\xff" * (BLOCK_BYTES // 2))
        self.erases.append(block)
        self.board.pass_us(1000 * self.board.erase_ms)
        return super().erase(cfg, block)


class Player(VirtualOutput):
    """Turns the rings' words into edges as time passes, as docs/firmware.md describes them."""

    block_us = 128_000
    max_ring_words = 16384

    def __init__(self, board, config):
        super().__init__(board)
        self.pins = [*config["motor_pins"], [config["servo_pin"]]]
        self.pulse_us = config["pulse_us"]
        self.levels = {}
        self.rides_flash_writes = board.rides_flash_writes

    def start(self, channels):
        super().start(channels)
        self.tails, self.ended = [0] * 3, [False] * 3
        self.times_us = [self.board.now_us] * 3

    def play(self):
        for index, channel in enumerate(self.channels):
            while not self.ended[index]:
                word = channel.ring[self.tails[index]]
                due_us = self.times_us[index] + (word % 4096 + channel.overhead) * channel.unit_us
                self.ended[index] = word == 0
                if word == 0 or due_us > self.board.now_us:
                    break
                if self.pulse_us and index < 2:
                    self.put(self.times_us[index] + 1, self.pins[index][:1], word >> 12)
                    self.put(due_us - self.pulse_us, self.pins[index][1:], word >> 13)
                    self.put(due_us, self.pins[index][1:], 0)
                else:
                    self.put(due_us, self.pins[index], word >> 12)
                self.times_us[index] = due_us
                self.tails[index] = (self.tails[index] + 1) % channel.words

    def skip_playing(self):
        """Keep only the queue's time: decoding every word of a long drawing takes minutes."""

        def drop_words():
            self.tails, self.ended = [channel.head for channel in self.channels], [True] * 3

        self.play = drop_words

    def put(self, time_us, pins, pattern):
        for bit, pin in enumerate(pins):
            if self.levels.get(pin, 0) != pattern >> bit & 1:
                self.levels[pin] = pattern >> bit & 1
                self.board.edges.append(Edge(time_us, pin, self.levels[pin]))

    def tail(self, channel):
        return self.tails[channel] if self.channels else 0

    def is_done(self):
        return all(self.ended)

    def release(self):
        for pins in self.pins[2 if self.pulse_us else 0 :]:
            self.put(self.board.now_us + 1, pins, 0)


class Bench(VirtualBoard):
    poll_ms = 10

    def __init__(
        self, path=None, settings=None, *, image=None, files=(), blocks=96, erase_ms=45,
        rides_flash_writes=True, now_us=0,
    ):  # fmt: skip
        super().__init__({})
        compile_kernels()
        self.settings = settings or Settings()
        self.now_us, self.erase_ms, self.rides_flash_writes = now_us, erase_ms, rides_flash_writes
        self.output, self.button_down = None, False
        self.edges, self.led, self.replies, self.alarms = [], [], [], []
        self.incoming = deque()
        self.on_write = lambda flash, address, torn: None
        self.flash = Flash(self, image or b"\xff" * (blocks * BLOCK_BYTES))
        self.fs = LittleFS(
            context=self.flash, block_size=BLOCK_BYTES, mount=False, read_size=32, prog_size=256,
            block_count=len(self.flash.buffer) // BLOCK_BYTES, cache_size=1024, block_cycles=100,
        )  # fmt: skip
        if image is None:
            self.fs.format()
        self.fs.mount()
        given = {protocol.PATH_FILE: path, **dict(files)}
        if image is None or settings:
            given.setdefault(protocol.CONFIG_FILE, json.dumps(board_config(self.settings)).encode())
        for name, data in given.items():
            if data is not None:
                self.store(name, data)
        self.app = App(self)

    # The board, as the firmware sees it.

    def attach(self, config):
        self.output = Player(self, config)
        return self.output

    def open(self, name, mode):
        return _File(self.fs.open(name, mode, buffering=0))

    def free_bytes(self):
        return (self.fs.block_count - self.fs.used_block_count) * BLOCK_BYTES

    def sleep_ms(self, duration_ms):
        self.pass_us(1000 * duration_ms)

    def read_byte(self):
        return self.incoming.popleft() if self.incoming else -1

    def write_line(self, line):
        self.replies.append(dict(zip(protocol.REPLY_FIELDS, line.split()[1:], strict=True)))

    def is_button_down(self):
        return self.button_down

    def set_led(self, on):
        self.led.append((self.now_us, on))

    # The board, as a test sees it.

    def pass_us(self, duration_us):
        self.now_us += duration_us
        if self.output:
            self.output.play()
        while self.alarms and self.alarms[0][0] <= self.now_us:
            self.alarms.pop(0)[1]()

    def after(self, delay_s, action):
        self.alarms.append((self.now_us + delay_s * 1e6, action))
        self.alarms.sort(key=lambda alarm: alarm[0])

    def press(self, held_s=0.08, after_s=0.0):
        self.after(after_s, lambda: setattr(self, "button_down", True))
        self.after(after_s + held_s, lambda: setattr(self, "button_down", False))
        return self

    def send(self, data, after_s=0.0):
        self.after(after_s, lambda: self.incoming.extend(data))
        return self

    def request(self, command, after_s=0.0):
        return self.send(f"#dtnd {self.now_us + int(after_s * 1e6)} {command}\r".encode(), after_s)

    def run(self, idle_s=0.1):
        """Until all that was scheduled has happened, and the board has rested a while."""
        busy_us = self.now_us
        while self.now_us < busy_us + idle_s * 1e6:
            busy = bool(self.alarms) or self.app.state not in AT_REST
            self.app.serve()
            busy_us = self.now_us if busy else busy_us
        return self

    def ask(self, command="status"):
        """The reply, once whatever the command started is over."""
        return self.request(command).run().replies[-1]

    def store(self, name, data):
        with self.fs.open(name, "wb") as file:
            file.write(data)

    def read(self, name):
        with self.fs.open(name, "rb") as file:
            return file.read()

    def log(self):
        return parse_log(self.read(protocol.LOG_FILE))

    def recording(self, **options):
        return decode(sorted(self.edges), self.settings, **options)

    def reboot(self, **options):
        again = Bench(image=bytes(self.flash.buffer), **options)
        again.settings = options.get("settings", self.settings)
        return again


class _File:
    """A littlefs file that behaves as MicroPython's do."""

    def __init__(self, file):
        self.file, self.read, self.seek, self.tell = file, file.read, file.seek, file.tell

    def readinto(self, buffer):
        return self.file.readinto(memoryview(buffer).cast("B"))

    def write(self, data):
        try:
            return self.file.write(bytes(data))
        except LittleFSError as error:
            raise OSError(-error.code) from error

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
