"""How a job can end. Logs and checkpoints store these words, so none may change its meaning."""

NONE = "none"
FINISHED = "finished"
STOPPED = "stopped"
PAUSED = "paused"
PEN_CHANGE = "pen-change"
CTRL_C = "ctrl-c"
POWER_CUT = "power-cut"
NO_RECORD = "no-record"  # the checkpoint was damaged or removed
SUPPLY_LOST = "supply-lost"  # in time to save the place
# Only in logs, between the endings.
RESUMED = "resumed"
UNDERRUN = "underrun"
LOST_STEPS = "lost steps: %d %d"  # the detail of a second FINISHED, once the switches are touched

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
NO_MEMORY = "no-memory"
FLASH_FULL = "flash-full"
CRASHED = "crashed"
LEFT_STUCK = "left-stuck"
RIGHT_STUCK = "right-stuck"
LEFT_MISSING = "left-missing"
RIGHT_MISSING = "right-missing"
SWAPPED = "swapped"
MISPLACED = "misplaced"
CANNOT_START = (BAD_SETTINGS, SELF_TEST, NO_MEMORY)
SWITCH_ERRORS = (LEFT_STUCK, RIGHT_STUCK, LEFT_MISSING, RIGHT_MISSING, SWAPPED, MISPLACED)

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
    NO_MEMORY: 5,
    FLASH_FULL: 6,
    CRASHED: 6,
}
BLINKS.update((error, 7) for error in SWITCH_ERRORS)


def blinks(outcome: str) -> int:
    """The loss of the supply is no error, but an owner with only the LED must be told of it."""
    return 8 if outcome == SUPPLY_LOST else BLINKS.get(outcome, 0)


class JobError(Exception):
    """A job cannot start or go on. The argument is one of the errors above."""
