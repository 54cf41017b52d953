"""Kernels give Python's answers, and the cache never serves stale code."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from dtnd.errors import CancelledError
from dtnd.install.bundle import compiled_package
from dtnd.native import loader
from dtnd.native.first_use import first_use
from dtnd.native.loader import kernel
from dtnd.progress import Progress

PROGRAM = """
import sys
import numpy as np
from dtnd.native.loader import kernel
from dtnd.geometry import Geometry
SCALE = {scale}
def helper(value):
    return value * SCALE {callee}
@kernel
def total(values, geometry, divisor: int) -> float:
    values[0, 1] = -7 // divisor
    return helper(values[1, 0]) + geometry.anchor_y_mm
values = np.array([[0.0, 0], [3, 0]])
print(total(values, Geometry(0.0, 1.0, 0.5), 2), values[0, 1], "numba" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    def run(scale, callee=""):
        command = [sys.executable, "-c", PROGRAM.format(scale=scale, callee=callee)]
        return subprocess.check_output(command, env={**os.environ, "DTND_CACHE": str(tmp_path)})

    return run


def test_code_is_compiled_once_and_again_when_a_constant_or_a_callee_changes(run):
    assert run(2).split() == [b"6.5", b"-4.0", b"True"]
    assert run(2).split() == [b"6.5", b"-4.0", b"False"]
    assert run(3).split() == [b"9.5", b"-4.0", b"True"]
    assert run(3, "+ 1").split() == [b"10.5", b"-4.0", b"True"]


def test_a_damaged_kernel_is_compiled_again(run, tmp_path):
    run(2)
    [cached] = tmp_path.rglob("*.o")
    whole = cached.read_bytes()
    for damaged in (b"", whole[:-100]):
        cached.write_bytes(damaged)
        assert run(2).split() == [b"6.5", b"-4.0", b"True"]
    assert run(2).split() == [b"6.5", b"-4.0", b"False"]


def test_damaged_firmware_is_never_bundled(tmp_path, monkeypatch):
    monkeypatch.setenv("DTND_CACHE", str(tmp_path))
    package = compiled_package("armv6m")
    for number, cached in enumerate(tmp_path.rglob("*.mpy")):
        data = cached.read_bytes()
        cached.write_bytes([b"", data[:-1], data[:-1] + bytes([data[-1] ^ 1])][number % 3])
    assert compiled_package("armv6m") == package
    assert all(code.startswith(b"M") for code in package.values())


def test_the_results_type_is_numbas_and_not_the_annotations():
    @kernel
    def half(number) -> "float":
        return number / 2

    @kernel
    def is_odd(number):
        return number % 2 == 1

    @kernel
    def nothing(number) -> "None":
        return

    @kernel
    def pair(number):
        return number, number

    assert (half(3), is_odd(3), is_odd(2), nothing(3)) == (1.5, True, False, None)
    with pytest.raises(TypeError, match="one number"):
        pair(3)


def test_a_callee_is_compiled_once_whatever_constants_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("DTND_CACHE", str(tmp_path))

    @kernel
    def both_ways(number):
        return _stepped(number, 1) * _stepped(number, -1)

    assert both_ways(5) == 24
    assert len(loader._jitted(_stepped).overloads) == 1


def _stepped(number, way):
    return number + way


def test_another_numba_compiles_afresh(tmp_path, monkeypatch):
    monkeypatch.setenv("DTND_CACHE", str(tmp_path))

    def twice(number):
        return 2 * number

    assert numba.__version__.encode() in b"".join(loader._toolchain()[-1])
    kernel(twice)(1)
    monkeypatch.setattr(loader, "_toolchain", lambda: "another")
    kernel(twice)(1)
    assert len(list(tmp_path.rglob("*.o"))) == 2


def test_an_array_with_gaps_is_refused():
    @kernel
    def first(values) -> float:
        return values[0]

    with pytest.raises(TypeError, match="contiguous"):
        first(np.ones((4, 2))[:, 0])


def test_the_rehearsal_compiles_what_a_plan_needs(tmp_path):
    program = """
import sys
from dtnd.planning.motion import plan_route
from dtnd.planning.route import Route
from dtnd.settings import Settings
plan_route(Route.from_strokes([[(0, 0), (20, 5), (9, 30)], [(5, 5)]]), Settings(), {})
sys.exit("numba" in sys.modules)
"""
    for arguments in (["-m", "dtnd.planning.rehearsal"], ["-c", program]):
        environment = {**os.environ, "DTND_CACHE": str(tmp_path)}
        subprocess.run([sys.executable, *arguments], env=environment, check=True)


def test_compiling_is_announced_and_can_be_cancelled(tmp_path, monkeypatch):
    monkeypatch.setenv("DTND_CACHE", str(tmp_path))
    stages = []

    @kernel
    def twice(number):
        return 2 * number

    with pytest.raises(CancelledError), first_use(Progress(cancelled=True)):
        twice(1)
    with first_use(Progress(lambda stage, _: stages.append(stage))):
        assert (twice(1), twice(2)) == (2, 4)
    assert stages == ["Compiling, for the first use only"]
