"""Colours as people name them, and how alike two of them look."""

import re
from collections.abc import Sequence

import numpy as np

from dtnd.drawing.strokes import Floats
from dtnd.planning.errors import OptionError

# The rows give X, Y and Z over those of white, for linear sRGB.
_TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])
SAME_PEN = 8.0  # in the units of `differences`: black and #222 are one pen, black and #333 two
_GREY_CHROMA = 10.0
# fmt: off
_NAMES = {
    "#000000": "black", "#222222": "black", "#555555": "grey", "#808080": "grey",
    "#c0c0c0": "light grey", "#ffffff": "white", "#f5e6c8": "cream",
    "#ff0000": "red", "#cc3333": "red", "#800000": "dark red", "#f088bb": "pink",
    "#ff8800": "orange", "#8b4513": "brown", "#c8a070": "tan", "#ffff00": "yellow",
    "#f5c518": "yellow", "#808000": "olive", "#00ff00": "green", "#2e9e40": "green",
    "#005020": "dark green", "#a0e0a0": "light green", "#008080": "teal", "#00ffff": "cyan",
    "#87ceeb": "light blue", "#1f77c8": "blue", "#0000ff": "blue", "#102050": "dark blue",
    "#000080": "dark blue", "#800080": "purple", "#9467bd": "purple", "#ff00ff": "magenta",
    "#e0208c": "magenta",
}
# fmt: on


def hex_of(word: str) -> str | None:
    """#rrggbb for a CSS colour. The # may be missing, since a shell takes it for a comment."""
    word = word.strip().lower()
    if digits := re.fullmatch(r"#?([0-9a-f]{6})", word):
        return f"#{digits[1]}"
    from tinycss2.color3 import RGBA, parse_color

    colour = parse_color(word.replace(" ", ""))
    if not isinstance(colour, RGBA) or not colour.alpha:
        return None
    return "#" + bytes(round(255 * min(max(part, 0), 1)) for part in colour[:3]).hex()


def pen_colour(word: str, option: str) -> str:
    if colour := hex_of(word):
        return colour
    raise OptionError(f"{word!r} in `{option}` is no colour. Write it like red, navy or #00aaff.")


def lab_of(colours: Sequence[str]) -> Floats:
    """Rows of CIE L*, a* and b*. What is no colour counts as black."""
    digits = "".join((hex_of(colour) or "#000000")[1:] for colour in colours)
    rgb = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 3) / 255
    xyz = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ _TO_XYZ.T
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack((116 * y - 16, 500 * (x - y), 200 * (y - z)))


def differences(labs: Floats, lab: Floats, lightness_weight: float = 0.5) -> Floats:
    """CIE94. Lightness counts half by default, since a pen's line varies in that anyway."""
    chromas, chroma = np.hypot(labs[:, 1], labs[:, 2]), np.hypot(lab[1], lab[2])
    hue_squared = ((labs[:, 1:] - lab[1:]) ** 2).sum(axis=1) - (chromas - chroma) ** 2
    mean_chroma = (chromas + chroma) / 2
    return np.asarray(
        np.sqrt(
            ((labs[:, 0] - lab[0]) * lightness_weight) ** 2
            + ((chromas - chroma) / (1 + 0.045 * mean_chroma)) ** 2
            + np.maximum(hue_squared, 0) / (1 + 0.015 * mean_chroma) ** 2
        )
    )


def is_alike(colour: str, other: str) -> bool:
    labs = lab_of([colour, other])
    return bool(differences(labs, labs[1])[0] <= SAME_PEN)


def nearest(colours: Sequence[str], pens: Sequence[str]) -> list[str]:
    """The pen that looks most like each colour. A grey gets a coloured pen only if all are."""
    labs = lab_of(pens)
    is_coloured = np.hypot(labs[:, 1], labs[:, 2]) > _GREY_CHROMA

    def pen_for(lab: Floats) -> str:
        is_unfit = is_coloured & (np.hypot(lab[1], lab[2]) <= _GREY_CHROMA)
        return pens[int(np.lexsort((differences(labs, lab, 1.0), is_unfit))[0])]

    return [pen_for(lab) for lab in lab_of(colours)]


def in_words(colours: Sequence[str]) -> list[str]:
    """Such as "red (#e53935)", for an owner who must pick a pen from the box."""
    colours = [hex_of(colour) or "#000000" for colour in colours]
    names = [_NAMES[like] for like in nearest(colours, list(_NAMES))]
    return [f"{name} ({colour})" for name, colour in zip(names, colours, strict=True)]
