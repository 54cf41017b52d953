"""Errors in the page's words: what is wrong, and a button for each cure."""

import logging
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dtnd.board import errors as board
from dtnd.calibration.errors import Pair, ReadingsError
from dtnd.drawing.errors import PenConventionError
from dtnd.errors import NO_MEMORY, DtndError
from dtnd.hardware.catalog import load_board
from dtnd.planning.errors import OptionError, OutsideAreaError
from dtnd.visibility.errors import TooIntricateError

_OPTION_CURES: dict[str, tuple[str, dict[str, object]]] = {
    "`no_crop`": ("Keep what is off its page", {"no_crop": True}),
    "`render`": ("Draw every path", {"render": "wireframe", "stroke_widths": False}),
    "`skip`": ("Draw all its layers", {"skip": []}),
}


class Cure(Struct, frozen=True):
    """A button. Its `action` is one of the server's, or a place on the page such as #setup/home."""

    label: str
    action: str
    arguments: dict[str, Any] = {}


class Problem(Struct, frozen=True):
    message: str
    cures: tuple[Cure, ...] = ()
    item: str | None = None  # of the composition
    suspects: tuple[Pair, ...] = ()  # readings to take again

    def about(self, item: str) -> "Problem":
        cures = (*self.cures, Cure("Remove it", "compose/remove"))
        cures = tuple(replace(cure, arguments={"id": item, **cure.arguments}) for cure in cures)
        return replace(self, cures=cures, item=item)


class ProblemError(DtndError):
    """An error that is in the page's words already."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


LOOK_AGAIN = Cure("Look again", "board/look")
FLASH = Cure("Install the firmware", "#setup/board")


def problem_of(error: Exception) -> Problem:
    match error:
        case ProblemError():
            return error.problem
        case board.BoardError():
            return _of_board(error)
        case OutsideAreaError() if error.at:
            move = _change("Move it inside", {"at": error.at})
            return Problem(f"{error.name} reaches beyond {error.area_name}.", (move,))
        case OutsideAreaError():
            return Problem(error.problem, (Cure("Shrink it to fit", "compose/fit"),))
        case PenConventionError() if error.choices:
            cures = [_change(meaning, {"pen": name}) for name, meaning in error.choices.items()]
            return Problem(f"{error.problem}. Which is right?", tuple(cures))
        case PenConventionError():
            return Problem(f"{error.problem}.", (_change("Let the file show it", {"pen": None}),))
        case OptionError() if named := [one for one in _OPTION_CURES if one in str(error)]:
            # The sentence that names the option gives way to its button.
            button = _change(*_OPTION_CURES[named[0]])
            return Problem(str(error).partition(". ")[0] + ".", (button,))
        case TooIntricateError():
            return Problem(error.problem, (_change(*_OPTION_CURES["`render`"]),))
        case ReadingsError():
            return Problem(str(error), suspects=error.suspects or error.missing)
        case DtndError() | OSError():
            return Problem(str(error))
        case MemoryError():
            return Problem(NO_MEMORY)
    logging.getLogger("dtnd").error("The page met a fault.", exc_info=error)
    return Problem(f"dtnd-plotter has a fault ({error!r}). The terminal shows where; report it.")


def _of_board(error: board.BoardError) -> Problem:
    match error:
        case board.LostBoardError():
            return Problem(f"The plotter is out of touch. {error.cure} It will be found again.")
        case board.NoBoardError():
            return Problem(str(error), (Cure("Set up a new board", FLASH.action),))
        case board.WhichBoardError():
            cures = [
                Cure(load_board(name).title, "machine/change", {"changes": {"board.name": name}})
                for name in error.boards
            ]
            return Problem(f"{error} Then try again.", tuple(cures))
        case board.ManyBoardsError():
            cures = [Cure(f"Use {port}", "board/look", {"port": port}) for port in error.ports]
            return Problem(error.problem, tuple(cures))
        case board.NoFirmwareError() | board.OtherVersionError():
            return Problem(error.problem, (FLASH, LOOK_AGAIN))
        case board.SilenceError():
            return Problem(str(error), (LOOK_AGAIN, FLASH))
        case board.PlaceUnknownError():
            return Problem(error.problem, (Cure("Bring it home", "#setup/home"),))
        case board.UnfinishedDrawingError() | board.WouldInterruptError():
            return Problem(str(error), (Cure("Show it", "#draw"),))
        case board.UnsafeJogError():
            return Problem("That would leave the safe area.")
    return Problem(str(error))


def insisting(action: str, **arguments: object) -> Cure:
    return Cure("Do it anyway", action, {**arguments, "force": True})


def refusal_of(error: Exception, insist: Cure | None) -> Problem:
    """A problem, with one more cure if force would get past it."""
    problem = problem_of(error)
    if insist and isinstance(error, board.NeedsForceError):
        return replace(problem, cures=(*problem.cures, insist))
    return problem


def _change(label: str, changes: dict[str, object]) -> Cure:
    return Cure(label, "compose/change", {"changes": changes})
