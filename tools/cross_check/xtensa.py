"""Replays calls on Xtensa, where no MicroPython runs under qemu.

A kernel's machine code is lifted out of its .mpy into a small Linux program. That supplies the
few runtime routines that a viper function needs, with plain words for Python's objects.
"""

import importlib
import struct
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cross_check.calls import Call, Memory
from dtnd.install.bundle import compiled_package
from dtnd_firmware.viper import KERNELS

_BASE = 0x0040_0000
_HEADERS = struct.Struct("<16sHHIIIIIHHHHHH8I")  # ELF's own, and one segment's
_WRITE, _EXIT = 13, 118
# Indexes in MicroPython's table of runtime routines, from py/nativeglue.h.
_FROM_OBJECT, _TO_OBJECT, _FLOOR_DIVIDE, _MODULO, _ROUTINES = 3, 4, 46, 47, 80
_MISSING_ROUTINE = 99


def _instruction(bits: int, t: int = 0, s: int = 0, r: int = 0, byte: int = 0) -> bytes:
    return (bits | t << 4 | s << 8 | r << 12 | (byte & 0xFF) << 16).to_bytes(3, "little")


def _operation(code: int, result: int, left: int, right: int) -> bytes:
    return _instruction(0, right, left, result, code)


def _load(register: int, base: int, word: int) -> bytes:
    return _instruction(0x2002, register, base, byte=word)


def _store(register: int, base: int, word: int) -> bytes:
    return _instruction(0x6002, register, base, byte=word)


def _set(register: int, value: int) -> bytes:
    return _instruction(0xA002, register, byte=value)


def _add_small(result: int, source: int, value: int) -> bytes:
    return _instruction(0xC002, result, source, byte=value)


def _unless(branch: int, register: int, code: bytes) -> bytes:
    return _instruction(branch | len(code) - 1 << 12, s=register) + code


_ADD, _XOR, _QUOTIENT, _REMAINDER = 0x80, 0x30, 0xD2, 0xF2
_ZERO, _NOT_NEGATIVE = 0x16, 0xD6
_ENTRY, _RETURN, _SYSCALL = _instruction(0x4136), _instruction(0x90), _instruction(0x5000)
_CALL_A8 = _instruction(0x8E0)


def _division(operation: int, correction: bytes) -> bytes:
    """a2 by a3, corrected as Python wants where a remainder's sign is not the divisor's."""
    signs_differ = _operation(_XOR, 5, 4, 3) + _unless(_NOT_NEGATIVE, 5, correction)
    divide = _operation(_REMAINDER, 4, 2, 3) + _operation(operation, 2, 2, 3)
    return _ENTRY + divide + _unless(_ZERO, 4, signs_differ) + _RETURN


def _exit(status: int) -> bytes:
    return _set(2, _EXIT) + _set(6, status) + _SYSCALL


def _add_function_object(memory: Memory) -> int:
    """Every word leads on, so the offsets of context, constants and table do not matter."""
    routines = [memory.add(_ENTRY + _exit(_MISSING_ROUTINE))] * _ROUTINES
    routines[_FROM_OBJECT] = routines[_TO_OBJECT] = memory.add(_ENTRY + _RETURN)
    routines[_FLOOR_DIVIDE] = memory.add(_division(_QUOTIENT, _add_small(2, 2, -1)))
    routines[_MODULO] = memory.add(_division(_REMAINDER, _operation(_ADD, 2, 2, 3)))
    address = memory.add_words(*routines)
    for _ in ("constants", "context", "function"):
        address = memory.add_words(*[address] * 256)
    return address


def _machine_code(kernel: Any, tree: Path, folder: Path) -> bytes:
    sys.path += [str(tree / name) for name in ("tools", "py") if str(tree / name) not in sys.path]
    tool: Any = importlib.import_module("mpy-tool")
    tool.config.MICROPY_QSTR_BYTES_IN_LEN = tool.config.MICROPY_QSTR_BYTES_IN_HASH = 1
    tool.config.native_arch, tool.global_qstrs = tool.MP_NATIVE_ARCH_NONE, tool.GlobalQStrList()
    module = folder / "module.mpy"
    module.write_bytes(compiled_package("xtensawin")[kernel.__module__.replace(".", "/") + ".mpy"])
    children = tool.read_mpy(str(module)).raw_code.children
    # Viper functions have no names there, but keep their order.
    codes = [child.fun_data for child in children if child.code_kind == tool.MP_CODE_NATIVE_VIPER]
    kernels = [each for each in KERNELS if each.__module__ == kernel.__module__]
    return bytes(dict(zip(kernels, codes, strict=True))[kernel])


def _add_main(memory: Memory, orders: Sequence[tuple[int, ...]]) -> int:
    """Make each call, then print the memory. Returns the entry point."""
    code = b""
    for _ in orders:
        # a7 walks over the orders: code, function object, argument count, arguments, result.
        code += _load(8, 7, 0) + _load(10, 7, 1) + _load(11, 7, 2) + _set(12, 0) + _load(13, 7, 3)
        code += _CALL_A8 + _load(8, 7, 4) + _store(10, 8, 0) + _add_small(7, 7, 20)
    code += _set(2, _WRITE) + _set(6, 1) + _load(3, 7, 0) + _load(4, 7, 1) + _SYSCALL + _exit(0)
    table = memory.add_words(*(word for order in orders for word in order), _BASE, len(memory.data))
    memory.add_words(table)
    load_word_before = _instruction(0xFFFF01, 7)
    return memory.add(load_word_before + code)


def _as_program(memory: Memory, entry: int) -> bytes:
    size = len(memory.data)
    elf = (b"\x7fELF\1\1\1", 2, 94, 1, entry, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    segment = (1, 0, _BASE, _BASE, size, size, 0b111, 4096)
    return _HEADERS.pack(*elf, *segment) + memory.data[_HEADERS.size :]


def replay(calls: list[Call], tree: Path) -> list[str]:
    """Every difference from CPython."""
    memory = Memory(_BASE)
    memory.add(bytes(_HEADERS.size))
    function = _add_function_object(memory)
    with TemporaryDirectory() as name:
        folder = Path(name)
        kernels = {call.kernel for call in calls}
        code = {kernel: memory.add(_machine_code(kernel, tree, folder)) for kernel in kernels}
        memory.add(bytes(4096))  # qemu is slow to write on a page that holds code
        placed = [memory.place(call) for call in calls]
        orders = [
            (code[call.kernel], function, len(arguments), memory.add_words(*arguments), result)
            for call, arguments, result in placed
        ]
        program = folder / "program"
        program.write_bytes(_as_program(memory, _add_main(memory, orders)))
        program.chmod(0o700)
        command = ["qemu-xtensa", "-cpu", "dc233c", str(program)]
        result = subprocess.run(command, capture_output=True, timeout=300, cwd=folder)
    if result.returncode == _MISSING_ROUTINE:
        return ["A kernel calls MicroPython's runtime: it uses an object, or a global."]
    if result.returncode:
        return [f"qemu ended with {result.returncode}: {result.stderr.decode(errors='replace')}"]
    memory.data[:] = result.stdout
    return [difference for each in placed for difference in memory.differences(each)]
