"""Path files written word by word from docs/formats.md, with none of the planner's code."""

import struct
import zlib

from dtnd.board.config import board_config
from dtnd.settings import Settings
from dtnd_firmware.path_header import FIELDS

COAST, STOP, PEN_DOWN, PEN_UP, LAYER, PAUSE, END = (kind << 12 for kind in range(1, 8))
SHIFT = 11


def line(x_mm, y_mm, ticks, ramp=80):
    """From rest to rest, in `ticks` + `ramp` ticks."""
    unit = 2.0 ** (SHIFT - 30) * ticks
    coasts = [COAST | min(4000, left) for left in range(ticks - ramp, 0, -4000)]
    return [ramp, round(x_mm / unit) & 0xFFFF, round(y_mm / unit) & 0xFFFF, *coasts, STOP | ramp]


def stroke(*lines):
    return [PEN_DOWN, COAST | 150, *(w for words in lines for w in words), PEN_UP, COAST | 150]


def triangle(size_mm=3.0, ticks=200):
    """Out with the pen up, round a triangle, and home."""
    sides = [(size_mm, 0), (-size_mm, size_mm), (0, -size_mm)]
    drawn = stroke(*(line(x, y, ticks) for x, y in sides))
    return [*line(1, 1, 100), *drawn, *line(-1, -1, 100)]


def count_ticks(words):
    ticks = at = 0
    while at < len(words):
        kind = words[at] >> 12
        ticks += words[at] & 0xFFF if kind <= 2 else 0
        at += 3 if kind == 0 else 1
    return ticks


def path_file(words, settings=None, version=1, end=(END,), **overrides):
    config = board_config(settings or Settings())
    body = struct.pack(f"<{len(words) + len(end)}H", *words, *end)
    header = {
        **config,
        **dict(
            zip(("left_q16", "bottom_q16", "right_q16", "top_q16"), config["area_q16"], strict=True)
        ),
        "notes_bytes": 2,
        "body_bytes": len(body),
        "ticks": count_ticks(words),
        "velocity_shift": SHIFT,
        **overrides,
    }
    rest = struct.pack("<16i", *(header[name] for name in FIELDS)) + b"{}" + body
    return b"DTNDPATH" + struct.pack("<II", version, zlib.crc32(rest)) + rest
