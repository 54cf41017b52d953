"""The emulated Pico standing in for the other boards: their heaps, their radios and their PWM."""

import json
import random

import numpy as np
import pytest

from dtnd.board.files import Files
from dtnd.board.link import Link
from dtnd.drawing.model import Drawing
from dtnd.emulator.decode import pulses
from dtnd.install.doctor import diagnose
from dtnd.planning.options import PlanOptions
from dtnd.planning.plan import plan
from dtnd.settings_file import settings_from
from dtnd.simulation.emulated import ask, check_steps
from dtnd.simulation.simulate import trace
from dtnd_firmware import outcomes, protocol, seal
from support.rig import BELTS, BUTTON, SERVO, Rig, worst_lateness_us
from support.unix_board import GUEST, KEY, MOST_BODY_BYTES, WIFI_FILE

long = pytest.mark.long
# Free at the prompt with the radio on, in kB, and whether the output is polled. docs/boards.md says
# where the figures come from. The two Pico 2s have more than the emulator can give.
HEAPS = {
    "pico": (225, False),
    "pico-w": (175, False),
    "esp32": (135, True),
    "esp32-c3": (145, True),
    "esp32-s3": (190, True),
}
MACHINES = {"kit": {}, "belts": BELTS}
BOOT = """
import gc, network, socket
socket.FLOOD.extend(open(name, "rb").read() for name in {flood})
gc.collect()
ballast = bytearray(gc.mem_free() - {heap_kb}000)
from dtnd_firmware import wake
wake.arm()
"""
METERED_MAIN = b"""
import gc, sys
from dtnd_firmware import app, hardware
link = app.App(hardware.Hardware()).link
while sys.stdin.read(1):
    link.output.spare_bytes = 0
    gc.collect()
    used = gc.mem_alloc()
    for _ in range(10):
        link.poll(0)
    print("garbage", gc.mem_alloc() - used, -link.output.spare_bytes)
"""


def planned(machine, size_mm=4):
    settings = settings_from(MACHINES[machine])
    stroke = np.array([[0.0, 0], [0.7, -1], [-0.5, -1]]) * size_mm
    path = plan(Drawing.from_strokes([stroke]), settings, PlanOptions(as_is=True))
    return settings, path, trace(path, settings)


def board(uf2, name, settings, path=None, flood=(), heap_kb=None, **options):
    files = {f"datagram-{number}": datagram for number, datagram in enumerate(flood)}
    files["boot.py"] = BOOT.format(flood=list(files), heap_kb=heap_kb or HEAPS[name][0]).encode()
    files |= {module: (GUEST / module).read_bytes() for module in ("network.py", "socket.py")}
    if name != "pico":
        files[protocol.WIFI_FILE] = WIFI_FILE
    data = path and path.data
    return Rig(uf2, data, settings, files=files, polled=HEAPS[name][1], boot_ms=1500, **options)


def report(rig, topic):
    rig.write(f"{protocol.REQUEST} 1 {protocol.REPORT} {topic}\r".encode())
    rig.read_until(b" 1 ok ")
    return json.loads(rig.read_until(b"\n"))


@pytest.mark.parametrize(
    ("name", "machine"),
    [
        pytest.param(name, machine, marks=[long] * ((name, machine) != ("pico-w", "belts")))
        for name in HEAPS
        for machine in MACHINES
    ],
)
def test_it_boots_and_draws_in_each_boards_heap(micropython_uf2, name, machine):
    settings, path, expected = planned(machine)
    rig = board(micropython_uf2, name, settings, path)
    assert report(rig, protocol.RADIO)["state"] == ("off" if name == "pico" else "joined")
    status = rig.tap().wait_for_rest()
    assert (status["outcome"], status["underruns"]) == (outcomes.FINISHED, "0")
    check_steps(rig.recording(), expected)
    assert rig.log().events[-1][0] == outcomes.FINISHED
    print(name, machine, system := report(rig, protocol.SYSTEM))
    assert system["heap_free_bytes"] > 6000


@long
def test_a_plain_pico_with_belts_keeps_room_for_its_files(micropython_uf2):
    rig = Rig(micropython_uf2, settings=settings_from(BELTS), boot_ms=900)
    assert report(rig, protocol.SYSTEM)["heap_free_bytes"] > 20_000


@long
def test_the_smallest_heap_still_takes_an_upload_and_a_redo(micropython_uf2):
    settings, path, _ = planned("belts")
    rig = board(micropython_uf2, "esp32", settings, erase_ms=0)
    with rig.serve() as url, Link(url) as link:
        began_us = rig.now_us
        Files(link).write({protocol.PATH_FILE: random.Random(1).randbytes(40_000)})
        print(f"40 kB in {(rig.now_us - began_us) / 1e6:.1f} s")
        Files(link).write({protocol.PATH_FILE: path.data})
    rig.console.clear()
    ask(rig, "draw 0 500000")
    assert rig.wait_for_rest()["outcome"] == outcomes.FINISHED, rig.read_file("draw.log")[-120:]


