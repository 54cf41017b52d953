"""What machines are like before any is measured: the fit's prior, as a mixture of Gaussians.

Twenty readings cannot fix every number of a build. The prior decides what they leave open.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.calibration.machine import DROP, LEFT_STEP, MODEL, OFFSET, RIGHT_STEP, SPAN, Floats
from dtnd.calibration.sheet import Sheet
from dtnd.machine import model
from dtnd.machine.model import REMAINDER_KNOTS
from dtnd.settings import Gondola

# How much wider than usual all the sigmas are, and for what share of machines.
_SPREADS = ((1.0, 0.91), (2.0, 0.07), (7.0, 0.02))
_MOST_GONDOLA_SPREAD = 1.8
_ALLOWING_ODDS = 0.07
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
# What a spool's radius gains in a turn, and at a change of layer: a mean and a sigma of each.
_PILED_MM = ((0.1, 0.058), (0, 0))
_NEAT_LAYERS_MM = ((0, 0), (0.5, 0.04))  # of the usual cord
_ANY_LAYERS_MM = ((0.04, 0.06), (0.35, 0.17))
_NEAT_SHARE = 0.8  # of machines with the usual sigmas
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

    remainder = _smooth_remainder(reach_mm, len(mean))

    def machines(share: float, spread: float, layers_mm: ArrayLike = _ANY_LAYERS_MM) -> Prior:
        windings = _windings(first.spool_mm / 2, layers_mm, len(mean))
        sizes = np.diag(sigmas * np.minimum(spread, most_spreads))[:, sigmas > 0]
        shared = np.tile(np.hstack([sizes, spread * remainder]), (len(windings.weights), 1, 1))
        factors = np.dstack([shared, windings.factors])
        return Prior(share * windings.weights, mean + windings.means, factors)

    (usual, usual_share), *wider = _SPREADS
    parts = [
        machines(usual_share * _NEAT_SHARE, usual, _NEAT_LAYERS_MM),
        machines(usual_share * (1 - _NEAT_SHARE), usual),
        *(machines(share, spread) for spread, share in wider),
    ]
    # The settings may allow for the gondola already, as a fit without one leaves them.
    allowing, loose = np.eye(len(mean)), machines(_ALLOWING_ODDS, wider[0][0])
    allowing[SPAN, MODEL + model.APART] = allowing[DROP, MODEL + model.PEN_BELOW] = 1
    parts.append(Prior(loose.weights, loose.means @ allowing.T, allowing @ loose.factors))
    weights, means, factors = (np.concatenate([part[i] for part in parts]) for i in range(3))
    return Prior(weights / weights.sum(), means, factors)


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


def _windings(radius_mm: float, layers_mm: ArrayLike, numbers: int) -> Prior:
    """Each spool keeps its size, piles up, or changes layer at one of several places."""
    if not radius_mm:
        return Prior(np.ones(1), np.zeros((1, numbers)), np.zeros((1, numbers, 0)))
    places = len(_LAYER_PLACES)
    # What a millimetre of radius does to the build, for each side, way of winding and gain.
    effects = np.zeros((2, 2 + places, 2, numbers))
    for side in (0, 1):
        effects[side, :, 0, MODEL + model.GROWTH + side] = 1000 / (2 * math.pi * radius_mm**2)
        effects[side, 2:, 1, _remainder_places(side)] = _layer_changes() / radius_mm
    gains_mm = np.array([np.zeros((2, 2)), _PILED_MM, *[layers_mm] * places])
    even, piled = np.eye(2 + places)[:2]
    layered = np.array([0.12, 0, *[0.88 / places] * places])
    either = (piled + layered) / 2
    # The two spools are usually wound alike.
    habits = ((0.06, even), (0.38, piled), (0.41, layered), (0.15, either))
    weights = np.sum([share * np.outer(habit, habit) for share, habit in habits], axis=0)
    left, right = np.indices(weights.shape).reshape(2, -1)
    means = (effects * gains_mm[..., :1]).sum(axis=2)
    factors = (effects * gains_mm[..., 1:]).swapaxes(2, 3)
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
