from dtnd.board import errors
from dtnd.cli.board_options import next_step
from dtnd.cli.cures import cure

_CURES: dict[type[errors.BoardError], str] = {
    errors.NoBoardError: (
        "Plug it in with a USB cable that carries data, or name it with --port. A new Pico needs "
        "its BOOTSEL button held while you plug it in, and then `dtnd flash`."
    ),
    errors.ManyBoardsError: "Choose one with --port, or unplug the others.",
    errors.NotPairedError: "Plug it in with USB once, and run `dtnd wifi`.",
    errors.DownloadError: "Fetch it some other way, and name it with --micropython FILE.",
    errors.NeedsBootselError: (
        "Hold BOOTSEL while you plug the Pico in, mount its drive, and run `dtnd flash` again "
        "without --port."
    ),
    errors.ManyDrivesError: "Choose one with --drive, or unplug the others.",
    errors.SilenceError: (
        "If it is not drawing, unplug it and plug it in again. If it is new, run `dtnd flash`."
    ),
    errors.NoFirmwareError: "Run `dtnd flash`.",
    errors.OtherVersionError: "Once it is at rest, update it with `dtnd flash`.",
    errors.NoSettingsError: (
        "Run this command in the folder of your plotter.toml, or name it with --config. "
        "`dtnd init` writes a new one."
    ),
    errors.BusyError: "Wait for it, or run `dtnd pause` or `dtnd stop`.",
    errors.PlaceUnknownError: "Bring it home and run `dtnd home`: see `dtnd home --help`.",
    errors.OneCordOnlyError: "Until `dtnd home`, move one cord at a time, with --left or --right.",
    errors.NoSwitchesError: "Name them under [board] in plotter.toml, or use plain `dtnd home`.",
    errors.SwitchesNotLearntError: "Bring the gondola home once, then run `dtnd home --learn`.",
    errors.WouldLosePlaceError: "`dtnd stop` returns it home first.",
    errors.NoJobError: "Start one with `dtnd draw`.",
    errors.WouldInterruptError: "Wait, run `dtnd pause` or `dtnd stop` first, or add --force.",
    errors.UnfinishedDrawingError: "Continue it with `dtnd resume`, or run `dtnd stop` first.",
    errors.WouldShiftError: "If it really is at home, add --force. `dtnd stop` drives it there.",
    errors.WouldDropLogError: "Keep that with `dtnd pull` if you want it, then add --force.",
    errors.WouldEraseError: (
        "To keep them, write that MicroPython back with esptool, and run `dtnd flash` while it "
        "runs. To give them up, add --force."
    ),
    errors.UnsafeJogError: "If home is not set yet, add --anywhere.",
}


@cure.register
def _(error: errors.BoardError) -> str:
    words = _CURES.get(type(error), error.cure)
    if isinstance(error, errors.JobFailedError) and error.status:
        words = next_step(error.status)
    if isinstance(error, errors.WhichBoardError):
        words = f"Use --board {' or '.join(error.boards)}."
    return f"{error.problem} {words}".rstrip()
