"""Sizes the step queue's rings and the log's buffer from the memory that is free."""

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
    (_NO_LIMIT, _NO_LIMIT, 1024),
    (_NO_LIMIT, 64_000, 256),
    (8192, 64_000, 256),
    (4096, 32_000, 256),
    (4096, 32_000, 128),
)
_SHORTEST_RING_US = const(250_000)  # at top speed. A shorter one would keep running dry
# For an upload's data or a drawing's files, and the modules that are loaded later.
_RESERVED_BYTES = (4200, 3000, 3000, 1500)


def largest_that_fits(
    config: "dict[str, Any]", output: "Output", build: "Callable[[int], Plotter]"
) -> "Plotter":
    """Try each size in turn, since the free total says nothing of the largest gap."""
    reserve = [bytearray(size) for size in _RESERVED_BYTES]
    try:
        for ring_words, block_us, log_windows in _SIZES:
            if ring_words < output.max_ring_words:
                if ring_words * min(config["step_gap_us"]) < _SHORTEST_RING_US:
                    break
                output.max_ring_words = ring_words
            output.block_us = min(output.block_us, block_us)
            try:
                return build(log_windows)
            except MemoryError:
                pass
    finally:
        reserve.clear()
    raise MemoryError("no room for the step queue")
