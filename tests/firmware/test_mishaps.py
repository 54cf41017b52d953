"""Random presses, requests, new files, killed hosts and power cuts, judged at the pins.

The firmware is in CPython, on real littlefs with torn writes.
"""

import itertools
import random
import zlib
from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from dtnd.board.files import escaped
from dtnd.board.stored_settings import config_bytes
from dtnd.virtual.pins import Motor
from dtnd_firmware import job, protocol
from support import raw_paths as raw
from support.measure import densely
from support.wall import DRIVERS, SWITCH_CORDS_MM, Wall, small_machine

# Two drawings, as their strokes. The first has a pen change between its two.
DRAWINGS = (
    [[(6, -4), (20, -4), (6, -12)], [(-10, -12), (-10, -2)]],
    [[(-20, -20), (-4, -24)]],
)
CHANGES = (
    {},
    {"pen": {"up_us": 1700, "down_us": 1100}},
    {"motors": {"spool_diameter_mm": 35.1}},
    {"motors": {"invert_left": True}},
    {"limits": {"speed_mm_s": 45}},
    {"limits": {"max_tension": 1.1}},
    {"machine": {"backlash_mm": 0.1}},
)
BUILDS = list(itertools.product(DRIVERS, SWITCH_CORDS_MM, (False, True)))
NEVER = ("crashed", "corrupt", "truncated", "not-a-path", "no-path", "bad-settings", "flash-full")
SERVO = 1 << 15
INK_MM = 0.5  # a step is 0.11 mm, homing is good to two, and the pins are sampled every 0.35 mm


@cache
def settings_of(build, change=0):
    driver, switches, senses = build
    board = {"supply_sense": senses, "check_after_drawing": senses and switches != "none"}
    return small_machine(driver, switches, board, **CHANGES[change])


@cache
def path_of(build, drawing):
    def line(start, end):
        x, y = np.subtract(end, start)
        return raw.line(x, y, round(np.hypot(x, y) / 0.035), 60)

    words, at = [], (0, 0)
    for layer, stroke in enumerate(DRAWINGS[drawing]):
        words += [raw.LAYER | layer, raw.PAUSE] * layer + line(at, stroke[0])
        words += raw.stroke(*itertools.starmap(line, itertools.pairwise(stroke)))
        at = stroke[-1]
    extent = {"left_q16": -21 << 16, "right_q16": 21 << 16, "bottom_q16": -25 << 16}
    return raw.path_file(words + line(at, (0, 0)), settings_of(build), top_q16=1 << 16, **extent)


@cache
def ink_of(drawing):
    return KDTree(densely(np.array(stroke, float) for stroke in DRAWINGS[drawing]))


@cache
def image_of(build):
    """A board at home, with any switches learnt."""
    wall = Wall(path_of(build, 0), settings_of(build), blocks=24)
    wall.ask("learn-switches")
    return bytes(wall.flash.buffer)


