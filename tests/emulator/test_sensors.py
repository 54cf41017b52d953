"""Stopping dead, homing and a failing supply, on real MicroPython and at its pins."""

import random
from binascii import crc32
from itertools import groupby

import numpy as np
import pytest

from dtnd.board.stored_settings import config_bytes
from dtnd.emulator.decode import pulses
from dtnd.hardware.catalog import wiring
from dtnd.simulation.emulated import ask
from dtnd.virtual.pins import Motor
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.bench import Bench
from support.measure import furthest_mm, ink
from support.rig import SERVO, Rig
from support.wall import small_machine

SUPPLY = 26
FINE = {"steps_per_turn": 1024}  # half steps of 0.054 mm
BOUNCE_MS = 8


class WiredRig(Rig):
    """Its motors turn as the pins say, and its beads trip switches that bounce."""

    def __init__(self, uf2, settings, path=None, **options):
        self.motors, self.levels, self.followed = [Motor(settings, n) for n in (0, 1)], 0, 0
        self.random, self.tripped, self.changed_us = random.Random(0), [None] * 2, [-1e9] * 2
        super().__init__(uf2, path, settings, **options)
        self.apply_volts(SUPPLY, 2.5)

    @property
    def true_steps(self):
        for _, edges in groupby(self.edges[self.followed :], key=lambda edge: edge.time_us):
            before = self.levels
            for edge in edges:
                self.levels = self.levels & ~(1 << edge.pin) | edge.level << edge.pin
            for motor in self.motors:
                motor.follow(before, self.levels)
        self.followed = len(self.edges)
        return tuple(motor.steps for motor in self.motors)

    def run(self, ms):
        settings = self.settings
        if not settings.board.switch_cord_mm:
            return super().run(ms)
        pins, home_mm = wiring(settings), settings.geometry.lengths(0, 0)
        for _ in range(round(ms)):
            for side, pin in enumerate((pins.left_switch, pins.right_switch)):
                cord_mm = home_mm[side] + self.true_steps[side] * settings.step_mm[side]
                tripped = cord_mm <= settings.board.switch_cord_mm
                if tripped != self.tripped[side]:
                    self.tripped[side], self.changed_us[side] = tripped, self.now_us
                bounces = self.now_us < self.changed_us[side] + 1000 * BOUNCE_MS
                is_open = self.random.random() < 0.5 if bounces else tripped
                self.drive(pin, None if is_open else False)
            super().run(1)


def believed(status):
    return int(status["left_steps"]), int(status["right_steps"])


@pytest.mark.parametrize(
    ("driver", "polled", "stops"),
    [
        ("step/dir", False, 1),
        ("half steps", True, 1),
        pytest.param("half steps", False, 15, marks=pytest.mark.long),
        pytest.param("step/dir", False, 15, marks=pytest.mark.long),
        pytest.param("half steps", True, 4, marks=pytest.mark.long),
        pytest.param("step/dir", True, 4, marks=pytest.mark.long),
    ],
)
def test_a_dead_stop_leaves_the_count_exact(micropython_uf2, driver, polled, stops):
    fine = {"microsteps": 64} if driver == "step/dir" and not polled else {}
    limits = {"speed_mm_s": 50}
    settings = small_machine(driver, board={"supply_sense": True}, motors=fine, limits=limits)
    rig, rand = WiredRig(micropython_uf2, settings, polled=polled), random.Random(stops)
    rig.edges.clear()
    for _ in range(stops):
        target = settings.steps_at(rand.choice((-60, 60)), rand.uniform(-60, 60))
        assert ask(rig, "move {:.0f} {:.0f} 100".format(*target))["result"] == protocol.OK
        rig.run(rand.uniform(200, 330))
        rig.apply_volts(SUPPLY, 2.1)
        failed_us = rig.now_us
        status = rig.wait_for_rest(every_ms=100)
        assert (status["outcome"], status["homed"]) == (outcomes.SUPPLY_LOST, "1")
        assert believed(status) == rig.true_steps
        assert rig.recording().time_us[-1] < failed_us + 20_000
        rig.apply_volts(SUPPLY, 2.5)
    assert rig.true_steps != (0, 0)
    if not polled:
        assert pulses(rig.edges, SERVO)[1].min() > 1590  # a short pulse would dip the pen


