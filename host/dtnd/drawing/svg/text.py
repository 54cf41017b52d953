"""Live text: letters are gathered, shaped by HarfBuzz, laid out and painted as outlines."""

import cmath
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

import numpy as np
import uharfbuzz as hb

from dtnd.drawing.painting import Box
from dtnd.drawing.svg import fonts, values
from dtnd.drawing.svg.document import Element
from dtnd.drawing.svg.fonts import Font
from dtnd.drawing.svg.shapes import SHAPES, Tracer
from dtnd.drawing.svg.style import XML_SPACE, look_of
from dtnd.files.limits import too_much

if TYPE_CHECKING:
    from dtnd.drawing.svg.scene import Context, Scene

MAX_LETTERS = 100_000

_UNSEEN = ("Cc", "Cf", "Zs", "Zl", "Zp")  # Unicode's controls and spaces
_LEFTWARD = {"R": True, "AL": True, "L": False, "EN": False, "AN": False}
_ANCHORS = {"middle": 0.5, "end": 1.0}
# How far each baseline lies above the alphabetic one, in ascents and descents.
_BASELINES = {"central": (0.5, 0.5), "hanging": (0.8, 0), "mathematical": (0.5, 0)} | {
    "text-before-edge": (1, 0),
    "text-top": (1, 0),
    "text-after-edge": (0, 1),
    "text-bottom": (0, 1),
    "ideographic": (0, 1),
}
_SHIFTS = {"sub": "-20%", "super": "40%", "baseline": "0"}
_DECORATIONS = {"underline": -0.12, "line-through": 0.28, "overline": 0.9}  # above the baseline


@dataclass(eq=False)
class _Span:
    """The letters directly inside one element."""

    context: "Context"
    attributes: dict[str, str]
    font: Font
    rise: float  # of the baseline
    path: Element | None  # the textPath that it is in


@dataclass
class _Letter:
    text: str
    span: _Span
    places: dict[str, float] = field(default_factory=dict)  # x, y, dx, dy and rotate


@dataclass
class _Glyph:
    letter: _Letter
    font: Font
    number: int
    origin: complex
    advance: float
    turn: complex = 1
    stretch: float = 1


def paint_text(
    scene: "Scene", element: Element, attributes: dict[str, str], context: "Context"
) -> None:
    letters: list[_Letter] = []
    _gather(scene, element, attributes, context, None, letters)
    while letters and letters[-1].text == " " and not _keeps_spaces(letters[-1].span):
        letters.pop()
    glyphs = _laid_out(scene, letters, attributes, context)

    def box() -> Box | None:
        (tracer := Tracer()).move_to(glyphs[0].origin.real, glyphs[0].origin.imag)
        _trace(tracer, glyphs)
        tracer.paint(look_of(context.style, context.viewport).style, (1, 0, 0, 1, 0, 0))
        return tracer.box()

    for span, found in groupby(glyphs, lambda glyph: glyph.letter.span):
        if look_of(span.context.style, span.context.viewport).is_visible:
            run, first = list(found), scene.canvas.shape_count
            scene.paint(lambda run=run: _trace(scene.canvas, run), box, span.context, element.line)  # type: ignore[misc]
            if span.attributes is not attributes and "opacity" in span.attributes:
                scene.canvas.veil(first, values.share(span.attributes["opacity"], 1))


def _gather(
    scene: "Scene",
    element: Element,
    attributes: dict[str, str],
    context: "Context",
    outer: _Span | None,
    letters: list[_Letter],
) -> None:
    """Add an element's letters, each with the positions that the innermost element gives it."""
    if "fonts" not in scene.known:
        scene.known["fonts"] = fonts.embedded_fonts("".join(scene.document.style_sheets))
    style, viewport = context.style, context.viewport
    font, wanted = fonts.choose(style.get("font-family", ""), *_cut(context), scene.known["fonts"])
    if wanted and (element.text.strip() or any(child.tail.strip() for child in element.children)):
        scene.notes.fonts[wanted] = font.family
    rise = outer.rise if outer else 0.0
    if outer and (shift := attributes.get("baseline-shift", "").strip()):
        rise += viewport.length(_SHIFTS.get(shift, shift), "font")
    path = element if element.tag == "textPath" else outer.path if outer else None
    span, first = _Span(context, attributes, font, rise, path), len(letters)

    def add(text: str) -> None:
        scene.letters += len(text)
        if scene.letters > MAX_LETTERS:
            raise too_much(f"{MAX_LETTERS:,} letters")
        case = {"uppercase": str.upper, "lowercase": str.lower}.get(
            style.word("text-transform"), str
        )
        for letter in re.sub("[\t\r\n]", " ", case(text)):
            if letter != " " or _keeps_spaces(span) or (letters and letters[-1].text != " "):
                letters.append(_Letter(letter, span))

    add(element.text)
    for child in element.children:
        if child.tag in ("tspan", "textPath", "a") and child.get("display").strip() != "none":
            _gather(scene, child, *scene.enter(child, context), span, letters)
        add(child.tail)
    for name in ("x", "y", "dx", "dy", "rotate") if element.tag != "textPath" else ():
        parts = attributes.get(name, "").replace(",", " ").split()
        if name == "rotate":
            parts += parts[-1:] * (len(letters) - first)
        for letter, part in zip(letters[first:], parts, strict=False):
            letter.places.setdefault(name, viewport.length(part, name[-1]))


