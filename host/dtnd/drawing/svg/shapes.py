"""Path data and the basic shapes, traced on a canvas in their own coordinates."""

import cmath
import math
import re
from typing import Self

import numpy as np

from dtnd.drawing.canvas import Canvas
from dtnd.drawing.curves import Points
from dtnd.drawing.painting import Matrix
from dtnd.drawing.pictures import IDENTITY
from dtnd.drawing.strokes import Floats
from dtnd.drawing.svg.values import NUMBER, Viewport, leading_numbers

SHAPES = frozenset(("path", "line", "polyline", "polygon", "rect", "circle", "ellipse"))

_COMMAND = re.compile(r"([MLHVCSQTAZmlhvcsqtaz])([^MLHVCSQTAZmlhvcsqtaz]*)")
_ARITY = {"M": 2, "L": 2, "H": 1, "V": 1, "C": 6, "S": 4, "Q": 4, "T": 2, "A": 7}
# An arc's two flags need no separators: "a1 1 0 011 1".
_ARC = re.compile(
    r"[\s,]*+".join(["", *[f"({NUMBER})"] * 3, *["([01])(?:\\.0++(?=[\\s,]))?"] * 2, ""])
    + rf"({NUMBER})[\s,]*+({NUMBER})[\s,]*+|(.)",
    re.DOTALL,
)


