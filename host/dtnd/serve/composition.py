"""What is on the sheet, and the folder that keeps it."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from dtnd.drawing.choices import FONTS, PEN_CONVENTIONS
from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes, write_bytes
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.planning.options import ItemOptions, PlanOptions
from dtnd.shading.options import ShadeOptions

VERSION = 1
FOLDER_NAME = "dtnd-page"
MAX_ITEMS = 50
MAX_NAME_LETTERS = 200
_MAX_STORED_BYTES = 10_000_000

Colour = Annotated[str, Meta(pattern=r"^#[0-9a-f]{6}\Z")]
Millimetres = Annotated[float, Meta(ge=-100_000, le=100_000)]
Example = Literal["rabbit", "pen-width"]
S = TypeVar("S", bound=Struct)


class Stored(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A part of a file in the page's folder."""


class Item(Stored, frozen=True, kw_only=True):
    """A file, a text or, with neither, an example. The other fields are options of planning."""

    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{8}\Z")]
    name: Annotated[str, Meta(max_length=MAX_NAME_LETTERS)]
    file: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")] | None = None  # the content's SHA-256
    text: Annotated[str, Meta(max_length=5000)] | None = None
    font: str = "sans"
    example: Example = "rabbit"
    at: tuple[Millimetres, Millimetres] | None = None  # None, like `scale`, until it is first read
    scale: float | None = None
    rotate: float = 0.0
    render: str = "shaded"
    stroke_widths: bool = False
    no_crop: bool = False
    skip: tuple[str, ...] = ()
    colour: Colour | None = None
    pen: str | None = None
    page: Annotated[int, Meta(ge=1, le=100_000)] = 1
    shading: ShadeOptions = ShadeOptions()

    def __post_init__(self) -> None:
        if self.font not in FONTS or self.pen not in (None, *PEN_CONVENTIONS):
            raise DtndError("There is no such font or pen convention.")
        self.options()

    def options(self) -> ItemOptions:
        shared = ItemOptions.__dataclass_fields__.keys() & self.__struct_fields__
        return ItemOptions(**{name: getattr(self, name) for name in shared})


class JobChoices(Stored, frozen=True, kw_only=True):
    """Options for all items together."""

    one_pen: bool = False
    pen_map: dict[Colour, Colour] = {}  # from a colour of the ink to the pen that draws it
    pen_order: tuple[Colour, ...] = ()
    keep_order: bool = False
    pause_every: float | None = None
    draw_speed: float | None = None

    def __post_init__(self) -> None:
        self.options(set())

    def options(self, colours: set[str]) -> PlanOptions:
        """Choices about colours that are not on the sheet wait until they are again."""
        pens = {colour: pen for colour, pen in self.pen_map.items() if colour in colours}
        order = tuple(pen for pen in self.pen_order if pen in {*colours, *pens.values()})
        chosen = {} if self.one_pen else {"pen_map": tuple(pens.items()), "pen_order": order}
        fields = {**msgspec.structs.asdict(self), "pen_map": (), "pen_order": (), **chosen}
        return PlanOptions(**fields)


class Composition(Stored, frozen=True, kw_only=True):
    version: int = VERSION
    items: Annotated[tuple[Item, ...], Meta(max_length=MAX_ITEMS)] = ()
    job: JobChoices = JobChoices()


def changed(old: S, changes: dict[str, Any]) -> S:
    """A checked copy. Changes to `shading` leave its other values as they are."""
    fields = msgspec.to_builtins(old)
    if "shading" in fields and isinstance(changes.get("shading"), dict):
        changes = {**changes, "shading": fields["shading"] | changes["shading"]}
    try:
        return msgspec.convert(fields | changes, type(old))
    except msgspec.ValidationError as error:
        raise DtndError(f"That value cannot be used: {error}.") from error


class Folder:
    """`dtnd-page/`, which is made when there is first something to keep."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, name: str, kind: type[S]) -> S | None:
        """A file that cannot be read is refused, so that nothing is ever saved over it."""
        if not (file := self.path / name).exists():
            return None
        try:
            fields = msgspec.json.decode(read_bytes(file, _MAX_STORED_BYTES), type=dict)
            if fields.get("version") != VERSION:
                raise DtndError(f"it has version {fields.get('version')}, and not {VERSION}")
            return msgspec.convert(fields, kind)
        except (msgspec.MsgspecError, RecursionError, DtndError) as error:
            raise DtndError(
                f"Cannot read {file}: {str(error).rstrip('.')}. Upgrade dtnd-plotter if a newer "
                "one wrote it, or move it away to start afresh."
            ) from error

    def save(self, name: str, value: Struct) -> None:
        self.write(name, msgspec.json.format(msgspec.json.encode(value)))

    def write(self, name: str, data: bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        write_bytes(self.path / name, data)

    def keep_upload(self, data: bytes) -> str:
        """The owner's name for a file never becomes part of a path."""
        digest = hashlib.sha256(data).hexdigest()
        if not (self.path / "files" / digest).exists():
            self.write(f"files/{digest}", data)
        return digest

    def upload(self, digest: str) -> bytes:
        return read_bytes(self.path / "files" / digest, MAX_FILE_BYTES)

    def drop_unused_uploads(self, composition: Composition) -> None:
        used = {item.file for item in composition.items}
        for file in self.path.glob("files/" + "[0-9a-f]" * 64):
            if file.name not in used:
                file.unlink()
