"""Calls of the firmware's kernels as CPython made them, and their place in a target's memory."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dtnd.native.firmware import swap_kernels


class Call(NamedTuple):
    """Each argument before and after the call: an int, or a buffer's bytes."""

    kernel: Any
    before: list[int | bytes]
    after: list[int | bytes]
    result: int


class Placed(NamedTuple):
    """A call in memory, with an address for each buffer and for the result."""

    call: Call
    arguments: list[int]
    result_address: int


def record(action: Callable[[], object]) -> list[Call]:
    """Every call of a kernel that the action makes."""
    calls: list[Call] = []

    def frozen(arguments: tuple[Any, ...]) -> list[int | bytes]:
        """A buffer that is passed twice stays one object, so that it gets one address."""
        copies = {id(each): bytes(each) for each in arguments if not isinstance(each, int)}
        return [copies.get(id(each), each) for each in arguments]

    def recorded(kernel: Any) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            before = frozen(arguments)
            result: int = kernel(*arguments)
            calls.append(Call(kernel, before, frozen(arguments), result))
            return result

        return call

    swap_kernels(recorded)
    action()
    return calls


class Memory:
    """Bytes that a target will find at `base`."""

    def __init__(self, base: int) -> None:
        self.base = base
        self.data = bytearray()

    @property
    def end(self) -> int:
        return self.base + len(self.data)

    def add(self, data: bytes) -> int:
        """Append, keeping to word boundaries, and return the address."""
        address = self.end
        self.data += data + bytes(-len(data) % 4)
        return address

    def add_words(self, *words: int) -> int:
        return self.add(np.array(words, np.int64).astype("<u4").tobytes())

    def place(self, call: Call) -> Placed:
        buffers = {id(each): each for each in call.before if isinstance(each, bytes)}
        addresses = {key: self.add(data) for key, data in buffers.items()}
        arguments = [each if isinstance(each, int) else addresses[id(each)] for each in call.before]
        return Placed(call, arguments, self.add_words(~call.result))

    def differences(self, placed: Placed) -> Iterator[str]:
        """How `data`, as the target left it, differs from what CPython made of the call."""
        call = placed.call
        names = [*call.kernel.__code__.co_varnames[: len(call.after)], "the result"]
        wanted = [*call.after, call.result.to_bytes(4, "little", signed=True)]
        addresses = [*placed.arguments, placed.result_address]
        for name, ours, address in zip(names, wanted, addresses, strict=True):
            if isinstance(ours, bytes):
                theirs = self.data[address - self.base : address - self.base + len(ours)]
                if ours != theirs:
                    at = next(i for i in range(len(ours)) if ours[i] != theirs[i]) & ~3
                    yield (
                        f"{call.kernel.__name__}: {name} at byte {at} holds "
                        f"{theirs[at : at + 4].hex()}, not {ours[at : at + 4].hex()}"
                    )