class Tracer(Canvas):
    @classmethod
    def of(cls, tag: str, attributes: dict[str, str], viewport: Viewport) -> Self:
        """One shape by itself, to be measured."""
        (tracer := cls()).trace(tag, attributes, viewport, close=False)
        return tracer

    def course(self, matrix: Matrix = IDENTITY) -> tuple[Points, Floats]:
        """Points along what was traced, and their distances from its start."""
        if not len(self):
            return np.zeros(1, dtype=complex), np.zeros(1)
        curves, every = self.curves(), np.ones(len(self), dtype=bool)
        curves.transform(np.array([matrix], dtype=float), np.zeros(len(self), dtype=np.int64))
        low, high = curves.boxes()
        if not np.isfinite(high - low).all():
            raise ValueError("a coordinate of its path is infinite")
        xy, rows = curves.flatten(1e-5 * (high.max() - low.min()) or 1.0, every)
        points = xy.view(complex)[:, 0]
        steps = abs(np.diff(points, prepend=points[0]))
        steps[rows[self.starts]] = 0
        return points, np.cumsum(steps)

    def trace(self, tag: str, attributes: dict[str, str], viewport: Viewport, close: bool) -> str:
        """Add a shape, closing its open subpaths if asked. Returns what is wrong with it, if any.

        As in a browser, a path runs up to its first mistake, and a bad length counts as unset.
        """
        problem = ""

        def length(name: str, axis: str, default: float = 0.0) -> float:
            nonlocal problem
            text = attributes.get(name, "")
            try:
                return default if text in ("", "auto") else viewport.length(text, axis)
            except ValueError as error:
                problem = f"{error}, so it is ignored"
                return default

        if tag == "path":
            return self._path(attributes.get("d", ""), close)
        if tag == "line":
            ends = [length("x1", "x"), length("y1", "y"), length("x2", "x"), length("y2", "y")]
            self._polyline(ends, close=False)
        elif tag in ("polyline", "polygon"):
            values, is_sound = leading_numbers(attributes.get("points", ""))
            if not is_sound or len(values) % 2:
                del values[len(values) // 2 * 2 :]
                problem = f"only the first {len(values) // 2} point(s) can be read"
            self._polyline(values, close or tag == "polygon")
        else:
            if tag == "circle":
                rx = ry = length("r", "diagonal")
            else:  # one radius stands for both
                ry = length("ry", "y", default=length("rx", "x"))
                rx = length("rx", "x", default=ry)
            if tag == "rect":
                width, height = length("width", "x"), length("height", "y")
                if min(width, height) < 0:
                    return "the width or height is negative, so it is passed over"
                self.rectangle(length("x", "x"), length("y", "y"), width, height, rx, ry)
            elif min(rx, ry) < 0:
                return "a radius is negative, so it is passed over"
            elif rx and ry:
                x, y = length("cx", "x") + rx, length("cy", "y")
                self.move_to(x, y)
                self.arc_to(rx, ry * 1j, math.tau, x, y)
        return problem

    def _close_area(self) -> None:
        """Close what a fill would close. A bare line has no area, and is not drawn twice."""
        if len(self) - self.starts[-1] > 2 or self.ends_in_curve():
            self.close()

    def _polyline(self, values: list[float], close: bool) -> None:
        if values:
            self.starts.append(len(self))
            self.xy.fromlist(values)
            if close:
                self._close_area()

    def rectangle(
        self, x: float, y: float, width: float, height: float, rx: float = 0, ry: float = 0
    ) -> None:
        if not (width and height):
            return
        right, bottom, rx, ry = x + width, y + height, min(rx, width / 2), min(ry, height / 2)
        if min(rx, ry) <= 0:
            self._polyline([x, y, right, y, right, bottom, x, bottom], close=True)
            return
        self.move_to(x + rx, y)
        for side_end, radius, quarter_on in (
            (complex(right - rx, y), -ry * 1j, rx),
            (complex(right, bottom - ry), rx, ry * 1j),
            (complex(x + rx, bottom), ry * 1j, -rx),
            (complex(x, y + ry), -rx, -ry * 1j),
        ):
            self.xy.fromlist([side_end.real, side_end.imag])
            end = side_end - radius + quarter_on
            self.arc_to(radius, quarter_on, math.pi / 2, end.real, end.imag)
        self.xy[-2], self.xy[-1] = x + rx, y  # closed exactly, whatever the rounding

    def _path(self, data: str, close: bool) -> str:
        data = data.strip()
        if data.startswith("path("):  # as CSS spells it
            data = data[5:].strip("\"') ")
        if data in ("", "none"):
            return ""
        if data[0] not in "Mm":
            return f"the data starts with {data[:20]!r} and not with M, so it is passed over"
        xy = self.xy
        x = y = start_x = start_y = control_x = control_y = 0.0
        is_open, previous, problem = False, "", ""
        for command in _COMMAND.finditer(data):
            letter, text = command.groups()
            kind = letter.upper()
            values, is_sound = _arc_numbers(text) if kind == "A" else leading_numbers(text)
            arity = _ARITY.get(kind, 1)
            if not is_sound or len(values) % arity or bool(values) == (kind == "Z"):
                problem = f"{data[command.start() :][:30]!r} cannot be read, so the path ends there"
                del values[len(values) // arity * arity :]
            if kind == "Z":
                if previous != "Z":
                    if not is_open:
                        self.move_to(x, y)
                    self.close()
                x, y, is_open, previous, values = start_x, start_y, False, kind, []
            for i in range(0, len(values), arity):
                dx, dy = (0.0, 0.0) if letter < "a" else (x, y)
                if kind == "M":
                    if is_open and close:
                        self._close_area()
                    x = start_x = values[i] + dx
                    y = start_y = values[i + 1] + dy
                    is_open, previous, kind = False, kind, "L"
                    continue
                if not is_open:
                    self.move_to(x, y)
                    is_open = True
                if kind in "LHV":
                    if kind != "V":
                        x = values[i] + dx
                    if kind != "H":
                        y = values[i + arity - 1] + dy
                    xy.append(x)
                    xy.append(y)
                    previous = kind
                    continue
                end_x, end_y = values[i + arity - 2] + dx, values[i + arity - 1] + dy
                if kind == "A":
                    self._arc(complex(x, y), complex(end_x, end_y), *values[i : i + 5])
                else:
                    if kind in "CQ":
                        x1, y1 = values[i] + dx, values[i + 1] + dy
                    elif previous in ("CS" if kind == "S" else "QT"):
                        x1, y1 = 2 * x - control_x, 2 * y - control_y
                    else:
                        x1, y1 = x, y
                    if kind in "CS":
                        control_x = x2 = values[i + arity - 4] + dx
                        control_y = y2 = values[i + arity - 3] + dy
                    else:  # a quadratic is a cubic with these controls
                        control_x, control_y = x1, y1
                        x2, y2 = (end_x + 2 * x1) / 3, (end_y + 2 * y1) / 3
                        x1, y1 = (x + 2 * x1) / 3, (y + 2 * y1) / 3
                    self.cubic_to(x1, y1, x2, y2, end_x, end_y)
                x, y, previous = end_x, end_y, kind
            if problem:
                break
        if is_open and close:
            self._close_area()
        return problem

    def _arc(self, start: complex, end: complex, *arguments: float) -> None:
        """Find the centre as in appendix B.2.4 of SVG 2, where the ellipse is a unit circle."""
        rx, ry, _, is_large, is_positive = map(abs, arguments)
        tilt = cmath.rect(1, math.radians(arguments[2]))
        half = (start - end) / 2 / tilt
        half = complex(half.real / rx, half.imag / ry) if rx and ry else 0
        reach = abs(half)
        if reach < 1e-12 and not (reach and is_large):
            self.xy.fromlist([end.real, end.imag])
            return
        if reach > 1:  # radii that are too small grow until they fit
            rx, ry, half, reach = rx * reach, ry * reach, half / reach, 1.0
        side = 1j if is_large == is_positive else -1j
        radius = half - side * half / reach * math.sqrt(1 - reach * reach)
        sweep = math.tau - 2 * math.asin(reach) if is_large else 2 * math.asin(reach)
        self.arc_to(
            tilt * complex(rx * radius.real, ry * radius.imag),
            tilt * complex(-rx * radius.imag, ry * radius.real),
            sweep if is_positive else -sweep,
            end.real,
            end.imag,
        )


def _arc_numbers(text: str) -> tuple[list[float], bool]:
    values: list[float] = []
    for arc in _ARC.finditer(text):
        if arc[8] or not math.isfinite(sum(numbers := list(map(float, arc.groups()[:7])))):
            return values, not text.strip()
        values += numbers
    return values, True
