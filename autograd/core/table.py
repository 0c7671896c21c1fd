"""The table of operations: each with its derivative, written once.

A rule gets the result `y` and the operands, as floats from `backward` or as Values from `grad`.
Rules never use `if` on them. A comparison counts as 1 or 0, which `jit` can follow.
"""

import math
import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any

from autograd.core.notation import PRODUCT, SUM
from autograd.core.op import Op, row
from autograd.core.value import Scalar

# fmt: off
add = row("+", operator.add, lambda y, a, b: (1.0, 1.0), "1", "1",
          aliases="__add__", infix=SUM)
subtract = row("-", operator.sub, lambda y, a, b: (1.0, -1.0), "1", "−1",
               aliases="__sub__", infix=SUM)
multiply = row("*", operator.mul, lambda y, a, b: (b, a), "{b}", "{a}",
               aliases="__mul__", infix=PRODUCT)
# -a / b**2 is the same on paper, but the square overflows long before the slope does.
divide = row("/", operator.truediv, lambda y, a, b: (1 / b, -y / b), "1/{b}", "−{a}/{b}²",
             aliases="__truediv__", infix=PRODUCT, domain="division by zero")
negate = row("neg", operator.neg, lambda y, x: (-1.0,), "−1", aliases="__neg__")
absolute = row("abs", abs, lambda y, x: (1.0 * (x > 0) - (x < 0),), "sign({x})", aliases="__abs__")
# fmt: on


def _sigmoid(x: float) -> float:
    small = math.exp(-abs(x))  # never overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def _sech2(x: float) -> float:
    small = math.exp(-2.0 * abs(x))
    return 4.0 * small / (1.0 + small) ** 2


exp = row("exp", math.exp, lambda y, x: (y,), "{y}")
log = row("log", math.log, lambda y, x: (1 / x,), "1/{x}", domain="log needs a positive number")
sqrt = row(
    "sqrt", math.sqrt, lambda y, x: (0.5 / y,), "1/(2·{y})", domain="sqrt needs a number >= 0"
)
sin: Op = row("sin", math.sin, lambda y, x: (cos(x),), "cos({x})")
cos: Op = row("cos", math.cos, lambda y, x: (-sin(x),), "−sin({x})")
# 1 - y**2 and y * (1 - y) are the same on paper, but round to 0 once y rounds to 1.
tanh: Op = row("tanh", math.tanh, lambda y, x: (sech2(x),), "1 − {y}²")
sech2: Op = row("sech2", _sech2, lambda y, x: (-2 * y * tanh(x),), "−2·{y}·tanh({x})")
sigmoid: Op = row("sigmoid", _sigmoid, lambda y, x: (y * sigmoid(-x),), "{y}·(1 − {y})")
relu = row("relu", lambda x: 0.0 if x <= 0 else x, lambda y, x: (1.0 * (y > 0),), "[{x} > 0]")


# A neuron is one node, however many inputs it has. Its terms add up from left to right, as they do
# in compiled code. Python's own `sum` rounds less, and could land on the other side of a kink.


def _sum(*xs: float) -> float:
    return reduce(operator.add, xs, 0.0)


def _dot(*xs: float) -> float:
    return reduce(operator.add, map(operator.mul, xs, xs[len(xs) // 2 :]), 0.0)


def _swap_halves(y: Any, *xs: Any) -> tuple[Any, ...]:
    half = len(xs) // 2
    return xs[half:] + xs[:half]


sum_op = row("sum", _sum, lambda y, *xs: (1.0,) * len(xs), "1", lists=1)
dot_op = row("dot", _dot, _swap_halves, "{partner}", lists=2)


def sum(xs: Iterable[Scalar], start: Scalar | None = None) -> Any:
    """Add up `xs` in one node.

    >>> sum([Value(1.0), 2, 3]).data
    6.0
    """
    return sum_op(*xs) if start is None else sum_op(start, *xs)


def dot(xs: Iterable[Scalar], ys: Iterable[Scalar]) -> Any:
    """Add up the products of `xs` and `ys` in one node, whose operands are `xs` and then `ys`.

    >>> dot([Value(2.0), Value(3.0)], [10, 1]).data
    23.0
    """
    xs, ys = tuple(xs), tuple(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs two sequences of one length, got {len(xs)} and {len(ys)}")
    return dot_op(*xs + ys)
