"""What the firmware says about itself."""

from collections.abc import Sequence
from typing import NamedTuple

from dtnd.machine.explain import explain
from dtnd_firmware import outcomes, protocol

_ACTIVITIES = {
    protocol.STARTING: "Checking the drawing",
    protocol.DRAWING: "Drawing",
    protocol.PAUSING: "Pausing",
    protocol.STOPPING: "Stopping and returning home",
    protocol.MOVING: "Moving with the pen up",
    protocol.HOMING: "Finding the switches",
}
_SET_HOME = "Bring it home, then press the button three times."
_FIND_HOME = "One press finds home by the switches."
_VERSION_1_FIELDS = 11
SWITCHES_WIRED, SWITCHES_LEARNT = 1, 2
_OVER_ONCE_HOMED = (outcomes.PAUSED, outcomes.POWER_CUT, outcomes.NO_RECORD)


class Status(NamedTuple):
    """One reply: `protocol.REPLY_FIELDS` describes it. Version 1 ended with `underruns`."""

    result: str
    state: str
    outcome: str
    homed: int
    left_steps: int
    right_steps: int
    tick: int
    ticks: int
    tick_us: int
    layer: int
    presses: int
    underruns: int
    path_crc: int = 0
    supply: int = 1
    switches: int = 0
    lost_left: int = 0
    lost_right: int = 0
    next_pen: str = ""  # at a pen change. `Plotter` reads it from the drawing

    @staticmethod
    def is_whole(version: int, fields: Sequence[str]) -> bool:
        count = _VERSION_1_FIELDS if version == 1 else len(protocol.REPLY_FIELDS[3:])
        return len(fields) == count and all(word.removeprefix("-").isdigit() for word in fields[2:])

    @classmethod
    def parse(cls, result: str, fields: Sequence[str]) -> "Status":
        return cls(result, *fields[:2], *map(int, fields[2:]))  # type: ignore[arg-type]

    @property
    def steps(self) -> tuple[int, int]:
        return self.left_steps, self.right_steps

    @property
    def is_busy(self) -> bool:
        return self.state in protocol.BUSY_STATES

    @property
    def has_job(self) -> bool:
        """Whether a drawing is under way, or waits to be resumed."""
        return self.state != protocol.READY and self.ticks > 0

    @property
    def has_failed(self) -> bool:
        return not self.is_busy and self.outcome in outcomes.BLINKS

    @property
    def waits_for_pen(self) -> bool:
        return self.state == protocol.PAUSED and self.outcome == outcomes.PEN_CHANGE

    @property
    def progress(self) -> float:
        return min(self.tick / self.ticks, 1.0) if self.ticks else 0.0

    @property
    def remaining_s(self) -> float:
        return max(self.ticks - self.tick, 0) * self.tick_us / 1e6 if self.has_job else 0.0

    def describe(self) -> str:
        """In words that name no command."""
        text = _ACTIVITIES.get(self.state, self.state.capitalize())
        if self.has_job and self.state != protocol.STOPPING:
            text += f": {self.progress:.0%} done, {format_duration(self.remaining_s)} left"
        sentences = [f"{text}."]
        if self.next_pen:
            sentences.append(f"Change the pen to {self.next_pen}, then press the button.")
        elif self.homed and self.outcome in _OVER_ONCE_HOMED:
            sentences += ["A short press continues it."] * (self.state == protocol.PAUSED)
        elif not self.is_busy and self.outcome != outcomes.NONE:
            sentences.append(explain(self.outcome))
        if self.state == protocol.INTERRUPTED:
            way_home = _FIND_HOME if self.switches == SWITCHES_LEARNT else _SET_HOME
            sentences.append(f"The board does not know where the gondola is. {way_home}")
        if not self.supply:
            sentences.append("The motors' supply is off.")
        if self.lost_left or self.lost_right:
            sentences.append(
                f"At the switches, the count was off by {self.lost_left} steps on the left and "
                f"{self.lost_right} on the right."
            )
        if self.underruns:
            sentences.append(f"The step queue ran dry {self.underruns} times.")
        return " ".join(sentences)

    def facts(self) -> dict[str, object]:
        return {
            **self._asdict(),
            "homed": bool(self.homed),
            "supply": bool(self.supply),
            "progress": self.progress,
            "left_s": self.remaining_s,
            "message": self.describe(),
        }


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
