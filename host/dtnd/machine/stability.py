"""Whether the tracker's loop settles, for a tick and a pair of gains."""


def characteristic(gamma: float, lam: float, tick_s: float) -> tuple[float, float, float]:
    """Return a, b, c of the loop's polynomial z³ + az² + bz + c."""
    delta, integral = gamma * tick_s, lam * tick_s
    return 2 * (delta + integral) - 2, 1 - 3 * delta - integral, delta


def is_stable(gamma: float, lam: float, tick_s: float) -> bool:
    """Jury's test that every root lies inside the unit circle."""
    a, b, c = characteristic(gamma, lam, tick_s)
    return lam > 0 and 1 - a + b - c > 0 and abs(c) < 1 and 1 - c * c > abs(b - a * c)
