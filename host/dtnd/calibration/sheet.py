"""A calibration sheet: its marks, the settings that drew it, and what the ruler said."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtnd.calibration.errors import Pair, ReadingsError
from dtnd.calibration.machine import LEFT_STEP, MODEL, Build, Floats
from dtnd.errors import DtndError
from dtnd.geometry import A4_MM, MAX_SIZE_MM, Area
from dtnd.settings import Settings

SMALLEST_PAPER_MM = (120.0, 100.0)
MOST_BACKLASH_MM = 5.0
_RULER_ERROR_MM, _TAPE_ERROR_MM = 0.25, 0.5  # one standard deviation of a careful reading


class _Layout(NamedTuple):
    """Stored readings name the marks, so a name must never move."""

    places: dict[str, tuple[float, float]]  # parts of the way to the outermost marks
    margins_mm: tuple[float, float, float]  # from those to the sides, bottom and top, on A4
    pairs: str  # a single letter is that mark to the bottom edge


# The result of a search for the least expected worst error. All distances fit a 30 cm ruler on A4,
# and any one can be checked by the rest. The margins just keep a kit's ink on the paper.
_TWELVE_MARKS = _Layout(
    {
        "J": (-1, 1), "K": (-0.35, 0.88), "L": (0.35, 0.88), "M": (1, 1),
        "N": (-1, 0.07), "P": (1, 0.07), "Q": (-0.4, -0.27), "R": (0.4, -0.27),
        "S": (-1, -1), "T": (-0.2, -1), "U": (0.2, -1), "W": (1, -1),
    },
    (11.5, 10, 15),
    "JL JM JQ JS KM KW LS MR MW NU PT QW RS SW J M N P S W",
)  # fmt: skip
# Version 1 drew these. On a small sheet, the backlash gauge leaves room for no more.
_EIGHT_MARKS = _Layout(
    {
        "A": (-1, 1), "B": (-0.59, 1), "C": (0.59, 1), "D": (1, 1),
        "E": (-1, -1), "F": (-0.45, -1), "G": (0.45, -1), "H": (1, -1),
    },
    (16.5, 15, 15),
    "AC AD AE AG BD BE BH CE CH DF DH EG EH FH A B C D E H",
)  # fmt: skip
NAMES = (*_EIGHT_MARKS.places, *_TWELVE_MARKS.places)
_ROOMY_MM = (200.0, 160.0)
_BARE_EDGE_MM = 3.0  # has no ink, so it may lie above the safe area
# Each edge of the paper, and the direction from it into the sheet.
EDGES = {"left": (1, 0), "bottom": (0, 1), "right": (-1, 0), "top": (0, -1)}


class Reading(NamedTuple):
    """The distance from a mark to another, or to an edge of the paper."""

    start: str
    end: str
    mm: float


class Sheet(NamedTuple):
    """Readings mean something only together with the settings that drew the marks."""

    drawn_with: Build
    backlash_mm: float  # what was compensated while it was drawn
    paper_mm: tuple[float, float]
    readings: tuple[Reading, ...] = ()
    spool_mm: float = 35.0  # its diameter, or 0 for belts: it tells the fit what to expect

    @classmethod
    def blank(cls, settings: Settings, paper_mm: tuple[float, float] | None = None) -> "Sheet":
        """The sheet that these settings draw: A4 lying down, or as much of it as is safe."""
        area = settings.safe_area
        top_mm = area.top_mm + _BARE_EDGE_MM
        room_mm = 2 * min(-area.left_mm, area.right_mm), 2 * min(-area.bottom_mm, top_mm)
        width, height = paper_mm or (min(A4_MM[0], room_mm[0]), min(A4_MM[1], room_mm[1]))
        if not (
            SMALLEST_PAPER_MM[0] <= width <= room_mm[0]
            and SMALLEST_PAPER_MM[1] <= height <= room_mm[1]
        ):
            raise DtndError(
                f"The pattern cannot be {width:g} x {height:g} mm. It needs at least "
                f"{SMALLEST_PAPER_MM[0]:g} x {SMALLEST_PAPER_MM[1]:g} mm, and the safe area holds "
                f"{room_mm[0]:g} x {room_mm[1]:g} mm around home. Choose other paper, or "
                "move home to where the map of the wall suggests."
            )
        return cls(Build.of(settings), settings.machine.backlash_mm, (width, height)).on(settings)

    def on(self, settings: Settings) -> "Sheet":
        """The same sheet, on the kind of machine that these settings describe."""
        motors = settings.motors
        return self._replace(spool_mm=0.0 if motors.pulley_teeth else motors.spool_diameter_mm)

    def is_like(self, other: "Sheet") -> bool:
        """Whether two sheets were drawn alike."""
        return self.drawn_with.is_same(other.drawn_with) and self.paper_mm == other.paper_mm

    @property
    def is_possible(self) -> bool:
        """Whether numbers that were read from a file could have drawn a sheet."""
        span_mm, drop_mm, offset_mm, *steps_mm = self.drawn_with.vector[:MODEL].tolist()
        width, height = self.paper_mm
        return (
            SMALLEST_PAPER_MM[0] <= width <= span_mm - 2 * abs(offset_mm) <= span_mm <= MAX_SIZE_MM
            and SMALLEST_PAPER_MM[1] / 2 <= height / 2 < drop_mm <= MAX_SIZE_MM
            and all(1e-4 < step_mm < 200 for step_mm in steps_mm)
            and 0 <= self.backlash_mm <= MOST_BACKLASH_MM
        )

    @property
    def paper(self) -> Area:
        return Area.around((0, 0), self.paper_mm)

    @property
    def ruler_mm(self) -> float:
        """How far a typical reading is off, unless the owner says."""
        return _TAPE_ERROR_MM if max(self.paper_mm) > A4_MM[0] else _RULER_ERROR_MM

    @property
    def enlargement(self) -> float:
        """Margins and lettering grow with the paper, as an uncalibrated machine's errors do."""
        return max(1.0, min(self.paper_mm) / min(A4_MM))

    @property
    def marks(self) -> dict[str, tuple[float, float]]:
        side_mm, bottom_mm, top_mm = (mm * self.enlargement for mm in self._layout.margins_mm)
        width_mm, height_mm = self.paper_mm
        x_mm, y_mm = width_mm / 2 - side_mm, (height_mm - bottom_mm - top_mm) / 2
        return {
            name: (float(round(x * x_mm)), float(round(y * y_mm + (bottom_mm - top_mm) / 2)))
            for name, (x, y) in self._layout.places.items()
        }

    @property
    def _layout(self) -> _Layout:
        """The one that most readings name, or else the best that the paper has room for."""
        is_roomy = self.paper_mm[0] >= _ROOMY_MM[0] and self.paper_mm[1] >= _ROOMY_MM[1]
        of_eight = sum(reading.start in _EIGHT_MARKS.places for reading in self.readings)
        return _TWELVE_MARKS if is_roomy and 2 * of_eight <= len(self.readings) else _EIGHT_MARKS

    def best_pairs(self) -> list[Pair]:
        """The distances to ask for."""
        return [(word[0], word[1:] or "bottom") for word in self._layout.pairs.split()]

    @property
    def pairs(self) -> list[Pair]:
        """The marks of each reading."""
        return [(reading.start, reading.end) for reading in self.readings]

    @property
    def measured_mm(self) -> Floats:
        return np.array([reading.mm for reading in self.readings])

    @property
    def full_steps(self) -> Floats:
        """What the motors were sent for each mark."""
        return self.drawn_with.full_steps(np.array(list(self.marks.values())))

    @property
    def reach_mm(self) -> float:
        """The most that a cord was wound in or paid out."""
        return float(abs(self.full_steps).max() * self.drawn_with.vector[LEFT_STEP])

    def ends(self, pair: Pair) -> tuple[tuple[float, float], tuple[float, float]]:
        """Where the ruler's two ends go."""
        x_mm, y_mm = start = self.marks[pair[0]]
        if pair[1] not in EDGES:
            return start, self.marks[pair[1]]
        edge_mm = getattr(self.paper, f"{pair[1]}_mm")
        return start, (edge_mm, y_mm) if EDGES[pair[1]][0] else (x_mm, edge_mm)

    def distances_mm(self, pairs: list[Pair], marks_mm: Floats) -> tuple[Floats, Floats]:
        """What a perfect ruler reads with the marks at these places, and its Jacobian in them."""
        slopes, to_edges_mm = np.zeros((len(pairs), len(marks_mm), 2)), np.zeros(len(pairs))
        index_of = list(self._layout.places).index
        for row, (start, end) in enumerate(pairs):
            first = index_of(start)
            if end in EDGES:
                slopes[row, first] = EDGES[end]
                to_edges_mm[row] = self.paper_mm[abs(EDGES[end][1])] / 2
            else:
                apart_mm = marks_mm[first] - marks_mm[index_of(end)]
                slopes[row, first] = apart_mm / np.hypot(*apart_mm)
                slopes[row, index_of(end)] = -slopes[row, first]
        flat = slopes.reshape(len(pairs), marks_mm.size)
        return flat @ marks_mm.ravel() + to_edges_mm, flat

    def planned_mm(self, pairs: list[Pair]) -> Floats:
        """What it reads when the settings were right, and the paper is centred on home."""
        return self.distances_mm(pairs, np.array(list(self.marks.values())))[0]

    def refusal(self, problem: str, *suspects: Pair) -> ReadingsError:
        measured = set(map(frozenset, self.pairs))
        missing = [pair for pair in self.best_pairs() if frozenset(pair) not in measured]
        return ReadingsError(problem, missing, suspects)

    def without(self, indices: Sequence[int]) -> "Sheet":
        kept = (one for index, one in enumerate(self.readings) if index not in indices)
        return self._replace(readings=tuple(kept))

    @property
    def shows_the_turn(self) -> bool:
        """Whether some edge was measured from two marks."""
        return any(len({a for a, b in self.pairs if b == edge}) > 1 for edge in EDGES)

    @property
    def between_marks(self) -> "Sheet":
        """Without the readings to edges, which depend on where the paper hung."""
        return self._replace(readings=tuple(one for one in self.readings if one.end not in EDGES))
