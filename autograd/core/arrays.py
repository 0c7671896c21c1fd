"""NumPy's functions on Values, answered by the engine's own.

On a plain array of objects, NumPy calls a method of each element, and decides `np.maximum`,
`np.where` and `x > 0` by `bool`, which `jit` cannot follow. A Value or a `ValueArray` is asked
first, and answers here.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.core.choosing import maximum, minimum, where
from autograd.core.op import OPS
from autograd.core.value import Value
from autograd.nested import elementwise, is_element

_CONDITIONS: dict[str, Callable[..., Any]] = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "logical_and": lambda a, b: (a != 0) & (b != 0),
    "logical_or": lambda a, b: (a != 0) | (b != 0),
    "logical_not": lambda a: a == 0,
    "invert": lambda a: a ^ True,
    "isnan": lambda a: a != a,
    "isinf": lambda a: abs(a) == math.inf,
    "isfinite": lambda a: abs(a) < math.inf,
}
_OTHER_NAMES: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "float_power": operator.pow,
    "fabs": abs,
    **dict.fromkeys(["radians", "deg2rad"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["degrees", "rad2deg"], lambda x: x * (180 / math.pi)),
    "sign": lambda x: 1.0 * (x > 0) - (x < 0),
    "exp2": lambda x: 2.0**x,
    "expit": OPS["sigmoid"],
}


class ValueArray(np.ndarray[Any, Any]):
    """An array of Values, and perhaps plain numbers, as `jit` passes to a function.

    >>> xs = np.array([Value(-1.0), Value(2.0)]).view(ValueArray)
    >>> [y.data for y in np.where(xs > 0, np.maximum(xs, 3), 0)]
    [0.0, 3.0]
    """

    def __array_ufunc__(self, *args: Any, **options: Any) -> Any:
        return apply_ufunc(*args, **options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if _engine_has(function, args):
            return apply_function(function, args, options)
        return _wrapped(super().__array_function__(function, types, args, options))


def apply_ufunc(ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    """Run a ufunc on Values, by the row of the table that has its name if there is one."""
    name = ufunc.__name__
    f = _CONDITIONS.get(name) or _OTHER_NAMES.get(name) or _row_named(name)
    if f and method == "__call__" and not options and all(map(is_element, inputs)):
        return f(*[x.item() if isinstance(x, (np.generic, np.ndarray)) else x for x in inputs])
    inputs, out = tuple(map(_unwrapped, inputs)), options.get("out")
    if out:
        options["out"] = tuple(map(_unwrapped, out))
    holds_objects = any(getattr(x, "dtype", None) == "object" for x in inputs)
    if f and holds_objects and name not in ("add", "subtract", "multiply", "divide"):
        ufunc = np.frompyfunc(f, ufunc.nin, 1, identity=None)
        options.pop("dtype", None)
    with np.errstate(all="ignore"):  # the engine raises errors of its own
        result = getattr(ufunc, method)(*inputs, **options)
    if name in _CONDITIONS and all(type(y) is bool for y in getattr(result, "flat", [None])):
        return result.astype(bool)
    return out[0] if out else _wrapped(result)


def apply_function(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Run one of NumPy's other functions on Values."""
    if not _engine_has(function, args):
        return _wrapped(function._implementation(*args, **options))
    if function is np.where:
        return _wrapped(elementwise(where, *args))
    x, *bounds = args
    by_name = [options.get(f"a_{k}", options.get(k)) for k in ("min", "max")]
    low, high = bounds + by_name[len(bounds) :]
    x = x if low is None else maximum(x, low)
    return _wrapped(x if high is None else minimum(x, high))


def _engine_has(function: Any, args: tuple[Any, ...]) -> bool:
    return (function is np.where and len(args) == 3) or (function is np.clip and 0 < len(args) < 4)


def _row_named(name: str) -> Any:
    return OPS.get(name) or next((op for op in OPS.values() if name in op.aliases.split()), None)


def _unwrapped(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, (Value, ValueArray)) else x


def _wrapped(x: Any) -> Any:
    return x.view(ValueArray) if type(x) is np.ndarray and x.dtype == object else x
