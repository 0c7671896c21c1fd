"""Many dots with one vector, which is what a layer is."""

from collections.abc import Iterable, Sequence
from typing import Any

from autograd.core.interop import to_float
from autograd.core.table import dot, dot_op
from autograd.core.value import Scalar, Value


def matvec(rows: Iterable[Sequence[Scalar]], xs: Iterable[Scalar]) -> list[Any]:
    """Return `[dot(row, xs) for row in rows]`, sooner: the numbers of `xs` are read only once.

    >>> [y.data for y in matvec([[Value(1), Value(2)], [Value(3), 4]], [10, 1])]
    [12.0, 34.0]
    """
    xs = tuple([x if type(x) is float or isinstance(x, Value) else to_float(x) for x in xs])
    numbers = [x._data if isinstance(x, Value) else x for x in xs]
    results = []
    for row in rows:
        try:
            weights = [w._data for w in row]  # type: ignore[union-attr]
        except AttributeError:  # a plain number
            weights = []
        if len(weights) == len(xs) > 0:
            results.append(dot_op.apply((*row, *xs), tuple(weights + numbers)))
        else:
            results.append(dot(row, xs))
    return results
