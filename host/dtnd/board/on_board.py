# Runs at the board's raw REPL, not here. It is sent at every transfer, so it stays short.

import binascii
import os
import sys

# A press must not start the old drawing in the middle of a transfer.
if button := getattr(sys.modules.get("dtnd_firmware.wake"), "_button", None):
    button.irq(None)


def size(name: str) -> int:
    try:
        return os.stat(name)[6]
    except OSError:
        return -1


def crc(name: str) -> int:
    total = 0
    try:
        with open(name, "rb") as file:
            while chunk := file.read(4096):
                total = binascii.crc32(chunk, total)
    except OSError:
        return -1  # a damaged file is written again
    return total
