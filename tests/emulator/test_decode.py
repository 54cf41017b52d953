"""The decoder, on edges written out by hand."""

import math

import numpy as np
import pytest

from dtnd.emulator.decode import Edge, SignalError, coil_steps, decode, pulse_steps
from dtnd.settings import Motors, Settings

PINS = (2, 3, 4, 5)


def coil_edges(patterns):
    edges, shown = [], "0000"
    for index, pattern in enumerate(patterns.split()):
        edges += [
            Edge(1000.0 * index, pin, int(new))
            for pin, old, new in zip(PINS, shown, pattern, strict=True)
            if old != new
        ]
        shown = pattern
    return edges


def pulse_edges(pin, starts_us, width_us):
    return [Edge(start + width_us * low, pin, 1 - low) for start in starts_us for low in (0, 1)]


@pytest.mark.parametrize(
    ("patterns", "options", "counts"),
    [
        ("1000 1100 0100 0110 0010 0011 0001 1001 1000", {}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ("1100 1000 1001 1000", {}, [-1, -2, -1]),
        ("1100 1000 1001 1000", {"invert": True}, [1, 2, 1]),
        ("1100 0110 0011 1001 1100 1001", {"half_steps": False}, [1, 2, 3, 4, 3]),
        ("1000 1100 0000 1100 0100", {}, [1, 2]),
    ],
)
def test_coil_patterns_are_counted(patterns, options, counts):
    steps = coil_steps(coil_edges(patterns), PINS, **options)
    assert (list(steps.count), steps.released) == (counts, False)
    assert coil_steps(coil_edges(patterns + " 0000"), PINS, **options).released


@pytest.mark.parametrize(
    ("patterns", "half_steps", "fault"),
    [
        ("1000 1010", True, "illegal"),
        ("1100 0100", False, "illegal"),
        ("1000 0100", True, "skip"),
        ("1100 0011", False, "skip"),
        ("1000 0000 0010", True, "skip"),
    ],
)
def test_what_a_rotor_cannot_follow_is_an_error(patterns, half_steps, fault):
    with pytest.raises(SignalError, match=fault):
        coil_steps(coil_edges(patterns), PINS, half_steps=half_steps)


def test_pins_that_change_apart_pass_only_when_allowed():
    edges = [*coil_edges("1100"), Edge(1000, 4, 1), Edge(1000.5, 2, 0)]
    with pytest.raises(SignalError, match="1110"):
        coil_steps(edges, PINS, half_steps=False)
    assert coil_steps(edges, PINS, half_steps=False, settle_us=1).net == 1


def test_step_pulses_are_counted_and_timed():
    edges = sorted(pulse_edges(2, [10, 30, 55, 90], 3) + pulse_edges(3, [25], 37))
    steps = pulse_steps(edges, (2, 3))
    assert list(steps.count) == [-1, 0, 1, 0]
    assert (steps.high_us, steps.low_us, steps.dir_setup_us, steps.dir_hold_us) == (3, 17, 5, 7)
    with pytest.raises(SignalError, match="DIR"):
        pulse_steps(pulse_edges(2, [10], 3) + pulse_edges(3, [10], 5), (2, 3))


def test_lengthening_both_cables_with_the_pen_down_draws_straight_down():
    settings = Settings(motors=Motors(driver="step_dir", invert_right=True))
    starts_us = 100_000 + 100.0 * np.arange(500)
    motors = [Edge(0, 3, 1), *pulse_edges(2, starts_us, 3), *pulse_edges(6, starts_us, 3)]
    lifted = pulse_edges(15, [0, 20_000, 200_000, 240_000], 1380)
    landed = pulse_edges(15, [40_000, 60_000, 220_000], 1370)
    edges = sorted(motors + lifted + landed)
    line, dot = decode(edges, settings).strokes
    cable_mm = math.hypot(253.5, 440) + 500 * math.pi * 35 / 4096
    end = [0, 440 - math.sqrt(cable_mm**2 - 253.5**2)]
    np.testing.assert_allclose([line[0], line[-1], *dot], [[0, 0], end, end], atol=1e-9)
