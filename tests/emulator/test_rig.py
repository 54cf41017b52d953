"""The rig itself: were it wrong, every timing test would be."""

import subprocess
import sys

import numpy as np
import pytest
import serial

from dtnd.emulator.decode import pulses
from dtnd.emulator.pico import BoardError, Pico
from dtnd.errors import DtndError

MPREMOTE = (sys.executable, "-m", "mpremote", "connect", "PORT")

# Plays a ring of eight 16-bit delays. A word n toggles GP2 after 32 n + 35 cycles of 4 µs.
RING = """
import rp2, uctypes, time, machine
@rp2.asm_pio(out_init=rp2.PIO.OUT_LOW, out_shiftdir=1, autopull=True, pull_thresh=16)
def toggle():
    out(x, 16)
    label("wait")
    jmp(x_dec, "wait")[31]
    mov(y, invert(y))
    mov(pins, y)
room = bytearray(32)
start = (uctypes.addressof(room) + 15) & ~15
for index in range(8):
    machine.mem16[start + 2 * index] = 3 * index
sm = rp2.StateMachine(0, toggle, freq=250_000, out_base=machine.Pin(2))
dma = rp2.DMA()
control = dma.pack_ctrl(size=1, inc_write=False, ring_size=4, treq_sel=0)
dma.config(read=start, write=0x50200010, count=801, ctrl=control, trigger=True)
sm.active(1)
"""
RING_GAPS_US = 4 * (32 * 3 * (np.arange(1, 801) % 8) + 35)
REWRITE = """
for text in ("new" * 2000, "newer" * 2000):
    with open("data", "w") as file:
        file.write(text)
"""


def gaps_us(pico):
    return np.diff([edge.time_us for edge in pico.edges])


@pytest.fixture
def pico(micropython_uf2):
    return Pico(micropython_uf2, {})


def test_exec_returns_what_is_printed_and_raises_what_is_raised(pico):
    assert pico.exec("print(6 * 7)") == "42\n"
    with pytest.raises(BoardError, match="ZeroDivisionError"):
        pico.exec("1 // 0")


def test_an_idle_usb_port_takes_no_time_from_the_cpu(pico):
    # Two instructions, of one cycle and two, at 125 MHz.
    code = """
import time
@micropython.asm_thumb
def spin(r0):
    label(again)
    sub(r0, 1)
    bne(again)
start = time.ticks_us()
spin(125_000)
print(time.ticks_us() - start)
"""
    assert int(pico.exec(code)) == pytest.approx(3000, abs=150)


@pytest.mark.parametrize(
    "meanwhile", ["time.sleep_ms(1300)", "for _ in range(2000): pass", "open('f', 'w').close()"]
)
def test_pio_fed_from_a_dma_ring_is_exact_whatever_the_cpu_does(micropython_uf2, meanwhile):
    pico = Pico(micropython_uf2, {}, erase_ms=400, program_ms=3)
    pico.watch(2)
    pico.exec(RING + meanwhile)
    pico.run(1400)
    np.testing.assert_allclose(gaps_us(pico), RING_GAPS_US, atol=0.001, rtol=0)


def test_a_delay_loop_that_is_stopped_keeps_the_rest_of_its_count(pico):
    pico.watch(2)
    pico.exec("""
import rp2, time, machine
@rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW)
def pulse():
    pull().side(0)
    mov(x, osr)
    label("wait")
    jmp(x_dec, "wait").side(1)[4]
sm = rp2.StateMachine(0, pulse, freq=1_000_000, sideset_base=machine.Pin(2))
sm.active(1)
sm.put(9_999)
time.sleep_ms(60)
sm.put(9_999)
time.sleep_ms(20)
sm.active(0)
time.sleep_ms(100)
sm.active(1)
time.sleep_ms(40)
""")
    whole_us, stopped_us = pulses(pico.edges, 2)[1]
    assert whole_us == pytest.approx(50_000, abs=0.001)
    assert stopped_us == pytest.approx(150_000, abs=1000)


def test_a_state_machine_waits_at_its_own_irq_flag_until_the_cpu_clears_it(pico):
    pico.watch(2)
    flags = pico.exec("""
import rp2, time, machine
@rp2.asm_pio(set_init=rp2.PIO.OUT_LOW)
def gate():
    irq(block, rel(4))
    set(pins, 1)
rp2.StateMachine(2, gate, freq=250_000, set_base=machine.Pin(2)).active(1)
time.sleep_ms(5)
print(machine.mem32[0x50200030])
""")
    assert (int(flags), pico.level(2)) == (1 << 6, 0)
    pico.exec("machine.mem32[0x50200030] = 1 << 6")
    assert pico.level(2) == 1


