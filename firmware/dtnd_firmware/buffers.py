"""Sizes the step queue's rings and the log's buffer from the free heap, and keeps that quick."""

from dtnd_firmware.drive import ring_us
from dtnd_firmware.log import FULL_BUFFER_WINDOWS, WINDOW_WORDS
from dtnd_firmware.step_queue import motor_ring_words
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dtnd_firmware.plotter import Plotter
    from dtnd_firmware.ports import Output

_NO_LIMIT = const(1 << 29)
# The most words in a motor's ring, the longest block, and the windows that the log holds in RAM.
_SIZES = (
    (_NO_LIMIT, _NO_LIMIT, FULL_BUFFER_WINDOWS),
    (_NO_LIMIT, 64_000, 256),
    (8192, 64_000, 256),
    (4096, 32_000, 256),
    (4096, 32_000, 128),
)
_SHORTEST_RING_US = const(250_000)  # at top speed. A shorter one would keep running dry
_BLOCK_BYTES_A_MS = const(48)
# For small objects, an upload's data or a drawing's files, and the modules that are loaded later.
_RESERVE_BYTES = const(16_000)
# So little is soon in pieces too small to open a file. That is not worth it for a finer log.
_FULL_LOG_RESERVE_BYTES = const(26_000)
_MOST_HOLES = const(200)  # of 16 bytes. An ESP32's heap has parts, so addresses need not rise


def largest_that_fits(
    config: "dict[str, Any]", output: "Output", build: "Callable[[int], Plotter]"
) -> "Plotter":
    """A size that fits the free total can still be more than the largest gap, so each is tried."""
    for ring_words, block_us, log_windows in _SIZES:
        if ring_words < output.max_ring_words:
            if ring_words * min(config["step_gap_us"]) < _SHORTEST_RING_US:
                break
            output.max_ring_words = ring_words
        output.block_us = min(output.block_us, block_us)
        others = 4 * WINDOW_WORDS * log_windows + _BLOCK_BYTES_A_MS * output.block_us // 1000
        others += _FULL_LOG_RESERVE_BYTES if log_windows == FULL_BUFFER_WINDOWS else _RESERVE_BYTES
        if output.fits(motor_ring_words(config, output, ring_us(output)), others):
            try:
                return build(log_windows)
            except MemoryError:
                pass
    raise MemoryError("no room for the step queue")


def fill_small_holes() -> None:
    """Make allocation quick until the next collection, by filling the heap's holes with garbage.

    MicroPython seeks room from the lowest free block on, which takes 0.5 ms past all the buffers.
    Even a call does so, if its frame has more than 11 words.
    """
    roomy = id((None,) * 40)
    for count in range(_MOST_HOLES):
        if id((count,)) > roomy:
            return
