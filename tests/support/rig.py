"""The plotter on the emulated Pico, and what its pins should do."""

import json
import sys

import numpy as np

from benchmarks.step_timing import lateness_us
from dtnd.emulator.decode import decode, signal_pins
from dtnd.emulator.pico import Pico
from dtnd.install.bundle import firmware_files
from dtnd.logfile import parse_log
from dtnd.settings import Settings
from dtnd.simulation.emulated import ask, check_steps
from dtnd_firmware import protocol

BUTTON, SERVO, LED = 14, 15, 25
DTND = (sys.executable, "-m", "dtnd")
MPREMOTE = (sys.executable, "-m", "mpremote", "connect", "PORT")
AT_REST = (protocol.READY, protocol.PAUSED, protocol.INTERRUPTED)
BELTS = {
    "machine": {"span_mm": 2000, "home_drop_mm": 1200},
    "motors": {"driver": "step_dir", "steps_per_turn": 200, "microsteps": 16, "pulley_teeth": 20},
    "limits": {"speed_mm_s": 150, "acceleration_mm_s2": 1000},
}


class Rig(Pico):
    """Booted, with the firmware installed and its pins watched."""

    def __init__(
        self, uf2, path=None, settings=None, *, files=(), polled=False, boot_ms=600, **options
    ):
        self.settings = settings or Settings()
        if "filesystem" not in options:
            options["files"] = installed = {**firmware_files(self.settings), **dict(files)}
            if path is not None:
                installed[protocol.PATH_FILE] = path
            if polled:
                config = {**json.loads(installed[protocol.CONFIG_FILE]), "output": "polled"}
                installed[protocol.CONFIG_FILE] = json.dumps(config).encode()
        super().__init__(uf2, **{"erase_ms": 45, "program_ms": 0.4, **options})
        self.watch(*signal_pins(self.settings), LED)
        self.run(boot_ms)

    def tap(self):
        self.press(BUTTON, 60)
        self.run(60)
        return self

    def wait_for_rest(self, every_ms=300, max_s=600):
        end_us = self.now_us + max_s * 1e6
        while (status := ask(self))["state"] not in AT_REST:
            assert self.now_us < end_us, status
            self.run(every_ms)
        return status

    def recording(self, **options):
        return decode(self.edges, self.settings, **options)

    def log(self):
        return parse_log(self.read_file(protocol.LOG_FILE))


def worst_lateness_us(recording, trace, settings):
    check_steps(recording, trace)
    return np.abs(np.concatenate(lateness_us(recording, trace, settings))).max()