def test_flash_operations_stop_the_cpu_for_their_time(micropython_uf2):
    pico = Pico(micropython_uf2, {}, erase_ms=400, program_ms=3)
    spent_ms = pico.exec(f"import time\nt = time.ticks_ms(){REWRITE}print(time.ticks_ms() - t)")
    kinds = [operation.kind for operation in pico.flash_ops]
    stalled_ms = 400 * kinds.count("erase") + 3 * kinds.count("program")
    assert kinds.count("erase") >= 5
    assert 0 < int(spent_ms) - stalled_ms < 100
    assert pico.read_file("data") == b"newer" * 2000


@pytest.mark.parametrize("count", [1, 2, 35])
def test_a_power_cut_tears_one_flash_operation_and_the_board_boots_again(micropython_uf2, count):
    pico = Pico(micropython_uf2, {"data": b"old", "main.py": REWRITE.encode()})
    pico.cut_power_at_flash_op(count)
    pico.run(500)
    assert (pico.powered, len(pico.flash_ops)) == (False, count)
    assert pico.read_file("data") == (b"old" if count < 3 else b"new" * 2000)
    last = pico.flash_ops[-1]
    if last.kind == "program":
        page = bytes(pico.mcu.flash[last.address : last.address + 256])
        assert page[120:128] != b"\xff" * 8
        assert page[128:] == b"\xff" * 128
    again = Pico(micropython_uf2, filesystem=pico.filesystem())
    again.run(500)
    assert again.read_file("data") == b"newer" * 2000


def test_a_press_reaches_the_program_and_two_runs_agree(micropython_uf2):
    program = b"""
import machine, time
button, led = machine.Pin(14, machine.Pin.IN, machine.Pin.PULL_UP), machine.Pin(25, machine.Pin.OUT)
while True:
    led(not button())
    time.sleep_ms(2)
"""
    runs = []
    for _ in range(2):
        pico = Pico(micropython_uf2, {"main.py": program})
        pico.watch(25)
        pico.run(200)
        pico.press(14, 50)
        pico.run(20)
        runs.append(pico.edges)
    assert runs[0] == runs[1]
    np.testing.assert_allclose(pulses(runs[0], 25), [[200_000], [50_000]], atol=2500)


def test_a_reset_drops_the_outputs_and_frees_the_dma(micropython_uf2):
    program = RING + "time.sleep_ms(50)\nmachine.Pin(3, machine.Pin.OUT).on()\nmachine.reset()"
    pico = Pico(micropython_uf2, {"main.py": program.encode()})
    pico.watch(2, 3)
    pico.run_until(lambda: len(pulses(pico.edges, 3)[0]) == 2, 2000, step_ms=20)
    first_us, second_us = pulses(pico.edges, 3)[0]
    toggles_us = pulses(pico.edges, 2)[0]
    assert sum(toggles_us < first_us) == sum((first_us < toggles_us) & (toggles_us < second_us)) > 9


@pytest.mark.parametrize("socket", [False, True])
def test_stock_mpremote_copies_a_file(pico, tmp_path, socket):
    (tmp_path / "bytes").write_bytes(bytes(range(256)))
    result = pico.host(*MPREMOTE, "cp", "bytes", ":copy", socket=socket, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert pico.read_file("copy") == bytes(range(256))


def test_a_program_that_hangs_is_ended(pico):
    with pytest.raises(TimeoutError):
        pico.host(sys.executable, "-c", "import time; time.sleep(60)", timeout_s=0.2)


def test_a_served_board_answers_one_client_after_another(pico):
    pico.run(300)
    with pico.serve() as url:
        for number in (b"2", b"3"):
            with serial.serial_for_url(url, timeout=30) as port:
                port.write(number + b" * 1111\r")
                assert port.read_until(number * 4).endswith(number * 4)


@pytest.mark.parametrize("content", [b"", b"x" * 1024])
def test_a_file_that_is_no_image_is_refused(tmp_path, content):
    (tmp_path / "wrong.uf2").write_bytes(content)
    with pytest.raises(DtndError, match=r"wrong\.uf2"):
        Pico(tmp_path / "wrong.uf2")


def test_without_the_extra_the_message_names_it():
    code = "import sys; sys.modules['rp2040py'] = None; import dtnd.emulator.pico"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'DtndError: The emulator is not installed. Run: pip install ".[emulator]"' in (
        result.stderr
    )
