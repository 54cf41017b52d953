"""What the firmware says about itself."""

from typing import NamedTuple

from dtnd.machine.explain import explain
from dtnd_firmware import outcomes, protocol

_ACTIVITIES = {
    protocol.STARTING: "Checking the drawing",
    protocol.DRAWING: "Drawing",
    protocol.PAUSING: "Pausing",
    protocol.STOPPING: "Stopping and returning home",
    protocol.MOVING: "Moving with the pen up",
}


class Status(NamedTuple):
    """One reply: `protocol.REPLY_FIELDS` describes it."""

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

    @property
    def steps(self) -> tuple[int, int]:
        return self.left_steps, self.right_steps

    @property
    def is_busy(self) -> bool:
        return self.state in _ACTIVITIES

    @property
    def has_job(self) -> bool:
        """Whether a drawing is under way, or waits to be resumed."""
        return self.state not in (protocol.READY, protocol.MOVING) and self.ticks > 0

    @property
    def has_failed(self) -> bool:
        return not self.is_busy and self.outcome in outcomes.BLINKS

    @property
    def progress(self) -> float:
        return min(self.tick / self.ticks, 1.0) if self.ticks else 0.0

    @property
    def remaining_s(self) -> float:
        return max(self.ticks - self.tick, 0) * self.tick_us / 1e6 if self.has_job else 0.0

    def describe(self) -> str:
        text = _ACTIVITIES.get(self.state, self.state.capitalize())
        if self.has_job and self.state != protocol.STOPPING:
            text += f": {self.progress:.0%} done, {format_duration(self.remaining_s)} left"
        text += "."
        if self.homed and self.outcome == outcomes.POWER_CUT:  # and home was set since
            text += " A short press or `dtnd resume` continues it." * (
                self.state == protocol.PAUSED
            )
        elif not self.is_busy and self.outcome != outcomes.NONE:
            text += f" {explain(self.outcome)}"
        if self.state == protocol.INTERRUPTED:
            text += " The board does not know where the gondola is: see `dtnd home --help`."
        if self.underruns:
            text += f" The step queue ran dry {self.underruns} times."
        return text

    def facts(self) -> dict[str, object]:
        return {
            **self._asdict(),
            "homed": bool(self.homed),
            "progress": self.progress,
            "left_s": self.remaining_s,
            "message": self.describe(),
        }


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
