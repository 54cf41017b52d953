"""Lengthen, shorten, cut, drop and add lines, wherever the error gained is worth the time."""

from typing import NamedTuple

import numpy as np

from dtnd.native.loader import kernel
from dtnd.shading.ink import ROWS, SAMPLES, bit_count, rows_mask
from dtnd.shading.lines.tracks import Goal, Sheet, error_taps, rows_of, sheet_of
from dtnd.shading.raster import Floats, Raster, mirrored, value_at
from dtnd.shading.strokes import Strokes

_ALWAYS = 1e9


class _Editor(NamedTuple):
    sheet: Sheet
    taps: Raster
    line: Floats  # v in each column for the line in hand, negated where it is erased
    cell_price: float
    lift_price: float
    shortest: int


def edited(tracks: Strokes, goal: Goal) -> Strokes:
    """One pass over all lines, and then over all places that lack ink."""
    sheet, line = sheet_of(tracks, goal), np.full(len(goal.tone), -1.0)
    taps = error_taps(goal)
    editor = _Editor(sheet, taps, line, goal.cell_price, goal.lift_price, goal.shortest)
    room = len(tracks.points) + sheet.error.size // 4 + len(sheet.error)
    result = Strokes(np.empty((room, 2)), np.zeros(room + 1, np.int64))
    count = _edit(editor, tracks, result)
    return Strokes(result.points[: result.bounds[count]].copy(), result.bounds[: count + 1].copy())


@kernel
def _edit(editor: _Editor, tracks: Strokes, result: Strokes) -> int:
    line, error, count = editor.line, editor.sheet.error, 0
    columns, rows = error.shape
    # Below this, no run of cells could pay for a lift.
    notable = 0.02 + editor.lift_price / 3
    for stroke in range(len(tracks.bounds) - 1):
        first, size = tracks.bounds[stroke], tracks.bounds[stroke + 1] - tracks.bounds[stroke]
        start = int(tracks.points[first, 0])
        for i in range(size):
            line[start + i] = tracks.points[first + i, 1]
        low, high = start, start + size - 1
        if result.bounds[count] + len(tracks.points) - first + columns < len(result.points):
            low, high = _grow(editor, low, -1), _grow(editor, high, 1)
        _erase(editor, low, 1)
        _erase(editor, high, -1)
        for column in range(low + editor.shortest, high - editor.shortest):
            before, here = _error_on(editor, column - 1), _error_on(editor, column)
            if here > notable and before <= here > _error_on(editor, column + 1):
                _try_gap(editor, column)
        count = _keep(editor, low, high, result, count)
    for column in range(columns):
        for row in range(rows):
            if error[column, row] > -notable or result.bounds[count] + columns > len(result.points):
                continue
            below, above = error[column, max(row - 1, 0)], error[column, min(row + 1, rows - 1)]
            if error[column, row] <= min(below, above, error[min(column + 1, columns - 1), row]):
                line[column] = _widest_place(editor, column, row + 0.5)
                _toggle(editor, column, line[column], 1, _ALWAYS)
                low, high = _grow(editor, column, -1), _grow(editor, column, 1)
                count = _keep(editor, low, high, result, count)
    return count


def _error_on(editor: _Editor, column: int) -> float:
    v = editor.line[column]
    return value_at(editor.sheet.error, column + 0.5, v) if v >= 0 else 0.0


def _widest_place(editor: _Editor, column: int, v: float) -> float:
    """The place near v where a line would ink most blank paper."""
    best, best_v, rows = -1.0, v, editor.sheet.once.shape[1]
    for step in range(-6, 7):
        place = min(max(v + step / ROWS, 0.5), rows - 0.5)
        blank = _change(editor.sheet, column, place, 1) - abs(step) / 100
        if blank > best:
            best, best_v = blank, place
    return best_v


def _grow(editor: _Editor, end: int, way: int) -> int:
    """Carry the line on from a column while that pays. Returns its new end."""
    line = editor.line
    while 0 <= end + way < len(line) and _toggle(editor, end + way, line[end], 1, 0.0) < 0:
        line[end + way] = line[end]
        end += way
    return end


