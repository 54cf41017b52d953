"""XML to a tree of elements, within the limits and without touching any other file."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote
from xml.parsers import expat

from dtnd.errors import DtndError
from dtnd.files import limits

GZIP_MAGIC = b"\x1f\x8b"

_SVG_NAMESPACE = "http://www.w3.org/2000/svg "
_TEXTS = ("text", "tspan", "textPath", "a")
_MAX_TEXT = 200_000  # more than is ever set
# Digits become "0" and all else a space, so that counting " 0" counts numbers.
_COMMANDS = b"MLHVCSQTAZmlhvcsqtaz"
_DIGIT_RUNS = bytes(48 if chr(code) in "0123456789." else 32 for code in range(256))


@dataclass(slots=True, eq=False)
class Element:
    """An element. Names from other namespaces than SVG's are "namespace name"."""

    tag: str
    attributes: dict[str, str]
    line: int
    parent: "Element | None"
    children: list["Element"] = field(default_factory=list)
    has_text: bool = False
    text: str = ""  # within live text: what comes before the first child, and after the element
    tail: str = ""

    # These three are what cssselect2 asks of an element.
    attrib = property(lambda self: self.attributes)

    def __iter__(self) -> Iterator["Element"]:
        return iter(self.children)

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    @property
    def link(self) -> str:
        return self.get("href", self.get("http://www.w3.org/1999/xlink href")).strip()

    def error(self, problem: str) -> DtndError:
        return DtndError(f"line {self.line}: {problem}")


@dataclass
class Document:
    """Elements in the file's order, and the text of its style sheets."""

    elements: list[Element] = field(default_factory=list)
    by_id: dict[str, Element] = field(default_factory=dict)
    style_sheets: list[str] = field(default_factory=list)
    links_style_sheet: bool = False
    has_variables: bool = False

    def linked(self, address: str) -> Element | None:
        """Only an element of this file is ever found."""
        name = address[1:] if address.startswith("#") else None
        return (name and (self.by_id.get(name) or self.by_id.get(unquote(name)))) or None


def parse_document(data: bytes) -> Document:
    """Parse plain or gzipped SVG."""
    if data.startswith(GZIP_MAGIC):
        data = _unpack(data)
    document = _Builder(data).build()
    if document.elements[0].tag != "svg":
        raise DtndError("this is XML or a web page, but not SVG. Save the picture as plain SVG.")
    return document


def check_expansion(document: Document) -> None:
    """Refuse a document that is over a limit once every `use` is copied, without copying any."""
    _expanded_size(document, document.elements[0], {}, 0)


