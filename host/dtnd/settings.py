"""The owner's `plotter.toml`: every value with its unit, bounds and default."""

import math
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct

from dtnd.errors import DtndError
from dtnd.files.units import parse_size
from dtnd.geometry import MAX_SIZE_MM, Area, Geometry
from dtnd.machine.kinematics import Values
from dtnd.machine.model import Model, ideal_sizes
from dtnd.machine.stability import is_stable
from dtnd.mapping import Mapping

CLAMP_MARGIN = 1.1  # the tracker overshoots a little, and a planned path must never be clamped
MAX_TICK_TRAVEL_MM = 0.375  # the fixed-point tracker's range for one cable in one tick
STEP_OVERHEAD_US = 16  # what one STEP pulse costs the output, its own width aside
SWITCH_TOLERANCE_MM = 15.0  # how far from board.switch_cord_mm a switch may trip
_SWITCH_CLEARANCE_MM = SWITCH_TOLERANCE_MM + 5
GONDOLA_BELOW_PEN_MM = 150.0  # with its weight, which must clear the floor
# With no height given, the pen goes as low as it can in an ordinary room, or this far below home.
_ASSUMED_DEPTH_MM, _ASSUMED_BELOW_HOME_MM = 2000.0, 300.0
_MOST_MODEL_SHIFT = 0.2  # of the span
_UNFIT_MODEL = "[model] does not suit this machine. Delete that section, and calibrate again."


def _range(low: float, high: float, description: str) -> Meta:
    return Meta(ge=low, le=high, description=description)


