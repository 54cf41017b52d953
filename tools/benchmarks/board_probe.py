"""The board's main.py for the benchmarks: the firmware, with a meter on its drawing loop.

All the loop's waiting is inside `Drive.make_room`, so the time between two calls is its work.
"""

import gc
import json
import time

from dtnd_firmware import app, drive, hardware, pio_output, tracker, wake  # noqa: F401

with open("probe.json") as file:
    FIRST_TICK, QUIET_UNTIL_TICK, LAST_TICK = json.load(file)
ticks = 0
metered = metered_ticks = work_us = resumed_us = 0
stage = collected_bytes = garbage_bytes = quiet_ticks = 0
stock_track, stock_make_room = tracker.Tracker.track, drive.Drive.make_room


def heap_bytes():
    gc.collect()
    return gc.mem_alloc()


def track(self, block, count):
    global ticks
    ticks += count
    stock_track(self, block, count)


def make_room(self, before_flash_write=False, lead_us=700_000):
    global stage, metered, metered_ticks, work_us, resumed_us
    global collected_bytes, garbage_bytes, quiet_ticks
    if stage:
        work_us += time.ticks_diff(time.ticks_us(), resumed_us)
        metered_ticks += ticks - metered
    metered = ticks
    if stage == 0 and ticks >= FIRST_TICK:
        stage, collected_bytes = 1, heap_bytes()
        gc.disable()
    elif stage == 1 and ticks >= QUIET_UNTIL_TICK:
        stage, garbage_bytes, quiet_ticks = 2, gc.mem_alloc() - collected_bytes, metered_ticks
        gc.enable()
    if stage == 2 and ticks >= LAST_TICK:
        stage = 3
        in_use_bytes = max(collected_bytes, heap_bytes()) - CODE_BYTES
        print("probe", work_us / metered_ticks, garbage_bytes / quiet_ticks, in_use_bytes)
    unbroken = stock_make_room(self, before_flash_write, lead_us)
    resumed_us = time.ticks_us()
    return unbroken


tracker.Tracker.track, drive.Drive.make_room = track, make_room
CODE_BYTES = heap_bytes()
wake.run()