class Judge(Wall):
    """Watches the gondola, and knows what the owner has asked for."""

    def __init__(self, build, **options):
        self.build, self.seen, self.said = build, Counter(), None
        self.pen_down = self.was_homing = False
        self.sampled, self.rise_us, self.stepped_us, self.servo_us = (0, 0), 0, -1e9, -1e9
        self.error = self.learnt_error = (0, 0)  # of the board's count, after homing by switches
        self.ink, self.is_whole = [], True
        self.problems = []  # the firmware would catch an assertion
        self.forget_requests()
        self.overridden = self.is_outside = False
        self.inverted = settings_of(build).motors.invert_left
        super().__init__(settings=settings_of(build), image=image_of(build), **options)
        self.said = self.status()

    def forget_requests(self):
        self.may_draw = self.may_dot = self.may_reel = self.may_learn = False
        self.still_by_us = None

    def status(self):
        return dict(zip(protocol.REPLY_FIELDS[3:], self.app.status(), strict=True))

    def attach(self, config):
        """A motor that is told to turn the other way also counts its turns the other way."""
        inverted = config["patterns"][0] != config["patterns"][1]
        if inverted != self.inverted:
            self.inverted, old = inverted, self.motors[0]
            new = Motor(settings_of(self.build, 3 if inverted else 0), 0)
            new.steps, new.phase = -old.steps + 2 * self.error[0], old.phase
            self.motors = new, self.motors[1]
            self.overridden |= new.steps != old.steps
            self.sampled = self.true_steps
        return super().attach(config)

    def rename(self, name, new_name):
        self.seen[f"new {new_name}"] += 1
        super().rename(name, new_name)

    def carry_to(self, x_mm=0, y_mm=0):
        super().carry_to(x_mm, y_mm)
        self.sampled, self.error = self.true_steps, (0, 0)

    def on_pins(self, time_us, before, levels):
        if not (before ^ levels) & SERVO or (before ^ levels) != SERVO:
            self.edges.clear()
            super().on_pins(time_us, before, levels)
        elif levels & SERVO:
            self.rise_us = time_us
        elif time_us < self.now_us or time_us - self.rise_us > 1500:  # else the power cut it short
            was_down, self.pen_down = self.pen_down, time_us - self.rise_us < 1390
            self.servo_us = time_us
            if self.pen_down and not (was_down or self.may_draw or self.may_dot):
                self.problems.append("the pen came down unasked")

    def on_time(self):
        self.was_homing |= bool(self.said) and self.app.state == protocol.HOMING
        if self.true_steps != self.sampled:
            self.sampled, self.stepped_us = self.true_steps, self.now_us
            self.judge_motion()
        super().on_time()

    def judge_motion(self):
        (x, y), area = self.point_mm(), self.settings.safe_area
        beyond_mm = max(area.left_mm - x, x - area.right_mm, area.bottom_mm - y, y - area.top_mm)
        # The way back in from where the switches or the owner took it must start outside.
        self.is_outside = self.was_homing or (self.is_outside and beyond_mm > 0)
        if self.pen_down:
            self.ink.append((x, y))
        for is_wrong, problem in (
            (self.pen_down and not self.may_draw, "it drew unasked"),
            (beyond_mm > 1.2 and not (self.is_outside or self.overridden), "it left the safe area"),
            (self.tension() > 1.55 and not self.overridden, "it pulled the cords taut"),
            (not (self.said["homed"] or self.may_reel or self.was_homing), "it moved on a guess"),
            (self.still_by_us and self.now_us > self.still_by_us, "it did not halt"),
        ):
            if is_wrong:
                self.problems.append(problem)

    def serve(self):
        app, was_busy = self.app, self.app.is_busy()
        super().serve()
        if app.link.interrupted and not app.is_busy():
            self.power_cycle()  # as after mpremote
        if was_busy or app is not self.app or app.state != self.said["state"]:
            self.judge_status()

    def judge_status(self):
        self.said = said = self.status()
        assert not self.problems
        assert said["outcome"] not in NEVER
        self.seen.update((said["outcome"], said["state"]))
        if not said["homed"]:
            return
        believed = said["left_steps"], said["right_steps"]
        error = tuple(np.subtract(self.true_steps, believed))
        if error != self.error:
            assert self.was_homing, "it is wrong about its place"
            assert np.abs(np.subtract(error, self.learnt_error)).max() <= self.full_step
        self.error = error
        if self.may_learn and said["switches"] == 2:
            self.learnt_error = error

    @property
    def full_step(self):
        return self.settings.motors.microsteps

    def judge_rest(self):
        self.judge_status()
        said, drawings = self.said, [path_of(self.build, each) for each in (0, 1)]
        on_board = drawings.index(self.read(protocol.PATH_FILE))
        if self.ink:
            apart_mm = np.min([ink_of(each).query(self.ink)[0] for each in (0, 1)], axis=0)
            assert apart_mm.max() < INK_MM, "there is ink off the drawing"
        if not said["ticks"]:
            if self.ink and self.is_whole and said["outcome"] == "finished" and said["path_crc"]:
                assert KDTree(self.ink).query(ink_of(on_board).data[::40])[0].max() < INK_MM
                self.seen["whole drawing"] += 1
            self.ink, self.is_whole = [], True
        x, y = self.point_mm()
        area = self.settings.safe_area
        self.is_outside = not (
            area.left_mm < x < area.right_mm and area.bottom_mm < y < area.top_mm
        )
        self.overridden &= self.is_outside
        self.was_homing = False
        self.forget_requests()


