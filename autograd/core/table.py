"""The table of operations: every derivative that the engine knows, each written once.

A rule gets the result `y` and the operands, as floats from `backward` or as Values from `grad`.
Rules never use `if` on them. A comparison counts as 1 or 0, which `jit` can follow.
"""

import builtins
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograd.core.observing import recorder
from autograd.core.op import MATH_ERRORS, OPS, Op, Scalar


def _row(
    name: str,
    forward: Callable[..., float],
    partials: Callable[..., Sequence[Any]],
    *formula: str,
    domain: str = "",
) -> Op:
    OPS[name] = Op(name, forward, partials, formula, domain)
    return OPS[name]


def _power_slopes(y: Any, a: Any, b: Any) -> tuple[Any, Any]:
    # Often only one slope exists and only that one is wanted, as in (-3)**2 or 0**x.
    # So a missing slope is NaN, which is an error only if it reaches a gradient.
    try:
        # a**0 is flat even at a = 0, where b * a**(b - 1) would be 0 * infinity.
        by_base = b * a ** (b - 1 + (b == 0) * (a * a == 0))
    except MATH_ERRORS:
        by_base = math.nan
    # 0**b is flat in b, so take log(1) there.
    return by_base, y * log(where(a < 0, math.nan, a + (a == 0)))


add = _row("+", operator.add, lambda y, a, b: (1.0, 1.0), "1", "1")
subtract = _row("-", operator.sub, lambda y, a, b: (1.0, -1.0), "1", "−1")
multiply = _row("*", operator.mul, lambda y, a, b: (b, a), "{b}", "{a}")
# -a / b**2 is the same on paper, but the square overflows long before the slope does.
divide = _row(
    "/", operator.truediv, lambda y, a, b: (1 / b, -y / b), "1/{b}", "−{a}/{b}²",
    domain="division by zero",
)  # fmt: skip
power = _row(
    "**", math.pow, _power_slopes, "{b}·{a}^({b} − 1)", "{y}·ln({a})",
    domain="a negative base needs a whole exponent, and a base of 0 one that is not negative",
)  # fmt: skip
negate = _row("neg", operator.neg, lambda y, x: (-1.0,), "−1")
absolute = _row("abs", abs, lambda y, x: (1.0 * (x > 0) - (x < 0),), "sign({x})")


def _sigmoid(x: float) -> float:
    small = math.exp(-abs(x))  # never overflows
    return (1.0 if x >= 0 else small) / (1.0 + small)


def _sech2(x: float) -> float:
    small = math.exp(-2.0 * abs(x))
    return 4.0 * small / (1.0 + small) ** 2


def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


exp = _row("exp", math.exp, lambda y, x: (y,), "{y}")
log = _row("log", math.log, lambda y, x: (1 / x,), "1/{x}", domain="log needs a positive number")
sqrt = _row(
    "sqrt", math.sqrt, lambda y, x: (0.5 / y,), "1/(2·{y})", domain="sqrt needs a number >= 0"
)
sin: Op = _row("sin", math.sin, lambda y, x: (cos(x),), "cos({x})")
cos: Op = _row("cos", math.cos, lambda y, x: (-sin(x),), "−sin({x})")
# 1 - y**2 and y * (1 - y) are the same on paper, but round to 0 once y rounds to 1.
tanh: Op = _row("tanh", math.tanh, lambda y, x: (sech2(x),), "1 − {y}²")
sech2: Op = _row("sech2", _sech2, lambda y, x: (-2 * y * tanh(x),), "−2·{y}·tanh({x})")
sigmoid: Op = _row("sigmoid", _sigmoid, lambda y, x: (y * sigmoid(-x),), "{y}·(1 − {y})")
relu = _row("relu", lambda x: 0.0 if x <= 0 else x, lambda y, x: (1.0 * (y > 0),), "[{x} > 0]")
softplus = _row("softplus", _softplus, lambda y, x: (sigmoid(x),), "sigmoid({x})")


