"""Lettering in Hershey's single-stroke sans-serif."""

import unicodedata

from HersheyFonts import HersheyFonts

from dtnd.drawing.model import Drawing
from dtnd.errors import DtndError

MAX_CHARACTERS = 20_000

# Font units, with y down.
_CAP_LINE, _SMALL_LINE, _BASE_LINE, _LINE_PITCH = -12, -5, 9, 36
_Stroke = list[tuple[float, float]]
# The font has only ASCII. These marks stand on y = 0, which is the top of their letter.
_ACCENTS: dict[str, list[_Stroke]] = {
    "\N{COMBINING GRAVE ACCENT}": [[(-2, -6), (2, -3)]],
    "\N{COMBINING ACUTE ACCENT}": [[(-2, -3), (2, -6)]],
    "\N{COMBINING CIRCUMFLEX ACCENT}": [[(-3, -3), (0, -6), (3, -3)]],
    "\N{COMBINING CARON}": [[(-3, -6), (0, -3), (3, -6)]],
    "\N{COMBINING TILDE}": [[(-4, -3), (-2, -5), (2, -3), (4, -5)]],
    "\N{COMBINING DIAERESIS}": [[(-3, -5), (-3, -3.5)], [(3, -5), (3, -3.5)]],
    "\N{COMBINING RING ABOVE}": [[(0, -2), (-2, -4), (0, -6), (2, -4), (0, -2)]],
}
_CEDILLA = "\N{COMBINING CEDILLA}"
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")


def text_drawing(text: str, height_mm: float = 20.0) -> Drawing:
    """Left-aligned lines whose capitals are `height_mm` tall. The first baseline is y = 0."""
    if not 0.1 <= height_mm <= 4000:
        raise DtndError(f"Letters cannot be {height_mm:g} mm tall. Choose 0.1 to 4000 mm.")
    if len(text) > MAX_CHARACTERS:
        raise DtndError(f"The text is longer than {MAX_CHARACTERS} characters. Shorten it.")
    glyphs = HersheyFonts(load_default_font="futural").all_glyphs
    lines = text.translate(_PLAIN_PUNCTUATION).replace("\N{NO-BREAK SPACE}", " ").splitlines()
    strokes: list[_Stroke] = []
    unknown: dict[str, None] = {}
    for row, line in enumerate(lines):
        left = 0.0
        for character in unicodedata.normalize("NFC", line.expandtabs(4)):
            letter, *marks = list(unicodedata.normalize("NFD", character))
            if not " " <= letter <= "~" or not set(marks) <= {*_ACCENTS, _CEDILLA} or marks[1:]:
                unknown[character] = None
                continue
            glyph = glyphs[letter]
            middle = left - glyph.left_offset
            for stroke in _accented(letter, marks[0], glyph.strokes) if marks else glyph.strokes:
                strokes.append(
                    [(middle + x, _BASE_LINE - y - row * _LINE_PITCH) for x, y in stroke]
                )
            left += glyph.char_width
    if unknown:
        raise DtndError(
            f"The single-stroke font has no {', '.join(map(repr, list(unknown)[:20]))}. Leave "
            "them out, or set the text in Inkscape and choose Path > Object to Path."
        )
    if not strokes:
        raise DtndError("The text is empty. Give some letters to draw.")
    scale = height_mm / (_BASE_LINE - _CAP_LINE)
    return Drawing.from_strokes(
        ([(x * scale, y * scale) for x, y in stroke] for stroke in strokes), "text"
    )


def _accented(letter: str, mark: str, strokes: list[_Stroke]) -> list[_Stroke]:
    if mark == _CEDILLA:
        return [*strokes, [(0, _BASE_LINE), (2, _BASE_LINE + 3), (-1, _BASE_LINE + 5)]]
    if letter in "ij":  # the accent takes the dot's place
        strokes = [stroke for stroke in strokes if max(y for _, y in stroke) > _SMALL_LINE]
    top = min(y for stroke in strokes for _, y in stroke)
    return [*strokes, *([(x, top + y) for x, y in stroke] for stroke in _ACCENTS[mark])]
