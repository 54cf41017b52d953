"""What goes wrong with a board, in forms that a front end can act on."""

from typing import TYPE_CHECKING

from dtnd.errors import DtndError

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


class BusyError(BoardError):
    cure = "Wait for it, or pause or stop it."


class PlaceUnknownError(BoardError):
    cure = "Bring it home, then set home."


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


class WouldDropLogError(NeedsForceError):
    cure = "Fetch the log first if you want it."


class UnsafeJogError(BoardError):
    """`anywhere=True` allows the move."""

    def __init__(self, end_mm: tuple[float, float], area: "Area") -> None:
        super().__init__(
            f"That would end at x {end_mm[0]:.0f}, y {end_mm[1]:.0f} mm from home, outside the "
            f"safe area (x {area.left_mm:g} to {area.right_mm:g}, "
            f"y {area.bottom_mm:g} to {area.top_mm:g})."
        )
        self.end_mm, self.area = end_mm, area
