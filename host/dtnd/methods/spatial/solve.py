"""The four-cable planner on a researcher's own robot and reference."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from dtnd.errors import blaming
from dtnd.methods.own_files import read_robot, read_timed_points
from dtnd.methods.results import Results, Table
from dtnd.methods.spatial import Motion, Objective, PlanningProblem, figures
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_spline import plan_spline

_ROWS = 2001
_REQUIRED = ("anchors_m", "mass_kg", "length_m", "tension_n", "corridor_m")
_OF_PROBLEM = {"corridor_m": float, "samples": int}
_OF_PLANNER = {"objective": Objective, "control_points": int, "ramp_s": float}
_OF_ROBOT = {
    **dict.fromkeys(CableRobot.__dataclass_fields__, float),
    **dict.fromkeys(("anchors_m", "attachments_m"), list[tuple[float, float, float]]),
    **dict.fromkeys(("length_m", "tension_n"), tuple[float, float]),
}


def solve(robot_file: Path, path_file: Path) -> Results:
    """Reshape the reference that a spline through the file's points gives."""
    values = read_robot(robot_file, _OF_ROBOT | _OF_PROBLEM | _OF_PLANNER, _REQUIRED)
    values.setdefault("attachments_m", [(0.0, 0.0, 0.0)] * 4)
    of_robot, of_problem, of_planner = (
        {name: values[name] for name in names if name in values}
        for names in (_OF_ROBOT, _OF_PROBLEM, _OF_PLANNER)
    )
    knots_s, points_m = read_timed_points(path_file, "xyz")
    with blaming(robot_file):
        robot = CableRobot(**of_robot)
    with blaming(robot_file, path_file):
        reference = CubicSpline(knots_s, points_m)
        problem = PlanningProblem(robot, reference, knots_s[-1], **of_problem)
        plan = plan_spline(problem, **of_planner)
    times_s = np.linspace(0, problem.duration_s, _ROWS)
    curves = {"Reference": reference, "Plan": plan}
    motions = {name: Motion.from_curve(curve, times_s) for name, curve in curves.items()}
    scores = {name: problem.score(motion, times_s) for name, motion in motions.items()}
    facts: dict[str, object] = {}
    for name, score in scores.items():
        found = dict(zip(("energy", "impact", "roughness"), score.costs.tolist(), strict=True))
        found |= {"cost": score.product, "is_legal": score.is_legal}
        facts |= {f"{name.lower()}_{key}": value for key, value in found.items()}
    planned = motions["Plan"]
    facts["end_speed_m_s"] = float(np.linalg.norm(planned.velocities_m_s[[0, -1]], axis=1).max())
    cables = robot.cables(planned.positions_m, planned.accelerations_m_s2)
    series = {
        "t_s": times_s,
        **{f"{axis}_m": column for axis, column in zip("xyz", planned.positions_m.T, strict=True)},
        "length{}_m": cables.lengths_m.T,
        "tension{}_n": cables.tensions_n.T,
        "inclination{}_deg": cables.inclinations_deg.T,
    }
    pictures = {
        "plans": figures.plans_figure(
            {name: motion.positions_m for name, motion in motions.items()},
            {name: score.product for name, score in scores.items()},
        ),
        "cables": figures.cables_figure(robot, times_s, motions),
    }
    tables = [Table.of(facts), Table.of(asdict(robot), "The robot, with its defaults")]
    title = "A four-cable robot's plan, in simulation"
    return Results("spatial", title, facts, [], tables, pictures, series)
