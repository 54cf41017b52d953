"""The tables of `plotter.toml`: every value with its unit, bounds and default."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

from dtnd.errors import DtndError
from dtnd.files.units import parse_size
from dtnd.geometry import MAX_SIZE_MM, Area
from dtnd.machine.model import within

SWITCH_TOLERANCE_MM = 15.0  # how far from board.switch_cord_mm a switch may trip
SWITCH_CLEARANCE_MM = SWITCH_TOLERANCE_MM + 5


def _about(description: str) -> Meta:
    return Meta(description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of the file."""


class Machine(Section, frozen=True):
    """The wall. Calibration refines the first three."""

    span_mm: Annotated[
        float, within(200, MAX_SIZE_MM, "Distance between the two points where the cables hang")
    ] = 507.0
    home_drop_mm: Annotated[
        float, within(60, MAX_SIZE_MM, "How far the pen is below those points at home")
    ] = 440.0
    home_offset_mm: Annotated[
        float, within(-2000, 2000, "How far home lies to the right of the middle")
    ] = 0.0
    backlash_mm: Annotated[
        float, within(0, 5, "Cable travel lost when a motor reverses; 0 turns compensation off")
    ] = 0.0
    height_mm: Annotated[
        Annotated[float, Meta(ge=200, le=20_000)] | None,
        _about("Of those two points above the floor; an ordinary room if left out"),
    ] = None
    cord_length_mm: Annotated[
        Annotated[float, Meta(ge=100, le=20_000)] | None,
        _about("The most cord or belt that can hang from either point; enough if left out"),
    ] = None


_GondolaSize = Annotated[float, Meta(ge=0, le=150)] | None


class Gondola(Section, frozen=True):
    """Measurements that help calibration. It works without them."""

    cords_apart_mm: Annotated[
        _GondolaSize, _about("Between the points where the cords hold it")
    ] = None
    pen_below_mm: Annotated[_GondolaSize, _about("How far the pen is below those points")] = None
    mass_below_mm: Annotated[
        _GondolaSize, _about("How far its centre of mass is below the pen")
    ] = None


class Motors(Section, frozen=True):
    """The motors and what they wind."""

    driver: Annotated[
        Literal["uln2003", "step_dir"], _about("Four coil pins a motor, or a STEP/DIR driver")
    ] = "uln2003"
    steps_per_turn: Annotated[
        float, within(20, 100_000, "Full steps in one turn of the spool; may be fractional")
    ] = 2048.0
    microsteps: Annotated[
        int, within(1, 256, "Driver steps in a full step; a ULN2003 takes 1 (full) or 2 (half)")
    ] = 2
    spool_diameter_mm: Annotated[float, within(2, 200, "Diameter at the cord's centre")] = 35.0
    pulley_teeth: Annotated[int, within(0, 200, "Teeth of a belt pulley; 0 for a spool")] = 0
    belt_pitch_mm: Annotated[float, within(1, 20, "Distance between the belt's teeth")] = 2.0
    left_scale: Annotated[
        float, within(0.8, 1.25, "True over nominal cable travel of the left motor")
    ] = 1.0
    right_scale: Annotated[float, within(0.8, 1.25, "The same for the right motor")] = 1.0
    invert_left: Annotated[bool, _about("Reverse the left motor")] = False
    invert_right: Annotated[bool, _about("Reverse the right motor")] = False
    pulse_us: Annotated[int, within(1, 30, "Width of a STEP pulse")] = 3
    enable_active_low: Annotated[bool, _about("A low enable pin turns STEP/DIR drivers on")] = True


class Limits(Section, frozen=True):
    """What the planner keeps to, and the board checks again."""

    speed_mm_s: Annotated[float, within(1, 1000, "Top speed of each cable")] = 24.0
    draw_speed_mm_s: Annotated[
        Annotated[float, Meta(ge=0.5, le=1000)] | None,
        _about("Top speed of the pen while it draws; as fast as the cables if left out"),
    ] = None
    acceleration_mm_s2: Annotated[float, within(10, 10_000, "Top acceleration of each cable")] = (
        400.0
    )
    tolerance_mm: Annotated[
        float, within(0.01, 2, "How far the planned line may stray from the drawing")
    ] = 0.05
    min_tension: Annotated[
        float, within(0.02, 0.4, "Least pull on a cable in the safe area, in gondola weights")
    ] = 0.15
    max_tension: Annotated[
        float, within(1, 4, "Most pull on a cable in the safe area, in gondola weights")
    ] = 1.5
    max_rounding_steps: Annotated[
        float, within(1, 3.5, "Largest pen error from step rounding in the safe area")
    ] = 1.5


