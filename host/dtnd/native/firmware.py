"""Chooses how the firmware's viper functions run on the host: as Python, or compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any

from dtnd.native.loader import kernel
from dtnd_firmware import viper

_compiled = cache(kernel)


def swap_kernels(wrap: Callable[[Any], Any]) -> None:
    """Replace each viper function that has been imported by `wrap` of its Python source."""
    for function in viper.KERNELS:
        function.__globals__[function.__name__] = wrap(function)


def compile_kernels() -> None:
    """Run the viper functions as machine code from here on."""
    swap_kernels(_compiled)
