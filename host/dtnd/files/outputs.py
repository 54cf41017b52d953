"""The guard on every output: a slip after `-o` must not cost the owner another kind of file."""

import os
import re
from pathlib import Path

from dtnd.errors import DtndError
from dtnd.files.kinds import HEAD_BYTES, Kind, kind_of

CREATOR = "dtnd-plotter"  # in each picture's metadata, to tell it from the owner's own

_OUTPUTS = (Kind.PATH, Kind.LOG, Kind.FIRMWARE, Kind.SETTINGS, Kind.TABLE, Kind.PICTURE)
# Nothing else has these names, so what is not recognised under them is merely damaged.
_NAMES = {Kind.PATH: "*.path", Kind.FIRMWARE: "*.uf2", Kind.SETTINGS: "plotter.toml"}
_OUR_PICTURE = {
    # A PNG of version 0.1 has no creator, but Matplotlib at 130 dots an inch is as good a sign.
    Kind.PHOTO: rf"Software\0(?:{CREATOR}|Matplotlib.{{,60}}pHYs\0\0\x13\xfe)",
    Kind.SVG: rf"\A(?!.*sodipodi).*<dc:title>{CREATOR}<",  # unless Inkscape has edited it since
    Kind.PDF: rf"\A%PDF-1.4\n%\xac\xdc.*/Creator \({CREATOR}\)",  # not one that includes ours
}


def check_output(target: Path | None, kind: Kind | str | None) -> None:
    """Refuse to replace a file of another kind, such as "path", "log", "table" or "picture".

    `disk.replacing` checks this for itself. Call it early, to refuse a name before long work.
    """
    if target is None or not target.exists():
        return
    if not target.is_file():
        raise DtndError(f"Cannot write {target}: it is a folder or a device. Name a file.")
    kind = Kind[kind.upper()] if isinstance(kind, str) else kind
    old_kind = kind_of_file(target)
    if old_kind == kind and kind not in _OUR_PICTURE:
        return
    if old_kind is None and (_is_blank(target) or (kind in _NAMES and target.match(_NAMES[kind]))):
        return
    old = old_kind.value if old_kind else "another kind of file"
    raise DtndError(f"{target} exists and is {old}, which would be lost. Choose another name.")


def check_replacement(target: Path, new: Path) -> None:
    """The same, for a file that has been written under another name."""
    if not target.exists():
        return
    kind = kind_of_file(new)
    # Files with no kind of ours, such as a report or a cached kernel, replace their like.
    if kind in _OUTPUTS or kind in _OUR_PICTURE or kind_of_file(target) not in (None, kind):
        check_output(target, kind)


def check_distinct(*files: Path | None) -> None:
    """Refuse to write one of a command's files over another."""
    names = [os.path.realpath(file) for file in files if file]
    for name in names:
        if names.count(name) > 1:
            raise DtndError(f"{name} is named twice. The files need names of their own.")


def picture_name(subject: Path, role: str) -> Path:
    """X.png for a picture of X. If that is the owner's own, as their photo may be, X-role.png."""
    plain = subject.with_suffix(".png")
    is_theirs = plain.is_file() and kind_of_file(plain) == Kind.PHOTO
    return plain.with_stem(f"{plain.stem}-{role}") if is_theirs else plain


def kind_of_file(file: Path) -> Kind | None:
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
        stream.seek(max(0, file.stat().st_size - HEAD_BYTES))  # a PDF's metadata comes last
        tail = stream.read()
    kind = kind_of(head)
    if kind in _OUR_PICTURE and re.search(_OUR_PICTURE[kind].encode(), head + tail, re.DOTALL):
        return Kind.PICTURE
    return kind


def _is_blank(file: Path) -> bool:
    if file.stat().st_size > HEAD_BYTES:
        return False
    data = file.read_bytes()
    return not (re.sub(rb"#.*", b"", data) if file.suffix == ".toml" else data).strip()
