"""Stand-ins for the names that MicroPython's compiler knows by itself.

The board never calls these. They let CPython run, and mypy check, the same source.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any, TypeAlias, TypeVar

    Function = TypeVar("Function", bound=Callable[..., int])
    ptr32: TypeAlias = array[int]
    ptr16: TypeAlias = array[int] | memoryview
    ptr8: TypeAlias = bytearray
else:
    ptr32 = ptr16 = ptr8 = object

# Every viper function, so that the host can compile them or check their arithmetic.
KERNELS: "list[Any]" = []


def const(value: int) -> int:
    return value


class micropython:
    @staticmethod
    def viper(function: "Function") -> "Function":
        KERNELS.append(function)
        return function
