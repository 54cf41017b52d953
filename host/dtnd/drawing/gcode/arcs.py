"""The circle that a G2 or G3 follows."""

import cmath
import math


def arc_from(
    start: complex,
    end: complex,
    origin: complex,
    values: dict[str, float],
    unit_mm: float,
    is_clockwise: bool,
) -> tuple[complex, float]:
    """The radius to the start, and the signed sweep. I and J are measured from `origin`."""
    if "I" in values or "J" in values:
        centre = origin + complex(values.get("I", 0), values.get("J", 0)) * unit_mm
    elif "R" in values:
        centre = _centre(start, end, values["R"] * unit_mm, is_clockwise)
    else:
        raise ValueError("the arc has neither a centre (I, J) nor a radius (R)")
    radius = start - centre
    miss_mm = abs(abs(end - centre) - abs(radius))
    if not miss_mm <= _tolerance_mm(abs(radius)):
        raise ValueError(
            f"the arc ends {miss_mm:.3g} mm off its circle (if I and J are absolute, the file "
            "needs G90.1 at its top)"
        )
    direction = -1 if is_clockwise else 1
    sweep = direction * (cmath.phase(end - centre) - cmath.phase(radius)) % math.tau
    if abs(end - start) < 1e-7:
        sweep = math.tau
    elif values.get("P", 1) >= 2:  # whole turns besides; one leaves the same ink as many
        sweep += math.tau
    return radius, direction * sweep


def _tolerance_mm(radius_mm: float) -> float:
    """What rounding to one decimal, or a careless generator, can explain."""
    return max(0.2, 0.01 * radius_mm)


def _centre(start: complex, end: complex, radius_mm: float, is_clockwise: bool) -> complex:
    """A negative radius asks for the longer way round."""
    half = (end - start) / 2
    if not 0 < abs(half) <= abs(radius_mm) + _tolerance_mm(abs(radius_mm)):
        raise ValueError(f"no single arc of radius {abs(radius_mm):g} mm joins these two points")
    rise = math.sqrt(max(0, radius_mm**2 - abs(half) ** 2))
    side = -1j if is_clockwise == (radius_mm > 0) else 1j
    return start + half + side * half / abs(half) * rise
