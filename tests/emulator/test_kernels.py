"""Viper on the emulated RP2040 against the same source in CPython, bit for bit."""

import json
import zlib

import numpy as np
import pytest

from dtnd.board.config import board_config
from dtnd.emulator.pico import Pico
from dtnd.install.bundle import firmware_files
from dtnd.settings import Settings
from support.checked import kernels
from support.tracking_cases import CASES, TICKS, config_for, run_tracker

CONFIG = board_config(Settings())
ON_BOARD = """
import binascii, json
from dtnd_firmware.block import Block
from dtnd_firmware.tracker import Tracker
block, tracker = Block(%d), Tracker(json.load(open("%s.json")))
with open("%s.bin", "rb") as file:
    file.readinto(block.xs_q16)
    file.readinto(block.ys_q16)
tracker.track(block, block.capacity)
print(list(tracker.state), [binascii.crc32(getattr(block, name)) for name in %r])
del block
"""


@pytest.fixture(scope="module")
def pico(micropython_uf2):
    files = {**firmware_files(Settings()), "main.py": b""}
    for case, samples_mm in CASES.items():
        files[f"{case}.json"] = json.dumps(config_for(case, CONFIG)).encode()
        files[f"{case}.bin"] = np.rint(samples_mm.T * 65536).astype("<i4").tobytes()
    pico = Pico(micropython_uf2, files)
    pico.run(200)
    return pico


@pytest.mark.parametrize(("case", "flag"), [("smooth", 0), ("clamp", 1), ("singular", 1 << 16)])
def test_every_tick_and_the_final_state_are_identical(pico, case, flag):
    with kernels(lambda source: source):
        block, tracker = run_tracker(config_for(case, CONFIG), CASES[case])
    assert (np.array(block.flags) == flag).sum() > 300
    names = [name for name in vars(block) if name != "capacity"]
    checksums = [zlib.crc32(getattr(block, name)) for name in names]
    printed = pico.exec(ON_BOARD % (TICKS, case, case, names))
    assert printed == f"{tracker.state.tolist()} {checksums}\n"
