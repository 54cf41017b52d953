"""The virtual plotter, with a record of what its pins did."""

import json
import math
import time
from pathlib import Path

import numpy as np

from dtnd.hardware.catalog import wiring
from dtnd.virtual.server import VirtualServer
from support.fake_board import run

LINE = '<path d="M0 0H100" stroke="black"/>'


class WatchedBoard(VirtualServer):
    def __init__(self, settings, *arguments, **options):
        self.trail = []  # the true steps and the servo's pulse, whenever either has changed
        self.pulse_us = self._rose_us = 0
        self._servo, self._watches = 1 << wiring(settings).servo, []
        super().__init__(settings, *arguments, **options)

    def on_pins(self, time_us, before, levels):
        super().on_pins(time_us, before, levels)
        if levels & ~before & self._servo:
            self._rose_us = time_us
        elif before & ~levels & self._servo:
            self.pulse_us = round(time_us - self._rose_us, -1)  # it comes in steps of 4 µs

    def on_time(self):
        if self.trail[-1:] != [now := (*self.true_steps, self.pulse_us)]:
            self.trail.append(now)
        if self._watches and self._watches[0][0]():
            self._watches.pop(0)[1]()
        super().on_time()

    def once(self, condition, action):
        """At the first moment of the board's time at which the condition holds."""
        self._watches.append((condition, action))

    def at_share(self, share, action):
        """Once a drawing has come so far."""

        def has_come():
            state, _, _, _, _, tick, ticks, *_ = self.app.status()
            return state == "drawing" and tick >= share * ticks

        self.once(has_come, action)

    def do(self, action, *arguments):
        return self.call(lambda: action(*arguments)).result(30)

    def wait_for(self, condition):
        deadline = time.monotonic() + 30
        while not self.do(condition):
            assert time.monotonic() < deadline, self.app.status()

    def skip_s(self, duration_s):
        self.now_us += round(duration_s * 1e6)
        self._paced_us = self.now_us

    def file(self, name):
        return self.do(self.read, name)

    def place(self, left_steps=None, right_steps=None):
        """By the law of cosines, apart from the product's geometry."""
        steps = self.true_steps if left_steps is None else (left_steps, right_steps)
        span, drop = self.settings.machine.span_mm, self.settings.machine.home_drop_mm
        step_mm = math.pi * self.settings.motors.spool_diameter_mm / 4096
        left, right = (math.hypot(span / 2, drop) + count * step_mm for count in steps)
        angle = math.acos((left**2 + span**2 - right**2) / (2 * left * span))
        return left * math.cos(angle) - span / 2, drop - left * math.sin(angle)

    def places(self, only_ink=False):
        rows = [row for row in self.trail if 0 < row[2] < 1250 or not only_ink]
        return np.array([self.place(*row[:2]) for row in rows]).reshape(-1, 2)


def svg(body=LINE, name="x.svg"):
    size = 'width="400mm" height="20mm" viewBox="-1 -1 400 20"'
    Path(name).write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>')
    return name


def facts(*words):
    result = run(*words, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def paused_half_way(board):
    """Along a line from x -150 to 150, a little beyond home."""
    board.at_share(0.5, board.press)
    facts("draw", svg('<path d="M0 0H300" stroke="black"/>'), "--no-wait")
    board.wait_for(lambda: board.app.state == "paused")
