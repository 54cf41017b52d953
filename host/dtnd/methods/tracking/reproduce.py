"""Xu, Bao, Zhang and Lv: DTND tracking of a two-cable planar robot."""

import numpy as np
from scipy.optimize import brentq

from dtnd.methods.results import UNCHECKABLE, Claim, Results, Table, verdict
from dtnd.methods.stability_map import decay_rates
from dtnd.methods.tracking import PAPER_GEOMETRY, Tracking, figures, runs
from dtnd.methods.tracking.runs import BEST, DTND, EXACT, FIXED, MATCHED, Experiment
from dtnd.progress import Progress
from dtnd.settings import Settings

MAX_GROWTH = 1.25  # an error that drifts evenly from the start gives 1.74
_TABLED_S = range(15, 91, 15)
_RIVAL = (
    "ID-DTRNN is our reconstruction, in which each error is ω times the last. The matched gain is "
    f"ω = 1 − γg; the best is the best of that and {', '.join(map(str, runs.DECAYS))}."
)


def reproduce(settings: Settings | None = None, progress: Progress | None = None) -> Results:
    """Run the paper's machine. The settings' gains are only marked on the stability map."""
    progress = progress or Progress()
    clean = [runs.lissajous(tick_s) for tick_s in progress.each("Lissajous path", runs.TICKS_S)]
    disturbed = [runs.rabbit(tick_s) for tick_s in progress.each("Rabbit", runs.TICKS_S)]
    progress.step("Limits and singular poses")
    limited, singular = runs.limited(), runs.singular()
    slipping_mm = runs.slipping_error_mm(disturbed[1])
    limits, violations = _limits_table(*limited)
    unstable_s = brentq(lambda tick_s: decay_rates(runs.GAMMA, 1, tick_s), 0.01, 0.3)
    stuck_mm, freed_mm = (float(run.distances_mm[-1]) for run in singular[1:])
    facts: dict[str, object] = {
        "order": _order(clean, DTND),
        "ticks_s": runs.TICKS_S,
        "settled_error_mm": _settled(clean),
        "disturbed_error_mm": _settled(disturbed),
        "slipping_error_mm": slipping_mm,
        "unstable_from_tick_s": unstable_s,
        "limit_violations": violations,
        "error_after_singular_pose_mm": {"as_printed": stuck_mm, "regularised": freed_mm},
    }
    tables = [
        _error_table(
            "Lissajous path: error (mm)",
            clean,
            f"{_RIVAL} The firmware's kernel resolves 1/65536 mm, which sets its floor; for the "
            "longer ticks the machine is scaled down to fit its range.",
        ),
        _error_table(
            "Rabbit with a disturbance: error (mm)",
            disturbed,
            "The disturbance is ours: (1 + ½ sin θ, −1 + ½ cos θ) mm/s with θ = 2πt / 30 s, added "
            "to the rates that each law computes. The firmware's kernel has no input for it and "
            f"is left out. Added at the cables instead, it leaves DTND {slipping_mm:.3g} mm off at "
            f"g = 0.01 s, against {disturbed[1].settled_mm(EXACT):.3g} mm for exact kinematics.",
        ),
        limits,
        Table(
            "Beyond the paper: stability and singular poses",
            ("Measure", "Value"),
            [
                ("Tick from which γ = 5, λ = 1 is unstable (s)", unstable_s),
                ("Error after touching the anchors' line, as printed (mm)", stuck_mm),
                (f"The same with a regularisation of {runs.REGULARISATION} (mm)", freed_mm),
            ],
        ),
    ]
    pictures = {
        "lissajous": figures.experiment_figure("Lissajous path, no noise", clean),
        "rabbit": figures.experiment_figure("Rabbit outline, disturbed", disturbed),
        "stability": figures.stability_figure(settings or Settings()),
        "limits": figures.limits_figure(limited, singular),
    }
    title = "DTND tracking of a two-cable planar robot (Xu, Bao, Zhang and Lv, 2026)"
    return Results("tracking", title, facts, _claims(clean, disturbed), tables, pictures)


def _settled(experiments: list[Experiment]) -> dict[str, list[float]]:
    return {name: [one.settled_mm(name) for one in experiments] for name in experiments[0].runs}


