"""What every picture shares: a figure that needs no display, and how it is saved."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.files.outputs import CREATOR, check_output

Floats = NDArray[np.float64]

DOTS_PER_INCH = 130
_CHUNK_POINTS = 2000  # Agg is slow both on very many paths and on very long ones
_DOT_MM = 1e-4  # a line of no length is not drawn, so every other point is nudged
# With no date in it, the same picture is the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": CREATOR},
    "svg": {"Date": None, "Creator": CREATOR},
    "pdf": {"CreationDate": None, "Creator": CREATOR},
}


def new_figure(
    width_in: float, height_in: float, *, layout: Literal["constrained"] | None = "constrained"
) -> Figure:
    """A figure that pyplot does not know of. `layout=None` saves a pass over every artist."""
    return Figure(figsize=(width_in, height_in), dpi=DOTS_PER_INCH, layout=layout)


def with_breaks(lines: Sequence[Floats]) -> Floats:
    """One line, broken by rows of NaN."""
    stops = np.cumsum(np.fromiter(map(len, lines), np.int64))
    return np.insert(np.concatenate([np.empty((0, 2)), *lines]), stops, np.nan, axis=0)


def in_chunks(points_mm: Floats) -> list[Floats]:
    """A line of any number of points, which rows of NaN may break, in pieces that suit Agg."""
    points_mm = points_mm.copy()
    points_mm[::2] += _DOT_MM
    return [points_mm[i : i + _CHUNK_POINTS + 1] for i in range(0, len(points_mm), _CHUNK_POINTS)]


def add_line(
    axes: Axes, points_mm: Floats, colour: ColorType, width: float, label: str = ""
) -> None:
    chunks = in_chunks(points_mm)
    axes.add_collection(
        LineCollection(chunks, colors=[colour], linewidths=width, capstyle="round", label=label)
    )


def literal(text: str, max_letters: int = 60) -> str:
    """Make a user's text safe for a title or a label: one line, shortened, and never mathtext."""
    if len(text) > max_letters:
        text = text[: max_letters - 1] + "…"
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    font = get_font(findfont(FontProperties()))  # it would warn of each letter that it lacks
    shown = "".join(letter if font.get_char_index(ord(letter)) else "□" for letter in printable)
    return shown.replace("$", r"\$")


def picture_format(target: Path | str) -> str:
    """The format that a file's name asks for. Call it early, to refuse a name before long work."""
    target = Path(target)
    kind = target.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise DtndError(f"Cannot write a picture to {target}. End its name in .png, .svg or .pdf.")
    check_output(target, "picture")
    return kind


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    """The picture as a "png", "svg" or "pdf" file."""
    file = BytesIO()
    figure.savefig(file, format=kind, dpi=DOTS_PER_INCH, metadata=_METADATA[kind])
    return file.getvalue()
