"""The machine and the tracker's gains, as the integers that the firmware uses."""

import math
from typing import Any

from dtnd.geometry import Geometry
from dtnd.settings import Settings

PATH_MARGIN = 1.02  # how far a path's measured peaks may pass the limits


def q16(millimetres: float) -> int:
    return round(millimetres * 65536)


def machine_fields(settings: Settings) -> dict[str, int]:
    """What a path file's header and the board's settings must agree on."""
    return {
        **_anchor_fields(settings.geometry),
        "tick_us": settings.tracker.tick_us,
        "backlash_um": round(settings.machine.backlash_mm * 1000),
        "pen_ticks": math.ceil(settings.pen.travel_ms * 1000 / settings.tracker.tick_us),
    }


def model_fields(settings: Settings) -> dict[str, Any]:
    """For a calibrated machine: the text that the board copies into each log, and its CRC."""
    text = settings.model.text
    return {"model": text, "model_crc": settings.model.crc} if text else {}


def _anchor_fields(geometry: Geometry) -> dict[str, int]:
    return {
        "anchor_x_q16": q16(geometry.left_x_mm),
        "anchor_y_q16": q16(geometry.anchor_y_mm),
        "span_q16": q16(geometry.span_mm),
    }


def tracker_fields(
    geometry: Geometry,
    gains_per_tick: tuple[float, float],
    rate_limit_q16: int,
    step_mm: tuple[float, float],
) -> dict[str, Any]:
    """All that the fixed-point tracker needs."""
    span_q9 = round(geometry.span_mm * 512)
    rounded = geometry._replace(right_x_mm=geometry.left_x_mm + span_q9 / 512)
    # The larger gain gets 11 bits, however short the tick.
    bits = 11 - math.ceil(math.log2(max(gains_per_tick)))
    return {
        **_anchor_fields(geometry),
        "span_q9": span_q9,
        "home_lengths_q16": [q16(length) for length in rounded.lengths(0.0, 0.0)],
        "gains": [*(max(1, round(gain * 2**bits)) for gain in gains_per_tick), bits - 10],
        "rate_limit_q16": rate_limit_q16,
        "step_q28": [round(step * 2**28) for step in step_mm],
    }
