"""What machines are like before any is measured: the fit's prior, as a mixture of Gaussians.

Twenty readings cannot fix every number of a build. The prior decides what they leave open.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dtnd.calibration.machine import DROP, LEFT_STEP, MODEL, OFFSET, RIGHT_STEP, SPAN, Floats
from dtnd.calibration.sheet import Sheet
from dtnd.machine import model
from dtnd.machine.model import REMAINDER_KNOTS
from dtnd.settings import Gondola

# How much wider than usual all the sigmas are, and for what share of machines.
_SPREADS = ((1.0, 0.75), (2.0, 0.22), (7.0, 0.03))
_MOST_GONDOLA_SPREAD = 1.8
_ALLOWING_SHARE = 0.2
# The usual sigmas are those of the ranges in docs/calibration.md.
_LENGTH_SIGMA_MM = 5.8
# Means and sigmas, for a light gondola on cords and for a heavy one on belts.
_ON_CORDS = {
    model.APART: (25, 5.8),
    model.PEN_BELOW: (22.5, 4.3),
    model.MASS_BELOW: (15, 8.7),
    model.PULLEY: (0, 2),
    model.STRETCH: (5e-4, 5e-4),
}
_ON_BELTS = {
    model.APART: (50, 17),
    model.PEN_BELOW: (32, 8),
    model.MASS_BELOW: (30, 16),
    model.PULLEY: (4, 5),
    model.STRETCH: (3e-4, 2e-4),
    model.CORD_WEIGHT: (0.02, 0.005),
}
_MEASURED_SIGMAS_MM = {model.APART: 1.5, model.PEN_BELOW: 1.5, model.MASS_BELOW: 4.0}
_SPOOL_SIGMA, _PULLEY_SIGMA = 0.0115, 0.0012  # of the cable's travel in a step
_REMAINDER_SIGMA_MM = 0.05
_GAIN_A_TURN_MM = (0.1, 0.058)  # of a spool's radius, where cord piles up
_GAIN_A_LAYER_MM = (0.4, 0.14)
# In reaches. On the sheet they are about as close as the spline's knots.
_LAYER_PLACES = (-1.5, *np.linspace(-1.05, 1.05, 15).tolist(), 1.5)


class Prior(NamedTuple):
    """A build from component k is `means[k] + factors[k] @ standard normal numbers`."""

    weights: Floats
    means: Floats
    factors: Floats
    most_scatter: float = math.inf  # of the readings, over what the owner says

    def merged(self) -> "Prior":
        """The one Gaussian with the same mean and covariance."""
        mean = self.weights @ self.means
        columns = np.concatenate([self.factors, (self.means - mean)[..., None]], axis=2)
        rows = (
            (columns * np.sqrt(self.weights)[:, None, None]).swapaxes(0, 1).reshape(len(mean), -1)
        )
        covariance = rows @ rows.T
        sigmas = np.sqrt(np.diag(covariance))
        units = np.where(sigmas > 0, sigmas, 1)  # the numbers differ in size by a million
        variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
        factor = sigmas[:, None] * axes * np.sqrt(np.maximum(variances, 0))
        return Prior(np.ones(1), mean[None], factor[None])


def unchanged_machine(sheets: Sequence[Sheet]) -> Prior:
    """The settings that drew the first sheet were right. A very shaky hand is no proof."""
    vector = sheets[0].drawn_with.vector
    return Prior(np.ones(1), vector[None], np.zeros((1, len(vector), 1)), most_scatter=1.6)


def plain_machine(sheets: Sequence[Sheet]) -> Prior:
    """Cords that meet at the pen, and spools that keep their size."""
    mean = sheets[0].drawn_with._replace(model=model.Model()).vector
    factors = [np.diag(spread * _size_sigmas(sheets[0])) for spread, _ in _SPREADS]
    return Prior(np.array(_SPREADS)[:, 1], np.array([mean] * len(factors)), np.array(factors))


def full_machine(sheets: Sequence[Sheet], gondola: Gondola) -> Prior:
    """A gondola that tilts, cords that stretch and sag, and spools that may grow."""
    first = sheets[0]
    mean, sigmas = first.drawn_with._replace(model=model.Model()).vector, _size_sigmas(first)
    reach_mm = mean[MODEL + model.REACH] = round(max(sheet.reach_mm for sheet in sheets))
    most_spreads = np.full(len(mean), np.inf)
    for place, (typical, sigma) in (_ON_CORDS if first.spool_mm else _ON_BELTS).items():
        mean[MODEL + place], sigmas[MODEL + place] = typical, sigma
        most_spreads[MODEL + place] = _MOST_GONDOLA_SPREAD
    measured = gondola.cords_apart_mm, gondola.pen_below_mm, gondola.mass_below_mm
    for (place, sigma), size_mm in zip(_MEASURED_SIGMAS_MM.items(), measured, strict=True):
        if size_mm is not None:
            mean[MODEL + place], sigmas[MODEL + place] = size_mm, sigma

    windings = _windings(first.spool_mm / 2, reach_mm, len(mean))
    remainder = _smooth_remainder(reach_mm, len(mean))
    weights, means, factors = [], [], []
    for spread, share in _SPREADS:
        sizes = np.diag(sigmas * np.minimum(spread, most_spreads))[:, sigmas > 0]
        shared = np.hstack([sizes, spread * remainder])
        weights.append(share * windings.weights)
        means.append(mean + windings.means)
        factors.append(np.dstack([np.tile(shared, (len(means[-1]), 1, 1)), windings.factors]))
    # The settings may allow for the gondola already, as a fit without one leaves them.
    allowing = np.eye(len(mean))
    allowing[SPAN, MODEL + model.APART] = allowing[DROP, MODEL + model.PEN_BELOW] = 1
    weights = [
        *(one * (1 - _ALLOWING_SHARE) for one in weights),
        windings.weights * _ALLOWING_SHARE,
    ]
    means.append(means[1] @ allowing.T)
    factors.append(allowing @ factors[1])
    return Prior(np.concatenate(weights), np.vstack(means), np.vstack(factors))


def _size_sigmas(sheet: Sheet) -> Floats:
    build = sheet.drawn_with.vector
    sigmas = np.zeros_like(build)
    sigmas[[SPAN, DROP, OFFSET, MODEL + model.RISE]] = _LENGTH_SIGMA_MM
    steps = [LEFT_STEP, RIGHT_STEP]
    sigmas[steps] = build[steps] * (_SPOOL_SIGMA if sheet.spool_mm else _PULLEY_SIGMA)
    return sigmas


def _remainder_places(side: int) -> slice:
    start = MODEL + model.LEFT_REMAINDER + side * REMAINDER_KNOTS
    return slice(start, start + REMAINDER_KNOTS)


def _smooth_remainder(reach_mm: float, numbers: int) -> Floats:
    """For each cord, a few slow waves along its spline."""
    waves = np.arange(1, 5)
    shapes = np.cos(np.outer(np.linspace(0, math.pi, REMAINDER_KNOTS), waves)) / waves
    factor = np.zeros((numbers, 2, len(waves)))
    for side in (0, 1):
        factor[_remainder_places(side), side] = shapes * 1000 * _REMAINDER_SIGMA_MM / reach_mm
    return factor.reshape(numbers, -1)


def _windings(radius_mm: float, reach_mm: float, numbers: int) -> Prior:
    """Each spool keeps its size, piles up, or changes layer at one of several places."""
    if not radius_mm:
        return Prior(np.ones(1), np.zeros((1, numbers)), np.zeros((1, numbers, 0)))
    places = len(_LAYER_PLACES)
    # What a millimetre of radius does to the build, for each side and each way of winding.
    effects = np.zeros((2, 2 + places, numbers))
    for side in (0, 1):
        effects[side, 1, MODEL + model.GROWTH + side] = 1000 / (2 * math.pi * radius_mm**2)
        effects[side, 2:, _remainder_places(side)] = _layer_changes() / radius_mm
    gains_mm, sigmas_mm = np.array([(0, 0), _GAIN_A_TURN_MM, *[_GAIN_A_LAYER_MM] * places]).T
    even, piled = np.eye(2 + places)[:2]
    layered = np.array([0.15, 0, *[0.85 / places] * places])
    either = (piled + layered) / 2
    # The two spools are usually wound alike.
    habits = ((0.1, even), (0.35, piled), (0.35, layered), (0.2, either))
    weights = np.sum([share * np.outer(habit, habit) for share, habit in habits], axis=0)
    left, right = np.indices(weights.shape).reshape(2, -1)
    means, factors = effects * gains_mm[:, None], effects * sigmas_mm[:, None]
    return Prior(
        weights.ravel(),
        means[0, left] + means[1, right],
        np.dstack([factors[0, left], factors[1, right]]),
    )


@cache
def _layer_changes() -> Floats:
    """The remainder that best follows a kink of slope 1, at each of the places."""
    paid = np.linspace(-2.5, 2.5, 81)  # in reaches
    numbers = np.zeros((REMAINDER_KNOTS, model.NUMBERS))
    numbers[:, model.REACH] = 1
    numbers[:, model.LEFT_REMAINDER : model.RIGHT_REMAINDER] = np.eye(REMAINDER_KNOTS)
    basis = [[model.motor_travel(knot, 0, one) - one for knot in numbers] for one in paid]
    places = np.array(_LAYER_PLACES)
    kinks = np.maximum((paid[:, None] - places) * np.where(places < 0, -1, 1), 0)
    # The outermost knots lie beyond these lengths. A slight smoothing keeps them level.
    smoothing = 1e-5 * np.diff(np.eye(REMAINDER_KNOTS), axis=0)
    wanted = np.vstack([kinks, np.zeros((len(smoothing), len(places)))])
    return np.asarray(np.linalg.lstsq(np.vstack([basis, smoothing]), wanted)[0].T)
