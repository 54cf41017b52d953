"""The cascade: style sheets and `style` attributes become plain attributes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from dtnd.drawing.svg.document import Document, Element
from dtnd.drawing.svg.style import INHERITED, MARKERS, is_valid
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_SVG_SHEET_CHARACTERS

# Normal, !important, and invalid ones, which replace no other value and are only reported.
Declarations = tuple[dict[str, str], dict[str, str], dict[str, str]]

# The properties that change what a pen draws.
_PROPERTIES = INHERITED | frozenset(
    re.findall(
        r"\S+",
        """display opacity overflow clip-path mask mask-type filter mix-blend-mode vector-effect
        stop-color stop-opacity background background-color font-size baseline-shift
        alignment-baseline transform transform-origin transform-box d x y width height cx cy r rx
        ry""",
    )
)
_FONT = re.compile(
    r"((?:(?:[a-z-]++|[1-9]00)\s++)*?)([\d.]++[a-z%]++|[a-z-]*(?:small|medium|large)(?:e?r)?)"
    r"(?:\s*+/\s*+\S++)?\s++(.+)",
    re.DOTALL,
)
_EMBEDDED_DATA = re.compile(r"(?<=;base64,)[\w+/=\s]+")
_NEEDS_PARSER = re.compile(r"""[\\!{]|/\*|["'(][^"'();]*+;""")


def apply_styles(document: Document) -> list[str]:
    """Write each element's winning declarations into its attributes. Returns notes."""
    sheet = _within_limit("".join(document.style_sheets))
    notes = []
    if document.links_style_sheet or "@import" in sheet:
        notes.append("A style sheet in another file is not read. Embed it if it hides or colours.")
    root = document.elements[0]
    page_size = {name: root.get(name) for name in ("width", "height") if root.get(name)}
    cascades: dict[Element, list[Declarations]] = {}
    if sheet.strip():
        from dtnd.drawing.svg.selectors import Sheet

        cascades.update((rules := Sheet(sheet)).cascades(root))
        if rules.unknown:
            notes.append(
                f"{len(rules.unknown)} CSS rule(s), such as {rules.unknown[0][:40]!r}, are not "
                "applied. Check the preview, or export with presentation attributes."
            )
    for element in document.elements:
        cascade = cascades.get(element, [])
        if "style" in element.attributes:
            cascade = [*cascade, _inline(element.attributes.pop("style"))]
        for importance in (0, 1):
            for declarations in cascade:
                element.attributes.update(declarations[importance])
        for *_, invalid in cascade:
            if invalid:
                element.attributes = invalid | element.attributes
    root.attributes.update(page_size)  # CSS that stretches it over a web page is not its size
    return notes


def too_complex() -> DtndError:
    return DtndError(
        "its style sheets are over the limit of size or work. Export the picture with "
        "presentation attributes instead of CSS."
    )


def parse_declarations(block: str | list[Any]) -> Declarations:
    import tinycss2

    return _by_importance(
        (one.name, tinycss2.serialize(t for t in one.value if t.type != "comment"), one.important)
        for one in tinycss2.parse_blocks_contents(block)
        if one.type == "declaration"
    )


@lru_cache(maxsize=256)
def _inline(style: str) -> Declarations:
    if _NEEDS_PARSER.search(style := _within_limit(style)):
        return parse_declarations(style)
    # Editors write a plain list on every shape, and tinycss2 would take thirty times as long.
    return _by_importance((*one.partition(":")[::2], False) for one in style.split(";"))


def _by_importance(found: Iterable[tuple[str, str, bool]]) -> Declarations:
    declarations: Declarations = ({}, {}, {})
    for name, value, is_important in found:
        own, name, value = declarations[is_important], name.strip(), value.strip()
        if name.startswith("--") or ((name := name.lower()) in _PROPERTIES and value):
            (own if is_valid(name, value) else declarations[2])[name] = value
        elif name == "marker":
            own.update(dict.fromkeys(MARKERS, value))
        elif name == "font" and (parts := _FONT.fullmatch(value[:1000])):
            weight = re.search(r"bold|\d00", parts[1])
            own["font-weight"] = weight[0] if weight else "normal"
            own["font-style"] = "italic" if re.search("italic|oblique", parts[1]) else "normal"
            own["font-size"], own["font-family"] = parts[2], parts[3]
    return declarations


def _within_limit(css: str) -> str:
    if len(css := _EMBEDDED_DATA.sub("", css)) > MAX_SVG_SHEET_CHARACTERS:
        raise too_complex()
    return css
