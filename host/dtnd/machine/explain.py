"""The firmware's outcome words as sentences, each with its cure. They name no command."""

from dtnd_firmware import outcomes

_STUCK = (
    "The {0} homing switch stays tripped, as it does when it is unplugged. Check that it moves "
    "freely, its wires, and board.switches_normally_open."
)
_MISSING = (
    "The {0} homing switch did not trip where it should. Check its wires, that the {0} bead or "
    "counterweight reaches it, and board.switch_cord_mm."
)
_SENTENCES = {
    outcomes.NONE: "No job has run yet.",
    outcomes.FINISHED: "The drawing finished.",
    outcomes.STOPPED: "The drawing was stopped.",
    outcomes.PAUSED: "The drawing was paused. A short press continues it.",
    outcomes.PEN_CHANGE: "Change the pen, then press the button.",
    outcomes.CTRL_C: "Ctrl-C or mpremote interrupted the drawing. A short press continues it.",
    outcomes.POWER_CUT: "The power failed, or the board was reset, while it moved.",
    outcomes.NO_RECORD: "The record of the gondola's place was damaged or removed.",
    outcomes.SUPPLY_LOST: "The motors' supply failed. The board stopped in time to keep its place.",
    outcomes.RESUMED: "The drawing was resumed.",
    outcomes.UNDERRUN: "The step queue ran dry. The motors stopped, then ramped up again.",
    outcomes.NO_PATH: "There is no draw.path on the board. Upload a drawing.",
    outcomes.NOT_A_PATH: "The file is not a path file. Plan the drawing to make one.",
    outcomes.TRUNCATED: "The path file is truncated. Copy or plan it again.",
    outcomes.CORRUPT: "The path file is corrupt: it fails its checks. Copy or plan it again.",
    outcomes.TOO_NEW: (
        "The path file's format version is too new. Update dtnd-plotter, then the firmware."
    ),
    outcomes.OTHER_SETTINGS: (
        "The settings have another geometry, backlash or tick than the path file was planned for, "
        "or the motors' wiring changed while the gondola was away from home. Plan it again with "
        "the present plotter.toml, and upload it."
    ),
    outcomes.OUTSIDE_AREA: (
        "The path file leaves the safe area. Plan it again with the present plotter.toml."
    ),
    outcomes.TOO_FAST: (
        "The path file exceeds the speed, acceleration or servo limits. "
        "Plan it again with the present plotter.toml."
    ),
    outcomes.BAD_SETTINGS: "The board's settings are missing or damaged. Flash it again.",
    outcomes.SELF_TEST: (
        "The board failed its arithmetic self-test, so it will not move. "
        "Flash it again, as the kind of board that it is."
    ),
    outcomes.NO_MEMORY: (
        "The board ran out of memory. Lower motors.microsteps or limits.speed_mm_s, which shortens "
        "its step queue, or switch its Wi-Fi off."
    ),
    outcomes.FLASH_FULL: (
        "The board's flash is full. Remove other files from it, or split the drawing."
    ),
    outcomes.CRASHED: "The firmware met an error and stopped. Its log shows the error.",
    outcomes.LEFT_STUCK: _STUCK.format("left"),
    outcomes.RIGHT_STUCK: _STUCK.format("right"),
    outcomes.LEFT_MISSING: _MISSING.format("left"),
    outcomes.RIGHT_MISSING: _MISSING.format("right"),
    outcomes.SWAPPED: "Each homing switch answers to the other motor. Swap their wires or pins.",
    outcomes.MISPLACED: (
        "A homing switch trips too far from board.switch_cord_mm. Check that home is true, and "
        "measure both cords again with their switches tripped."
    ),
}


def explain(outcome: str) -> str:
    return _SENTENCES.get(outcome, f"The board reports {outcome!r}. Update dtnd-plotter.")
