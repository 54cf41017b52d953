"""One tick of the tracker on the emulated RP2040, beside the same law in C and in floats."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.machines import pico_micropython
from benchmarks.peers import float_trackers
from benchmarks.peers.bare_metal import time_c_us
from benchmarks.peers.to_c import to_c
from benchmarks.table import Options, Row
from dtnd.board.config import board_config
from dtnd.emulator.pico import Pico
from dtnd.install.bundle import compiled_package
from dtnd.methods.tracking import track_plotter
from dtnd.native.firmware import swap_kernels
from dtnd.settings import Settings
from dtnd.simulation.fixed_point import cable_lengths_mm
from dtnd_firmware.block import Block
from dtnd_firmware.tracker import Tracker

Floats = NDArray[np.float64]

_SETTINGS = Settings()
_CONFIG = board_config(_SETTINGS)
_BLOCK_TICKS = 128  # as while drawing
_AGREEMENT_UM = 0.5

_VIPER = """
import time
from dtnd_firmware.block import Block
from dtnd_firmware.tracker import Tracker
tracker, block, spent_us = Tracker({config}), Block({ticks}), 0
with open("in", "rb") as source, open("out", "wb") as sink:
    while source.readinto(block.xs_q16) and source.readinto(block.ys_q16):
        start_us = time.ticks_us()
        tracker.track(block, {ticks})
        spent_us += time.ticks_diff(time.ticks_us(), start_us)
        sink.write(block.left_steps + block.right_steps)
        sink.write(block.left_phases_q28 + block.right_phases_q28)
print(spent_us)
"""
_PLAIN = """
import time
from array import array
from float_trackers import as_printed
arrays = [array(kind, bytes(size)) for kind, size in {shapes}]
with open("in", "rb") as source:
    source.readinto(arrays[0])
    source.readinto(arrays[1])
start_us = time.ticks_us()
as_printed({machine}, {count}, *arrays)
print(time.ticks_diff(time.ticks_us(), start_us))
with open("out", "wb") as sink:
    sink.write(arrays[2] + arrays[3])
