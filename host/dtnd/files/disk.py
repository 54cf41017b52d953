"""Where the package's own files are, and how outputs are written."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from dtnd.errors import DtndError
from dtnd.files.outputs import check_output, check_replacement

_PACKAGE = Path(__file__).parents[1]
# A wheel carries boards/ and firmware/ inside the package; a checkout has them at its root.
DATA_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parents[1]


class NamedBytes(NamedTuple):
    """A file that is not on this disk, such as an upload. Its name's suffix gives its kind."""

    name: str
    data: bytes

    def __str__(self) -> str:
        return self.name


def cache_folder() -> Path:
    """The folder for compiled kernels and MicroPython images. `DTND_CACHE` moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("DTND_CACHE") or user_cache_path("dtnd-plotter", appauthor=False))


def read_bytes(source: Path | NamedBytes, limit_bytes: int) -> bytes:
    """Read a user's file whole, refusing one that is larger than the limit."""
    try:
        with BytesIO(source.data) if isinstance(source, NamedBytes) else open(source, "rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise DtndError(f"Cannot read {source}: {error.strerror}. Check the name.") from error
    if len(data) > limit_bytes:
        raise DtndError(
            f"{source} is larger than the limit of {limit_bytes / 1e6:g} MB for such a file. "
            "Check that it is the right one, or simplify it."
        )
    return data


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path with the target's suffix, which replaces it only on success.

    It never replaces a file of another kind.
    """
    if not target.is_file():
        check_output(target, None)
    final = Path(os.path.realpath(target))  # `resolve` raises on a loop of links
    scratch = final.with_name(f".dtnd-{os.urandom(6).hex()}{target.suffix}")
    try:
        scratch.touch()
        try:
            yield scratch
            check_replacement(target, scratch)
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise DtndError(
            f"Cannot write {target}: {error.strerror or error}. Choose another place."
        ) from error


def write_bytes(target: Path | str, data: bytes) -> None:
    """Write a file whole, or leave what was there."""
    with replacing(Path(target)) as scratch:
        scratch.write_bytes(data)


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file, or none."""
    with ExitStack() as stack:
        for target, data in files.items():
            (scratch := stack.enter_context(replacing(target))).write_bytes(data)
            check_replacement(target, scratch)  # before any takes its place


def cached_bytes(name: str, build: Callable[[], bytes]) -> bytes:
    """The contents cached under this name, which are built if they are absent or damaged."""
    from hashlib import sha256

    cached = cache_folder() / name
    with suppress(OSError):
        stored = cached.read_bytes()
        if sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    data = build()
    with suppress(OSError, DtndError):  # a read-only cache only costs time
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(cached, sha256(data).digest() + data)
    return data
