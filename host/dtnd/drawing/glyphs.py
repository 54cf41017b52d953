"""Hershey's single-stroke letters, with the accents and signs that his fonts lack."""

import cmath
import math
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

from HersheyFonts import HersheyFonts

from dtnd.drawing.choices import FONTS

# Font units, with the baseline at y = 0 and y up.
CAP_HEIGHT, _SMALL_HEIGHT, _HERSHEY_BASELINE = 21, 14, 9

Stroke = list[complex]


class Glyph(NamedTuple):
    """Strokes about x = 0, which is `left` from where the letter starts."""

    strokes: list[Stroke]
    left: float
    width: float

    def placed(self, start: complex = 0, scale: float = 1) -> list[Stroke]:
        return [[start + (self.left + p) * scale for p in stroke] for stroke in self.strokes]


def _arc(centre: complex, radius: float, first_deg: float = 0, last_deg: float = 360) -> Stroke:
    steps = math.ceil(abs(last_deg - first_deg) / 15)
    degrees = (first_deg + (last_deg - first_deg) * i / steps for i in range(steps + 1))
    return [centre + cmath.rect(radius, math.radians(angle)) for angle in degrees]


def _strokes(text: str) -> list[Stroke]:
    """From "x y x y, x y x y"."""
    rows = ([float(number) for number in stroke.split()] for stroke in text.split(","))
    return [list(map(complex, row[::2], row[1::2])) for row in rows]


