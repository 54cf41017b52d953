"""The log, from the firmware's kernel to the host's reader."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from dtnd.board.config import board_config
from dtnd.errors import DtndError
from dtnd.logfile import parse_log
from dtnd.pathfile import PathFile
from dtnd.settings import Settings
from dtnd.simulation.simulate import simulate, trace
from dtnd.simulation.virtual_board import VirtualBoard
from dtnd_firmware import outcomes, protocol
from dtnd_firmware.log import Log
from support import raw_paths as raw
from support.bench import Bench
from support.tracking_cases import CASES, TICKS, config_for, run_tracker

KIT = Settings()


@pytest.fixture(scope="module")
def logged():
    return Bench(raw.path_file(raw.triangle())).press().run().read(protocol.LOG_FILE)


@pytest.mark.parametrize(
    ("words", "window_ticks"),
    [(raw.stroke(raw.line(2, 1, 150), raw.line(-2, -1, 150)), 1), (raw.triangle(120, 7000), 22)],
)
def test_each_window_holds_the_peaks_of_its_ticks(words, window_ticks):
    path = PathFile(raw.path_file(words))
    log, ticks = simulate(path, KIT), trace(path, KIT)
    ends = np.rint(log.time_s * 1000).astype(int)
    assert (log.window_ticks, ends[-1]) == (window_ticks, raw.count_ticks(words))
    for name in ("x_mm", "y_mm", "left_steps", "right_steps"):
        assert np.array_equal(getattr(log, name), getattr(ticks, name)[ends])
    assert np.array_equal(log.pen_down, ticks.pen[ends])

    def peaks(points, others):
        return np.maximum.reduceat(np.hypot(*(points - others))[1:], np.append(0, ends[:-1]))

    model = np.array(KIT.geometry.position(ticks.left_mm, ticks.right_mm))
    steps = np.array([ticks.left_steps, ticks.right_steps]).T
    stepped = np.array(KIT.geometry.position(*(steps * KIT.step_mm + KIT.geometry.lengths(0, 0)).T))
    assert log.tracking_error_mm == pytest.approx(peaks(model, np.array(ticks[1:3])), abs=1e-4)
    assert log.rounding_error_mm == pytest.approx(peaks(model, stepped), abs=2e-4)


@pytest.mark.parametrize("ticks", [4094, 4096, 4097])
def test_the_last_window_is_kept_wherever_a_block_ends(ticks):
    """4096 ticks are a whole number of blocks, on the Pico and in simulations."""
    words = [*raw.triangle(), raw.COAST | ticks - raw.count_ticks(raw.triangle())]
    log = simulate(PathFile(raw.path_file([*words, raw.PAUSE, *words])), KIT)
    assert ticks % log.window_ticks
    assert {ticks, 2 * ticks} <= set(np.rint(log.time_s * 1000))


@pytest.mark.parametrize("case", ["clamp", "singular"])
def test_large_errors_and_flagged_ticks_are_kept(case):
    config, board = config_for(case, board_config(KIT)), VirtualBoard({})
    block, _ = run_tracker(config, CASES[case])
    writer = Log(board, config)
    writer.begin(0, 30 * 1023, 0)
    writer.windows.add(block, TICKS, True)
    writer.write_now()
    log = parse_log(board.files[protocol.LOG_FILE])
    errors_mm = np.hypot(block.errors_x_q16, block.errors_y_q16).reshape(-1, 30) / 65536
    flags = np.reshape(block.flags, (-1, 30))
    assert (errors_mm.max() > 1) == (case == "clamp")
    assert log.tracking_error_mm == pytest.approx(errors_mm.max(axis=1), abs=0.025)
    assert np.array_equal(log.limited_ticks, (flags & 1).sum(axis=1))
    assert np.array_equal(log.singular_ticks, (flags >> 16).sum(axis=1))
    assert np.array_equal(log.residual_mm * 2**17, np.reshape(block.residuals_q17, (-1, 30)).max(1))


def test_a_log_cut_anywhere_after_its_header_opens(logged):
    whole = parse_log(logged)
    for size in range(52, len(logged), 97):
        cut = parse_log(logged[:size])
        assert cut.outcome == outcomes.POWER_CUT
        assert np.array_equal(cut.x_mm, whole.x_mm[: (size - 52) // 36])


def test_other_files_and_newer_logs_are_named(logged):
    with pytest.raises(DtndError, match=r"x\.log is not a log"):
        parse_log(b"", "x.log")
    with pytest.raises(DtndError, match="newer format 2"):
        parse_log(logged[:8] + struct.pack("<I", 2) + logged[12:])


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    strategies.lists(strategies.tuples(strategies.integers(0, 250), strategies.binary(max_size=5)))
)
def test_a_damaged_log_is_refused_or_gives_finite_numbers(logged, edits):
    data = bytearray(logged[:250] + logged[-60:])
    for at, junk in edits:
        data[at : at + 4] = junk
    try:
        log = parse_log(bytes(data))
    except DtndError:
        return
    arrays = [value for value in vars(log).values() if isinstance(value, np.ndarray)]
    assert np.isfinite(arrays).all()
    assert (np.diff(log.time_s) > 0).all()
