"""The safe area, and routes that stay inside it."""

from math import sqrt

from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Steps = tuple[int, int]

_CHECKS_A_LEG = const(16)


class SafeArea:
    """Points are millimetres across and down from the left anchor."""

    def __init__(self, config: "dict[str, Any]") -> None:
        self._span_mm = config["span_q16"] / 65536
        self.home_mm = [length / 65536 for length in config["home_lengths_q16"]]
        self.step_mm = [step / (1 << 28) for step in config["step_q28"]]
        left, bottom, right, top = config["area_q16"]
        x, y = config["anchor_x_q16"], config["anchor_y_q16"]
        self._edges_mm = [edge / 65536 for edge in (left - x, right - x, y - top, y - bottom)]
        # Rounding to steps must not put a point on the edge outside.
        self._slack_mm = 2 * max(self.step_mm) + 0.01

    def holds(self, steps: "Steps", slacks: int = 1) -> bool:
        across, drop = self._point(steps)
        left, right, top, bottom = self._edges_mm
        beyond_mm = max(left - across, across - right, top - drop, drop - bottom)
        return bool(beyond_mm <= slacks * self._slack_mm)

    def route(self, start: "Steps", targets: "list[Steps]") -> "list[Steps]":
        """The ends of the legs that visit the targets.

        A leg is straight in cord lengths, so it sags on the wall. One that would sag out of the
        area is halved until it does not. From outside, the route first takes the shortest way in.
        """
        ends, to_do = [start], targets[::-1]
        if self.holds(targets[0]) and not self.holds(start):
            to_do.append(self._halfway(start, start))
        while to_do:
            if self._sags_out(ends[-1], to_do[-1]):
                to_do.append(self._halfway(ends[-1], to_do[-1]))
            else:
                ends.append(to_do.pop())
        return ends[1:]

    def _sags_out(self, start: "Steps", end: "Steps") -> bool:
        left, right = end[0] - start[0], end[1] - start[1]
        if abs(left) + abs(right) < _CHECKS_A_LEG or not (self.holds(start) and self.holds(end)):
            return False
        return not all(
            self.holds(
                (start[0] + left * n // _CHECKS_A_LEG, start[1] + right * n // _CHECKS_A_LEG), 3
            )
            for n in range(1, _CHECKS_A_LEG)
        )

    def _halfway(self, start: "Steps", end: "Steps") -> "Steps":
        """The point of the area that is nearest to the middle of these two."""
        first, last = self._point(start), self._point(end)
        left, right, top, bottom = self._edges_mm
        across = min(max((first[0] + last[0]) / 2, left), right)
        drop = min(max((first[1] + last[1]) / 2, top), bottom)
        left_steps, right_steps = (
            round((sqrt(x * x + drop * drop) - self.home_mm[side]) / self.step_mm[side])
            for side, x in enumerate((across, across - self._span_mm))
        )
        return left_steps, right_steps

    def _point(self, steps: "Steps") -> "tuple[float, float]":
        left_mm = self.home_mm[0] + steps[0] * self.step_mm[0]
        right_mm = self.home_mm[1] + steps[1] * self.step_mm[1]
        if min(left_mm, right_mm) <= 0:
            return 0, 0
        across = ((left_mm - right_mm) * (left_mm + right_mm) / self._span_mm + self._span_mm) / 2
        return across, sqrt(max(0, (left_mm - across) * (left_mm + across)))
