"""A planned drawing in figures and in words."""

from dtnd.planning.totals import Totals

_LISTED_PENS = 8


def describe(totals: Totals) -> str:
    return (
        f"{totals.width_mm:.1f} x {totals.height_mm:.1f} mm, {counted(totals.strokes, 'stroke')}, "
        f"{distance(totals.pen_down_mm)} drawn, {distance(totals.pen_up_mm)} of travel, "
        f"{duration(totals.duration_s)}, {totals.bytes / 1000:,.1f} kB"
    )


def pen_changes(totals: Totals) -> list[str]:
    """Lines that warn of the pauses, since the plotter waits at each for as long as it takes."""
    lines = []
    if totals.pauses:
        lines.append(f"It has {counted(totals.pauses, 'pause')}; the button ends a pause.")
    if len(totals.pens) > 1:
        more = ", ..." if len(totals.pens) > _LISTED_PENS else ""
        lines.append(f"Pens in order: {', '.join(totals.pens[:_LISTED_PENS])}{more}.")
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
