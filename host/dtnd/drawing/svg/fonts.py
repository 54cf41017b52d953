"""The font that a text names, or the nearest one that is installed.

matplotlib lists the system's fonts, and brings DejaVu along for a machine that has none.
"""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import uharfbuzz as hb

_SANS = ("Arial", "Helvetica", "Liberation Sans", "Arimo", "Noto Sans", "DejaVu Sans")
_SERIF = ("Times New Roman", "Times", "Liberation Serif", "Tinos", "Noto Serif", "DejaVu Serif")
_MONO = ("Courier New", "Courier", "Liberation Mono", "Cousine", "Menlo", "DejaVu Sans Mono")
_GENERIC: dict[str, tuple[str, ...]] = {
    "serif": _SERIF,
    "monospace": _MONO,
    "mono": _MONO,
} | dict.fromkeys(("sansserif", "sans", "systemui", "cursive", "fantasy"), _SANS)
_GENERIC |= {f"bitstreamvera{cut}": (f"DejaVu {cut}",) for cut in ("sans", "serif", "sansmono")}
_GENERIC["verdana"] = ("Verdana", "DejaVu Sans")
_MONO_NAMES = re.compile("mono|courier|consol|menlo|monaco|code|typewriter")
_SERIF_NAMES = re.compile(
    "(?<!sans)serif|times|georgia|garamond|palatino|cambria|baskerville|bodoni|didot|minion|"
    "bookman|charter|caslon|playfair|merriweather|roman|antiqua|century(?!gothic)"
)
_WEIGHTS = {"thin": 100, "light": 300, "medium": 500, "semibold": 600, "bold": 700, "black": 900}
_FONT_FACE = re.compile(r"@font-face\s*+\{([^{}]*+)\}")
_MAX_EMBEDDED_BYTES = 30_000_000


class Entry(NamedTuple):
    family: str
    weight: int
    is_italic: bool
    is_condensed: bool
    source: str | bytes  # a file, or an embedded font
    number: int = 0  # within a collection


class Font(NamedTuple):
    family: str
    shaper: Any  # a HarfBuzz font
    units: int  # to the em


def embedded_fonts(sheet: str) -> tuple[Entry, ...]:
    """The fonts that a style sheet holds as data."""
    entries = []
    for block in _FONT_FACE.findall(sheet):
        family = re.search(r"font-family\s*+:\s*+[\"']?([^;\"']+)", block)
        weight = re.search(r"font-weight\s*+:\s*+(\w+)", block)
        if family and (data := re.search(r";base64,([\w+/=\s]+)", block)):
            with suppress(ValueError):
                is_italic = bool(re.search(r"font-style\s*+:\s*+italic", block))
                source = base64.b64decode(data[1] + "==")
                weight_number = weight_of(weight[1] if weight else "")
                entries.append(Entry(family[1].strip(), weight_number, is_italic, False, source))
    return tuple(entries)


def weight_of(text: str) -> int:
    named = (weight for name, weight in _WEIGHTS.items() if name in text.lower())
    return int(text) if re.fullmatch("[0-9]{3}", text) else next(named, 400)


def choose(
    families: str, weight: int, is_italic: bool, embedded: tuple[Entry, ...]
) -> tuple[Font, str]:
    """The font for a `font-family`, and the name of the one that was wanted if it is another."""
    names = [name.strip(" \"'") for name in families.split(",") if name.strip(" \"'")] or ["serif"]
    wanted = "" if _key(names[0]) in _GENERIC else names[0]
    for name in names:
        # Illustrator writes PostScript names, such as Arial-BoldMT.
        stem, _, cut = re.sub(r"(PS)?MT$|PS(?=-)", "", name).partition("-")
        for family, style in ((name, ""), (stem, cut)):
            own_weight = weight_of(style) if weight == 400 else weight
            slanted = is_italic or bool(re.search("It|Oblique", style))
            for candidate in _GENERIC.get(_key(family), (family,)):
                if font := _nearest(_family(candidate, embedded), own_weight, slanted):
                    return font, "" if name == names[0] else wanted
    key = _key(" ".join(names))
    kind = "mono" if _MONO_NAMES.search(key) else "serif" if _SERIF_NAMES.search(key) else "sans"
    weight = weight_of(names[0].partition("-")[2]) if weight == 400 else weight
    return choose(kind, weight, is_italic, ())[0], wanted


@lru_cache(maxsize=4096)
def having(letter: str, weight: int, is_italic: bool) -> Font | None:
    """Any font with an outline for a letter."""
    families = dict.fromkeys((*_SANS, *sorted(entry.family for entry in _installed())))
    for family in families:
        font = _nearest(_family(family, ()), weight, is_italic)
        glyph = (
            font and "lastresort" not in _key(family) and font.shaper.get_nominal_glyph(ord(letter))
        )
        if font and glyph and outline(font, glyph):
            return font
    return None


@lru_cache(maxsize=4096)
def outline(font: Font, glyph: int) -> list[tuple[str, tuple[Any, ...]]]:
    """A glyph's moves, lines and curves, as a fontTools pen is given them."""
    from fontTools.pens.recordingPen import RecordingPen

    font.shaper.draw_glyph_with_pen(glyph, pen := RecordingPen())
    return list(pen.value)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=4096)
def _family(name: str, embedded: tuple[Entry, ...]) -> list[Entry]:
    own = [entry for entry in embedded if _key(entry.family) == _key(name)]
    return own or [entry for entry in _installed() if _key(entry.family) == _key(name)]


def _nearest(entries: list[Entry], weight: int, is_italic: bool) -> Font | None:
    entries = sorted(
        entries,
        key=lambda one: (one.is_condensed, one.is_italic != is_italic, abs(one.weight - weight)),
    )
    return next(filter(None, (_load(entry, weight, is_italic) for entry in entries)), None)


@lru_cache(maxsize=256)
def _load(entry: Entry, weight: int, is_italic: bool) -> Font | None:
    try:
        if isinstance(entry.source, str):
            face = hb.Face(hb.Blob.from_file_path(entry.source), entry.number)
        else:
            face = hb.Face(_unpacked(entry.source))
    except Exception:  # fontTools raises all kinds for a damaged font
        return None
    shaper = hb.Font(face)
    shaper.set_variations({"wght": weight})
    if is_italic and not entry.is_italic:
        shaper.synthetic_slant = 0.25
    return Font(entry.family, shaper, face.upem) if face.glyph_count else None


def _unpacked(data: bytes) -> bytes:
    if not data.startswith(b"wOF"):
        return data
    from fontTools.ttLib import TTFont

    if int.from_bytes(data[16:20]) > _MAX_EMBEDDED_BYTES:
        raise ValueError("the font is too large")
    font = TTFont(io.BytesIO(data), recalcBBoxes=False, recalcTimestamp=False)
    font.flavor = None
    font.save(plain := io.BytesIO())
    return plain.getvalue()


@cache
def _installed() -> list[Entry]:
    return [
        Entry(
            one.name,
            weight_of(str(one.weight)),
            one.style != "normal",
            one.stretch != "normal",
            one.fname,
            getattr(one, "index", 0),
        )
        for one in _listed()
    ]


def _listed() -> Iterator[Any]:
    from matplotlib import font_manager, ft2font

    yield from (known := font_manager.fontManager.ttflist)
    # matplotlib never looks again, but an owner may have just installed the font that we missed.
    for file in sorted(set(font_manager.findSystemFonts()) - {one.fname for one in known}):
        with suppress(OSError, RuntimeError, NotImplementedError, ValueError):
            yield font_manager.ttfFontProperty(ft2font.FT2Font(file))
