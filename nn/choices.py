"""Choices that depend on the data, written without an `if`, so that they compile."""

from collections.abc import Sequence
from typing import Any

from autograd import Scalar, maximum, take


def either(condition: Any, this: Scalar, that: Scalar) -> Any:
    """Give `this` if the comparison holds, else `that`. Unlike `where`, it adds no node."""
    return take((that, this), condition)


def argmax(xs: Sequence[Scalar]) -> Any:
    """Find the position of the first largest number.

    >>> argmax([1, 7, 7, 2])
    1
    """
    top, position = maximum(*xs), 0
    for k in reversed(range(len(xs))):
        position = either(xs[k] == top, k, position)
    return position
