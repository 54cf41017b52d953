"""Li, Huang, Hu and Yan: multi-objective planning for a four-cable robot."""

import math
import time
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dtnd.files.figures import new_figure
from dtnd.methods.checks import Array, Curve, InfeasibleError
from dtnd.methods.results import UNCHECKABLE, Claim, Reproduction, Table, verdict
from dtnd.methods.spatial import Motion, Objective, PlanningProblem, Score, paper_helix
from dtnd.methods.spatial_genetic import plan_genetic
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_spline import plan_spline
from dtnd.methods.spatial_tracking import SpatialTracking, track_spatial

_RUNS = 3
_COSTS: dict[Objective, str] = {
    "sum": "E + I + S (the paper's)",
    "energy": "E",
    "impact": "I",
    "roughness": "S",
    "nash": "Nash bargaining",
    "product": "F",
}
_SPLINE_OBJECTIVES: tuple[Objective, ...] = ("sum", "nash", "product")


class _Plan(NamedTuple):
    points_m: Array
    score: Score
    cpu_s: float


def _median_plan(problem: PlanningProblem, objective: Objective, seed: int | None) -> _Plan:
    """The run with the middle F, and the middle time. No seed means the spline."""
    plans = []
    for run in range(_RUNS if objective in ("sum", "product") else 1):
        started_s = time.process_time()
        if seed is None:
            points = np.asarray(plan_spline(problem, objective)(problem.times_s, 0))
        else:
            points = plan_genetic(problem, objective, seed=_RUNS * seed + run)
        cpu_s = time.process_time() - started_s
        plans.append(_Plan(points, problem.score_points(points), cpu_s))
    middle = sorted(plans, key=lambda plan: plan.score.product)[len(plans) // 2]
    return middle._replace(cpu_s=float(np.median([plan.cpu_s for plan in plans])))


def reproduce(seed: int = 0) -> Reproduction:
    problem = PlanningProblem(CableRobot(), paper_helix, 2 * math.pi)
    reference = _Plan(problem.reference_points_m, problem.reference_score, 0.0)
    genetic, notes = {}, ""
    for objective in _COSTS:
        try:
            genetic[objective] = _median_plan(problem, objective, seed)
        except InfeasibleError:
            if objective != "nash":
                raise
            notes = " A run of the genetic algorithm found no bargain, so that row is left out."
    splines = {
        objective: _median_plan(problem, objective, None) for objective in _SPLINE_OBJECTIVES
    }
    paper, rival, best = genetic["sum"], genetic["product"], splines["product"]
    curve = plan_spline(problem)
    between = problem.score_curve(curve, 20_000)
    tracked = track_spatial(problem.robot, curve, problem.duration_s)
    error_m = float(np.linalg.norm(tracked.errors_m, axis=1).max())
    facts: dict[str, object] = {
        "seed": seed,
        "cost": "E * I * S, from 100 points by finite differences",
        "reference_cost": reference.score.product,
        "reference_is_legal": reference.score.is_legal,
        "paper_method_cost": paper.score.product,
        "paper_method_is_legal": paper.score.is_legal,
        "genetic_same_cost": rival.score.product,
        "genetic_cpu_s": rival.cpu_s,
        "best_cost": best.score.product,
        "best_cpu_s": best.cpu_s,
        "best_is_legal": best.score.is_legal,
        "best_is_legal_between_samples": between.is_legal,
        "best_least_slack": float(between.slacks.min()),
        "tracking_error_m": error_m,
    }
    plans = {"Reference": reference}
    plans |= {f"Genetic, {_COSTS[objective]}": plan for objective, plan in genetic.items()}
    plans |= {f"Spline, {_COSTS[objective]}": plan for objective, plan in splines.items()}
    costs = Table(
        "Costs",
        ("Trajectory", "E", "I", "S", "F / 1000", "Nash gain", "Legal", "CPU time (s)"),
        [
            (
                name,
                *score.costs,
                score.product / 1000,
                float(problem.nash_gain(score.costs)),
                "yes" if score.is_legal else "no",
                cpu_s,
            )
            for name, (_, score, cpu_s) in plans.items()
        ],
        "Every row is scored alike, from its 100 points. Rows for E + I + S and for F are the "
        f"middle of {_RUNS} runs; the others are single runs. "
        f"On 20 000 samples with exact derivatives, the last row has F / 1000 = "
        f"{between.product / 1000:.1f} and a least slack of {between.slacks.min():.4f}. "
        f"DTND tracks it within {error_m:.2g} m at a tick of 1 ms.{notes}",
    )
    shown = {"Reference": reference, "The paper's algorithm": paper, "Spline": best}
    figures = {
        "plans": _plans_figure(problem, shown, plans),
        "tracking": _tracking_figure(problem.robot, curve, tracked),
    }
    title = "Multi-objective planning for a four-cable robot (Li, Huang, Hu and Yan, 2026)"
    return Reproduction("spatial", title, facts, _claims(problem, genetic, best), [costs], figures)


def _claims(problem: PlanningProblem, genetic: dict[Objective, _Plan], best: _Plan) -> list[Claim]:
    reference, paper = problem.reference_score, genetic["sum"]
    motion = Motion.from_points(paper.points_m, problem.times_s[1])
    cables = problem.robot.cables(motion.positions_m, motion.accelerations_m_s2)
    spread = np.ptp(cables.inclinations_deg, axis=0).max()
    smooth = genetic["roughness"].score
    changes = paper.score.costs / reference.costs - 1

    def against(objective: Objective, published: float) -> Claim:
        ours, with_product, spline = (
            plan.score.product / genetic[objective].score.product - 1
            for plan in (paper, genetic["product"], best)
        )
        return Claim(
            f"The genetic algorithm's F is far below that of optimising {_COSTS[objective]} alone",
            f"{published:+.1%}",
            f"{ours:+.1%} on our robot. With F as its cost: {with_product:+.1%}. "
            f"The spline: {spline:+.1%}",
            verdict(ours < published / 2),
        )

    return [
        against("roughness", -0.667),
        against("impact", -0.691),
        Claim(
            "The result is a bargain: energy, impact and roughness all fall",
            "its bargaining game requires all three to fall",
            "E {:+.1%}, I {:+.1%}, S {:+.1%}".format(*changes)
            + f", as E is {reference.costs[0] / reference.costs.sum():.0%} of the sum minimised",
            verdict(changes.max() < 0),
        ),
        Claim(
            "Optimising S alone lowers S but leaves F above the reference's",
            "S falls by 84%, F rises",
            f"S {smooth.costs[2] / reference.costs[2] - 1:+.1%}, "
            f"F {smooth.product / reference.product - 1:+.1%}",
            verdict(smooth.costs[2] < reference.costs[2] and smooth.product > reference.product),
        ),
        Claim(
            "The reference's roughness, which depends on no constant of the robot",
            "S = 125.71",
            f"S = {reference.costs[2]:.2f}, reading the printed path as a helix",
            verdict(abs(reference.costs[2] / 125.71 - 1) < 0.05),
        ),
        Claim(
            "The planned path keeps its limits on tension and inclination",
            "2.5 to 100 N, inclinations within 20 degrees",
            f"{cables.tensions_n.min():.1f} to {cables.tensions_n.max():.1f} N, within "
            f"{spread:.2f} degrees, at the 100 samples",
            verdict(paper.score.is_legal),
        ),
        Claim(
            "The values of E, I and F",
            "our copy lacks the robot's constants and the table of results",
            f"F = {reference.product:.0f} for the reference, {paper.score.product:.0f} by the "
            f"paper's algorithm and {best.score.product:.0f} by the spline, on our own robot",
            UNCHECKABLE,
        ),
    ]


def _plans_figure(
    problem: PlanningProblem, shown: dict[str, _Plan], plans: dict[str, _Plan]
) -> Figure:
    figure = new_figure(12, 7.4)
    top, bottom = figure.subfigures(2, squeeze=False).flat
    space = top.add_subplot(1, 3, 1, projection="3d")
    above, bars = top.add_subplot(1, 3, 2), top.add_subplot(1, 3, 3)
    panels, robot = bottom.subplots(1, 3), problem.robot
    for index, (name, plan) in enumerate(shown.items()):
        motion = Motion.from_points(plan.points_m, problem.times_s[1])
        cables = robot.cables(motion.positions_m, motion.accelerations_m_s2)
        spread = np.ptp(cables.inclinations_deg, axis=0)
        space.plot(*plan.points_m.T)
        above.plot(*plan.points_m.T[:2], label=name)
        curves = (cables.lengths_m.T, cables.tensions_n.T, spread)
        for axes, values in zip(panels, curves, strict=True):
            axes.plot(problem.times_s, values, color=f"C{index}", linewidth=1)
    space.set(title="Paths", xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    space.set_box_aspect(None, zoom=0.82)
    above.set(title="From above", xlabel="x (m)", ylabel="y (m)", aspect="equal")
    products = [plan.score.product / 1000 for plan in plans.values()]
    bars.bar_label(bars.barh(list(plans), products, color="0.6"), fmt="%.0f", fontsize="small")
    bars.set(title="F / 1000 (lower is better)", xlim=(0, 1.2 * max(products)))
    bars.tick_params(labelsize="x-small")
    bars.invert_yaxis()
    titles = ("Cable lengths (m)", "Tensions (N)", "Spread of inclinations (degrees)")
    limits = (robot.length_m[0], robot.tension_n[0], robot.max_inclination_spread_deg)
    for axes, title, limit in zip(panels, titles, limits, strict=True):
        axes.axhline(limit, color="k", linestyle=":")
        axes.set(title=title, xlabel="Time (s)")
    bottom.legend(*above.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _tracking_figure(robot: CableRobot, curve: Curve, tracked: SpatialTracking) -> Figure:
    figure = new_figure(12, 3.8)
    figure.suptitle("The spline, tracked by DTND at a tick of 1 ms")
    position, tension, gap = figure.subplots(1, 3)
    times_s = tracked.times_s
    exact = robot.cables(curve(times_s, 0), curve(times_s, 2)).tensions_n.T
    position.semilogy(times_s[1:], np.linalg.norm(tracked.errors_m[1:], axis=1), linewidth=1)
    position.set(title="Position error", xlabel="Time (s)", ylabel="m")
    tension.plot(times_s, tracked.tensions_n, label=[f"Cable {n}" for n in range(1, 5)])
    tension.set(title="Tensions", xlabel="Time (s)", ylabel="N")
    tension.legend(fontsize="small")
    gap.semilogy(times_s[1:], np.abs(tracked.tensions_n - exact).max(axis=1)[1:], linewidth=1)
    gap.set(title="Tensions against the closed form", xlabel="Time (s)", ylabel="N")
    return figure