# The rest take any number of operands, and are one node however many there are.


def _extreme(pick: Callable[[Sequence[float]], float]) -> Callable[..., float]:
    # Python's max and min keep or drop a NaN depending on where it stands.
    return lambda *xs: math.nan if any(map(math.isnan, xs)) else pick(xs)


def _first_match(y: Any, *xs: Any) -> list[Any]:
    slopes, unclaimed = [], 1.0
    for x in xs:
        slopes.append(slope := unclaimed * (x == y))
        unclaimed = unclaimed - slope
    return slopes


def _dot(*xs: float) -> float:
    return builtins.sum(map(operator.mul, xs, xs[len(xs) // 2 :], strict=False), 0.0)


def _swap_halves(y: Any, *xs: Any) -> tuple[Any, ...]:
    half = len(xs) // 2
    return xs[half:] + xs[:half]


def _logsumexp(*xs: float) -> float:
    top = maximum.forward(*xs)
    if not math.isfinite(top):
        return float(top)
    return float(top + math.log1p(builtins.sum(math.exp(x - top) for x in sorted(xs)[:-1])))


def _softmax(y: Any, *xs: Any) -> list[Any]:
    # The shares add up to 1 on paper. Dividing takes out the rounding of a large y.
    shares = [exp(x - y) for x in xs]
    whole = sum(shares)
    return [share / whole for share in shares]


maximum = _row("maximum", _extreme(max), _first_match, "[{x} is the largest]")
minimum = _row("minimum", _extreme(min), _first_match, "[{x} is the smallest]")
_row("sum", lambda *xs: builtins.sum(xs, 0.0), lambda y, *xs: (1.0,) * len(xs), "1")
_row("dot", _dot, _swap_halves, "{partner}")
_row("logsumexp", _logsumexp, _softmax, "exp({x} − {y})")
_row(
    "where", lambda c, p, q: p if c else q, lambda y, c, *_: (0.0, 1.0 * (c != 0), 1.0 * (c == 0)),
    "0", "[{a} ≠ 0]", "[{a} = 0]",
)  # fmt: skip


def sum(xs: Iterable[Scalar], start: Scalar | None = None) -> Any:
    """Add up `xs` in one node.

    >>> sum([Value(1.0), 2, 3]).data
    6.0
    """
    return OPS["sum"](*xs) if start is None else OPS["sum"](start, *xs)


def dot(xs: Iterable[Scalar], ys: Iterable[Scalar]) -> Any:
    """Add up the products of `xs` and `ys` in one node, whose operands are `xs` and then `ys`.

    >>> dot([Value(2.0), Value(3.0)], [10, 1]).data
    23.0
    """
    xs, ys = tuple(xs), tuple(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs two sequences of one length, got {len(xs)} and {len(ys)}")
    return OPS["dot"](*xs + ys)


def logsumexp(xs: Iterable[Scalar]) -> Any:
    """Compute log(sum(exp(x))) without overflow.

    >>> logsumexp([1000, 0])
    1000.0
    """
    xs = tuple(xs)
    if not xs:
        raise ValueError("logsumexp needs at least one number")
    return OPS["logsumexp"](*xs)


def where(condition: Scalar, p: Scalar, q: Scalar) -> Any:
    """Give `p` if `condition` holds, else `q`: the `if` that `jit` can follow.

    >>> x = Value(-2.0)
    >>> where(x > 0, x, 0.1 * x).data
    -0.2
    """
    if type(condition) is bool and type(p) is float and type(q) is float:
        return p if condition else q
    operands: list[Any] = [condition, p, q]
    if not (hasattr(condition, "_apply") and recorder()):
        # The branch not taken enters as a plain number: 0 times an infinite slope would be NaN.
        unused = 2 if condition else 1
        if hasattr(other := operands[unused], "_apply"):
            operands[unused] = other._number
            return other._apply(OPS["where"], tuple(operands))
    return OPS["where"](*operands)
