"""Operations that choose among their operands: the `if`, the index and the `max` of a graph."""

import gc
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from autograd.core.interop import to_float
from autograd.core.op import row
from autograd.core.value import Scalar, Value
from autograd.nested import elementwise, flatten, is_array, is_element, plain, shape, unflatten


class Undecided(Value):
    """A comparison whose answer may differ each time that compiled code runs: 1 or 0.

    Eager code never meets one, since there a comparison gives a bool.
    """

    __slots__ = ()

    def guard(self, branch: Callable[[], Any]) -> Any:
        """Call `branch`, whose failures count only where this comparison holds."""
        raise NotImplementedError

    def require(self) -> bool:
        """Make compiled code stop where this comparison fails. Tell whether to go on now."""
        raise NotImplementedError


def require(condition: Scalar, error: Callable[[], Exception]) -> None:
    """Raise `error()` unless `condition` holds: the check that `jit` can follow."""
    holds: Any = condition != 0
    if not (holds.require() if isinstance(holds, Undecided) else holds):
        raise error()


def _number(x: Scalar) -> float:
    return x._data if isinstance(x, Value) else to_float(x)


where_op = row(
    "where",
    lambda c, p, q: p if c else q,
    lambda y, c, p, q: (0.0, 1.0 * (c != 0), 1.0 * (c == 0)),
    *("0", "[{a} ≠ 0]", "[{a} = 0]"),
)


def where(condition: Any, p: Any, q: Any) -> Any:
    """Give `p` if `condition` holds, else `q`: the `if` that `jit` can follow.

    A branch that is given as a function is guarded: it counts only where it is taken.

    >>> x = Value(-2.0)
    >>> where(x > 0, x, 0.1 * x).data, where(x > 0, lambda: x * x.log(), x).data
    (-0.2, -2.0)
    """
    if type(condition) is bool and type(p) is float and type(q) is float:
        return p if condition else q
    if not is_element(condition):
        if callable(p) or callable(q):
            raise TypeError("a guarded branch needs a single condition: call where for each one")
        return elementwise(where, condition, p, q)
    holds: Any = (condition if isinstance(condition, Value) else to_float(condition)) != 0
    if isinstance(holds, Undecided):
        p = holds.guard(p) if callable(p) else p
        q = (holds == 0).guard(q) if callable(q) else q  # type: ignore[attr-defined]
        return where_op(condition, p, q)
    taken, other = (p, q) if holds else (q, p)
    taken = taken() if callable(taken) else taken
    if callable(other):  # never called, so it has no number to show
        other = Value(0.0) if _mentions_a_value(other) else 0.0
    return elementwise(partial(_decided, condition, holds), taken, other)


def _decided(condition: Scalar, holds: bool, taken: Scalar, other: Scalar) -> Scalar:
    # The branch not taken enters as a plain number: 0 times an infinite slope would be NaN.
    pair = (taken, _number(other)) if holds else (_number(other), taken)
    if not any(isinstance(x, Value) for x in (condition, taken, other)):
        return to_float(taken)
    operands = tuple([x if isinstance(x, Value) else to_float(x) for x in (condition, *pair)])
    return where_op.apply(operands, tuple(map(_number, operands)))


def _mentions_a_value(branch: Any) -> bool:
    """Tell whether a result should be a Value, as it would be if `branch` were the one taken."""
    if not hasattr(branch, "__code__"):
        return False
    named = map(branch.__globals__.get, branch.__code__.co_names)
    cells = gc.get_referents(*branch.__closure__ or ())
    return any(isinstance(_first(x), Value) for x in (*cells, *(branch.__defaults__ or ()), *named))


def _first(x: Any) -> Any:
    if is_array(x):
        return next(x.flat, None)
    return _first(x[0]) if isinstance(x, (list, tuple)) and x else x


def _position(i: float, count: int) -> int:
    if not (0 <= i < count and i == int(i)):
        raise ValueError(f"the index must be a whole number from 0 to {count - 1}")
    return int(i)


take_op = row(
    "take",
    lambda i, *xs: xs[_position(i, len(xs))],
    lambda y, i, *xs: (0.0, *[1.0 * (i == k) for k in range(len(xs))]),
    *("0", "[{x} is taken]"),
    lists=1,
)


def take(xs: Any, i: Any) -> Any:
    """Give `xs[i]`, an element or a row, by an index that may be data: one that `jit` can follow.

    >>> take([[1, 2], [3, 4]], 1), take([Value(5.0), Value(7.0)], 1).data
    ([3, 4], 7.0)
    """
    xs = plain(xs)
    if is_element(xs) or isinstance(xs, Mapping):
        raise TypeError(f"take needs a list or an array to index, got {type(xs).__name__}")
    if not is_element(i):
        return [take(xs, k) for k in i]
    if isinstance(i, Value) and isinstance(i == 0, Undecided):
        is_table = all(isinstance(row, list) for row in xs) and len(shape(xs[0])) == 1
        rows = xs if is_table else map(flatten, xs)
        return unflatten(xs[0], [take_op(i, *column) for column in zip(*rows, strict=True)])
    number = _number(i)
    try:
        return xs[_position(number, len(xs))]
    except ValueError as error:
        raise ValueError(f"take cannot find item {number:g}: {error}") from None


def _extreme(pick: Callable[[Sequence[float]], float]) -> Callable[..., float]:
    # Python's max and min keep or drop a NaN depending on where it stands.
    return lambda *xs: math.nan if any(map(math.isnan, xs)) else pick(xs)


def first_match(y: Any, *xs: Any) -> list[Any]:
    """Give a slope of 1 to the first of `xs` that equals `y`, and 0 to the others."""
    slopes, unclaimed = [], 1.0
    for x in xs:
        slopes.append(slope := unclaimed * (x == y))
        unclaimed = unclaimed - slope
    return slopes


maximum = row("maximum", _extreme(max), first_match, "[{x} is the first largest]")
minimum = row("minimum", _extreme(min), first_match, "[{x} is the first smallest]")
