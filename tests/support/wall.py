"""A small machine whose sensors and supply can fail, and that knows where its pen truly is.

It sees only the pins, and shares no code with the firmware.
"""

import math

from dtnd.settings_file import settings_from
from support.bench import Bench

SPAN_MM, DROP_MM = 200, 160
DRIVERS = {
    "half steps": {"steps_per_turn": 512, "microsteps": 2},
    "full steps": {"steps_per_turn": 1024, "microsteps": 1},
    "step/dir": {"driver": "step_dir", "steps_per_turn": 512, "microsteps": 2},
}
SWITCH_CORDS_MM = {"none": None, "beads": 128, "counterweights": 280}
OVERTRAVEL_MM = 4  # a bead or a counterweight then meets a hard stop
WARNING_US = 50_000


def small_machine(driver="half steps", switches="none", board=(), **changes):
    tables = {
        "machine": {"span_mm": SPAN_MM, "home_drop_mm": DROP_MM},
        "motors": DRIVERS[driver],
        "limits": {"speed_mm_s": 50, "acceleration_mm_s2": 1000},
        "board": {"switches": switches, "switch_cord_mm": SWITCH_CORDS_MM[switches]},
    }
    tables["board"] |= {"holds_without_supply": True, **dict(board)}
    for name, table in changes.items():
        tables[name] = {**tables.get(name, {}), **table}
    return settings_from(tables)


class Wall(Bench):
    """`fault` is "swapped", or a side and what its switch reads whatever happens."""

    fault = None
    _supply_failed_us = 0

    def is_switch_tripped(self, side):
        if self.fault == "swapped":
            side = 1 - side
        elif self.fault and self.fault[0] == side:
            return self.fault[1]
        return super().is_switch_tripped(side)

    def cut_supply(self):
        if self.supply_on:
            self.supply_on, self._supply_failed_us = False, self.now_us

    def on_pins(self, time_us, before, levels):
        self._pins_us, (left, right) = time_us, self.true_steps
        super().on_pins(time_us, before, levels)
        board = self.settings.board
        if board.switch_cord_mm:
            sign = -1 if board.switches == "beads" else 1
            for side, steps in enumerate((left, right)):
                presses_on = (self.motors[side].steps - steps) * sign > 0
                if (
                    presses_on
                    and (self.cord_mm(side) - board.switch_cord_mm) * sign > OVERTRAVEL_MM
                ):
                    self.motors[side].steps = steps

    def has_motor_power(self):
        return self.supply_on or self._pins_us < self._supply_failed_us + WARNING_US

    def cord_mm(self, side):
        return math.hypot(SPAN_MM / 2, DROP_MM) + self.motors[side].steps * self.step_mm

    @property
    def step_mm(self):
        return math.pi * 35 / 1024

    def point_mm(self):
        left, right = self.cord_mm(0), self.cord_mm(1)
        x = (left**2 - right**2) / (2 * SPAN_MM)
        return x, DROP_MM - math.sqrt(max(0, left**2 - (x + SPAN_MM / 2) ** 2))

    def tension(self):
        """The greater of the two, in gondola weights."""
        x, y = self.point_mm()
        pulls = self.cord_mm(0) * (SPAN_MM / 2 - x), self.cord_mm(1) * (SPAN_MM / 2 + x)
        return max(pulls) / (SPAN_MM * max(DROP_MM - y, 1e-9))

    def carry_to(self, x_mm=0, y_mm=0):
        """The owner turns the spools by hand."""
        for motor, anchor_mm in zip(self.motors, (-SPAN_MM / 2, SPAN_MM / 2), strict=True):
            cord_mm = math.hypot(x_mm - anchor_mm, DROP_MM - y_mm)
            motor.steps = round((cord_mm - math.hypot(anchor_mm, DROP_MM)) / self.step_mm)
            motor.phase = None

    def lose_place(self):
        self.request("reel 0 20 1").after(0.2, self.power_cycle).run()
        return self
