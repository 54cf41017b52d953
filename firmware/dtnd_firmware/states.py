"""The firmware's one state, and what each command does in it."""

from dtnd_firmware import protocol
from dtnd_firmware.protocol import (
    BUSY,
    HOMING,
    MOVING,
    NO_JOB,
    NOT_HOMED,
    OK,
    PAUSING,
    STARTING,
    STOPPING,
)

BRAKING = "braking"  # on the way to STOPPING, as which it is reported

AT_REST = (protocol.READY, protocol.PAUSED, protocol.INTERRUPTED)
HALTING = (PAUSING, BRAKING)
_COLUMNS = AT_REST + (STOPPING,)
# An entry is the next state, or else a result that leaves the state as it is.
_TABLE = {
    #                         ready     paused    interrupted stopping other motion
    protocol.DRAW:           (STARTING, STARTING, NOT_HOMED,  BUSY,    BUSY),
    protocol.RESUME:         (STARTING, STARTING, NOT_HOMED,  BUSY,    BUSY),
    protocol.PAUSE:          (NO_JOB,   OK,       NO_JOB,     PAUSING, PAUSING),
    protocol.STOP:           (STOPPING, STOPPING, STOPPING,   OK,      BRAKING),
    protocol.VIA:            (OK,       OK,       NOT_HOMED,  BUSY,    BUSY),
    protocol.MOVE:           (MOVING,   MOVING,   NOT_HOMED,  BUSY,    BUSY),
    protocol.REEL:           (MOVING,   MOVING,   MOVING,     BUSY,    BUSY),
    protocol.PEN:            (MOVING,   MOVING,   MOVING,     BUSY,    BUSY),
    protocol.PEN_UP:         (MOVING,   MOVING,   MOVING,     BUSY,    BUSY),
    protocol.PEN_DOWN:       (MOVING,   MOVING,   MOVING,     BUSY,    BUSY),
    protocol.HOME:           (OK,       OK,       OK,         BUSY,    BUSY),
    protocol.LOSE_PLACE:     (OK,       OK,       OK,         BUSY,    BUSY),
    protocol.FIND_HOME:      (HOMING,   HOMING,   HOMING,     BUSY,    BUSY),
    protocol.LEARN_SWITCHES: (HOMING,   HOMING,   NOT_HOMED,  BUSY,    BUSY),
    protocol.HOLD:           (OK,       OK,       OK,         OK,      OK),
    protocol.LISTEN:         (OK,       OK,       OK,         OK,      OK),
}  # fmt: skip


def after(state: str, command: str) -> "tuple[str, str]":
    """The result of a command, and the state that follows."""
    entry = _TABLE[command][_COLUMNS.index(state) if state in _COLUMNS else -1]
    return (entry, state) if entry in (OK, BUSY, NO_JOB, NOT_HOMED) else (OK, entry)
