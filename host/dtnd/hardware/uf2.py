"""UF2 files for a Pico's boot ROM, to and from a plain image of its flash.

The uf2utils library is LGPL and takes any file for a UF2, so this small format is read here.
"""

import struct

FLASH_ADDRESS = 0x10000000
MAX_FLASH_BYTES = 16 << 20
PAGE_BYTES = 256
SECTOR_BYTES = 4096
ERASED = b"\xff"

_BLOCK = struct.Struct("<8I476sI")
_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_HAS_FAMILY = 0x2000
_FAMILIES = {"rp2040": 0xE48BFF56, "rp2350": 0xE48BFF59}
_RISC_V = 0xE48BFF5A
_ABSOLUTE = 0xE48BFF57


def preamble(data: bytes) -> bytes:
    """The block, if any, with which an RP2350's file begins to get round erratum RP2350-E10."""
    return data[: _BLOCK.size] if data[28:32] == struct.pack("<I", _ABSOLUTE) else b""


def decode(data: bytes, chip: str = "rp2040") -> bytes:
    """The flash from its start. A ValueError completes the sentence "The file ..."."""
    if data[:8] != struct.pack("<2I", *_MAGIC[:2]):
        raise ValueError("is not a UF2 file")
    data = data.removeprefix(preamble(data))
    if not data or len(data) % _BLOCK.size:
        raise ValueError("is cut short")
    flash = bytearray()
    for block in _BLOCK.iter_unpack(data):
        first, second, _, address, size, _, total, family, payload, last = block
        offset = address - FLASH_ADDRESS
        if (first, second, last) != _MAGIC:
            raise ValueError("is damaged")
        if family == _RISC_V:
            raise ValueError("is for the RP2350's RISC-V cores")
        if family != _FAMILIES[chip]:
            raise ValueError(f"is for another chip than the {chip.upper()}")
        if total * _BLOCK.size != len(data):
            raise ValueError("is cut short")
        if size != PAGE_BYTES or not 0 <= offset < MAX_FLASH_BYTES:
            raise ValueError("is damaged")
        flash += ERASED * (offset - len(flash))
        flash[offset : offset + size] = payload[:size]
    return bytes(flash)


def encode(flash: bytes, chip: str = "rp2040") -> bytes:
    """One unbroken run of whole sectors.

    The boot ROM decides what to erase by a block's number, not by its address, so it loses data
    after a gap that leaves a sector partly filled (erratum RP2040-E14).
    """
    flash += ERASED * (-len(flash) % SECTOR_BYTES)
    total, family = len(flash) // PAGE_BYTES, _FAMILIES[chip]
    return b"".join(
        _BLOCK.pack(
            *(*_MAGIC[:2], _HAS_FAMILY, FLASH_ADDRESS + offset, PAGE_BYTES, number, total, family),
            flash[offset : offset + PAGE_BYTES],
            _MAGIC[2],
        )
        for number, offset in enumerate(range(0, len(flash), PAGE_BYTES))
    )
