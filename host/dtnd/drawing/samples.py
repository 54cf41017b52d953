"""CSV drawings: timed samples, or the points of strokes."""

import numpy as np

from dtnd.drawing.model import Drawing, TimedPath
from dtnd.drawing.strokes import Flags, Floats, Indices, layer_of
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_COORDINATE_MM
from dtnd.files.tables import MILLIMETRES, SECONDS, Column, Table, parse_table

_COLUMNS = (
    Column("t", ("time", "timestamp", "time stamp"), SECONDS, is_required=False),
    Column("x", units=MILLIMETRES),
    Column("y", units=MILLIMETRES),
    Column("pen", ("pen down", "pendown", "down", "draw"), is_text=True, is_required=False),
    Column("stroke", ("stroke id", "path", "path id"), is_text=True, is_required=False),
    Column("id", ("line", "segment", "shape", "curve", "group"), is_text=True, is_required=False),
    Column("z", units=MILLIMETRES, is_required=False),
)
_VISIBLE_STEP_MM = 1.0
_SPARSE_MM = 10.0
_PEN_WORDS = dict.fromkeys(("1", "down", "true", "on", "yes"), True) | dict.fromkeys(
    ("0", "up", "false", "off", "no"), False
)


def read_samples(data: bytes) -> Drawing | TimedPath:
    table = parse_table(data, _COLUMNS)
    for name, values in table.numbers.items():
        limit = 1e11 if name == "t" else MAX_COORDINATE_MM  # times may be Unix time stamps
        _refuse(table, abs(values) > limit, f"{name} is beyond {limit:g}. Correct it.")
    points_mm = np.column_stack((table.numbers["x"], table.numbers["y"]))
    if len(points_mm) < 2:
        raise DtndError("it has only one point. Add more rows.")
    notes = []
    if table.unused:
        names = ", ".join(repr(name[:20]) for name in table.unused[:8])
        notes.append(f"These columns are not used: {names}.")
    pen_down = _pen_states(table)
    if not pen_down.any():
        raise DtndError("the pen is never down. Put 1 in the column pen where it should draw.")
    joins_next = ~_breaks(table, points_mm, notes)
    if "t" in table.numbers:
        return _timed(table, points_mm, pen_down & np.append(joins_next, True), notes)
    draws = joins_next & _moves_with_pen_down(pen_down, points_mm, notes)
    is_reached = np.append(False, draws)
    is_ink = pen_down | is_reached | np.append(draws, False)
    return Drawing((layer_of(points_mm[is_ink], ~is_reached[is_ink]),), notes=tuple(notes))


def _timed(table: Table, points_mm: Floats, pen_down: Flags, notes: list[str]) -> TimedPath:
    times_s = table.numbers["t"] - table.numbers["t"][0]
    waits_s, steps_mm = np.diff(times_s), np.hypot(*np.diff(points_mm, axis=0).T)
    is_repeated = (waits_s == 0) & (steps_mm == 0)  # as where a file changes the pen
    is_early = np.append(False, (waits_s < 1e-9) & ~is_repeated)
    _refuse(table, is_early, "t is no later than in the row before. Times must rise.")
    if (steps_mm[pen_down[:-1] != pen_down[1:]] > _VISIBLE_STEP_MM).any():
        notes.append("The pen's state holds from its row to the next.")
    if (longest_mm := steps_mm[pen_down[:-1]].max(initial=0)) > _SPARSE_MM:
        notes.append(
            f"Samples up to {longest_mm:.0f} mm apart are joined by a spline, which swings wide "
            "of corners. For straight lines, add samples or delete the column t."
        )
    kept = np.append(~is_repeated, True)
    return TimedPath(times_s[kept], points_mm[kept], pen_down[kept], notes=tuple(notes))


def _refuse(table: Table, is_bad: Flags, problem: str) -> None:
    if is_bad.any():
        raise DtndError(f"line {table.lines[is_bad.argmax()]}: {problem}")


def _pen_states(table: Table) -> Flags:
    if "pen" not in table.texts:
        return np.ones(len(table.lines), dtype=bool)
    words = table.texts["pen"]
    states = {}
    for word in dict.fromkeys(words):
        plain = word.lower()
        if plain[1:2] in (".", ",") and not plain[2:].strip("0e+"):  # as in 1.000000e+00
            plain = plain[0]
        if plain not in _PEN_WORDS:
            raise DtndError(
                f"line {table.lines[words.index(word)]}: pen is {word[:20]!r}. Write 1 for down "
                "or 0 for up."
            )
        states[word] = _PEN_WORDS[plain]
    return np.array([states[word] for word in words])


def _breaks(table: Table, points_mm: Floats, notes: list[str]) -> Flags:
    """Whether a new stroke starts after each row but the last."""
    if "stroke" in table.texts:
        return _changes(table.texts["stroke"])
    if "id" in table.texts and not (changes := _changes(table.texts["id"])).all():
        return changes  # an id that changes in every row numbers the points instead
    breaks = np.zeros(len(points_mm) - 1, dtype=bool)
    if "pen" in table.texts:
        return breaks
    if "z" in table.numbers:
        heights = table.numbers["z"]
        _refuse(
            table,
            heights != heights[0],
            "z changes, and may be lifting the pen. Replace it by a column pen (1 down, 0 up), or "
            "delete it.",
        )
    gaps = np.flatnonzero(np.diff(table.lines) > 1)
    if gaps.size and "t" not in table.numbers:
        if _gaps_separate_strokes(points_mm, gaps):
            breaks[gaps] = True
            notes.append(f"Empty rows part the points into {gaps.size + 1} strokes.")
        else:
            notes.append("Empty rows are passed over. To lift the pen, add a column stroke.")
    return breaks


def _changes(names: list[str]) -> Flags:
    """An empty cell continues the stroke above it."""
    changes, current = [], names[0]
    for name in names[1:]:
        changes.append(name not in ("", current))
        current = name or current
    return np.array(changes)


def _moves_with_pen_down(pen_down: Flags, points_mm: Floats, notes: list[str]) -> Flags:
    """Without times, `pen` may describe the move to its row or the move from it."""
    before, after = pen_down[:-1], pen_down[1:]
    is_still = (points_mm[:-1] == points_mm[1:]).all(axis=1)
    repeats_points = is_still[before & ~after].all() or is_still[~before & after].all()
    if pen_down.all() or (repeats_points and is_still[before != after].any()):
        return before & after  # a repeated point shows where the pen changes
    if pen_down[0] and not pen_down[-1]:
        notes.append("A row with the pen up is read as the last point of its stroke.")
        return before
    notes.append("A row with the pen up is read as the first point of the next stroke.")
    return after


def _gaps_separate_strokes(points_mm: Floats, gaps: Indices) -> bool:
    """Empty rows are stray, unless they part loops or pairs of points, or span outsize jumps."""
    firsts, lasts = np.append(0, gaps + 1), np.append(gaps, len(points_mm) - 1)
    is_line = firsts < lasts
    if is_line.mean() <= 0.5:
        return False
    is_closed = np.isclose(points_mm[firsts], points_mm[lasts], rtol=0, atol=1e-6).all(axis=1)
    steps = np.hypot(*np.diff(points_mm, axis=0).T)
    jumps = steps[gaps]
    steps[gaps] = 0
    beside = np.maximum(steps[gaps - 1], np.append(steps, 0)[gaps + 1])
    return bool(
        (is_closed & is_line).any()
        or (len(gaps) > 1 and (lasts - firsts == 1).all())
        or (jumps > 2 * steps.max()).any()
        or np.count_nonzero(jumps > 2 * beside) >= max(2, len(gaps) / 2)
    )
