"""Built-in drawings: the paper's Lissajous curve, a rabbit of our own, and a test card."""

import numpy as np
from numpy.typing import ArrayLike

from dtnd.drawing.model import Drawing, TimedPath
from dtnd.drawing.strokes import Floats

# Control points of a closed cubic B-spline, clockwise from the nose of a rabbit that faces left.
# fmt: off
_OUTLINE_MM = np.array([
    (-48, 3), (-44, 11), (-37, 19), (-29, 22),  # forehead
    (-30, 27), (-32, 39), (-28, 51), (-23, 52), (-20, 42), (-21, 29), (-22, 21),  # front ear
    (-18, 22), (-16, 34), (-8, 46), (-1, 48), (-1, 38), (-8, 25), (-15, 17),  # back ear
    (-13, 8), (-5, 3), (10, 4), (26, -3), (36, -16), (38, -30),  # back
    (37, -42), (30, -51), (14, -50), (-2, -51), (-9, -50), (-8, -44), (0, -42),  # hind foot
    (0, -39), (-8, -39), (-15, -36), (-16, -42), (-16, -51),  # belly
    (-24, -50), (-33, -51), (-33, -45), (-26, -43), (-26, -35),  # front paw
    (-32, -24), (-32, -13), (-28, -6), (-36, -5), (-45, -3),  # chest and chin
], dtype=float) + np.array([4.66, -0.21])
# fmt: on
_CARD_SPACINGS_MM = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5, 2.0, 3.0)


def rabbit_outline(fraction: ArrayLike) -> Floats:
    """Points on a closed outline, 102 mm tall and centred on home, for fractions from 0 to 1.

    Its first and second derivatives are continuous, also where it closes.
    """
    knot, t = np.divmod(np.asarray(fraction, dtype=float)[..., None] * len(_OUTLINE_MM), 1)
    a, b, c, d = (
        _OUTLINE_MM[(knot[..., 0].astype(int) + offset) % len(_OUTLINE_MM)]
        for offset in range(-1, 3)
    )
    cubic = 3 * (b - c) + d - a
    return np.asarray(
        (a + 4 * b + c + t * (3 * (c - a) + t * (3 * (a + c) - 6 * b + t * cubic))) / 6
    )


def rabbit() -> Drawing:
    """The outline with an eye, whiskers, a haunch and a tail."""
    whiskers = [[(-36, 1), (-23, 1 + rise)] for rise in (3, -0.5, -4)]
    return Drawing.from_strokes(
        [
            rabbit_outline(np.linspace(0, 1, 1500)),
            _arc((-28, 11), 2, 0, 360),
            *whiskers,
            _arc((20, -29), 15, 70, 215),
            _arc((46.6, -35), 7, -142, 130),
        ],
        "rabbit",
    )


def lissajous() -> TimedPath:
    """The paper's test path: 200 mm square, three periods across and two up in 100 s."""
    times_s = np.linspace(0, 100, 5001)
    points_mm = 100 * np.sin(2 * np.pi * np.outer(times_s, (3, 2)) / 100)
    return TimedPath.from_arrays(times_s, points_mm, name="lissajous")


def pen_width() -> Drawing:
    """Patches of lines at the spacing written under each. The last solid one gives the width."""
    from dtnd.drawing.text import text_drawing

    def lettered(text: str, x_mm: float, y_mm: float) -> list[Floats]:
        strokes = text_drawing(text, 4).layers[0].strokes()
        return [stroke + np.array([x_mm, y_mm]) for stroke in strokes]

    strokes = lettered("pen width: the last solid patch", 0, 15)
    for number, spacing_mm in enumerate(_CARD_SPACINGS_MM):
        left_mm, bottom_mm = number % 6 * 18.0, number // 6 * -22.0
        lines = np.arange(round(9 / spacing_mm) + 1)
        # One serpentine, as a fill is shaded, so that any play in the gears shows here too.
        x_mm = left_mm + np.resize((0, 12, 12, 0), 2 * len(lines))
        strokes.append(np.column_stack((x_mm, bottom_mm + np.repeat(lines, 2) * spacing_mm)))
        strokes += lettered(f"{spacing_mm:.1f}", left_mm + 1, bottom_mm - 7)
    return Drawing.from_strokes(strokes, "pen-width")


def example(name: str) -> Drawing | TimedPath:
    if name == "lissajous":
        return lissajous()
    return {"rabbit": rabbit, "pen-width": pen_width}[name]()


def _arc(
    centre_mm: tuple[float, float], radius_mm: float, from_degrees: float, to_degrees: float
) -> Floats:
    angles = np.radians(np.linspace(from_degrees, to_degrees, 90))
    return np.asarray(centre_mm + radius_mm * np.column_stack((np.cos(angles), np.sin(angles))))