@long
def test_too_little_memory_is_named_as_such(micropython_uf2):
    rig = board(micropython_uf2, "pico-w", settings_from(BELTS), heap_kb=110)
    assert [ask(rig, "draw")[field] for field in ("result", "outcome")] == ["unusable", "no-memory"]


def a_flood():
    """The dearest to check, and the dearest to answer: full size, and sealed with the key."""
    replayed = seal.Seal(KEY).close(seal.REQUEST, bytes(8), bytes(16), bytes(MOST_BODY_BYTES))
    return [replayed, replayed[:-1] + b"?", replayed + bytes(100)]


@long
@pytest.mark.parametrize(
    ("name", "machine", "size_mm"),
    [("pico-w", "belts", 100), ("pico-w", "kit", 10), ("esp32", "kit", 5)],
)
def test_a_flood_starves_neither_the_steps_nor_the_button(micropython_uf2, name, machine, size_mm):
    settings, path, expected = planned(machine, size_mm)
    rig = board(micropython_uf2, name, settings, path, a_flood())
    status = rig.tap().wait_for_rest()
    assert (status["outcome"], status["underruns"]) == (outcomes.FINISHED, "0")
    check_steps(rig.recording(), expected)
    if name == "pico-w":
        assert worst_lateness_us(rig.recording(), expected, settings) < 20
    rig.tap().run_until(lambda: ask(rig)["tick"] != "0", 2000, step_ms=50)
    rig.press(BUTTON, 100)
    assert ask(rig)["state"] in (protocol.PAUSING, protocol.PAUSED)
    rig.wait_for_rest()
    counts = json.loads(rig.exec("import json; print(json.dumps(socket.counts))"))
    assert counts["heard"] > 2 * counts["answered"] > 20


# A duty waits for the end of the present period, and one that comes meanwhile is dropped.
CLASSIC_PWM = b"""
import machine, utime
from dtnd_firmware import polled_output, wake
class PWM:
    def __init__(self, pin, **options):
        self.pwm, self.written_us = machine.PWM(pin, **options), 0
    def duty_ns(self, duty):
        if utime.ticks_diff(utime.ticks_us(), self.written_us) > 20_000:
            self.written_us = utime.ticks_us()
            self.pwm.duty_ns(duty)
        else:
            print("dropped", duty)
polled_output.PWM = PWM
wake.run()
"""


@long
def test_no_servo_pulse_is_lost_to_a_classic_esp32s_pwm(micropython_uf2):
    settings, path, _ = planned("kit", 2)
    rig = Rig(micropython_uf2, path.data, polled=True, files={"main.py": CLASSIC_PWM}, boot_ms=900)
    rig.tap().run(path.duration_s * 1000 + 900)
    assert b"dropped" not in rig.console
    assert ask(rig)["outcome"] == outcomes.FINISHED
    starts_us, widths_us = pulses(rig.edges, SERVO)
    heights_us = [settings.pen.down_us, settings.pen.up_us]
    assert [widths_us.min(), widths_us[-1]] == pytest.approx(heights_us, abs=5)
    assert starts_us[-1] < rig.now_us - 100_000


@pytest.mark.parametrize("erase_ms", [45, pytest.param(600, marks=long)])
def test_the_doctor_measures_the_board_and_changes_nothing(micropython_uf2, erase_ms):
    unusable = {protocol.WIFI_FILE: b"{"}  # which must not keep the plotter from starting
    rig = Rig(micropython_uf2, planned("kit")[1].data, files=unusable, erase_ms=erase_ms)
    files, edges = rig.files(), len(rig.recording().time_us)
    with rig.serve() as url:
        diagnosis = diagnose(url)
    print(diagnosis.text())
    doubts = [finding.name for finding in diagnosis.findings if finding.verdict != "ok"]
    assert doubts == ["Flash erase"] * (erase_ms == 600)
    assert diagnosis.measured[protocol.SYSTEM]["has_wifi_settings"]
    erases_us = diagnosis.measured[protocol.FLASH]["erase_us"]
    assert np.median(erases_us) / 1000 == pytest.approx(erase_ms, abs=10)
    assert 20 < diagnosis.measured[protocol.TIMING]["tick_work_us"] < 200
    assert (rig.files(), len(rig.recording().time_us)) == (files, edges)


def test_a_request_makes_no_more_garbage_than_is_counted_for_it(micropython_uf2):
    rig = Rig(micropython_uf2, files={"main.py": METERED_MAIN})
    for command in (protocol.STATUS, protocol.HOLD):
        rig.write(b"".join(f"\r#dtnd {123450 + n} {command}\r".encode() for n in range(10)))
        rig.read_until(b"garbage")
        made_bytes, counted_bytes = map(int, rig.read_until(b"\n").split())
        assert 0.7 * counted_bytes < made_bytes <= counted_bytes
