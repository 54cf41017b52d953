"""A job's log in figures, in words and as a table."""

from collections import Counter
from io import BytesIO
from typing import Any

import numpy as np

from dtnd.drawing.strokes import Floats
from dtnd.logfile import Log
from dtnd.machine.explain import explain
from dtnd.report.summary import counted, duration
from dtnd_firmware import outcomes

_PEAKS = ("tracking_error_mm", "rounding_error_mm", "residual_mm")
_COUNTS = ("limited_ticks", "singular_ticks", "underruns")
INTERRUPTIONS = {
    outcomes.PAUSED: "pause",
    outcomes.CTRL_C: "pause",
    outcomes.PEN_CHANGE: "pen change",
    outcomes.POWER_CUT: "power cut",
}


def cable_lengths_mm(log: Log, left_steps: Any, right_steps: Any) -> tuple[Floats, Floats]:
    """The cables' lengths at these step counts, by the model of the board that wrote the log."""
    left_mm, right_mm = log.geometry.lengths(0.0, 0.0)
    return left_mm + left_steps * log.step_mm[0], right_mm + right_steps * log.step_mm[1]


def summarise(log: Log) -> dict[str, Any]:
    """What `dtnd plot --json` prints. The errors are the model's, not the pen's."""
    has_moved = len(log.time_s) > 0
    return {
        "outcome": log.outcome,
        "explanation": explain(log.outcome),
        "duration_s": round(float(log.time_s[-1]), 6) if has_moved else 0.0,
        "planned_s": round(log.ticks * log.tick_s, 6),
        "windows": len(log.time_s),
        "window_s": round(log.window_ticks * log.tick_s, 6),
        "step_mm": list(log.step_mm),
        **{f"max_{name}": float(getattr(log, name).max(initial=0)) for name in _PEAKS},
        **{name: int(getattr(log, name).sum()) for name in _COUNTS},
        "last_steps": [int(log.left_steps[-1]), int(log.right_steps[-1])] if has_moved else [0, 0],
        "events": [
            {"outcome": outcome, "time_s": round(tick * log.tick_s, 6), "detail": detail}
            for outcome, tick, detail in log.events
        ],
    }


def describe(log: Log) -> list[str]:
    """A few lines: how the job ended, its peaks and its counts."""
    facts = summarise(log)
    lines = [facts["explanation"]]
    if log.events and (ending := log.events[-1]).outcome == log.outcome and ending.detail:
        printable = "".join(letter if letter.isprintable() else " " for letter in ending.detail)
        lines.append(f"The board says: {printable}")
    if not facts["windows"]:
        return [*lines, "The log holds no movement."]
    time = duration(facts["duration_s"])
    if facts["duration_s"] < facts["planned_s"]:
        time += f" of {duration(facts['planned_s'])}"
    breaks = Counter(INTERRUPTIONS.get(event.outcome) for event in log.events)
    counts = [
        counted(facts["limited_ticks"], "rate-limited tick"),
        counted(facts["singular_ticks"], "singular tick"),
        counted(facts["underruns"], "underrun"),
        *(counted(number, noun) for noun, number in breaks.items() if noun),
    ]
    # A refusal is added to the log of whatever was drawn before it.
    is_refusal = log.outcome in outcomes.BLINKS and log.events[-1].tick == 0
    opening = "The job before it logged" if is_refusal else "Logged"
    return [
        *lines,
        f"{opening} {time}, with {', '.join(counts)}.",
        f"Largest errors: tracking {_size(facts['max_tracking_error_mm'])}, step rounding "
        f"{_size(facts['max_rounding_error_mm'])}. One step is {_size(max(log.step_mm))}.",
        "These are the model's errors, not the pen's: the plotter has no position sensor.",
    ]


def _size(length_mm: float) -> str:
    return f"{length_mm:.4f} mm" if length_mm < 0.1 else f"{length_mm:.2f} mm"


def table_bytes(log: Log) -> bytes:
    """A CSV file with a row for each window: its last tick, and its peaks and counts."""
    left_mm, right_mm = cable_lengths_mm(log, log.left_steps, log.right_steps)
    stepped_x_mm, stepped_y_mm = log.mapping.to_wall(*log.geometry.position(left_mm, right_mm))
    columns = {
        "t_s": log.time_s,
        "x_mm": log.x_mm,
        "y_mm": log.y_mm,
        "pen": log.pen_down,
        "left_mm": left_mm,
        "right_mm": right_mm,
        "left_steps": log.left_steps,
        "right_steps": log.right_steps,
        "stepped_x_mm": stepped_x_mm,
        "stepped_y_mm": stepped_y_mm,
        **{name: getattr(log, name) for name in _PEAKS + _COUNTS},
    }
    formats = ["%.6f" if values.dtype.kind == "f" else "%d" for values in columns.values()]
    file, rows = BytesIO(), np.column_stack(list(columns.values()))
    np.savetxt(file, rows, formats, ",", header=",".join(columns), comments="")
    return file.getvalue()
