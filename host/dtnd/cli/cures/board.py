from dtnd.board import errors
from dtnd.cli.cures import cure

_CURES: dict[type[errors.BoardError], str] = {
    errors.NoBoardError: (
        "Plug it in with a USB cable that carries data, or name it with --port. A new Pico needs "
        "its BOOTSEL button held while you plug it in, and then `dtnd flash`."
    ),
    errors.ManyBoardsError: "Choose one with --port, or unplug the others.",
    errors.SilenceError: (
        "If it is not drawing, unplug it and plug it in again. If it is new, run `dtnd flash`."
    ),
    errors.NoFirmwareError: "Run `dtnd flash`.",
    errors.OtherVersionError: "Once it is at rest, run `dtnd flash --force`.",
    errors.NoSettingsError: (
        "Run this command in the folder of your plotter.toml, or name it with --config. "
        "`dtnd init` writes a new one."
    ),
    errors.BusyError: "Wait for it, or run `dtnd pause` or `dtnd stop`.",
    errors.PlaceUnknownError: "Bring it home (`dtnd jog` helps), then run `dtnd home`.",
    errors.NoJobError: "Start one with `dtnd draw`.",
    errors.WouldInterruptError: "Wait, run `dtnd pause` or `dtnd stop` first, or add --force.",
    errors.UnfinishedDrawingError: "Continue it with `dtnd resume`, or run `dtnd stop` first.",
    errors.WouldShiftError: "If it really is at home, add --force. `dtnd stop` drives it there.",
    errors.WouldDropLogError: "Keep that with `dtnd pull` if you want it, then add --force.",
    errors.UnsafeJogError: "If home is not set yet, add --anywhere.",
}


@cure.register
def _(error: errors.BoardError) -> str:
    return f"{error.problem} {_CURES.get(type(error), error.cure)}".rstrip()
