"""The owner's `plotter.toml`: what follows from its tables, and whether they work together."""

import math
from functools import cached_property

from dtnd.errors import DtndError
from dtnd.geometry import MAX_SIZE_MM, Area, Geometry
from dtnd.machine.kinematics import Values
from dtnd.machine.model import Model, ideal_sizes
from dtnd.machine.stability import is_stable
from dtnd.mapping import Mapping
from dtnd.settings.sections import SWITCH_CLEARANCE_MM
from dtnd.settings.sections import SWITCH_TOLERANCE_MM as SWITCH_TOLERANCE_MM
from dtnd.settings.sections import Board as Board
from dtnd.settings.sections import Gondola as Gondola
from dtnd.settings.sections import Limits as Limits
from dtnd.settings.sections import Machine as Machine
from dtnd.settings.sections import Motors as Motors
from dtnd.settings.sections import Pen as Pen
from dtnd.settings.sections import Section as Section
from dtnd.settings.sections import Sheet as Sheet
from dtnd.settings.sections import Tracker as Tracker

CLAMP_MARGIN = 1.1  # the tracker overshoots a little, and a planned path must never be clamped
MAX_TICK_TRAVEL_MM = 0.375  # the fixed-point tracker's range for one cable in one tick
STEP_OVERHEAD_US = 16  # what one STEP pulse costs the output, its own width aside
GONDOLA_BELOW_PEN_MM = 150.0  # with its weight, which must clear the floor
# With no height given, the pen goes as low as it can in an ordinary room, or this far below home.
_ASSUMED_DEPTH_MM, _ASSUMED_BELOW_HOME_MM = 2000.0, 300.0
_CORD_DOUBT_MM = 10.0  # how wrong a fitted cord may be at the top, far from the measured sheet
_TAPE_DOUBT_MM = 10.0  # how wrong the span and the drop may be before calibration
_LEAST_ABOVE_HOME_MM = 10.0  # the gondola was hung at home by hand, so that much is safe
_MOST_MODEL_SHIFT = 0.2  # of the span
_UNFIT_MODEL = "[model] does not suit this machine. Delete that section, and calibrate again."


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
    def pen_geometry(self) -> Geometry:
        """With cords measured right to the pen, as the owner does for the switches."""
        machine = self.machine
        return Geometry.around_home(machine.span_mm, machine.home_drop_mm, machine.home_offset_mm)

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
        top_mm = max(self._highest_safe_mm() // 1, _LEAST_ABOVE_HOME_MM)
        return self._area_if_exact._replace(top_mm=min(self._area_if_exact.top_mm, top_mm))

    @cached_property
    def _area_if_exact(self) -> Area:
        machine, limits = self.machine, self.limits
        depth_mm = max(_ASSUMED_DEPTH_MM, machine.home_drop_mm + _ASSUMED_BELOW_HOME_MM)
        if machine.height_mm:
            depth_mm = machine.height_mm - GONDOLA_BELOW_PEN_MM
        gondola_mm = self.pen_geometry.lengths(0.0, 0.0)[0] - self.geometry.lengths(0.0, 0.0)[0]
        shortest_mm, longest_mm = (limit - gondola_mm for limit in self.board.cord_limits_mm())
        return self.geometry.safe_area(
            limits.min_tension,
            limits.max_tension,
            limits.max_rounding_steps,
            lowest_mm=machine.home_drop_mm - depth_mm,
            shortest_cord_mm=shortest_mm,
            longest_cord_mm=min(longest_mm, machine.cord_length_mm or math.inf),
        )

    def _highest_safe_mm(self) -> float:
        """How high the pen may go, given how far the machine may be from its settings."""
        machine, motors, geometry = self.machine, self.motors, self.geometry
        tension = self.limits.max_tension
        # A fit that finds no gondola may only have missed it, so it counts as no calibration.
        if self.model.cords_apart_mm:
            # Where the cords are flat, the pen rises by 2T for each millimetre that they are short.
            return geometry.top_if_built_as(geometry, 0, tension) - 2 * tension * _CORD_DOUBT_MM
        # Of the builds that docs/calibration.md allows, the one whose cords come taut first.
        if motors.pulley_teeth:
            pen_below_mm, overwind = 45.0, 0.002
        else:  # a spool that is 2% large, and a second layer of cord 0.5 mm thick
            pen_below_mm, overwind = 30.0, 0.02 + 1 / motors.spool_diameter_mm
        tightest = Geometry.around_home(
            machine.span_mm + _TAPE_DOUBT_MM,
            machine.home_drop_mm - _TAPE_DOUBT_MM - pen_below_mm,
            machine.home_offset_mm,
        )
        return geometry.top_if_built_as(tightest, overwind, tension)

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
            self.mapping.largest_shift_mm(self._area_if_exact)
            < _MOST_MODEL_SHIFT * self.machine.span_mm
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
        board, geometry = self.board, self.pen_geometry
        if board.switches == "none":
            if board.check_after_drawing:
                raise DtndError("board.check_after_drawing needs board.switches. Set or remove it.")
            return
        if board.switches == "beads":
            # Both cords at the end of the search must still pull no harder than the limit.
            least_mm = geometry.shortest_cords_mm(self.limits.max_tension) + SWITCH_TOLERANCE_MM
            # The safe area must reach above home, even in its corners.
            left_mm, _, right_mm, _ = self.safe_area
            corners = geometry.lengths(left_mm, 5)[0], geometry.lengths(right_mm, 5)[1]
            most_mm = min(corners) - SWITCH_CLEARANCE_MM
        else:
            least_mm = max(geometry.lengths(0.0, 0.0)) + 2 * SWITCH_CLEARANCE_MM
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