def _about(description: str) -> Meta:
    return Meta(description=description)


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of the file."""


class Machine(Section, frozen=True):
    """The wall. Calibration refines the first three."""

    span_mm: Annotated[
        float, _range(200, MAX_SIZE_MM, "Distance between the two points where the cables hang")
    ] = 507.0
    home_drop_mm: Annotated[
        float, _range(60, MAX_SIZE_MM, "How far the pen is below those points at home")
    ] = 440.0
    home_offset_mm: Annotated[
        float, _range(-2000, 2000, "How far home lies to the right of the middle")
    ] = 0.0
    backlash_mm: Annotated[
        float, _range(0, 5, "Cable travel lost when a motor reverses; 0 turns compensation off")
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
        float, _range(20, 100_000, "Full steps in one turn of the spool; may be fractional")
    ] = 2048.0
    microsteps: Annotated[
        int, _range(1, 256, "Driver steps in a full step; a ULN2003 takes 1 (full) or 2 (half)")
    ] = 2
    spool_diameter_mm: Annotated[float, _range(2, 200, "Diameter at the cord's centre")] = 35.0
    pulley_teeth: Annotated[int, _range(0, 200, "Teeth of a belt pulley; 0 for a spool")] = 0
    belt_pitch_mm: Annotated[float, _range(1, 20, "Distance between the belt's teeth")] = 2.0
    left_scale: Annotated[
        float, _range(0.8, 1.25, "True over nominal cable travel of the left motor")
    ] = 1.0
    right_scale: Annotated[float, _range(0.8, 1.25, "The same for the right motor")] = 1.0
    invert_left: Annotated[bool, _about("Reverse the left motor")] = False
    invert_right: Annotated[bool, _about("Reverse the right motor")] = False
    pulse_us: Annotated[int, _range(1, 30, "Width of a STEP pulse")] = 3
    enable_active_low: Annotated[bool, _about("A low enable pin turns STEP/DIR drivers on")] = True


class Limits(Section, frozen=True):
    """What the planner keeps to, and the board checks again."""

    speed_mm_s: Annotated[float, _range(1, 1000, "Top speed of each cable")] = 24.0
    draw_speed_mm_s: Annotated[
        Annotated[float, Meta(ge=0.5, le=1000)] | None,
        _about("Top speed of the pen while it draws; as fast as the cables if left out"),
    ] = None
    acceleration_mm_s2: Annotated[float, _range(10, 10_000, "Top acceleration of each cable")] = (
        400.0
    )
    tolerance_mm: Annotated[
        float, _range(0.01, 2, "How far the planned line may stray from the drawing")
    ] = 0.05
    min_tension: Annotated[
        float, _range(0.02, 0.4, "Least pull on a cable in the safe area, in gondola weights")
    ] = 0.15
    max_tension: Annotated[
        float, _range(1, 4, "Most pull on a cable in the safe area, in gondola weights")
    ] = 1.5
    max_rounding_steps: Annotated[
        float, _range(1, 3.5, "Largest pen error from step rounding in the safe area")
    ] = 1.5


class Pen(Section, frozen=True):
    """The pen, and the servo that lifts it."""

    up_us: Annotated[int, _range(500, 2500, "Servo pulse with the pen off the wall")] = 1600
    down_us: Annotated[int, _range(500, 2500, "Servo pulse with the pen on the wall")] = 1150
    travel_ms: Annotated[int, _range(40, 2000, "Time that the servo takes each way")] = 150
    width_mm: Annotated[float, _range(0.05, 20, "Width of the pen's line, for shading")] = 0.5


class Sheet(Section, frozen=True):
    """The paper on the wall. Once it has a size, drawings centre on it and must stay on it."""

    size: Annotated[str, _about("Such as a3, a4-landscape or 500x700mm; empty for none")] = ""
    x_mm: Annotated[float, _range(-4000, 4000, "How far its centre lies right of home")] = 0.0
    y_mm: Annotated[float, _range(-4000, 4000, "How far its centre lies above home")] = 0.0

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

    tick_us: Annotated[int, _range(100, 10_000, "Time between samples (the paper's g)")] = 1000
    gamma: Annotated[float, _range(0.1, 200, "Proportional gain, per second")] = 5.0
    integral_gain: Annotated[
        float, _range(0.05, 200, "Integral gain, per second (the paper's lambda)")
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
        float, _range(0.5, 3, "Below this voltage at that pin, the supply has failed")
    ] = 2.2
    supply_warning_ms: Annotated[
        int, _range(25, 2000, "How long the capacitor then keeps the motors turning")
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
            return self.switch_cord_mm + _SWITCH_CLEARANCE_MM, math.inf
        return 0.0, self.switch_cord_mm - _SWITCH_CLEARANCE_MM


class Settings(Section, frozen=True, dict=True):
    """Everything in `plotter.toml`. `Settings()` is the paper's kit."""

    machine: Machine = Machine()
    gondola: Gondola = Gondola()
    motors: Motors = Motors()
    limits: Limits = Limits()
    pen: Pen = Pen()
    sheet: Sheet = Sheet()
    tracker: Tracker = Tracker()
    board: Board = Board()
    model: Model = Model()

    @property
    def tick_s(self) -> float:
        return self.tracker.tick_us / 1e6

    @property
    def geometry(self) -> Geometry:
        """The ideal machine, which the board's tracker follows."""
        machine, model = self.machine, self.model
        span_mm, drop_mm = ideal_sizes(
            machine.span_mm, machine.home_drop_mm, model.cords_apart_mm, model.pen_below_mm
        )
        return Geometry.around_home(span_mm, drop_mm, machine.home_offset_mm)

    @property
    def mapping(self) -> Mapping:
        return Mapping(self.geometry, self.model)

    def steps_at(self, x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
        """Each motor's steps from home to a point on the wall, not rounded."""
        return self.mapping.steps_at(x_mm, y_mm, self.step_mm)

    def position_at(self, left_steps: Values, right_steps: Values) -> tuple[Values, Values]:
        """The point on the wall at these steps from home."""
        return self.mapping.position_at(left_steps, right_steps, self.step_mm)

    @cached_property
    def safe_area(self) -> Area:
        """Where the pen may go on the wall."""
        machine, limits = self.machine, self.limits
        depth_mm = max(_ASSUMED_DEPTH_MM, machine.home_drop_mm + _ASSUMED_BELOW_HOME_MM)
        if machine.height_mm:
            depth_mm = machine.height_mm - GONDOLA_BELOW_PEN_MM
        shortest_mm, longest_mm = self.board.cord_limits_mm()
        return self.geometry.safe_area(
            limits.min_tension,
            limits.max_tension,
            limits.max_rounding_steps,
            lowest_mm=machine.home_drop_mm - depth_mm,
            shortest_cord_mm=shortest_mm,
            longest_cord_mm=min(longest_mm, machine.cord_length_mm or math.inf),
        )

    @cached_property
    def ideal_area(self) -> Area:
        """The safe area as the board knows it."""
        return self.mapping.ideal_around(self.safe_area)

    @property
    def step_mm(self) -> tuple[float, float]:
        """Cable travel in one driver step, left and right."""
        motors = self.motors
        turn_mm = motors.pulley_teeth * motors.belt_pitch_mm or math.pi * motors.spool_diameter_mm
        nominal = turn_mm / (motors.steps_per_turn * motors.microsteps)
        return nominal * motors.left_scale, nominal * motors.right_scale

    @property
    def cable_speed_mm_s(self) -> float:
        """The speed to plan for: a spool found to be small must not make its motor turn faster."""
        return self.limits.speed_mm_s * self._derating

    @property
    def cable_acceleration_mm_s2(self) -> float:
        """The acceleration to plan for, derated like the speed."""
        return self.limits.acceleration_mm_s2 * self._derating

    @property
    def _derating(self) -> float:
        return min(1.0, self.motors.left_scale, self.motors.right_scale)

    def check(self) -> None:
        """Refuse values that are each in range, but do not work together."""
        self._check_room()
        self._check_switches()
        motors, tracker, area = self.motors, self.tracker, self.safe_area
        if motors.driver == "uln2003" and motors.microsteps > 2:
            raise DtndError("motors.microsteps must be 1 or 2 for a ULN2003.")
        if not 0.001 <= min(self.step_mm) <= max(self.step_mm) <= 0.5:
            raise DtndError(
                f"One step would be {max(self.step_mm):.2g} mm, outside 0.001 to 0.5 mm. "
                "Check motors.steps_per_turn, motors.microsteps and the spool or pulley."
            )
        if not is_stable(tracker.gamma, tracker.integral_gain, self.tick_s):
            raise DtndError(
                "The tracker would be unstable. Lower tracker.integral_gain or tracker.tick_us, "
                "or set tracker.gamma to about five times the integral gain."
            )
        if abs(self.pen.up_us - self.pen.down_us) < 20:
            raise DtndError("pen.up_us and pen.down_us must differ by 20 or more to lift the pen.")
        if not area.holds(Area(-1, -1, 1, 1)):
            raise DtndError(
                f"Home lies outside the safe area (x {area.left_mm:g} to {area.right_mm:g} mm, "
                f"y {area.bottom_mm:g} to {area.top_mm:g} mm from home). Move home: "
                "machine.home_drop_mm works best between half the span and the span."
            )
        self.sheet.check(area)
        if self.model != Model() and not (
            self.mapping.largest_shift_mm(area) < _MOST_MODEL_SHIFT * self.machine.span_mm
        ):
            raise DtndError(_UNFIT_MODEL)
        shortest_step_us = (
            STEP_OVERHEAD_US + motors.pulse_us if motors.driver == "step_dir" else 100
        )
        for top_mm_s, cure in (
            (MAX_TICK_TRAVEL_MM / self.tick_s, "shorten tracker.tick_us"),
            (min(self.step_mm) * 1e6 / shortest_step_us, "use fewer motors.microsteps"),
        ):
            if self.cable_speed_mm_s * CLAMP_MARGIN > top_mm_s:
                raise DtndError(
                    f"limits.speed_mm_s is more than the board can step. Lower it to "
                    f"{top_mm_s // CLAMP_MARGIN:g}, or {cure}."
                )

    def _check_room(self) -> None:
        machine, geometry = self.machine, self.geometry
        if min(geometry.span_mm, geometry.anchor_y_mm) < 50:
            raise DtndError(_UNFIT_MODEL)
        for key, needed_mm in (
            ("height_mm", machine.home_drop_mm + GONDOLA_BELOW_PEN_MM),
            ("cord_length_mm", max(geometry.lengths(0.0, 0.0))),
        ):
            if (getattr(machine, key) or math.inf) < needed_mm + 10:
                raise DtndError(
                    f"machine.{key} must be {math.ceil(needed_mm + 10)} or more for the gondola "
                    "to hang at home. Measure it again, or move home up."
                )

    def _check_switches(self) -> None:
        board, geometry = self.board, self.geometry
        if board.switches == "none":
            if board.check_after_drawing:
                raise DtndError("board.check_after_drawing needs board.switches. Set or remove it.")
            return
        if board.switches == "beads":
            # Both cords at the end of the search must still pull no harder than the limit.
            sine = 1 / (2 * self.limits.max_tension)
            least_mm = geometry.span_mm / 2 / math.sqrt(1 - sine**2) + SWITCH_TOLERANCE_MM
            # The safe area must reach above home, even in its corners.
            left_mm, _, right_mm, _ = self.safe_area
            corners = geometry.lengths(left_mm, 5)[0], geometry.lengths(right_mm, 5)[1]
            most_mm = min(corners) - _SWITCH_CLEARANCE_MM
        else:
            least_mm = max(geometry.lengths(0.0, 0.0)) + 2 * _SWITCH_CLEARANCE_MM
            floor_mm = (self.machine.height_mm or math.inf) - GONDOLA_BELOW_PEN_MM
            longest_mm = math.hypot(geometry.span_mm / 2, min(floor_mm, MAX_SIZE_MM))
            most_mm = min(longest_mm, self.machine.cord_length_mm or math.inf) - SWITCH_TOLERANCE_MM
        if least_mm > most_mm:
            cure = "down" if board.switches == "beads" else "up"
            raise DtndError(
                f"There is no room for switches with {board.switches}. Move home {cure}."
            )
        if not least_mm <= (board.switch_cord_mm or 0) <= most_mm:
            raise DtndError(
                f"With {board.switches}, board.switch_cord_mm must be from {math.ceil(least_mm)} "
                f"to {math.floor(most_mm)}: the length from where a cable hangs to the pen, when "
                "its switch trips. Move the switches if that is not so."
            )
