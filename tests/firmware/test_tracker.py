"""The fixed-point tracker against the paper's, and what it adds: the clamp and the rounding."""

import numpy as np
import pytest

from dtnd.board.config import board_config
from dtnd.drawing.model import Drawing
from dtnd.machine.model import Model
from dtnd.methods.tracking import track_plotter
from dtnd.methods.tracking.baselines import track_exactly
from dtnd.native.firmware import compile_kernels
from dtnd.planning.options import PlanOptions
from dtnd.planning.plan import plan
from dtnd.settings import Limits, Motors, Settings
from dtnd.simulation.fixed_point import cable_lengths_mm, track_fixed_point
from dtnd.simulation.simulate import simulate, trace
from support.tracking_cases import CASES, TICKS, config_for, run_tracker

KIT = Settings()
CONFIG = board_config(KIT)
LIMITED, SINGULAR = 1, 1 << 16


@pytest.fixture(autouse=True)
def _compiled():
    compile_kernels()


def errors_mm(block):
    return np.hypot(block.errors_x_q16, block.errors_y_q16) / 65536


def test_it_gives_the_papers_reference_lengths_and_start_up():
    t = np.arange(15_001) / 1000
    targets = 100 * np.column_stack((np.sin(2 * np.pi * 0.03 * t), np.sin(2 * np.pi * 0.02 * t)))
    lengths = track_fixed_point(targets, KIT.geometry, 0.001)
    assert lengths[-1] == pytest.approx([447.03069118, 410.49009324], abs=1e-4)
    error = np.hypot(*(np.array(KIT.geometry.position(*lengths.T)) - targets.T))
    assert error.max() == pytest.approx(0.02252, abs=1e-4)


def test_it_is_the_papers_law_and_no_other():
    """On a smooth path every sound law gives the same lengths. After a jolt they differ."""
    task = (np.outer(np.arange(1500), (0.003, 0.012)), KIT.geometry, 0.001)
    ours = track_fixed_point(*task)

    def apart_mm(other):
        return np.abs(ours - other.lengths_mm).max()

    assert apart_mm(track_plotter(*task)) < 2e-4
    others = track_exactly(*task), track_plotter(*task, 10), track_plotter(*task, 5, 1.1)
    assert min(map(apart_mm, others)) > 1e-3


@pytest.mark.parametrize("corner", [(0, 0), (-175, -215), (175, 327), (0, 327), (175, -215)])
def test_it_stays_within_a_micrometre_of_float64_on_planned_paths(corner):
    random = np.random.default_rng(corner[1] + 1000)
    # Zigzags near the tracker's own 5 Hz, and a scribble.
    zigzag = np.column_stack((np.arange(20) * 0.2, np.arange(20) % 2 * 1.1))
    strokes = [zigzag + corner, random.uniform(-4, 4, (12, 2)) + corner]
    # Only a calibrated machine, with a gondola, may go so high.
    true = Settings(model=Model(cords_apart_mm=1e-6), limits=Limits(max_tension=2))
    drawn = trace(plan(Drawing.from_strokes(strokes), true, PlanOptions(as_is=True)), true)
    paper = track_plotter(np.column_stack((drawn.x_mm, drawn.y_mm)), KIT.geometry, 0.001)
    assert np.abs(np.column_stack((drawn.left_mm, drawn.right_mm)) - paper.lengths_mm).max() < 1e-3


def test_it_has_not_drifted_after_three_hours():
    """The paper's tracker forgets its start at 3 per second, so it can join for the last part."""
    random = np.random.default_rng(3)
    strokes = [random.uniform(-140, 140, (30, 2)) for _ in range(70)]
    path, pieces = plan(Drawing.from_strokes(strokes), KIT), []

    def keep_the_last(piece):
        pieces.append(piece)
        del pieces[:-15]

    log = simulate(path, KIT, keep_the_last)
    assert path.duration_s > 3 * 3600
    assert (log.limited_ticks.sum(), log.singular_ticks.sum(), log.underruns.sum()) == (0, 0, 0)
    assert (log.left_steps[-1], log.right_steps[-1]) == (0, 0)
    assert len(log.data) < 280_000
    _, x, y, _, left, right, _, _ = map(np.concatenate, zip(*pieces, strict=True))
    paper = track_plotter(np.column_stack((x, y)), KIT.geometry, 0.001)
    assert np.abs(np.column_stack((left, right)) - paper.lengths_mm)[5000:].max() < 1e-3


@pytest.mark.parametrize("settings", [KIT, Settings(motors=Motors(right_scale=1.03))])
def test_steps_are_the_lengths_rounded(settings):
    config, geometry = board_config(settings), settings.geometry
    block, _ = run_tracker(config, CASES["smooth"])
    lengths = cable_lengths_mm(block, TICKS, config)
    assert np.abs(lengths - np.column_stack(geometry.lengths(*CASES["smooth"].T))).max() < 0.002
    steps = np.column_stack((block.left_steps, block.right_steps))
    assert np.abs(steps - (lengths - geometry.lengths(0, 0)) / settings.step_mm).max() < 0.504
    assert np.ptp(steps) > 200


