"""The picture of a job: what was wanted, what the steps made of it, and the errors in time."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from dtnd.drawing.strokes import Floats
from dtnd.errors import DtndError
from dtnd.files.disk import write_bytes
from dtnd.files.figures import (
    add_line,
    figure_bytes,
    literal,
    new_figure,
    picture_format,
    with_breaks,
)
from dtnd.logfile import Log
from dtnd.pathfile import PEN_TOUCHES_Q24, Q16, PathFile
from dtnd.report.log_summary import INTERRUPTIONS, cable_lengths_mm, describe
from dtnd_firmware import outcomes

_WANTED, _STEPPED, _LOGGED, _INK = "#9cc3e6", "#222222", "#e8820c", "#d62728"
_JOINED_WINDOW_S = 0.1  # lines between sparser points would show a drawing that never was
_CLOSE_UP_STEPS = 14
_CLOSE_UP_S = 0.5
_OVERVIEW_POINTS = 200_000
_LEAST_ERROR_MM = 1e-5  # below the tracker's resolution; a log scale has no zero


class _Replay(NamedTuple):
    """Samples of the path file that the job reached. Rows of NaN break a line."""

    ink_mm: Floats  # thinned, with the pen down
    close_up_mm: Floats  # every tick around one moment


def write_report(
    log: Log, target: Path | str, path: PathFile | None = None, ink: Iterable[Floats] | None = None
) -> None:
    """Write the report as a PNG, an SVG or a PDF."""
    write_bytes(target, report_bytes(log, path, picture_format(target), ink))


def report_bytes(
    log: Log, path: PathFile | None = None, kind: str = "png", ink: Iterable[Floats] | None = None
) -> bytes:
    """`path` fills in the lines between the log's points. `ink` is a virtual machine's strokes."""
    if path and path.header["crc"] != log.path_crc:
        raise DtndError("The log is of another drawing than this path file. Name the one it drew.")
    has_moved = len(log.time_s) > 0
    figure = new_figure(12.5, 8.5 if has_moved else 2, layout=None)
    _write_summary(figure, log)
    if has_moved:
        moment = int(np.argmax(np.where(log.pen_down, log.rounding_error_mm, -1)))
        replay = _replay(path, log, log.time_s[moment]) if path else None
        overview = figure.add_axes((0.055, 0.1, 0.485, 0.7))
        _show_drawing(overview, log, path, replay, None if ink is None else list(ink))
        _show_close_up(figure.add_axes((0.61, 0.61, 0.375, 0.19)), log, replay, moment)
        errors = figure.add_axes((0.61, 0.285, 0.375, 0.255))
        _show_in_time(errors, figure.add_axes((0.61, 0.065, 0.375, 0.17), sharex=errors), log)
    return figure_bytes(figure, kind)


def _write_summary(figure: Figure, log: Log) -> None:
    ending, *details = (literal(line, 170) for line in describe(log))
    height_in = figure.get_figheight()
    colour = "black" if log.outcome == outcomes.FINISHED else _INK
    title = textwrap.shorten(ending, 175)
    size = 14 if len(title) < 100 else 9.5
    figure.text(0.02, 1 - 0.15 / height_in, title, va="top", fontsize=size, color=colour)
    figure.text(0.02, 1 - 0.48 / height_in, "\n".join(details), va="top", linespacing=1.4)


def _replay(path: PathFile, log: Log, moment_s: float) -> _Replay:
    last_tick, moment, reach = (
        round(time_s / log.tick_s) for time_s in (log.time_s[-1], moment_s, _CLOSE_UP_S)
    )
    stride = last_tick // _OVERVIEW_POINTS + 1
    thinned, close_up, done = [np.empty((0, 2))], [np.empty((0, 2))], 0
    for whole in path.raw_blocks():
        if done >= last_tick:
            break
        block = whole[:, : last_tick - done]
        is_down = block[2] >= PEN_TOUCHES_Q24
        changes = np.diff(is_down, prepend=not is_down[0], append=not is_down[-1])
        is_kept = changes[:-1] | changes[1:]
        is_kept[::stride] |= is_down[::stride]
        thinned.append(np.where(is_down[is_kept], block[:2, is_kept] / Q16, np.nan).T)
        first, stop = (max(0, moment + side - done) for side in (-reach, reach))
        close_up.append(block[:2, first:stop].T / Q16)
        done += block.shape[1]
    parts = (np.concatenate(part).T for part in (thinned, close_up))
    return _Replay(*(np.column_stack(path.mapping.to_wall(*part)) for part in parts))


def _at_steps(log: Log, left_steps: object, right_steps: object) -> Floats:
    return np.column_stack(log.mapping.position_at(left_steps, right_steps, log.step_mm))


def _rounded(log: Log, points_mm: Floats) -> Floats:
    """Where the pen is with each cable at the whole step nearest to these points."""
    x_mm, y_mm = points_mm.T
    return _at_steps(log, *np.rint(log.mapping.steps_at(x_mm, y_mm, log.step_mm)))


def _show_drawing(
    axes: Axes, log: Log, path: PathFile | None, replay: _Replay | None, ink: list[Floats] | None
) -> None:
    is_shown = log.pen_down[:, None] | (not log.pen_down.any())
    logged_mm = np.where(is_shown, _at_steps(log, log.left_steps, log.right_steps), np.nan)
    wanted_mm = np.where(is_shown, np.column_stack([log.x_mm, log.y_mm]), np.nan)
    window_s = log.window_ticks * log.tick_s
    width = 0.7 if log.time_s[-1] < 1800 else 0.3
    if path and replay:
        title = "The drawing, from the path file"
        add_line(axes, with_breaks(path.polylines().strokes), _WANTED, 3.5 * width, "wanted")
        if ink is None:
            add_line(axes, _rounded(log, replay.ink_mm), _STEPPED, width, "rounded to steps")
            axes.plot(*logged_mm.T, ".", color=_LOGGED, ms=2.2, mew=0, label="steps in the log")
    elif window_s <= _JOINED_WINDOW_S:
        title = f"The drawing, from the log's points every {window_s * 1000:g} ms"
        add_line(axes, wanted_mm, _WANTED, 3.5 * width, "wanted")
        add_line(axes, logged_mm, _STEPPED, width, "stepped")
    else:
        title = f"The log has a point every {window_s:.2g} s. Its path file has the lines."
        axes.plot(*wanted_mm.T, "o", color=_WANTED, ms=4, mew=0, label="wanted")
        axes.plot(*logged_mm.T, ".", color=_STEPPED, ms=3, mew=0, label="stepped")
    if ink is not None:
        title = "The virtual machine's ink over the wanted drawing"
        add_line(axes, with_breaks(ink), _INK, width, "ink of the virtual machine")
    axes.plot(0, 0, "+", color="tab:green", ms=9, label="home")
    axes.set_aspect("equal", adjustable="datalim")
    _title(axes, f"{title} (mm)" if not title.endswith(".") else title)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.045), ncols=4, frameon=False)


def _show_close_up(axes: Axes, log: Log, replay: _Replay | None, moment: int) -> None:
    """A step is far smaller than a pixel of the overview, so show one place large."""
    logged_mm = _at_steps(log, log.left_steps, log.right_steps)
    near = np.abs(log.time_s - log.time_s[moment]) <= _CLOSE_UP_S
    if replay:
        axes.plot(*replay.close_up_mm.T, color=_WANTED, linewidth=3)
        axes.plot(*_rounded(log, replay.close_up_mm).T, color=_STEPPED, linewidth=0.8)
        axes.plot(*logged_mm[near].T, "o", color=_LOGGED, ms=4)
    else:
        line = "-" if log.window_ticks == 1 else ""
        axes.plot(log.x_mm[near], log.y_mm[near], line or "o", color=_WANTED, linewidth=3, ms=8)
        axes.plot(*logged_mm[near].T, line or ".", color=_STEPPED, linewidth=0.8)
    half_mm = _CLOSE_UP_STEPS * max(log.step_mm) / 2
    aspect = axes.bbox.width / axes.bbox.height
    axes.set_xlim(log.x_mm[moment] - half_mm * aspect, log.x_mm[moment] + half_mm * aspect)
    axes.set_ylim(log.y_mm[moment] - half_mm, log.y_mm[moment] + half_mm)
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=5)
    _title(axes, f"The gondola's path close up, at {log.time_s[moment]:.1f} s (mm)")


def _show_in_time(errors: Axes, cables: Axes, log: Log) -> None:
    unit, unit_s = ("s", 1) if log.time_s[-1] < 600 else ("min", 60)
    times = log.time_s / unit_s
    for values_mm, colour, label in (
        (log.rounding_error_mm, _LOGGED, "step rounding"),
        (log.tracking_error_mm, "tab:blue", "tracking"),
    ):
        errors.plot(times, np.maximum(values_mm, _LEAST_ERROR_MM), colour, lw=0.6, label=label)
    errors.axhline(max(log.step_mm), color="black", linestyle="--", lw=0.9, label="one step")
    top_mm = 20 * max(*log.step_mm, log.tracking_error_mm.max(), log.rounding_error_mm.max())
    # Marks along the bottom: ticks that were not ordinary, and breaks in the job.
    troubled = times[log.limited_ticks + log.singular_ticks + log.underruns > 0]
    breaks = [
        event.tick * log.tick_s / unit_s for event in log.events if event.outcome in INTERRUPTIONS
    ]
    for at, style, label in ((troubled, "rx", "limited or late"), (breaks, "k^", "break")):
        if len(at):
            errors.plot(at, np.full(len(at), 1.5 * _LEAST_ERROR_MM), style, ms=5, label=label)
    errors.set(yscale="log", ylim=(_LEAST_ERROR_MM, top_mm))
    errors.yaxis.set_major_formatter(FuncFormatter(lambda mm, _: f"{mm * 1000:g}"))
    errors.yaxis.set_minor_locator(NullLocator())
    errors.tick_params(labelbottom=False)
    errors.legend(
        loc="upper center", ncols=5, fontsize=8, frameon=False, columnspacing=0.8, handlelength=1.2
    )
    _title(errors, "The model's largest error in each window (µm)")

    lengths_mm = cable_lengths_mm(log, log.left_steps, log.right_steps)
    for values_mm, colour, label in zip(
        lengths_mm, ("tab:purple", "tab:green"), ("left", "right"), strict=True
    ):
        cables.plot(times, values_mm, colour, lw=0.7, label=label)
    cables.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, fontsize=8, frameon=False)
    cables.set_xlabel(f"drawing time ({unit})")
    _title(cables, "Cable lengths (mm)")


def _title(axes: Axes, text: str) -> None:
    # A fixed height saves measuring every tick label.
    axes.set_title(text, fontsize=10, loc="left", y=1.0)
    axes.tick_params(labelsize=8)
