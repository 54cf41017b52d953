"""A calibration sheet: its marks, the settings that drew it, and what the ruler said."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from dtnd.calibration.accuracy import error_jacobian, jacobian_at
from dtnd.calibration.errors import Pair, ReadingsError
from dtnd.calibration.machine import Build, Floats
from dtnd.errors import DtndError
from dtnd.geometry import A4_MM, MAX_SIZE_MM, Area
from dtnd.settings import Settings

SMALLEST_PAPER_MM = (120.0, 100.0)
DISTANCES = 14
MOST_BACKLASH_MM = 5.0
RULER_ERROR_MM = 0.25  # one standard deviation of a careful reading

# Parts of the way to the outermost marks. A search over eight free marks on the kit ended here.
_PLACES = {
    "A": (-1, 1), "B": (-0.59, 1), "C": (0.59, 1), "D": (1, 1),
    "E": (-1, -1), "F": (-0.45, -1), "G": (0.45, -1), "H": (1, -1),
}  # fmt: skip
NAMES = tuple(_PLACES)
_MARGINS_MM = (16.5, 15.0)
_RULER_MM = 286.0  # still on a 30 cm ruler when an uncalibrated machine draws it 4% too long


class Reading(NamedTuple):
    """The distance between two marks."""

    start: str
    end: str
    mm: float


class Sheet(NamedTuple):
    """Readings mean something only together with the settings that drew the marks."""

    drawn_with: Build
    backlash_mm: float  # what was compensated while it was drawn
    paper_mm: tuple[float, float]
    readings: tuple[Reading, ...] = ()

    @classmethod
    def blank(cls, settings: Settings, paper_mm: tuple[float, float] | None = None) -> "Sheet":
        """The sheet that these settings draw: A4 lying down, or as much of it as is safe."""
        area = settings.safe_area
        room_mm = 2 * min(-area.left_mm, area.right_mm), 2 * min(-area.bottom_mm, area.top_mm)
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
        return cls(Build.of(settings), settings.machine.backlash_mm, (width, height))

    def is_like(self, other: "Sheet") -> bool:
        """Whether two sheets were drawn alike."""
        return self.drawn_with.is_same(other.drawn_with) and self.paper_mm == other.paper_mm

    @property
    def is_possible(self) -> bool:
        """Whether numbers that were read from a file could have drawn a sheet."""
        span_mm, drop_mm, offset_mm, *steps_mm = self.drawn_with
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
    def enlargement(self) -> float:
        """Margins and lettering grow with the paper, as an uncalibrated machine's errors do."""
        return max(1.0, min(self.paper_mm) / min(A4_MM))

    @property
    def marks(self) -> dict[str, tuple[float, float]]:
        x_mm, y_mm = (
            side / 2 - edge * self.enlargement
            for side, edge in zip(self.paper_mm, _MARGINS_MM, strict=True)
        )
        return {
            name: (float(round(x * x_mm)), float(round(y * y_mm)))
            for name, (x, y) in _PLACES.items()
        }

    @property
    def pairs(self) -> list[Pair]:
        """The marks of each reading."""
        return [(reading.start, reading.end) for reading in self.readings]

    @property
    def measured_mm(self) -> Floats:
        return np.array([reading.mm for reading in self.readings])

    def distances_mm(self, pairs: list[Pair], true: Build, backlash_mm: float) -> Floats:
        """What a perfect ruler reads when a machine with these true values drew the sheet."""
        lag_mm = (backlash_mm - self.backlash_mm) / 2  # every mark is drawn on the way down
        marks_mm = true.lands(np.array(list(self.marks.values())), self.drawn_with, lag_mm)
        starts, ends = ([NAMES.index(pair[side]) for pair in pairs] for side in (0, 1))
        return np.asarray(np.linalg.norm(marks_mm[starts] - marks_mm[ends], axis=1))

    def planned_mm(self, pairs: list[Pair]) -> Floats:
        """What it reads when the settings were right."""
        return self.distances_mm(pairs, self.drawn_with, self.backlash_mm)

    def refusal(self, problem: str, *suspects: Pair) -> ReadingsError:
        measured = set(map(frozenset, self.pairs))
        missing = [pair for pair in self.best_pairs() if frozenset(pair) not in measured]
        return ReadingsError(problem, missing, suspects)

    def best_pairs(self) -> list[Pair]:
        """The distances that leave the least mean squared error on the paper.

        Starting from all that the ruler spans, the least useful is dropped until few enough
        remain. Paper larger than A4 is taken to be measured with a tape.
        """
        pairs = list(combinations(NAMES, 2))
        if max(self.paper_mm) <= A4_MM[0] and min(self.paper_mm) <= A4_MM[1]:
            pairs = [pair for pair in pairs if self.planned_mm([pair])[0] <= _RULER_MM]
        build = self.drawn_with
        rows = jacobian_at(lambda true: self.distances_mm(pairs, true, self.backlash_mm), build)
        rows /= RULER_ERROR_MM
        errors = error_jacobian(build, self.paper).reshape(-1, len(build))
        while len(pairs) > DISTANCES:
            gains = rows @ np.linalg.inv(rows.T @ rows + np.eye(len(build)))
            losses = ((gains @ errors.T) ** 2).sum(axis=1) / (1 - (gains * rows).sum(axis=1))
            # Mirror images tie; rounding makes every computer drop the same one.
            least = int(np.argmin(np.round(losses / losses.min(), 4)))
            rows = np.delete(rows, least, axis=0)
            del pairs[least]
        return pairs
