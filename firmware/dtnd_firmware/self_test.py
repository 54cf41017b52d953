"""A known answer from every viper kernel, checked at boot: viper has miscompiled on Xtensa."""

import io
import struct
from array import array
from binascii import crc32

from dtnd_firmware.block import Block
from dtnd_firmware.log import Windows
from dtnd_firmware.path_header import HEADER_BYTES
from dtnd_firmware.sampler import Sampler
from dtnd_firmware.step_queue import Channel, queue_block
from dtnd_firmware.tracker import Tracker

ANSWER = 0xE4CAAA52

TICKS = 48
_MM = 65536
_CONFIG = {
    "anchor_x_q16": -300 * _MM,
    "anchor_y_q16": 400 * _MM,
    "span_q9": 600 * 512,
    "home_lengths_q16": (500 * _MM, 500 * _MM),
    "gains": (1311, 262, 8),
    "rate_limit_q16": 1730,
    "step_q28": (7_200_000, 7_300_000),
}
HEADER = {
    "notes_bytes": 0,
    "velocity_shift": 11,
    "pen_ticks": 30,
    "left_q16": -_MM,
    "bottom_q16": -_MM,
    "right_q16": _MM,
    "top_q16": _MM,
}
# Pen down, a long move, a short one that reaches the clamp, a coast, a stop and a rest.
BODY = (0x3002, 12, 3000, 0x10000 - 5000, 0x8FB0, 0x0600, 0x1008, 0x200C, 0x1001)


def answer() -> int:
    """A checksum of what the kernels make of a tiny path."""
    block, tracker, windows = Block(TICKS), Tracker(_CONFIG), Windows(_CONFIG, 4)
    file = io.BytesIO(bytes(HEADER_BYTES) + struct.pack("<9H", *BODY))
    count = Sampler(file, HEADER, 4).fill(block.xs_q16, block.ys_q16, block.pens_q24, TICKS)
    tracker.track(block, count)
    windows.begin(0, 20)
    windows.add(block, count, True)
    channels = [Channel(array("H", bytes(128)), 64) for _ in range(3)]
    for channel in channels:
        channel.place(0, 7_250_000, list(range(16)), 0)
    queue_block(channels, block, count, 1000, (1600, 1150))
    skipper = Sampler(file, HEADER, 4)
    skipper.skip(TICKS - 9)
    crc = crc32(skipper.state, crc32(windows.buffer, crc32(tracker.state)))
    for channel in channels:
        channel.take_back(1)
        crc = crc32(channel.state, crc32(channel.ring, crc))
    return crc


def passes() -> bool:
    return answer() == ANSWER