def _keeps_spaces(span: _Span) -> bool:
    style = span.context.style
    return style.word(XML_SPACE) == "preserve" or style.word("white-space") in ("pre", "pre-wrap")


def _cut(context: "Context") -> tuple[int, bool]:
    is_italic = context.style.word("font-style") in ("italic", "oblique")
    return fonts.weight_of(context.style.word("font-weight")), is_italic


def _laid_out(
    scene: "Scene", letters: list[_Letter], attributes: dict[str, str], context: "Context"
) -> list[_Glyph]:
    """A chunk starts at each absolute position, and is anchored as a whole."""
    chunks: list[list[_Letter]] = []
    for letter in letters:
        is_placed = ("x" in letter.places or "y" in letter.places) and not letter.span.path
        if not chunks or is_placed or letter.span.path is not chunks[-1][-1].span.path:
            chunks.append([])
        chunks[-1].append(letter)
    glyphs: list[_Glyph] = []
    pen, way = 0j, 1j if context.style.word("writing-mode").startswith(("tb", "vertical")) else 1
    for chunk in chunks:
        places, span = chunk[0].places, chunk[0].span
        found, end = _shaped(scene, chunk, way)
        stated = span.attributes.get("textLength") or (
            len(chunks) == 1 and attributes.get("textLength")
        )
        if stated and found and end.real:
            stretches = (attributes | span.attributes).get("lengthAdjust") == "spacingAndGlyphs"
            end = _fitted(found, end, context.viewport.length(stated, "x"), stretches)
        anchor = _ANCHORS.get(span.context.style.word("text-anchor"), 0.0)
        if span.context.style.word("direction") == "rtl":
            anchor = 1 - anchor
        if span.path:
            glyphs += _along_path(scene, found, places.get("x", 0) - anchor * end.real, span)
            continue
        pen = (
            complex(places.get("x", pen.real), places.get("y", pen.imag)) - anchor * end.real * way
        )
        for glyph in found:
            glyph.origin, glyph.turn = pen + glyph.origin * way, glyph.turn * way
        glyphs += found
        pen += end * way
    return glyphs


def _shaped(scene: "Scene", chunk: list[_Letter], way: complex) -> tuple[list[_Glyph], complex]:
    """A chunk's glyphs along x from the origin, and where they end."""
    glyphs, pen, spacing = [], 0j, 0.0
    for (span, font, _), run in _runs(scene, chunk):
        style, viewport = span.context.style, span.context.viewport
        spacing, word_spacing = (
            viewport.length(style.word(name, "0").replace("normal", "0"), "font")
            for name in ("letter-spacing", "word-spacing")
        )
        buffer = hb.Buffer()
        buffer.add_codepoints([ord(letter.text) for letter in run])
        buffer.guess_segment_properties()
        is_spaced = bool(spacing) or any(letter.places for letter in run[1:])
        hb.shape(font.shaper, buffer, {"liga": not is_spaced})
        scale, last = viewport.font_size / font.units, None
        drop = _baseline(span, way) * viewport.font_size - span.rise
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            letter, advance = run[info.cluster], place.x_advance * scale
            if letter is not last:
                pen += complex(letter.places.get("dx", 0), letter.places.get("dy", 0)) / way
            origin = pen + complex(place.x_offset * scale, drop - place.y_offset * scale)
            turn = cmath.rect(1, math.radians(letter.places.get("rotate", 0)))
            if info.codepoint:
                glyphs.append(_Glyph(letter, font, info.codepoint, origin, advance, turn))
            pen += advance + (spacing + word_spacing * (letter.text == " ")) * (letter is not last)
            last = letter
    return glyphs, pen - spacing  # none follows the last letter


