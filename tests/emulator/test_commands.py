"""The owner's whole job on real MicroPython, through the real commands and stock mpremote."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from dtnd.emulator.decode import decode, signal_pins
from dtnd.emulator.pico import Pico
from dtnd.settings import Settings

DTND = (sys.executable, "-m", "dtnd")
# The emulator is far slower than a board, so mpremote's ten-second timeouts get a slow clock too.
SLOW_CLOCK = "import time; real = time.monotonic; time.monotonic = lambda: real() / 50"
MPREMOTE = (sys.executable, "-c", f"{SLOW_CLOCK}; from mpremote.main import main; exit(main())")
BUTTON = 14
BOOT_MS = 600
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="16mm" height="16mm" viewBox="0 0 16 16">
<g fill="none" stroke="black"><circle cx="8" cy="8" r="8"/><path d="M4 4H12V12"/></g></svg>"""


class Owner:
    def __init__(self, pico):
        self.pico = pico
        pico.watch(*signal_pins(Settings()))

    def attempt(self, *words):
        run = self.pico.host(*DTND, *words, "--port", "PORT", "--json", timeout_s=900)
        return json.loads(run.stdout or json.dumps({"error": run.stderr}))

    def __call__(self, *words):
        facts = self.attempt(*words)
        assert "error" not in facts, (words, facts)
        return facts

    def recording(self):
        return decode(self.pico.edges, Settings())

    def start_and_wait_for_ink(self):
        self.pico.edges.clear()
        assert self("draw", "--no-wait")["state"] == "drawing"
        self.pico.run_until(lambda: self.recording().pen_down[-1], max_ms=5000, step_ms=100)

    def check(self):
        """Press the button when asked, and say that the right cable got shorter."""
        parts = ["--only=button", "--only=pen", "--only=motors"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with self.pico.serve() as url:
            command = [*DTND, "check", *parts, "--port", url, "--json"]
            with subprocess.Popen(command, text=True, **pipes) as child:
                assert "Press the plotter's button" in child.stderr.readline()
                self.pico.press(BUTTON, 100)
                printed, asked = child.communicate("y\ny\ny\nn\nright\nn\n", timeout=900)
        assert child.returncode == 0, asked
        return json.loads(printed)


def inked_steps(recording):
    """Both motors' counts at every place where the pen was down."""
    times_us = recording.time_us[recording.pen_down]
    return np.column_stack((recording.left.count_at(times_us), recording.right.count_at(times_us)))


def farthest_steps(places, others):
    return KDTree(others).query(places, p=np.inf)[0].max()


def test_from_plain_micropython_to_a_finished_drawing(micropython_uf2, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ring.svg").write_text(SVG)
    pico = Pico(micropython_uf2)
    owner = Owner(pico)

    assert "dtnd flash" in owner.attempt("status")["error"]
    assert not owner("flash", "--board", "pico", "--micropython", micropython_uf2)[
        "wrote_micropython"
    ]
    assert not pico.edges, "nothing may move at power-on"

    assert owner.check() == {"changes": {"motors": {"invert_right": True}}, "saved": False}
    twitches = owner.recording()
    for motor in (twitches.left, twitches.right):
        assert (motor.count.max() * Settings().step_mm[0], motor.net) == (
            pytest.approx(10, 0.01),
            0,
        )

    subprocess.run([*DTND, "plan", "ring.svg", "-o", "ring.path"], check=True)
    assert not owner("upload", "ring.path")["skipped"]
    assert pico.read_file("draw.path") == Path("ring.path").read_bytes()
    pico.run(BOOT_MS)
    pico.edges.clear()
    assert owner("draw")["outcome"] == "finished"
    plain = owner.recording()
    assert len(plain.strokes) == 2

    owner.start_and_wait_for_ink()
    assert owner("status")["left_s"] > 1
    assert "would interrupt" in owner.attempt("pull")["error"]
    assert owner("pause")["state"] == "paused"
    assert not owner.recording().pen_down[-1]
    assert owner("resume")["state"] == "drawing"
    pico.run_until(lambda: owner.recording().pen_down[-1], max_ms=5000, step_ms=100)
    listing = pico.host(*MPREMOTE, "connect", "PORT", "ls", socket=True, timeout_s=900)
    assert "draw.path" in listing.stdout, listing
    status = owner("status")  # meets the REPL, and restarts the firmware
    assert (status["state"], status["outcome"]) == ("paused", "ctrl-c")
    assert owner("resume", "--wait")["outcome"] == "finished"
    paused = owner.recording()
    assert len(paused.strokes) > 2
    inks = inked_steps(plain), inked_steps(paused)
    assert max(farthest_steps(*inks), farthest_steps(*inks[::-1])) <= 1
    assert (paused.left.net, paused.right.net) == (0, 0)

    owner.start_and_wait_for_ink()
    assert owner("stop")["outcome"] == "stopped"
    stopped = owner.recording()
    assert (stopped.left.net, stopped.right.net, stopped.pen_down[-1]) == (0, 0, False)
    assert len(inked_steps(stopped)) < len(inks[0])

    owner("pull")
    assert Path("draw.log").read_bytes() == pico.read_file("draw.log")
    assert b"stopped" in Path("draw.log").read_bytes()
