"""Bayes' rule for a mixture prior, with the readings taken as linear near one build."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtnd.calibration.machine import Floats, place_jacobian
from dtnd.calibration.prior import Prior
from dtnd.calibration.sheet import EDGES, Sheet

# Of each mark, on each axis: what no build explains, such as an eccentric spool or the pen's drag.
UNSEEN_MM = 0.07
_PAPER_SIGMA_MM = 30.0  # of each edge's place. The paper's size is not trusted.
# How much more the readings scatter than the owner says, and for what share of sheets.
_SCATTERS, _SCATTER_SHARES = np.array(
    [(0.04, 0.002), (0.2, 0.008), (0.6, 0.1), (1, 0.7), (1.6, 0.13), (2.5, 0.045), (4, 0.015)]
).T
_MOST_STEPS, _MOST_HALVINGS = 25, 6
_CONVERGED = 0.1  # of a reading's sigma


class Linear(NamedTuple):
    """Readings near one build. Each array has a row for each reading."""

    build: Floats
    predicted_mm: Floats
    jacobian: Floats
    edges: Floats  # the effect of moving each edge of each paper by its sigma
    noise: Floats  # the covariance of a reading's own errors

    @classmethod
    def at(cls, build: Floats, sheet: Sheet, lag_mm: float, ruler_mm: float) -> "Linear":
        pairs = sheet.pairs
        marks_mm, by_build = place_jacobian(build, sheet.full_steps, lag_mm)
        predicted_mm, by_mark = sheet.distances_mm(pairs, marks_mm)
        edges = np.array([[end == edge for edge in EDGES] for _, end in pairs]) * _PAPER_SIGMA_MM
        noise = ruler_mm**2 * np.eye(len(pairs)) + UNSEEN_MM**2 * by_mark @ by_mark.T
        return cls(build, predicted_mm, by_mark @ by_build.reshape(-1, len(build)), edges, noise)

    def covariance(self, prior: Prior) -> Floats:
        """Of the readings, under a prior of one Gaussian."""
        spread = np.hstack([self.jacobian @ prior.factors[0], self.edges])
        return np.asarray(spread @ spread.T + self.noise)


class Problem(NamedTuple):
    """Sheets to explain with one build."""

    sheets: Sequence[Sheet]
    backlash_mm: float
    ruler_mm: float

    @property
    def measured_mm(self) -> Floats:
        return np.concatenate([sheet.measured_mm for sheet in self.sheets])

    def linear(self, build: Floats) -> Linear:
        # Every mark is drawn on the way down, so backlash leaves both cables short.
        parts = [
            Linear.at(build, one, (self.backlash_mm - one.backlash_mm) / 2, self.ruler_mm)
            for one in self.sheets
        ]
        _, predicted_mm, jacobians, edges, noises = zip(*parts, strict=True)
        stacked = np.concatenate(predicted_mm), np.vstack(jacobians)
        return Linear(build, *stacked, _diagonal(edges), _diagonal(noises))

    def surprises_mm(self, linear: Linear, means: Floats) -> Floats:
        """The readings less what each of these builds would give."""
        offsets_mm = (means - linear.build) @ linear.jacobian.T
        return np.asarray(self.measured_mm - linear.predicted_mm - offsets_mm)

    def solve(self, prior: Prior, start: Floats) -> "Posterior":
        """Gauss–Newton, with steps towards the posterior's mean for as far as linearity holds.

        If it does not converge, the posterior has no evidence.
        """
        linear, enough_mm = self.linear(start), _CONVERGED * self.ruler_mm
        for count in range(_MOST_STEPS):
            posterior = Posterior(self, linear, prior)
            step = posterior.mean - linear.build
            for share in 0.5 ** np.arange(_MOST_HALVINGS):
                trial = self.linear(linear.build + share * step)
                change_mm = linear.jacobian @ (share * step)
                miss_mm = abs(trial.predicted_mm - linear.predicted_mm - change_mm).max()
                if share == 1 and miss_mm < enough_mm:
                    return posterior
                # Ever shorter steps end a swing between two builds that fit equally well.
                if miss_mm < max(abs(change_mm).max() / 2, 2 * self.ruler_mm / (1 + count)):
                    break
            linear = trial
        posterior.mean, posterior.log_evidence = linear.build, -np.inf
        return posterior


class Posterior:
    """The builds that could have drawn the sheets. `log_evidence` compares priors."""

    def __init__(self, problem: Problem, linear: Linear, prior: Prior) -> None:
        self._prior = prior
        # In these axes the readings are independent under each component, at any scatter.
        whiten = np.linalg.inv(np.linalg.cholesky(linear.noise))
        spreads, edges = whiten @ linear.jacobian @ prior.factors, whiten @ linear.edges
        variances, axes = np.linalg.eigh(spreads @ spreads.swapaxes(1, 2) + edges @ edges.T)
        self._spreads = axes.swapaxes(1, 2) @ spreads
        self._edges = axes.swapaxes(1, 2) @ edges
        surprises = problem.surprises_mm(linear, prior.means) @ whiten.T
        self._surprises = np.einsum("kni,kn->ki", axes, surprises)
        self._variances = np.maximum(variances, 0)[:, None] + _SCATTERS[:, None] ** 2

        scaled = self._surprises[:, None] / self._variances
        logs = -(scaled * self._surprises[:, None] + np.log(self._variances)).sum(axis=2) / 2
        logs += np.log(np.outer(prior.weights, _SCATTER_SHARES)) + np.log(np.diag(whiten)).sum()
        logs[:, prior.most_scatter < _SCATTERS] = -np.inf
        shares = np.exp(logs - logs.max())
        self.log_evidence = float(logs.max() + np.log(shares.sum()))
        self._shares = shares / shares.sum()
        pulls = np.einsum("ks,ksi,kir->kr", self._shares, scaled, self._spreads, optimize=True)
        offset = self._shares.sum(axis=1) @ (prior.means - prior.means[0])  # exact if all are alike
        self.mean: Floats = prior.means[0] + offset + np.einsum("kpr,kr->p", prior.factors, pulls)

    @property
    def has_converged(self) -> bool:
        return self.log_evidence > -np.inf

    def draws(self, count: int) -> Floats:
        """Builds from the posterior: draws from the prior, each corrected by its own misfit."""
        rng = np.random.default_rng(0)
        chosen = rng.choice(self._shares.size, count, p=self._shares.ravel())
        component, scatter = np.divmod(chosen, len(_SCATTERS))
        spreads, edges = self._spreads[component], self._edges[component]
        builds, papers = (rng.normal(size=(count, one.shape[2], 1)) for one in (spreads, edges))
        errors = rng.normal(size=spreads.shape[:2]) * _SCATTERS[scatter, None]
        misfits = self._surprises[component] - (spreads @ builds + edges @ papers)[..., 0] - errors
        builds += (
            spreads.swapaxes(1, 2) @ (misfits / self._variances[component, scatter])[..., None]
        )
        offsets = (self._prior.factors[component] @ builds)[..., 0]
        return np.asarray(self._prior.means[component] + offsets)


def _diagonal(blocks: Sequence[Floats]) -> Floats:
    """As `scipy.linalg.block_diag`, whose import takes as long as a fit."""
    return np.block([
        [block if row == column else np.zeros((len(block), other.shape[1]))
         for column, other in enumerate(blocks)]
        for row, block in enumerate(blocks)
    ])  # fmt: skip
