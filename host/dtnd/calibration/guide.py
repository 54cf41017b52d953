"""The picture that tells the owner which distances to measure."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from dtnd.calibration.errors import Pair
from dtnd.calibration.machine import Floats
from dtnd.calibration.sheet import EDGES, Sheet
from dtnd.files.figures import figure_bytes, new_figure

_COLOUR, _EDGE_COLOUR = "tab:blue", "#b35900"


def guide_bytes(sheet: Sheet, strokes: list[Floats], pairs: list[Pair], kind: str) -> bytes:
    """Draw the sheet as the plotter will, with a named line for each distance."""
    paper = sheet.paper
    figure = new_figure(10, 8)
    axes = figure.subplots()
    axes.add_patch(Rectangle(paper[:2], paper.width_mm, paper.height_mm, fill=False, color="0.5"))
    axes.add_collection(LineCollection(strokes, colors="black", linewidths=1.1))
    lines = [_line(sheet, pair) for pair in pairs]
    taken = list(strokes)
    below: list[float] = []
    for index, ((start, end), line) in enumerate(zip(pairs, lines, strict=True)):
        colour = _EDGE_COLOUR if end in EDGES else _COLOUR
        axes.plot(*line.T, color=colour, linewidth=0.8, alpha=0.6, zorder=1)
        x_mm, y_mm = _clearest(line[15:-15], [*taken, *lines[:index], *lines[index + 1 :]])
        if end in EDGES:  # these run close beside each other, so name them below the paper
            x_mm = line[0, 0]
            y_mm = paper.bottom_mm - paper.height_mm * 0.04 * (1 + below.count(x_mm))
            below.append(x_mm)
        taken.append(np.array([[x_mm, y_mm]]))
        box = {"facecolor": "white", "edgecolor": colour, "boxstyle": "round,pad=0.2"}
        axes.text(x_mm, y_mm, f"{start}-{end}", color=colour, ha="center", va="center", bbox=box)
    axes.set(
        aspect="equal", xlim=np.array(paper[::2]) * 1.01, ylim=np.array(paper[1::2]) * (1.3, 1.01)
    )
    axes.set_axis_off()
    figure.suptitle(
        f"Measure these {len(pairs)} distances in millimetres, from the centre of a cross:\n"
        "straight to another cross, or the shortest way to the paper's bottom edge"
    )
    figure.supxlabel(
        "Optional: in the middle row, the number above the straightest line is the backlash.",
        fontsize="medium",
    )
    return figure_bytes(figure, kind)


def _line(sheet: Sheet, pair: Pair) -> Floats:
    """Points from end to end. A line along a row or a column bows, to miss other marks."""
    start, end = sheet.ends(pair)
    line = np.linspace(start, end, 81)
    bow_mm = sheet.enlargement * (1 - np.linspace(-1, 1, len(line)) ** 2)
    if any(start[1] == y == end[1] and start[0] < x < end[0] for x, y in sheet.marks.values()):
        line[:, 1] += bow_mm * np.sign(start[1]) * (6.0 if start[0] == -end[0] else -12.0)
    elif pair[1] in EDGES:
        line[:, 0] += bow_mm * np.sign(start[0]) * 9 * (start[1] - end[1]) / sheet.paper_mm[1]
    return line


def _clearest(places: Floats, taken: list[Floats]) -> Floats:
    """The place farthest from all that is already there."""
    room_mm = np.linalg.norm(places[:, None] - np.concatenate(taken), axis=2).min(axis=1)
    return np.array(places[room_mm.argmax()])
