"""The keys that this computer shares with Wi-Fi plotters. Only their owner can read them."""

import os
import re
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from dtnd.board.errors import NotPairedError
from dtnd.errors import DtndError
from dtnd_firmware import seal

NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,29}[a-z0-9])?")  # it is the board's host name too


class Pairing(msgspec.Struct, frozen=True):
    version: Literal[1]
    key: Annotated[bytes, msgspec.Meta(min_length=seal.KEY_BYTES, max_length=seal.KEY_BYTES)]
    board_id: str
    address: str = ""  # where it last answered

    def __repr__(self) -> str:
        return f"Pairing(board_id={self.board_id!r})"


def private_folder() -> Path:
    """Outside any project, so that sharing a folder shares no key. `DTND_KEYS` moves it."""
    from platformdirs import user_config_path

    return Path(os.environ.get("DTND_KEYS") or user_config_path("dtnd-plotter", appauthor=False))


def write_private(target: Path, data: bytes) -> None:
    """Write a file whole, and never readable by others."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, scratch = tempfile.mkstemp(dir=target.parent)
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)
    os.replace(scratch, target)


def paired_names() -> list[str]:
    return sorted(file.stem for file in private_folder().glob("*.key"))


def load(name: str) -> Pairing:
    if name not in (names := paired_names()):
        known = f" It knows {', '.join(names)}." if names else ""
        raise NotPairedError(f"This computer is not paired with a plotter named {name!r}.{known}")
    try:
        return msgspec.json.decode(_file(name).read_bytes(), type=Pairing)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise NotPairedError(f"{_file(name)} cannot be read.") from error


def save(name: str, pairing: Pairing) -> None:
    write_private(_file(name), msgspec.json.encode(pairing))


def forget(name: str) -> None:
    _file(name).unlink(missing_ok=True)


def check_name(name: str) -> str:
    if not NAME.fullmatch(name.lower()):
        raise DtndError(
            f"{name!r} cannot be a plotter's name. Use up to 31 letters, digits and hyphens."
        )
    return name.lower()


def _file(name: str) -> Path:
    return private_folder() / f"{check_name(name)}.key"
