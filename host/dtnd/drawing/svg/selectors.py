"""Which rules of a style sheet apply to each element, found within a limit of work."""

import re
from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2

from dtnd.drawing.svg.css import Declarations, parse_declarations, too_complex
from dtnd.drawing.svg.document import Element
from dtnd.files.limits import MAX_SVG_STYLE_STEPS

_NAMES_ONLY = re.compile(r"(?:\s*+[\w.#*-]++\s*+(?:,|\Z))++")


class Sheet(cssselect2.Matcher):  # type: ignore[misc]
    """Counts its steps, since a selector can take exponential time."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.unknown: list[str] = []
        self._steps, self._names_only, self._scans_siblings = 0, True, "-of-type" in text
        self._add(tinycss2.parse_stylesheet(text, skip_comments=True))

    def cascades(self, root: Element) -> Iterator[tuple[Element, list[Declarations]]]:
        """Each element with its declarations, weakest first."""
        known: dict[object, list[Declarations]] = {}
        for node in _Node.from_xml_root(root).iter_subtree():
            element, node.spend = node.etree_element, self._spend
            name = element.get("id") in self.id_selectors and element.get("id")
            key = (element.tag, element.get("class"), name) if self._names_only else element
            if key not in known:
                known[key] = [rule[-1] for rule in self.match(node)]
            yield element, known[key]

    def add_relevant_selectors(self, node: Any, selectors: list[Any], found: list[Any]) -> None:
        self._spend(len(selectors) * (1 + self._scans_siblings * len(node.etree_siblings) // 20))
        super().add_relevant_selectors(node, selectors, found)

    def _add(self, rules: list[Any]) -> None:
        for rule in rules:
            text = tinycss2.serialize(getattr(rule, "prelude", ())).strip()
            if rule.type == "at-rule" and rule.lower_at_keyword == "media":
                if re.search(r"(^|,)\s*(all|screen|print)\s*(,|$)", text):
                    self._add(tinycss2.parse_rule_list(rule.content or (), skip_comments=True))
            elif rule.type == "qualified-rule" and any(block := parse_declarations(rule.content)):
                self._names_only &= bool(_NAMES_ONLY.fullmatch(text))
                try:
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        if not selector.pseudo_element:
                            self.add_selector(selector, block)
                except (cssselect2.SelectorError, NotImplementedError, SyntaxError, MemoryError):
                    self.unknown.append(text)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_SVG_STYLE_STEPS:
            raise too_complex()


class _Node(cssselect2.ElementWrapper):  # type: ignore[misc]
    """An element whose walks to its relatives are counted, and not stored."""

    ancestors = property(lambda self: self._walk("parent"))
    previous_siblings = property(lambda self: self._walk("previous"))

    def iter_children(self) -> Iterator[Any]:
        for child in super().iter_children():
            child.spend = self.spend
            self.spend(1)
            yield child

    def _walk(self, link: str) -> Iterator[Any]:
        while self := getattr(self, link):
            self.spend(1)
            yield self
