"""Runs a path file through the firmware's own drawing loop, in CPython."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.board.config import board_config
from dtnd.errors import DtndError
from dtnd.logfile import Log, parse_log
from dtnd.machine.explain import explain
from dtnd.mapping import Mapping
from dtnd.native.firmware import compile_kernels
from dtnd.pathfile import PEN_TOUCHES_Q24, PathFile
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.simulation.fixed_point import cable_lengths_mm
from dtnd.simulation.virtual_board import VirtualBoard
from dtnd_firmware import outcomes, protocol
from dtnd_firmware.block import Block
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.plotter import Plotter


class Trace(NamedTuple):
    """A row for each tick: the sample on the wall, and the tracker's lengths and steps there."""

    t_s: NDArray[np.float64]
    x_mm: NDArray[np.float64]
    y_mm: NDArray[np.float64]
    pen: NDArray[np.bool_]
    left_mm: NDArray[np.float64]
    right_mm: NDArray[np.float64]
    left_steps: NDArray[np.int32]
    right_steps: NDArray[np.int32]


Listener = Callable[[Trace], object]


def simulate(
    path: PathFile,
    settings: Settings,
    *on_trace: Listener,
    progress: Progress | None = None,
) -> Log:
    """Draw the path and return its log. Each `on_trace` gets the trace piece by piece.

    Pen changes are answered at once.
    """
    compile_kernels()
    config = board_config(settings)
    board = VirtualBoard({protocol.PATH_FILE: path.data})
    step, whole_us = (progress or Progress()).step, max(path.duration_s * 1e6, 1)

    def tend() -> None:
        step("Simulating", min(board.now_us / whole_us, 1))

    plotter = Plotter(board, config, board.attach(config), tend)
    if on_trace:
        plotter.observer = _tracer(config, settings.mapping, on_trace)
    try:
        while plotter.checkpoint.outcome != outcomes.FINISHED:
            plotter.draw(resume=True, on_checked=lambda: None)
    except JobError as error:
        raise DtndError(explain(error.args[0])) from error
    return parse_log(board.files[protocol.LOG_FILE])


def trace(path: PathFile, settings: Settings) -> Trace:
    """The whole trace at once, at about 50 bytes a tick."""
    pieces: list[Trace] = []
    simulate(path, settings, pieces.append)
    return Trace(*map(np.concatenate, zip(*pieces, strict=True)))


def _tracer(
    config: dict[str, Any], mapping: Mapping, listeners: Sequence[Listener]
) -> Callable[[Block, int], None]:
    def tell(*columns: Any) -> None:
        for listener in listeners:
            listener(Trace(*columns))

    home_mm = np.array(config["home_lengths_q16"])[:, None] / 2**16
    tell(*np.zeros((3, 1)), np.zeros(1, bool), *home_mm, *np.zeros((2, 1), np.int32))
    ticks = 0

    def observe(block: Block, count: int) -> None:
        nonlocal ticks
        tell(
            np.arange(ticks + 1, ticks + count + 1) * config["tick_us"] / 1e6,
            *mapping.to_wall(*np.array([block.xs_q16, block.ys_q16])[:, :count] / 2**16),
            np.asarray(block.pens_q24)[:count] >= PEN_TOUCHES_Q24,
            *cable_lengths_mm(block, count, config).T,
            *np.array([block.left_steps, block.right_steps])[:, :count],
        )
        ticks += count

    return observe
