"""Which values of one signal, such as Z or a servo's angle, put the pen down."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dtnd.drawing.gcode.machine import FEED, RAPID, UNKNOWN
from dtnd.drawing.strokes import Flags, Floats, Indices

_OFF_POWER = 0.02  # of the highest; some generators keep a laser glowing at S1


@dataclass(frozen=True)
class Levels:
    """A signal's values in rising order. A span lasts from one change of value to the next."""

    values: Floats
    spans: Indices  # for each value, the number of its spans...
    fed: Indices  # ...that hold a G1, G2 or G3,
    rapid: Indices  # ...that hold only G0 moves,
    multi_move: Indices  # ...that hold several moves,
    swaps: Indices  # ...and that directly follow another value
    first: float
    last: float
    opening: tuple[float, float]  # at the first two moves, if the second is a G1

    @classmethod
    def tally(cls, values: Floats, span_of_node: Indices, kinds: NDArray[np.int8]) -> Self:
        """`values` has one entry for each span. Nodes before the first are in span 0."""
        is_set = values != UNKNOWN
        feeds, rapids = (
            np.bincount(span_of_node[kinds == kind], minlength=len(values) + 1)[1:][is_set]
            for kind in (FEED, RAPID)
        )
        levels, level_of_span = np.unique(values[is_set], return_inverse=True)

        def count(which: Flags) -> Indices:
            return np.bincount(level_of_span[which], minlength=len(levels))

        moves, opening = np.flatnonzero((kinds == FEED) | (kinds == RAPID))[:2], (UNKNOWN, UNKNOWN)
        if len(moves) == 2 and kinds[moves[1]] == FEED:
            opening = tuple(np.append(UNKNOWN, values)[span_of_node[moves]])
        return cls(
            levels,
            spans=count(feeds >= 0),
            fed=count(feeds > 0),
            rapid=count((rapids > 0) & (feeds == 0)),
            multi_move=count(feeds + rapids > 1),
            swaps=count(np.append(False, is_set[:-1])[is_set]),
            first=values[is_set][0],
            last=values[is_set][-1],
            opening=opening,
        )

    def drawing_side(self, name: str) -> str:
        """Whether "low" or "high" values draw, or "" if the file does not tell."""
        values = self.values
        # The clearest sign: G0 moves at some values, and about as often G1 moves at others.
        travel, drawn = self.rapid > self.fed, self.fed > self.rapid
        if drawn.any() and 2 * self.rapid[travel].sum() >= self.fed[drawn].sum():
            if values[drawn].max() < values[travel].min():
                return "low"
            if values[drawn].min() > values[travel].max():
                return "high"
        # Otherwise, travel is one move at a time, and a file starts and ends with the pen up.
        low, high = np.sort(np.argsort(self.spans, kind="stable")[-2:])
        moving = np.maximum(self.fed + self.rapid, 1)
        low_share, high_share = (self.multi_move / moving)[[low, high]]
        by_moves = (
            "" if abs(low_share - high_share) < 0.5 else "low" if low_share > high_share else "high"
        )
        side = self._likely_side(name, by_moves, low, high)
        # Where lines and travel look alike, a file opens with one travel and then draws.
        down, up = values[[low, high] if side == "low" else [high, low]]
        return "" if not by_moves and self.opening in ((down, up), (UNKNOWN, up)) else side

    def _likely_side(self, name: str, by_moves: str, low: int, high: int) -> str:
        """`low` and `high` number the two commonest values."""
        values, family = self.values, name.split()[0]
        by_end = "low" if self.last >= values[high] else "high"
        if by_moves == by_end:
            return by_end
        if family == "code":  # it has no usual side
            return ""
        # Strokes of one move look like travel, so there the usual side is no more than a guess.
        returns = not by_moves and self.first == self.last and self.spans[[low, high]].min() > 1
        if name == "z steps":
            return by_end if not by_moves and self.first == self.last else ""
        if returns and (family, by_end) in (("z", "high"), ("m3", "low")):
            return ""
        if family == "z" or name == "servo M300":
            return "" if by_moves == "high" else "low"
        if family == "switch" and not by_moves and by_end == "low":
            return ""
        if family in ("m3", "switch"):
            return "" if by_moves == "low" else "high"
        if family == "power":
            drives_servo = min(self.swaps[[low, high]]) > 1 and len(values) <= 3
            if values[low] <= _OFF_POWER * values[high]:
                return "high"
            if not drives_servo:  # a laser's two powers, unless the higher looks like travel
                opens_as_servo = len(values) == 2 and self.opening[0] > self.opening[1]
                return "" if opens_as_servo and not self.multi_move[high] else "high"
        return by_end if not by_moves and self.first == self.last else ""

    def drawing(self, family: str, side: str) -> Flags:
        """Which values draw, given the side that does. There may be several depths or powers."""
        if len(self.values) == 2 and (family, side) != ("power", "high"):
            return np.array([side == "low", side != "low"])
        lift = self.values if side == "low" else -self.values
        is_used = (self.fed > 0) | (self.spans > 1)
        deepest = lift[is_used].min() if is_used.any() else lift.min()
        # Everything at or above the lowest level of G0 travel is up.
        is_down = lift < lift[(self.rapid > self.fed) & (lift > deepest)].min(initial=np.inf)
        if (family, side) == ("power", "high"):
            is_down &= self.values > _OFF_POWER * self.values[-1]
        elif (family, side) == ("z", "low") and deepest <= 0 < lift.max():
            is_down &= lift <= 0
        elif (family, side) == ("z", "low") and self.first > max(deepest, 0):
            is_down &= lift < self.first  # the height at which the file sets out
        # Travel by G1 shows as a top level that parts all the strokes, in spans of one move.
        candidates = np.flatnonzero(is_down & is_used)
        if len(candidates) > 1:
            top = candidates[lift[candidates].argmax()]
            strokes = self.spans[candidates].sum() - self.spans[top]
            is_single_moves = 2 * self.multi_move[top] < self.spans[top]
            is_frequent = self.spans[top] > max(1, (self.fed + self.rapid)[~is_down].sum())
            if is_frequent and is_single_moves and self.swaps[top] >= max(1, strokes - 1):
                is_down &= lift < lift[top]
        if is_down.all() and family != "power":
            is_down = lift < lift.max()
        return np.asarray(is_down)
