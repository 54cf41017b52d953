"""A planned drawing in words."""

from collections.abc import Sequence
from contextlib import suppress

from dtnd.drawing.model import LeftOut
from dtnd.pathfile import PathFile
from dtnd.planning.totals import Totals

_LISTED_PENS = 8


def briefing(parts: Sequence[PathFile], notes: Sequence[str] = ()) -> list[str]:
    """What to know before it starts: the size, the time, the pens, and what was left out."""
    lines = [f"{parts[0].notes.get('name', 'The drawing')}: {duration(parts[0].duration_s)}"]
    with suppress(KeyError, TypeError, ValueError):  # another program's file may lack our figures
        totals = Totals.of(parts)
        lines = [f"{parts[0].notes['name']}: {describe(totals)}", *pen_changes(totals)]
        if len(totals.pens) == 1:
            lines.insert(1, f"Pen: {totals.pen_names[0]}.")
        lines += shading_share(totals)
    return lines + [told(note) for note in sorted(notes, key=lambda one: isinstance(one, LeftOut))]


def told(note: str) -> str:
    return f"Left out: {note}" if isinstance(note, LeftOut) else note


def describe(totals: Totals) -> str:
    return (
        f"{totals.width_mm:.1f} x {totals.height_mm:.1f} mm, {counted(totals.strokes, 'stroke')}, "
        f"{distance(totals.pen_down_mm)} drawn, {distance(totals.pen_up_mm)} of travel, "
        f"{duration(totals.duration_s)}, {totals.bytes / 1000:,.1f} kB"
    )


def pen_changes(totals: Totals) -> list[str]:
    """Lines that warn of the pauses, since the plotter waits at each for as long as it takes."""
    lines, pens = [], totals.pen_names
    if totals.pauses:
        lines.append(f"It has {counted(totals.pauses, 'pause')}; the button ends a pause.")
    if len(pens) > 1:
        more = f" and {len(pens) - _LISTED_PENS} more" if len(pens) > _LISTED_PENS else ""
        lines.append(f"Pens in order: {', '.join(pens[:_LISTED_PENS])}{more}.")
    return lines


def shading_share(totals: Totals) -> list[str]:
    if not totals.shading_s:
        return []
    share = totals.shading_s / totals.duration_s
    return [f"Shading takes {duration(totals.shading_s)}, which is {share:.0%} of the time."]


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
