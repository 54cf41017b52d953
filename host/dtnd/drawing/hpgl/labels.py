"""A plotter's lettering: every character in a cell of one size."""

from dataclasses import dataclass

from dtnd.drawing.glyphs import CAP_HEIGHT, Stroke, glyph_of
from dtnd.drawing.hpgl.frame import UNITS_PER_MM, Frame, stretched

_CAP_WIDTH = 16  # in font units
_DEFAULT_SIZE = (2.85 + 3.75j) * UNITS_PER_MM


@dataclass
class Lettering:
    size: complex = _DEFAULT_SIZE  # a capital's width and height
    size_is_relative: bool = False  # then in percent of the frame
    direction: complex = 1
    slant: float = 0
    extra: complex = 0j  # spacing, in cells and lines
    anchor: int = 1  # as on a keypad that is turned: 1 is bottom left, 3 top left, 9 top right
    line_start: complex = 0j

    def set_size_cm(self, *size: float) -> None:
        self.size = complex(*size) * 10 * UNITS_PER_MM if size else _DEFAULT_SIZE
        self.size_is_relative = False

    def set_size_in_percent(self, width: float = 0.75, height: float = 1.5) -> None:
        self.size, self.size_is_relative = complex(width, height), True

    def set_direction(self, direction: complex) -> None:
        self.direction = direction / abs(direction) if direction else 1

    def step(self, frame: Frame, cells: float, lines: float) -> complex:
        """So many characters on, and lines up."""
        pitch = complex(1.5 * cells * (1 + self.extra.real), 2 * lines * (1 + self.extra.imag))
        return stretched(pitch, self._size(frame)) * self.direction

    def letter(self, text: str, at: complex, frame: Frame) -> tuple[list[Stroke], complex]:
        """The strokes of one line with no control characters, and where the pen ends."""
        size, cell = self._size(frame), self.step(frame, 1, 0)
        column, row = divmod((self.anchor - 1) % 10, 3)
        shift = -cell * (len(text) - 1 / 3) * column / 2 - 0.5j * size.imag * row * self.direction
        if 10 < self.anchor < 20:  # stand off from the point
            shift += stretched(complex(1 - column, 1 - row) / 2, size) * self.direction
        strokes = []
        for place, character in enumerate(text):
            glyph = glyph_of(character) or glyph_of("?")
            for stroke in glyph.strokes if glyph else ():
                upright = (
                    stretched(complex(0.5 + p.real / _CAP_WIDTH, p.imag / CAP_HEIGHT), size)
                    for p in stroke
                )
                start = at + shift + place * cell
                strokes.append(
                    [start + (p + p.imag * self.slant) * self.direction for p in upright]
                )
        return strokes, at if column else at + len(text) * cell

    def _size(self, frame: Frame) -> complex:
        percent = (frame.p2 - frame.p1) / 100
        return stretched(self.size, percent) if self.size_is_relative else self.size