class Pen(Section, frozen=True):
    """The pen, and the servo that lifts it."""

    up_us: Annotated[int, within(500, 2500, "Servo pulse with the pen off the wall")] = 1600
    down_us: Annotated[int, within(500, 2500, "Servo pulse with the pen on the wall")] = 1150
    travel_ms: Annotated[int, within(40, 2000, "Time that the servo takes each way")] = 150
    width_mm: Annotated[float, within(0.05, 20, "Width of the pen's line, for shading")] = 0.5


class Sheet(Section, frozen=True):
    """The paper on the wall. Once it has a size, drawings centre on it and must stay on it."""

    size: Annotated[str, _about("Such as a3, a4-landscape or 500x700mm; empty for none")] = ""
    x_mm: Annotated[float, within(-4000, 4000, "How far its centre lies right of home")] = 0.0
    y_mm: Annotated[float, within(-4000, 4000, "How far its centre lies above home")] = 0.0

    @property
    def area(self) -> Area | None:
        return Area.around((self.x_mm, self.y_mm), parse_size(self.size)) if self.size else None

    def check(self, safe: Area) -> None:
        try:
            area = self.area
        except DtndError as error:
            raise DtndError(f"sheet.size: {error}") from error
        if not area and (self.x_mm or self.y_mm):
            raise DtndError('The sheet has a place but no size. Set sheet.size, as in "a4".')
        if area and not all(
            10 <= side_mm <= 100_000 for side_mm in (area.width_mm, area.height_mm)
        ):
            raise DtndError("Each side of sheet.size must be from 10 mm to 100 m.")
        if area and not safe.holds(Area.around(area.centre_mm, (20, 20))):
            raise DtndError(
                "The sheet's centre must lie 10 mm or more inside the safe area. "
                "Move the sheet, and change sheet.x_mm and sheet.y_mm."
            )


class Tracker(Section, frozen=True):
    """The paper's tick and gains."""

    tick_us: Annotated[int, within(100, 10_000, "Time between samples (the paper's g)")] = 1000
    gamma: Annotated[float, within(0.1, 200, "Proportional gain, per second")] = 5.0
    integral_gain: Annotated[
        float, within(0.05, 200, "Integral gain, per second (the paper's lambda)")
    ] = 1.0


_Pin = Annotated[int, Meta(ge=0, le=48)]


class Board(Section, frozen=True):
    """The board, its optional sensors, and any pins that differ from its defaults."""

    name: Annotated[str, _about("One of the names that `dtnd flash --help` lists")] = "pico"
    switches: Annotated[
        Literal["none", "beads", "counterweights"], _about("What trips the two homing switches")
    ] = "none"
    switch_cord_mm: Annotated[
        Annotated[float, Meta(ge=100, le=6000)] | None,
        _about("From where a cable hangs to the pen, when its switch trips"),
    ] = None
    switches_normally_open: Annotated[
        bool, _about("A tripped switch closes. Then a broken wire goes unnoticed")
    ] = False
    check_after_drawing: Annotated[
        bool, _about("Touch the switches after each drawing, and log the steps lost")
    ] = False
    supply_sense: Annotated[bool, _about("A divider brings the motors' supply to a pin")] = False
    supply_least_v: Annotated[
        float, within(0.5, 3, "Below this voltage at that pin, the supply has failed")
    ] = 2.2
    supply_warning_ms: Annotated[
        int, within(25, 2000, "How long the capacitor then keeps the motors turning")
    ] = 50
    holds_without_supply: Annotated[
        bool | None, _about("The gondola stays put unpowered; true of ULN2003 kits if left out")
    ] = None
    left_pins: Annotated[tuple[_Pin, ...] | None, _about("IN1 to IN4, or STEP and DIR")] = None
    right_pins: Annotated[tuple[_Pin, ...] | None, _about("IN1 to IN4, or STEP and DIR")] = None
    enable_pin: Annotated[_Pin | None, _about("Enable of both STEP/DIR drivers")] = None
    servo_pin: Annotated[_Pin | None, _about("Signal wire of the servo")] = None
    button_pin: Annotated[_Pin | None, _about("The button, whose other leg is grounded")] = None
    led_pin: Annotated[_Pin | None, _about("The status LED")] = None
    left_switch_pin: Annotated[_Pin | None, _about("Its other leg is grounded")] = None
    right_switch_pin: Annotated[_Pin | None, _about("The same for the right switch")] = None
    supply_pin: Annotated[_Pin | None, _about("The middle of the supply's divider")] = None

    def cord_limits_mm(self) -> tuple[float, float]:
        """The shortest and the longest cord that keep clear of the switches."""
        if self.switches == "none" or not self.switch_cord_mm:
            return 0.0, math.inf
        if self.switches == "beads":
            return self.switch_cord_mm + SWITCH_CLEARANCE_MM, math.inf
        return 0.0, self.switch_cord_mm - SWITCH_CLEARANCE_MM
