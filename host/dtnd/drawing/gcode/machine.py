"""Runs G-code, and records its moves and everything that might be working a pen."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable

from dtnd.drawing.curves import Sketch
from dtnd.drawing.gcode.arcs import arc_from
from dtnd.drawing.gcode.unknown import Form, UnknownCodes
from dtnd.drawing.gcode.words import Lexer, Words
from dtnd.drawing.model import LeftOut
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_POINTS, too_much

# How a node is reached. A signal changes IN_PLACE, and a JUMP never draws.
IN_PLACE, RAPID, FEED, JUMP = range(4)
UNKNOWN = math.inf  # a signal that has not been set, and so lifts the pen
E_AXIS = "the E axis"

_MOTIONS = frozenset((0, 1, 2, 3, 5, 5.1))
_UNITS_MM = {20: 25.4, 70: 25.4, 21: 1.0, 71: 1.0}
# Modes that do not change the drawing, and may share a line with a move.
_HARMLESS_MODES = frozenset(
    (8, 9, 15, 40, 43, 44, 49, 50, 61, 61.1, 64, 69, 80, 93, 94, 95, 96, 97, 98, 99)
)
# Commands whose X, Y and Z are not a move: dwell, probing, levelling and tool lengths.
_NO_MOVE = frozenset((4, 28.1, 29, 30.1, 31, 32, 33, 38.2, 38.3, 38.4, 38.5, 43.1))
_UNSUPPORTED = {16: "polar coordinates", 51: "scaling", 68: "rotation"}
_SWITCHES = {106: 107, 7: 9, 8: 9, 10: 11, 62: 63, 64: 65, 42: 42}  # on, and off
_SWITCHED_BY = {code: off for on, off in _SWITCHES.items() for code in (on, off)}
_SERVOS = frozenset((280, 300, 340))
_OTHER_AXES = frozenset("ABCEUVW")
_PAUSES = frozenset((0, 1, 600))
_DIRECTION = "switch M3/M4"
# Waits, reports, heaters and limits of speed, which change between moves but cannot be a pen.
_HOUSEKEEPING = frozenset((400, 73, 104, 105, 109, 114, 140, 190, *range(201, 206), 220, 221, 900))


class Machine:
    """The modal state of a plotter that starts at X0 Y0, in millimetres and absolute."""

    def __init__(self) -> None:
        self.sketch = Sketch()
        self.kinds = array("b")
        self.lines = array("i")
        # For each signal, pairs of a node and the value from the move to that node on.
        self.signals: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self.pens: list[tuple[int, str]] = []  # a node, and the pen that is asked for there
        self.unknown = UnknownCodes()
        self.relative_z_moves = 0
        self.counts_filament = False  # E is relative, or is reset between moves
        self.first_placed = math.inf  # the first node after a move to where the pen already is
        self.notes: dict[str, None] = {}
        self._lexer = Lexer()
        self._line = 0
        self._x = self._y = self._z = 0.0
        self._offsets = {"X": 0.0, "Y": 0.0, "Z": 0.0}
        self._unit_mm = 1.0
        self._motion: float | None = None
        self._plane, self._work_system = 17.0, 54.0
        self._is_relative = self._has_absolute_centres = self._has_ended = False
        self._has_fed = self._has_moved = False
        self._is_spindle_on: bool | None = None
        self._direction = 0, True  # the node from which M3, or else M4, has held
        self._power: float | None = None
        self._extruded, self._extrudes_relatively = 0.0, False
        self._tool = ""
        self._spline_exit = 0j
        self._other_axes: dict[str, float] = {}
        self._add_node(IN_PLACE)

    def run(self, lines: Iterable[str]) -> None:
        for self._line, line in enumerate(lines, 1):
            try:
                if words := self._lexer.words(line):
                    if self._has_ended:
                        if any(letter in "XY" for letter, _ in words):
                            self.notes[LeftOut("Moves after M2 or M30 are not drawn.")] = None
                        continue
                    self._execute(words)
                elif words is None and not self._has_ended:
                    self._unknown(self._lexer.unknown)
            except (ValueError, OverflowError) as error:
                raise DtndError(
                    f"line {self._line}: {error}. Correct the line, or export plainer G-code."
                ) from error

    def _execute(self, words: Words) -> None:
        """Run a line. A second motion or M code starts a new block, as some plotters allow."""
        g_codes: list[float] = []
        m_code: float | None = None
        values: dict[str, float] = {}
        for letter, text in words:
            value = float(text or 0)
            if letter == "G":
                if (
                    value in _MOTIONS
                    and ("X" in values or "Y" in values or "Z" in values or m_code in _SERVOS)
                    and not _MOTIONS.isdisjoint(g_codes)
                ):
                    self._block(g_codes, m_code, values)
                    g_codes, m_code, values = [], None, {}
                g_codes.append(value)
            elif letter == "M":
                if m_code is not None:
                    self._block(g_codes, m_code, values)
                    g_codes, values = [], {}
                m_code = value
            elif letter in values and letter in "XYZIJR":
                raise ValueError(f"{letter} is given twice")
            else:
                values[letter] = value
        self._block(g_codes, m_code, values)

    def _block(self, g_codes: list[float], m_code: float | None, values: dict[str, float]) -> None:
        if m_code is not None:
            # X, Y, Z and S after a printer's M code are that code's own.
            if not self._m_code(m_code, values) and _MOTIONS.isdisjoint(g_codes):
                values = {}
        elif "S" in values and 4 not in g_codes:
            self._set_spindle(self._is_spindle_on, values["S"])
        if "T" in values:
            self._tool = f"T{values['T']:g}"
            self._ask_for_pen(self._tool)
        command = None
        for code in g_codes:
            if code in _MOTIONS:
                self._motion = code
            elif not self._set_mode(code):
                command = code
        if command is not None:
            self._command(command, values)
        elif values:
            self._move(values)
        if m_code in (2, 30):
            self._has_ended = True

    def _set_mode(self, code: float) -> bool:
        if code in _UNITS_MM:
            self._unit_mm = _UNITS_MM[int(code)]
        elif code in (90, 91):
            self._is_relative = code == 91
        elif code in (90.1, 91.1):
            self._has_absolute_centres = code == 90.1
        elif code in (17, 18, 19):
            self._plane = code
        elif 54 <= code < 60:
            if self._has_fed and code != self._work_system:
                raise ValueError(f"G{code:g} moves to an origin that only the other machine knows")
            self._work_system = code
        elif code in (41, 42):
            self.notes["Cutter compensation (G41, G42) is not applied."] = None
        elif code in _UNSUPPORTED:
            raise ValueError(f"G{code:g} ({_UNSUPPORTED[int(code)]}) is not supported")
        else:
            return code in _HARMLESS_MODES
        return True

    def _command(self, code: float, values: dict[str, float]) -> None:
        """A G code that takes the line's coordinates for itself."""
        axes = {axis: values[axis] * self._unit_mm for axis in "XYZ" if axis in values}
        if code == 92 or (code == 10 and values.get("L") == 20):
            self._extruded = values.get("E", self._extruded)
            self.counts_filament |= "E" in values and self._has_moved
            if not self._has_moved:  # the file only says where it starts
                self._jump(axes.get("X", self._x), axes.get("Y", self._y))
            here = {"X": self._x, "Y": self._y, "Z": self._z}
            if "z" not in self.signals:
                here["Z"] = self._z = axes.get("Z", self._z)
            self._offsets.update((axis, here[axis] - value) for axis, value in axes.items())
        elif code in (92.1, 92.2):
            self._offsets = dict.fromkeys("XYZ", 0.0)
        elif code in (28, 30, 53):
            if code != 53:
                axes = dict.fromkeys(axes or "XYZ", 0.0)
            if "Z" in axes and "z" in self.signals:
                self._signal("z", UNKNOWN)
            self._jump(axes.get("X", self._x), axes.get("Y", self._y))
        elif code in _NO_MOVE or (code in (10, 52) and axes and not self._has_fed):
            pass  # an origin that is set before drawing only places the drawing
        elif axes:
            raise ValueError(f"G{code:g} is not supported, and could change the drawing")
        else:
            self._unknown(_form(f"G{code:g}", values))

    def _m_code(self, code: float, values: dict[str, float]) -> bool:
        """Returns whether the other words of the line keep their usual meaning."""
        if code in (3, 4, 5):
            if code != 5:
                self._set_direction(code == 3)
            self._set_spindle(code != 5, values.get("S", self._power))
        elif code in _SERVOS:
            # With a pitch and a duration, M300 is a beep.
            if "S" in values and not (code == 300 and ("P" in values or values["S"] >= 254)):
                number = f" P{values['P']:g}" if values.get("P") else ""
                self._signal(f"servo M{code:g}{number}", values["S"], adds_node=True)
            elif values.get("S", 0) < 254:
                self._unknown(_form(f"M{code:g}", values))
            return False
        elif code in _SWITCHED_BY:
            off = _SWITCHED_BY[int(code)]
            is_on = code in _SWITCHES and values.get("S", 1) > 0
            name = "M42" if off == 42 else f"M{off - 1}"
            if is_on and values:  # it may also go between two strengths, or two pins
                self.unknown.add(len(self.kinds), _form(name, values))
            if not self._signal(f"switch {name}", float(is_on), adds_node=True):
                self._add_node(IN_PLACE)
            return off == 9
        elif code == 1 and values:  # a wait of so many seconds, or mDraw's angle of the pen
            self._unknown(_form("M1", values))
            return False
        elif code in _PAUSES:
            self._ask_for_pen(self._lexer.message or f"after line {self._line}")
            return False
        elif code in (82, 83):
            self._extrudes_relatively = code == 83
        elif code in (97, 98):
            raise ValueError("subroutines are not supported")
        elif code not in (2, 6, 30):
            if code not in _HOUSEKEEPING:
                self._unknown(_form(f"M{code:g}", values))
            return False
        return True

    def _unknown(self, form: Form) -> None:
        self.unknown.add(len(self.kinds), form)
        self._add_node(IN_PLACE)

    def _ask_for_pen(self, name: str) -> None:
        if not self.pens or self.pens[-1][1] != name:
            self.pens.append((len(self.kinds), name))

    def _set_direction(self, is_m3: bool) -> None:
        """M3 and M4 in turn, with no M5 between them, can only be working a pen."""
        node, was_m3 = self._direction
        if self._is_spindle_on and is_m3 != was_m3:
            if not self.signals[_DIRECTION]:
                self.signals[_DIRECTION].fromlist([node, float(was_m3)])
            self._signal(_DIRECTION, float(is_m3), adds_node=True)
        if not self._is_spindle_on or is_m3 != was_m3:
            self._direction = len(self.kinds), is_m3

    def _set_spindle(self, is_on: bool | None, power: float | None) -> None:
        self._is_spindle_on, self._power = is_on, power
        changed = is_on is not None and self._signal("m3", float(is_on))
        if power is not None:
            changed |= self._signal("power", UNKNOWN if is_on is False else power)
        if changed:
            self._add_node(IN_PLACE)

    def _signal(self, name: str, value: float, adds_node: bool = False) -> bool:
        """Record a value that holds from the next node on, and say whether it is a change."""
        changes = self.signals[name]
        if changes and changes[-1] == value:
            return False
        if not value > -math.inf:
            raise ValueError("a number is too large")
        changes.fromlist([len(self.kinds), value])
        if adds_node:
            self._add_node(IN_PLACE)
        return True

    def _add_node(self, kind: int) -> None:
        self.sketch.xy.fromlist([self._x, self._y])
        self._note_node(kind)

    def _note_node(self, kind: int) -> None:
        self.kinds.append(kind)
        self.lines.append(self._line)
        if len(self.kinds) > MAX_POINTS:
            raise too_much(f"{MAX_POINTS:,} moves")

    def _jump(self, x: float, y: float) -> None:
        self._x, self._y = x, y
        self._add_node(JUMP)

    def _move(self, values: dict[str, float]) -> None:
        unit, is_relative, offsets = self._unit_mm, self._is_relative, self._offsets
        x, y, motion = self._x, self._y, self._motion
        if "X" in values:
            x = values["X"] * unit + (x if is_relative else offsets["X"])
        if "Y" in values:
            y = values["Y"] * unit + (y if is_relative else offsets["Y"])
        changed = False
        if "Z" in values:
            self._z = values["Z"] * unit + (self._z if is_relative else offsets["Z"])
            changed = self._signal("z", round(self._z, 6))
            self.relative_z_moves += changed and is_relative
        if "E" in values or "extruder" in self.signals:
            self._extrude(values.get("E"))
        for axis in values.keys() & _OTHER_AXES:
            if values[axis] == (0 if is_relative else self._other_axes.get(axis)):
                continue
            self._other_axes[axis] = values[axis]
            form = Form(f"the {axis} axis", (values[axis],), f"{axis}{values[axis]:g}")
            self.unknown.add(len(self.kinds), form)
            changed = True
        is_curve = motion and motion > 1 and not values.keys().isdisjoint("XYIJR")
        if not is_curve and x == self._x and y == self._y:
            if changed:
                self._add_node(IN_PLACE)
            if "X" in values or "Y" in values:
                self.first_placed = min(self.first_placed, len(self.kinds))
            return
        start = complex(self._x, self._y)
        self._x, self._y, self._has_moved = x, y, True
        if not motion:
            self._add_node(RAPID)
            return
        self._has_fed = True
        if not is_curve:
            self._add_node(FEED)
        elif motion >= 5:
            self._spline(start, complex(x, y), values)
        else:
            self._arc(start, complex(x, y), values, is_clockwise=motion == 2)

    def _extrude(self, position: float | None) -> None:
        is_relative = self._is_relative or self._extrudes_relatively
        self.counts_filament |= is_relative and position is not None
        origin = 0 if is_relative else self._extruded
        self._signal("extruder", float(position is not None and position > origin))
        self._extruded = self._extruded if position is None else position

    def _spline(self, start: complex, end: complex, values: dict[str, float]) -> None:
        handle = complex(values.get("I", 0), values.get("J", 0)) * self._unit_mm
        if self._motion == 5.1:  # a quadratic, whose one control point is I and J from its start
            first, second = start + handle * 2 / 3, end + (start + handle - end) * 2 / 3
        else:  # without I and J, a cubic continues the one before
            first = start + (handle if "I" in values or "J" in values else self._spline_exit)
            second = end + complex(values.get("P", 0), values.get("Q", 0)) * self._unit_mm
        self._spline_exit = end - second
        self.sketch.cubic_to(first.real, first.imag, second.real, second.imag, end.real, end.imag)
        self._note_node(FEED)

    def _arc(
        self, start: complex, end: complex, values: dict[str, float], is_clockwise: bool
    ) -> None:
        if self._plane != 17:
            if start.real != end.real and start.imag != end.imag:
                raise ValueError("a helix outside the XY plane is not supported")
            self._add_node(FEED)  # seen from above, an upright arc is a line
            return
        origin = complex(self._offsets["X"], self._offsets["Y"])
        origin = origin if self._has_absolute_centres else start
        radius, sweep = arc_from(start, end, origin, values, self._unit_mm, is_clockwise)
        self.sketch.arc_to(radius, radius * 1j, sweep, end.real, end.imag)
        self._note_node(FEED)


def _form(code: str, values: dict[str, float]) -> Form:
    words = {letter: value for letter, value in values.items() if letter not in "NFXYZ"}
    text = " ".join([code, *(f"{letter}{value:g}" for letter, value in words.items())])
    return Form(code, tuple(words.values()), text)
