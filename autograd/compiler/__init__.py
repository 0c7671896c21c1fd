"""Compile scalar code: trace it once, lower the graph to a flat tape, and run that natively.

`trace` records a `program`; `tape` lays it out in memory; `kernel` interprets it. NumPy and
llvmlite load only when something is compiled.
"""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from autograd.compiler.errors import TraceError

if TYPE_CHECKING:
    from autograd.compiler.function import Compiled

__all__ = ["TraceError", "jit"]


def jit(f: Callable[..., Any]) -> Compiled:
    """Compile a function of Values into one of numbers and arrays.

    >>> fast = jit(lambda x, ys: x * (ys[0] + ys[1]))
    >>> fast(2, [3, 4])
    14.0
    >>> fast.value_and_grad(2, [3, 4])
    (14.0, (7.0, array([2., 2.])))
    >>> fast.map([1, 2], [[3, 4], [5, 6]])
    array([ 7., 22.])
    """
    require_extra()
    from autograd.compiler.function import Compiled

    return Compiled(f)


def require_extra() -> None:
    """Say how to install the compiler's libraries if they are missing."""
    if not (find_spec("llvmlite") and find_spec("numpy")):
        raise ImportError(
            'jit needs llvmlite and NumPy: in your clone of stepgrad, run pip install ".[jit]"'
        )
