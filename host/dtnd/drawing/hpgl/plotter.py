"""The moves of an HPGL plotter. Points are in its own units, 40 to the millimetre."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dtnd.drawing.hpgl.frame import Frame
from dtnd.drawing.hpgl.ink import Ink, Step
from dtnd.drawing.hpgl.instructions import decode_polyline
from dtnd.drawing.hpgl.labels import Lettering

_SMOOTH_CHORD_DEG = 5  # the default; a coarser chord is meant to show, as in a hexagon


class Plotter:
    def __init__(self, ink: Ink) -> None:
        self.ink, self.frame, self.lettering = ink, Frame(), Lettering()
        self.at = 0j
        self.is_down = self.is_relative = self.chords_are_angles = False
        self._may_dot = False  # the pen has come down, and has not moved since
        self._in_polygon = False
        self._rings: list[list[Step]] = []
        self._ring_is_open = False
        self._reach: list[complex] = []  # points whose bounds hold the rings

    def set_pen_down(self, is_down: bool) -> None:
        if not is_down:
            self.dot()
            self.ink.lift()
        elif not self.is_down:
            self._may_dot = not self._in_polygon
        self.is_down = is_down

    def dot(self) -> None:
        if self._may_dot:
            self._go(self.at, self.at)

    def select_pen(self, number: float = 0) -> None:
        self.dot()
        self.ink.flush()
        self.ink.pen = int(number)

    def points(self, numbers: Sequence[float], is_relative: bool) -> list[complex]:
        """Relative points are all measured from where the pen is now."""
        if len(numbers) % 2:
            raise ValueError("a point lacks its y")
        pairs = map(complex, numbers[::2], numbers[1::2])
        if is_relative:
            return [self.at + self.frame.vector(pair) for pair in pairs]
        return [self.frame.point(pair) for pair in pairs]

    def move(self, numbers: Sequence[float]) -> None:
        for i in range(0, len(numbers), 2):
            (end,) = self.points(numbers[i : i + 2], self.is_relative)
            self._go(end, end)

    def move_encoded(self, text: bytes) -> None:
        for item in decode_polyline(text):
            if isinstance(item, int):
                self.select_pen(item)
                continue
            point, is_absolute, draws = item
            self.set_pen_down(draws)
            end = self.frame.point(point) if is_absolute else self.at + self.frame.vector(point)
            self._go(end, end)

    def bezier(self, numbers: Sequence[float], is_relative: bool) -> None:
        for i in range(0, len(numbers), 6):
            first, second, end = points = self.points(numbers[i : i + 6], is_relative)
            parts = tuple(part for point in points for part in (point.real, point.imag))
            self._go(("cubic_to", parts), end, (first, second))

    def arc(self, centre: complex, sweep_deg: float, chord_deg: float = 0) -> None:
        radius = self.frame.in_file_units(self.at - centre)  # it is round in the file's units
        sweep = math.radians(max(-720, min(sweep_deg, 720)))
        chord_deg = min(abs(chord_deg), 180) if self.chords_are_angles else 0

        def on_arc(angle: float) -> complex:
            return centre + self.frame.vector(radius * cmath.rect(1, angle))

        if chord_deg > _SMOOTH_CHORD_DEG:
            chords = math.ceil(abs(math.degrees(sweep)) / chord_deg - 1e-9)
            for corner in (on_arc(sweep * (i + 1) / chords) for i in range(chords)):
                self._go(corner, corner)
            return
        end = self.at if abs(sweep_deg) == 360 else on_arc(sweep)
        axes = self.frame.vector(radius), self.frame.vector(radius * 1j)
        square = [centre + x * axes[0] + y * axes[1] for x in (-1, 1) for y in (-1, 1)]
        self._go(("arc_to", (*axes, sweep, end.real, end.imag)), end, square)

    def arc_through(self, middle: complex, end: complex, chord_deg: float = 0) -> None:
        b, c = (self.frame.in_file_units(point - self.at) for point in (middle, end))
        turn = (b.conjugate() * c).imag
        if not c:
            self.arc((self.at + middle) / 2, 360, chord_deg)
        elif abs(turn) <= 1e-9 * abs(b) * abs(c):
            self._go(end, end)
        else:
            centre = (abs(b) ** 2 * c - abs(c) ** 2 * b) / (2j * turn)
            sweep_deg = math.degrees(cmath.phase(1 - c / centre)) % math.copysign(360, turn)
            self.arc(self.at + self.frame.vector(centre), sweep_deg, chord_deg)

    def circle(self, radius: float, chord_deg: float = 0) -> None:
        with self._excursion(self.at + self.frame.vector(radius)) as centre:
            self.arc(centre, 360, chord_deg)

    def rectangle(self, corner: complex) -> None:
        """Put it in the polygon buffer."""
        self._rings = [list(ring := box_ring(self.at, corner))]
        self._reach = ring

    def wedge(self, radius: float, start_deg: float, sweep_deg: float, chord: float = 0) -> None:
        """Put it in the polygon buffer."""
        rim = self.at + self.frame.vector(cmath.rect(radius, math.radians(start_deg)))
        self.polygon_mode(0)
        with self._excursion(rim if abs(sweep_deg) >= 360 else self.at) as centre:
            self._go(rim, rim)
            self.arc(centre, max(-360, min(sweep_deg, 360)), chord)
        self.polygon_mode(2)

    def polygon_mode(self, mode: float = 0) -> None:
        if mode == 0:
            self._rings, self._reach, self._may_dot = [], [], False
        self._close_ring()
        self._in_polygon = mode != 2

    def edge_polygon(self) -> None:
        self.ink.edge(self._rings)

    def fill_polygon(self, rule: float = 0) -> None:
        self.ink.fill(self._rings, self._reach, even_odd=rule == 0)

    def label(self, text: str) -> None:
        self._may_dot = False
        for part in re.findall(r"[\b\n\r]|[^\0-\x1f\x7f]+", text):
            if part == "\r":
                self.at = self.lettering.line_start
            elif part in "\b\n":
                self.step_characters(*((-1, 0) if part == "\b" else (0, -1)))
            else:
                strokes, self.at = self.lettering.letter(part, self.at, self.frame)
                self.ink.lines(strokes)

    def step_characters(self, *cells_and_lines: float) -> None:
        cells, lines = cells_and_lines or (0, -1)
        start = self.at if cells_and_lines else self.lettering.line_start
        self.at = start + self.lettering.step(self.frame, cells, lines)
        self.lettering.line_start += self.lettering.step(self.frame, 0, lines)

    @contextmanager
    def _excursion(self, start: complex) -> Iterator[complex]:
        """Draw from `start`, whatever the pen's state, and come back."""
        home, was_down = self.at, self.is_down
        self._close_ring()
        self.at, self.is_down = start, True
        yield home
        self._close_ring()
        self.at, self.is_down = home, was_down

    def _close_ring(self) -> None:
        if self._ring_is_open:
            self._rings[-1].append(self._rings[-1][0])
        self._ring_is_open = False

    def _go(self, step: Step, end: complex, reach: Sequence[complex] = ()) -> None:
        if not self._in_polygon:
            if self.is_down:
                self.ink.add(self.at, step, end)
        elif self.is_down:
            if not self._ring_is_open:
                self._rings.append([self.at])
                self._reach.append(self.at)
            self.ink.count(1 + len(reach))
            self._rings[-1].append(step)
            self._reach += (end, *reach)
            self._ring_is_open = True
        else:
            self._close_ring()
        self.at = self.lettering.line_start = end
        self._may_dot = False


def box_ring(one: complex, other: complex) -> list[complex]:
    return [one, complex(other.real, one.imag), other, complex(one.real, other.imag), one]