# These stand on the top of their letter...
_MARKS_ABOVE = {
    "\N{COMBINING GRAVE ACCENT}": "-2 6 2 3",
    "\N{COMBINING ACUTE ACCENT}": "-2 3 2 6",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "-3 3 0 6, 1 3 4 6",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "-3 3 0 6 3 3",
    "\N{COMBINING CARON}": "-3 6 0 3 3 6",
    "\N{COMBINING BREVE}": "-3 6 -2.4 4 0 3 2.4 4 3 6",
    "\N{COMBINING TILDE}": "-4 3 -2 5 2 3 4 5",
    "\N{COMBINING MACRON}": "-4 4 4 4",
    "\N{COMBINING DIAERESIS}": "-3 5 -3 3.5, 3 5 3 3.5",
    "\N{COMBINING DOT ABOVE}": "0 5 0 3.5",
    "\N{COMBINING RING ABOVE}": "0 2 -2 4 0 6 2 4 0 2",
    "\N{COMBINING HOOK ABOVE}": "-2 7 1 7.5 2 6 0 4.5 0 3",
}
# ...and these hang from the baseline.
_MARKS_BELOW = {
    "\N{COMBINING CEDILLA}": "0 0 2 -3 -1 -5",
    "\N{COMBINING OGONEK}": "5 0 3 -2 3 -4 6 -5",
    "\N{COMBINING COMMA BELOW}": "1 -2.5 -1 -6",
    "\N{COMBINING DOT BELOW}": "0 -3 0 -4.5",
}
# A letter of the font, and what is added to it.
_STRUCK = {
    "Ø": ("O", "-8 -1 8 22"),
    "ø": ("o", "-6 -1 7 15"),
    "Ł": ("L", "-9 8 0 14"),
    "ł": ("l", "-3 9 3 13"),
    "Đ": ("D", "-10 11 0 11"),
    "đ": ("d", "1 18 9 18"),
    "€": ("C", "-10 12.5 3 12.5, -10 8.5 2 8.5"),
    "¢": ("c", "0 18 0 -4"),
    "¥": ("Y", "-5 10 5 10, -5 6 5 6"),
}
# A width, and strokes.
_SIGNS: dict[str, tuple[float, list[Stroke]]] = {
    "ß": (19, _strokes("-6 0 -6 16 -5 19 -3 20.6 0 21 3 20 4.3 17.5 4 14.5 2 12.6 -1 12 3 11.3 "
                       "5.7 9 6.5 6 6 3 4 0.8 1 0 -2 0.7")),
    "£": (20, _strokes("6 18 4 20.4 1 21 -2 20 -3.5 17 -3.5 14 -2.5 8 -3 3.5 -7 0 7 0, "
                       "-7 11 3 11")),
    "°": (13, [_arc(17.5j, 3.5)]),
    "±": (24, _strokes("-8 12 8 12, 0 19 0 5, -8 1 8 1")),
    "×": (22, _strokes("-6 3 6 15, -6 15 6 3")),
    "÷": (24, [[-8 + 9j, 8 + 9j], _arc(15j, 0.8), _arc(3j, 0.8)]),
    "≤": (24, _strokes("8 19 -8 12 8 5, -8 1 8 1")),
    "≥": (24, _strokes("-8 19 8 12 -8 5, -8 1 8 1")),
    "≠": (26, _strokes("-9 12 9 12, -9 6 9 6, -4 1 4 17")),
    "·": (10, [_arc(9j, 0.8)]),
    "•": (14, [_arc(9j, radius) for radius in (2.4, 1.6, 0.8)]),
    "«": (18, _strokes("0 12 -5 7 0 2, 5 12 0 7 5 2")),
    "»": (18, _strokes("0 12 5 7 0 2, -5 12 0 7 -5 2")),
    "→": (26, _strokes("-10 9 10 9, 5 14 10 9 5 4")),
    "←": (26, _strokes("-10 9 10 9, -5 14 -10 9 -5 4")),
    "↑": (16, _strokes("0 0 0 21, -5 16 0 21 5 16")),
    "↓": (16, _strokes("0 0 0 21, -5 5 0 0 5 5")),
    "✓": (22, _strokes("-8 8 -3 0 8 20")),
    "§": (16, [_arc(18j, 3.5, 20, 260) + _arc(10.5j, 4, 80, -90),
               _arc(3j, 3.5, 200, 440) + _arc(10.5j, 4, 260, 90)]),
    "♥": (26, [[0j, *_arc(5 + 15j, 5, -35, 180), *_arc(-5 + 15j, 5, 0, 215), 0j]]),
    "★": (26, [[9.5j + cmath.rect((11.5, 4.4)[i % 2], math.pi * (0.5 + i / 5))
                for i in range(11)]]),
}  # fmt: skip
_LIGATURES = {"Æ": "AE", "æ": "ae", "Œ": "OE", "œ": "oe"}
_RINGED, _TURNED = {"©": "C", "®": "R"}, {"¿": "?", "¡": "!"}
_LOOK_ALIKES = dict(zip("‘’‚′“”„″–—−‐⁄ςÐ⌀∅ẞ❤♡☆✔", '\'\',\'""""----/σĐØØß♥♥★✓', strict=True))
_ASCII_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
# Other alphabets: Hershey's font, the letters, and the ASCII places where he keeps them.
_ALPHABETS = (
    ("greeks", "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _ASCII_LETTERS),
    ("greeks", "αβγδεζηθικλμνξοπρστυφχψω", _ASCII_LETTERS.lower()),
    ("cyrilc_1", "АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩ", _ASCII_LETTERS),
    ("cyrilc_1", "абвгдежзийклмнопрстуфхцчшщ", _ASCII_LETTERS.lower()),
    ("cyrillic", "ЪЫЬЭЮЯъыьюя", "]$_CU^|&~u}"),
    ("timesr", "ІіЈјЅѕ", "IiJjSs"),
)


@lru_cache(maxsize=4096)
def glyph_of(character: str, font: str = "sans") -> Glyph | None:
    """None for a character that cannot be drawn."""
    character = _LOOK_ALIKES.get(character, character)
    is_lost_in_ornament = character in "€¢¥©®" and font.startswith(("script", "gothic"))
    name = FONTS["italic" if is_lost_in_ornament else font]
    if " " <= character <= "~":
        return _hershey(name, character)
    for alphabet, letters, places in _ALPHABETS:
        if character in letters:
            return _hershey(alphabet, places[letters.index(character)])
    if character in _SIGNS:
        width, strokes = _SIGNS[character]
        return Glyph(strokes, width / 2, width)
    if character in _STRUCK:
        letter, added = _STRUCK[character]
        glyph = _hershey(name, letter)
        return glyph._replace(strokes=glyph.strokes + _strokes(added))
    if character in _LIGATURES:
        return _in_a_row([_hershey(name, letter) for letter in _LIGATURES[character]], overlap=5.5)
    if character in _RINGED:
        letter_glyph = _hershey(name, _RINGED[character])
        small = letter_glyph.placed(5.25j - letter_glyph.width / 4, 0.5)
        return Glyph([_arc(10.5j, 10.5), *small], 13, 26)
    if character in _TURNED:
        glyph = _hershey(name, _TURNED[character])
        return glyph._replace(strokes=[[15j - p for p in stroke] for stroke in glyph.strokes])
    if character == "ı":
        return _dotless(_hershey(name, "i"))
    if character == "э":
        return _in_a_row([_hershey("cyrillic", "C")], scale=_SMALL_HEIGHT / CAP_HEIGHT)
    return _composed(character, font)


def _composed(character: str, font: str) -> Glyph | None:
    """An accented letter, or what Unicode spells with plainer characters, such as ² or ½."""
    plain = unicodedata.normalize("NFKD", character)
    if plain == character:
        return None
    marks = [mark for mark in plain if mark in _MARKS_ABOVE or mark in _MARKS_BELOW]
    parts = [glyph_of(part, font) for part in plain if part not in marks]
    if None in parts or not parts:
        return None
    glyphs = [glyph for glyph in parts if glyph]
    if not marks:
        form = unicodedata.decomposition(character).split()[0]
        rise = {"<super>": 9, "<sub>": -4, "<fraction>": 4}.get(form)
        return _in_a_row(glyphs) if rise is None else _in_a_row(glyphs, scale=0.6, rise=rise)
    glyph = glyphs[0]
    for mark in marks:
        if mark in _MARKS_BELOW:
            added = _strokes(_MARKS_BELOW[mark])
        else:
            glyph = _dotless(glyph) if plain[0] in "ijі" else glyph
            top = max((p.imag for stroke in glyph.strokes for p in stroke), default=_SMALL_HEIGHT)
            added = [[p + top * 1j for p in stroke] for stroke in _strokes(_MARKS_ABOVE[mark])]
        glyph = glyph._replace(strokes=glyph.strokes + added)
    return glyph


def _dotless(glyph: Glyph) -> Glyph:
    kept = [stroke for stroke in glyph.strokes if min(p.imag for p in stroke) < _SMALL_HEIGHT - 1]
    return glyph._replace(strokes=kept)


def _in_a_row(glyphs: list[Glyph], scale: float = 1, rise: float = 0, overlap: float = 0) -> Glyph:
    strokes, x = [], 0.0
    for glyph in glyphs:
        strokes += glyph.placed(complex(x, rise), scale)
        x += glyph.width * scale - overlap
    middle = (x + overlap) / 2
    return Glyph([[p - middle for p in stroke] for stroke in strokes], middle, 2 * middle)


def _hershey(font: str, character: str) -> Glyph:
    glyph = _font(font)[character]
    strokes = [[complex(x, _HERSHEY_BASELINE - y) for x, y in each] for each in glyph.strokes]
    return Glyph(strokes, -glyph.left_offset, glyph.char_width)


@cache
def _font(name: str) -> Any:
    return HersheyFonts(load_default_font=name).all_glyphs
