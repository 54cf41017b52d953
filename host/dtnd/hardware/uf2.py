"""UF2 files for the RP2040's boot ROM, to and from a plain image of its flash.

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
_RP2040 = 0xE48BFF56


def decode(data: bytes) -> bytes:
    """The flash from its start. A ValueError completes the sentence "The file ..."."""
    if data[:8] != struct.pack("<2I", *_MAGIC[:2]):
        raise ValueError("is not a UF2 file")
    if len(data) % _BLOCK.size:
        raise ValueError("is cut short")
    flash = bytearray()
    for block in _BLOCK.iter_unpack(data):
        first, second, _, address, size, _, total, family, payload, last = block
        offset = address - FLASH_ADDRESS
        if (first, second, last) != _MAGIC:
            raise ValueError("is damaged")
        if family != _RP2040:
            raise ValueError("is for another chip than the RP2040")
        if total * _BLOCK.size != len(data):
            raise ValueError("is cut short")
        if size != PAGE_BYTES or not 0 <= offset < MAX_FLASH_BYTES:
            raise ValueError("is damaged")
        flash += ERASED * (offset - len(flash))
        flash[offset : offset + size] = payload[:size]
    return bytes(flash)


def encode(flash: bytes) -> bytes:
    """One unbroken run of whole sectors.

    The boot ROM decides what to erase by a block's number, not by its address, so it loses data
    after a gap that leaves a sector partly filled (erratum RP2040-E14).
    """
    flash += ERASED * (-len(flash) % SECTOR_BYTES)
    total = len(flash) // PAGE_BYTES
    return b"".join(
        _BLOCK.pack(
            *(*_MAGIC[:2], _HAS_FAMILY, FLASH_ADDRESS + offset, PAGE_BYTES, number, total, _RP2040),
            flash[offset : offset + PAGE_BYTES],
            _MAGIC[2],
        )
        for number, offset in enumerate(range(0, len(flash), PAGE_BYTES))
    )
