"""The whole firmware on the emulated RP2040, in emulated time. tracker.py has its kernel alone."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.machines import BELT_MACHINE, pico_micropython
from benchmarks.step_timing import lateness_us
from benchmarks.table import Options, Row
from dtnd.drawing.examples import rabbit
from dtnd.drawing.model import Drawing
from dtnd.emulator.decode import Floats, Recording, decode, signal_pins
from dtnd.emulator.pico import Pico
from dtnd.hardware.catalog import wiring
from dtnd.install.bundle import firmware_files
from dtnd.methods.tracking import track_plotter
from dtnd.pathfile import PathFile
from dtnd.planning.plan import PlanOptions, plan
from dtnd.settings import Settings, Tracker
from dtnd.simulation.emulated import ask
from dtnd.simulation.simulate import trace
from dtnd_firmware import outcomes, protocol

_KIT = Settings()
_TYPICAL_FLASH = (45, 0.4)  # ms to erase, and to program a page
_SLOWEST_FLASH = (400, 3)
_PAST_A_CHECKPOINT_S = 25
_ON_TIME_US = 100  # an underrun stops the motors for far longer
_FAST_STEP_US = 2000
_STATUS_REQUEST = f"{protocol.REQUEST} 1 {protocol.STATUS}\r".encode()


def run(options: Options) -> Iterator[Row]:
    short = _scribbles(options.seed, 45)
    yield from _loop_rows(short, 4 if options.quick else _PAST_A_CHECKPOINT_S)
    yield from _long_job_rows(options.seed)
    yield from _jitter_rows(short, 3 if options.quick else _PAST_A_CHECKPOINT_S)
    yield _max_tick_rate(6 if options.quick else 20)
    yield _max_step_rate(1 if options.quick else 3)
    yield from _polled_rows(short, 1 if options.quick else 3)


def _scribbles(seed: int, strokes: int) -> PathFile:
    """Small curly strokes, the first of them close to home. Each takes over a second."""
    random = np.random.default_rng(seed)
    headings = np.cumsum(random.normal(0, 0.25, (strokes, 60)), axis=1)
    walks = np.cumsum(0.3 * np.exp(1j * (headings + random.uniform(0, 7, (strokes, 1)))), axis=1)
    reach_mm = min(90, 3 * strokes**0.5)
    starts = random.uniform(-reach_mm, reach_mm, (strokes, 1, 2))
    starts[0] = 1
    points_mm = starts + np.stack((walks.real, walks.imag), axis=2)
    return plan(Drawing.from_strokes(points_mm), _KIT, PlanOptions(as_is=True))


def _megabyte_path(seed: int) -> PathFile:
    strokes = 1000
    strokes = round(strokes * 1.02e6 / len(_scribbles(seed, strokes).data))
    return _scribbles(seed, strokes)


def _booted(
    path: PathFile,
    settings: Settings,
    flash_ms: tuple[float, float],
    files: dict[str, bytes] | None = None,
) -> Pico:
    everything = {**firmware_files(settings), protocol.PATH_FILE: path.data, **(files or {})}
    pico = Pico(pico_micropython(), everything, erase_ms=flash_ms[0], program_ms=flash_ms[1])
    pico.watch(*signal_pins(settings))
    if (outcome := ask(pico)["outcome"]) in (outcomes.BAD_SETTINGS, outcomes.SELF_TEST):
        raise RuntimeError(f"The firmware does not start: {outcome}.")
    return pico


def _start(pico: Pico, settings: Settings) -> float:
    """Press the button and run to the first step. Returns the seconds from letting go to that."""
    pico.press(wiring(settings).button, 80)
    released_us = pico.now_us

    def steps_us() -> Floats:
        recording = decode(pico.edges, settings)
        return np.concatenate((recording.left.time_us, recording.right.time_us))

    pico.run_until(lambda: len(steps_us()), 10_000, step_ms=50)
    return float(steps_us().min() - released_us) / 1e6


def _probe(path: PathFile, seconds: int) -> list[float]:
    """Work and garbage a tick, and the heap in use. Garbage is counted between checkpoints."""
    ticks = [round(each_s / _KIT.tick_s) for each_s in (1, min(seconds, 15), seconds)]
    probe = Path(__file__).with_name("board_probe.py").read_bytes()
    pico = _booted(path, _KIT, (0, 0), {"main.py": probe, "probe.json": json.dumps(ticks).encode()})
    _start(pico, _KIT)
    pico.read_until(b"probe", 1000 * seconds)
    return [float(word) for word in pico.read_until(b"\n").split()]


def _loop_rows(path: PathFile, seconds: int) -> Iterator[Row]:
    tick_us, garbage_bytes, heap_bytes = _probe(path, seconds)
    yield Row("tick_us", "All work of a tick, from the file to the queue", tick_us, "µs", "≤ 30")
    yield Row("allocated_bytes", "Allocated by the drawing loop, a tick", garbage_bytes, "B", "0")
    label = f"Heap in use, code aside, in a job of {path.duration_s / 60:.1f} min"
    yield Row("heap_bytes", label, heap_bytes, "B", "≤ 64,000")


def _long_job_rows(seed: int) -> Iterator[Row]:
    path = plan(Drawing.from_strokes(np.random.default_rng(seed).uniform(-140, 140, (74, 30, 2))))
    label = f"The same, early in a job of {path.duration_s / 3600:.1f} h"
    yield Row("heap_long_job_bytes", label, _probe(path, 2)[2], "B", "the same")
    path = _megabyte_path(seed)
    start_s = _start(_booted(path, _KIT, _TYPICAL_FLASH), _KIT)
    label = f"Button let go to first step, with a path of {len(path.data) / 1e6:.2f} MB"
    yield Row("start_s", label, start_s, "s", "≤ 1")


def _worst_lateness_us(recording: Recording, path: PathFile, settings: Settings) -> float:
    both = lateness_us(recording, trace(path, settings), settings)
    return float(np.abs(np.concatenate(both)).max())


def _jitter_rows(path: PathFile, seconds: int) -> Iterator[Row]:
    pico = _booted(path, _KIT, _SLOWEST_FLASH)
    _start(pico, _KIT)
    writes = len(pico.flash_ops)
    pico.run(1000 * seconds)
    erases = sum(operation.kind == "erase" for operation in pico.flash_ops[writes:])
    label = f"Step edges against their ideal times, through {erases} erases of 400 ms"
    recording = decode(pico.edges, _KIT)
    yield Row("jitter_us", label, _worst_lateness_us(recording, path, _KIT), "µs", "≤ 20")
    held_us = np.concatenate(lateness_us(recording, trace(path, _KIT), _KIT, speed_limited=False))
    label = (
        f"Longest that the speed limit held a step back: {sum(held_us > 20)} of {len(held_us):,}"
    )
    yield Row("held_back_us", label, held_us.max(), "µs")


def _play_on_time(path: PathFile, settings: Settings) -> Recording | None:
    """Draw the whole path. None if a step was late, as one is after an underrun."""
    pico = _booted(path, settings, _TYPICAL_FLASH)
    _start(pico, settings)
    pico.run(1000 * path.duration_s + 50)
    recording = decode(pico.edges, settings)
    is_home = recording.left.net == recording.right.net == 0
    is_on_time = _worst_lateness_us(recording, path, settings) <= _ON_TIME_US
    return recording if is_home and is_on_time else None


def _max_tick_rate(size_mm: float) -> Row:
    held_hz = 0.0
    for tick_us in (100, 125, 200, 500, 1000):  # the settings allow no less than 100
        settings = Settings(tracker=Tracker(tick_us=tick_us))
        path = plan(rabbit(), settings, PlanOptions(fit=(size_mm, size_mm)))
        ours = trace(path, settings)
        targets_mm = np.column_stack((ours.x_mm, ours.y_mm))
        oracle_mm = track_plotter(targets_mm, settings.geometry, settings.tick_s).lengths_mm
        apart_mm = np.abs(np.column_stack((ours.left_mm, ours.right_mm)) - oracle_mm).max()
        if apart_mm <= 0.005 and _play_on_time(path, settings):
            held_hz = 1e6 / tick_us
            break
    label = "Tick rate held through a drawing, within 5 µm of float64"
    return Row("max_tick_hz", label, held_hz, "Hz", "≥ 10,000")


def _max_step_rate(seconds: int) -> Row:
    """Straight down and up again with fine microsteps, from the most that the settings allow."""
    held_hz = 0.0
    for speed_mm_s in (148, 128, 100, 70, 40):
        settings = replace(
            BELT_MACHINE,
            motors=replace(BELT_MACHINE.motors, microsteps=64),
            limits=replace(BELT_MACHINE.limits, speed_mm_s=speed_mm_s),
        )
        settings.check()
        line = Drawing.from_strokes([[(0, -1), (0, -1.5 * seconds * speed_mm_s)]])
        if recording := _play_on_time(plan(line, settings, PlanOptions(as_is=True)), settings):
            starts_us = recording.left.time_us[::100]
            moved = [
                np.abs(motor.count_at(starts_us + 1e6 * seconds) - motor.count_at(starts_us))
                for motor in (recording.left, recording.right)
            ]
            held_hz = np.minimum(*moved).max() / seconds
            break
    label = f"STEP/DIR rate of both motors at once, held for {seconds} s"
    return Row("max_step_hz", label, held_hz, "steps/s", "≥ 40,000")


def _polled_rows(path: PathFile, seconds: int) -> Iterator[Row]:
    """The output of the ESP32 family, on this chip. A gap is what a wait has over its ideal."""
    config = {**json.loads(firmware_files(_KIT)[protocol.CONFIG_FILE]), "output": "polled"}
    pico = _booted(path, _KIT, _TYPICAL_FLASH, {protocol.CONFIG_FILE: json.dumps(config).encode()})
    _start(pico, _KIT)
    from_us = pico.now_us
    pico.run(1000 * seconds)
    recording = decode(pico.edges, _KIT)
    both = lateness_us(recording, trace(path, _KIT), _KIT)
    gap_us = max(
        np.diff(late_us)[motor.time_us[1:] > from_us].max()
        for motor, late_us in zip((recording.left, recording.right), both, strict=True)
    )
    yield Row("polled_gap_us", "Worst gap of the polled output, left alone", gap_us, "µs")

    # The board may now brake to collect garbage, so a step is judged by its neighbours alone.
    from_us = pico.now_us
    for _ in range(20 * seconds):
        pico.write(_STATUS_REQUEST)
        pico.run(50)
    recording, stall_us = decode(pico.edges, _KIT), 0.0
    for motor in (recording.left, recording.right):
        waits_us = np.diff(motor.time_us[motor.time_us > from_us])
        around_us = np.maximum(waits_us[:-2], waits_us[2:])
        stall_us = (waits_us[1:-1] - around_us)[around_us < _FAST_STEP_US].max(initial=stall_us)
    label = "Its longest stall at speed, asked for its status at 20 Hz"
    yield Row("polled_stall_status_us", label, stall_us, "µs")
