"""Strokes packed for the page's canvas, which static/stage/ink.js unpacks."""

import hashlib
import json
from collections.abc import Sequence
from itertools import accumulate, groupby

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from dtnd.drawing.strokes import Layer, bounds_of, concatenated, drawn_mm, stroke_count
from dtnd.pathfile import PathFile
from dtnd.planning.colours import hex_of
from dtnd.planning.placement import extent_of
from dtnd.serve.results import Box, Drawable, Job, Pass


def packed(layers: Sequence[Layer], times_s: ArrayLike = ()) -> tuple[str, bytes]:
    """A key and the bytes: a header's size, the header, the bounds, the points and the times."""
    whole, ends = concatenated(layers), accumulate(map(stroke_count, layers))
    runs = [{"colour": layer.colour, "end": end} for layer, end in zip(layers, ends, strict=True)]
    sizes = {"strokes": stroke_count(whole), "points": len(whole.points_mm)}
    header = json.dumps({"runs": runs, **sizes}).encode()
    header += b" " * (-len(header) % 4)
    arrays = whole.bounds.astype("<u4"), whole.points_mm.astype("<f4"), np.asarray(times_s, "<f4")
    data = b"".join([len(header).to_bytes(4, "little"), header, *(a.tobytes() for a in arrays)])
    return hashlib.sha256(data).hexdigest()[:16], data


def drawable_of(parts: Sequence[PathFile]) -> Drawable:
    """The ink as the board will draw it. A file from elsewhere may have any notes, or none."""
    strokes, times_s, pens, duration_s = [], [], [], 0.0
    for part in parts:
        lines = part.polylines()
        strokes += lines.strokes
        times_s += [duration_s + ticks * part.tick_s for ticks in part.stroke_ticks()]
        legend = {number: _pen(part, number) for number in set(lines.layer_of.tolist())}
        pens += [legend[number] for number in lines.layer_of.tolist()]
        duration_s += part.duration_s
    if not strokes:  # it only travels
        strokes, times_s, pens = [np.zeros((1, 2))], [np.zeros(1)], [_pen(parts[0], 0)]

    layers, passes, first = [], list[Pass](), 0
    for (colour, name), run in groupby(pens):
        own = strokes[first : first + len(list(run))]
        layers.append(Layer(np.concatenate(own), bounds_of([*map(len, own)]), "", colour))
        start_s = float(times_s[first - 1][-1]) if first else 0.0
        if passes:
            passes[-1].duration_s = start_s - passes[-1].start_s
        passes.append(Pass(colour, name, start_s, duration_s - start_s))
        first += len(own)
    key, ink = packed(layers, np.concatenate(times_s))
    whole, notes = concatenated(layers), parts[0].notes
    name = str(notes.get("name", "The drawing"))
    job = Job(
        key=key,
        name=name.removesuffix(", part 1") if parts[1:] else name,
        parts=[part.header["crc"] for part in parts],
        box=extent_of(whole.points_mm),
        sheet=_sheet(parts[0]),
        paper=hex_of(str(notes.get("paper_colour"))) or "#ffffff",
        duration_s=duration_s,
        drawn_mm=float(drawn_mm(whole.points_mm, whole.bounds)[-1]),
        pens=passes,
    )
    return Drawable(job, ink, [part.data for part in parts])


def _sheet(path: PathFile) -> Box | None:
    try:
        sheet: Box = msgspec.convert(path.notes.get("paper_mm"), Box)
    except msgspec.ValidationError:
        return None
    return sheet


def _pen(path: PathFile, layer: int) -> tuple[str, str]:
    """Its colour and its name."""
    try:
        entry = path.notes["layers"][layer]
        colour = hex_of(entry["colour"]) or Layer.colour
        return colour, entry.get("pen", colour).removesuffix(f" ({colour})")  # a swatch shows that
    except (LookupError, TypeError, AttributeError):
        return Layer.colour, "first"