def _order(experiments: list[Experiment], method: str) -> float:
    """The exponent of the settled error in the tick, by least squares."""
    return float(np.polyfit(np.log(runs.TICKS_S), np.log(_settled(experiments)[method]), 1)[0])


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:.3g}" for value in values)


def _claims(clean: list[Experiment], disturbed: list[Experiment]) -> list[Claim]:
    order, ticks = _order(clean, DTND), f"at g = {_listed(list(runs.TICKS_S))} s"
    growths = [one.growth(DTND) for one in disturbed]
    claims = [
        Claim(
            "The settled error falls with the square of the tick",
            "order 2",
            f"order {order:.3f}: {_listed(_settled(clean)[DTND])} mm {ticks}",
            verdict(abs(order - 2) < 0.1),
        ),
        Claim(
            "The error stays bounded under a model-side disturbance",
            "bounded",
            f"{_listed(_settled(disturbed)[DTND])} mm {ticks} (order "
            f"{_order(disturbed, DTND):.2f}); leaving out the first 15 s, the later half of each "
            f"run peaks at {_listed(growths)} times the earlier",
            verdict(max(growths) < MAX_GROWTH),
        ),
    ]
    for task, experiments in (("With no noise", clean), ("Under the disturbance", disturbed)):
        for rival in (MATCHED, BEST):
            sizes = [one.settled_mm(DTND) / one.settled_mm(rival) for one in experiments]
            rates = [one.roughness_mm_s(DTND) / one.roughness_mm_s(rival) for one in experiments]
            claims.append(
                Claim(
                    f"{task}, the error is lower and smoother than that of {rival} (reconstructed)",
                    "lower and smoother at every tick",
                    f"DTND's error is {_listed(sizes)} times the rival's {ticks}, and changes "
                    f"{_listed(rates)} times as fast",
                    UNCHECKABLE,  # the rival's law and its gain are ours
                )
            )
    return [
        *claims,
        Claim(
            "The tabulated errors at 15, 30, ... 90 s",
            "our copy lacks the exponents, the paths and the disturbance",
            "tabulated for our own paths. Exact inverse kinematics beats every tracker with no "
            f"noise: {max(_settled(clean)[EXACT]):.1g} mm",
            UNCHECKABLE,
        ),
        Claim(
            "The method draws on a physical plotter",
            "drawings made at g = 0.001 s",
            "no hardware was run. On the host, the firmware's kernel settles within "
            f"{clean[-1].settled_mm(FIXED):.2g} mm at that tick",
            UNCHECKABLE,
        ),
    ]


def _error_table(title: str, experiments: list[Experiment], note: str) -> Table:
    rows: list[list[object]] = []
    for one in experiments:
        for name, run in one.runs.items():
            label = f"{name} (ω = {one.best_decay:g})" if name == BEST else name
            tabled = run.distances_mm[[round(time_s / one.tick_s) for time_s in _TABLED_S]]
            peak = run.distances_mm.max()
            rows.append([f"{one.tick_s:g}", label, *tabled, one.settled_mm(name), peak])
    times = [f"{time_s} s" for time_s in _TABLED_S]
    return Table(title, ["g (s)", "Method", *times, "Largest from 15 s", "Largest"], rows, note)


def _limits_table(times_s: np.ndarray, run: Tracking) -> tuple[Table, int]:
    """What the limited run reached beside its limits, and how many values passed one."""
    limits, (x, y) = runs.LIMITS, run.positions_mm.T
    left, bottom, right, top = limits.area or (-np.inf, -np.inf, np.inf, np.inf)
    rates = np.diff(run.lengths_mm, axis=0) / times_s[1]
    quantities = [
        ("Cable rate (mm/s)", rates, -limits.cable_rate_mm_s, limits.cable_rate_mm_s),
        ("Cable length (mm)", run.lengths_mm, *limits.length_mm),
        ("x (mm)", x, left, right),
        ("y (mm)", y, bottom, top),
        ("Tension (gondola weights)", np.array(PAPER_GEOMETRY.tensions(x, y)), *limits.tension),
    ]
    rows = [(name, low, seen.min(), seen.max(), high) for name, seen, low, high in quantities]
    violations = sum(
        int(np.count_nonzero((seen < low - 1e-9) | (seen > high + 1e-9)))
        for _, seen, low, high in quantities
    )
    header = ("Quantity", "Lower limit", "Least", "Most", "Upper limit")
    return Table("Beyond the paper: the Lissajous path within limits", header, rows), violations
