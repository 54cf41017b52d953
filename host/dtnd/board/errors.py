"""What goes wrong with a board, in forms that a front end can act on."""

from typing import TYPE_CHECKING

from dtnd.errors import DtndError
from dtnd.machine.explain import explain
from dtnd_firmware import protocol

if TYPE_CHECKING:
    from dtnd.board.status import Status
    from dtnd.geometry import Area


class BoardError(DtndError):
    """A front end shows the `problem`, and may word the `cure` in its own terms."""

    cure = ""

    def __init__(self, problem: str, status: "Status | None" = None) -> None:
        super().__init__(f"{problem} {self.cure}".rstrip())
        self.problem, self.status = problem, status


class NoBoardError(BoardError):
    cure = "Plug it in with a USB cable that carries data."


class LostBoardError(NoBoardError):
    cure = "Check the cable. A drawing goes on for as long as the board has power."


class UnreachableError(LostBoardError):
    cure = (
        "Check that it has power, and that this computer is on its network. If its key was "
        "changed, pair again over USB. A drawing goes on without the network."
    )


class NotPairedError(NoBoardError):
    cure = "Plug it in with USB once, and set up its Wi-Fi on this computer."


class NeedsUsbError(BoardError):
    cure = "Plug it in with a USB cable that carries data."


class DownloadError(BoardError):
    cure = "Check the connection, or fetch the file some other way."


class WhichBoardError(BoardError):
    """The kind of board is not known, or is not the one named. It may be any of `boards`."""

    cure = "Choose the kind of board that it is."

    def __init__(self, problem: str, boards: list[str]) -> None:
        super().__init__(problem)
        self.boards = boards


class NeedsBootselError(BoardError):
    cure = "Hold BOOTSEL while you plug the Pico in, let its drive appear, and flash again."


class ManyDrivesError(BoardError):
    cure = "Unplug all but one."


class PortGoneError(BoardError):
    cure = "Close the program that is using it, and check the cable."


class NotJoinedError(BoardError):
    cure = "It keeps trying. The network must offer 2.4 GHz, and need no sign-in page."


class ManyBoardsError(BoardError):
    cure = "Choose one, or unplug the others."

    def __init__(self, ports: list[str]) -> None:
        super().__init__(f"Found {len(ports)} boards: {', '.join(ports)}.")
        self.ports = ports


class BusyPortError(BoardError):
    cure = "Close the program that is using it, such as Thonny or mpremote."


class SilenceError(BoardError):
    cure = "If it is not drawing, unplug it and plug it in again. If it is new, flash it."


class NoFirmwareError(BoardError):
    cure = "Flash it."


class OtherVersionError(BoardError):
    cure = "Once it is at rest, flash it."


class NoSettingsError(BoardError):
    cure = "Give it the machine's settings again."


class DamagedError(BoardError):
    cure = "Try again, or change the cable."


class BusyError(BoardError):
    cure = "Wait for it, or pause or stop it."


class PlaceUnknownError(BoardError):
    cure = "Bring it home, then set home."


class OneCordOnlyError(PlaceUnknownError):
    cure = "Until home is set, move one cord at a time."


class NoSwitchesError(BoardError):
    cure = "Wire them and name them in the settings, or set home by hand."


class SwitchesNotLearntError(BoardError):
    cure = "Set home by hand once, then let the board learn them."


class CutShortError(BoardError):
    """A press, or another program, halted a move."""


class NoJobError(BoardError):
    cure = "Start one."


class JobFailedError(BoardError):
    """The `status` says why, and what mends it."""


class NeedsForceError(BoardError):
    """The call would lose something. Repeating it with `force=True` accepts the loss."""


class WouldInterruptError(NeedsForceError):
    cure = "Wait, or pause or stop it first."


class UnfinishedDrawingError(NeedsForceError):
    cure = "Resume it, or stop it first."


class WouldShiftError(NeedsForceError):
    cure = "Stopping the drawing drives the gondola home."


class WouldLosePlaceError(NeedsForceError):
    cure = "Return the gondola home first."


class WouldDropLogError(NeedsForceError):
    cure = "Fetch the log first if you want it."


class WouldEraseError(NeedsForceError):
    cure = "To keep them, write that MicroPython back with esptool, and flash while it runs."


class UnsafeJogError(BoardError):
    """`anywhere=True` allows the move."""

    def __init__(self, end_mm: tuple[float, float], area: "Area") -> None:
        super().__init__(
            f"That would end at x {end_mm[0]:.0f}, y {end_mm[1]:.0f} mm from home, outside the "
            f"safe area (x {area.left_mm:g} to {area.right_mm:g}, "
            f"y {area.bottom_mm:g} to {area.top_mm:g})."
        )
        self.end_mm, self.area = end_mm, area


_REFUSALS: dict[str, tuple[type[BoardError], str]] = {
    protocol.BUSY: (BusyError, "The plotter is moving."),
    protocol.NOT_HOMED: (PlaceUnknownError, "The board does not know where the gondola is."),
    protocol.NO_JOB: (NoJobError, "No drawing is under way."),
    protocol.BAD_REQUEST: (OtherVersionError, "The board's firmware did not accept the request."),
    protocol.OUTSIDE_AREA: (BoardError, "That would leave the safe area."),
    protocol.NO_SUPPLY: (BoardError, "The motors' supply is off. Switch it on."),
    protocol.NO_SWITCHES: (NoSwitchesError, "The board has no homing switches."),
    protocol.NOT_LEARNT: (SwitchesNotLearntError, "The board has not learnt its switches yet."),
    protocol.HAS_JOB: (UnfinishedDrawingError, "These settings would drop the unfinished drawing."),
    protocol.AWAY: (
        WouldLosePlaceError,
        "These settings change the motors' pins, direction or microsteps. Away from home, the "
        "board would lose its place.",
    ),
}


def refusal(result: str, status: "Status") -> BoardError:
    """The error for a result other than OK."""
    kind, problem = _REFUSALS.get(result) or (JobFailedError, explain(status.outcome))
    return kind(problem, status)
