"""Find the C library's function for a row of the table whose `forward` comes from `math`."""

import ctypes
import inspect
import math
import os
from functools import cache

from autograd.core.op import Op

_RENAMED = {"gamma": "tgamma"}  # what C calls gamma is its logarithm
_NOT_ON_DOUBLES = ("is", "signbit", "frexp", "ldexp", "modf")


def math_name(op: Op) -> str | None:
    """Name the function of `math` that `op` computes, itself or through a wrapper."""
    function = inspect.unwrap(op.forward)
    name = getattr(function, "__name__", "")
    return name if getattr(math, name, None) is function else None


@cache
def c_function(op: Op) -> int | None:
    """Give the address of the C function that does what `op.forward` does, if there is one."""
    name = math_name(op)
    if name is None or name.startswith(_NOT_ON_DOUBLES):
        return None
    return c_address(_RENAMED.get(name, name), on_windows="ucrtbase")


def c_address(name: str, on_windows: str) -> int | None:
    """Look a function up in this process, or in a library of Windows."""
    function = getattr(ctypes.CDLL(on_windows if os.name == "nt" else None), name, None)
    return function and ctypes.cast(function, ctypes.c_void_p).value