def _erase(editor: _Editor, column: int, way: int) -> tuple[int, float]:
    """Erase from a column on while that pays. Returns the first column kept, and the cost."""
    line, total = editor.line, 0.0
    while 0 <= column < len(line) and line[column] >= 0:
        cost = _toggle(editor, column, line[column], -1, 0.0)
        if cost >= 0:
            break
        line[column] = -line[column]
        column, total = column + way, total + cost
    return column, total


def _try_gap(editor: _Editor, column: int) -> None:
    line = editor.line
    cost = _toggle(editor, column, line[column], -1, _ALWAYS)
    line[column] = -line[column]
    before, cost_before = _erase(editor, column - 1, -1)
    after, cost_after = _erase(editor, column + 1, 1)
    if cost + cost_before + cost_after + editor.lift_price > 0 or after - before < editor.shortest:
        _flip(editor, before + 1, after)


def _flip(editor: _Editor, start: int, stop: int) -> float:
    """Erase these columns of the line, or put them back. Returns the cost."""
    cost = 0.0
    for column in range(start, stop):
        v = editor.line[column]
        cost += _toggle(editor, column, abs(v), -1 if v >= 0 else 1, _ALWAYS)
        editor.line[column] = -v
    return cost


def _keep(editor: _Editor, low: int, high: int, result: Strokes, count: int) -> int:
    """Move each piece of the line in hand to the result, if it is worth its lift."""
    line, start = editor.line, low
    for column in range(low, high + 2):
        if column <= high and line[column] >= 0:
            continue
        size = column - start
        if size < editor.shortest:
            _flip(editor, start, column)
        elif size > 4 * editor.shortest or _is_worth_a_lift(editor, start, column):
            first = result.bounds[count]
            for i in range(size):
                result.points[first + i, 0] = start + i + 0.5
                result.points[first + i, 1] = line[start + i]
            count += 1
            result.bounds[count] = first + size
        start = column + 1
    line[low : high + 1] = -1.0
    return count


def _is_worth_a_lift(editor: _Editor, start: int, stop: int) -> bool:
    """Erase the piece unless it is."""
    if _flip(editor, start, stop) < editor.lift_price:
        return False
    _flip(editor, start, stop)
    return True


def _change(sheet: Sheet, column: int, v: float, sign: int) -> float:
    """The ink, in cells, that drawing (1) or erasing (-1) a point would add or take."""
    start, stop = rows_of(v, 0.5)
    stays, samples = sheet.once if sign > 0 else sheet.twice, 0
    for cell in range(start // ROWS, min(stop // ROWS + 1, stays.shape[1])):
        samples += bit_count(rows_mask(start, stop, cell) & ~int(stays[column, cell]))
    return sign * samples / SAMPLES


def _toggle(editor: _Editor, column: int, v: float, sign: int, most: float) -> float:
    """The cost of drawing or erasing a point. It is done if that is less than `most`."""
    once, twice, error = editor.sheet
    taps, change = editor.taps, _change(editor.sheet, column, v, sign)
    reach = taps.shape[1] // 2
    own = taps[0, reach] ** 2 + taps[1, reach] ** 2
    cost = change * (2 * value_at(error, column + 0.5, v) + change * own) + sign * editor.cell_price
    if cost >= most:
        return float(cost)
    columns, rows = error.shape
    start, stop = rows_of(v, 0.5)
    for cell in range(start // ROWS, min(stop // ROWS + 1, rows)):
        bits = rows_mask(start, stop, cell)
        if sign > 0:
            twice[column, cell] |= once[column, cell] & bits
            once[column, cell] |= bits
        else:
            once[column, cell] &= (bits ^ 0xFFFFFFFF) | twice[column, cell]
            twice[column, cell] &= bits ^ 0xFFFFFFFF
        share = change * bit_count(bits) / SAMPLES
        for i in range(2 * reach + 1):
            near = error[mirrored(column - reach + i, columns)]
            far_share, close_share = share * taps[0, i], share * taps[1, i]
            for j in range(2 * reach + 1):
                near[mirrored(cell - reach + j, rows)] += (
                    far_share * taps[0, j] + close_share * taps[1, j]
                )
    return float(cost)
