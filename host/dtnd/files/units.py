"""Lengths, sizes and places as people type them."""

import re

from dtnd.errors import DtndError

# Upright, from small to large.
PAPERS_MM = {
    "a6": (105.0, 148.0),
    "a5": (148.0, 210.0),
    "letter": (215.9, 279.4),
    "a4": (210.0, 297.0),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
    "a3": (297.0, 420.0),
    "a2": (420.0, 594.0),
    "a1": (594.0, 841.0),
    "a0": (841.0, 1189.0),
}
_UNITS_MM = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_LENGTH = r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+))\s*(mm|cm|m|in|)\s*"
_NUMBER = r"(\d{1,9}(?:[.,]\d*)?|[.,]\d+)"
_TIME_UNITS = (r"h|hrs?|hours?", r"m|mins?|minutes?", r"s|secs?|seconds?")
_TIME = "".join(rf"(?:{_NUMBER}(?:{unit}))?" for unit in _TIME_UNITS)
_CLOCK = r"(\d{1,9}):([0-5]\d):([0-5]\d)"


def parse_duration(text: str) -> float:
    """Seconds from `90s`, `10min`, `1h30min` or `1:30:00`."""
    packed = "".join(text.lower().split())
    if packed and (time := re.fullmatch(_TIME, packed) or re.fullmatch(_CLOCK, packed)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    raise DtndError(f"{text!r} is not a time. Write it like 10min, 90s, 1h30min or 1:30:00.")


def parse_length(text: str) -> float:
    """Millimetres from `12`, `12mm`, `1.2cm`, `20m` or `0.5in`."""
    if match := re.fullmatch(_LENGTH, text.lower()):
        return float(match[1]) * _UNITS_MM[match[2]]
    raise DtndError(f"{text!r} is not a length. Write it like 10mm, 2.5cm, 20m or 1in.")


def is_paper(text: str) -> bool:
    return _paper_size(text) is not None


def parse_size(text: str) -> tuple[float, float]:
    """Width and height from `200x150mm`, `a4` or `a4-landscape`."""
    if (size := _paper_size(text) or _parse_pair(text, "[x×]")) and min(size) > 0:
        return size
    raise DtndError(
        f"{text!r} is not a size. Write it like 200x150mm, 8x10in, a4 or a4-landscape. "
        f"The papers are {', '.join(PAPERS_MM)}."
    )


def parse_place(text: str) -> tuple[float, float]:
    """A place from `-50,20` or `-5,2cm`."""
    if place := _parse_pair(text, ","):
        return place
    raise DtndError(f"{text!r} is not a place. Write x,y from home, like -50,20mm; y is up.")


def _paper_size(text: str) -> tuple[float, float] | None:
    paper = re.fullmatch(r"(\w+)(?:[- ](landscape|portrait))?", text.strip().lower())
    if not paper or paper[1] not in PAPERS_MM:
        return None
    width_mm, height_mm = PAPERS_MM[paper[1]]
    return (height_mm, width_mm) if paper[2] == "landscape" else (width_mm, height_mm)


def _parse_pair(text: str, separator: str) -> tuple[float, float] | None:
    """One unit serves for both numbers."""
    match = re.fullmatch(_LENGTH + separator + _LENGTH, text.lower())
    if not match:
        return None
    first, first_unit, second, second_unit = match.groups()
    return (
        float(first) * _UNITS_MM[first_unit or second_unit],
        float(second) * _UNITS_MM[second_unit or first_unit],
    )
