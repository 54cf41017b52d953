"""Makes a bookmark at any tick of a path file. Loaded only when it is needed."""

from math import sqrt

from dtnd_firmware import sampler
from dtnd_firmware.checkpoint import Bookmark
from dtnd_firmware.tracker import Tracker
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

_TICKS_A_SKIP = const(8192)  # between two looks at the button


def bookmark_at(
    file: "BinaryIO",
    header: "dict[str, int]",
    config: "dict[str, Any]",
    tick: int,
    same_pen_until: int,
    between_skips: "Callable[[], object]",
) -> Bookmark:
    """At `tick`, or at the last pen change between that and `same_pen_until`."""
    source = sampler.Sampler(file, header)
    found = source.state[:]
    for end in (tick, same_pen_until):
        while source.tick() < end and source.status() != sampler.END:
            source.skip(min(end - source.tick(), _TICKS_A_SKIP))
            if source.tick() <= tick or source.status() == sampler.PAUSE:
                found = source.state[:]
            between_skips()
    source.state[:] = found
    tracker = Tracker(config)
    if source.tick():
        (x_q16, y_q16), (rate_x_q16, rate_y_q16) = source.point_q16(), source.rates_q16()
        across_q16, drop_q16 = x_q16 - config["anchor_x_q16"], config["anchor_y_q16"] - y_q16
        span_q16 = config["span_q9"] << 7
        tracker.place(
            across_q16,
            drop_q16,
            _lengths(across_q16, drop_q16, span_q16),
            _lengths(across_q16 - rate_x_q16, drop_q16 + rate_y_q16, span_q16),
        )
    return Bookmark.of(header, source, tracker)


def _lengths(across: int, drop: int, span: int) -> "list[int]":
    lengths = []
    for x in (across, across - span):
        square = x * x + drop * drop
        guess = int(sqrt(square))  # a board's floats have only 24 bits
        lengths.append(guess + square // guess >> 1)
    return lengths
