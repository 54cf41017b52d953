"""Lettering in single strokes."""

import re
import unicodedata

from dtnd.drawing.choices import FONTS
from dtnd.drawing.glyphs import CAP_HEIGHT, Stroke, glyph_of
from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError

MAX_CHARACTERS = 20_000

_LINE_PITCH = 36
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200d\ufe0e\ufe0f\ufeff"))


def text_drawing(text: str, height_mm: float = 20.0, font: str = "sans") -> Drawing:
    r"""Left-aligned lines whose capitals are `height_mm` tall. The first baseline is y = 0.

    A typed \n starts a new line, and \\n stands for those two characters.
    """
    if not 0.1 <= height_mm <= 4000:
        raise DtndError(f"Letters cannot be {height_mm:g} mm tall. Choose 0.1 to 4000 mm.")
    if len(text) > MAX_CHARACTERS:
        raise DtndError(f"The text is longer than {MAX_CHARACTERS} characters. Shorten it.")
    if font.lower() not in FONTS:
        raise DtndError(f"There is no font {font!r}. Choose from {', '.join(FONTS)}.")
    text = re.sub(r"\\(\\?)n", lambda typed: r"\n" if typed[1] else "\n", text)
    strokes: list[Stroke] = []
    unknown = ""
    for row, line in enumerate(text.splitlines()):
        lettered, _, missing = letter_line(line, font.lower())
        strokes += [[p - 1j * row * _LINE_PITCH for p in stroke] for stroke in lettered]
        unknown += missing
    if unknown:
        names = ", ".join(map(repr, list(dict.fromkeys(unknown))[:20]))
        raise DtndError(
            f"The single-stroke fonts have no {names}. Leave them out, or set the text in an SVG "
            "file, which can use any installed font."
        )
    if not strokes:
        raise DtndError("The text is empty. Give some letters to draw.")
    scale = height_mm / CAP_HEIGHT
    return Drawing.from_strokes(
        ([(p.real * scale, p.imag * scale) for p in stroke] for stroke in strokes), "text"
    )


def letter_line(line: str, font: str = "sans") -> tuple[list[Stroke], float, str]:
    """One line's strokes and width in font units, and the characters that are left out."""
    strokes, width, missing = [], 0.0, ""
    for character in unicodedata.normalize("NFC", line.expandtabs(4).translate(_INVISIBLE)):
        if glyph := glyph_of(character, font):
            strokes += glyph.placed(width)
            width += glyph.width
        else:
            missing += character
    return strokes, width, missing
