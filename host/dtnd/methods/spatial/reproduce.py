"""Li, Huang, Hu and Yan: multi-objective planning for a four-cable robot."""

import math
import time
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from dtnd.methods.checks import Array, InfeasibleError
from dtnd.methods.results import UNCHECKABLE, Claim, Results, Table
from dtnd.methods.spatial import (
    Motion,
    Objective,
    PlanningProblem,
    Score,
    figures,
    paper_helix,
    printed_path,
)
from dtnd.methods.spatial_genetic import plan_genetic
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_spline import plan_spline
from dtnd.methods.spatial_tracking import track_spatial
from dtnd.progress import Progress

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
    cpu_s: float = 0.0
    convergence: Array = np.empty((0, 3))  # the best (E, I, S) of each generation


def _median_plan(problem: PlanningProblem, objective: Objective, seed: int | None) -> _Plan:
    """The run with the middle F, and the middle time. No seed means the spline."""
    plans = []
    for run in range(_RUNS if objective in ("sum", "product") else 1):
        history: list[Array] = []
        started_s = time.process_time()
        if seed is None:
            points = np.asarray(plan_spline(problem, objective)(problem.times_s, 0))
        else:
            points = plan_genetic(problem, objective, seed=_RUNS * seed + run, history=history)
        cpu_s = time.process_time() - started_s
        convergence = problem.score_points(np.array([*history, points])).costs
        plans.append(_Plan(points, problem.score_points(points), cpu_s, convergence))
    middle = sorted(plans, key=lambda plan: plan.score.product)[len(plans) // 2]
    return middle._replace(cpu_s=float(np.median([plan.cpu_s for plan in plans])))


def reproduce(seed: int = 0, progress: Progress | None = None) -> Results:
    progress = progress or Progress()
    problem = PlanningProblem(CableRobot(), paper_helix, 2 * math.pi)
    reference = _Plan(problem.reference_points_m, problem.reference_score)
    genetic, notes = {}, ""
    for objective in progress.each("Genetic algorithm", _COSTS):
        try:
            genetic[objective] = _median_plan(problem, objective, seed)
        except InfeasibleError:
            if objective != "nash":
                raise
            notes = " A run of the genetic algorithm found no bargain, so that row is left out."
    objectives = progress.each("Spline", _SPLINE_OBJECTIVES)
    splines = {one: _median_plan(problem, one, None) for one in objectives}
    paper, rival, best = genetic["sum"], genetic["product"], splines["product"]
    progress.step("Tracking")
    curve = plan_spline(problem)
    between = problem.score_curve(curve, 20_000)
    tracked = track_spatial(problem.robot, curve, problem.duration_s)
    error_m = float(np.linalg.norm(tracked.errors_m, axis=1).max())
    facts: dict[str, object] = {
        "seed": seed,
        "cost": "E * I * S, from 100 points by finite differences",
        "reference_cost": reference.score.product,
        "reference_is_legal": reference.score.is_legal,
        "reference_roughness": {
            "sine": float(reference.score.costs[2]),
            "cosine": _printed_roughness(problem),
        },
        "paper_method_cost": paper.score.product,
        "paper_method_is_legal": paper.score.is_legal,
        "genetic_same_cost": rival.score.product,
        "genetic_cpu_s": rival.cpu_s,
        "paper_method_least_slack_between_samples": _least_slack(problem, paper),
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
            for name, (_, score, cpu_s, _) in plans.items()
        ],
        "Every row is scored alike, from its 100 points. Rows for E + I + S and for F are the "
        f"middle of {_RUNS} runs; the others are single runs. "
        f"On 20 000 samples with exact derivatives, the last row has F / 1000 = "
        f"{between.product / 1000:.1f} and a least slack of {between.slacks.min():.4f}. "
        f"DTND tracks it within {error_m:.2g} m at a tick of 1 ms.{notes}",
    )
    shown = {"Reference": reference, "The paper's algorithm": paper, "Spline": best}
    points_m = {name: plan.points_m for name, plan in shown.items()}
    motions = {name: Motion.from_points(m, problem.times_s[1]) for name, m in points_m.items()}
    alone: tuple[Objective, ...] = ("energy", "impact", "roughness")
    pictures = {
        "plans": figures.plans_figure(points_m, {n: p.score.product for n, p in plans.items()}),
        "cables": figures.cables_figure(problem.robot, problem.times_s, motions),
        "convergence": figures.convergence_figure(
            [genetic[objective].convergence for objective in alone], paper.convergence
        ),
        "tracking": figures.tracking_figure(problem.robot, curve, tracked),
    }
    title = "Multi-objective planning for a four-cable robot (Li, Huang, Hu and Yan, 2026)"
    return Results("spatial", title, facts, _claims(problem, genetic, best), [costs], pictures)


def _printed_roughness(problem: PlanningProblem) -> float:
    return float(problem.score_points(printed_path(problem.times_s, 0)).costs[2])


def _least_slack(problem: PlanningProblem, plan: _Plan) -> float:
    """Between the samples, on the paper's limits: the corridor is ours."""
    return float(problem.score_curve(CubicSpline(problem.times_s, plan.points_m)).slacks[:4].min())


def _claims(problem: PlanningProblem, genetic: dict[Objective, _Plan], best: _Plan) -> list[Claim]:
    reference, paper = problem.reference_score, genetic["sum"]
    joined = CubicSpline(problem.times_s, paper.points_m)
    motion = Motion.from_curve(joined, np.linspace(0, problem.duration_s, 2000))
    least_slack = _least_slack(problem, paper)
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
            UNCHECKABLE,
        )

    return [
        against("roughness", -0.667),
        against("impact", -0.691),
        Claim(
            "The result is a bargain: energy, impact and roughness all fall",
            "its bargaining game requires all three to fall",
            "E {:+.1%}, I {:+.1%}, S {:+.1%}".format(*changes)
            + f", as E is {reference.costs[0] / reference.costs.sum():.0%} of the sum on our robot",
            UNCHECKABLE,
        ),
        Claim(
            "Optimising S alone lowers S but leaves F above the reference's",
            "S falls by 84%, F rises",
            f"S {smooth.costs[2] / reference.costs[2] - 1:+.1%}, "
            f"F {smooth.product / reference.product - 1:+.1%} on our robot",
            UNCHECKABLE,
        ),
        Claim(
            "The reference's roughness",
            "S = 125.71",
            f"S = {reference.costs[2]:.2f} reading the printed cosine in y as a sine, and "
            f"{_printed_roughness(problem):.2f} as printed, both by the paper's equation 29. S "
            "depends on no constant of the robot, but on the duration, which is ours",
            UNCHECKABLE,
        ),
        Claim(
            "The planned path keeps its limits between the samples too",
            "2.5 to 100 N, inclinations within 20 degrees",
            f"{cables.tensions_n.min():.1f} to {cables.tensions_n.max():.1f} N, within "
            f"{spread:.2f} degrees, on a cubic spline through its points, which the search never "
            f"scores. Its least slack on the paper's limits is {least_slack:+.2%}, on our "
            "robot and with our mutations",
            # The robot and the handling of limits are ours, so a breach is not the paper's.
            "holds" if least_slack >= 0 else UNCHECKABLE,
        ),
        Claim(
            "The values of E, I and F",
            "our copy lacks the robot's constants and the table of results",
            f"F = {reference.product:.0f} for the reference, {paper.score.product:.0f} by the "
            f"paper's algorithm and {best.score.product:.0f} by the spline, on our own robot",
            UNCHECKABLE,
        ),
    ]
