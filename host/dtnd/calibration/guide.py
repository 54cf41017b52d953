"""The picture that tells the owner which distances to measure."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from dtnd.calibration.errors import Pair
from dtnd.calibration.machine import Floats
from dtnd.calibration.sheet import Sheet
from dtnd.files.figures import figure_bytes, new_figure

_COLOUR = "tab:blue"
_WHITE = {"facecolor": "white", "edgecolor": _COLOUR, "boxstyle": "round,pad=0.2"}


def guide_bytes(sheet: Sheet, strokes: list[Floats], pairs: list[Pair], kind: str) -> bytes:
    """Draw the sheet as the plotter will, with a named line for each distance."""
    paper, marks = sheet.paper, sheet.marks
    figure = new_figure(9, 7.2)
    axes = figure.subplots()
    axes.add_patch(Rectangle(paper[:2], paper.width_mm, paper.height_mm, fill=False, color="0.5"))
    axes.add_collection(LineCollection(strokes, colors="black", linewidths=1.1))
    lines = [_line(marks[start], marks[end], sheet.enlargement) for start, end in pairs]
    taken = list(strokes)
    for index, ((start, end), line) in enumerate(zip(pairs, lines, strict=True)):
        axes.plot(*line.T, color=_COLOUR, linewidth=0.8, alpha=0.6, zorder=1)
        x_mm, y_mm = _clearest(line[15:-15], [*taken, *lines[:index], *lines[index + 1 :]])
        taken.append(np.array([[x_mm, y_mm]]))
        axes.text(
            x_mm, y_mm, f"{start}-{end}", color=_COLOUR, ha="center", va="center", bbox=_WHITE
        )
    axes.set(aspect="equal", xlim=np.array(paper[::2]) * 1.01, ylim=np.array(paper[1::2]) * 1.01)
    axes.set_axis_off()
    figure.suptitle(
        f"Measure these {len(pairs)} distances in millimetres, straight from the centre of one "
        "cross to the other"
    )
    figure.supxlabel(
        "Optional: in the middle row, the number above the straightest line is the backlash.",
        fontsize="medium",
    )
    return figure_bytes(figure, kind)


def _line(start: tuple[float, float], end: tuple[float, float], enlargement: float) -> Floats:
    """Points from one mark to another. A line along a row bows, to miss the marks between."""
    line = np.linspace(start, end, 81)
    if start[1] == end[1]:
        bow_mm = np.sign(start[1]) * enlargement * (9.0 if start[0] == -end[0] else -12.0)
        line[:, 1] += bow_mm * (1 - np.linspace(-1, 1, len(line)) ** 2)
    return line


def _clearest(places: Floats, taken: list[Floats]) -> Floats:
    """The place farthest from all that is already there."""
    room_mm = np.linalg.norm(places[:, None] - np.concatenate(taken), axis=2).min(axis=1)
    return np.array(places[room_mm.argmax()])
