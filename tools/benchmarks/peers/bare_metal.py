"""Builds a C kernel with the Pico SDK, and times it on the emulator with no MicroPython."""

import hashlib
import subprocess
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.machines import pico_micropython
from dtnd.emulator.decode import pulses
from dtnd.emulator.pico import Pico
from dtnd.files.disk import cache_folder
from dtnd.hardware import uf2

_HERE = Path(__file__).parent
_ARGUMENTS_AT = 0x10000  # from the start of RAM, as in main.c
_RAM = 0x2000_0000


def _build(kernel: str) -> Path:
    sdk = (pico_micropython("--source") / "lib" / "pico-sdk").resolve()
    # CMake ties a build folder to its source folder.
    folder = cache_folder() / "peers" / hashlib.sha256(bytes(_HERE)).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.inc").write_text(kernel)
    for command in (["-S", _HERE, "-B", folder, f"-DPICO_SDK_PATH={sdk}"], ["--build", folder]):
        result = subprocess.run(["cmake", *map(str, command)], capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"The C peer does not build:\n{result.stderr}")
    image = folder / "peer.uf2"
    image.write_bytes(uf2.encode((folder / "peer.bin").read_bytes()))
    return image


def time_c_us(kernel: str, arguments: Sequence[Any]) -> float:
    """Call the kernel once. Arguments are ints and arrays, and the arrays come back changed."""
    pico = Pico(_build(kernel))
    ram, words, spans = pico.mcu.sram, array("i"), []
    end = _ARGUMENTS_AT + 4 * len(arguments)
    for each in arguments:
        words.append(each if isinstance(each, int) else _RAM + end)
        if not isinstance(each, int):
            view = memoryview(each).cast("B")
            spans.append((view, slice(end, end := end + len(view))))
            ram[spans[-1][1]] = view
    ram[_ARGUMENTS_AT : _ARGUMENTS_AT + 4 * len(words)] = words.tobytes()
    pico.watch(0)
    pico.run_until(lambda: len(pico.edges) == 2, 5000)
    for view, span in spans:
        view[:] = ram[span]
    return float(pulses(pico.edges, 0)[1][0])
