"""Uploads on real MicroPython, where a host dies at the worst moment."""

import binascii
import json
import random

import pytest

from dtnd.board.files import escaped
from dtnd.simulation.emulated import ask
from support.fake_board import path_bytes
from support.rig import BUTTON, DTND, Rig

OLD = path_bytes(b"old!")
# The other chips' way of reading is plain Python, so a Pico can run it too.
AS_AN_ESP32 = b"""from dtnd_firmware import stdin_block, wake
class sys: platform = "esp32"
stdin_block.sys = sys
wake.run()"""


def put_line(data, start, end):
    words = f"put draw.path {start} {binascii.crc32(data[:end])} {escaped(data[start:end])}"
    return f"\r#dtnd {start} file {words}\r".encode("latin-1")


def break_off_and_go_on(rig, folder):
    data = path_bytes(random.Random(1).randbytes(900))
    (folder / "x.path").write_bytes(data)
    rig.write(put_line(data, 0, 600))
    assert b" 0 ok 600" in rig.read_until(b"600\r\n")
    rig.write(put_line(data + b"x" * 14_000, 600, 15_000)[:200])
    assert b" 600 damaged " in rig.read_until(b"\n", max_ms=600)
    rig.run(3100)
    assert (rig.read_file("draw.path"), rig.read_file("draw.path.new")) == (OLD, data[:600])
    assert ask(rig)["state"] == "ready"
    assert not rig.host(*DTND, "upload", "x.path", "--port", "PORT", cwd=folder).returncode
    assert rig.read_file("draw.path") == data


def test_half_a_chunk_is_given_up_and_the_upload_then_goes_on(micropython_uf2, tmp_path):
    break_off_and_go_on(Rig(micropython_uf2, OLD), tmp_path)


@pytest.mark.long
def test_the_same_as_an_esp32_reads(micropython_uf2, tmp_path):
    break_off_and_go_on(Rig(micropython_uf2, OLD, files={"main.py": AS_AN_ESP32}), tmp_path)


@pytest.mark.long
def test_the_same_in_a_firmware_that_the_button_started(micropython_uf2, tmp_path):
    """It then runs inside a callback, where MicroPython runs no others."""
    rig = Rig(micropython_uf2, files={"draw.path": b""})
    rig.exec(f"with open('draw.path', 'wb') as file: file.write({OLD[:-1]!r})")
    rig.press(BUTTON, 100)
    assert rig.wait_for_rest()["outcome"] == "truncated"
    rig.write(put_line(b"x" * 9000, 0, 9000)[:200])
    assert b" 0 damaged " in rig.read_until(b"damaged ", max_ms=600)
    assert ask(rig)["state"] == "ready"


@pytest.mark.long
def test_status_frees_a_board_that_was_left_in_the_middle_of_a_paste(micropython_uf2):
    rig = Rig(micropython_uf2, OLD)
    rig.exec("pass")
    rig.write(b"\x05A\x01open('draw.path','wb').write(b'half a")
    rig.run(50)
    status = rig.host(*DTND, "status", "--json", "--port", "PORT", timeout_s=60)
    assert json.loads(status.stdout)["state"] == "ready"
    assert rig.read_file("draw.path") == OLD
