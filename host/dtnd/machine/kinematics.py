"""The kinematics of two cables that meet at the pen.

Plain arithmetic, so that one source serves floats, NumPy arrays and compiled kernels.
"""

from typing import Any

Values = Any  # a float or an array; NumPy is too slow to import for commands that only need floats
Anchors = tuple[float, float, float]  # the left one's x, the right one's x, and the y of both


def lengths(anchors: Anchors, x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
    """Inverse kinematics: the left and right cable lengths."""
    drop2 = (anchors[2] - y_mm) ** 2
    return ((x_mm - anchors[0]) ** 2 + drop2) ** 0.5, ((x_mm - anchors[1]) ** 2 + drop2) ** 0.5


def position(anchors: Anchors, left_mm: Values, right_mm: Values) -> tuple[Values, Values]:
    """Forward kinematics: the lower intersection of the two circles."""
    span = anchors[1] - anchors[0]
    across = (left_mm**2 - right_mm**2 + span**2) / (2 * span)
    drop2 = left_mm**2 - across**2
    # Circles that do not meet put the pen on the anchors' line.
    return anchors[0] + across, anchors[2] - ((drop2 + abs(drop2)) / 2) ** 0.5


def cosine_between(anchors: Anchors, left_mm: Values, right_mm: Values) -> Values:
    """The cosine of the angle between cables of these lengths."""
    return (left_mm**2 + right_mm**2 - (anchors[1] - anchors[0]) ** 2) / (2 * left_mm * right_mm)


def wall_dot(a0: Values, a1: Values, b0: Values, b1: Values, cosine: Values) -> Values:
    """The dot product, on the wall, of two small changes of the cable lengths."""
    return (a0 * b0 + a1 * b1 - cosine * (a0 * b1 + a1 * b0)) / (1 - cosine * cosine)


def tensions(
    anchors: Anchors, x_mm: Values, y_mm: Values, right_g: Values = 0.0, up_g: Values = 0.0
) -> tuple[Values, Values]:
    """Each cable's tension in gondola weights, at rest or at an acceleration given in g."""
    left, right = lengths(anchors, x_mm, y_mm)
    drop = anchors[2] - y_mm
    scale = (anchors[1] - anchors[0]) * drop
    # Each cable balances the load's moment about the other anchor.
    return (
        left * ((anchors[1] - x_mm) * (1 + up_g) - drop * right_g) / scale,
        right * ((x_mm - anchors[0]) * (1 + up_g) + drop * right_g) / scale,
    )


def cable_rates(cable: complex, velocity: complex, acceleration: complex) -> tuple[float, float]:
    """The speed and acceleration of a cable's length. `cable` runs from its anchor to the pen."""
    per_mm = 1 / (cable.real**2 + cable.imag**2) ** 0.5
    rates = velocity * cable.conjugate() * per_mm  # along the cable, and across it
    return rates.real, ((acceleration * cable.conjugate()).real + rates.imag**2) * per_mm
