"""The three papers' methods, by CPU time."""

import math
import statistics
import time
import timeit
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.table import Options, Row
from dtnd.methods.arm import track_arm
from dtnd.methods.arm.reproduce import ARM, DURATION_S, PATH, START_RAD
from dtnd.methods.spatial import PlanningProblem, paper_helix
from dtnd.methods.spatial_genetic import plan_genetic
from dtnd.methods.spatial_robot import CableRobot
from dtnd.methods.spatial_spline import plan_spline
from dtnd.methods.tracking import PAPER_GEOMETRY, track_plotter


def run(options: Options) -> Iterator[Row]:
    def cpu_s(work: Callable[[], object]) -> float:
        repeats = 3 if options.quick else 7
        return statistics.median(
            timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats)
        )

    targets_mm = np.linspace((0, 0), (100, 50), 10_001)
    tracker_s = cpu_s(lambda: track_plotter(targets_mm, PAPER_GEOMETRY, 0.001))
    yield Row("float_tracker_tick_us", "Float64 tracker, one tick", tracker_s * 100, "µs")

    arm_s = cpu_s(lambda: track_arm(ARM, START_RAD, PATH, DURATION_S))
    yield Row("arm_run_s", "Six-link arm, 10 000 steps", arm_s, "s")

    problem = PlanningProblem(CableRobot(), paper_helix, 2 * math.pi)
    yield Row(
        "spline_planner_s",
        "Four-cable spline planner",
        cpu_s(lambda: plan_spline(problem)),
        "s",
        target="a fifth of the peer's",
        peer="the paper's genetic algorithm",
        peer_key="genetic_planner_s",
        peer_value=cpu_s(lambda: plan_genetic(problem, "product", seed=options.seed)),
    )