def _runs(
    scene: "Scene", chunk: list[_Letter]
) -> Iterator[tuple[tuple[_Span, Font, bool], list[_Letter]]]:
    """Letters of one span, font and direction, from left to right."""
    keys: list[tuple[_Span, Font, bool]] = []
    base = chunk[0].span.context.style.word("direction") == "rtl"
    for letter, is_leftward in zip(chunk, _leftward(chunk, base), strict=True):
        font = letter.span.font
        category = unicodedata.category(letter.text)
        if category not in _UNSEEN and not font.shaper.get_nominal_glyph(ord(letter.text)):
            font = fonts.having(letter.text, *_cut(letter.span.context)) or font
            if font is letter.span.font and not category.startswith("M"):
                scene.notes.letters[letter.text] = None
        keys.append((letter.span, font, is_leftward))
    runs = [
        (key, [letter for _, letter in pairs])
        for key, pairs in groupby(zip(keys, chunk, strict=True), lambda pair: pair[0])
    ]
    ways = [list(same) for _, same in groupby(runs, lambda run: run[0][2])]
    for same in reversed(ways) if base else ways:
        yield from reversed(same) if same[0][0][2] else same


def _leftward(chunk: list[_Letter], base: bool) -> list[bool]:
    """Spaces and signs run with their neighbours if those agree, and otherwise with the base."""
    ways = [_LEFTWARD.get(unicodedata.bidirectional(letter.text)) for letter in chunk]
    before, after = (
        list(accumulate(order, lambda last, own: last if own is None else own, initial=base))[1:]
        for order in (ways, ways[::-1])
    )
    return [
        bool(one if one == other else base) for one, other in zip(before, after[::-1], strict=True)
    ]


def _baseline(span: _Span, way: complex) -> float:
    """How far the alphabetic baseline lies below the text's position, in ems."""
    name = span.attributes.get("alignment-baseline") or span.context.style.word("dominant-baseline")
    shaper = span.font.shaper
    if name == "middle":
        height = shaper.get_metric_position_with_fallback(hb.OTMetricsTag.X_HEIGHT) / 2
    else:
        ascents, descents = _BASELINES.get(name if way == 1 else "central", (0, 0))
        extents = shaper.get_font_extents("ltr")
        height = ascents * extents.ascender + descents * extents.descender
    return float(height / span.font.units)


def _fitted(glyphs: list[_Glyph], end: complex, length: float, stretches: bool) -> complex:
    for index, glyph in enumerate(glyphs):
        if stretches:
            glyph.stretch = length / end.real
            glyph.origin += glyph.origin.real * (glyph.stretch - 1)
        else:
            glyph.origin += (length - end.real) * index / max(1, len(glyphs) - 1)
    return complex(length, end.imag)


def _along_path(
    scene: "Scene", glyphs: list[_Glyph], start: float, span: _Span
) -> Iterator[_Glyph]:
    """Each glyph's middle sits on the path. Those that fall off its ends are not shown."""
    assert span.path
    shape, viewport = scene.linked(span.path.link, *SHAPES), span.context.viewport
    if shape:
        points, distances = Tracer.of(shape.tag, shape.attributes, viewport).course(
            values.transform(shape.get("transform"))
        )
    else:
        points, distances = Tracer.of("path", {"d": span.path.get("path")}, viewport).course()
    total = distances[-1]
    if span.path.get("side") == "right":
        points, distances = points[::-1], total - distances[::-1]
    start += viewport._replace(width=total).length(span.path.get("startOffset") or "0", "x")
    for glyph in glyphs:
        half = glyph.advance * glyph.stretch / 2
        middle = start + glyph.origin.real + half
        if total and 0 <= middle <= total:
            near = middle + np.array((-1, 0, 1)) * max(half / 4, 1e-6 * total)
            before, point, after = np.interp(near, distances, points).tolist()
            way = cmath.rect(1, cmath.phase(after - before))
            glyph.origin = point + way * complex(-half, glyph.origin.imag)
            glyph.turn *= way
            yield glyph


def _trace(tracer: Tracer, glyphs: list[_Glyph]) -> None:
    for glyph in glyphs:
        context, units = glyph.letter.span.context, glyph.font.units
        scale = context.viewport.font_size / units
        across, up = glyph.turn * scale * glyph.stretch, glyph.turn * scale * -1j
        steps = fonts.outline(glyph.font, glyph.number)
        for name, height in _DECORATIONS.items():
            if name in context.style.word("text-decoration") and scale:
                right = glyph.advance / scale
                low, high = (height - 0.03) * units, (height + 0.03) * units
                corners = [(0, low), (0, high), (right, high), (right, low), (0, low)]
                steps = steps + [("lineTo" if i else "moveTo", (p,)) for i, p in enumerate(corners)]
        at = 0j
        for verb, points in steps:
            places = [glyph.origin + x * across + y * up for x, y in points]
            if verb == "qCurveTo":  # a quadratic is a cubic with these controls
                places[:1] = (at + 2 * places[0]) / 3, (places[1] + 2 * places[0]) / 3
            numbers = [part for place in places for part in (place.real, place.imag)]
            if verb == "closePath":
                tracer.close()
            elif verb == "moveTo":
                tracer.move_to(*numbers)
            else:
                (tracer.line_to if verb == "lineTo" else tracer.cubic_to)(*numbers)
            at = places[-1] if places else at
