"""A map of the wall: cable tension, resolution, the safe area and the best place for paper."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from dtnd.errors import DtndError
from dtnd.files.figures import figure_bytes, new_figure
from dtnd.geometry import A4_MM, MIN_DROP_MM, Area
from dtnd.machine.kinematics import Values
from dtnd.settings import Settings


class Place(NamedTuple):
    """A sheet on the wall, and the worst of each quantity on it."""

    paper: Area
    least_tension: float
    most_tension: float
    rounding_mm: float
    is_safe: bool

    def facts(self) -> dict[str, object]:
        return {**self._asdict(), "paper": self.paper._asdict(), "centre_mm": self.paper.centre_mm}

    def __str__(self) -> str:
        if not self.is_safe:
            return "it leaves the safe area"
        return (
            f"cables pull {self.least_tension:.2f} to {self.most_tension:.2f} gondola weights, "
            f"steps resolve {self.rounding_mm * 1000:.0f} micrometres"
        )


class Advice(NamedTuple):
    safe_area: Area
    paper_mm: tuple[float, float]
    best: Place
    at_home: Place

    def facts(self) -> dict[str, object]:
        places = {"best": self.best.facts(), "at_home": self.at_home.facts()}
        return {"safe_area": self.safe_area._asdict(), "paper_mm": self.paper_mm, **places}


def advise(settings: Settings, paper_mm: tuple[float, float] | None = None) -> Advice:
    """Where to hang a sheet, which is A4 lying down, or as much of it as fits, if not given."""
    area = settings.safe_area
    size = paper_mm or (min(A4_MM[0], area.width_mm), min(A4_MM[1], area.height_mm))
    return Advice(area, size, best_place(settings, size), place_at(settings, size, 0, 0))


def place_at(settings: Settings, paper_mm: tuple[float, float], x_mm: float, y_mm: float) -> Place:
    """How a sheet fares with its centre at a point."""
    paper = Area.around((x_mm, y_mm), paper_mm)
    points = np.meshgrid(np.linspace(*paper[::2], 21), np.linspace(*paper[1::2], 21))
    with np.errstate(divide="ignore", invalid="ignore"):  # a large sheet can cover an anchor
        least, most, rounding_mm = map(np.nan_to_num, _fields(settings, *points))
    worst = float(least.min()), float(most.max()), float(rounding_mm.max())
    return Place(paper, *worst, settings.safe_area.holds(paper))


def best_place(settings: Settings, paper_mm: tuple[float, float]) -> Place:
    """The place in the safe area at which a sheet stays farthest from its nearest limit."""
    area, limits = settings.safe_area, settings.limits
    width, height = paper_mm
    if width > area.width_mm or height > area.height_mm:
        raise DtndError(
            f"Paper of {width:g} x {height:g} mm does not fit the safe area of "
            f"{area.width_mm:g} x {area.height_mm:g} mm. Turn it, choose a smaller size, or "
            "hang the motors farther apart."
        )

    def margin(place: Place) -> float:
        return min(
            place.least_tension / limits.min_tension,
            limits.max_tension / place.most_tension,
            limits.max_rounding_steps * max(settings.step_mm) / place.rounding_mm,
        )

    # The machine is symmetric, so only the height is in question.
    middle_mm = area.centre_mm[0]
    heights_mm = np.linspace(area.bottom_mm + height / 2, area.top_mm - height / 2, 200)
    return max(
        (place_at(settings, paper_mm, middle_mm, y) for y in heights_mm.tolist()), key=margin
    )


def _fields(settings: Settings, x_mm: Values, y_mm: Values) -> tuple[Values, Values, Values]:
    """The slacker cable's tension, the tighter one's, and the pen's error from whole steps."""
    tensions = settings.geometry.tensions(x_mm, y_mm)
    rounding_mm = settings.geometry.rounding_steps(x_mm, y_mm) * max(settings.step_mm)
    return np.minimum(*tensions), np.maximum(*tensions), rounding_mm


def map_bytes(settings: Settings, paper: Area, kind: str = "png") -> bytes:
    """Picture the three quantities that bound the safe area, with a sheet on each."""
    geometry, area, limits = settings.geometry, settings.safe_area, settings.limits
    bottom_mm = area.bottom_mm - 0.15 * geometry.span_mm
    x_mm, y_mm = np.meshgrid(
        np.linspace(geometry.left_x_mm, geometry.right_x_mm, 120),
        np.linspace(bottom_mm, geometry.anchor_y_mm - MIN_DROP_MM / 2, 160),
    )
    least, most, rounding_mm = _fields(settings, x_mm, y_mm)
    step_um = max(settings.step_mm) * 1000
    panels = (
        ("Slack: pull on the looser cable", "gondola weights", least, limits.min_tension, 0),
        ("Load: pull on the tighter cable", "gondola weights", most, limits.max_tension, 0.5),
        (
            "Resolution: error from whole steps",
            "µm",
            rounding_mm * 1000,
            limits.max_rounding_steps * step_um,
            0.7 * step_um,
        ),
    )
    figure = new_figure(11, 2.2 + 3.2 * min(2.0, (y_mm.max() - bottom_mm) / geometry.span_mm))
    row = figure.subplots(1, 3, sharey=True)
    for axes, (title, unit, values, limit, low) in zip(row, panels, strict=True):
        is_floor = values is least
        levels = MaxNLocator(10).tick_values(low, 1.0 if is_floor else 1.25 * limit)
        shades = "YlOrBr_r" if is_floor else "YlOrBr"  # darker is worse in every panel
        filled = axes.contourf(x_mm, y_mm, values, levels, cmap=shades, extend="max", alpha=0.75)
        axes.contour(x_mm, y_mm, values, [limit], colors="tab:red", linestyles="dashed")
        figure.colorbar(filled, location="bottom", label=unit, shrink=0.9, ticks=levels[::2])
        axes.set_title(title, fontsize="medium")
        _draw_machine(axes, settings, paper)
    row[0].set_ylabel("mm from home")
    row[0].plot([], [], "--", color="tab:red", label="limit (darker is worse)")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure_bytes(figure, kind)


def _draw_machine(axes: Axes, settings: Settings, paper: Area) -> None:
    left_mm, right_mm, top_mm = settings.geometry
    axes.plot(
        [left_mm, 0, right_mm], [top_mm, 0, top_mm], "o-k", linewidth=0.6, label="cables at home"
    )
    for area, colour, label in (
        (settings.safe_area, "tab:green", "safe area"),
        (paper, "tab:blue", "best place for the paper"),
        (settings.sheet.area, "tab:purple", "your sheet"),
    ):
        if area is None:
            continue
        size = area.width_mm, area.height_mm
        axes.add_patch(Rectangle(area[:2], *size, fill=False, color=colour, lw=2, label=label))
    axes.use_sticky_edges = False
    axes.margins(0.03)
    axes.set_aspect("equal")
