"""What the kernels are made to do."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.machines import BELT_MACHINE
from cross_check.calls import Call, record
from dtnd.board.config import board_config
from dtnd.board.files import escaped
from dtnd.drawing.examples import rabbit
from dtnd.geometry import Geometry
from dtnd.hardware.fixed_point import q16, tracker_fields
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings
from dtnd.simulation.virtual_board import VirtualBoard, VirtualOutput
from dtnd_firmware import protocol, self_test, transfer
from dtnd_firmware.block import Block
from dtnd_firmware.plotter import Plotter
from dtnd_firmware.tracker import Tracker

_BLOCK_TICKS = 128
_TICKS = np.arange(1, 16 * _BLOCK_TICKS + 1)[:, None]
_LIMITED, _SINGULAR = 1, 1 << 16


def _follow(geometry: Geometry, targets_mm: NDArray[np.float64], flag: int = 0) -> list[Call]:
    """Track the targets. The flag, or else no flag at all, must come up on the way."""
    tracker = Tracker(tracker_fields(geometry, (0.005, 0.001), q16(0.165), (0.0268, 0.0125)))
    block, seen, calls = Block(_BLOCK_TICKS), 0, []
    for samples_q16 in np.rint(targets_mm * 65536).reshape(-1, _BLOCK_TICKS, 2):
        np.asarray(block.xs_q16)[:], np.asarray(block.ys_q16)[:] = samples_q16.T
        calls += record(partial(tracker.track, block, _BLOCK_TICKS))
        seen |= int(np.bitwise_or.reduce(block.flags))
    if not (seen & flag if flag else seen == 0):
        raise RuntimeError(f"The scenario raised the flags {seen:#x}, but is meant for {flag:#x}.")
    return calls


def _draw(settings: Settings, size_mm: float) -> list[Call]:
    """A whole job through the firmware's own loop: sampler, tracker, log and step queue."""
    config = board_config(settings)
    path = plan(rabbit(), settings, PlanOptions(fit=(size_mm, size_mm)))
    board = VirtualBoard({protocol.PATH_FILE: path.data})
    output = VirtualOutput(board)
    output.block_us, output.max_ring_words, board.poll_ms = 128_000, 16384, 10
    plotter = Plotter(board, config, output, tend=lambda: None)
    return record(partial(plotter.draw, False, on_checked=lambda: None))


def _unescape_every_byte() -> None:
    key, length, text = escaped(bytes(range(256)) + bytes(301)).replace(":", " ", 1).split(" ", 2)
    transfer.unescape(bytearray(text, "latin-1"), 0, int(length), int(key))


_KIT = Settings().geometry
_LOOPS_MM = 12 * (1 - np.cos(_TICKS * (0.003, 0.005))) * (1, -1)
_JUMPS_MM = np.random.default_rng(1).uniform(-8, 8, (16, 2)).repeat(_BLOCK_TICKS, axis=0)
SCENARIOS: dict[str, Callable[[], list[Call]]] = {
    "smooth, on the kit": partial(_follow, _KIT, _LOOPS_MM),
    "smooth, on a 4 m wall": partial(_follow, Geometry(-1200, 2800, 3900), _LOOPS_MM),
    "at the clamp": partial(_follow, _KIT, _JUMPS_MM, _LIMITED),
    "singular, cables in line": partial(_follow, Geometry(-250, 250, 30), -_LOOPS_MM, _SINGULAR),
    "singular, cables parallel": partial(_follow, Geometry(-100, 100, 1120), _LOOPS_MM, _SINGULAR),
    "a drawing, ULN2003": partial(_draw, Settings(), 12),
    "a drawing, STEP/DIR": partial(_draw, BELT_MACHINE, 30),
    "the self-test at boot": partial(record, self_test.answer),
    "an upload": partial(record, _unescape_every_byte),
}
