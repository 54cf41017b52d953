"""A trace as CSV, piece by piece."""

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel
from dtnd.simulation.simulate import Trace

HEADER = ",".join(Trace._fields).encode() + b"\n"
_DECIMALS = np.array([6, 6, 6, 0, 6, 6, 0, 0])
_MOST_CELL_BYTES = 16


def trace_rows(piece: Trace) -> memoryview:
    cells = np.rint(np.column_stack(piece) * 10.0**_DECIMALS).astype(np.int64)
    text = np.empty(cells.size * _MOST_CELL_BYTES, np.uint8)
    return text[_format_rows(cells, _DECIMALS, text) :].data


@kernel
def _format_rows(
    cells: NDArray[np.int64], decimals: NDArray[np.int64], text: NDArray[np.uint8]
) -> int:
    """Fill `text` from its end, and return where it starts. np.savetxt is far too slow."""
    at = len(text)
    for row in range(cells.shape[0] - 1, -1, -1):
        for column in range(cells.shape[1] - 1, -1, -1):
            at -= 1
            text[at] = 10 if column == cells.shape[1] - 1 else 44  # newline or comma
            rest, digits = abs(cells[row, column]), 0
            while rest or digits <= decimals[column]:
                if digits and digits == decimals[column]:
                    at -= 1
                    text[at] = 46  # point
                at -= 1
                text[at] = 48 + rest % 10
                rest //= 10
                digits += 1
            if cells[row, column] < 0:
                at -= 1
                text[at] = 45  # minus
    return at
