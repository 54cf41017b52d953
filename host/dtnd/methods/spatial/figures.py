"""Pictures of the four-cable robot's plans."""

import numpy as np
from matplotlib.figure import Figure

from dtnd.files.figures import new_figure
from dtnd.methods.checks import Array, Curve
from dtnd.methods.spatial import Motion
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_tracking import SpatialTracking

_CABLES = [f"Cable {number}" for number in range(1, 5)]
_COST_NAMES = ("Energy E", "Impact I", "Roughness S")


def plans_figure(points_m: dict[str, Array], products: dict[str, float]) -> Figure:
    """Some plans' paths, and the overall cost of those or more."""
    figure = new_figure(12, 4.4)
    space = figure.add_subplot(1, 3, 1, projection="3d")
    above, bars = figure.add_subplot(1, 3, 2), figure.add_subplot(1, 3, 3)
    for name, points in points_m.items():
        space.plot(*points.T)
        above.plot(*points.T[:2], label=name)
    space.set(title="Paths", xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    space.set_box_aspect(None, zoom=0.82)
    above.set(title="From above", xlabel="x (m)", ylabel="y (m)", aspect="equal")
    thousands = np.array(list(products.values())) / 1000
    bars.bar_label(bars.barh(list(products), thousands, color="0.6"), fmt="%.4g", fontsize="small")
    bars.set(title="F / 1000 (lower is better)")
    bars.margins(x=0.2)
    bars.tick_params(labelsize="x-small")
    bars.invert_yaxis()
    figure.legend(*above.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def cables_figure(robot: CableRobot, times_s: Array, motions: dict[str, Motion]) -> Figure:
    """The paper's Figures 6 to 8, in one row for each motion."""
    figure = new_figure(13, 0.9 + 2.6 * len(motions))
    rows = figure.subplots(len(motions), 4, sharex=True, sharey="col", squeeze=False)
    for row, (name, motion) in zip(rows, motions.items(), strict=True):
        cables = robot.cables(motion.positions_m, motion.accelerations_m_s2)
        each = (cables.lengths_m, cables.tensions_n, cables.inclinations_deg)
        for axes, values in zip(row, each, strict=False):
            axes.plot(times_s, values.T, linewidth=1, label=_CABLES)
        row[3].plot(times_s, np.ptp(cables.inclinations_deg, axis=0), "k", linewidth=1)
        limits = (robot.length_m[0], robot.tension_n[0], robot.max_inclination_spread_deg)
        for axes, limit in zip(row[[0, 1, 3]], limits, strict=True):
            axes.axhline(limit, color="k", linestyle=":", label="Limit")
        row[0].set_ylabel(name)
    titles = ("Length (m)", "Tension (N)", "Inclination (degrees)", "Spread of inclinations")
    for top, bottom, title in zip(rows[0], rows[-1], titles, strict=True):
        top.set_title(title)
        bottom.set_xlabel("Time (s)")
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def convergence_figure(alone: list[Array], together: Array) -> Figure:
    """The paper's Figures 4 and 5, from each search's (E, I, S) in every generation."""
    figure = new_figure(12, 6.4)
    top, bottom = figure.subplots(2, 3)
    for index, name in enumerate(_COST_NAMES):
        top[index].plot(alone[index][:, index])
        top[index].set(title=f"{name}, minimised alone", xlabel="Generation")
        bottom[index].plot(together[:, index], color="C1")
        bottom[index].set(title=f"{name}, minimising E + I + S", xlabel="Generation")
    figure.suptitle("The genetic algorithm's best genome. The limits come before the costs")
    return figure


def tracking_figure(robot: CableRobot, curve: Curve, tracked: SpatialTracking) -> Figure:
    figure = new_figure(12, 3.8)
    figure.suptitle("The spline, tracked by DTND at a tick of 1 ms")
    position, tension, gap = figure.subplots(1, 3)
    times_s = tracked.times_s
    exact = robot.cables(curve(times_s, 0), curve(times_s, 2)).tensions_n.T
    position.semilogy(times_s[1:], np.linalg.norm(tracked.errors_m[1:], axis=1), linewidth=1)
    position.set(title="Position error", xlabel="Time (s)", ylabel="m")
    tension.plot(times_s, tracked.tensions_n, label=_CABLES)
    tension.set(title="Tensions", xlabel="Time (s)", ylabel="N")
    tension.legend(fontsize="small")
    gap.semilogy(times_s[1:], np.abs(tracked.tensions_n - exact).max(axis=1)[1:], linewidth=1)
    gap.set(title="Tensions against the closed form", xlabel="Time (s)", ylabel="N")
    return figure
