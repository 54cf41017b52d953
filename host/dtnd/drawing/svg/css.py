"""The cascade: style sheets and `style` attributes become plain attributes.

svgelements knows neither combinators nor specificity, nor sheets that follow their elements.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from dtnd.drawing.svg.document import Document, Element
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_SVG_STYLE_STEPS

MAX_SHEET_CHARACTERS = 2_000_000  # embedded fonts aside

# The properties that change what a pen draws.
_PROPERTIES = frozenset(
    re.findall(
        r"\S+",
        """display visibility opacity color fill fill-opacity stroke stroke-opacity stroke-width
        stroke-dasharray marker marker-start marker-mid marker-end clip-path mask font-size
        transform transform-origin transform-box d x y width height cx cy r rx ry""",
    )
)
_COMMENT_OR_DATA = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|(?<=;base64,)[\w+/=\s]+", re.DOTALL)
_SELECTOR_PART = re.compile(
    r"""\s*+(?P<combinator>>)\s*+ | (?P<space>\s++) | (?P<name>[.\#]?[\w-]++) | \* |
    \[(?P<attribute>[\w-]++)(?:=["']?(?P<value>[^]"']*+)["']?)?] |
    :(?P<position>root|first-child|last-child) | (?P<unknown>.)""",
    re.VERBOSE | re.DOTALL,
)
_NEVER_ON_PAPER = re.compile(r":(hover|focus|active|target|visited|before|after|:)")

_Declarations = tuple[dict[str, str], dict[str, str]]  # normal and !important
_Test = tuple[str, str, str | None]  # a kind of selector part, its text, an attribute's value
_Step = tuple[bool, list[_Test]]  # whether the step before must match the parent itself


def apply_styles(document: Document) -> list[str]:
    """Write each element's winning declarations into its attributes. Returns notes."""
    sheet = _COMMENT_OR_DATA.sub("", "".join(document.style_sheets))
    if len(sheet) > MAX_SHEET_CHARACTERS:
        raise _too_complex()
    notes = []
    if document.links_style_sheet or "@import" in sheet:
        notes.append("A style sheet in another file is not read. Embed it if it hides or colours.")
    rules, unknown = [], []
    for selectors, body in _rules(sheet):
        if any(declarations := _declarations(body)):
            for selector in map(str.strip, selectors.split(",")):
                if steps := _steps(selector):
                    rules.append((steps, declarations))
                elif not _NEVER_ON_PAPER.search(selector):
                    unknown.append(selector)
    if unknown:
        notes.append(
            f"{len(unknown)} CSS rule(s), such as {unknown[0][:40]!r}, are not applied. Check "
            "the preview, or export with presentation attributes."
        )
    matched: dict[Element, list[_Declarations]] = defaultdict(list)
    if rules:
        names = {text for steps, _ in rules for _, tests in steps for _, text, _ in tests}
        matcher = _Matcher(document, names)
        for steps, declarations in sorted(rules, key=lambda rule: _specificity(rule[0])):
            for element in matcher.select(steps):
                matched[element].append(declarations)
    root = document.elements[0].attributes
    page_size: dict[str, str] = {name: root[name] for name in ("width", "height") if name in root}
    for element in document.elements:
        cascade = matched.get(element, [])
        if "style" in element.attributes:
            cascade.append(_declarations(element.attributes.pop("style")))
        for importance in (0, 1):
            for declarations in cascade:
                element.attributes.update(declarations[importance])
    root.update(page_size)  # CSS that stretches a picture over a web page is not its true size
    return notes


def _too_complex() -> DtndError:
    return DtndError(
        "its style sheets are over the limit of size or work. Export the picture with "
        "presentation attributes instead of CSS."
    )


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Selectors and their blocks, leaving out at-rules other than plain screen and print media."""
    preludes: list[str] = []
    skipping = 0
    for piece in re.finditer(r"([^{}]*+)([{}]|\Z)", sheet):
        text, brace = piece.groups()
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            applies = prelude[:1] != "@" or re.fullmatch(r"@media\s+(all|screen|print)", prelude)
            if skipping or not applies:
                skipping += 1
            else:
                preludes.append(prelude)
        elif skipping:
            skipping -= 1
        elif preludes and not (prelude := preludes.pop()).startswith("@"):
            yield prelude, text


@lru_cache(maxsize=256)
def _declarations(body: str) -> _Declarations:
    declarations: _Declarations = ({}, {})
    if len(body) > MAX_SHEET_CHARACTERS:
        raise _too_complex()
    for declaration in _COMMENT_OR_DATA.sub("", body).split(";"):
        name, _, value = declaration.partition(":")
        value, important, _ = value.partition("!")
        if (name := name.strip().lower()) in _PROPERTIES and value.strip():
            declarations[bool(important)][name] = value.strip()
    return declarations


def _steps(selector: str) -> list[_Step] | None:
    steps: list[_Step] = [(False, [])]
    for part in _SELECTOR_PART.finditer(selector):
        if part["unknown"]:
            return None
        if part["combinator"] or part["space"]:
            steps.append((bool(part["combinator"]), []))
        for kind in ("name", "attribute", "position"):
            if part[kind]:
                steps[-1][1].append((kind, part[kind], part["value"]))
    return steps if selector else None


def _specificity(steps: list[_Step]) -> tuple[int, int, int]:
    marks = [text[0] if kind == "name" else "." for _, tests in steps for kind, text, _ in tests]
    return marks.count("#"), marks.count("."), len(marks)


class _Matcher:
    """Matches a selector against all elements at once, so that none can take exponential time."""

    def __init__(self, document: Document, names: set[str]) -> None:
        self._everything = set(document.elements)
        self._budget = MAX_SVG_STYLE_STEPS
        self._named: dict[str, set[Element]] = defaultdict(set)
        for element in document.elements:
            classes = element.attributes.get("class", "")
            self._spend(len(classes) // 4)
            own = [element.tag, "#" + element.attributes.get("id", "")]
            for name in names.intersection(own + ["." + name for name in classes.split()]):
                self._named[name].add(element)

    def select(self, steps: list[_Step]) -> set[Element]:
        found: set[Element] | None = None
        for is_child, tests in steps:
            named = [self._named[text] for kind, text, _ in tests if kind == "name"]
            candidates = min(named, key=len, default=self._everything)
            self._spend(len(candidates) * max(1, len(tests)))
            candidates = candidates.intersection(*named)
            for test in tests:
                if test[0] != "name":
                    candidates = {element for element in candidates if _passes(element, test)}
            if found is not None:
                candidates = {e for e in candidates if self._is_inside(e, found, is_child)}
            found = candidates
        return found or set()

    def _is_inside(self, element: Element, outer: set[Element], directly: bool) -> bool:
        parent = element.parent
        while parent and parent not in outer and not directly:
            self._spend(1)
            parent = parent.parent
        return parent in outer

    def _spend(self, steps: int) -> None:
        self._budget -= steps
        if self._budget < 0:
            raise _too_complex()


def _passes(element: Element, test: _Test) -> bool:
    kind, text, value = test
    if kind == "attribute":
        return text in element.attributes and value in (None, element.attributes[text])
    if element.parent is None or text == "root":
        return element.parent is None
    return element.parent.children[0 if text == "first-child" else -1] is element
