"""What the reader tells the owner about an SVG file."""

from collections import Counter

from dtnd.drawing.model import LeftOut
from dtnd.drawing.svg.document import Element

_NAMED_MISTAKES = 3
_LEFT_OUT = {
    "flowed": "{} flowed or HTML text object(s) are not drawn. In Inkscape choose Text > Convert "
    "to Text.",
    "image": "{} image(s) that are linked, or are not PNG, JPEG or WebP, are not drawn. Embed them "
    "in one of those formats.",
    "link": "{} clone(s) (`use`) of something missing or in another file are not drawn. Paste "
    "the original into this file.",
}
_ASSUMED = {
    "filter": "{} filter effect(s), such as blur, are not applied.",
    "pattern": "{} pattern(s) count as a grey: they are meshes, or have too many tiles.",
    "unpainted": "{} shape(s) with no visible stroke or fill are left out. Give them a stroke to "
    "draw them.",
    "hidden": "{} hidden object(s) or layer(s) are left out.",
    "pixels": "The file gives no physical size, so 96 pixels make an inch.",
}


class Notes:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()  # by the keys above
        self.fonts: dict[str, str] = {}  # the one that stands in for each missing font
        self.letters: dict[str, None] = {}  # that no font has
        self._mistakes: dict[Element, str] = {}

    def mistake(self, element: Element, problem: object) -> None:
        self._mistakes.setdefault(
            element, f"line {element.line}: in this <{element.tag}>, {problem}."
        )

    def texts(self) -> list[str]:
        mistakes = list(self._mistakes.values())
        lost = mistakes[:_NAMED_MISTAKES]
        if more := len(mistakes[_NAMED_MISTAKES:]):
            lost.append(f"{more} more damaged element(s) are passed over, as a browser would.")
        if self.letters:
            letters = ", ".join(map(repr, list(self.letters)[:20]))
            lost.append(f"No installed font has {letters}. Install one, or make the text paths.")
        lost += self._counted(_LEFT_OUT)
        fonts = [
            f"The font {missing!r} is not installed, so its text is set in {used}."
            for missing, used in list(self.fonts.items())[:5]
        ]
        return [*map(LeftOut, lost), *fonts, *self._counted(_ASSUMED)]

    def _counted(self, texts: dict[str, str]) -> list[str]:
        return [text.format(self.counts[kind]) for kind, text in texts.items() if self.counts[kind]]
