"""The pictures of the tracking paper's experiments."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dtnd.files.figures import new_figure
from dtnd.methods.checks import Array
from dtnd.methods.stability_map import decay_rates
from dtnd.methods.tracking import Tracking
from dtnd.methods.tracking.runs import DTND, LIMITS, TICKS_S, Experiment
from dtnd.settings import Settings

_POINTS = 500
_FLOOR_MM = 1e-9


def experiment_figure(title: str, experiments: list[Experiment]) -> Figure:
    """The paper's Figures 4 and 6, and the settled error against the tick."""
    figure = new_figure(12, 7)
    figure.suptitle(f"{title} (errors below {_FLOOR_MM:g} mm are drawn at that floor)")
    top, bottom = figure.subfigures(2, squeeze=False).flat
    (path, pen, cables), (*errors, order) = top.subplots(1, 3), bottom.subplots(1, 4)
    shown = experiments[1]
    run = shown.runs[DTND]
    path.plot(*run.positions_mm.T, label="DTND")
    path.plot(*shown.targets_mm.T, "k:", label="Target")
    path.set(title=f"Path, g = {shown.tick_s:g} s", xlabel="x (mm)", ylabel="y (mm)")
    path.set_aspect("equal")
    path.margins(0.3, 0.18)
    path.legend(loc="upper center", ncols=2, fontsize="small")
    for axes, title, values_mm, labels in (
        (pen, "The pen's coordinates", run.positions_mm, ["x(t)", "y(t)"]),
        (cables, "Cable lengths", run.lengths_mm, ["Left", "Right"]),
    ):
        axes.plot(shown.times_s, values_mm, label=labels)
        axes.set(title=title, xlabel="Time (s)", ylabel="mm")
        axes.margins(y=0.18)
        axes.legend(loc="upper center", ncols=2, fontsize="small")
    for method in shown.runs:
        settled = [max(experiment.settled_mm(method), _FLOOR_MM) for experiment in experiments]
        order.loglog(TICKS_S, settled, "o-", label=method)
    order.set(title="Largest error from 15 s on", xlabel="Tick g (s)", ylabel="Error (mm)")
    bottom.legend(*order.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    for axes, experiment in zip(errors, experiments, strict=True):
        times_s = experiment.times_s[1:].reshape(_POINTS, -1)[:, 0]
        for run in experiment.runs.values():
            peaks_mm = run.distances_mm[1:].reshape(_POINTS, -1).max(axis=1)
            axes.semilogy(times_s, np.maximum(peaks_mm, _FLOOR_MM), linewidth=1)
        axes.set(title=f"Error, g = {experiment.tick_s:g} s", xlabel="Time (s)")
    errors[0].set_ylabel("Peak in each 0.2 s (mm)")
    return figure


def stability_figure(settings: Settings) -> Figure:
    figure = new_figure(12, 3.8)
    figure.suptitle(
        "How fast a transient dies (white: unstable; star: the paper; ring: your gains)"
    )
    gains = np.geomspace(0.1, 1000, 120)
    for axes, tick_s in zip(figure.subplots(1, 3, sharey=True), TICKS_S, strict=True):
        rates = decay_rates(gains, gains[:, None], tick_s)
        mesh = axes.pcolormesh(
            gains, gains, np.ma.masked_less_equal(rates, 0), norm="log", vmin=0.05, vmax=300
        )
        axes.plot(5, 1, "r*", markersize=9)
        axes.plot(settings.tracker.gamma, settings.tracker.integral_gain, "ko", mfc="none", ms=13)
        axes.set(xscale="log", yscale="log", title=f"g = {tick_s:g} s", xlabel="γ (1/s)")
    figure.axes[0].set_ylabel("λ (1/s)")
    figure.colorbar(mesh, ax=figure.axes, label="Decay rate (1/s)")
    return figure


def limits_figure(
    limited: tuple[Array, Tracking], singular: tuple[Array, Tracking, Tracking]
) -> Figure:
    figure = new_figure(12, 3.9)
    path, error, top = figure.subplots(1, 3)
    times_s, run = limited
    path.plot(*(run.positions_mm + run.errors_mm).T, "k:", linewidth=1)
    path.plot(*run.positions_mm.T)
    if area := LIMITS.area:
        path.add_patch(Rectangle(area[:2], area.width_mm, area.height_mm, color="0.92"))
    path.set(title="Target (dotted), area (grey) and pen", xlabel="x (mm)", ylabel="y (mm)")
    path.set_aspect("equal", "datalim")
    error.semilogy(times_s[1:], run.distances_mm[1:], linewidth=1)
    error.set(title="Held at a limit, and released", xlabel="Time (s)", ylabel="Error (mm)")
    times_s, printed, regularised = singular
    top.plot(times_s, regularised.positions_mm[:, 1], label="Regularised")
    top.plot(times_s, printed.positions_mm[:, 1], "--", label="As printed")
    top.plot(times_s, (printed.positions_mm + printed.errors_mm)[:, 1], "k:", label="Target")
    top.set(title="To the anchors' line and back", xlabel="Time (s)", ylabel="y (mm)")
    top.legend(loc="lower center")
    return figure
