"""Pens, line types, fills and the window: how a plotter's moves become painted shapes."""

import cmath
import math
from collections.abc import Sequence

from dtnd.drawing.canvas import Canvas
from dtnd.drawing.hpgl.frame import UNITS_PER_MM
from dtnd.drawing.painting import BLACK, NO_CLIP, Matrix, Paint, Style
from dtnd.files.limits import MAX_POINTS, too_much

# A point to move to, or the name of a method of the canvas with its arguments.
Step = complex | tuple[str, tuple[object, ...]]

# The language's own palette, with darker yellow and cyan as pens have them.
_PALETTE = (BLACK, "#ff0000", "#00a000", "#e0c000", "#0000ff", "#ff00ff", "#00b0b0", "#804000")
# On and off, in percent of a pattern's length.
LINE_TYPES: dict[int, Sequence[float]] = {
    1: (0, 100),
    2: (50, 50),
    3: (70, 30),
    4: (80, 10, 0, 10),
    5: (70, 10, 10, 10),
    6: (50, 10, 10, 10, 10, 10),
    7: (70, 10, 0, 10, 0, 10),
    8: (50, 10, 0, 10, 10, 10, 0, 10),
}


class Ink:
    """Call `flush` before changing an attribute."""

    def __init__(self, has_pens: bool) -> None:
        self.canvas = Canvas()
        self.pen = 1
        self.colours: dict[int, str] = {}
        self.dashes: tuple[float, ...] = ()
        self.shade = 1.0
        self.hatch: tuple[float, tuple[float, ...]] | None = None  # its spacing and angles
        self.is_on_page = True  # other pages are run through, and leave no ink
        self.has_marks = False  # on the current page
        self._has_pens = has_pens
        self._groups: dict[int, int] = {}
        self._clip = NO_CLIP
        self._end: complex | None = None  # of the subpath that is being traced
        self._steps = 0
        self._to_mm: Matrix = (1 / UNITS_PER_MM, 0, 0, 1 / UNITS_PER_MM, 0, 0)

    def add(self, start: complex, step: Step, end: complex) -> None:
        self.count(1)
        if self._colour() is None:
            return
        self.has_marks = True
        if self.is_on_page:
            if start != self._end:
                self.canvas.move_to(start.real, start.imag)
            self._trace(step)
            self._end = end

    def lift(self) -> None:
        self._end = None

    def flush(self) -> None:
        self._end = None
        colour = self._colour() or BLACK
        self._paint(Style(stroke=Paint(colour), cap="round", dashes=self.dashes), self._clip)

    def lines(self, strokes: Sequence[Sequence[complex]], clip: int | None = None) -> None:
        """Solid lines, whatever the line type."""
        self.flush()
        if (colour := self._colour()) and self._trace_all(strokes):
            style = Style(stroke=Paint(colour), cap="round")
            self._paint(style, self._clip if clip is None else clip)

    def edge(self, rings: Sequence[Sequence[Step]]) -> None:
        self.flush()
        if self._colour() and self._trace_all(rings):
            self.flush()

    def fill(self, rings: Sequence[Sequence[Step]], box: Sequence[complex], even_odd: bool) -> None:
        """`box` is points whose bounds hold the rings."""
        self.flush()
        if not (colour := self._colour()) or not self._trace_all(rings):
            return
        if not self.hatch:
            self._paint(Style(fill=Paint(colour, self.shade), even_odd=even_odd), self._clip)
            return
        with self.canvas.clip(self._clip) as clip:
            self._paint(Style(fill=Paint(BLACK), even_odd=even_odd), NO_CLIP)
        spacing, angles = self.hatch
        for turn in (cmath.rect(1, angle) for angle in angles):
            xs, ys = zip(*(((p / turn).real, (p / turn).imag) for p in box), strict=True)
            rows = range(math.ceil(min(ys) / spacing), math.floor(max(ys) / spacing) + 1)
            self.count(2 * (rows.stop - rows.start))
            ends = min(xs), max(xs)
            self.lines([[complex(x, row * spacing) * turn for x in ends] for row in rows], clip)

    def set_axes(self, turn: complex, shift: complex) -> None:
        self.flush()
        turn, shift = turn / UNITS_PER_MM, shift / UNITS_PER_MM
        self._to_mm = turn.real, turn.imag, -turn.imag, turn.real, shift.real, shift.imag

    def set_window(self, ring: Sequence[complex] = ()) -> None:
        self.flush()
        self._clip = NO_CLIP
        if ring:
            with self.canvas.clip() as clip:
                self._trace_ring(ring)
                self._paint(Style(fill=Paint(BLACK)), NO_CLIP)
            self._clip = clip

    def _colour(self) -> str | None:
        """None while no pen is held. A file that never takes one means its only one."""
        if self.pen in self.colours:
            return self.colours[self.pen]
        if self.pen > 0:
            return _PALETTE[(self.pen - 1) % len(_PALETTE)]
        return None if self._has_pens else BLACK

    def _paint(self, style: Style, clip: int) -> None:
        if self.pen not in self._groups:
            self._groups[self.pen] = self.canvas.group(f"pen {self.pen}")
        self.canvas.paint(style, self._to_mm, clip, self._groups[self.pen])

    def _trace_all(self, rings: Sequence[Sequence[Step]]) -> bool:
        self.has_marks |= bool(rings)
        for ring in rings if self.is_on_page else ():
            self._trace_ring(ring)
        return self.is_on_page and bool(rings)

    def _trace_ring(self, ring: Sequence[Step]) -> None:
        self.count(len(ring))
        assert isinstance(ring[0], complex)
        self.canvas.move_to(ring[0].real, ring[0].imag)
        for step in ring[1:]:
            self._trace(step)

    def _trace(self, step: Step) -> None:
        if isinstance(step, complex):
            self.canvas.line_to(step.real, step.imag)
        else:
            getattr(self.canvas, step[0])(*step[1])

    def count(self, steps: int) -> None:
        """Refuse a file that takes too many."""
        self._steps += steps
        if self._steps > MAX_POINTS:
            raise too_much(f"{MAX_POINTS:,} points")
