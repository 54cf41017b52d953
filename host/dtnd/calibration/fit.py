"""The fit of a machine's build to ruler readings. docs/calibration.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtnd.calibration.accuracy import Belief, shape_jacobian
from dtnd.calibration.errors import named
from dtnd.calibration.machine import Build, Floats
from dtnd.calibration.mistakes import OUTLIER_SIGMAS, explanations
from dtnd.calibration.posterior import Linear, Problem
from dtnd.calibration.prior import Prior, full_machine, plain_machine, unchanged_machine
from dtnd.calibration.sheet import EDGES, Reading, Sheet
from dtnd.errors import DtndError
from dtnd.settings import Gondola

LEAST_READINGS = 8
# These three are in units of the ruler's error.
_MOST_SCATTER = 4.0
_MOST_SHAPE_ERROR = 6.0
_MOST_HIDDEN_ERROR = 20.0
_CHANGED_CHI2 = 25.0  # what joining two sheets of one machine costs less than once in a hundred
_SHARES = (0.06, 0.03, 0.91)  # of machines that are unchanged, plain and neither
# Settings change only at these odds that they are wrong. At even odds, bad luck with the ruler
# would spoil one true machine in 400. A wrong one nearly always gives odds of millions.
_ODDS_TO_CHANGE = 100
_DRAWS = 300
_UNITS = {"centimetres": 10.0, "inches": 25.4, "metres": 1000.0}
_UNMEASURED = Gondola()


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
    uncertainty: Build  # one standard deviation of each number
    belief: Belief
    residuals: tuple[Residual, ...]  # of the latest sheet
    scatter_mm: float
    sheets: tuple[Sheet, ...]  # without their mistakes, the latest last

    @property
    def mistakes(self) -> list[Residual]:
        return [residual for residual in self.residuals if residual.is_mistake]


class _Agreement(NamedTuple):
    """How well readings agree with each other and with a prior of one Gaussian."""

    linear: Linear
    surprises_mm: Floats
    precision: Floats

    @classmethod
    def at(cls, build: Floats, problem: Problem, prior: Prior) -> "_Agreement":
        linear = problem.linear(build)
        precision = np.linalg.inv(linear.covariance(prior)).astype(np.float64)
        return cls(linear, problem.surprises_mm(linear, prior.means[0]), precision)

    @property
    def chi2(self) -> float:
        return float(self.surprises_mm @ self.precision @ self.surprises_mm)

    @property
    def spare(self) -> float:
        """The number of readings that are left to check the others."""
        return float(np.trace(self.precision @ self.linear.noise))

    @property
    def sigmas_mm(self) -> Floats:
        """Of each reading, as the others predict it."""
        return np.asarray(np.diag(self.precision) ** -0.5)

    def explanations(self) -> list[tuple[int, ...]]:
        return explanations(self.surprises_mm, self.precision, self.spare)


def fit(
    sheet: Sheet,
    earlier: Sequence[Sheet] = (),
    *,
    backlash_mm: float | None = None,
    ruler_mm: float | None = None,
    gondola: Gondola = _UNMEASURED,
) -> Fit:
    """Fit a sheet without its mistakes, together with earlier sheets if they agree with it.

    `backlash_mm` is the true backlash, if it is not what the sheet was drawn with.
    """
    _check_readings(sheet)
    backlash_mm = sheet.backlash_mm if backlash_mm is None else backlash_mm
    whole = Problem([sheet], backlash_mm, ruler_mm or sheet.ruler_mm)
    prior = full_machine([sheet], gondola).merged()
    mistaken, start = _mistakes(whole, prior)
    problem = whole._replace(sheets=[sheet.without(mistaken)])
    agreement = _Agreement.at(start, problem, prior)
    _check_scatter(problem, agreement)
    _check_choice(problem._replace(ruler_mm=sheet.ruler_mm), prior)
    if earlier and _agree(problem, earlier, gondola, start):
        problem = problem._replace(sheets=[*earlier, *problem.sheets])

    belief, sigmas = _best_build(problem, gondola)
    predicted_mm = whole.linear(belief.build.vector).predicted_mm
    residuals = _residuals(sheet, predicted_mm, mistaken)
    squares_mm2 = sum(one.mm**2 for one in residuals if not one.is_mistake)
    scatter_mm = (squares_mm2 / agreement.spare) ** 0.5
    return Fit(belief.build, sigmas, belief, residuals, scatter_mm, tuple(problem.sheets))


def _best_build(problem: Problem, gondola: Gondola) -> tuple[Belief, Build]:
    """Of the means under three priors, the one that should draw best; and its uncertainty.

    Under the fullest prior alone, the ruler's errors would give a true machine faults.
    """
    sheets = problem.sheets
    same, plain = unchanged_machine(sheets), plain_machine(sheets)
    full = full_machine(sheets, gondola)
    merged = full.merged()
    rough = problem.solve(merged, merged.means[0])
    if not rough.has_converged:
        raise sheets[-1].refusal("No machine fits these distances. Measure them again.")
    fine = problem.solve(full, rough.mean)
    posteriors = (
        problem.solve(same, same.means[0]),
        problem.solve(plain, plain.means[0]),
        fine if fine.has_converged else rough,
    )
    logs = np.log(_SHARES) + [posterior.log_evidence for posterior in posteriors]
    shares = np.exp(logs - logs.max())
    draws = [posterior.draws(_DRAWS) for posterior in posteriors]
    shares /= shares.sum()
    counts = np.round(_DRAWS * shares).astype(int)
    kinds = [
        (posterior.mean, some[:count])
        for posterior, some, count in zip(posteriors, draws, counts, strict=True)
        if count
    ]
    choices = kinds[:1] if shares[0] > 1 / _ODDS_TO_CHANGE else kinds
    beliefs = [Belief(Build.from_vector(mean), kinds) for mean, _ in choices]
    belief = min(beliefs, key=lambda one: one.errors_mm(sheets[-1].paper).mean())
    # Settings that are left as they were are still known only as well as the ruler can tell.
    sigmas = draws[2 if belief.build.model.cords_apart_mm else 1].std(axis=0)
    return belief, Build.from_vector(sigmas)


def _check_readings(sheet: Sheet) -> None:
    if unknown := {name for pair in sheet.pairs for name in pair} - {*sheet.marks, *EDGES}:
        raise DtndError(
            f"This sheet has the marks {' '.join(sheet.marks)}, and no {min(unknown)}. "
            "Check the names, and the paper's size."
        )
    sheet_of_marks = sheet.between_marks
    count = len(set(map(frozenset, sheet_of_marks.pairs)))
    if count < LEAST_READINGS:
        raise sheet.refusal(
            f"Too few distances between marks to determine the geometry and check it: {count} "
            f"measured, and at least {LEAST_READINGS} different ones needed."
        )
    ratio = float(np.median(sheet_of_marks.measured_mm / sheet.planned_mm(sheet_of_marks.pairs)))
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


def _mistakes(problem: Problem, prior: Prior) -> tuple[tuple[int, ...], Floats]:
    """The readings to leave out, and the build that fits the rest."""
    (sheet,) = problem.sheets
    # A wild reading would drag the fit far off, so the first search is made before any fit.
    build = prior.means[0]
    found = _Agreement.at(build, problem, prior).explanations()
    for _ in range(2):
        mistaken = found[0] if found else ()
        build = problem._replace(sheets=[sheet.without(mistaken)]).solve(prior, build).mean
        found = _Agreement.at(build, problem, prior).explanations()
        if (found[0] if found else ()) == mistaken:
            break
    if len(found) > 1:
        suspects = dict.fromkeys(sheet.pairs[index] for rival in found for index in rival)
        raise sheet.refusal(
            f"One of {named(suspects)} is wrong, but the others cannot tell which. "
            "Measure these again.",
            *suspects,
        )
    return mistaken, build


def _check_scatter(problem: Problem, agreement: _Agreement) -> None:
    (sheet,) = problem.sheets
    scatter = (agreement.chi2 / max(agreement.spare, 1)) ** 0.5
    if not scatter <= _MOST_SCATTER:
        scores = abs(agreement.precision @ agreement.surprises_mm) * agreement.sigmas_mm
        suspects = [sheet.pairs[index] for index in np.argsort(-scores)[:3]]
        raise sheet.refusal(
            f"The distances contradict each other by about {scatter * problem.ruler_mm:.1f} mm, "
            f"most of all {named(suspects)}. Measure again. If the readings are right, a motor "
            "lost steps or the paper moved: draw again. For a tape, raise the ruler's error.",
            *suspects,
        )


def _check_choice(problem: Problem, prior: Prior) -> None:
    """Refuse a choice of distances that leaves the shape open. The turn may be left open."""
    (sheet,), build = problem.sheets, prior.means[0]
    linear, _, precision = agreement = _Agreement.at(build, problem, prior)
    errors = shape_jacobian(build, sheet.paper) @ prior.factors[0]
    shared = errors @ (linear.jacobian @ prior.factors[0]).T
    gains = shared @ precision
    error_mm = ((errors**2).sum(axis=(1, 2)) - (gains * shared).sum(axis=(1, 2))).max() ** 0.5
    if error_mm > _MOST_SHAPE_ERROR * problem.ruler_mm:
        raise sheet.refusal(
            f"These distances do not determine the geometry: {error_mm:.1f} mm of error is left."
        )
    hidden_mm = np.linalg.norm(gains, axis=1).max(axis=0) * OUTLIER_SIGMAS * agreement.sigmas_mm
    if hidden_mm.max() > _MOST_HIDDEN_ERROR * problem.ruler_mm:
        name = named([sheet.pairs[hidden_mm.argmax()]])
        raise sheet.refusal(f"No other distance checks {name}, so a mistake would go unseen.")


def _agree(latest: Problem, earlier: Sequence[Sheet], gondola: Gondola, start: Floats) -> bool:
    """Whether the machine is still the one that drew the earlier sheets."""
    sheets = [*earlier, *latest.sheets]
    prior = full_machine(sheets, gondola).merged()
    problems = latest._replace(sheets=sheets), latest._replace(sheets=earlier), latest
    both, *apart = (_Agreement.at(one.solve(prior, start).mean, one, prior) for one in problems)
    apart_chi2 = sum(one.chi2 for one in apart)
    variance = max(1.0, apart_chi2 / sum(one.spare for one in apart))
    return both.chi2 - apart_chi2 < _CHANGED_CHI2 * variance


def _residuals(sheet: Sheet, fitted_mm: Floats, mistaken: Sequence[int]) -> tuple[Residual, ...]:
    is_mistake = np.isin(np.arange(len(fitted_mm)), mistaken)
    for edge in EDGES:
        to_edge = np.array([end == edge for _, end in sheet.pairs])
        if (good := to_edge & ~is_mistake).any():  # they tell where the paper hung
            fitted_mm[to_edge] += (sheet.measured_mm - fitted_mm)[good].mean()
    return tuple(map(Residual, sheet.readings, fitted_mm.tolist(), is_mistake.tolist()))
