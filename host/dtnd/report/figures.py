"""What every picture shares: a figure that needs no display, and how it is saved."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from dtnd.errors import DtndError
from dtnd.files import replacing

DOTS_PER_INCH = 130
# With no date in it, the same picture is the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def new_figure(width_in: float, height_in: float, *, layout: str | None = "constrained") -> Figure:
    """A figure that pyplot does not know of. `layout=None` saves a pass over every artist."""
    return Figure(figsize=(width_in, height_in), dpi=DOTS_PER_INCH, layout=layout)


def literal(text: str, max_letters: int = 60) -> str:
    """Make a user's text safe for a title or a label: one line, shortened, and never mathtext."""
    if len(text) > max_letters:
        text = text[: max_letters - 1] + "…"
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.replace("$", r"\$")


def picture_format(target: Path) -> str:
    """The format that a file's name asks for. Call it early, to refuse a name before long work."""
    kind = target.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise DtndError(f"Cannot write a picture to {target}. End its name in .png, .svg or .pdf.")
    return kind


def save_figure(figure: Figure, target: Path) -> None:
    """Write a PNG, an SVG or a PDF whole, or leave what was there."""
    kind = picture_format(target)
    with replacing(target) as scratch, warnings.catch_warnings():
        # A letter that the font lacks shows as a box, which is warning enough.
        warnings.filterwarnings("ignore", message=r"Glyph \d+|Matplotlib currently does not")
        figure.savefig(scratch, format=kind, dpi=DOTS_PER_INCH, metadata=_METADATA[kind])
