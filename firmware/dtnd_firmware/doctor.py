"""Measures what only a real board can show. MicroPython only, and loaded only when asked for."""

import gc
import io
import os
import struct
import sys
from array import array

import machine
from utime import ticks_diff, ticks_us

from dtnd_firmware import protocol, self_test
from dtnd_firmware.log import Windows
from dtnd_firmware.path_header import HEADER_BYTES
from dtnd_firmware.sampler import Sampler
from dtnd_firmware.step_queue import Channel, queue_block
from dtnd_firmware.tracker import Tracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.plotter import Plotter

_SCRATCH_FILE = "doctor.tmp"
_TICKS = 256
_WATCH_US = 150_000
_WRITES = 4


def examine(topic: str, plotter: "Plotter | None") -> "dict[str, Any]":
    """Nothing moves, and no file of the owner's is touched."""
    if topic == protocol.SYSTEM:
        return _system(plotter)
    if topic == protocol.FLASH:
        return _flash()
    return _ticks(plotter) if topic == protocol.TIMING and plotter else {}


def _system(plotter: "Plotter | None") -> "dict[str, Any]":
    start_us = ticks_us()
    gc.collect()
    facts = {
        "collection_us": ticks_diff(ticks_us(), start_us),
        "heap_free_bytes": gc.mem_free(),  # type: ignore[attr-defined]
        "micropython": sys.version,
        "cpu_hz": machine.freq(),
        "self_test": self_test.passes(),
        "has_wifi_settings": protocol.WIFI_FILE in os.listdir(),
    }
    if sys.platform == "esp32":
        import esp32  # type: ignore[import-not-found]

        # What the radio has left to work with.
        facts["system_free_bytes"] = sum(heap[1] for heap in esp32.idf_heap_info(esp32.HEAP_DATA))
    if plotter:
        facts["ring_words"] = plotter.drive.queue.channels[0].words
    return facts


def _longest_stall_us() -> int:
    """The longest that interrupts, or an ESP32's other tasks, keep the processor."""
    longest_us, start_us = 0, ticks_us()
    last_us = start_us
    while ticks_diff(last_us, start_us) < _WATCH_US:
        now_us = ticks_us()
        longest_us, last_us = max(longest_us, ticks_diff(now_us, last_us)), now_us
    return longest_us


def _ticks(plotter: "Plotter") -> "dict[str, int]":
    """The time that a tick takes at top speed, with the board's own settings and size of block."""
    config, block = plotter.config, plotter.drive.block
    tracker, windows = Tracker(config), Windows(config, 4)
    windows.begin(0, _TICKS)
    channels = [Channel(array("H", bytes(128)), 64, config["pulse_us"]) for _ in range(3)]
    for side in (0, 1):
        channels[side].place(0, config["step_q28"][side], config["patterns"][side], 0)
    path = bytes(HEADER_BYTES) + struct.pack("<9H", *self_test.BODY)
    count = min(block.capacity, self_test.TICKS)
    spent_us = ticks = 0
    while ticks < _TICKS:
        sampler = Sampler(io.BytesIO(path), self_test.HEADER)
        start_us = ticks_us()
        sampler.fill(block.xs_q16, block.ys_q16, block.pens_q24, count)
        spent_us += ticks_diff(ticks_us(), start_us)
        for index in range(count):  # straight down, and so fast that both cables are at the limit
            block.xs_q16[index] = 0
            block.ys_q16[index] = -(ticks + index) * config["rate_limit_q16"]
        start_us = ticks_us()
        tracker.track(block, count)
        windows.add(block, count, False)
        queue_block(channels, block, count, config["tick_us"], (1500, 1500))
        spent_us += ticks_diff(ticks_us(), start_us)
        ticks += count
    return {"tick_work_us": spent_us // ticks, "longest_stall_us": _longest_stall_us()}


def _flash() -> "dict[str, Any]":
    """A file that is too long to be kept in its folder's own block costs one erase."""
    times_us, data = [], bytes(1280)
    try:
        for _ in range(_WRITES):
            with open(_SCRATCH_FILE, "wb") as file:
                start_us = ticks_us()
                file.write(data)
                times_us.append(ticks_diff(ticks_us(), start_us))
    except OSError:
        pass  # it is full, which the free space shows
    try:
        os.remove(_SCRATCH_FILE)
    except OSError:
        pass
    return {"erase_us": times_us}
