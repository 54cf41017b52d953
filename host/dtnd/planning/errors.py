"""Refusals and notes that a front end can act on."""

from dataclasses import dataclass

from dtnd.errors import DtndError
from dtnd.geometry import Area


class OptionError(DtndError):
    """An option cannot work. The message has the options' names in backticks."""


@dataclass(eq=False)
class OutsideAreaError(DtndError):
    """Ink would leave the area. Move it to `at`, or if that is None, scale it to `fit`."""

    name: str
    ink: Area
    area: Area
    area_name: str  # "the safe area" or "the sheet"
    at: tuple[float, float] | None
    fit: tuple[float, float]  # a size that fits when it is centred
    paper: str | None  # a paper's name or "sheet", which fits too
    clashes: tuple[str, ...]  # options that must go when `fit` is given
    item: int = 0  # which of the sources

    @property
    def problem(self) -> str:
        ink, area = self.ink, self.area
        if self.at:
            return f"{self.name} would reach {reach(ink)}, but {self.area_name} is {reach(area)}."
        side, size_mm, room_mm = "tall", ink.height_mm, area.height_mm
        if ink.width_mm > area.width_mm:
            side, size_mm, room_mm = "wide", ink.width_mm, area.width_mm
        return f"{self.name} is {size_mm:.5g} mm {side}, but {self.area_name} is {room_mm:g} mm."

    def __str__(self) -> str:
        cure = "Move it to {:g}, {:g}." if self.at else "Fit it into {:g} x {:g} mm."
        return f"{self.problem} {cure.format(*self.at or self.fit)}"


def reach(area: Area) -> str:
    left, bottom, right, top = (f"{round(edge_mm, 2) + 0.0:.10g}" for edge_mm in area)
    return f"x {left} to {right} mm and y {bottom} to {top} mm from home"
