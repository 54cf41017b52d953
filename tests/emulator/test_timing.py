"""Step and servo timing at the emulated Pico's pins, whatever else the processor is doing."""

import numpy as np
import pytest

from dtnd.drawing.model import Drawing
from dtnd.emulator.decode import pulses
from dtnd.planning.options import PlanOptions
from dtnd.planning.plan import plan
from dtnd.settings import Settings
from dtnd.settings_file import settings_from
from dtnd.simulation.emulated import ask, check_steps
from dtnd.simulation.simulate import trace
from dtnd_firmware import outcomes
from support.measure import densely, furthest_mm, ink
from support.rig import BELTS, SERVO, Rig, worst_lateness_us

KIT = Settings()
# The firmware as it is, but for a garbage collection whenever the LED changes.
COLLECTING_MAIN = b"""
import gc
from dtnd_firmware import hardware, wake
litter = [[i] for i in range(1500)]
hardware.Hardware.set_led = lambda self, on: gc.collect()
wake.run()
"""


def planned(strokes, settings):
    path = plan(Drawing.from_strokes(strokes), settings, PlanOptions(as_is=True))
    return path, trace(path, settings)


def rings(*radii_mm):
    turn = np.linspace(0, 2 * np.pi, 400)
    return [radius * np.column_stack((np.cos(turn), np.sin(turn))) for radius in radii_mm]


@pytest.mark.parametrize("erase_ms", [pytest.param(45, marks=pytest.mark.long), 400])
def test_pins_keep_time_through_collections_reads_and_log_writes(micropython_uf2, erase_ms):
    path, expected = planned(rings(*np.arange(9, 20, 1.5)), KIT)
    assert 25 < path.duration_s < 32
    rig = Rig(micropython_uf2, path.data, files={"main.py": COLLECTING_MAIN}, erase_ms=erase_ms)
    status = rig.tap().wait_for_rest(every_ms=1000)
    drawn = rig.recording()
    erases = [op for op in rig.flash_ops if op.kind == "erase"]
    assert sum(drawn.time_us[1] < op.time_us < drawn.time_us[-1] for op in erases) >= 4
    assert (status["outcome"], status["underruns"]) == (outcomes.FINISHED, "0")
    assert worst_lateness_us(drawn, expected, KIT) < 20
    assert (drawn.time_us[-1] - drawn.time_us[1]) / 1e6 == pytest.approx(path.duration_s, rel=0.01)
    assert np.diff(pulses(rig.edges, SERVO)[0]) == pytest.approx(20_000, abs=1)
    assert min(np.diff(motor.time_us).min() for motor in (drawn.left, drawn.right)) > 1016


def test_polling_and_noise_on_the_serial_line_change_no_edge(micropython_uf2):
    path, _ = planned(rings(3, 5), KIT)
    quiet, busy = (Rig(micropython_uf2, path.data).tap() for _ in range(2))
    quiet.run(path.duration_s * 1000 + 600)
    random, replies = np.random.default_rng(4), []
    while busy.now_us < quiet.now_us:
        asked_us = busy.now_us
        replies.append(ask(busy))
        busy.write(random.bytes(30) + b"?\x03\x04\x01" + random.bytes(10))
        busy.run(max(1, 50 - (busy.now_us - asked_us) / 1000))
    assert sum(reply["state"] == "drawing" for reply in replies) > 19 * path.duration_s
    assert busy.wait_for_rest()["outcome"] == outcomes.FINISHED
    ours, theirs = (rig.recording().time_us[1:] for rig in (busy, quiet))
    assert np.diff(ours) == pytest.approx(np.diff(theirs), abs=0.1)


def test_a_two_metre_belt_machine_draws_at_150_mm_a_second(micropython_uf2):
    settings = settings_from(BELTS)
    assert settings.step_mm == (1 / 80, 1 / 80)
    strokes = [np.array([[0.0, 0], [90, -60], [-20, -60]])]
    path, expected = planned(strokes, settings)
    rig = Rig(micropython_uf2, path.data, settings).tap()
    assert rig.wait_for_rest()["underruns"] == "0"
    drawn = rig.recording()
    assert worst_lateness_us(drawn, expected, settings) < 20
    assert furthest_mm(ink(drawn), densely(strokes)) < 0.07
    assert 100e6 / 80 / (drawn.left.time_us[100:] - drawn.left.time_us[:-100]).min() > 148
    for motor in (drawn.left, drawn.right):
        assert motor.net == 0
        assert motor.high_us == pytest.approx(settings.motors.pulse_us, abs=0.05)
        assert min(motor.low_us, motor.dir_setup_us, motor.dir_hold_us) >= 5


@pytest.mark.parametrize("machine", [{}, BELTS], ids=["coils", "belts"])
def test_the_polled_output_takes_every_step_and_never_hurries(micropython_uf2, machine):
    settings = settings_from(machine)
    path, expected = planned([np.array([[0.0, 0], [3, -4], [-2, -4]])], settings)
    rig = Rig(micropython_uf2, path.data, settings, polled=True).tap()
    assert rig.wait_for_rest()["outcome"] == outcomes.FINISHED
    drawn = rig.recording()
    assert len(drawn.strokes) == 1
    assert furthest_mm(ink(drawn), np.column_stack(expected[1:3])[expected.pen]) < 0.12
    check_steps(drawn, expected)
    for side, motor in enumerate((drawn.left, drawn.right)):
        top_hz = 1.1 * settings.limits.speed_mm_s / settings.step_mm[side]
        assert np.diff(motor.time_us).min() >= 1e6 / top_hz - 1
        if machine:
            assert motor.high_us >= settings.motors.pulse_us
            assert min(motor.low_us, motor.dir_setup_us, motor.dir_hold_us) >= 5
        else:
            assert motor.released
