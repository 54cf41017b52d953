"""Replays calls in MicroPython's own qemu port, which imports the firmware as a board does."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cross_check.calls import Call, Memory, Placed
from dtnd.install.bundle import compiled_package

_RAM_START = 0x8000_0000


class Target(NamedTuple):
    architecture: str  # as on the board
    build: str
    qemu: str
    machine: str
    ram_bytes: int
    ours: int  # where in that RAM MicroPython leaves room for the calls


RV32 = Target("rv32imc", "VIRT_RV32", "qemu-system-riscv32 -bios none", "virt", 128 << 20, 16 << 20)
CORTEX_M33 = Target("armv6m", "cortex_m33", "qemu-system-arm", "mps2-an505", 16 << 20, 0)


def replay(target: Target, calls: list[Call], tree: Path) -> list[str]:
    """Every difference from CPython."""
    memory = Memory(_RAM_START + target.ours)

    def span(data: bytes) -> tuple[int, int]:
        return memory.add(data), len(data)

    package = compiled_package(target.architecture)
    files = {f"/{name}": span(code) for name, code in package.items()}
    placed = [memory.place(call) for call in calls]
    orders = [span(_order(each)) for each in placed]
    script = Path(__file__).with_name("guest.py").read_text()
    script += f"\nreplay({files}, {span(json.dumps(orders).encode())})"
    with TemporaryDirectory() as folder:
        # The guest's RAM is a file, which carries the calls in and the results out.
        ram = Path(folder) / "ram"
        with ram.open("w+b") as file:
            file.truncate(target.ram_bytes)
            file.seek(target.ours)
            file.write(memory.data)
            file.flush()
            console = _run_guest(target, tree, ram, script)
            file.seek(target.ours)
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


def _run_guest(target: Target, tree: Path, ram: Path, script: str) -> str:
    command = [
        *target.qemu.split(),
        *("-machine", f"{target.machine},memory-backend=ram", "-semihosting"),
        *("-object", f"memory-backend-file,id=ram,size={target.ram_bytes},mem-path={ram},share=on"),
        *("-nographic", "-monitor", "null", "-serial", "stdio"),
        *("-kernel", str(tree / f"ports/qemu/build-{target.build}/firmware.elf")),
    ]
    # Two entries for the raw REPL. Resetting ends qemu, whether or not the first one raised.
    keys = f"\r\r\x01{script}\x04import machine; machine.reset()\x04"
    result = subprocess.run(command, input=keys.encode(), stdout=subprocess.PIPE, timeout=300)
    return result.stdout.decode(errors="replace")