"""


def run(options: Options) -> Iterator[Row]:
    samples_mm = _jolted_path(options.seed, 4 * _BLOCK_TICKS if options.quick else 1024)
    task = (np.vstack(([0, 0], samples_mm)), _SETTINGS.geometry, _SETTINGS.tick_s)
    oracle_mm = track_plotter(*task).lengths_mm[1:]

    def apart_um(lengths_mm: Floats) -> float:
        return 1000 * float(np.abs(lengths_mm - oracle_mm).max())

    def per_tick_us(name: str, result: tuple[float, Floats]) -> float:
        spent_us, lengths_mm = result
        if not apart_um(lengths_mm) <= _AGREEMENT_UM:
            raise RuntimeError(f"{name} is {apart_um(lengths_mm):.2f} µm from the float64 tracker.")
        return spent_us / len(samples_mm)

    viper = _viper(samples_mm)
    ours_us = per_tick_us("Viper", viper)
    label = "One tick of the tracker, limits included"
    printed, reduced = float_trackers.as_printed, float_trackers.reduced
    target = "≤ 15, and half the peer's"
    for peer, peer_key, result in (
        ("C floats, in our reduced form", "c_float_reduced_us", _c_floats(reduced, samples_mm)),
        ("our integer kernel in C", "c_integer_us", _c_integers(samples_mm)),
        ("C floats, the paper's nine steps", "c_float_us", _c_floats(printed, samples_mm)),
        ("MicroPython floats, the nine steps", "micropython_float_us", _plain(samples_mm)),
    ):
        peer_us = per_tick_us(peer, result)
        yield Row("tracker_us", label, ours_us, "µs", target, peer, peer_key, peer_us)
        label, target = "The same", ""
    spent_us, exact_mm = _c_floats(float_trackers.inverse_kinematics, samples_mm)
    peer, exact_us = "plain inverse kinematics in C floats", spent_us / len(samples_mm)
    yield Row("tracker_us", label, ours_us, "µs", "", peer, "c_inverse_kinematics_us", exact_us)

    label, target = "Cable lengths from the float64 tracker's", f"≤ {_AGREEMENT_UM:g}"
    doubled_mm = track_plotter(*task, 2 * _SETTINGS.tracker.gamma).lengths_mm[1:]
    for peer, key, lengths_mm in (
        ("plain inverse kinematics", "inverse_kinematics_apart_um", exact_mm),
        ("the law with γ doubled", "doubled_gamma_apart_um", doubled_mm),
    ):
        if (other_um := apart_um(lengths_mm)) < 2 * _AGREEMENT_UM:
            raise RuntimeError(f"The check of agreement cannot tell the law from {peer}.")
        yield Row("tracker_apart_um", label, apart_um(viper[1]), "µm", target, peer, key, other_um)


def _jolted_path(seed: int, ticks: int) -> Floats:
    """Curves from home at up to the kit's top speed, on the samples' own grid.

    It starts at speed, because on a smooth path every sound law gives nearly the same lengths.
    """
    random = np.random.default_rng(seed)
    radians_a_tick = random.uniform(0.004, 0.012, 2)
    radii_mm = random.choice((-0.01, 0.01), 2) / radians_a_tick
    counts = np.arange(1, ticks + 1)
    path_mm = radii_mm * (1 - np.cos(np.outer(counts, radians_a_tick)))
    path_mm[:, 1] += 0.012 * np.sign(-radii_mm[1]) * counts
    return np.asarray(np.rint(path_mm * 65536) / 65536)


def _on_micropython(code: str, files: dict[str, bytes]) -> tuple[float, bytes]:
    pico = Pico(pico_micropython(), files)
    return float(pico.exec(code, 20_000)), pico.read_file("out")


def _viper(samples_mm: Floats) -> tuple[float, Floats]:
    blocks = (samples_mm * 65536).astype("<i4").reshape(-1, _BLOCK_TICKS, 2).transpose(0, 2, 1)
    code = _VIPER.format(config=_CONFIG, ticks=_BLOCK_TICKS)
    spent_us, out = _on_micropython(code, {**compiled_package("armv6m"), "in": blocks.tobytes()})
    block = Block(0)
    block.left_steps, block.right_steps, block.left_phases_q28, block.right_phases_q28 = np.hstack(
        list(np.frombuffer(out, "<i4").reshape(-1, 4, _BLOCK_TICKS))
    )
    return spent_us, cable_lengths_mm(block, len(samples_mm), _CONFIG)


def _c_integers(samples_mm: Floats) -> tuple[float, Floats]:
    """The firmware's own Tracker, with its kernel swapped for that kernel in C."""
    block, spent_us = Block(len(samples_mm)), []
    np.asarray(block.xs_q16)[:], np.asarray(block.ys_q16)[:] = samples_mm.T * 65536
    swap_kernels(
        lambda kernel: lambda *args: spent_us.append(time_c_us(to_c(kernel, "int32_t"), args))
    )
    try:
        Tracker(_CONFIG).track(block, len(samples_mm))
    finally:
        swap_kernels(lambda kernel: kernel)
    return sum(spent_us), cable_lengths_mm(block, len(samples_mm), _CONFIG)


def _float_arguments(samples_mm: Floats) -> list[Any]:
    geometry, gains, count = _SETTINGS.geometry, _SETTINGS.tracker, len(samples_mm)
    machine = (
        *(geometry.span_mm, geometry.left_x_mm, geometry.anchor_y_mm),
        *(gains.gamma * _SETTINGS.tick_s, gains.integral_gain * _SETTINGS.tick_s),
        *(_CONFIG["rate_limit_q16"] / 65536, 1 / _SETTINGS.step_mm[0]),
    )
    outputs = zip("ffiff", (1, 1, 2, 2, 1), strict=True)
    return [
        array("f", machine),
        count,
        *(array("f", column) for column in samples_mm.T),
        *(array(kind, bytes(4 * count * width)) for kind, width in outputs),
    ]


def _c_floats(tracker: Any, samples_mm: Floats) -> tuple[float, Floats]:
    arguments = _float_arguments(samples_mm)
    return time_c_us(to_c(tracker, "float"), arguments), np.column_stack(arguments[4:6])


def _plain(samples_mm: Floats) -> tuple[float, Floats]:
    machine, count, *arrays = _float_arguments(samples_mm)
    shapes = [(each.typecode, len(bytes(each))) for each in arrays]
    code = _PLAIN.format(machine=machine, count=count, shapes=shapes)
    source = Path(float_trackers.__file__).read_bytes()
    files = {"float_trackers.py": source, "in": bytes(arrays[0] + arrays[1])}
    spent_us, out = _on_micropython(code, files)
    return spent_us, np.frombuffer(out, "<f4").reshape(2, -1).T.astype(float)