def _unpack(data: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DtndError(f"the compressed file is damaged ({error}). Save it again.") from error
    if len(data) > limits.MAX_FILE_BYTES:
        raise limits.too_much(f"{limits.MAX_FILE_BYTES / 1e6:g} MB when unpacked")
    return data


class _Builder:
    """Expat opens nothing by itself: it would need a handler for external entities."""

    def __init__(self, data: bytes) -> None:
        self._data = data.lstrip()  # pasted files often start with an empty line
        self._lines_skipped = data.count(b"\n", 0, len(data) - len(self._data))
        self._ampersands = data.count(b"&")
        self._document = Document(has_variables=b"var(" in data.lower() or b"\0" in data[:4])
        self._open: list[Element] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda _: self._open.pop()
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = self._entity
        parser.ProcessingInstructionHandler = self._instruction

    def build(self) -> Document:
        if self._data.count(b"=") > limits.MAX_SVG_ATTRIBUTES:
            raise limits.too_much(f"{limits.MAX_SVG_ATTRIBUTES:,} attributes")
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            raise DtndError(
                f"line {error.lineno + self._lines_skipped}: the XML is damaged or cut short "
                f"({expat.ErrorString(error.code)}). Save the picture again as plain SVG."
            ) from error
        except (ValueError, LookupError) as error:
            raise DtndError(f"its encoding cannot be read ({error}). Save it as UTF-8.") from error
        finally:
            del self._parser, self._data  # the handlers make a cycle that would keep them alive
        return self._document

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        document, parent = self._document, self._open[-1] if self._open else None
        line = self._parser.CurrentLineNumber + self._lines_skipped
        element = Element(name.removeprefix(_SVG_NAMESPACE), attributes, line, parent)
        if parent:
            parent.children.append(element)
        if "id" in attributes:
            document.by_id.setdefault(attributes["id"], element)
        document.elements.append(element)
        self._open.append(element)
        if len(self._open) > limits.MAX_SVG_DEPTH:
            raise too_deep(element)
        if len(document.elements) > limits.MAX_SVG_ELEMENTS:
            raise limits.too_much(f"{limits.MAX_SVG_ELEMENTS:,} elements")

    def _text(self, text: str) -> None:
        inner = self._open[-1]
        if inner.tag in _TEXTS and len(inner.text) < _MAX_TEXT and not inner.children:
            inner.text += text
        elif inner.tag in _TEXTS and inner.children and len(inner.children[-1].tail) < _MAX_TEXT:
            inner.children[-1].tail += text
        if inner.tag == "style":
            self._document.style_sheets.append(text)
        elif not text.isspace():
            for element in reversed(self._open):
                if element.has_text:
                    break
                element.has_text = True

    def _entity(self, name: str, _is_parameter: bool, value: str | None, *_: str | None) -> None:
        """Allow only the short abbreviations that Illustrator declares."""
        if value is None:
            problem = "refers to another file, which is never read"
        elif "&" in value or "<" in value:
            problem = "holds markup or other entities, which could expand without bound"
        elif len(value) * self._ampersands > limits.MAX_FILE_BYTES:
            problem = f"could expand past the limit of {limits.MAX_FILE_BYTES / 1e6:g} MB"
        else:
            return
        raise DtndError(f"the XML entity {name[:40]!r} {problem}. Save the picture as plain SVG.")

    def _instruction(self, target: str, _data: str) -> None:
        self._document.links_style_sheet |= target == "xml-stylesheet"


def too_deep(element: Element) -> DtndError:
    return element.error(
        f"elements are nested deeper than the limit of {limits.MAX_SVG_DEPTH}. Ungroup them."
    )


_Size = tuple[int, int, int, int]  # elements, numbers, characters and depth


def _expanded_size(
    document: Document, element: Element, known: dict[Element, _Size | None], level: int
) -> _Size:
    attributes = element.attributes
    elements, numbers, characters, depth = 1, 0, sum(map(len, attributes.values())), 0
    if data := attributes.get("d") or attributes.get("points"):
        if len(data) > limits.MAX_SVG_PATH_CHARACTERS:
            raise limits.too_much(f"{limits.MAX_SVG_PATH_CHARACTERS:,} characters in one path")
        text = data.encode()
        commands = len(text) - len(text.translate(None, _COMMANDS))
        numbers = commands + max(text.translate(_DIGIT_RUNS).count(b" 0"), text.count(b"."))
    parts = element.children
    if element.tag == "use" and (target := document.linked(element.link)):
        parts = [target]
    if parts:
        if level >= limits.MAX_SVG_DEPTH:
            raise too_deep(element)
        known[element] = None
    for part in parts:
        size = known[part] if part in known else _expanded_size(document, part, known, level + 1)
        if size is None:
            raise element.error("a clone (`use`) contains itself. Unlink or delete it.")
        elements += size[0]
        numbers += size[1]
        characters += size[2]
        depth = max(depth, size[3] + 1)
        for count, limit, things in (
            (elements, limits.MAX_SVG_ELEMENTS, "elements"),
            (numbers, limits.MAX_SVG_NUMBERS, "coordinates and commands"),
            (characters, limits.MAX_FILE_BYTES, "characters"),
        ):
            if count > limit:
                raise limits.too_much(f"{limit:,} {things}, counting every clone (`use`)")
    if depth >= limits.MAX_SVG_DEPTH:
        raise too_deep(element)
    size = elements, numbers, characters, depth
    if parts or "id" in attributes:
        known[element] = size
    return size
