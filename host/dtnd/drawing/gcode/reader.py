"""From the bytes of a G-code file to layers of strokes."""

import dataclasses

import numpy as np

from dtnd.drawing.curves import Flatness
from dtnd.drawing.gcode.machine import RAPID, Machine
from dtnd.drawing.gcode.pen import choose_reading
from dtnd.drawing.model import Drawing
from dtnd.drawing.strokes import Indices, Layer, layer_of
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_POINTS, too_much
from dtnd.files.plain_text import open_text

# G-code names no colours, but the planner pauses only where they change.
_PEN_COLOURS = ("#000000", "#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd")


def read_gcode(data: bytes, flatness: Flatness, pen: str | None) -> Drawing:
    if data.count(b"X") + data.count(b"x") > MAX_POINTS:
        raise too_much(f"{MAX_POINTS:,} moves")
    machine = Machine()
    machine.run(open_text(data, MAX_POINTS))
    curves = machine.sketch.curves()
    low, high = curves.boxes(machine.lines.__getitem__)
    reading = choose_reading(machine, pen)
    draws = reading.draws
    starts = ~draws & (np.append(draws[1:], False) | reading.dots)
    if not starts.any():
        raise DtndError(
            f"there is nothing to draw with the pen convention: {reading.description}. Check "
            "that this is the right file, or choose another pen convention."
        )
    ink = np.concatenate((low[draws], high[draws], curves.nodes[starts].view(float).reshape(-1, 2)))
    points, rows = curves.flatten(flatness.at_true_size(*np.ptp(ink, axis=0).tolist()), draws)
    is_ink = np.repeat(draws | starts, np.diff(rows, prepend=-1))
    starts_stroke = np.zeros(len(points), dtype=bool)
    starts_stroke[rows[starts]] = True
    # A curve that is not drawn leaves only its end, so each start is one row.
    everything = layer_of(points[is_ink], starts_stroke[is_ink])
    layers = _layers(everything, np.flatnonzero(starts), machine.pens)

    notes = [f"Pen convention: {reading.description}.", *machine.notes]
    if rapids := np.count_nonzero(draws & (np.array(machine.kinds) == RAPID)):
        notes.append(f"{rapids} G0 move(s) have the pen down and are drawn, unlike with pen g0.")
    explained = {*reading.codes, *(name.removeprefix("switch ") for name in machine.signals)}
    if unknown := [code for code, _, _ in machine.unknown.uses() if code not in explained]:
        notes.append(f"Passed over: {', '.join(unknown[:12])}.")
    if len(layers) > 1:
        notes.append(f"The file stops {len(layers) - 1} time(s) for another pen.")
    return Drawing(layers, notes=tuple(notes), is_program=True)


def _layers(
    everything: Layer, first_nodes: Indices, pens: list[tuple[int, str]]
) -> tuple[Layer, ...]:
    """Start a layer wherever the file changes tool or waits for the operator."""
    names = ["", *(name for _, name in pens)]
    asked = np.searchsorted([node for node, _ in pens], first_nodes + 1, side="right")
    firsts = [0]
    for stroke in np.flatnonzero(np.diff(asked)) + 1:
        if names[asked[stroke]] != names[asked[stroke - 1]]:
            firsts.append(int(stroke))
    if len(firsts) == 1:
        return (dataclasses.replace(everything, name=names[asked[0]]),)
    return tuple(
        everything.select(strokes, names[asked[strokes[0]]], _PEN_COLOURS[i % len(_PEN_COLOURS)])
        for i, strokes in enumerate(np.split(np.arange(len(asked)), firsts[1:]))
    )