class Owner:
    """Does anything at any moment, but never says that the gondola is at home when it is not."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.build = build = BUILDS[seed % len(BUILDS)]
        self.erase_ms = self.random.choice((45, 45, 400))
        rides = self.random.random() < 0.7
        self.wall = Judge(build, erase_ms=self.erase_ms, rides_flash_writes=rides)
        self.numbers, self.presses_us, self.free_us = itertools.count(), [], 0

    def meddle(self):
        """Start something, and interfere with it: often twice in the same moment."""
        wall, rand = self.wall, self.random
        wall.supply_on = wall.supply_on or rand.random() < 0.8
        after_s = 0.0
        if not wall.said["homed"] and rand.random() < 0.6:
            after_s = self.bring_home()
        wall.after(after_s, rand.choice((self.press, self.press, self.request)))
        for _ in range(rand.randrange(4)):
            after_s += rand.choice((0, 0.1, 1, 3)) * rand.random()
            kinds = [self.press, self.request, self.route, self.upload] * 2
            kinds += [self.cut_power, self.cut_in_a_write, self.cut_supply, self.rare_thing]
            wall.after(after_s, rand.choice(kinds))
        wall.run(idle_s=0.3)
        while wall.incoming or (not wall.said["homed"] and wall.now_us < self.free_us + 2.2e6):
            wall.run(idle_s=0.3)
        wall.flash.on_write = lambda *_: None
        wall.judge_rest()

    def bring_home(self):
        wall = self.wall
        if wall.said["switches"] == 2 and not wall.overridden and self.random.random() < 0.7:
            return 0
        wall.carry_to()
        if self.random.random() < 0.5:
            self.send("home")
            return 0.2
        for number in range(3):
            wall.after(0.3 * number, lambda: self.press(0.08))
        return 1.6

    def press(self, held_s=None):
        wall = self.wall
        held_s = held_s or self.random.choice((0.06, 0.1, 0.1, 0.1, 0.4, 2.1))
        if wall.now_us < self.free_us:
            return
        self.free_us = wall.now_us + held_s * 1e6 + 60_000
        self.presses_us = [*self.presses_us[-2:], wall.now_us]
        if wall.now_us - wall.stepped_us < 20_000:
            if held_s < 2 and not wall.incoming:
                self.expect_halt(1.6)
            else:
                wall.still_by_us = None
        else:
            wall.still_by_us = None
            wall.may_draw |= bool(wall.status()["homed"] or wall.said["ticks"])
        wall.button_down = True
        wall.after(held_s, self.let_go)

    def let_go(self):
        wall, presses_us = self.wall, self.presses_us
        wall.button_down = False
        is_third = len(presses_us) == 3 and presses_us[2] - presses_us[0] < 2.1e6 + self.stall_us
        if is_third and wall.app.state == protocol.INTERRUPTED:
            wall.carry_to()

    @property
    def stall_us(self):
        return 3000 * self.erase_ms

    def expect_halt(self, within_s):
        wall = self.wall
        wall.still_by_us = wall.still_by_us or wall.now_us + within_s * 1e6 + self.stall_us

    def send(self, request, data=None):
        line = f"\r#dtnd {next(self.numbers)} {request}".encode()
        self.wall.incoming.extend(line + (b"\r" if data is None else b":" + data))
        self.wall.still_by_us = None

    def request(self):
        wall, rand = self.wall, self.random
        amount = rand.choice((f"{rand.randrange(2000)}", f"0 {rand.randrange(1_000_001)}"))
        target = "{} {} {}".format(*self.steps(), rand.choice((60, 100)))
        reel = f"reel {rand.randrange(2)} {rand.randint(-150, 150)}"
        request = rand.choice(
            (
                *("draw", "resume", "resume", "pause", "stop", "status", "listen 1"),
                *(f"draw {amount}", f"resume {amount}", "pen-up", "pen-down", "pen 1500"),
                *(f"move {target}", f"move {target}", f"move {target} 2", reel, f"{reel} 1"),
                *("find-home", "find-home 1", "learn-switches", "lose-place"),
            )
        )
        verb, *numbers = request.split()
        if verb in ("find-home", "learn-switches") and wall.overridden:
            return
        wall.may_draw |= verb in ("draw", "resume") or request == "find-home 1"
        wall.is_whole &= not (verb in ("draw", "resume") and numbers)
        wall.may_dot |= verb == "pen-down"
        wall.may_learn |= verb == "learn-switches"
        if verb == "reel":
            wall.may_reel = True
            # With the place unknown, nothing can bound it.
            wall.overridden |= len(numbers) == 3 or not wall.status()["homed"]
        self.send(request)

    def steps(self):
        """Of a point that may lie outside the safe area."""
        area, rand = self.wall.settings.safe_area, self.random
        x, y = (
            rand.choice((low, high, rand.uniform(low - 15, high + 15), rand.uniform(-9, 9)))
            for low, high in ((area.left_mm, area.right_mm), (area.bottom_mm, area.top_mm))
        )
        return [round(steps) for steps in self.wall.settings.steps_at(x, y)]

    def route(self):
        """The host may be killed before the move."""
        count = self.random.randint(1, 3)
        for index in range(count):
            self.send("via {} {} {}".format(index, *self.steps()))
        if self.random.random() < 0.7:
            self.send(f"move 0 0 100 0 {count}")

    def upload(self):
        """New settings, a new drawing or both. The host may be killed in any chunk."""
        rand, build = self.random, self.build
        files = [
            (protocol.CONFIG_FILE, config_bytes(settings_of(build, rand.randrange(len(CHANGES))))),
            (protocol.PATH_FILE, path_of(build, rand.randrange(2))),
        ]
        files, requests = rand.sample(files, rand.randint(1, 2)), []
        for name, data in files:
            for offset in range(0, len(data), 600):
                crc = zlib.crc32(data[: offset + 600])
                sizes, _, text = escaped(data[offset : offset + 600]).partition(":")
                requests.append((f"file put {name} {offset} {crc} {sizes}", text.encode("latin-1")))
        sums = " ".join(f"{name} {zlib.crc32(data)}" for name, data in files)
        requests.append((f"file commit {int(rand.random() < 0.3)} {sums}", None))
        if rand.random() < 0.3:
            del requests[rand.randint(1, len(requests) - 1) :]
            request, text = requests.pop()
            requests.append((request, text[: rand.randrange(len(text))]))
        for number, request in enumerate(requests):
            self.wall.after(0.05 * number, lambda request=request: self.send(*request))

    def cut_power(self, image=None):
        self.wall.power_cycle(image)
        self.wall.stepped_us, self.wall.still_by_us = -1e9, None
        self.wall.overridden |= self.wall.may_reel

    def cut_in_a_write(self):
        writes = itertools.count(-self.random.randrange(6))

        def on_write(address, torn):
            if next(writes) == 0:
                image = bytearray(self.wall.flash.buffer)
                image[address : address + len(torn)] = torn
                self.cut_power(bytes(image))

        self.wall.flash.on_write = on_write

    def cut_supply(self):
        """The board outlives the motors' supply, or dies with it, or even before its warning."""
        wall = self.wall
        if wall.settings.board.supply_sense:
            wall.cut_supply()
            if self.random.random() < 0.5:
                wall.after(self.random.choice((0.01, 0.02, 0.05)), self.cut_power)

    def rare_thing(self):
        wall, kind = self.wall, self.random.randrange(3)
        if kind == 0:
            wall.incoming.extend(b"\r\x03")
        elif kind == 1:  # a host that does not read blocks a reply
            wall.still_by_us = None
            self.free_us = max(self.free_us, wall.now_us + 600_000)
            self.presses_us = self.presses_us and [wall.now_us] * 3
            wall.pass_us(500_000)
        elif wall.app.state != protocol.HOMING:
            wall.fault = self.random.choice(("swapped", *itertools.product((0, 1), (False, True))))


def try_sequences(seeds, monkeypatch):
    monkeypatch.setattr(job, "_CHECKPOINT_US", 600_000)
    seen = Counter()
    for seed in seeds:
        owner = Owner(seed)
        try:
            for _ in range(5):
                owner.meddle()
        except Exception as error:
            error.add_note(f"seed {seed}: {owner.build}, {owner.wall.said}")
            raise
        seen += owner.wall.seen
    return seen


def test_no_mishap_leads_to_a_wrong_move_or_wrong_ink(monkeypatch):
    seen = try_sequences(range(108), monkeypatch)
    assert {"whole drawing", "power-cut", "supply-lost", "pen-change", "stopped"} <= set(seen)
    assert min(seen["new draw.path"], seen["new plotter.json"]) > 10


@pytest.mark.long
def test_nor_does_any_of_ten_thousand_more_sequences(monkeypatch):
    seen = try_sequences(range(108, 10_108), monkeypatch)
    print(dict(seen))
    assert {"swapped", "left-stuck", "right-missing", "ctrl-c", "other-settings"} <= set(seen)
