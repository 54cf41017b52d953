"""Replays calls in MicroPython's own RV32 port, which imports the firmware as a board does."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from cross_check.calls import Call, Memory, Placed
from dtnd.install.bundle import compiled_package

_RAM_START, _RAM_BYTES = 0x8000_0000, 128 << 20
_OURS = 16 << 20  # well above MicroPython


def replay(calls: list[Call], tree: Path) -> list[str]:
    """Every difference from CPython."""
    memory = Memory(_RAM_START + _OURS)

    def span(data: bytes) -> tuple[int, int]:
        return memory.add(data), len(data)

    files = {f"/{name}": span(code) for name, code in compiled_package("rv32imc").items()}
    placed = [memory.place(call) for call in calls]
    orders = [span(_order(each)) for each in placed]
    script = Path(__file__).with_name("rv32_guest.py").read_text()
    script += f"\nreplay({files}, {span(json.dumps(orders).encode())})"
    with TemporaryDirectory() as folder:
        # The guest's RAM is a file, which carries the calls in and the results out.
        ram = Path(folder) / "ram"
        with ram.open("w+b") as file:
            file.truncate(_RAM_BYTES)
            file.seek(_OURS)
            file.write(memory.data)
            file.flush()
            console = _run_guest(tree, ram, script)
            file.seek(_OURS)
            file.readinto(memory.data)
    if "Traceback" in console:
        return [console]
    return [difference for each in placed for difference in memory.differences(each)]


def _order(placed: Placed) -> bytes:
    kernel = placed.call.kernel
    arguments = [
        value if isinstance(given, int) else (value, len(given))
        for value, given in zip(placed.arguments, placed.call.before, strict=True)
    ]
    order = kernel.__module__, kernel.__name__, placed.result_address, arguments
    return json.dumps(order).encode()


def _run_guest(tree: Path, ram: Path, script: str) -> str:
    command = [
        "qemu-system-riscv32",
        *("-machine", "virt,memory-backend=ram", "-bios", "none", "-semihosting"),
        *("-object", f"memory-backend-file,id=ram,size={_RAM_BYTES},mem-path={ram},share=on"),
        *("-nographic", "-monitor", "null", "-serial", "stdio"),
        *("-kernel", str(tree / "ports/qemu/build-VIRT_RV32/firmware.elf")),
    ]
    # Two entries for the raw REPL. Resetting ends qemu, whether or not the first one raised.
    keys = f"\r\r\x01{script}\x04import machine; machine.reset()\x04"
    result = subprocess.run(command, input=keys.encode(), stdout=subprocess.PIPE, timeout=300)
    return result.stdout.decode(errors="replace")
