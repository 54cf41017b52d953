"""The bytes of a plot file to its instructions. Damage raises ValueError."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dtnd.files.limits import MAX_POINTS, too_much

_MAX_NUMBER = 2**30  # the language's own limit
_END_OF_TEXT = b"\x03"
# Separators, a serial line's set-up, a printer's job language and Roland's own commands.
_FILLER = (
    rb"(?:[\s;,\0\x03\x04\x1a]++|\xef\xbb\xbf|\x1b\.[@-Z()](?:[\d;]*+:)?|\x1b%-?\d*+[BX]|\x1bE"
    rb"|@PJL[^\n]*+|![A-Z]{2}[-\d., ]*+|\x1b[&*()][a-z]?(?:[-+.\d]*+[a-z])*+[-+.\d]*+[@-VX-Z])*+"
)
_INSTRUCTION = re.compile(_FILLER + rb"(?:([A-Za-z]{2})|(\x1b%-?\d*+A|\x1b\*)|\Z|(.))", re.DOTALL)
_PARAMETERS = re.compile(rb'(?:[-+.\d,\s]++|"[^"]*+")*+')
_NUMBER = re.compile(rb'"[^"]*+"|([-+]?+[.\d]++|[-+])')
_BACK_TO_HPGL = re.compile(rb"\x1b%-?\d*+B")


class Instruction(NamedTuple):
    name: str  # "PCL" stands for a stretch in the printer's own language
    numbers: list[float]
    text: bytes = b""


class Instructions:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.offset = 0  # of the latest instruction

    def __iter__(self) -> Iterator[Instruction]:
        data, at, terminator = self._data, 0, _END_OF_TEXT
        while (found := _INSTRUCTION.match(data, at)) and found.lastindex:
            self.offset, at = found.start(found.lastindex), found.end()
            if found[3]:
                raise ValueError(f"{data[self.offset : at + 19].decode('latin-1')!r} is not HPGL")
            if found[2]:
                back = _BACK_TO_HPGL.search(data, at)
                end = back.end() if back else len(data)
                yield Instruction("PCL", [], data[self.offset : end])
                at = end
                continue
            name = found[1].decode().upper()
            if name in ("LB", "BL", "WD", "PE"):
                end = data.find(b";" if name == "PE" else terminator, at)
                if end < 0:
                    raise ValueError(f"{name} never ends")
                yield Instruction(name, [], data[at:end])
                at = end + 1
                continue
            letter = b""
            if name in ("DT", "SM"):
                letter, at = data[at : at + 1].strip(b";"), min(at + 1, len(data))
            if name in ("DT", "IN", "DF"):
                terminator = letter or _END_OF_TEXT
            parameters = _PARAMETERS.match(data, at)
            assert parameters  # it matches nothing, too
            at = parameters.end()
            yield Instruction(name, _numbers(parameters[0]), letter)


def _numbers(text: bytes) -> list[float]:
    if len(text) > MAX_POINTS and sum(map(text.count, b", +-\n\t\r")) > 2 * MAX_POINTS:
        raise too_much(f"{MAX_POINTS:,} points")
    try:
        numbers = [float(found[1]) for found in _NUMBER.finditer(text) if found[1]]
    except ValueError:
        raise ValueError(f"{text[:40].decode('latin-1')!r} is not a list of numbers") from None
    if numbers and max(max(numbers), -min(numbers)) > _MAX_NUMBER:
        raise ValueError(f"a number is beyond {_MAX_NUMBER}")
    return numbers


def decode_polyline(text: bytes) -> Iterator[int | tuple[complex, bool, bool]]:
    """PE's pen numbers, and its points, each with whether it is absolute and whether it draws."""
    if len(text) > 4 * MAX_POINTS:
        raise too_much(f"{MAX_POINTS:,} points")
    base, first_final = 64, 191
    value, weight, unit = 0, 1, 1.0
    flags = b""
    x: int | None = None
    for byte in text:
        if base == 32:
            byte &= 127
        if byte & 127 == ord("7"):
            base, first_final = 32, 95
        elif byte & 127 in b":<>=":
            flags += bytes([byte & 127]) if len(flags) < 4 else b""
        elif 63 <= byte < 63 + base:
            value, weight = value + (byte - 63) * weight, weight * base
            if weight > 2**40:
                raise ValueError("a number in PE is too large")
        elif first_final <= byte < first_final + base:
            value += (byte - first_final) * weight
            number, value, weight = -(value >> 1) if value & 1 else value >> 1, 0, 1
            if flags.endswith((b":", b">")):
                if flags.endswith(b":"):
                    yield number
                else:
                    unit = 2.0 ** -max(-26, min(number, 26))
                flags = flags[:-1]
            elif x is None:
                x = number
            else:
                yield complex(x, number) * unit, b"=" in flags, b"<" not in flags
                x, flags = None, b""
