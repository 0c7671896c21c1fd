"""The logarithm of the gamma function, and its derivatives of every order."""

import math
from collections.abc import Sequence
from functools import cache, partial, reduce, wraps
from typing import Any

from autograd.core.choosing import where
from autograd.core.op import Op
from autograd.core.table import log, sin

_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510  # B2, B4, ...
_SHIFT = 10  # from here on, that many terms of the asymptotic series give every digit
_DIGAMMA_ZERO = 1.4616321449683622, 9.549995429965697e-17  # the nearest float, and the rest
_NEAR = 0.01  # to a zero, where only a Taylor series keeps the digits of a small result
_ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number


@wraps(math.lgamma)
def lgamma(x: float) -> float:
    """Do what `math.lgamma` does, and keep the digits near 1 and 2, as the C library does."""
    for zero in 1.0, 2.0:
        if 0 < abs(x - zero) < _NEAR:
            return float(_polynomial(_taylor(zero, first=0), x - zero))
    return math.lgamma(x)


@cache
def polygamma(n: int) -> Op:
    """Make the operation for derivative n + 1 of `lgamma`. Its slope is the next one."""
    name = ["digamma", "trigamma"][n] if n < 2 else f"polygamma{n}"
    return Op(name, partial(_polygamma, n), lambda y, x: (polygamma(n + 1)(x),))


# The rest has no `if` on x, so that it runs on Values too, and compiles.


def _polygamma(n: int, x: Any) -> Any:
    """Reflect a negative x, by ψ(x) = ψ(1 − x) − π·cot(πx) and its derivatives."""
    z = where(x > 0, x, 1 - x)
    y = _of_positive(n, z)
    if n == 0:
        offset = z - _DIGAMMA_ZERO[0] - _DIGAMMA_ZERO[1]
        near = _polynomial(_taylor(_DIGAMMA_ZERO[0], first=1), where(z < 2, offset, 0.0))
        y = where(abs(offset) < _NEAR, near, y)
    turn = where(x > 0, 0.5, x - ((x + _ROUNDER) - _ROUNDER))
    cot = sin(math.pi * (0.5 - abs(turn))) / sin(math.pi * turn)
    return where(x > 0, y, (-1) ** n * y - math.pi ** (n + 1) * _polynomial(_cot_slope(n), cot))


def _of_positive(n: int, z: Any) -> Any:
    """Step up by ψ(z) = ψ(z + 1) − 1/z, then use the asymptotic series."""

    def power(base: Any, exponent: int) -> Any:
        return math.prod([base] * exponent)

    r = 1 / (z + _SHIFT)
    series = [
        b * math.factorial(2 * k + n + 1) / math.factorial(2 * k + 2)
        for k, b in enumerate(_BERNOULLI)
    ]
    total = power(r, n + 2) * _polynomial(series, r * r) + math.factorial(n) / 2 * power(r, n + 1)
    total += math.factorial(n - 1) * power(r, n) if n else -log(z + _SHIFT)
    for k in reversed(range(_SHIFT)):
        total += math.factorial(n) * power(1 / (z + k), n + 1)
    return (-1) ** (n + 1) * total


@cache
def _taylor(zero: float, first: int) -> list[float]:
    """List the coefficients, at its `zero`, of the function whose slope is `polygamma(first)`."""
    return [0.0, *(_of_positive(first + k, zero) / math.factorial(k + 1) for k in range(8))]


@cache
def _cot_slope(n: int) -> list[int]:
    """List the coefficients of the n-th derivative of cot, as a polynomial in cot."""
    if n == 0:
        return [0, 1]
    inner = [k * c for k, c in enumerate(_cot_slope(n - 1))][1:]  # times cot' = −1 − cot²
    return [-a - b for a, b in zip([*inner, 0, 0], [0, 0, *inner])]


def _polynomial(coefficients: Sequence[float], x: Any) -> Any:
    return reduce(lambda total, c: total * x + c, reversed(coefficients))
