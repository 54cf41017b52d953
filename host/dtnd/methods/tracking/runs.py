"""The tracking paper's experiments, and ours on limits and singular poses."""

from typing import NamedTuple

import numpy as np

from dtnd.drawing.examples import rabbit_outline
from dtnd.geometry import Area
from dtnd.methods.checks import Array, tick_times
from dtnd.methods.tracking import PAPER_GEOMETRY, Tracking, track_plotter
from dtnd.methods.tracking.baselines import track_exactly, track_id_dtrnn
from dtnd.methods.tracking_limits import PlotterLimits
from dtnd.simulation.fixed_point import track_fixed_point

TICKS_S = (0.1, 0.01, 0.001)
DURATION_S, SETTLED_S = 100.0, 15.0
GAMMA = 5.0
DTND, MATCHED, BEST = "DTND", "ID-DTRNN, matched gain", "ID-DTRNN, best gain"
EXACT, FIXED = "Exact inverse kinematics", "DTND, firmware's fixed point"
DECAYS = (-0.9, -0.5, 0.0, 0.5)
LIMITS = PlotterLimits(20.0, (405.0, 610.0), Area(-80.0, -90.0, 80.0, 90.0), (0.42, 0.72))
REGULARISATION = 0.002


class Experiment(NamedTuple):
    """Every method on one path at one tick."""

    tick_s: float
    times_s: Array
    targets_mm: Array
    runs: dict[str, Tracking]
    best_decay: float

    def settled_mm(self, method: str) -> float:
        return _settled_mm(self.runs[method], self.tick_s)

    def growth(self, method: str) -> float:
        """The settled error's peak in its later half, over that in its earlier half."""
        settled_mm = self.runs[method].distances_mm[round(SETTLED_S / self.tick_s) :]
        earlier_mm, later_mm = np.array_split(settled_mm, 2)
        return float(later_mm.max() / earlier_mm.max())

    def roughness_mm_s(self, method: str) -> float:
        """The root mean square of the settled error's rate of change."""
        changes = np.diff(self.runs[method].errors_mm[round(SETTLED_S / self.tick_s) :], axis=0)
        return float(np.linalg.norm(changes) / np.sqrt(len(changes)) / self.tick_s)


def _settled_mm(run: Tracking, tick_s: float) -> float:
    return float(run.distances_mm[round(SETTLED_S / tick_s) :].max())


def _lissajous_mm(times_s: Array) -> Array:
    return 100 * np.sin(2 * np.pi * np.outer(times_s, (3, 2)) / DURATION_S)


def _disturbance_mm_s(times_s: Array) -> Array:
    """A bias on each cable's rate, which drifts by half its size every 30 s."""
    phase = 2 * np.pi * times_s / 30
    return np.column_stack([1 + np.sin(phase) / 2, -1 + np.cos(phase) / 2])


def _compared(times_s: Array, targets: Array, disturbance: Array | None) -> Experiment:
    tick_s = float(times_s[1])
    task = (targets, PAPER_GEOMETRY, tick_s)
    matched = 1 - GAMMA * tick_s
    rivals = {decay: track_id_dtrnn(*task, decay, disturbance) for decay in (*DECAYS, matched)}
    best = min(rivals, key=lambda decay: _settled_mm(rivals[decay], tick_s))
    runs = {
        DTND: track_plotter(*task, GAMMA, disturbance_mm_s=disturbance),
        MATCHED: rivals[matched],
        BEST: rivals[best],
        EXACT: track_exactly(*task, disturbance),
    }
    if disturbance is None:  # the firmware has no input for one
        runs[FIXED] = Tracking.from_lengths(track_fixed_point(*task), targets, PAPER_GEOMETRY)
    return Experiment(tick_s, times_s, targets, runs, best)


def lissajous(tick_s: float) -> Experiment:
    times_s = tick_times(DURATION_S, tick_s)
    return _compared(times_s, _lissajous_mm(times_s), None)


def rabbit(tick_s: float) -> Experiment:
    times_s = tick_times(DURATION_S, tick_s)
    return _compared(times_s, rabbit_outline(times_s / DURATION_S), _disturbance_mm_s(times_s))


def slipping_error_mm(experiment: Experiment) -> float:
    """DTND's settled error when the disturbance acts on the cables and not on its update."""
    slip = _disturbance_mm_s(experiment.times_s)
    run = track_plotter(experiment.targets_mm, PAPER_GEOMETRY, experiment.tick_s, slip_mm_s=slip)
    return _settled_mm(run, experiment.tick_s)


def limited(tick_s: float = 0.01) -> tuple[Array, Tracking]:
    """The Lissajous path within limits that it breaks."""
    times_s = tick_times(DURATION_S, tick_s)
    return times_s, track_plotter(_lissajous_mm(times_s), PAPER_GEOMETRY, tick_s, limits=LIMITS)


def singular(tick_s: float = 0.001) -> tuple[Array, Tracking, Tracking]:
    """A path that rises to the anchors' line and returns: as printed, and regularised."""
    times_s = tick_times(4.0, tick_s)
    drops_mm = 20 * np.cos(np.pi * times_s / 4) ** 2
    targets = np.column_stack([np.zeros_like(times_s), PAPER_GEOMETRY.anchor_y_mm - drops_mm])
    task = (targets, PAPER_GEOMETRY, tick_s)
    return times_s, track_plotter(*task), track_plotter(*task, regularisation=REGULARISATION)