@pytest.mark.parametrize("block_ticks", [1, 3000])
def test_either_motor_reverses_only_past_the_deadband_either_way(block_ticks):
    home, step_mm = np.array(KIT.geometry.lengths(0, 0)), np.array(KIT.step_mm)
    ticks = np.arange(3000)[:, None]
    swaying = home + step_mm / 2 * np.minimum(ticks / 500, 1) + 0.0005 * np.sin(ticks / 100)
    samples, tracker, rows = np.column_stack(KIT.geometry.position(*swaying.T)), None, []
    for piece in samples.reshape(-1, block_ticks, 2):
        block, tracker = run_tracker(CONFIG, piece, tracker)
        lengths = cable_lengths_mm(block, block_ticks, CONFIG)
        rows.append(np.column_stack((block.left_steps, block.right_steps, lengths)))
    steps, lengths = np.hsplit(np.vstack(rows), 2)
    edge_mm = np.array(CONFIG["home_lengths_q16"]) / 65536 + step_mm / 2
    for motor in (0, 1):
        reversals = np.flatnonzero(np.diff(steps[:, motor]))[1:] + 1
        assert len(reversals) >= 6
        assert np.abs(lengths[reversals, motor] - edge_mm[motor]).min() > 0.00006


def test_a_pen_resting_between_two_steps_does_not_rattle_the_motor():
    left_mm, right_mm = KIT.geometry.lengths(0, 0)
    edge = np.array(KIT.geometry.position(left_mm + 20.5 * KIT.step_mm[0], right_mm))
    ease = np.sin(np.minimum(np.arange(6000) / 2000, 1) * np.pi / 2) ** 2
    block, _ = run_tracker(CONFIG, ease[:, None] * edge)
    assert np.count_nonzero(np.diff(block.left_steps[2500:])) <= 1


def test_a_jump_is_followed_straight_at_the_clamp_and_without_wind_up():
    block, _ = run_tracker(CONFIG, np.tile([6.0, -8.0], (TICKS, 1)))
    lengths = cable_lengths_mm(block, TICKS, CONFIG)
    speeds = np.abs(np.diff(lengths, axis=0)).max(axis=1) * 1000
    limited = np.array(block.flags) == LIMITED
    assert speeds.max() <= 24 * 1.1
    assert speeds[limited[1:]] == pytest.approx(24 * 1.1, rel=0.003)
    x, y = KIT.geometry.position(*lengths.T)
    assert np.abs(0.8 * x + 0.6 * y).max() < 0.03
    assert errors_mm(block)[~limited].max() < 0.002


def test_it_passes_through_a_singular_pose_and_recovers():
    config = config_for("singular", CONFIG)
    block, _ = run_tracker(config, CASES["singular"])
    pen = KIT.geometry._replace(anchor_y_mm=12).position(*cable_lengths_mm(block, TICKS, config).T)
    error_mm = np.hypot(*(pen - CASES["singular"].T))
    assert (np.array(block.flags) & SINGULAR).all()
    assert error_mm.max() < 2.1  # on the line, 2 mm of height is 8 µm of cable
    assert error_mm[-100:].max() < 0.01


@pytest.mark.parametrize(
    ("drop_mm", "singular"), [(0.1, True), (20, True), (25, False), (440, False)]
)
def test_the_residual_is_the_papers_with_the_inverse_or_the_pseudoinverse(drop_mm, singular):
    length_mm = np.hypot(253.5, drop_mm)
    config = {
        **CONFIG,
        "anchor_y_q16": round(drop_mm * 65536),
        "home_lengths_q16": [round(length_mm * 65536)] * 2,
    }
    step = np.array([0.02, -0.01])
    block, _ = run_tracker(config, step[None])
    c = np.array([[253.5, -drop_mm], [-253.5, -drop_mm]]) / length_mm
    assert (abs(np.linalg.det(c)) < 0.176) == singular == bool(block.flags[0] & SINGULAR)
    j = np.linalg.pinv(c, rcond=0.5) if singular else np.linalg.inv(c)
    # The eigenvalues are known to about 4/2048, which tells only just above the switch.
    rel = 0.01 + (0 if singular else 4 / 2048 / np.linalg.eigvalsh(c @ c.T)[0])
    assert block.residuals_q17[0] / 2**17 == pytest.approx(np.abs(j.T @ step).max(), rel=rel)


def test_blocks_of_any_size_give_the_same_state():
    _, whole = run_tracker(CONFIG, CASES["clamp"])
    pieces = None
    for samples in np.split(CASES["clamp"], [1, 2, 50, 700, 701]):
        _, pieces = run_tracker(CONFIG, samples, pieces)
    assert pieces.state == whole.state
