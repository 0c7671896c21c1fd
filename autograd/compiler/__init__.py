"""Compile scalar code: trace it once, lower the graph to a flat tape, and run that natively.

`tracing` turns a function into a `Program`, and `native` turns that into machine code. `function`
joins them for `jit`, and `jobs` and `training` for `nn`, which also uses `announcing` and
`checksum` to tell of changes. NumPy and llvmlite load only when something is compiled.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, overload

from autograd.compiler.errors import TraceError
lazy from autograd.compiler.function import Compiled

__all__ = ["TraceError", "jit"]


@overload
def jit(f: Callable[..., Any], *, frozen: bool = False, strict: bool = True) -> Compiled: ...
@overload
def jit(*, frozen: bool = False, strict: bool = True) -> Callable[..., Compiled]: ...
def jit(f: Any = ..., *, frozen: bool = False, strict: bool = True) -> Any:
    """Compile a function of Values into one of numbers and arrays.

    With `frozen`, all that `f` reads, except Values, counts as it is when `f` is first traced.
    Without `strict`, a result may be inf or NaN, as in NumPy, where eager code would raise.

    >>> fast = jit(lambda x, ys: x * (ys[0] + ys[1]))
    >>> fast(2, [3, 4])
    14.0
    >>> fast.value_and_grad(2, [3, 4])
    (14.0, (7.0, array([2., 2.])))
    >>> fast.map([1, 2], [[3, 4], [5, 6]])
    array([ 7., 22.])
    """
    require_extra()
    if f is ...:
        return partial(jit, frozen=frozen, strict=strict)
    return Compiled(f, frozen, strict)


@cache
def require_extra() -> None:
    """Say how to install the compiler's libraries if they are missing."""
    if not (find_spec("llvmlite") and find_spec("numpy")):
        raise ImportError(
            'jit needs llvmlite and NumPy: in your clone of stepgrad, run pip install ".[jit]"'
        )
