"""The firmware's outcome words as sentences, each with its cure."""

from dtnd_firmware import outcomes

_SENTENCES = {
    outcomes.NONE: "No job has run yet.",
    outcomes.FINISHED: "The drawing finished.",
    outcomes.STOPPED: "The drawing was stopped.",
    outcomes.PAUSED: "The drawing was paused. A short press or `dtnd resume` continues it.",
    outcomes.PEN_CHANGE: "Change the pen, then press the button or run `dtnd resume`.",
    outcomes.CTRL_C: (
        "Ctrl-C or mpremote interrupted the drawing. A short press or `dtnd resume` continues it."
    ),
    outcomes.POWER_CUT: (
        "The power failed, or the board was reset, while it moved. "
        "Bring the gondola home, then press the button to go on."
    ),
    outcomes.RESUMED: "The drawing was resumed.",
    outcomes.UNDERRUN: "The step queue ran dry. The motors stopped, then ramped up again.",
    outcomes.NO_PATH: "There is no draw.path on the board. Upload a drawing.",
    outcomes.NOT_A_PATH: "The file is not a path file. Make one with `dtnd plan`.",
    outcomes.TRUNCATED: "The path file is truncated. Copy or plan it again.",
    outcomes.CORRUPT: "The path file is corrupt: it fails its checks. Copy or plan it again.",
    outcomes.TOO_NEW: (
        "The path file's format version is too new. Update dtnd-plotter, then run `dtnd flash`."
    ),
    outcomes.OTHER_SETTINGS: (
        "The settings have another geometry, backlash or tick than the path file was planned for, "
        "or changed while the gondola was away from home. Plan it again with the present "
        "plotter.toml and use `dtnd upload`; bring the gondola home if it is away."
    ),
    outcomes.OUTSIDE_AREA: (
        "The path file leaves the safe area. Plan it again with the present plotter.toml."
    ),
    outcomes.TOO_FAST: (
        "The path file exceeds the speed, acceleration or servo limits. "
        "Plan it again with the present plotter.toml."
    ),
    outcomes.BAD_SETTINGS: "The board's settings are missing or damaged. Run `dtnd flash`.",
    outcomes.SELF_TEST: (
        "The board failed its arithmetic self-test, so it will not move. "
        "Run `dtnd flash` with the right --board."
    ),
    outcomes.FLASH_FULL: (
        "The board's flash is full. Remove files with `mpremote rm`, or plan with --split."
    ),
    outcomes.CRASHED: (
        "The firmware met an error and stopped; `dtnd pull` and `dtnd plot` show it. "
        "Bring the gondola home, then press the button to go on."
    ),
}


def explain(outcome: str) -> str:
    return _SENTENCES.get(outcome, f"The board reports {outcome!r}. Update dtnd-plotter.")
