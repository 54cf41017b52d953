"""The virtual plotter on a bench: things to schedule, and pins to record.

It shows what the firmware's logic does. Only the emulator shows its timing.
"""

import json

from dtnd.board.config import board_config
from dtnd.emulator.decode import Edge, decode
from dtnd.logfile import parse_log
from dtnd.settings import Settings
from dtnd.virtual.board import VirtualPlotter
from dtnd_firmware import protocol


class Bench(VirtualPlotter):
    def __init__(
        self, path=None, settings=None, *, image=None, files=(), blocks=96, erase_ms=45,
        rides_flash_writes=True, now_us=0,
    ):  # fmt: skip
        self.rides_flash_writes = rides_flash_writes
        self.edges, self.led, self.replies, self.alarms = [], [], [], []
        given = dict(files) if path is None else {protocol.PATH_FILE: path, **dict(files)}
        if image is None or settings:
            config = json.dumps(board_config(settings or Settings())).encode()
            given.setdefault(protocol.CONFIG_FILE, config)
        super().__init__(settings or Settings(), image, given, blocks, erase_ms)
        self.now_us += now_us

    def attach(self, config):
        output = super().attach(config)
        output.rides_flash_writes = self.rides_flash_writes
        return output

    def write_line(self, line):
        self.replies.append(dict(zip(protocol.REPLY_FIELDS, line.split()[1:], strict=False)))

    def set_led(self, on):
        self.led.append((self.now_us, on))

    def on_pins(self, time_us, before, levels):
        super().on_pins(time_us, before, levels)
        changed = before ^ levels
        while changed:
            pin = changed.bit_length() - 1
            self.edges.append(Edge(time_us, pin, levels >> pin & 1))
            changed ^= 1 << pin

    def on_time(self):
        while self.alarms and self.alarms[0][0] <= self.now_us:
            self.alarms.pop(0)[1]()

    def skip_playing(self):
        """Keep only the queue's time: decoding every word of a long drawing takes minutes."""
        output = self.output

        def drop_words(until_us):
            output._tails, output._ended = [each.head for each in output.channels], [True] * 3

        output.play = drop_words

    def after(self, delay_s, action):
        self.alarms.append((self.now_us + delay_s * 1e6, action))
        self.alarms.sort(key=lambda alarm: alarm[0])
        return self

    def press(self, held_s=0.08, after_s=0.0):
        self.after(after_s, lambda: setattr(self, "button_down", True))
        return self.after(after_s + held_s, lambda: setattr(self, "button_down", False))

    def press_thrice(self, after_s=0.0):
        return self.press(after_s=after_s).press(after_s=after_s + 0.3).press(after_s=after_s + 0.6)

    def send(self, data, after_s=0.0):
        return self.after(after_s, lambda: self.incoming.extend(data))

    def request(self, command, after_s=0.0):
        return self.send(f"#dtnd {self.now_us + int(after_s * 1e6)} {command}\r".encode(), after_s)

    def run(self, idle_s=0.1):
        """Until all that was scheduled has happened, and the board has rested a while."""
        busy_us = self.now_us
        while self.now_us < busy_us + idle_s * 1e6 or self.app.is_busy():
            busy = bool(self.alarms) or self.app.is_busy()
            self.serve()
            busy_us = self.now_us if busy else busy_us
        return self

    def ask(self, command="status"):
        """The reply, once whatever the command started is over."""
        return self.request(command).run().replies[-1]

    def replace(self, settings=None, path=None, force=False):
        """Stage new files, and give the board's verdict on them."""
        config = settings and json.dumps(board_config(settings)).encode()
        given = {protocol.CONFIG_FILE: config, protocol.PATH_FILE: path}
        names = [name for name, data in given.items() if data]
        for name in names:
            self.store(name + protocol.STAGED_SUFFIX, given[name])
        return self.app.replace(names, force)

    def log(self):
        return parse_log(self.read(protocol.LOG_FILE))

    def recording(self, **options):
        return decode(sorted(self.edges), self.settings, **options)

    def reboot(self, **options):
        again = Bench(image=bytes(self.flash.buffer), **options)
        again.settings = options.get("settings", self.settings)
        return again
