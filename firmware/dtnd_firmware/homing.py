"""Finds the two switches, which trip at known cord lengths. Loaded only when it is needed.

A bead trips its switch as the cord winds in, and a counterweight as the cord pays out.
"""

from dtnd_firmware import outcomes
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dtnd_firmware.drive import Drive
    from dtnd_firmware.ports import Board

_RELEASE_MM = const(10)  # a switch that stays tripped for longer than this is stuck
_CLEARANCE_MM = 0.5  # of a released switch, so that the slow touch has reached its speed
_BOUNCE_US = const(30_000)
_MOST_TRIPS = const(12)  # in one search, false ones included
_STUCK = (outcomes.LEFT_STUCK, outcomes.RIGHT_STUCK)
_MISSING = (outcomes.LEFT_MISSING, outcomes.RIGHT_MISSING)


class HaltedError(Exception):
    """The owner halted the search."""


class Homing:
    """One search. `is_known` says whether the step counts are true to begin with."""

    def __init__(
        self,
        board: "Board",
        config: "dict[str, Any]",
        drive: "Drive",
        halted: "Callable[[], bool]",
        is_known: bool,
    ) -> None:
        self._is_tripped = board.is_switch_tripped
        self._drive = drive
        self._halted = halted
        self._switches = switches = config["switches"]
        self._direction: int = switches["direction"]
        self._unseen = [0, 1]  # the sides whose switch has not answered yet
        # The search ends where the switch must have been passed, from any place in the safe area.
        start = drive.queue.steps()
        self._limits = [
            switches["windows"][side][1]
            if is_known
            else start[side] + self._direction * switches["search_steps"][side]
            for side in (0, 1)
        ]

    def touch(self) -> "tuple[int, int]":
        """The step counts at which the two switches trip."""
        for _ in range(_MOST_TRIPS):
            if not self._unseen:
                return self._touch_slowly(0), self._touch_slowly(1)
            to = list(self._drive.queue.steps())
            for side in self._unseen:
                to[side] = self._limits[side]
            if not self._go(to, lambda: self._is_tripped(0) or self._is_tripped(1)):
                raise JobError(_MISSING[self._unseen[0]])
            for side in (0, 1):
                if self._is_tripped(side):
                    self._unseen = [other for other in self._unseen if other != side]
                    self._back_off(side)
        raise JobError(_STUCK[self._unseen[0] if self._unseen else 0])

    def may_have_jammed(self) -> bool:
        """Whether a cord has reached a switch that did not answer, so that its motor may stall."""
        steps, windows = self._drive.queue.steps(), self._switches["windows"]
        return any((steps[side] - windows[side][0]) * self._direction > 0 for side in self._unseen)

    def _back_off(self, side: int) -> None:
        """Release a switch, and so prove that it belongs to this side's motor."""

        def is_released() -> bool:
            return not self._is_tripped(side)

        if not self._go(self._along(side, -_RELEASE_MM), is_released):
            self._unseen = []
            is_swapped = self._go(self._along(1 - side, -_RELEASE_MM), is_released)
            raise JobError(outcomes.SWAPPED if is_swapped else _STUCK[side])
        self._go(self._along(side, -_CLEARANCE_MM))

    def _touch_slowly(self, side: int) -> int:
        to = self._along(side, _RELEASE_MM)
        self._unseen = [side]
        if not self._go(to, lambda: self._is_tripped(side), self._switches["touch_percent"]):
            raise JobError(_MISSING[side])
        self._unseen = []
        return self._drive.queue.steps()[side]

    def _along(self, side: int, towards_switch_mm: float) -> "list[int]":
        to = list(self._drive.queue.steps())
        to[side] += self._direction * round(towards_switch_mm / self._drive.area.step_mm[side])
        return to

    def _go(
        self, to: "list[int]", until: "Callable[[], bool]" = lambda: False, percent: float = 0
    ) -> bool:
        """Move until something has happened, and is no mere noise. False if it never does."""
        drive, target = self._drive, (to[0], to[1])
        while True:
            if not until():
                drive.travel_until(until, target, self._halted, percent or drive.slow_percent)
            drive.dwell(_BOUNCE_US)
            if self._halted():
                raise HaltedError
            has_happened = until()
            if has_happened or drive.queue.steps() == target:
                return has_happened
