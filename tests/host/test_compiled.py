"""Kernels give Python's answers, and the cache never serves stale code."""

import os
import subprocess
import sys

import numpy as np
import pytest

from dtnd.native.loader import kernel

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


def test_code_is_compiled_once_and_again_when_a_constant_or_a_callee_changes(tmp_path):
    def run(scale, callee=""):
        command = [sys.executable, "-c", PROGRAM.format(scale=scale, callee=callee)]
        return subprocess.check_output(command, env={**os.environ, "DTND_CACHE": str(tmp_path)})

    assert run(2).split() == [b"6.5", b"-4.0", b"True"]
    assert run(2).split() == [b"6.5", b"-4.0", b"False"]
    assert run(3).split() == [b"9.5", b"-4.0", b"True"]
    assert run(3, "+ 1").split() == [b"10.5", b"-4.0", b"True"]


def test_an_array_with_gaps_is_refused():
    @kernel
    def first(values) -> float:
        return values[0]

    with pytest.raises(TypeError, match="contiguous"):
        first(np.ones((4, 2))[:, 0])
