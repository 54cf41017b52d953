"""Refusals of files that a front end can act on."""

from dtnd.errors import DtndError


class BadLogError(DtndError):
    """A file is no log, or a damaged one."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} Fetch the log from the board again.")
        self.problem = problem


class NoRoomError(DtndError):
    """A drawing is too large for the board. Parts of at most `room_bytes` would fit."""

    def __init__(self, name: str, size_bytes: int, room_bytes: int) -> None:
        self.room_bytes = room_bytes
        self.problem = (
            f"{name} is {size_bytes / 1000:,.0f} kB, but the board has room for "
            f"{room_bytes // 1000:,} kB beside the log."
        )
        super().__init__(f"{self.problem} Plan it in parts, or remove other files from the board.")
