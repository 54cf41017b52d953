"""A planned drawing in figures and in words."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from dtnd.pathfile import PathFile

_NOTED_FACTS = ("strokes", "pauses", "pen_down_mm", "pen_up_mm", "width_mm", "height_mm", "layers")
_LISTED_PENS = 8


def facts_of(path: PathFile) -> dict[str, Any]:
    """What `dtnd plan --json` prints."""
    noted = {key: path.notes[key] for key in _NOTED_FACTS}
    return {**noted, "duration_s": path.duration_s, "bytes": len(path.data)}


def describe(facts: Mapping[str, Any]) -> str:
    return (
        f"{facts['width_mm']:.1f} x {facts['height_mm']:.1f} mm, "
        f"{counted(facts['strokes'], 'stroke')}, {distance(facts['pen_down_mm'])} drawn, "
        f"{distance(facts['pen_up_mm'])} of travel, {duration(facts['duration_s'])}, "
        f"{facts['bytes'] / 1000:,.1f} kB"
    )


def pen_changes(facts: Mapping[str, Any]) -> list[str]:
    """Lines that warn of the pauses, since the plotter waits at each for as long as it takes."""
    pens = [colour for colour, _ in groupby(layer["colour"] for layer in facts["layers"])]
    lines = []
    if facts["pauses"]:
        lines.append(f"It has {counted(facts['pauses'], 'pause')}; the button ends a pause.")
    if len(pens) > 1:
        more = ", ..." if len(pens) > _LISTED_PENS else ""
        lines.append(
            f"Pens in order: {', '.join(pens[:_LISTED_PENS])}{more}. "
            "Add --one-pen to draw it all with one."
        )
    return lines


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def distance(length_mm: float) -> str:
    return f"{length_mm:.0f} mm" if length_mm < 999.5 else f"{length_mm / 1000:,.1f} m"


def duration(time_s: float) -> str:
    if time_s < 59.5:
        return f"{time_s:.0f} s"
    if time_s < 3599.5:
        return "{} min {} s".format(*divmod(round(time_s), 60))
    return "{} h {} min".format(*divmod(round(time_s / 60), 60))