@pytest.mark.long
def test_homing_with_bouncing_switches_ends_within_a_full_step(micropython_uf2):
    settings = small_machine(switches="beads", motors=FINE)
    rig, rand = WiredRig(micropython_uf2, settings), random.Random(1)
    ask(rig, "learn-switches")
    assert (rig.wait_for_rest()["switches"], rig.true_steps) == ("2", (0, 0))
    left, bottom, right, top = settings.safe_area
    errors = []
    for _ in range(20):
        ask(rig, "lose-place")
        start = settings.steps_at(rand.uniform(left, right), rand.uniform(bottom, top))
        for motor, steps in zip(rig.motors, start, strict=True):
            motor.steps = round(steps)
        rig.tap().run(2100)
        status = rig.wait_for_rest()
        assert (status["state"], believed(status)) == (protocol.READY, (0, 0))
        errors.append(rig.true_steps)
    print("half steps from home:", errors)
    assert np.abs(errors).max() <= settings.motors.microsteps


@pytest.mark.parametrize("cuts", [1, pytest.param(20, marks=pytest.mark.long)])
def test_a_cut_with_50_ms_of_warning_resumes_exactly_or_asks_for_homing(micropython_uf2, cuts):
    settings = small_machine(board={"supply_sense": True}, motors=FINE)
    words = raw.triangle(12, 400)
    path = raw.path_file(words, settings)
    wanted, rand, resumed = (
        ink(Bench(path, settings).press().run().recording()),
        random.Random(2),
        0,
    )
    rig = WiredRig(micropython_uf2, settings, path)
    for _ in range(cuts):
        rig.edges.clear()
        rig.followed = 0
        rig.tap().run(rand.uniform(100, raw.count_ticks(words) + 100))
        rig.apply_volts(SUPPLY, 2.1)
        rig.run(50)
        # The same flash serves throughout, so that some saves meet an erase.
        cut, rig = rig, WiredRig(micropython_uf2, settings, filesystem=rig.filesystem())
        status = ask(rig)
        if status["state"] == protocol.INTERRUPTED:
            ask(rig, "home")
            ask(rig, "stop")
            rig.wait_for_rest()
            continue
        assert (status["outcome"], believed(status)) == (outcomes.SUPPLY_LOST, cut.true_steps)
        for motor, before in zip(rig.motors, cut.motors, strict=True):
            motor.steps, motor.phase = before.steps, before.phase
        assert (rig.tap().wait_for_rest()["outcome"], rig.true_steps) == (outcomes.FINISHED, (0, 0))
        drawn = np.vstack([ink(cut.recording()), ink(rig.recording(start_steps=cut.true_steps))])
        assert max(furthest_mm(drawn, wanted), furthest_mm(wanted, drawn)) < 0.107  # a full step
        resumed += 1
    print(f"{resumed} of {cuts} resumed")
    assert resumed >= 0.9 * cuts


@pytest.mark.long
def test_new_settings_are_taken_up_in_place_even_with_the_largest_rings(micropython_uf2):
    fast = [
        small_machine("step/dir", motors={"microsteps": 64}, pen={"up_us": up_us})
        for up_us in (1600, 1700)
    ]
    staged = protocol.CONFIG_FILE + protocol.STAGED_SUFFIX
    config = config_bytes(fast[1])
    rig = WiredRig(micropython_uf2, fast[0], files={staged: config})
    ask(rig, "move 3000 -2000 100")
    rig.wait_for_rest()
    rig.tap()  # there is no drawing, but a reset would lose the count of presses
    assert ask(rig, f"file commit 0 {protocol.CONFIG_FILE} {crc32(config)}")["result"] == "ok"
    rig.run(900)
    ask(rig, "move 0 0 100")
    status = rig.wait_for_rest()
    assert (believed(status), rig.true_steps, status["presses"]) == ((0, 0), (0, 0), "1")
    assert pulses(rig.edges, SERVO)[1][-1] == pytest.approx(1700, abs=4)


@pytest.mark.long
def test_a_press_inside_a_flash_write_pauses_the_drawing(micropython_uf2):
    words = [raw.PEN_DOWN, *[raw.COAST | 4000] * 7, raw.PEN_UP, raw.COAST | 150]
    rig = Rig(micropython_uf2, raw.path_file(words), erase_ms=400).tap()
    rig.run(15_000)
    seen = len(rig.flash_ops)
    rig.run_until(lambda: any(op.kind == "erase" for op in rig.flash_ops[seen:]), 9000, step_ms=20)
    assert rig.tap().wait_for_rest()["outcome"] == outcomes.PAUSED
