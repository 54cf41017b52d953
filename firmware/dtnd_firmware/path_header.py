"""The start of a path file, and the checks that it must pass before anything moves."""

import struct
from binascii import crc32

from dtnd_firmware import outcomes
from dtnd_firmware.outcomes import JobError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

MAGIC = b"DTNDPATH"
VERSION = 2  # adds the CRC of a calibrated machine's model, at the start of the notes
# Magic, version, and the CRC-32 of all that follows these three.
PREFIX = "<8sII"
PREFIX_BYTES = 16
# Each is a little-endian int32. The notes (JSON, for the host alone) and the body follow.
FIELDS = (
    "notes_bytes",
    "body_bytes",
    "ticks",
    "tick_us",
    "velocity_shift",
    "pen_ticks",
    "left_q16",
    "bottom_q16",
    "right_q16",
    "top_q16",
    "speed_um_s",
    "acceleration_um_s2",
    "anchor_x_q16",
    "anchor_y_q16",
    "span_q16",
    "backlash_um",
)
LAYOUT = "<%di" % len(FIELDS)
HEADER_BYTES = PREFIX_BYTES + 4 * len(FIELDS)
MAX_TICKS = 0x3FFFFFFF
MAX_VELOCITY_SHIFT = 14
MAX_PEN_TICKS = 20000


def read_header(file: "BinaryIO") -> "dict[str, int]":
    """Return the fields and both CRCs, having checked the file's kind, version and length."""
    head = file.read(HEADER_BYTES)
    if head[: len(MAGIC)] != MAGIC[: len(head)]:
        raise JobError(outcomes.NOT_A_PATH)
    if len(head) < HEADER_BYTES:
        raise JobError(outcomes.TRUNCATED)
    _, version, crc = struct.unpack_from(PREFIX, head)
    if version > VERSION:
        raise JobError(outcomes.TOO_NEW)
    header = dict(zip(FIELDS, struct.unpack_from(LAYOUT, head, PREFIX_BYTES)))
    header["crc"] = crc
    header["model_crc"] = int.from_bytes(file.read(4), "little") if version > 1 else 0
    size = HEADER_BYTES + header["notes_bytes"] + header["body_bytes"]
    if file.seek(0, 2) < size:
        raise JobError(outcomes.TRUNCATED)
    if not (
        version > 0
        and file.tell() == size
        and header["notes_bytes"] >= 0
        and header["body_bytes"] > 0
        and header["tick_us"] > 0
        and 0 <= header["ticks"] <= MAX_TICKS
        and 0 <= header["velocity_shift"] <= MAX_VELOCITY_SHIFT
        and 0 < header["pen_ticks"] <= MAX_PEN_TICKS
    ):
        raise JobError(outcomes.CORRUPT)
    return header


def check_crc(
    file: "BinaryIO", header: "dict[str, int]", between_reads: "Callable[[], object]"
) -> None:
    file.seek(PREFIX_BYTES)
    chunk = memoryview(bytearray(1024))  # a small heap may have no larger gap
    crc = 0
    while count := file.readinto(chunk):  # type: ignore[attr-defined]
        crc = crc32(chunk[:count], crc)
        between_reads()
    if crc != header["crc"]:
        raise JobError(outcomes.CORRUPT)


def check_fit(header: "dict[str, int]", config: "dict[str, Any]") -> None:
    """Refuse a path that was planned for another machine, or asks too much of this one."""
    left, bottom, right, top = config["area_q16"]
    if not (
        left <= header["left_q16"] <= 0 <= header["right_q16"] <= right
        and bottom <= header["bottom_q16"] <= 0 <= header["top_q16"] <= top
    ):
        raise JobError(outcomes.OUTSIDE_AREA)
    for name in ("tick_us", "anchor_x_q16", "anchor_y_q16", "span_q16", "backlash_um"):
        if header[name] != config[name]:
            raise JobError(outcomes.OTHER_SETTINGS)
    if header["model_crc"] != config.get("model_crc", 0):
        raise JobError(outcomes.OTHER_SETTINGS)
    for name in ("speed_um_s", "acceleration_um_s2"):
        if header[name] > config[name]:
            raise JobError(outcomes.TOO_FAST)
    if header["pen_ticks"] < config["pen_ticks"]:
        raise JobError(outcomes.TOO_FAST)
