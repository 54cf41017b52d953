"""The scaling points P1 and P2, and how they turn the file's units into the plotter's."""

from dataclasses import dataclass, field

UNITS_PER_MM = 40
_A4 = 250 + 596j, 10250 + 7796j  # P1 and P2 of an HP 7475A


def stretched(vector: complex, scale: complex) -> complex:
    return complex(vector.real * scale.real, vector.imag * scale.imag)


@dataclass
class Frame:
    page: tuple[complex, complex] = _A4
    p1: complex = _A4[0]
    p2: complex = _A4[1]
    scaling: list[float] = field(default_factory=list)  # the numbers of SC
    origin: complex = 0j
    scale: complex = 1 + 1j  # for x, and for y
    quarter_turns: int = 0  # of the axes on the paper, anticlockwise

    @property
    def to_paper(self) -> tuple[complex, complex]:
        """A factor and a shift. Turned axes start from another corner of the paper."""
        size = sum(self.page)
        corners = 0j, complex(size.real, 0), size, complex(0, size.imag)
        return 1j**self.quarter_turns, corners[self.quarter_turns]

    @property
    def _turned_page(self) -> tuple[complex, complex]:
        low, high = (complex(corner.imag, corner.real) for corner in self.page)
        return (low, high) if self.quarter_turns % 2 else self.page

    @property
    def is_assumed(self) -> bool:
        """Whether the size rests on a paper that the file does not name."""
        is_default = self.page == _A4 and (self.p1, self.p2) in (_A4, self._turned_page)
        return bool(self.scaling) and self.scaling[4:5] != [2] and is_default

    def set_page(self, length: float = 0, width: float = 0, *_: float) -> None:
        if length > 0 and width > 0:
            self.page = 0j, complex(max(length, width), min(length, width))
            self.set_points()

    def set_points(self, *numbers: float) -> None:
        size = self.p2 - self.p1
        self.p1, self.p2 = self._turned_page
        if numbers:
            self.p1 = complex(numbers[0], numbers[1])
            self.p2 = complex(numbers[2], numbers[3]) if numbers[2:] else self.p1 + size
        self.set_scaling(*self.scaling)

    def set_points_in_percent(self, *numbers: float) -> None:
        low, high = self._turned_page
        size = (high - low) / 100
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        points = [low + stretched(complex(*pair), size) for pair in pairs]
        self.set_points(*(part for point in points for part in (point.real, point.imag)))

    def set_scaling(self, *numbers: float) -> None:
        self.scaling, self.origin, self.scale = list(numbers), 0j, 1 + 1j
        if not numbers:
            return
        left, right, bottom, top, *options = numbers
        kind, x_share, y_share = options + [0, 50, 50][len(options) :]
        size, start = self.p2 - self.p1, self.p1
        if kind == 2:
            self.scale = complex(right, top)
        else:
            x, y = size.real / (right - left), size.imag / (top - bottom)
            if kind == 1:  # the same scale for both, and the room to spare is shared out
                least = min(abs(x), abs(y))
                spare = stretched(size, complex(1 - least / abs(x), 1 - least / abs(y)))
                start += stretched(spare, complex(x_share, y_share) / 100)
                x, y = least * x / abs(x), least * y / abs(y)
            self.scale = complex(x, y)
        self.origin = start - stretched(complex(left, bottom), self.scale)

    def point(self, point: complex) -> complex:
        return self.origin + stretched(point, self.scale)

    def vector(self, vector: complex) -> complex:
        return stretched(vector, self.scale)

    def in_file_units(self, vector: complex) -> complex:
        return complex(vector.real / self.scale.real, vector.imag / self.scale.imag)
