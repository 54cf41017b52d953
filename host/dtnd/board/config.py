"""The board's copy of the settings: checked, and derived down to the integers that it uses."""

import math
from typing import Any

from dtnd.hardware.catalog import Wiring, load_board, wiring
from dtnd.hardware.fixed_point import PATH_MARGIN, machine_fields, model_fields, q16, tracker_fields
from dtnd.settings import CLAMP_MARGIN, SWITCH_TOLERANCE_MM, Settings
from dtnd_firmware.protocol import CONFIG_VERSION

# Bit 0 is IN1. Counting up lengthens the cable.
_HALF_STEPS = (0b0001, 0b0011, 0b0010, 0b0110, 0b0100, 0b1100, 0b1000, 0b1001)
_FULL_STEPS = (0b0011, 0b0110, 0b1100, 0b1001) * 2
_DIR, _STEP = 0b01, 0b10
_TOUCH_S_A_FULL_STEP = 0.05  # of which a poll and a bounce take less than half


def board_config(settings: Settings) -> dict[str, Any]:
    """The contents of the board's settings file."""
    board, pins = load_board(settings.board.name), wiring(settings)
    motors, tracker = settings.motors, settings.tracker
    speed, acceleration = settings.cable_speed_mm_s, settings.cable_acceleration_mm_s2
    planned_q16 = q16(speed * settings.tick_s)
    left = _motor(settings, pins.left, motors.invert_left)
    right = _motor(settings, pins.right, motors.invert_right)
    holds = settings.board.holds_without_supply
    holds = motors.driver == "uln2003" if holds is None else holds
    return {
        "version": CONFIG_VERSION,
        **machine_fields(settings),
        **model_fields(settings),
        **tracker_fields(
            settings.geometry,
            (tracker.gamma * settings.tick_s, tracker.integral_gain * settings.tick_s),
            # At the slowest speeds a tenth is less than the tracker's own noise.
            max(int(planned_q16 * CLAMP_MARGIN), planned_q16 + 8),
            settings.step_mm,
        ),
        "area_q16": [q16(edge) for edge in settings.ideal_area],
        "speed_um_s": int(speed * 1000 * PATH_MARGIN),
        "acceleration_um_s2": int(acceleration * 1000 * PATH_MARGIN),
        "steps_per_s": [int(speed / step) or 1 for step in settings.step_mm],
        "step_gap_us": [math.ceil(step * 1e6 / speed / CLAMP_MARGIN) for step in settings.step_mm],
        "ramp_us": math.ceil(speed / acceleration * 1e6),
        "patterns": [left[1], right[1]],
        "pulse_us": motors.pulse_us if motors.driver == "step_dir" else 0,
        "pen_up_us": settings.pen.up_us,
        "pen_down_us": settings.pen.down_us,
        "output": board.output,
        "gpio_out_register": board.gpio_out_register,
        "motor_pins": [left[0], right[0]],
        "enable_pin": pins.enable,
        "enable_level": int(not motors.enable_active_low),
        "servo_pin": pins.servo,
        "button_pin": pins.button,
        "led_pin": pins.led,
        "microsteps": motors.microsteps,
        **({} if holds else {"slips_unpowered": True}),
        **({"switches": _switches(settings, pins)} if pins.left_switch is not None else {}),
        **({"supply": _supply(settings, pins)} if pins.supply is not None else {}),
    }


def _switches(settings: Settings, pins: Wiring) -> dict[str, Any]:
    board, geometry = settings.board, settings.pen_geometry
    direction = -1 if board.switches == "beads" else 1
    near_mm, far_mm = (
        (board.switch_cord_mm or 0) + side * direction * SWITCH_TOLERANCE_MM for side in (-1, 1)
    )
    corners = [geometry.lengths(*corner) for corner in settings.safe_area.outline(1)]
    search_mm = max(abs(length_mm - far_mm) for lengths in corners for length_mm in lengths)
    touch_mm_s = min(settings.step_mm) * settings.motors.microsteps / _TOUCH_S_A_FULL_STEP
    return {
        "pins": [pins.left_switch, pins.right_switch],
        "tripped_level": int(not board.switches_normally_open),
        "direction": direction,
        # The step counts between which each must trip, in the order that a search meets them.
        "windows": [
            [round((length_mm - home_mm) / step_mm) for length_mm in (near_mm, far_mm)]
            for home_mm, step_mm in zip(geometry.lengths(0.0, 0.0), settings.step_mm, strict=True)
        ],
        "search_steps": [math.ceil(search_mm / step_mm) for step_mm in settings.step_mm],
        "touch_percent": round(min(25, 100 * touch_mm_s / settings.cable_speed_mm_s), 3),
        "check_after_drawing": board.check_after_drawing,
    }


def _supply(settings: Settings, pins: Wiring) -> dict[str, Any]:
    return {
        "pin": pins.supply,
        "least_mv": round(1000 * settings.board.supply_least_v),
        "warning_ms": settings.board.supply_warning_ms,
    }


def _motor(settings: Settings, pins: tuple[int, ...], invert: bool) -> tuple[list[int], list[int]]:
    """The pin of each pattern bit, and the pattern at each count modulo 8: going up, then down."""
    if settings.motors.driver == "step_dir":
        step_pin, dir_pin = pins
        up, down = (_STEP, _STEP | _DIR) if invert else (_STEP | _DIR, _STEP)
        return [dir_pin, step_pin], [up] * 8 + [down] * 8
    phases = _HALF_STEPS if settings.motors.microsteps == 2 else _FULL_STEPS
    ascending = sorted(pins)  # as PIO drives them
    patterns = [
        sum(1 << ascending.index(pin) for coil, pin in enumerate(pins) if phase >> coil & 1)
        for phase in (phases[-count if invert else count] for count in range(8))
    ]
    return ascending, patterns * 2
