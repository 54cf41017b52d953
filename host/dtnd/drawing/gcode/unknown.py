"""Codes, axes and lines that have no meaning here, any of which may be working a pen."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dtnd.drawing.strokes import Floats, Indices

_MAX_FORMS = 8  # of one code; more are a counter or a position, not states of a pen
_MAX_CODES = 200
_OTHER = -1


class Form(NamedTuple):
    """A code with its numbers, such as M700 with S90."""

    code: str
    numbers: tuple[float, ...]
    text: str


class Alternation(NamedTuple):
    """Forms that take turns, as a signal whose values number them."""

    changes: Floats  # rows of a node and a value
    forms: list[Form]


class UnknownCodes:
    def __init__(self) -> None:
        self._forms: dict[str, dict[Form, int]] = defaultdict(dict)
        self._uses: dict[str, array[int]] = defaultdict(lambda: array("i"))  # node, form, node...

    def add(self, node: int, form: Form) -> None:
        """Record a form that holds from the move to this node on."""
        if form.code not in self._forms and len(self._forms) >= _MAX_CODES:
            form = Form("other lines", (), "")
        forms = self._forms[form.code]
        number = forms.setdefault(form, len(forms)) if len(forms) < _MAX_FORMS else forms.get(form)
        self._uses[form.code].fromlist([node, _OTHER if number is None else number])

    def discard(self, code: str) -> None:
        self._forms.pop(code, None)
        self._uses.pop(code, None)

    def uses(self) -> Iterator[tuple[str, Indices, Indices]]:
        """Each code, the nodes at which it is used, and the number of its form at each."""
        for code, uses in self._uses.items():
            nodes, numbers = np.array(uses, dtype=np.int64).reshape(-1, 2).T
            yield code, nodes, numbers

    def alternation(self, moves_before: Indices) -> Alternation | None:
        """The forms of one code, or the two forms, that most often take turns between moves."""
        nodes_of: dict[Form, Indices] = {}
        groups = []
        for code, nodes, numbers in self.uses():
            if _OTHER not in numbers:
                nodes_of |= {form: nodes[numbers == n] for form, n in self._forms[code].items()}
                groups.append(tuple(self._forms[code]))
        commonest = sorted(nodes_of, key=lambda form: -len(nodes_of[form]))[:_MAX_FORMS]
        groups += [pair for pair in combinations(commonest, 2) if pair[0].code != pair[1].code]
        best, most_turns = None, 0
        for group in groups:
            forms = sorted(group)
            nodes = np.concatenate([nodes_of[form] for form in forms])
            values = np.repeat(np.arange(len(forms)), [len(nodes_of[form]) for form in forms])
            changes = np.column_stack((nodes, values))[np.argsort(nodes, kind="stable")]
            changes = changes[np.diff(changes[:, 1], prepend=-1) != 0]
            has_moves = np.diff(moves_before[changes[:, 0]], append=moves_before[-1]) > 0
            turns = int(np.count_nonzero(np.diff(changes[has_moves, 1])))
            if turns > most_turns:
                best, most_turns = Alternation(changes.astype(np.float64), forms), turns
        return best
