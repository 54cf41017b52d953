"""A walk through the wiring. The plotter has no sensor, so the owner says what happened."""

import time
from collections.abc import Collection, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from dtnd.board import control, routes
from dtnd.board.link import Link
from dtnd.board.stored_settings import save_changes
from dtnd.board.transfer import send_settings
from dtnd.errors import DtndError
from dtnd.hardware.catalog import wiring
from dtnd.settings import Settings
from dtnd_firmware import protocol

BUTTON_S = 20
TWITCH_MM = 10.0
GENTLE_PERCENT = 50
SPEED_PERCENTS = (50, 75, 100, 125, 150, 200, 250, 300)
SPEED_MARGIN = 0.8  # the load is greater near the top of the wall than where the test runs
CRUISE_MM = 40.0
PARTS = ("button", "pen", "motors", "speed")
SIDES = ("left", "right")


@dataclass
class Question:
    """Set its `answer` before taking the next. A notice needs none."""

    text: str
    kind: Literal["notice", "confirm", "choose", "pulse_us"] = "notice"
    choices: tuple[str, ...] = ()
    answer: Any = None


Dialogue = Generator[Question, None, Any]


def _confirm(text: str) -> Dialogue:
    yield (question := Question(text, "confirm"))
    return question.answer


class Checkup:
    """Each part adds to `changes`, as tables of `plotter.toml`, or to `faults`."""

    def __init__(self, link: Link, settings: Settings, parts: Collection[str]) -> None:
        self._link, self._settings, self._parts = link, settings, parts or PARTS
        self._lets_out = [1, 1]  # the sign of the steps that let each output's cable out
        self.changes: dict[str, dict[str, Any]] = {}
        self.faults: list[str] = []

    def questions(self) -> Dialogue:
        """Run the check. Closing this early lifts the pen, and takes the motors back."""
        if {"motors", "speed"} & set(self._parts):
            yield from self._start_at_home()
        for part in PARTS:
            if part in self._parts:
                yield from getattr(self, f"_{part}")()

    def save(self, file: Path) -> Settings:
        """Write the changes to the owner's settings file, and to the board."""
        settings = save_changes(file, self._settings, self.changes)
        send_settings(self._link, settings)
        return settings

    def _start_at_home(self) -> Dialogue:
        status = self._link.status()
        if status.homed and any(status.steps):
            if not (yield from _confirm("The check starts at home. Drive the gondola there?")):
                raise DtndError("The motors and the speed are checked at home.")
            control.move(self._link, (0, 0), GENTLE_PERCENT)

    def _button(self) -> Dialogue:
        before = self._link.ask(protocol.LISTEN, BUTTON_S + 10).presses
        yield Question(f"Press the plotter's button within {BUTTON_S} s. Nothing will move.")
        deadline = time.monotonic() + BUTTON_S
        status = self._link.wait(lambda now: now.presses != before or time.monotonic() > deadline)
        # The press must have ended, even a long one, before presses count again.
        self._link.ask(protocol.LISTEN, 3)
        if status.presses != before:
            yield Question("The button works.")
        else:
            pin = wiring(self._settings).button
            self.faults.append(f"No press was seen. The button must join GPIO {pin} to ground.")

    def _pen(self) -> Dialogue:
        pen = self._settings.pen
        up_us = yield from self._height("up_us", pen.up_us, "Is the pen clear of the wall?")
        try:
            yield from self._height(
                "down_us", pen.down_us, "Does the pen touch the wall, and the arm not?"
            )
        finally:
            control.carry_out(self._link, protocol.PEN, up_us)

    def _motors(self) -> Dialogue:
        seen = (yield from self._twitch(0)), (yield from self._twitch(1))
        if None in seen:
            return
        if seen[0] == seen[1]:
            self.faults.append(f"Both outputs turned the {seen[0]} motor. Check the wiring.")
            return
        pins, motors = wiring(self._settings), self._settings.motors
        inverted = motors.invert_left, motors.invert_right
        for output, side in enumerate(seen):
            if side != SIDES[output]:
                self._change("board", f"{side}_pins", (pins.left, pins.right)[output])
            self._change(
                "motors", f"invert_{side}", inverted[output] ^ (self._lets_out[output] < 0)
            )

    def _speed(self) -> Dialogue:
        """Lift fast and sink gently: steps lost on the way up then cannot cancel out."""
        if not self._link.status().homed:
            yield Question("The speed test is left out until home is set.")
            return
        best_mm_s = 0.0
        question = (
            "The speed test lifts the gondola faster each time, until it loses steps. "
            "Mark exactly where it hangs. Ready?"
        )
        if not (yield from _confirm(question)):
            return
        for percent in SPEED_PERCENTS:
            speed_mm_s = self._settings.limits.speed_mm_s * percent / 100
            if not (self._can_step(speed_mm_s) and (steps := self._lift(speed_mm_s))):
                break
            control.try_speed(self._link, steps, percent)
            if not (yield from _confirm(f"At {speed_mm_s:g} mm/s, is it back on its mark?")):
                yield Question("Steps were lost. Afterwards, jog to the mark and set home.")
                break
            self._link.ask(protocol.HOME)
            best_mm_s = speed_mm_s
        if best_mm_s:
            self._change("limits", "speed_mm_s", max(1.0, round(best_mm_s * SPEED_MARGIN, 1)))
        else:
            self.faults.append(
                "No speed was safe. Check the motors' supply, lighten the gondola, make room above "
                "home, or halve limits.speed_mm_s and check again."
            )

    def _change(self, section: str, key: str, value: object) -> None:
        if getattr(getattr(self._settings, section), key) != value:
            self.changes.setdefault(section, {})[key] = value

    def _height(self, key: str, pulse_us: int, question: str) -> Dialogue:
        while True:
            control.carry_out(self._link, protocol.PEN, pulse_us)
            if (yield from _confirm(f"The servo's pulse is {pulse_us} µs. {question}")):
                self._change("pen", key, pulse_us)
                return pulse_us
            yield (other := Question("Pulse to try instead, in µs", "pulse_us"))
            pulse_us = other.answer

    def _twitch(self, output: int) -> Dialogue:
        """Turn one output's motor there and back, and return the side that it is on."""
        side = SIDES[output]
        yield Question(
            f"Watch the motors. The {side} one should let out {TWITCH_MM:g} mm of cable."
        )
        self._let_out(output, TWITCH_MM)
        try:
            if (yield from _confirm(f"Did the {side} cable get longer?")):
                return side
            yield (which := Question("Which motor turned?", "choose", (*SIDES, "neither")))
            if (seen := which.answer) == "neither":
                self.faults.append(self._dead_motor(output))
                return None
            if seen == side or not (yield from _confirm(f"Did the {seen} cable get longer?")):
                self._lets_out[output] = -1
            return seen
        finally:
            self._let_out(output, -TWITCH_MM)

    def _let_out(self, output: int, length_mm: float) -> None:
        cables_mm = (0.0, length_mm) if output else (length_mm, 0.0)
        control.jog(self._link, self._settings, cables_mm=cables_mm, percent=GENTLE_PERCENT)

    def _dead_motor(self, output: int) -> str:
        pins = wiring(self._settings)
        has_coils = self._settings.motors.driver == "uln2003"
        return (
            f"The {SIDES[output]} motor did not turn. Check its supply, the shared ground and that "
            f"{'IN1 to IN4' if has_coils else 'STEP and DIR'} go to GPIO "
            f"{', '.join(map(str, (pins.left, pins.right)[output]))} in that order."
        )

    def _can_step(self, speed_mm_s: float) -> bool:
        limits = replace(self._settings.limits, speed_mm_s=speed_mm_s)
        try:
            replace(self._settings, limits=limits).check()
        except DtndError:
            return False
        return True

    def _lift(self, speed_mm_s: float) -> routes.Steps | None:
        """Wind both cables in far enough to reach the speed, if the safe area has the room."""
        settings = self._settings
        ramps_mm = speed_mm_s**2 / settings.cable_acceleration_mm_s2
        for cruise_mm in (CRUISE_MM, CRUISE_MM / 4):
            left, right = routes.cable_steps(settings, (-ramps_mm - cruise_mm,) * 2)
            if routes.is_safe(settings, settings.position_at(left, right)):
                return left * self._lets_out[0], right * self._lets_out[1]
        return None
