"""Reads the board's log. Its errors are the model's: the plotter has no position sensor."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes, write_bytes
from dtnd.files.errors import BadLogError
from dtnd.geometry import Geometry
from dtnd.machine.model import Model
from dtnd.mapping import Mapping
from dtnd_firmware import log, outcomes

MAX_LOG_BYTES = 2_000_000
_HEADER = struct.Struct(log.HEADER)
_EVENT = struct.Struct(log.EVENT)
_WINDOW = np.dtype([(name, "<i4") for name in log.WINDOW_FIELDS])


class Event(NamedTuple):
    """A pause, an underrun, an ending or a refusal to start."""

    outcome: str
    tick: int
    detail: str


@dataclass(frozen=True)
class Log:
    """One job. Each array has an entry for every window: its last tick, and its peaks."""

    data: bytes
    path_crc: int
    ticks: int
    window_ticks: int
    tick_s: float
    mapping: Mapping
    step_mm: tuple[float, float]
    events: list[Event]
    outcome: str  # the last event's, or a power cut if the log breaks off
    time_s: NDArray[np.float64]
    x_mm: NDArray[np.float64]  # on the wall
    y_mm: NDArray[np.float64]
    pen_down: NDArray[np.bool_]
    left_steps: NDArray[np.int32]
    right_steps: NDArray[np.int32]
    tracking_error_mm: NDArray[np.float64]
    rounding_error_mm: NDArray[np.float64]
    residual_mm: NDArray[np.float64]  # a tick: the paper's residual times its g
    limited_ticks: NDArray[np.int32]
    singular_ticks: NDArray[np.int32]
    underruns: NDArray[np.int64]

    @property
    def geometry(self) -> Geometry:
        return self.mapping.geometry

    def save(self, target: Path | str) -> None:
        write_bytes(target, self.data)


def read_log(source: Path) -> Log:
    return parse_log(read_bytes(source, MAX_LOG_BYTES), str(source))


def parse_log(data: bytes, name: str = "The log") -> Log:
    """Open a log, also one that breaks off in the middle of a record."""
    header = _header(data, name)
    windows, events, breaks_off = _records(data, name)
    # After a power cut some ticks are drawn, and logged, a second time. The last time counts.
    ticks = windows["tick_and_pen"] >> 1
    next_ticks = np.minimum.accumulate(np.append(ticks, 2**31 - 1)[::-1])[::-1][1:]
    windows, ticks = windows[ticks < next_ticks], ticks[ticks < next_ticks]
    if (windows["error_key"] | windows["rounding_key"] | windows["residual_q17"] < 0).any():
        raise _damaged(name, "a window holds a negative peak")

    keys = windows["error_key"].astype(np.float64)
    is_large = keys >= log.LARGE_ERROR
    underruns = [event.tick for event in events if event.outcome == outcomes.UNDERRUN]
    tick_s = header["tick_us"] / 1e6
    try:
        texts = [event.detail for event in events if event.outcome == log.MODEL_EVENT]
        mapping = Mapping(Geometry.from_header(header), Model.from_text(" ".join(texts)))
    except ValueError as error:
        raise _damaged(name, "its model is out of range") from error
    events = [event for event in events if event.outcome != log.MODEL_EVENT]
    x_mm, y_mm = mapping.to_wall(windows["x_q16"] / 2**16, windows["y_q16"] / 2**16)
    return Log(
        data=data,
        path_crc=header["path_crc"],
        ticks=header["ticks"],
        window_ticks=header["window_ticks"],
        tick_s=tick_s,
        mapping=mapping,
        step_mm=(header["left_step_q28"] / 2**28, header["right_step_q28"] / 2**28),
        events=events,
        outcome=outcomes.POWER_CUT if breaks_off else events[-1].outcome,
        time_s=ticks * tick_s,
        x_mm=x_mm,
        y_mm=y_mm,
        pen_down=windows["tick_and_pen"] & 1 == 1,
        left_steps=windows["left_steps"],
        right_steps=windows["right_steps"],
        tracking_error_mm=np.sqrt(keys - is_large * log.LARGE_ERROR)
        / np.where(is_large, 2**6, 2**16),
        rounding_error_mm=np.sqrt(2.0 * windows["rounding_key"])
        * 2.0 ** (header["rounding_shift"] - 28),
        residual_mm=windows["residual_q17"] / 2**17,
        limited_ticks=windows["counts"] & 0xFFFF,
        singular_ticks=windows["counts"] >> 16,
        underruns=np.bincount(np.searchsorted(ticks[:-1], underruns), minlength=len(ticks))[
            : len(ticks)
        ],
    )


def _damaged(name: str, cause: str) -> DtndError:
    return BadLogError(f"{name} is damaged: {cause}.")


def _header(data: bytes, name: str) -> dict[str, Any]:
    if not data.startswith(log.MAGIC):
        raise BadLogError(f"{name} is not a log.")
    if len(data) < _HEADER.size:
        raise _damaged(name, "it ends inside its header")
    header = dict(zip(log.HEADER_FIELDS, _HEADER.unpack_from(data), strict=True))
    if header["version"] > log.VERSION:
        raise DtndError(f"{name} has the newer format {header['version']}. Update dtnd-plotter.")
    positive = ("version", "window_ticks", "tick_us", "span_q16", "left_step_q28", "right_step_q28")
    if min(header[key] for key in positive) <= 0 or not 0 <= header["rounding_shift"] < 28:
        raise _damaged(name, "its header is out of range")
    return header


def _records(data: bytes, name: str) -> tuple[NDArray[Any], list[Event], bool]:
    """The windows, the events, and whether the log stops short of an ending."""
    windows, events, breaks_off = bytearray(), [], True
    at = _HEADER.size
    while at + _EVENT.size <= len(data):
        first, tick = _EVENT.unpack_from(data, at)
        end = at + (_WINDOW.itemsize if first >= 0 else _EVENT.size - first)
        if first < -1000:
            raise _damaged(name, f"byte {at} starts no record")
        if end > len(data):
            break
        if first >= 0:
            windows += data[at:end]
            breaks_off = True
        else:
            text = data[at + _EVENT.size : end].decode(errors="replace")
            outcome, _, detail = text.partition(" ")
            events.append(Event(outcome, tick, detail))
            breaks_off = outcome in (outcomes.RESUMED, outcomes.UNDERRUN, log.MODEL_EVENT)
        at = end
    return np.frombuffer(bytes(windows), _WINDOW), events, breaks_off
