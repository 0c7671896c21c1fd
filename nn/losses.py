"""Losses of one example, each called as `loss(output, target)`, that compare number by number."""

from typing import Any

from autograd import Scalar, dot, relu, softplus, sum
from autograd.core.choosing import require
from autograd.core.marks import unit
from nn.shapes import as_flat, as_lists, show


@unit("mse")
def mse(output: Any, target: Any) -> Any:
    """The mean of the squared differences.

    >>> mse([1, 2], [0, 5])
    5.0
    """
    return _mean([(y - t) ** 2 for y, t in _pairs(output, target, "mse")])


@unit("hinge")
def hinge(output: Any, target: Any) -> Any:
    """max(0, 1 - target·score), for a target of -1 or 1."""
    terms = []
    for y, t in _pairs(output, target, "hinge"):
        check(abs(t) == 1, "hinge needs a target of -1 or 1 (for 0 and 1, use 2*y - 1)", t)
        terms.append(relu(1 - t * y))
    return _mean(terms)


@unit("binary_cross_entropy")
def binary_cross_entropy(output: Any, target: Any) -> Any:
    """The cross-entropy of sigmoid(output) against a target from 0 to 1. It takes the logit."""
    terms = []
    for z, t in _pairs(output, target, "binary_cross_entropy"):
        check((t >= 0) * (t <= 1), "binary_cross_entropy needs a target from 0 to 1", t)
        terms.append(dot([t, 1 - t], [softplus(-z), softplus(z)]))
    return _mean(terms)


def _pairs(output: Any, target: Any, who: str) -> list[tuple[Scalar, Scalar]]:
    """Match each number of the output with its target. Axes of length 1 do not count."""
    (ys, y_shape), (ts, t_shape) = as_lists(output, who), as_lists(target, who)
    if [n for n in y_shape if n != 1] != [n for n in t_shape if n != 1] or 0 in y_shape:
        raise ValueError(f"{who} got an output of {show(y_shape)} and a target of {show(t_shape)}")
    return list(zip(as_flat(ys, who), as_flat(ts, who), strict=True))


def check(condition: Scalar, need: str, got: Scalar) -> None:
    """Refuse a target unless `condition` holds."""
    require(condition, lambda: ValueError(f"{need}, got {got:g}"))


def _mean(terms: list[Any]) -> Any:
    return terms[0] if len(terms) == 1 else sum(terms) / len(terms)
