"""How a job can end. Logs and checkpoints store these words, so none may change its meaning."""

NONE = "none"
FINISHED = "finished"
STOPPED = "stopped"
PAUSED = "paused"
PEN_CHANGE = "pen-change"
CTRL_C = "ctrl-c"
POWER_CUT = "power-cut"
# Only in logs, between the endings.
RESUMED = "resumed"
UNDERRUN = "underrun"

NO_PATH = "no-path"
NOT_A_PATH = "not-a-path"
TRUNCATED = "truncated"
CORRUPT = "corrupt"
TOO_NEW = "too-new"
OTHER_SETTINGS = "other-settings"
OUTSIDE_AREA = "outside-area"
TOO_FAST = "too-fast"
BAD_SETTINGS = "bad-settings"
SELF_TEST = "self-test"
FLASH_FULL = "flash-full"
CRASHED = "crashed"

# The errors, and how many times the LED blinks for each.
BLINKS = {
    NO_PATH: 2,
    NOT_A_PATH: 3,
    TRUNCATED: 3,
    CORRUPT: 3,
    TOO_NEW: 3,
    OTHER_SETTINGS: 4,
    OUTSIDE_AREA: 4,
    TOO_FAST: 4,
    BAD_SETTINGS: 5,
    SELF_TEST: 5,
    FLASH_FULL: 6,
    CRASHED: 6,
}


class JobError(Exception):
    """A job cannot start or go on. The argument is one of the errors above."""
