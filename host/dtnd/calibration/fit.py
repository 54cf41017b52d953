"""The least-squares fit of a machine's build to ruler readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import chdtri

from dtnd.calibration.accuracy import expected_error_mm, jacobian_at, prior_sigmas
from dtnd.calibration.errors import named
from dtnd.calibration.machine import Build, Floats
from dtnd.calibration.mistakes import explanations
from dtnd.calibration.sheet import RULER_ERROR_MM, Reading, Sheet
from dtnd.errors import DtndError

UNKNOWNS = len(Build._fields)
LEAST_READINGS = UNKNOWNS + 3
# These three are in units of the ruler's error.
_MOST_SCATTER = 4.0
_MOST_EXPECTED_ERROR = 3.0
_LEAST_SCATTER = 0.05  # rounding to steps leaves this much
_MOST_LEVERAGE = 0.95  # above it, the fit follows a reading that is 10 mm wrong
_UNITS = {"centimetres": 10.0, "inches": 25.4, "metres": 1000.0}


class Residual(NamedTuple):
    """A reading beside what the fitted machine would have drawn."""

    reading: Reading
    fitted_mm: float
    is_mistake: bool

    @property
    def mm(self) -> float:
        return self.reading.mm - self.fitted_mm


@dataclass(frozen=True)
class Fit:
    """A build, how well it is known, and what it rests on."""

    build: Build
    covariance: Floats  # in units of `prior_sigmas(build)`
    residuals: tuple[Residual, ...]  # of the latest sheet
    scatter_mm: float
    sheets: tuple[Sheet, ...]  # without their mistakes, the latest last

    @property
    def uncertainty(self) -> Build:
        """One standard deviation of each number."""
        return Build(*(np.sqrt(np.diag(self.covariance)) * prior_sigmas(self.build)).tolist())

    @property
    def mistakes(self) -> list[Residual]:
        return [residual for residual in self.residuals if residual.is_mistake]


class _Problem(NamedTuple):
    """Sheets to explain. Misfits are in standard deviations: first the readings, then a prior.

    The prior holds the answer near the settings where the sheet says little, as an A4 sheet
    does about the span of a large machine.
    """

    sheets: Sequence[Sheet]
    backlash_mm: float
    ruler_mm: float

    @property
    def size(self) -> int:
        return sum(len(sheet.readings) for sheet in self.sheets)

    def misfits(self, build: Build) -> Floats:
        start = self.sheets[-1].drawn_with
        rows = [
            (sheet.distances_mm(sheet.pairs, build, self.backlash_mm) - sheet.measured_mm)
            / self.ruler_mm
            for sheet in self.sheets
        ]
        return np.concatenate([*rows, np.subtract(build, start) / prior_sigmas(start)])

    def solve(self, start: Build, loss: str = "linear") -> Build:
        def build_at(change: Floats) -> Build:
            return Build(*(start + change * prior_sigmas(start)).tolist())

        best = least_squares(lambda x: self.misfits(build_at(x)), np.zeros(UNKNOWNS), loss=loss)
        return build_at(best.x)

    def chi2(self, build: Build) -> float:
        return float(np.sum(self.misfits(build)[: self.size] ** 2))

    def scatter(self, build: Build) -> float:
        return float(np.sqrt(self.chi2(build) / (self.size - UNKNOWNS)))

    def covariance(self, build: Build) -> Floats:
        jacobian = jacobian_at(self.misfits, build)
        return np.linalg.inv(jacobian.T @ jacobian).astype(np.float64)


def fit(
    sheet: Sheet,
    earlier: Sequence[Sheet] = (),
    *,
    backlash_mm: float | None = None,
    ruler_mm: float = RULER_ERROR_MM,
) -> Fit:
    """Fit a sheet without its mistakes, together with earlier sheets if they agree with it.

    `backlash_mm` is the true backlash, if it is not what the sheet was drawn with.
    """
    backlash_mm = sheet.backlash_mm if backlash_mm is None else backlash_mm
    _check_count(sheet)
    _check_size(sheet)
    problem = _Problem([sheet], backlash_mm, ruler_mm)
    build = problem.solve(sheet.drawn_with, loss="soft_l1")
    mistaken = _mistakes(problem, build)
    kept = tuple(reading for index, reading in enumerate(sheet.readings) if index not in mistaken)
    problem = problem._replace(sheets=[sheet._replace(readings=kept)])
    build = problem.solve(build)
    _check_answer(problem, build)
    problem, build = _joined(problem, build, earlier)

    # Readings that agree better than expected need less of the prior, and poorer ones more.
    scatter = problem.scatter(build)
    build = problem._replace(ruler_mm=ruler_mm * max(scatter, _LEAST_SCATTER)).solve(build)
    covariance = problem._replace(ruler_mm=ruler_mm * max(scatter, 1.0)).covariance(build)
    fitted_mm = sheet.distances_mm(sheet.pairs, build, backlash_mm).tolist()
    residuals = tuple(
        Residual(reading, fitted_mm[index], index in mistaken)
        for index, reading in enumerate(sheet.readings)
    )
    scatter_mm = problem.scatter(build) * ruler_mm
    return Fit(build, covariance, residuals, scatter_mm, tuple(problem.sheets))


def _check_count(sheet: Sheet) -> None:
    count = len(set(map(frozenset, sheet.pairs)))
    if count < LEAST_READINGS:
        raise sheet.refusal(
            f"Too few distances to determine the geometry and check it: {count} measured, and "
            f"at least {LEAST_READINGS} different ones needed."
        )


def _check_size(sheet: Sheet) -> None:
    ratio = float(np.median(sheet.measured_mm / sheet.planned_mm(sheet.pairs)))
    if 0.8 <= ratio <= 1.25:
        return
    for unit, unit_mm in _UNITS.items():
        if 0.8 <= ratio * unit_mm <= 1.25:
            raise DtndError(
                f"The distances seem to be in {unit}. Give millimetres: multiply by {unit_mm:g}."
            )
    raise DtndError(
        f"The distances are {ratio:.3g} times what was planned, which is too far off to fit. "
        "Correct motors.spool_diameter_mm, steps_per_turn or microsteps, and draw the pattern "
        "again. If it was drawn on other paper, give that size here."
    )


def _mistakes(problem: _Problem, build: Build) -> tuple[int, ...]:
    found = explanations(problem.misfits(build), jacobian_at(problem.misfits, build), problem.size)
    if len(found) > 1:
        (sheet,) = problem.sheets
        suspects = dict.fromkeys(sheet.pairs[index] for rival in found for index in rival)
        raise sheet.refusal(
            f"One of {named(suspects)} is wrong, but the others cannot tell which.", *suspects
        )
    return found[0] if found else ()


def _check_answer(problem: _Problem, build: Build) -> None:
    (sheet,) = problem.sheets
    scatter = problem.scatter(build)
    if scatter > _MOST_SCATTER:
        worst = np.argsort(-np.abs(problem.misfits(build)[: problem.size]))[:3]
        suspects = [sheet.pairs[index] for index in worst]
        raise sheet.refusal(
            f"The distances contradict each other by about {scatter * problem.ruler_mm:.1f} mm, "
            f"most of all {named(suspects)}. Measure again. If the readings are right, a motor "
            "lost steps or the paper moved: draw again. For a tape, raise the ruler's error.",
            *suspects,
        )
    covariance = problem.covariance(build)
    error_mm = expected_error_mm(build, covariance, sheet.paper)
    if error_mm > _MOST_EXPECTED_ERROR * problem.ruler_mm:
        raise sheet.refusal(
            f"These distances do not determine the geometry: {error_mm:.1f} mm of error is left."
        )
    rows = jacobian_at(problem.misfits, build)[: problem.size]
    leverages = ((rows @ covariance) * rows).sum(axis=1)
    if leverages.max() > _MOST_LEVERAGE:
        name = named([sheet.pairs[leverages.argmax()]])
        raise sheet.refusal(f"No other distance checks {name}, so a mistake would go unseen.")


def _joined(alone: _Problem, build: Build, earlier: Sequence[Sheet]) -> tuple[_Problem, Build]:
    """Add the earlier sheets, unless they show that the machine has changed since."""
    if not earlier:
        return alone, build
    before, both = (alone._replace(sheets=[*earlier, *latest]) for latest in ([], alone.sheets))
    joint = both.solve(build)
    apart = alone.chi2(build) + before.chi2(before.solve(build))
    variance = max(1.0, apart / (both.size - 2 * UNKNOWNS))
    agree = both.chi2(joint) - apart < chdtri(UNKNOWNS, 0.01) * variance
    return (both, joint) if agree else (alone, build)
